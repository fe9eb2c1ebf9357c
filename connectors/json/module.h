/* The interface of wholestage-json.so, the module that links simdjson. */
#pragma once

#include "wholestage/base.h"

typedef enum JsonKind {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_INTEGER,
    JSON_REAL,
    JSON_NON_NUMERIC, /* NaN or an infinity, without quotes */
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonKind;

/* A value. Its members or elements follow it, in preorder. */
typedef struct JsonToken {
    ws_bytes key;  /* of an object's member, unescaped */
    ws_bytes text; /* a string unescaped, and any other value as it is written */
    JsonKind kind;
    int32_t subtree_size; /* in tokens, with this one */
} JsonToken;

/* Valid until the parser's next call. */
typedef struct JsonDocument {
    const JsonToken *root; /* NULL after a failure */
    bool is_out_of_memory;
    const char *problem;
    int64_t problem_offset; /* of the last value that was reached */
} JsonDocument;

typedef struct JsonParser JsonParser;

typedef struct JsonModule {
    JsonParser *(*create_parser)(bool allows_non_numeric_numbers); /* NULL when out of memory */
    void (*free_parser)(JsonParser *parser);
    /* Parses an object or an array, which 64 readable bytes must follow. */
    JsonDocument (*parse)(JsonParser *parser, ws_bytes text);
} JsonModule;

#define JSON_MODULE_SYMBOL "wholestage_json_module"
