/* Reads the start of a CSV file: its header, and for read_files() its separator too. */
#include "csv/csv.h"

#include "errors.h"

#include <errno.h>

enum { MAX_SAMPLE_RECORD_COUNT = 100 };

static int get_character(const char *option) {
    return *option ? (uint8_t)*option : NO_CHARACTER;
}

static CsvDialect create_dialect(const TextOptions *options) {
    return (CsvDialect){.separator = wrap_string(options->separator ? options->separator : ""),
                        .quote = get_character(options->quote),
                        .escape = get_character(options->escape ? options->escape : options->quote),
                        .comment = get_character(options->comment),
                        .trims_leading = options->trims_leading,
                        .trims_trailing = options->trims_trailing,
                        .is_multiline = options->is_multiline};
}

static void set_separator(CsvLayout *layout, uint8_t separator) {
    layout->detected_separator = separator;
    layout->dialect.separator = (ws_bytes){&layout->detected_separator, 1};
}

/* Lines above the header */

static ws_status parse_skip_count(const TextOptions *options, long *count, ws_error *error) {
    *count = 0;
    if (!options->skip_rows)
        return WS_OK;
    char *end;
    errno = 0;
    *count = strtol(options->skip_rows, &end, 10);
    if (errno || *end || end == options->skip_rows || *count < 0)
        return fail(error, "INVALID_OPTIONS",
                    "The option skipRows must be an integer of 0 or more, not '%.100s'.",
                    options->skip_rows);
    return WS_OK;
}

/* Moves `*position` past the next line break, and sets `*line` to the text before it. */
static ws_status read_line(TextReader *reader, int64_t *position, ws_bytes *line, ws_error *error) {
    for (;;) {
        const uint8_t *start = reader->data + *position, *end = reader->data + reader->size;
        const uint8_t *line_end = find_line_end(start, end);
        if (end - line_end > 1 || reader->is_last) {
            *line = (ws_bytes){start, line_end - start};
            *position += line->size + (line_end < end) + (memcmp(line_end, "\r\n", 2) == 0);
            return WS_OK;
        }
        TRY(text_reader_advance(reader, *position, error));
        *position = 0;
    }
}

static ws_status skip_preamble(const TextOptions *options, TextReader *reader, CsvLayout *layout,
                               ws_error *error) {
    long skip_count;
    TRY(parse_skip_count(options, &skip_count, error));
    int64_t position = 0;
    ws_bytes line;
    TRY(read_line(reader, &position, &line, error));
    layout->dialect.has_carriage_returns = line.data[line.size] == '\r';
    if (!options->is_strict)
        return WS_OK;
    if (contains_byte(line, 0))
        return text_file_fail(reader->split.file, 0, error,
                              "The text has NUL bytes. If it is UTF-16 without a byte order mark, "
                              "add encoding => 'UTF-16LE' or 'UTF-16BE'.");
    /* Excel's declaration of the separator */
    if (line.size == 5 && strncasecmp((const char *)line.data, "sep=", 4) == 0) {
        if (!options->separator)
            set_separator(layout, line.data[4]);
        skip_count += !skip_count;
    }
    if (!skip_count)
        return WS_OK;
    while (--skip_count && (position < reader->size || !reader->is_last))
        TRY(read_line(reader, &position, &line, error));
    layout->data_start = reader->offset + position;
    return WS_OK;
}

/* The separator */

typedef struct SeparatorScore {
    int first_field_count, sampled_count;
    int matching_count; /* of the sampled records that have as many fields as the first */
} SeparatorScore;

static ws_status score_separator(const TextFile *file, const CsvLayout *layout,
                                 SeparatorScore *score, ws_error *error) {
    CsvTokenizer tokenizer;
    /* Line by line, so that a wrong separator cannot make one record of the whole file. */
    CsvDialect dialect = layout->dialect;
    dialect.is_multiline = false;
    *score = (SeparatorScore){};
    ws_status status =
        csv_tokenizer_open(&tokenizer, (TextSplit){file, layout->data_start, END_OF_FILE}, &dialect,
                           nullptr, 0, nullptr, error);
    if (status == WS_OK)
        status = csv_tokenizer_next(&tokenizer, error);
    for (int i = 0; status == WS_OK && i < tokenizer.record_count && i < MAX_SAMPLE_RECORD_COUNT;
         i++) {
        score->first_field_count = tokenizer.records[0].field_count;
        score->sampled_count++;
        score->matching_count += tokenizer.records[i].field_count == score->first_field_count;
    }
    csv_tokenizer_close(&tokenizer);
    return status;
}

/* Of the candidates that the first record contains, chooses the one that gives the most records the
 * same field count, and then the one that gives the most fields. */
static ws_status detect_separator(const TextFile *file, CsvLayout *layout, ws_error *error) {
    static const uint8_t candidates[] = {'\t', ';', ',', '|'};
    SeparatorScore best = {};
    uint8_t best_separator = 0;
    for (size_t i = 0; i < sizeof candidates; i++) {
        SeparatorScore score;
        set_separator(layout, candidates[i]);
        TRY(score_separator(file, layout, &score, error));
        if (score.first_field_count > 1 && (score.matching_count > best.matching_count ||
                                            (score.matching_count == best.matching_count &&
                                             score.first_field_count > best.first_field_count))) {
            best = score;
            best_separator = candidates[i];
        }
        /* A candidate that splits only the later records implies a title line, which check_records
         * reports. */
        if (!best_separator && score.matching_count < score.sampled_count &&
            2 * score.matching_count <= score.sampled_count + 1)
            best_separator = candidates[i];
    }
    set_separator(layout, best_separator ? best_separator : ',');
    return WS_OK;
}

/* The header */

void csv_header_free(CsvHeader *header) {
    for (int i = 0; i < header->field_count; i++)
        free(header->fields[i]);
    free((void *)header->fields);
    free(header->text);
    *header = (CsvHeader){};
}

static char *copy_repaired(ws_bytes text) {
    char *copy = malloc(3 * (size_t)text.size + 1);
    if (copy)
        copy[ws_utf8_repair(text, (uint8_t *)copy)] = 0;
    return copy;
}

static ws_status copy_header(const CsvTokenizer *tokenizer, CsvHeader *header, ws_error *error) {
    header->fields = (char **)calloc((size_t)tokenizer->selected_count, sizeof(char *));
    header->text = copy_repaired(tokenizer->records[0].text);
    if (!header->fields || !header->text)
        return fail_out_of_memory(error);
    for (int i = 0; i < tokenizer->selected_count; i++) {
        ws_bytes cell = csv_get_cells(tokenizer, i)[0];
        header->fields[i] = copy_repaired(tokenizer->dialect.is_strict ? trim_spaces(cell) : cell);
        if (!header->fields[header->field_count++])
            return fail_out_of_memory(error);
    }
    return WS_OK;
}

/* Whether a space follows every separator, as in "id, name, price". */
static bool has_padded_separators(const CsvTokenizer *tokenizer) {
    for (int i = 1; i < tokenizer->selected_count; i++) {
        ws_bytes cell = csv_get_cells(tokenizer, i)[0];
        if (!cell.size || cell.data[0] != ' ')
            return false;
    }
    return tokenizer->selected_count > 1;
}

static ws_status tokenize_first_record(CsvTokenizer *tokenizer, TextSplit split,
                                       const CsvDialect *dialect, int field_count,
                                       ws_error *error) {
    csv_tokenizer_close(tokenizer);
    TRY(csv_tokenizer_open(tokenizer, split, dialect, nullptr, field_count, nullptr, error));
    tokenizer->record_capacity = 1;
    return csv_tokenizer_next(tokenizer, error);
}

static ws_status read_header(const TextOptions *options, CsvTokenizer *tokenizer, TextSplit split,
                             CsvLayout *layout, CsvHeader *header, ws_error *error) {
    CsvDialect *dialect = &layout->dialect;
    TRY(tokenize_first_record(tokenizer, split, dialect, 0, error));
    if (!tokenizer->record_count)
        return WS_OK;
    int field_count = tokenizer->records[0].field_count;
    if (field_count > MAX_COLUMN_COUNT)
        return text_file_fail(split.file, csv_locate_record(tokenizer, 0), error,
                              "The field count %d exceeds the maximum of %d.", field_count,
                              MAX_COLUMN_COUNT);
    TRY(tokenize_first_record(tokenizer, split, dialect, field_count, error));
    if (options->is_strict && has_padded_separators(tokenizer)) {
        dialect->trims_leading = dialect->trims_trailing = true;
        TRY(tokenize_first_record(tokenizer, split, dialect, field_count, error));
    }
    if (options->has_header)
        layout->data_start = tokenizer->reader.offset + tokenizer->position;
    TRY(copy_header(tokenizer, header, error));
    if (!options->is_strict)
        return WS_OK;
    while (options->has_header && header->field_count > 1 &&
           !*header->fields[header->field_count - 1])
        free(header->fields[--header->field_count]);
    dialect->expected_field_count = header->field_count;
    return WS_OK;
}

ws_status csv_read_layout(const TextOptions *options, const TextFile *file, CsvLayout *layout,
                          CsvHeader *header, ws_error *error) {
    *layout = (CsvLayout){create_dialect(options), .data_start = file->text_start};
    TextReader reader;
    ws_status status =
        text_reader_open(&reader, (TextSplit){file, file->text_start, END_OF_FILE}, nullptr, error);
    if (status == WS_OK)
        status = skip_preamble(options, &reader, layout, error);
    text_reader_close(&reader);
    TRY(status);
    if (!layout->dialect.separator.size)
        TRY(detect_separator(file, layout, error));
    layout->dialect.is_strict = options->is_strict;

    CsvTokenizer tokenizer = {};
    status = read_header(options, &tokenizer, (TextSplit){file, layout->data_start, END_OF_FILE},
                         layout, header, error);
    csv_tokenizer_close(&tokenizer);
    return status;
}
