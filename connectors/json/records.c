#include "json/records.h"

#include "errors.h"
#include "wholestage/text.h"

ws_status json_reader_open(JsonReader *reader, TextSplit split, const TextOptions *options,
                           JsonLayout layout, const ws_allocator *allocator, ws_error *error) {
    *reader = (JsonReader){.options = options, .layout = layout};
    TRY(text_reader_open(&reader->text, split, allocator, error));
    reader->parser = layout.module->create_parser(options->allows_non_numeric_numbers);
    if (!reader->parser ||
        !resize_block(allocator, (void *)&reader->flat_parser, sizeof(FlatParser)))
        return fail_out_of_memory(error);
    memset(reader->flat_parser, 0, sizeof(FlatParser));
    return WS_OK;
}

void json_reader_close(JsonReader *reader) {
    if (reader->parser)
        reader->layout.module->free_parser(reader->parser);
    release_block(reader->text.allocator, reader->rewritten);
    release_block(reader->text.allocator, reader->flat_parser);
    text_reader_close(&reader->text);
}

/* Sets `record` to the next one that is not blank, or sets `is_at_end`. */
static ws_status read_record(JsonReader *reader, ws_error *error) {
    TextReader *text = &reader->text;
    for (;;) {
        const uint8_t *start = text->data + reader->position, *end = text->data + text->size;
        const uint8_t *record_end = reader->layout.is_multiline ? end : find_line_end(start, end);
        if (record_end == end && !text->is_last) {
            TRY(text_reader_advance(text, reader->position, error));
            reader->position = 0;
            continue;
        }
        reader->record = (ws_bytes){start, record_end - start};
        reader->position += reader->record.size + (record_end < end);
        bool is_blank = !trim_leading(reader->record).size;
        reader->is_at_end = is_blank && record_end == end;
        if (!is_blank || reader->is_at_end)
            return WS_OK;
    }
}

/* Spark reads more than standard JSON: it ignores what follows the first value, and accepts single
 * quotes. This writes that value in standard syntax, in at most twice its size. */
static int64_t rewrite_record(ws_bytes record, bool allows_single_quotes, uint8_t *output) {
    int64_t size = 0, depth = 0;
    int quote = 0;
    for (int64_t i = 0; i < record.size; i++) {
        int byte = record.data[i];
        if (quote && byte == '\\' && i + 1 < record.size) {
            byte = record.data[++i];
            if (byte != '\'' || !allows_single_quotes)
                output[size++] = '\\';
        } else if (quote ? byte == quote : byte == '"' || (byte == '\'' && allows_single_quotes)) {
            quote = quote ? 0 : byte;
            byte = '"';
        } else if (byte == '"') {
            output[size++] = '\\';
        }
        output[size++] = (uint8_t)byte;
        depth += !quote && (byte == '{' || byte == '[');
        if (!quote && (byte == '}' || byte == ']') && --depth <= 0)
            break;
    }
    return size;
}

static bool parse_flat_record(JsonReader *reader) {
    enum { MAX_BACKOFF = 64 };
    reader->has_same_keys = false;
    if (reader->general_record_count) {
        reader->general_record_count--;
        return false;
    }
    if (!reader->text.is_valid_utf8 && !ws_utf8_is_valid(reader->record)) {
        return false;
    }
    reader->document = (JsonDocument){flat_parser_parse(reader->flat_parser, reader->record)};
    reader->backoff = reader->document.root ? 0 : reader->backoff + (reader->backoff < MAX_BACKOFF);
    reader->general_record_count = reader->backoff / 4;
    reader->has_same_keys = reader->document.root && reader->flat_parser->has_same_keys;
    return reader->document.root;
}

static ws_status parse_record(JsonReader *reader, ws_error *error) {
    if (parse_flat_record(reader))
        return WS_OK;
    const JsonModule *module = reader->layout.module;
    reader->document = module->parse(reader->parser, reader->record);
    if (!reader->document.root && !reader->options->is_strict) {
        if (!resize_block(reader->text.allocator, (void *)&reader->rewritten,
                          2 * reader->record.size + CHUNK_PADDING))
            return fail_out_of_memory(error);
        int64_t size = rewrite_record(reader->record, reader->options->allows_single_quotes,
                                      reader->rewritten);
        memset(reader->rewritten + size, 0, CHUNK_PADDING);
        reader->document = module->parse(reader->parser, (ws_bytes){reader->rewritten, size});
    }
    return reader->document.is_out_of_memory ? fail_out_of_memory(error) : WS_OK;
}

static bool contains_only_objects(const JsonToken *array) {
    FOR_EACH_CHILD(element, array) {
        if (element->kind != JSON_OBJECT)
            return false;
    }
    return true;
}

ws_status json_reader_next(JsonReader *reader, ws_error *error) {
    reader->row = nullptr;
    while (reader->next_row == reader->end_of_rows) {
        TRY(read_record(reader, error));
        if (reader->is_at_end)
            return WS_OK;
        TRY(parse_record(reader, error));
        const JsonToken *root = reader->document.root;
        if (root && root->kind == JSON_ARRAY && !contains_only_objects(root))
            reader->document =
                (JsonDocument){.problem = "is an array of values other than objects"};
        if (!reader->document.root)
            return WS_OK;
        reader->next_row = root + (root->kind == JSON_ARRAY);
        reader->end_of_rows = root + root->subtree_size;
    }
    reader->row = reader->next_row;
    reader->next_row += reader->row->subtree_size;
    return WS_OK;
}

int64_t json_reader_locate(const JsonReader *reader, const JsonToken *token) {
    ws_bytes record = reader->record;
    bool is_in_record =
        (uintptr_t)token->text.data - (uintptr_t)record.data < (uintptr_t)record.size;
    return text_reader_locate(&reader->text, is_in_record ? token->text.data : record.data);
}

ws_status json_reader_report(const JsonReader *reader, ws_error *error) {
    ws_bytes rest = reader->record;
    if (reader->layout.is_multiline && reader->document.problem_offset < rest.size) {
        rest.data += reader->document.problem_offset;
        rest.size = find_line_end(rest.data, reader->record.data + reader->record.size) - rest.data;
    }
    return text_file_fail(reader->text.split.file, text_reader_locate(&reader->text, rest.data),
                          error, "The record %s: %.*s", reader->document.problem, EXCERPT(rest));
}
