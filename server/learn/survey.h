/* A first look at the target on its own: a lens for each cue, whether the rows are a tour, and the
 * frames that they merge into. */
#ifndef LORE_SURVEY_H
#define LORE_SURVEY_H

#include "server/learn/frames.h"
#include "server/learn/problem.h"

typedef struct {
    lore_lens lens;
    float lift;
    const float *echo;       /* see lore_echo_factors */
    lore_matrix coordinates; /* of the frames */
} lore_view;

typedef struct {
    lore_frames frames;
    lore_view views[LORE_MAX_CUES];
    bool tour;
    bool sampled; /* were the lenses fitted to only some of the rows? */
} lore_survey;

/* Raises if the target has fewer distinct rows than k. */
lore_survey lore_survey_target(lore_scope *scope, const lore_problem *problem);

#endif
