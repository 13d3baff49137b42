/* From a DATA argument to a request's body. */
#include "client/cli/cli.h"

#include "common/files.h"

#include <unistd.h>

bool cli_is_stored(const char *data) {
    lore_span text = lore_span_of(data);
    return (lore_span_starts(text, "sources/") || lore_span_starts(text, "targets/")) &&
           access(data, F_OK) != 0;
}

lore_span cli_body(lore_scope *scope, const cli *line, const char *data) {
    (void)line;
    lore_span body = lore_file_read(scope, data);
    if (!body.size)
        lore_raise(scope, LORE_BAD_DATA, "%s is empty.", data);
    return body;
}
