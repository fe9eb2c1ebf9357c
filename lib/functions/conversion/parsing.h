/* What from_json and from_csv share, and their schema_of_ functions. */
#pragma once

#include "functions/conversion/options.h"

typedef struct ParseOptions {
    JsonStyle times;
    bool fails_fast;   /* a malformed record is an error */
    int corrupt_field; /* the index of the field that gets a malformed record's text, or -1 */
} ParseOptions;

ParseOptions parse_options_read(Options *options);

/* Each of these returns false for text that is no value of the type. */
bool parse_time_by_pattern(Context *cx, const TimePattern *pattern, ws_kind kind, Bytes text,
                           int64_t *result);
bool parse_time_field(Context *cx, const JsonStyle *style, ws_kind kind, Bytes text, Value *value);
bool parse_decimal_field(Context *cx, const ws_type *type, Bytes text, Value *value);

/* The type of a number as BigDecimal reads it, or NULL if it is none or needs over 38 digits. */
const ws_type *infer_decimal_type(Context *cx, Bytes text);

/* An array of NULLs, one for each field. */
Value *create_null_fields(Context *cx, const ws_type *type);

/* Fails if the options say so. Otherwise puts the text into `fields`, where they ask for it. */
void handle_malformed_record(Call *call, const ParseOptions *options, Bytes text, Value *fields);

/* Makes the call's type the schema in its second argument: a type, or a list of names and types. */
void bind_schema(Binder *binder, Expr *call);

/* Checks that the first argument is a constant string. */
void bind_sample_record(Binder *binder, Expr *call);

/* As a schema is written in SQL: STRUCT<a: INT>. */
Value format_schema(Context *cx, const ws_type *type);
