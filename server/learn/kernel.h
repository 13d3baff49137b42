/* The similarity that suits a cue, from 0 to 1: the intersection of histograms that sum to 1, or
 * else a Gaussian as wide as the median distance. The paper's method and the SVMs share it. */
#ifndef LORE_KERNEL_H
#define LORE_KERNEL_H

#include "server/learn/lens.h"

typedef struct {
    lore_lens lens;
    float gain;          /* of the Gaussian */
    size_t count;        /* of the anchors, with which rows are compared */
    lore_matrix anchors; /* prepared; histograms lie in the panels of lore_intersect_panel */
    float *lengths;      /* squared, of the anchors */
} lore_kernel;

/* A kernel without anchors. */
lore_kernel lore_kernel_fit(lore_scope *scope, lore_matrix x);

/* Histograms come to sum to 1; other rows are scaled and centred. */
lore_matrix lore_kernel_prepare(lore_scope *scope, const lore_kernel *kernel, lore_matrix x);

/* The kernel may go on pointing to the prepared rows. */
void lore_kernel_anchor(lore_scope *scope, lore_kernel *kernel, lore_matrix prepared);

/* The similarity of each prepared row to the first `count` anchors, on this thread. */
lore_matrix lore_kernel_compare(lore_scope *scope, const lore_kernel *kernel, lore_matrix prepared,
                                size_t count);

/* The similarities among the prepared rows. */
lore_matrix lore_kernel_pairs(lore_scope *scope, lore_kernel kernel, lore_matrix prepared);

/* A similarity as a distance, which is 0 for the same row. */
float lore_kernel_distance(const lore_kernel *kernel, float similarity);

void lore_kernel_pack(lore_pack *pack, lore_kernel *kernel);

#endif
