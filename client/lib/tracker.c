/* Live recognition, one frame at a time. */
#include "client/lib/recognition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct lore_tracker {
    lore_client *client;
    lore_tracker_options options;
    json_t *first_cue, *belief, *label; /* NULL until they are known */
    long long version;
    char model[];
};

lore_tracker *lore_tracker_open(lore_client *client, const char *model,
                                const lore_tracker_options *options) {
    size_t size = model ? strlen(model) : 0;
    lore_tracker *tracker = client ? calloc(1, sizeof *tracker + size + 1) : NULL;
    if (!tracker)
        return NULL;
    tracker->client = client;
    tracker->options = options ? *options : (lore_tracker_options){0};
    memcpy(tracker->model, model ? model : "", size);
    return tracker;
}

static void replace(json_t **slot, json_t *value) {
    json_incref(value);
    json_decref(*slot);
    *slot = value;
}

void lore_tracker_close(lore_tracker *tracker) {
    if (tracker) {
        json_decref(tracker->first_cue);
        json_decref(tracker->belief);
        json_decref(tracker->label);
    }
    free(tracker);
}

typedef struct {
    lore_tracker *tracker;
    lore_extractor *extract;
    void *arg;
    lore_guess *guess;
} step;

static lore_cue extract_cue(lore_scope *scope, void *arg, const char *name, lore_rows one) {
    const step *s = arg;
    lore_features features = {0};
    lore_error *error = &s->tracker->client->error; /* where lore_vision_describe leaves its own */
    error->code = LORE_NO_ERROR;
    bool extracted = s->extract(s->arg, name, &features) && features.values;
    if (!extracted && error->code)
        lore_reraise(scope, error);
    if (!extracted)
        lore_raise(scope, LORE_CANCELLED, "The cue \"%s\" was not extracted.", name);
    return (lore_cue){name, features.space, {(float *)features.values, one.count, features.width}};
}

static const char *path_of(lore_scope *scope, const lore_tracker *t) {
    const char *path = lore_path(scope, "models", t->model, "/recognize");
    if (t->options.threshold > 0) /* in a form that no locale changes */
        path = lore_with(
            scope, path,
            LORE_WITH(lore_format(scope, "threshold=%lde-6", lround(1e6 * t->options.threshold))));
    return lore_with(scope, path,
                     LORE_WITH(t->options.steady ? LORE_ALL_HYPOTHESES : "hypotheses=1"));
}

static void track(lore_scope *scope, void *arg) {
    step *s = arg;
    lore_tracker *t = s->tracker;
    if (!t->first_cue)
        replace(&t->first_cue,
                json_array_get(lore_model_cues(scope, t->client, t->model, LORE_LIVE), 0));
    lore_set frames = {0};
    lore_set_add_tagged(
        scope, &frames,
        extract_cue(scope, s, json_string_value(t->first_cue), (lore_rows){NULL, 1}));
    lore_inquiry inquiry = {t->client, path_of(scope, t), LORE_LIVE, extract_cue, s};
    const json_t *reply = lore_recognise_on_demand(scope, &inquiry, frames);
    json_t *frame = json_array_get(json_object_get(reply, "frames"), 0);
    long long version = (long long)lore_json_get_count(reply, "version");
    if (version != t->version || !t->belief)
        replace(&t->belief, lore_json_object(scope));
    if (version != t->version && t->version)
        replace(&t->first_cue, NULL);
    t->version = version;
    if (t->options.steady)
        lore_steady(scope, t->belief, frame, lore_json_get_number(reply, "threshold"));
    replace(&t->label, json_object_get(frame, "label"));
    *s->guess = (lore_guess){
        json_string_value(t->label), (float)lore_json_get_number(frame, "confidence"),
        lore_json_get_flag(frame, "confident"), lore_json_get_count(frame, "cues"), version};
}

lore_status lore_track(lore_tracker *tracker, lore_extractor *extract, void *arg,
                       lore_guess *guess) {
    *guess = (lore_guess){0};
    lore_status status = lore_client_do(tracker ? tracker->client : NULL, track,
                                        &(step){tracker, extract, arg, guess});
    if (tracker && status == LORE_REFUSED) /* the model may have other cues by now */
        replace(&tracker->first_cue, NULL);
    return status;
}
