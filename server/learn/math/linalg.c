#include "server/learn/math/linalg.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TASK_FLOPS = 1 << 22, MIN_TILE = 64, MAX_PARTIAL_SUMS = 16 };

static void gemm(lore_matrix out, float factor, lore_matrix a, bool flip_a, lore_matrix b,
                 bool flip_b, float keep, size_t depth) {
    if (out.rows && out.cols)
        cblas_sgemm(CblasRowMajor, flip_a ? CblasTrans : CblasNoTrans,
                    flip_b ? CblasTrans : CblasNoTrans, (int)out.rows, (int)out.cols, (int)depth,
                    factor, a.data, (int)lore_max(a.cols, 1), b.data, (int)lore_max(b.cols, 1),
                    keep, out.data, (int)out.cols);
}

void lore_dot_rows_into(lore_matrix out, float factor, lore_matrix a, lore_matrix b, float keep) {
    gemm(out, factor, a, false, b, true, keep, a.cols);
}

const char *lore_linalg_start(lore_scope *scope) {
    enum { SIZE = 97 };
    openblas_set_num_threads(1);
    LAPACKE_set_nancheck(0);
    lore_mark mark = lore_scope_mark(scope);
    lore_matrix m = lore_matrix_new(scope, SIZE, SIZE);
    for (size_t i = 0; i < m.rows * m.cols; i++)
        m.data[i] = (float)(i % 13) - 6;
    lore_matrix product = lore_dot_rows(scope, m, m);
    for (size_t i = 0; i < m.rows * m.cols; i++)
        if (product.data[i] != lore_dot(lore_row(m, i / SIZE), lore_row(m, i % SIZE), SIZE))
            lore_raise(scope, LORE_INTERNAL,
                       "OpenBLAS's %s kernel miscomputes on this processor. "
                       "Update OpenBLAS, or choose another kernel with OPENBLAS_CORETYPE.",
                       openblas_get_corename());
    lore_release(scope, mark);
    return openblas_get_corename();
}

typedef struct {
    lore_matrix out, a, b;
    bool flip_b;
    size_t step;
} product;

/* How many items make a task that is worth handing over, given the work for each. */
static size_t tile_for(size_t count, size_t work) {
    size_t tile = lore_max(TASK_FLOPS / lore_max(work, 1), lore_clamp(count / 8, MIN_TILE, 512));
    return lore_pieces(tile, 16) * 16;
}

static void multiply_rows(lore_scope *scope, void *arg, size_t first, size_t end) {
    const product *p = arg;
    (void)scope;
    gemm(lore_slice(p->out, first, end), 1, lore_slice(p->a, first, end), false, p->b, p->flip_b, 0,
         p->a.cols);
}

static lore_matrix multiply(lore_scope *scope, lore_matrix a, lore_matrix b, bool flip_b) {
    product p = {lore_matrix_new(scope, a.rows, flip_b ? b.rows : b.cols), a, b, flip_b, 0};
    lore_parallel(scope, a.rows, tile_for(a.rows, b.rows * b.cols), multiply_rows, &p);
    return p.out;
}

lore_matrix lore_dot_rows(lore_scope *scope, lore_matrix a, lore_matrix b) {
    return multiply(scope, a, b, true);
}

lore_matrix lore_multiply(lore_scope *scope, lore_matrix a, lore_matrix b) {
    return multiply(scope, a, b, false);
}

static void cross_columns(lore_scope *scope, void *arg, size_t first, size_t end) {
    const product *p = arg;
    (void)scope;
    lore_matrix columns = {p->a.data + first, p->a.rows, p->a.cols};
    gemm(lore_slice(p->out, first, end), 1, columns, true, p->b, false, 0, p->a.rows);
}

static void cross_rows(lore_scope *scope, void *arg, size_t first, size_t end) {
    const product *p = arg;
    (void)scope;
    size_t at = first / p->step * p->a.cols;
    gemm(lore_slice(p->out, at, at + p->a.cols), 1, lore_slice(p->a, first, end), true,
         lore_slice(p->b, first, end), false, 0, end - first);
}

/* A wide `a` is split by columns. A narrow one is split by rows, and the parts added in order. */
lore_matrix lore_dot_cols(lore_scope *scope, lore_matrix a, lore_matrix b) {
    lore_matrix out = lore_matrix_zeros(scope, a.cols, b.cols);
    product p = {.out = out, .a = a, .b = b};
    if (a.cols >= 4 * (size_t)MIN_TILE) {
        lore_parallel(scope, a.cols, tile_for(a.cols, b.rows * b.cols), cross_columns, &p);
        return out;
    }
    lore_mark mark = lore_scope_mark(scope);
    p.step = lore_max(tile_for(a.rows, a.cols * b.cols), lore_pieces(a.rows, MAX_PARTIAL_SUMS));
    p.out = lore_matrix_new(scope, lore_pieces(a.rows, p.step) * a.cols, b.cols);
    lore_parallel(scope, a.rows, p.step, cross_rows, &p);
    for (size_t at = 0; at < p.out.rows; at += a.cols)
        lore_matrix_add(out, lore_slice(p.out, at, at + a.cols), 1);
    lore_release(scope, mark);
    return out;
}

lore_matrix lore_transpose(lore_scope *scope, lore_matrix m) {
    lore_matrix out = lore_matrix_new(scope, m.cols, m.rows);
    if (m.rows && m.cols)
        cblas_somatcopy(CblasRowMajor, CblasTrans, (int)m.rows, (int)m.cols, 1, m.data, (int)m.cols,
                        out.data, (int)m.rows);
    return out;
}

lore_matrix lore_identity(lore_scope *scope, size_t size) {
    lore_matrix m = lore_matrix_zeros(scope, size, size);
    lore_add_diagonal(m, 1);
    return m;
}

lore_matrix lore_distances2(lore_scope *scope, lore_matrix a, lore_matrix b) {
    lore_matrix out = lore_dot_rows(scope, a, b);
    float *lengths = lore_alloc(scope, b.rows, sizeof *lengths);
    for (size_t j = 0; j < b.rows; j++)
        lengths[j] = lore_dot(lore_row(b, j), lore_row(b, j), b.cols);
    for (size_t i = 0; i < a.rows; i++) {
        float own = lore_dot(lore_row(a, i), lore_row(a, i), a.cols), *row = lore_row(out, i);
        for (size_t j = 0; j < b.rows; j++) {
            float distance = own + lengths[j] - 2 * row[j];
            row[j] = distance > 0 ? distance : 0;
        }
    }
    lore_drop(scope, lengths);
    return out;
}

void lore_matrix_add(lore_matrix y, lore_matrix x, float factor) {
    lore_add_scaled(y.data, x.data, factor, y.rows * y.cols);
}

void lore_add_diagonal(lore_matrix m, float value) {
    for (size_t i = 0; i < m.rows; i++)
        lore_row(m, i)[i] += value;
}

double lore_trace(lore_matrix m) {
    double sum = 0;
    for (size_t i = 0; i < m.rows; i++)
        sum += lore_row(m, i)[i];
    return sum;
}

lore_matrix lore_group_means(lore_scope *scope, lore_matrix m, const uint32_t *group, size_t groups,
                             size_t *sizes) {
    lore_matrix means = lore_matrix_zeros(scope, groups, m.cols);
    size_t *counts = lore_new(scope, size_t, groups);
    for (size_t i = 0; i < m.rows; i++)
        if (group[i] != LORE_NO_CLASS) {
            counts[group[i]]++;
            lore_add_scaled(lore_row(means, group[i]), lore_row(m, i), 1, m.cols);
        }
    for (size_t g = 0; g < groups; g++)
        lore_scale(lore_row(means, g), 1 / (float)lore_max(counts[g], 1), m.cols);
    if (sizes)
        memcpy(sizes, counts, groups * sizeof *sizes);
    lore_drop(scope, counts);
    return means;
}

float *lore_column_means(lore_scope *scope, lore_matrix m) {
    enum { BLOCK = 1024 }; /* summing in two stages keeps a million rows accurate */
    float *means = lore_new(scope, float, m.cols), *part = lore_new(scope, float, m.cols);
    for (size_t first = 0; first < m.rows; first += BLOCK) {
        memset(part, 0, m.cols * sizeof *part);
        for (size_t i = first; i < lore_min(first + BLOCK, m.rows); i++)
            lore_add_scaled(part, lore_row(m, i), 1, m.cols);
        lore_add_scaled(means, part, 1 / (float)m.rows, m.cols);
    }
    return means;
}

void lore_subtract_row(lore_matrix m, const float *row) {
    for (size_t i = 0; i < m.rows; i++)
        lore_add_scaled(lore_row(m, i), row, -1, m.cols);
}

void lore_centre(lore_scope *scope, lore_matrix m) {
    lore_mark mark = lore_scope_mark(scope);
    lore_subtract_row(m, lore_column_means(scope, m));
    lore_release(scope, mark);
}

void lore_scale_columns(lore_matrix m, const float *factors) {
    for (size_t i = 0; i < m.rows; i++)
        for (size_t j = 0; j < m.cols; j++)
            lore_row(m, i)[j] *= factors[j];
}

uint32_t *lore_row_argmax(lore_scope *scope, lore_matrix m) {
    uint32_t *best = lore_alloc(scope, m.rows, sizeof *best);
    for (size_t i = 0; i < m.rows; i++)
        best[i] = (uint32_t)lore_argmax(lore_row(m, i), m.cols);
    return best;
}

lore_matrix lore_one_hot(lore_scope *scope, const uint32_t *group, size_t rows, size_t groups) {
    lore_matrix m = lore_matrix_zeros(scope, rows, groups);
    for (size_t i = 0; i < rows; i++)
        if (group[i] != LORE_NO_CLASS)
            lore_row(m, i)[group[i]] = 1;
    return m;
}

void lore_unit_rows(lore_matrix m) {
    for (size_t i = 0; i < m.rows; i++) {
        float *row = lore_row(m, i), square = lore_dot(row, row, m.cols);
        lore_scale(row, square > 1e-30F ? 1 / sqrtf(square) : 0, m.cols);
    }
}

double lore_mean_square(lore_matrix m) {
    double sum = 0;
    for (size_t i = 0; i < m.rows; i++)
        sum += lore_dot(lore_row(m, i), lore_row(m, i), m.cols);
    return sum / (double)lore_max(m.rows, 1);
}

static int compare_floats(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

float lore_median(lore_scope *scope, const float *values, size_t count) {
    float *sorted = lore_copy(scope, values, count, sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_floats);
    float median = count ? sorted[(count - 1) / 2] : 0;
    lore_drop(scope, sorted);
    return median;
}

static void check(lore_scope *scope, lapack_int status) {
    if (status != 0)
        lore_raise(scope, LORE_INTERNAL, "A matrix factorisation failed with status %d.", status);
}

/* The matrices given to LAPACK are symmetric, so it may read them by columns, without a copy. */

float *lore_symmetric_eigen(lore_scope *scope, lore_matrix m) {
    float *values = lore_new(scope, float, m.rows);
    lore_scale(m.data, -1, m.rows * m.cols); /* LAPACK's values rise */
    int size = (int)m.rows, reals = 1 + 64 * size + 2 * size * size, wholes = 3 + 5 * size;
    lore_mark mark = lore_scope_mark(scope);
    check(scope, LAPACKE_ssyevd_work(LAPACK_COL_MAJOR, 'V', 'L', size, m.data, size, values,
                                     lore_alloc(scope, (size_t)reals, sizeof(float)), reals,
                                     lore_alloc(scope, (size_t)wholes, sizeof(int)), wholes));
    lore_release(scope, mark);
    lore_scale(values, -1, m.rows);
    return values;
}

lore_matrix lore_whitener(lore_scope *scope, lore_matrix covariance) {
    size_t size = covariance.rows;
    lore_matrix white = lore_matrix_zeros(scope, size, size);
    double *factor = lore_alloc(scope, size * size, sizeof *factor);
    double floor = 1e-9 * fabs(lore_trace(covariance)) / (double)size + 1e-30, ridge = 1e-6;
    lapack_int status = 1;
    for (int attempt = 0; status > 0 && attempt < 6; attempt++) {
        for (size_t i = 0; i < size * size; i++)
            factor[i] = covariance.data[i];
        for (size_t i = 0; i < size; i++)
            factor[i * size + i] += ridge * fabs(factor[i * size + i]) + floor;
        status = LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', (int)size, factor, (int)size);
        ridge *= 10;
        floor *= 100;
    }
    check(scope, status);
    check(scope, LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'U', 'N', (int)size, factor, (int)size));
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            lore_row(white, i)[j] = (float)factor[i * size + j];
    lore_drop(scope, factor);
    return white;
}

void lore_orthonormalise(lore_scope *scope, lore_matrix m) {
    lore_mark mark = lore_scope_mark(scope);
    lore_matrix white = lore_whitener(scope, lore_dot_cols(scope, m, m));
    lore_matrix_place(m, 0, lore_dot_rows(scope, m, white), 1);
    lore_release(scope, mark);
}

void lore_invert(lore_scope *scope, lore_matrix m) {
    int size = (int)m.rows;
    check(scope, LAPACKE_spotrf(LAPACK_COL_MAJOR, 'L', size, m.data, size));
    check(scope, LAPACKE_spotri(LAPACK_COL_MAJOR, 'L', size, m.data, size));
    for (size_t i = 0; i < m.rows; i++)
        for (size_t j = 0; j < i; j++)
            lore_row(m, i)[j] = lore_row(m, j)[i];
}
