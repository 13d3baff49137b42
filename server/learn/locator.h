/* What a run keeps so that new frames can be put into its clusters: the target's lenses, and a
 * sample of each cluster's rows. It needs none of the sources. */
#ifndef LORE_LOCATOR_H
#define LORE_LOCATOR_H

#include "server/learn/survey.h"

typedef struct {
    size_t k, cue_count;
    lore_lens lenses[LORE_MAX_CUES];
    float lifts[LORE_MAX_CUES];
    lore_matrix landmarks[LORE_MAX_CUES]; /* their coordinates */
    float *lost[LORE_MAX_CUES];           /* and the squared length that those leave out */
    lore_rows rows;                       /* of the target that they are */
    uint32_t *cluster_of;
    /* Derived by lore_locator_prepare, and not stored: */
    lore_ridge ridge;
    lore_matrix centres[LORE_MAX_CUES];
    float spreads[LORE_MAX_CUES];
    float *reach; /* how far from each cluster's centre a frame may lie and still fit it */
} lore_locator;

typedef struct {
    uint32_t *cluster;
    float *confidence;
    bool *fits; /* false for a frame that is unlike all the clusters */
} lore_placement;

lore_locator lore_locator_make(lore_scope *scope, const lore_problem *problem,
                               const lore_survey *survey, lore_rows rows, uint32_t *cluster_of,
                               size_t k);

void lore_locator_pack(lore_pack *pack, lore_locator *locator);

/* Must come before lore_locate. */
void lore_locator_prepare(lore_scope *scope, lore_locator *locator);

lore_placement lore_locate(lore_scope *scope, const lore_locator *locator, const lore_matrix *cues);

#endif
