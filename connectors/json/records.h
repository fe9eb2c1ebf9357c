/* Reads the rows of a JSON split. A record is a line, or the whole of a multi-line file. It holds
 * one object or an array of them, and each object is a row. */
#pragma once

#include "text/text_file.h"
#include "text/text_options.h"
#include "json/flat_object.h"

/* TextTable.file_states has one for each file. */
typedef struct JsonLayout {
    const JsonModule *module;
    bool is_multiline;
} JsonLayout;

typedef struct JsonReader {
    TextReader text;
    const TextOptions *options;
    JsonLayout layout;
    JsonParser *parser;
    FlatParser *flat_parser;
    int general_record_count; /* to parse before the fast path is tried again */
    int backoff;              /* consecutive failures of the fast path */
    int64_t position;         /* of the next record in the chunk */
    uint8_t *rewritten;       /* the record in standard syntax */
    const JsonToken *next_row, *end_of_rows;

    bool is_at_end;
    ws_bytes record;
    const JsonToken *row; /* NULL if the record is malformed */
    bool has_same_keys;   /* as the row before it, in the same tokens */
    JsonDocument document;
} JsonReader;

/* The caller closes the reader, even on failure. */
ws_status json_reader_open(JsonReader *reader, TextSplit split, const TextOptions *options,
                           JsonLayout layout, const ws_allocator *allocator, ws_error *error);
void json_reader_close(JsonReader *reader);

/* Moves to the next row or malformed record, or sets `is_at_end`. */
ws_status json_reader_next(JsonReader *reader, ws_error *error);

/* The offset in the file of a token of the current record, or else of the record. */
int64_t json_reader_locate(const JsonReader *reader, const JsonToken *token);

/* Fails for the current record, which is malformed. */
ws_status json_reader_report(const JsonReader *reader, ws_error *error);

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (const JsonToken *(child) = (parent) + 1; (child) < (parent) + (parent)->subtree_size;     \
         (child) += (child)->subtree_size)
