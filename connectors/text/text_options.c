#include "text/text_options.h"

#include "errors.h"

#include <stdlib.h>
#include <string.h>

typedef enum OptionKind {
    OPTION_FLAG,
    OPTION_STRING,
    OPTION_CHARACTER, /* a string of at most one byte */
    OPTION_FIXED,     /* not implemented, except for `fixed_value` */
    OPTION_IGNORED,   /* has no effect on the rows, or belongs to the file listing */
} OptionKind;

typedef struct OptionRule {
    const char *key;
    int formats;
    OptionKind kind;
    size_t offset;
    const char *fixed_value;
} OptionRule;

enum { CSV = FORMAT_CSV, JSON = FORMAT_JSON, BOTH = CSV | JSON, STRICT_ONLY = 4 };

#define FLAG(member) OPTION_FLAG, .offset = offsetof(TextOptions, member)
#define STRING(member) OPTION_STRING, .offset = offsetof(TextOptions, member)
#define CHARACTER(member) OPTION_CHARACTER, .offset = offsetof(TextOptions, member)
#define FIXED(value) OPTION_FIXED, .fixed_value = (value)
#define IGNORED .kind = OPTION_IGNORED

static const OptionRule rules[] = {
    {"mode", BOTH, STRING(mode_name)},
    {"multiLine", BOTH, FLAG(is_multiline)},
    {"columnNameOfCorruptRecord", BOTH, STRING(corrupt_column_name)},
    {"encoding", BOTH, STRING(encoding)},
    {"charset", BOTH, STRING(encoding)},
    {"timeZone", BOTH, STRING(time_zone)},
    {"dateFormat", BOTH, STRING(date_pattern)},
    {"timestampFormat", BOTH, STRING(timestamp_pattern)},
    {"timestampNTZFormat", BOTH, STRING(ntz_pattern)},
    {"schema", BOTH | STRICT_ONLY, STRING(schema)},
    {"locale", BOTH, FIXED("en-US")},
    {"lineSep", BOTH, FIXED(nullptr)},
    {"samplingRatio", BOTH, FIXED("1.0")},
    {"enableDateTimeParsingFallback", BOTH, FIXED(nullptr)},
    {"singleVariantColumn", BOTH, FIXED(nullptr)},
    {"format", BOTH, IGNORED},
    {"compression", BOTH, IGNORED},
    {"basePath", BOTH, IGNORED},
    {"pathGlobFilter", BOTH, IGNORED},
    {"recursiveFileLookup", BOTH, IGNORED},

    {"header", CSV, FLAG(has_header)},
    {"inferSchema", CSV, FLAG(infers_types)},
    {"preferDate", CSV, FLAG(prefers_date)},
    {"ignoreLeadingWhiteSpace", CSV, FLAG(trims_leading)},
    {"ignoreTrailingWhiteSpace", CSV, FLAG(trims_trailing)},
    {"sep", CSV, STRING(separator)},
    {"delimiter", CSV, STRING(separator)},
    {"quote", CSV, CHARACTER(quote)},
    {"escape", CSV, CHARACTER(escape)},
    {"comment", CSV, CHARACTER(comment)},
    {"nullValue", CSV, STRING(null_value)},
    {"emptyValue", CSV, STRING(empty_value)},
    {"nanValue", CSV, STRING(nan_value)},
    {"positiveInf", CSV, STRING(positive_infinity)},
    {"negativeInf", CSV, STRING(negative_infinity)},
    {"decimalSeparator", CSV | STRICT_ONLY, CHARACTER(decimal_separator)},
    {"thousandsSeparator", CSV | STRICT_ONLY, CHARACTER(thousands_separator)},
    {"skipRows", CSV | STRICT_ONLY, STRING(skip_rows)},
    {"enforceSchema", CSV, FIXED("true")},
    {"columnPruning", CSV, FIXED("true")},
    {"unescapedQuoteHandling", CSV, FIXED("STOP_AT_DELIMITER")},
    {"charToEscapeQuoteEscaping", CSV, FIXED(nullptr)},
    {"maxCharsPerColumn", CSV, FIXED("-1")},
    {"maxColumns", CSV, IGNORED},

    {"allowSingleQuotes", JSON, FLAG(allows_single_quotes)},
    {"allowNonNumericNumbers", JSON, FLAG(allows_non_numeric_numbers)},
    {"primitivesAsString", JSON, FLAG(reads_primitives_as_strings)},
    {"dropFieldIfAllNull", JSON, FLAG(drops_null_fields)},
    {"prefersDecimal", JSON, FIXED("false")},
    {"inferTimestamp", JSON, FIXED("false")},
    {"allowComments", JSON, FIXED("false")},
    {"allowUnquotedFieldNames", JSON, FIXED("false")},
    {"allowNumericLeadingZeros", JSON, FIXED("false")},
    {"allowBackslashEscapingAnyCharacter", JSON, FIXED("false")},
    {"allowUnquotedControlChars", JSON, FIXED("false")},
    {},
};

static const OptionRule *find_rule(const char *key, TextFormat format, bool is_strict) {
    for (const OptionRule *rule = rules; rule->key; rule++)
        if (rule->formats & format && (is_strict || !(rule->formats & STRICT_ONLY)) &&
            strcasecmp(rule->key, key) == 0)
            return rule;
    return nullptr;
}

/* As in Spark, the two characters \t in a separator stand for a tab, and so on. */
static void unescape_separator(char *text) {
    static const char letters[] = "trbf\"'\\", characters[] = "\t\r\b\f\"'\\";
    char *end = text;
    for (; *text; text++) {
        const char *letter = *text == '\\' && text[1] ? strchr(letters, text[1]) : nullptr;
        *end++ = letter ? characters[letter - letters] : *text;
        text += letter != nullptr;
    }
    *end = 0;
}

static ws_status apply_rule(const OptionRule *rule, char *value, TextOptions *options,
                            ws_error *error) {
    void *member = (char *)options + rule->offset;
    switch (rule->kind) {
    case OPTION_FLAG:
        *(bool *)member = strcasecmp(value, "true") == 0;
        if (*(bool *)member || strcasecmp(value, "false") == 0)
            return WS_OK;
        return fail(error, "INVALID_OPTIONS", "The option %s must be true or false, not '%.100s'.",
                    rule->key, value);
    case OPTION_CHARACTER:
        if (strlen(value) > 1)
            return fail(error, "INVALID_OPTIONS",
                        "The option %s must be one ASCII character, not '%.100s'.", rule->key,
                        value);
        [[fallthrough]];
    case OPTION_STRING:
        *(const char **)member = value;
        if (options->separator == value)
            unescape_separator(value);
        return WS_OK;
    case OPTION_FIXED:
        if (!rule->fixed_value || strcasecmp(value, rule->fixed_value) != 0)
            return fail(error, "UNSUPPORTED_FEATURE", "The option %s = '%.100s' is not supported.",
                        rule->key, value);
        return WS_OK;
    case OPTION_IGNORED:
        break;
    }
    return WS_OK;
}

/* Spark reads an unknown mode as PERMISSIVE. */
static ws_status resolve_mode(TextOptions *options, ws_error *error) {
    const char *name = options->mode_name;
    options->mode = strcasecmp(name, "FAILFAST") == 0        ? MODE_FAIL_FAST
                    : strcasecmp(name, "DROPMALFORMED") == 0 ? MODE_DROP_MALFORMED
                                                             : MODE_PERMISSIVE;
    if (options->is_strict && options->mode != MODE_FAIL_FAST)
        return fail(
            error, "UNSUPPORTED_FEATURE",
            "read_files stops at a malformed record, so mode '%.100s' is not supported. Use "
            "CREATE TEMPORARY VIEW with USING.",
            name);
    return WS_OK;
}

static TextOptions create_defaults(TextFormat format, bool is_strict) {
    return (TextOptions){.is_strict = is_strict,
                         .mode_name = is_strict ? "FAILFAST" : "PERMISSIVE",
                         .is_multiline = is_strict && format == FORMAT_CSV,
                         .corrupt_column_name = is_strict ? nullptr : "_corrupt_record",
                         .has_header = is_strict,
                         .infers_types = is_strict,
                         .prefers_date = true,
                         .separator = is_strict ? nullptr : ",",
                         .quote = "\"",
                         .escape = is_strict ? nullptr : "\\",
                         .comment = "",
                         .null_value = "",
                         .empty_value = "",
                         .nan_value = "NaN",
                         .positive_infinity = "Inf",
                         .negative_infinity = "-Inf",
                         .allows_single_quotes = !is_strict,
                         .allows_non_numeric_numbers = true};
}

ws_status text_options_parse(const ws_table_location *location, TextFormat format,
                             TextOptions *options, ws_error *error) {
    *options = create_defaults(format, !location->format);
    size_t size = strlen(location->time_zone) + 1;
    for (int i = 0; i < location->option_count; i++)
        size += strlen(location->options[i].value) + 1;
    char *next = options->strings = malloc(size);
    if (!next)
        return fail_out_of_memory(error);
    options->time_zone = next;
    next = stpcpy(next, location->time_zone) + 1;

    for (int i = 0; i < location->option_count; i++) {
        ws_option option = location->options[i];
        char *value = next;
        next = stpcpy(next, option.value) + 1;
        const OptionRule *rule = find_rule(option.key, format, options->is_strict);
        if (rule)
            TRY(apply_rule(rule, value, options, error));
        else if (options->is_strict) /* Spark ignores it */
            return fail(error, "INVALID_OPTIONS", "read_files has no option `%.100s` for %s files.",
                        option.key, format == FORMAT_CSV ? "CSV" : "JSON");
    }
    if (options->separator && (!*options->separator || strpbrk(options->separator, "\r\n")))
        return fail(error, "INVALID_OPTIONS",
                    "The option sep must not be empty or contain a line break.");
    return resolve_mode(options, error);
}
