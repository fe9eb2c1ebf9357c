/* Reads the options of a CSV dialect, and splits a record into fields. */
#include "functions/conversion/csv_dialect.h"

static uint8_t get_character(Options *options, const char *name, const char *default_text) {
    Bytes text = options_get_text(options, name, default_text);
    if (text.size > 1)
        context_fail(options->cx, options->call->position, "INVALID_OPTIONS",
                     "%s must be at most one ASCII character, not '%.*s'.", name, BYTES_ARG(text));
    return text.size ? text.data[0] : 0;
}

static Bytes get_separator(Options *options) {
    Bytes text = options_get_text(options, "delimiter", ",");
    Value preferred = options_get(options, "sep");
    text = preferred.is_null ? text : preferred.bytes;
    Buffer separator = {.cx = options->cx};
    bool is_valid = text.size > 0;
    for (Scan scan = scan_of(text); is_valid && !scan_is_done(&scan); scan.at++) {
        bool is_escape = scan_byte(&scan, '\\');
        is_valid = !is_escape || is_one_of(scan_peek(&scan), "t\\\"'");
        if (!is_valid)
            break;
        buffer_add_byte(&separator, is_escape && *scan.at == 't' ? '\t' : *scan.at);
    }
    if (!is_valid)
        context_fail(options->cx, options->call->position, "INVALID_DELIMITER_VALUE",
                     "The separator '%.*s' is empty or has an unsupported escape.",
                     BYTES_ARG(text));
    return buffer_bytes(&separator);
}

CsvDialect csv_dialect_read(Options *options, bool is_for_writing) {
    options_get(options, "header"); /* it has no effect on a single record */
    return (CsvDialect){get_separator(options),
                        options_get_text(options, "nullValue", ""),
                        get_character(options, "quote", "\""),
                        get_character(options, "escape", "\\"),
                        options_get_flag(options, "ignoreLeadingWhiteSpace", is_for_writing),
                        options_get_flag(options, "ignoreTrailingWhiteSpace", is_for_writing)};
}

Bytes csv_trim(const CsvDialect *dialect, Bytes text) {
    while (dialect->trims_start && text.size && text.data[0] <= ' ')
        text = bytes_slice(text, 1, text.size);
    while (dialect->trims_end && text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

static inline bool is_at_field_end(const CsvDialect *dialect, const Scan *record) {
    Bytes rest = scan_rest(record), separator = dialect->separator;
    return rest.size == 0 || (rest.size >= separator.size &&
                              bytes_equal(bytes_slice(rest, 0, separator.size), separator));
}

static void skip_white_space(const CsvDialect *dialect, Scan *record) {
    while (!is_at_field_end(dialect, record) && *record->at <= ' ')
        record->at++;
}

static Bytes read_unquoted(const CsvDialect *dialect, Scan *record) {
    const uint8_t *start = record->at;
    while (!is_at_field_end(dialect, record))
        record->at++;
    return (Bytes){start, record->at - start};
}

/* After the opening quote. If text follows the closing one, both quotes are part of the value. */
static Bytes read_quoted(Context *cx, const CsvDialect *dialect, Scan *record) {
    Buffer text = {.cx = cx};
    buffer_add_byte(&text, dialect->quote);
    while (!scan_is_done(record)) {
        uint8_t c = *record->at++;
        int next = scan_peek(record);
        if (c == dialect->escape && (next == dialect->quote || next == dialect->escape)) {
            c = *record->at++;
        } else if (c == dialect->quote) {
            Scan after_quote = *record;
            skip_white_space(dialect, record);
            if (is_at_field_end(dialect, record))
                break;
            *record = after_quote;
            buffer_add_byte(&text, c);
            buffer_add(&text, read_unquoted(dialect, record));
            return csv_trim(dialect, buffer_bytes(&text));
        }
        buffer_add_byte(&text, c);
    }
    return bytes_slice(buffer_bytes(&text), 1, text.size);
}

bool csv_read_field(Context *cx, const CsvDialect *dialect, Scan *record, Value *field) {
    if (dialect->trims_start)
        skip_white_space(dialect, record);
    bool is_quoted = scan_byte(record, dialect->quote);
    Bytes text = is_quoted ? read_quoted(cx, dialect, record)
                           : csv_trim(dialect, read_unquoted(dialect, record));
    bool is_null = (text.size == 0 && !is_quoted) || bytes_equal(text, dialect->null_text);
    *field = is_null ? value_null() : value_bytes(text);
    if (scan_is_done(record))
        return false;
    record->at += dialect->separator.size;
    return true;
}
