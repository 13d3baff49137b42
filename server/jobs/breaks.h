/* Where a set's meta columns say that its tour breaks. */
#ifndef LORE_BREAKS_H
#define LORE_BREAKS_H

#include "common/set.h"

/* For each row: does a new `segment` start, or is there a gap in `time` or `timestamp`? */
bool *lore_find_breaks(lore_scope *scope, const lore_set *set);

#endif
