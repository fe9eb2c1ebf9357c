/* Two tokenizers alternate.
 *
 * tokenize_blocks classifies 64 bytes at a time into bitmasks, and finds the quoted ranges as the
 * prefix XOR of the quote mask (Langdale and Lemire, 2019). That is correct while quotes only
 * enclose whole fields that have no escape or line break in them, which it checks with the same
 * masks. It stops at the first record of another kind.
 *
 * tokenize_record then reads that one record byte by byte, with all of Spark's rules. */
#include "csv/tokenizer.h"

#include "errors.h"
#include "text/byte_masks.h"
#include "wholestage/text.h"

enum {

    MAX_BOUNDARY_COUNT = 8192,
    MAX_RECORD_COUNT = 2000,
    MAX_CELL_COUNT = 32000
};

/* Records */

static int get_selected_field(const CsvTokenizer *tokenizer, int index) {
    return tokenizer->selected_fields ? tokenizer->selected_fields[index] : index;
}

static inline ws_bytes finish_unquoted(const CsvDialect *dialect, ws_bytes cell) {
    if (dialect->trims_leading)
        cell = trim_leading(cell);
    if (dialect->trims_trailing)
        cell = trim_trailing(cell);
    return cell.size ? cell : (ws_bytes){};
}

static inline bool is_skipped(const CsvDialect *dialect, ws_bytes text) {
    if (!text.size || text.data[0] == dialect->comment)
        return true;
    if (dialect->is_multiline && !dialect->is_strict)
        return false;
    for (int64_t i = 0; i < text.size; i++)
        if (text.data[i] > ' ' && !(dialect->is_strict && text.data[i] == *dialect->separator.data))
            return false;
    return true;
}

static inline bool is_cr_terminator(const CsvDialect *dialect) {
    return !dialect->is_multiline || dialect->has_carriage_returns || dialect->is_strict;
}

/* Blocks */

/* A bit for each of 64 bytes, set if it equals `character`. */
static inline uint64_t match_character(const uint8_t *block, int character) {
    uint64_t mask = 0;
    if (character == NO_CHARACTER)
        return mask;
#pragma GCC unroll 4
    for (size_t i = 0; i < BLOCK_SIZE; i += sizeof(ByteVector))
        mask |= collect_sign_bits(load_byte_vector(block + i) == (signed char)character) << i;
    return mask;
}

static inline uint64_t compute_prefix_xor(uint64_t mask) {
#pragma GCC unroll 6
    for (int shift = 1; shift < BLOCK_SIZE; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

/* Field i lies between boundaries[i] and boundaries[i + 1]. */
[[gnu::always_inline]]
static inline void add_simple_record(CsvTokenizer *tokenizer, const CsvDialect *dialect,
                                     const int32_t *boundaries, int field_count) {
    const uint8_t *data = tokenizer->reader.data;
    ws_bytes text = {data + boundaries[0] + 1, boundaries[field_count] - boundaries[0] - 1};
    tokenizer->position = boundaries[field_count] + 1;
    if (is_skipped(dialect, text))
        return;
    ws_bytes *output = tokenizer->cells + tokenizer->record_count;
    tokenizer->records[tokenizer->record_count++] = (CsvRecord){text, field_count};
    for (int i = 0; i < tokenizer->selected_count; i++, output += tokenizer->record_capacity) {
        int field = get_selected_field(tokenizer, i);
        if (field >= field_count) {
            *output = (ws_bytes){};
            continue;
        }
        ws_bytes cell = {data + boundaries[field] + 1,
                         boundaries[field + 1] - boundaries[field] - 1};
        *output = cell.data[0] == dialect->quote ? (ws_bytes){cell.data + 1, cell.size - 2}
                                                 : finish_unquoted(dialect, cell);
    }
}

/* Stores `base` plus the index of each set bit. It writes in groups of eight, possibly past the
 * last bit, because the exit of a loop over single bits is mispredicted. */
[[gnu::always_inline]]
static inline void store_positions(int32_t *output, uint64_t mask, int32_t base) {
    for (; mask; output += 8) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++, mask &= mask - 1)
            output[i] = base + __builtin_ctzll(mask | UINT64_C(1) << 63);
    }
}

WITH_BIT_INSTRUCTIONS
static void tokenize_blocks(CsvTokenizer *tokenizer) {
    const CsvDialect dialect = tokenizer->dialect;
    int carriage_return = is_cr_terminator(&dialect) ? '\r' : NO_CHARACTER;
    int escape = dialect.escape == dialect.quote ? NO_CHARACTER : dialect.escape;
    int64_t size = tokenizer->reader.size;
    int32_t *boundaries = tokenizer->boundaries;
    int count = 0, record_start = 0;
    boundaries[count++] = (int32_t)tokenizer->position - 1;

    /* The last bits of the previous block's masks. */
    uint64_t was_quoted = 0, was_boundary = 1, was_closing = 0;
    uint64_t irregular = 0;
    for (int64_t base = tokenizer->position;
         base < size && count < MAX_BOUNDARY_COUNT && !irregular; base += BLOCK_SIZE) {
        const uint8_t *block = tokenizer->reader.data + base;
        uint64_t breaks = match_character(block, '\n') | match_character(block, carriage_return);
        uint64_t ends = breaks | match_character(block, *dialect.separator.data);
        uint64_t quotes = match_character(block, dialect.quote);
        if (quotes | was_quoted | was_closing) {
            uint64_t quoted = compute_prefix_xor(quotes) ^ -was_quoted;
            uint64_t opening = quotes & quoted, closing = quotes & ~quoted;
            ends &= ~quoted;
            irregular = (opening & ~(ends << 1 | was_boundary)) |
                        ((closing << 1 | was_closing) & ~ends) |
                        (quoted & (breaks | match_character(block, escape)));
            ends &= (irregular - 1) & ~irregular;
            was_quoted = quoted >> 63;
            was_closing = closing >> 63;
        }
        was_boundary = ends >> 63;

        /* The chunk's padding is zeros, so no boundary lies in it. */
        store_positions(boundaries + count, ends, (int32_t)base);
        for (breaks &= ends; breaks; breaks &= breaks - 1) {
            int record_end = count + __builtin_popcountll(ends & (breaks - 1) & ~breaks);
            add_simple_record(tokenizer, &dialect, boundaries + record_start,
                              record_end - record_start);
            record_start = record_end;
            if (tokenizer->record_count == tokenizer->record_capacity)
                return;
        }
        count += __builtin_popcountll(ends);
    }
}

/* Single records */

typedef struct Cursor {
    const CsvDialect *dialect;
    const uint8_t *next, *end;
    uint8_t *output;     /* for unquoted copies, which are never longer than their source */
    const char *problem; /* what a strict dialect rejects */
} Cursor;

static bool is_record_end(const Cursor *cursor, const uint8_t *byte) {
    return byte == cursor->end || *byte == '\n' ||
           (*byte == '\r' && is_cr_terminator(cursor->dialect));
}

static bool is_field_end(const Cursor *cursor, const uint8_t *byte) {
    ws_bytes separator = cursor->dialect->separator;
    return is_record_end(cursor, byte) ||
           (*byte == *separator.data && cursor->end - byte >= separator.size &&
            memcmp(byte, separator.data, (size_t)separator.size) == 0);
}

static const uint8_t *skip_spaces(const Cursor *cursor, const uint8_t *byte) {
    while (!is_field_end(cursor, byte) && *byte <= ' ')
        byte++;
    return byte;
}

static ws_bytes read_unquoted(Cursor *cursor) {
    const uint8_t *start = cursor->next;
    while (!is_field_end(cursor, cursor->next))
        cursor->next++;
    return (ws_bytes){start, cursor->next - start};
}

/* Copies up to the closing quote, and skips it. Returns false if there is none. */
static bool copy_quoted(Cursor *cursor) {
    const CsvDialect *dialect = cursor->dialect;
    while (cursor->next < cursor->end) {
        int byte = *cursor->next++;
        int next_byte = cursor->next < cursor->end ? *cursor->next : NO_CHARACTER;
        if (byte == dialect->quote) {
            if (next_byte != byte)
                return true;
            /* Unless quotes escape quotes, all but the last in a run are literal. */
            cursor->next += dialect->escape == byte;
        } else if (byte == dialect->escape) {
            if (next_byte == NO_CHARACTER)
                break;
            if (next_byte == dialect->quote || next_byte == byte)
                byte = *cursor->next++;
        } else if (byte == '\r' && dialect->is_multiline && dialect->has_carriage_returns &&
                   next_byte == '\n') {
            continue;
        }
        *cursor->output++ = (uint8_t)byte;
    }
    return false;
}

static ws_bytes read_quoted(Cursor *cursor) {
    const CsvDialect *dialect = cursor->dialect;
    uint8_t *start = cursor->output;
    *cursor->output++ = *cursor->next++;
    bool is_lone_quote = cursor->next == cursor->end;
    if (!copy_quoted(cursor))
        cursor->problem = "A quoted field has no closing quote.";
    const uint8_t *after_spaces = skip_spaces(cursor, cursor->next);
    if (is_field_end(cursor, after_spaces)) {
        cursor->next = after_spaces;
        start += !is_lone_quote;
        return (ws_bytes){start, cursor->output - start};
    }

    /* Spark keeps both quotes, and the text up to the next separator. */
    cursor->problem = "Text follows a closing quote. If the file writes a quote as \\\", add "
                      "escape => '\\\\'; if it does not quote fields, add quote => ''.";
    *cursor->output++ = (uint8_t)dialect->quote;
    ws_bytes rest = read_unquoted(cursor);
    cursor->output = mempcpy(cursor->output, rest.data, (size_t)rest.size);
    return finish_unquoted(dialect, (ws_bytes){start, cursor->output - start});
}

static ws_bytes read_field(Cursor *cursor) {
    if (cursor->dialect->trims_leading)
        cursor->next = skip_spaces(cursor, cursor->next);
    return cursor->next < cursor->end && *cursor->next == cursor->dialect->quote
               ? read_quoted(cursor)
               : finish_unquoted(cursor->dialect, read_unquoted(cursor));
}

/* Returns the number of fields. */
static int read_fields(CsvTokenizer *tokenizer, Cursor *cursor) {
    int field_count = 0, index = 0;
    for (;; cursor->next += cursor->dialect->separator.size) {
        ws_bytes cell = read_field(cursor);
        if (index < tokenizer->selected_count &&
            get_selected_field(tokenizer, index) == field_count)
            csv_get_cells(tokenizer, index++)[tokenizer->record_count] = cell;
        field_count++;
        if (is_record_end(cursor, cursor->next))
            break;
    }
    while (index < tokenizer->selected_count)
        csv_get_cells(tokenizer, index++)[tokenizer->record_count] = (ws_bytes){};
    return field_count;
}

/* Leaves the position unchanged if the record continues past the chunk. */
static ws_status tokenize_record(CsvTokenizer *tokenizer, ws_error *error) {
    const TextReader *reader = &tokenizer->reader;
    const CsvDialect *dialect = &tokenizer->dialect;
    const uint8_t *start = reader->data + tokenizer->position, *end = reader->data + reader->size;
    bool is_comment = *start == dialect->comment;
    Cursor cursor = {dialect, start,
                     dialect->is_multiline && !is_comment ? end : find_line_end(start, end),
                     .output = reader->scratch + tokenizer->position};
    if (is_comment)
        cursor.next = cursor.end;
    int field_count = read_fields(tokenizer, &cursor);
    if (cursor.next == end && !reader->is_last)
        return WS_OK;
    if (cursor.problem && dialect->is_strict)
        return text_file_fail(reader->split.file, text_reader_locate(reader, start), error, "%s",
                              cursor.problem);
    ws_bytes text = {start, cursor.next - start};
    if (!is_skipped(dialect, text))
        tokenizer->records[tokenizer->record_count++] = (CsvRecord){text, field_count};
    tokenizer->position += text.size + (cursor.next < end);
    return WS_OK;
}

/* Chunks */

/* Spreadsheets pad records with empty fields. */
static bool has_field_count(const CsvDialect *dialect, CsvRecord record, int expected_count) {
    ws_bytes separator = dialect->separator;
    for (; record.field_count > expected_count; record.field_count--) {
        record.text.size -= separator.size;
        if (!are_equal((ws_bytes){record.text.data + record.text.size, separator.size}, separator))
            return false;
    }
    return record.field_count == expected_count;
}

static ws_status check_records(const CsvTokenizer *tokenizer, ws_error *error) {
    const TextFile *file = tokenizer->reader.split.file;
    int expected_count = tokenizer->dialect.expected_field_count;
    for (int i = 0; i < tokenizer->record_count; i++) {
        CsvRecord record = tokenizer->records[i];
        if (!tokenizer->reader.is_valid_utf8 && !ws_utf8_is_valid(record.text))
            return text_file_fail(file, csv_locate_record(tokenizer, i), error,
                                  "The text is not valid UTF-8. Add an option such as encoding => "
                                  "'windows-1252'.");
        if (expected_count && !has_field_count(&tokenizer->dialect, record, expected_count))
            return text_file_fail(file, csv_locate_record(tokenizer, i), error,
                                  "The field count is %d, not %d, with the separator '%.*s'. If "
                                  "the file has a title above its header, add skipRows => N; for "
                                  "another separator, add sep => ';'. The record is: %.*s",
                                  record.field_count, expected_count,
                                  EXCERPT(tokenizer->dialect.separator), EXCERPT(record.text));
    }
    return WS_OK;
}

static ws_status tokenize_chunk(CsvTokenizer *tokenizer, ws_error *error) {
    for (int64_t previous = -1; previous < tokenizer->position;) {
        if (tokenizer->dialect.separator.size == 1)
            tokenize_blocks(tokenizer);
        previous = tokenizer->position;
        if (previous < tokenizer->reader.size &&
            tokenizer->record_count < tokenizer->record_capacity)
            TRY(tokenize_record(tokenizer, error));
        if (tokenizer->record_count == tokenizer->record_capacity)
            break;
    }
    return WS_OK;
}

ws_status csv_tokenizer_next(CsvTokenizer *tokenizer, ws_error *error) {
    tokenizer->record_count = 0;
    TRY(tokenize_chunk(tokenizer, error));
    while (!tokenizer->record_count && !tokenizer->reader.is_last) {
        TRY(text_reader_advance(&tokenizer->reader, tokenizer->position, error));
        tokenizer->position = 0;
        TRY(tokenize_chunk(tokenizer, error));
    }
    return tokenizer->dialect.is_strict ? check_records(tokenizer, error) : WS_OK;
}

ws_status csv_tokenizer_open(CsvTokenizer *tokenizer, TextSplit split, const CsvDialect *dialect,
                             const int *selected_fields, int selected_count,
                             const ws_allocator *allocator, ws_error *error) {
    int64_t capacity = selected_count > MAX_CELL_COUNT / MAX_RECORD_COUNT
                           ? MAX_CELL_COUNT / selected_count + 16
                           : MAX_RECORD_COUNT;
    *tokenizer = (CsvTokenizer){.dialect = *dialect,
                                .selected_fields = selected_fields,
                                .selected_count = selected_count,
                                .record_capacity = (int)capacity};
    TRY(text_reader_open(&tokenizer->reader, split, allocator, error));
    if (!resize_block(allocator, (void *)&tokenizer->records,
                      capacity * (int64_t)sizeof(CsvRecord)) ||
        !resize_block(allocator, (void *)&tokenizer->cells,
                      capacity * selected_count * (int64_t)sizeof(ws_bytes)) ||
        !resize_block(allocator, (void *)&tokenizer->boundaries,
                      (MAX_BOUNDARY_COUNT + BLOCK_SIZE) * sizeof(int32_t)))
        return fail_out_of_memory(error);
    return WS_OK;
}

void csv_tokenizer_close(CsvTokenizer *tokenizer) {
    const ws_allocator *allocator = tokenizer->reader.allocator;
    release_block(allocator, tokenizer->records);
    release_block(allocator, tokenizer->cells);
    release_block(allocator, tokenizer->boundaries);
    text_reader_close(&tokenizer->reader);
    *tokenizer = (CsvTokenizer){};
}
