#include "server/learn/affinity.h"

#include "server/learn/graph.h"
#include "server/learn/lens.h"
#include "server/learn/math/linalg.h"

#include <math.h>
#include <string.h>

enum { TILE = 64, WIDE_TILE = 256, MEDIAN_ROWS = 512 };

typedef struct {
    lore_matrix rows, pairs;
    bool histogram;
    const float *lengths; /* squared */
    float gain;
} filling;

/* Fills the rows up to the diagonal. */
static void fill_tile(lore_scope *scope, void *arg, size_t first, size_t end) {
    const filling *f = arg;
    if (f->histogram) {
        lore_intersect_rows(lore_row(f->rows, first), end - first, f->rows.data, end, f->rows.cols,
                            lore_row(f->pairs, first), f->pairs.cols);
        return;
    }
    lore_matrix tile = lore_matrix_new(scope, end - first, end);
    lore_dot_rows_into(tile, 2, lore_slice(f->rows, first, end), lore_slice(f->rows, 0, end), 0);
    for (size_t i = first; i < end; i++) {
        float *row = lore_row(tile, i - first);
        lore_add_scaled(row, f->lengths, -1, end);
        lore_exp(row, f->gain, -f->gain * f->lengths[i], end);
        memcpy(lore_row(f->pairs, i), row, end * sizeof *row);
    }
}

static void mirror_tile(lore_scope *scope, void *arg, size_t first, size_t end) {
    const filling *f = arg;
    (void)scope;
    for (size_t j = first; j < f->pairs.rows; j++)
        for (size_t i = first; i < lore_min(end, j); i++)
            lore_row(f->pairs, i)[j] = lore_row(f->pairs, j)[i];
}

static float median_distance2(lore_scope *scope, lore_matrix x) {
    lore_matrix sample = lore_matrix_sample(scope, x, MEDIAN_ROWS, 0);
    lore_matrix all = lore_distances2(scope, sample, sample);
    size_t count = 0;
    for (size_t i = 0; i < all.rows; i++)
        for (size_t j = 0; j < i; j++)
            all.data[count++] = lore_row(all, i)[j];
    return fmaxf(lore_median(scope, all.data, count), 1e-3F * (float)lore_mean_square(x) + 1e-20F);
}

lore_affinity lore_affinity_of(lore_scope *scope, lore_matrix x) {
    lore_lens lens = lore_lens_fit(scope, x, lore_rows_sample(scope, x.rows, 2048, 0), 0, 0);
    filling f = {.pairs = lore_matrix_new(scope, x.rows, x.rows), .histogram = lens.histogram};
    if (lens.histogram)
        memset(lens.mean, 0, x.cols * sizeof *lens.mean);
    f.rows = lore_lens_prepare(scope, &lens, x, NULL);
    if (lens.histogram) { /* the lens took square roots */
        for (size_t i = 0; i < x.rows * x.cols; i++)
            f.rows.data[i] *= f.rows.data[i];
    } else {
        float *lengths = lore_new(scope, float, x.rows);
        for (size_t i = 0; i < x.rows; i++)
            lengths[i] = lore_dot(lore_row(f.rows, i), lore_row(f.rows, i), x.cols);
        f.lengths = lengths;
        f.gain = 1 / median_distance2(scope, f.rows);
    }
    lore_parallel(scope, x.rows, lens.histogram ? TILE / 4 : WIDE_TILE, fill_tile, &f);
    lore_parallel(scope, x.rows, TILE, mirror_tile, &f);
    for (size_t i = 0; i < x.rows; i++)
        lore_row(f.pairs, i)[i] = 1;
    return (lore_affinity){f.rows, f.pairs};
}

lore_matrix lore_affinity_block(lore_scope *scope, lore_matrix pairs, size_t first, size_t end) {
    lore_matrix block = {pairs.data + first * pairs.cols + first, end - first, pairs.cols};
    return lore_matrix_left(scope, block, end - first);
}

typedef struct {
    const lore_cut *cut;
    const float *scale; /* the diagonal of D^-1/2 */
} cut_operator;

static void scale_rows(lore_matrix m, const float *scale) {
    for (size_t i = 0; i < m.rows; i++)
        lore_scale(lore_row(m, i), scale[i], m.cols);
}

static void subtract_chains(const lore_chains *chains, lore_matrix x, lore_matrix y) {
    for (size_t i = 0; i < x.rows; i++) {
        size_t j = chains->previous[i];
        for (size_t c = 0; c < x.cols; c++) {
            float tension = chains->weight[i] * (lore_row(x, i)[c] - lore_row(x, j)[c]);
            lore_row(y, i)[c] -= tension;
            lore_row(y, j)[c] += tension;
        }
    }
}

static void apply_cut(lore_scope *scope, const void *arg, lore_matrix x, lore_matrix y) {
    const cut_operator *op = arg;
    const lore_cut *cut = op->cut;
    lore_mark mark = lore_scope_mark(scope);
    lore_matrix scaled = lore_matrix_copy(scope, x);
    scale_rows(scaled, op->scale);
    lore_matrix_place(y, 0, lore_multiply(scope, cut->pairs, scaled), 1);
    if (cut->chains && cut->scaled)
        subtract_chains(cut->chains, scaled, y);
    scale_rows(y, op->scale);
    if (cut->chains && !cut->scaled)
        subtract_chains(cut->chains, x, y);
    if (cut->others.cols)
        lore_matrix_add(y, lore_multiply(scope, cut->others, lore_dot_cols(scope, cut->others, x)),
                        cut->lambda);
    lore_release(scope, mark);
}

lore_eigen lore_cut_solve(lore_scope *scope, const lore_cut *cut, lore_eigen_options options) {
    size_t size = cut->pairs.rows;
    float *scale = lore_column_means(scope, cut->pairs), floor = 0;
    for (size_t i = 0; i < size; i++) {
        scale[i] = 1 / sqrtf(scale[i] * (float)size);
        /* The kernels are positive, and a chain's Laplacian is at most 4 times its weight. */
        if (cut->chains)
            floor =
                fminf(floor, -4 * cut->chains->weight[i] * (cut->scaled ? scale[i] * scale[i] : 1));
    }
    cut_operator op = {cut, scale};
    lore_operator a = {.size = size, .floor = floor, .apply = apply_cut, .arg = &op};
    return lore_eigen_solve(scope, &a, options);
}

uint32_t *lore_normalized_cut(lore_scope *scope, lore_matrix pairs, size_t k, uint64_t seed) {
    lore_eigen_options options = {.wanted = k, .tolerance = LORE_CUT_TOLERANCE, .seed = seed};
    lore_eigen e = lore_cut_solve(scope, &(lore_cut){.pairs = pairs}, options);
    return lore_cut_embedding(scope, e.vectors, k, seed);
}
