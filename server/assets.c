#include "server/assets.h"

/* Migrations stand in their order. */
#define ASSETS(X)                                                                                  \
    X(migration_1, "schema/001_sets_and_runs.sql")                                                 \
    X(migration_2, "schema/002_codebooks.sql")                                                     \
    X(migration_3, "schema/003_models.sql")                                                        \
    X(openapi, "schema/openapi.json")

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n"                                                               \
            "lore_" #name ": .incbin \"" path "\"\n"                                               \
            "lore_" #name "_end: .byte 0\n"                                                        \
            ".popsection");                                                                        \
    extern const char lore_##name[] __attribute__((visibility("hidden")));                         \
    extern const char lore_##name##_end[] __attribute__((visibility("hidden")));
ASSETS(EMBED)

#define ENTRY(name, path) {path, lore_##name, lore_##name##_end},
static const struct { const char *path, *first, *end; } FILES[] = {ASSETS(ENTRY)};

lore_span lore_asset(const char *prefix, size_t index) {
    for (size_t i = 0; i < LORE_COUNT(FILES); i++)
        if (lore_span_starts(lore_span_of(FILES[i].path), prefix) && index-- == 0)
            return (lore_span){FILES[i].first, (uintptr_t)FILES[i].end - (uintptr_t)FILES[i].first};
    return (lore_span){0};
}
