/* A pull scanner for JSON text, with the extensions of Jackson, which Spark uses.
 *
 * json_read_value reads a scalar, or just the opening of a container. The caller then loops over
 * json_next_member or json_next_element and reads each value, or calls json_skip. A syntax error
 * sets `has_failed` and ends every loop, so it need only be checked at the end. Text after the
 * first value is never read. */
#pragma once

#include "base/buffer.h"
#include "value/scan.h"

typedef enum JsonExtension {
    JSON_SINGLE_QUOTES = 1,
    JSON_CONTROL_CHARACTERS = 2, /* unescaped, in strings */
    JSON_NON_FINITE_NUMBERS = 4,
    JSON_COMMENTS = 8,
    JSON_UNQUOTED_NAMES = 16,
    JSON_LEADING_ZEROS = 32,
    JSON_ANY_ESCAPE = 64,
} JsonExtension;

typedef enum JsonToken {
    JSON_INVALID,
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_STRING,
    JSON_INTEGER,
    JSON_REAL,
    JSON_BOOLEAN,
    JSON_NULL,
} JsonToken;

typedef struct JsonScanner {
    Context *cx;
    Scan input;
    unsigned extensions;
    Bytes text; /* of the last scalar or name, as written but without quotes */
    bool has_escapes;
    bool is_at_first_item;
    bool has_failed;
    int depth;
} JsonScanner;

JsonScanner json_start(Context *cx, Bytes text, unsigned extensions);

/* Whether only white space and comments remain. */
bool json_is_at_end(JsonScanner *scanner);

JsonToken json_read_value(JsonScanner *scanner);

/* These return false after the container's last item. The former reads the member's name. */
bool json_next_member(JsonScanner *scanner);
bool json_next_element(JsonScanner *scanner);

/* Reads the rest of the value that began with `token`. */
void json_skip(JsonScanner *scanner, JsonToken token);

/* The same, while appending the value as Jackson writes it: without white space, and with numbers
 * and escapes normalized. Its UTF-8 writer `escapes_surrogates`, those of U+10000 and up too. */
void json_copy(JsonScanner *scanner, JsonToken token, Buffer *out, bool escapes_surrogates);

/* The last string or name, with its escapes decoded. */
Bytes json_get_string(const JsonScanner *scanner);

/* A string's contents, or a copy of any other value that began with `token`. */
Bytes json_read_as_text(JsonScanner *scanner, JsonToken token);

/* The value of the last number. */
double json_get_double(const JsonScanner *scanner);

/* Reads NaN, Infinity, +INF and the like; false for any other text. */
bool json_parse_non_finite(Bytes text, double *number);
