#include "server/learn/locator.h"

#include "server/learn/math/linalg.h"

#include <math.h>

enum { FORMAT = 1, TILE = 512 };

static const double REACH = 4; /* standard deviations beyond a cluster's usual distance */

lore_locator lore_locator_make(lore_scope *scope, const lore_problem *problem,
                               const lore_survey *survey, lore_rows rows, uint32_t *cluster_of,
                               size_t k) {
    lore_locator locator = {.k = k, .cue_count = problem->cue_count, .rows = rows};
    locator.cluster_of = cluster_of;
    for (size_t c = 0; c < problem->cue_count; c++) {
        const lore_view *view = &survey->views[c];
        float *lost = lore_new(scope, float, rows.count);
        lore_matrix x = lore_lens_project(scope, &view->lens, problem->cues[c], &rows, lost);
        for (size_t i = 0; i < rows.count && !survey->sampled; i++) {
            float *row = lore_row(x, i), before = lore_dot(row, row, x.cols);
            lore_scale_columns(lore_slice(x, i, i + 1), view->echo);
            lost[i] += before - lore_dot(row, row, x.cols);
        }
        locator.lenses[c] = view->lens;
        locator.lifts[c] = view->lift;
        locator.landmarks[c] = x;
        locator.lost[c] = lost;
    }
    return locator;
}

void lore_locator_pack(lore_pack *pack, lore_locator *locator) {
    lore_pack_format(pack, FORMAT);
    lore_pack_size(pack, &locator->k);
    lore_pack_size(pack, &locator->cue_count);
    lore_pack_size(pack, &locator->rows.count);
    lore_pack_ids(pack, &locator->rows.at, locator->rows.count);
    lore_pack_ids(pack, &locator->cluster_of, locator->rows.count);
    for (size_t c = 0; c < lore_min(locator->cue_count, LORE_MAX_CUES); c++) {
        lore_lens_pack(pack, &locator->lenses[c]);
        lore_pack_float(pack, &locator->lifts[c]);
        lore_pack_matrix(pack, &locator->landmarks[c]);
        lore_pack_floats(pack, &locator->lost[c], locator->rows.count);
    }
}

static lore_matrix directions(lore_scope *scope, const lore_locator *locator,
                              const lore_matrix *coordinates) {
    lore_matrix parts[LORE_MAX_CUES] = {{0}};
    for (size_t c = 0; c < locator->cue_count; c++)
        parts[c] = lore_condition(scope, coordinates[c], locator->lifts[c]);
    lore_matrix joined = lore_matrix_join(scope, parts, locator->cue_count);
    lore_unit_rows(joined);
    return joined;
}

/* The squared distance from a row to a cluster's centre, with all cues on one scale. */
static float remoteness(const lore_locator *locator, const lore_matrix *coordinates,
                        float *const *lost, size_t row, size_t cluster) {
    float sum = 0;
    for (size_t c = 0; c < locator->cue_count; c++)
        sum += (lore_distance2(lore_row(coordinates[c], row),
                               lore_row(locator->centres[c], cluster), coordinates[c].cols) +
                lost[c][row]) /
               locator->spreads[c];
    return sum;
}

/* Each cluster has its own usual distance, drawn towards the common one if it has few landmarks.
 * The relative scatter about that is common to all. */
static void measure_reach(lore_scope *scope, lore_locator *locator) {
    size_t rows = locator->rows.count, *sizes = lore_new(scope, size_t, locator->k);
    lore_matrix own = lore_matrix_new(scope, rows, 1);
    for (size_t i = 0; i < rows; i++)
        own.data[i] =
            remoteness(locator, locator->landmarks, locator->lost, i, locator->cluster_of[i]);
    float *usual = lore_group_means(scope, own, locator->cluster_of, locator->k, sizes).data;
    double common = *lore_column_means(scope, own) + 1e-6, scatter = 0;
    for (size_t i = 0; i < rows; i++)
        scatter += pow(own.data[i] / (usual[locator->cluster_of[i]] + 1e-6) - 1, 2) / (double)rows;
    for (size_t j = 0; j < locator->k; j++) {
        double size = (double)sizes[j];
        double expected = (size * usual[j] + common) / size * (size + 1) / size;
        usual[j] = (float)(expected * (1 + REACH * sqrt(scatter)));
    }
    locator->reach = usual;
}

void lore_locator_prepare(lore_scope *scope, lore_locator *locator) {
    locator->ridge = lore_ridge_fit(scope, directions(scope, locator, locator->landmarks),
                                    locator->cluster_of, locator->k, NULL);
    for (size_t c = 0; c < locator->cue_count; c++) {
        lore_matrix x = locator->landmarks[c];
        float lost = *lore_column_means(scope, (lore_matrix){locator->lost[c], x.rows, 1});
        locator->centres[c] = lore_group_means(scope, x, locator->cluster_of, locator->k, NULL);
        locator->spreads[c] = (float)lore_mean_square(x) + lost + 1e-20F;
    }
    measure_reach(scope, locator);
}

typedef struct {
    const lore_locator *locator;
    const lore_matrix *cues;
    lore_placement out;
} locating;

static void locate_tile(lore_scope *scope, void *arg, size_t first, size_t end) {
    const locating *l = arg;
    const lore_locator *locator = l->locator;
    lore_matrix coordinates[LORE_MAX_CUES] = {{0}};
    float **lost = lore_new(scope, float *, locator->cue_count);
    for (size_t c = 0; c < locator->cue_count; c++) {
        lost[c] = lore_new(scope, float, end - first);
        coordinates[c] = lore_lens_project(scope, &locator->lenses[c],
                                           lore_slice(l->cues[c], first, end), NULL, lost[c]);
    }
    lore_matrix scores =
        lore_ridge_scores(scope, &locator->ridge, directions(scope, locator, coordinates));
    for (size_t i = 0; i < scores.rows; i++) {
        float *row = lore_row(scores, i);
        size_t best = lore_argmax(row, scores.cols);
        lore_softmax(row, locator->ridge.sharpness, scores.cols);
        bool fits = false;
        for (size_t j = 0; j < locator->k && !fits; j++) {
            size_t cluster = (best + j) % locator->k;
            fits = remoteness(locator, coordinates, lost, i, cluster) <= locator->reach[cluster];
        }
        l->out.cluster[first + i] = (uint32_t)best;
        l->out.confidence[first + i] = fits ? row[best] : 0;
        l->out.fits[first + i] = fits;
    }
}

lore_placement lore_locate(lore_scope *scope, const lore_locator *locator,
                           const lore_matrix *cues) {
    size_t rows = cues->rows;
    locating l = {locator,
                  cues,
                  {lore_new(scope, uint32_t, rows), lore_new(scope, float, rows),
                   lore_new(scope, bool, rows)}};
    lore_parallel(scope, rows, TILE, locate_tile, &l);
    return l.out;
}
