/* Algorithms 1 to 4 of Costante, Ciarfuglia, Valigi and Ricci, "Transferring knowledge across
 * robots: a risk sensitive approach". docs/paper.md lists where this departs from the print. */
#ifndef LORE_PAPER_H
#define LORE_PAPER_H

#include "server/learn/frames.h"
#include "server/learn/problem.h"

/* Algorithm 1 or 2 for every lesson. The safest source gets the weight 1 - risk; the others 0. */
void lore_paper_assess(lore_scope *scope, lore_problem *problem);

/* The same, then Algorithm 3, or 4 for several cues. Returns each frame's belief in each cluster.
 * Frames beyond the limit on landmarks follow their nearest landmark in `z`. */
lore_matrix lore_paper_cluster(lore_scope *scope, lore_problem *problem, const lore_frames *frames,
                               lore_matrix z, size_t k);

#endif
