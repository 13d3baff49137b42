/* JSON as a stream of events. */
#ifndef LORE_JSON_EVENTS_H
#define LORE_JSON_EVENTS_H

#include "common/text.h"

#include <yajl/yajl_parse.h>

/* The parser's memory is the scope's, so the callbacks may raise. Returns NULL, or a sentence on
 * why the input is no JSON. */
const char *lore_json_events(lore_scope *scope, lore_span input, const yajl_callbacks *events,
                             void *arg);

#endif
