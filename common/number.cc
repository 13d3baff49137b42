// The bridge from C to fast_float and std::to_chars, which have no C interface.
#include "common/number.h"

#include <charconv>
#include <fast_float/fast_float.h>

template <typename T>
static const char *scan(const char *first, const char *end, char point, T *value) {
    if (end - first > 1 && first[0] == '+' && first[1] != '-')
        first++;
    const fast_float::parse_options options(fast_float::chars_format::general, point);
    const auto result = fast_float::from_chars_advanced(first, end, *value, options);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

template <typename T> static size_t print(char *out, T value) {
    char *end = std::to_chars(out, out + LORE_NUMBER_SIZE - 1, value).ptr;
    *end = '\0';
    return static_cast<size_t>(end - out);
}

const char *lore_scan_float(const char *first, const char *end, char point, float *value) {
    return scan(first, end, point, value);
}

const char *lore_scan_double(const char *first, const char *end, double *value) {
    return scan(first, end, '.', value);
}

size_t lore_print_float(char out[LORE_NUMBER_SIZE], float value) {
    return print(out, value);
}

size_t lore_print_double(char out[LORE_NUMBER_SIZE], double value) {
    return print(out, value);
}

size_t lore_print_count(char out[LORE_NUMBER_SIZE], size_t value) {
    return print(out, value);
}
