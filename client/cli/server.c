/* The commands about the server itself. */
#include "client/cli/print.h"

#include <sys/stat.h>

void cli_token(lore_scope *scope, const cli *line) {
    const char *path =
        lore_with(scope, "/v1/tokens", LORE_WITH(lore_format(scope, "name=%s", line->words[0])));
    lore_call call = {.method = "POST", .path = lore_with(scope, path, line->parameters)};
    const json_t *token = lore_call_json(scope, line->client, call);
    if (!cli_json(scope, line, token))
        cli_say("%s", lore_json_get_text(token, "token"));
}

static void describe(lore_scope *scope, const cli *line, const char *path) {
    json_t *reply = lore_call_json(scope, line->client, (lore_call){.path = path});
    if (!cli_json(scope, line, reply))
        cli_facts(scope, reply);
}

void cli_whoami(lore_scope *scope, const cli *line) {
    describe(scope, line, "/v1/whoami");
}

void cli_status(lore_scope *scope, const cli *line) {
    describe(scope, line, "/v1/status");
}

void cli_get(lore_scope *scope, const cli *line) {
    lore_call_bytes(scope, line->client, (lore_call){.path = line->words[0], .save_as = "-"});
}

void cli_backup(lore_scope *scope, const cli *line) {
    const char *file = line->words[0];
    umask(077); /* it holds everyone's data */
    lore_call_bytes(scope, line->client, (lore_call){.path = "/v1/backup", .save_as = file});
    if (!lore_same(file, "-") &&
        !cli_json(scope, line, lore_json_pack(scope, "{ss?}", "file", file)))
        cli_say("Saved %s. To restore it, put it into an empty data folder as lore.db.", file);
}
