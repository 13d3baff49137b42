/* A flat map of a few hundred rows, on which neighbours stay neighbours: exact t-SNE (van der
 * Maaten and Hinton, 2008), with neighbours weighted by rank, started from the principal axes. */
#ifndef LORE_ATLAS_H
#define LORE_ATLAS_H

#include "common/matrix.h"

enum { LORE_ATLAS_ROWS = 700 };

/* All cues side by side, through their lenses, in rows of length 1. */
lore_matrix lore_atlas_space(lore_scope *scope, const lore_matrix *cues, size_t cue_count);

/* Two rows: x and y for each row of `z`. */
lore_matrix lore_atlas_of(lore_scope *scope, lore_matrix z);

#endif
