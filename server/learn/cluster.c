#include "server/learn/cluster.h"

#include "server/learn/count.h"
#include "server/learn/graph.h"
#include "server/learn/math/linalg.h"
#include "server/learn/metric.h"
#include "server/learn/paper.h"
#include "server/learn/refine.h"
#include "server/learn/risk.h"

#include <math.h>

enum {
    MIN_NEIGHBOURS = 20,
    MAX_NEIGHBOURS = 60,
    NAMING_ROWS = 48, /* of each cluster */
    LOCATOR_ROWS = 1024,
};

/* The mixture was fitted to the rows that it judges, so it is too sure of itself by about this. */
static const float OVERCONFIDENCE = 3;

/* Each frame's probability for each cluster. */
static lore_matrix cluster_adaptively(lore_scope *scope, const lore_settings *settings,
                                      const lore_frames *frames, lore_matrix z, size_t k) {
    if (k == 1 || k == z.rows) {
        uint32_t *own = lore_new(scope, uint32_t, z.rows);
        for (size_t i = 0; i < z.rows; i++)
            own[i] = (uint32_t)(i % k);
        return lore_one_hot(scope, own, z.rows, k);
    }
    lore_progress(scope, "graph", 0.6);
    lore_rows landmarks =
        lore_rows_sample(scope, z.rows, lore_max(settings->landmarks, 4 * k), settings->seed);
    size_t share = landmarks.count / k;
    size_t neighbours = lore_min(lore_clamp(share / 4, MIN_NEIGHBOURS, MAX_NEIGHBOURS), share - 1);
    lore_eigen embedding = lore_graph_embed(scope, lore_matrix_pick(scope, z, landmarks),
                                            neighbours, k, settings->seed);
    const uint32_t *first = lore_cut_embedding(scope, embedding.vectors, k, settings->seed);

    lore_progress(scope, "refine", 0.75);
    lore_matrix beliefs = lore_refine(scope, frames, z, landmarks, first, k);
    for (size_t i = 0; i < beliefs.rows; i++) {
        float *row = lore_row(beliefs, i);
        for (size_t c = 0; c < k; c++)
            row[c] = logf(row[c] + 1e-30F);
        lore_softmax(row, 1 / OVERCONFIDENCE, k);
    }
    return beliefs;
}

/* Up to `most` frames, evenly from all clusters, as rows of the target. */
static lore_rows sample_clusters(lore_scope *scope, const lore_frames *frames,
                                 const uint32_t *cluster, size_t k, size_t most,
                                 uint32_t **cluster_of) {
    lore_rows sample = lore_balanced_sample(scope, cluster, frames->count, k, most);
    *cluster_of = lore_pick(scope, cluster, sample);
    return (lore_rows){lore_pick(scope, frames->first.at, sample), sample.count};
}

/* Numbers the clusters as they first appear. With `by_name`, those of one name become one. */
static uint32_t *renumber(lore_scope *scope, lore_partition *out, const uint32_t *cluster,
                          size_t frames, bool by_name) {
    size_t k = out->k;
    const lore_name *names = out->names;
    uint32_t *number = lore_new(scope, uint32_t, k);
    bool *seen = lore_new(scope, bool, k);
    lore_classes labels = {0};
    uint32_t *number_of_label = lore_new(scope, uint32_t, k);
    out->names = lore_new(scope, lore_name, k);
    out->k = 0;
    for (size_t i = 0; i < frames; i++) {
        size_t c = cluster[i], known = labels.count;
        if (seen[c])
            continue;
        seen[c] = true;
        size_t label =
            by_name && names[c].label ? lore_classes_add(scope, &labels, names[c].label) : known;
        number[c] = label < known ? number_of_label[label] : (uint32_t)out->k++;
        number_of_label[label] = number[c];
        if (names[c].confidence > out->names[number[c]].confidence)
            out->names[number[c]] = names[c];
    }
    return number;
}

/* From the frames' beliefs to the rows' clusters, with names and a locator. */
static lore_partition conclude(lore_scope *scope, const lore_problem *problem,
                               const lore_survey *survey, lore_matrix beliefs) {
    const lore_frames *frames = &survey->frames;
    size_t k = beliefs.cols;
    uint32_t *cluster = lore_row_argmax(scope, beliefs), *cluster_of = NULL;
    lore_rows members = sample_clusters(scope, frames, cluster, k, NAMING_ROWS * k, &cluster_of);
    lore_partition out = {.k = k,
                          .ordered = survey->tour,
                          .names = lore_name_clusters(scope, problem, members, cluster_of, k)};
    const uint32_t *number = renumber(scope, &out, cluster, frames->count, !problem->settings.k);

    float *sureness = lore_new(scope, float, frames->count);
    for (size_t i = 0; i < frames->count; i++) {
        cluster[i] = number[cluster[i]];
        for (size_t c = 0; c < k; c++)
            sureness[i] += number[c] == cluster[i] ? lore_row(beliefs, i)[c] : 0;
    }
    out.cluster = lore_pick(scope, cluster, (lore_rows){frames->of_row, frames->rows});
    out.confidence = lore_new(scope, float, frames->rows);
    for (size_t i = 0; i < frames->rows; i++)
        out.confidence[i] = fminf(sureness[frames->of_row[i]], 1);

    members = sample_clusters(scope, frames, cluster, out.k, LOCATOR_ROWS, &cluster_of);
    out.locator = lore_locator_make(scope, problem, survey, members, cluster_of, out.k);
    return out;
}

void lore_rank_sources(lore_scope *scope, lore_problem *problem) {
    lore_progress(scope, "risk", 0.15);
    lore_assess(scope, problem);
    if (problem->settings.method == LORE_PAPER)
        lore_paper_assess(scope, problem);
}

lore_partition lore_cluster_target(lore_scope *scope, lore_problem *problem) {
    const lore_settings *settings = &problem->settings;
    lore_progress(scope, "survey", 0.05);
    lore_survey survey = lore_survey_target(scope, problem);
    lore_progress(scope, "risk", 0.25);
    lore_assess(scope, problem);

    lore_progress(scope, "metric", 0.35);
    lore_matrix z = lore_learn_space(scope, problem, &survey);
    size_t k = settings->k;
    if (!k) {
        lore_progress(scope, "count", 0.5);
        lore_matrix sample = lore_matrix_sample(scope, z, settings->landmarks, settings->seed);
        k = lore_count_places(scope, sample, settings->seed);
    }
    lore_matrix beliefs = settings->method == LORE_PAPER
                              ? lore_paper_cluster(scope, problem, &survey.frames, z, k)
                              : cluster_adaptively(scope, settings, &survey.frames, z, k);
    lore_progress(scope, "names", 0.9);
    return conclude(scope, problem, &survey, beliefs);
}
