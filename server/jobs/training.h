/* The job that makes a model out of stored sources. */
#ifndef LORE_TRAINING_H
#define LORE_TRAINING_H

#include "server/jobs/engine.h"

/* Pins the sources, and checks what can be checked without computing. Is there this very model
 * already? */
bool lore_plan_training(lore_scope *scope, const lore_job *job, const char *name);

void lore_do_training(lore_scope *scope, const lore_job *job);

#endif
