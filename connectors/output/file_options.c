#include "output/file_options.h"

#include "errors.h"
#include "output/job.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROW_GROUP_ROWS = 1 << 20 };

static const Format formats[] = {
    {FILE_TABLE, "table", .batches = WS_CELLS, .is_text = true},
    {FILE_CSV, "csv", {".csv"}, {"none", "gzip", "zstd"}, WS_CSV, .is_text = true},
    {FILE_JSONL,
     "jsonl",
     {".jsonl", ".json", ".ndjson"},
     {"none", "gzip", "zstd"},
     WS_JSONL,
     .is_text = true},
    {FILE_JSONL, "json", {".json"}, {"none", "gzip", "zstd"}, WS_JSONL, .is_text = true},
    {FILE_JSONL, "text", {".txt"}, {"none", "gzip", "zstd"}, WS_JSONL, .is_text = true},
    {FILE_UNSAFEROW, "unsaferow", {".unsaferow"}, .batches = WS_ROWS},
    {FILE_ARROW,
     "arrow",
     {".arrow", ".arrows", ".feather", ".ipc"},
     {"none", "zstd", "lz4"},
     WS_COLUMNS},
    {FILE_PARQUET,
     "parquet",
     {".parquet", ".pq"},
     {"snappy", "zstd", "gzip", "lz4", "none"},
     WS_COLUMNS},
    {},
};

static const TextCodec text_codecs[] = {
    {"gzip", ".gz", COMPRESSION_GZIP},
    {"zstd", ".zst", COMPRESSION_ZSTD},
    {},
};

static const char *const foreign_extensions[] = {".bz2",  ".xz",   ".zip", ".orc",
                                                 ".avro", ".xlsx", ".tsv", nullptr};

static const char *find_word(const char *word, const char *const *words) {
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words;
}

const Format *format_find_by_name(const char *name) {
    for (const Format *format = formats; format->name; format++)
        if (strcasecmp(name, format->name) == 0)
            return format;
    return nullptr;
}

/* Extensions */

/* Spark's format for one column of strings. Only its name selects it, since .txt is often CSV. */
static bool is_verbatim(const Format *format) {
    return strcmp(format->name, "text") == 0;
}

typedef struct Extension {
    char text[16];    /* with its dot, or empty */
    size_t stem_size; /* of the path before it */
} Extension;

/* The last extension in the first `size` bytes of `path`, ignoring a trailing slash. */
static Extension get_extension(const char *path, size_t size) {
    Extension extension = {};
    const char *dot = memrchr(path, '.', size);
    if (dot) {
        extension.stem_size = (size_t)(dot - path);
        snprintf(extension.text, sizeof extension.text, "%.*s",
                 (int)(size - extension.stem_size) - (path[size - 1] == '/'), dot);
    }
    return extension;
}

/* What the extensions of a path imply. */
typedef struct PathSuffix {
    const TextCodec *codec;
    Extension extension; /* the last, or that before the codec's */
    const Format *format;
} PathSuffix;

static PathSuffix parse_suffix(const char *path) {
    PathSuffix suffix = {.extension = get_extension(path, strlen(path))};
    for (const TextCodec *codec = text_codecs; codec->name; codec++)
        if (strcasecmp(suffix.extension.text, codec->extension) == 0)
            suffix.codec = codec;
    if (suffix.codec)
        suffix.extension = get_extension(path, suffix.extension.stem_size);
    for (const Format *format = formats; format->name && !suffix.format; format++)
        if (!is_verbatim(format) && find_word(suffix.extension.text, format->extensions))
            suffix.format = format;
    return suffix;
}

static ws_status resolve_format(const OutputRequest *request, PathSuffix suffix,
                                FileOptions *options, ws_error *error) {
    options->format = request->format ? format_find_by_name(request->format)
                      : suffix.format ? suffix.format
                                      : format_find_by_name("csv");
    if (!options->format)
        return fail(error, "DATA_SOURCE_NOT_FOUND",
                    "cannot write the format %s: use parquet, csv, json, arrow or unsaferow",
                    request->format);
    if (!request->format && find_word(suffix.extension.text, foreign_extensions))
        return fail(error, "DATA_SOURCE_NOT_FOUND",
                    "cannot write %s files: use .csv, .jsonl, .parquet, .arrow or .unsaferow, or "
                    "pipe the output into a converter",
                    suffix.extension.text);
    if (!request->format && suffix.codec && !options->format->is_text)
        return fail(error, "CODEC_NOT_AVAILABLE",
                    "cannot write %s files: only csv and jsonl are compressed as a whole; the "
                    "others take a codec",
                    request->path + suffix.extension.stem_size);
    return WS_OK;
}

/* `name` is NULL if the request gives no codec. */
static ws_status resolve_codec(const OutputRequest *request, PathSuffix suffix, const char *name,
                               FileOptions *options, ws_error *error) {
    const Format *format = options->format;
    const TextCodec *implied = format->is_text && !request->follows_spark ? suffix.codec : nullptr;
    name = !name && implied ? implied->name : name;
    options->codec =
        !name ? format->codecs[0]
              : find_word(strcasecmp(name, "uncompressed") == 0 ? "none" : name, format->codecs);
    if (name && !options->codec)
        return fail(error, "CODEC_NOT_AVAILABLE", "%s has no codec '%s'", format->name, name);
    for (const TextCodec *codec = text_codecs; name && format->is_text && codec->name; codec++)
        if (strcasecmp(name, codec->name) == 0)
            options->text_codec = codec;
    const TextCodec *codec = options->text_codec;
    if (implied && codec != implied)
        return fail(error, "INVALID_OPTIONS", "the codec %s contradicts the extension %s", name,
                    implied->extension);
    if (codec && !implied && !options->is_directory && suffix.format)
        return fail(error, "INVALID_OPTIONS", "plain %s has no codec: end the path in %s",
                    format->name, codec->extension);
    if (format->extensions[0])
        snprintf(options->part_extension, sizeof options->part_extension, "%s%s",
                 format->extensions[0], codec ? codec->extension : "");
    return WS_OK;
}

/* Options */

static ws_status parse_count(ws_option option, int64_t min, int64_t *count, ws_error *error) {
    char *end;
    *count = strtoll(option.value, &end, 10);
    if (end == option.value || *end || *count < min || *count > INT_MAX)
        return fail(error, "INVALID_OPTIONS",
                    "%s takes an integer from %" PRId64 " to %d, not '%s'", option.key, min,
                    INT_MAX, option.value);
    return WS_OK;
}

static ws_status parse_flag(ws_option option, bool *flag, ws_error *error) {
    *flag = strcasecmp(option.value, "true") == 0;
    if (*flag || strcasecmp(option.value, "false") == 0)
        return WS_OK;
    return fail(error, "INVALID_OPTIONS", "%s takes true or false, not '%s'", option.key,
                option.value);
}

/* Replaces an earlier option with the same key. */
static ws_status set_line_option(FileOptions *options, ws_option option, ws_error *error) {
    int index = 0;
    while (index < options->line_option_count &&
           strcasecmp(options->line_options[index].key, option.key) != 0)
        index++;
    if (index == MAX_LINE_OPTIONS)
        return fail(error, "INVALID_OPTIONS", "the option count exceeds the maximum of %d",
                    MAX_LINE_OPTIONS);
    options->line_options[index] = option;
    options->line_option_count += index == options->line_option_count;
    return WS_OK;
}

static bool has_key(ws_option option, const char *key) {
    return strcasecmp(option.key, key) == 0;
}

static ws_status apply_option(FileOptions *options, ws_option option, const char **codec,
                              ws_error *error) {
    FileKind kind = options->format->kind;
    if (has_key(option, "compression") || has_key(option, "codec")) {
        *codec = option.value;
        return WS_OK;
    }
    if (kind == FILE_PARQUET && has_key(option, "rowGroupRows"))
        return parse_count(option, 1, &options->row_group_rows, error);
    if (kind == FILE_TABLE && has_key(option, "numRows"))
        return parse_count(option, 0, &options->table.max_row_count, error);
    if (kind == FILE_TABLE && has_key(option, "maxWidth"))
        return parse_count(option, 0, &options->table.max_width, error);
    if (has_key(option, "header")) /* as in Spark, other formats ignore it */
        return parse_flag(option, &options->has_header, error);
    if (kind != FILE_CSV && kind != FILE_JSONL)
        return fail(error, "UNSUPPORTED_FEATURE", "the option %s is not supported for %s",
                    option.key, options->format->name);
    if ((has_key(option, "encoding") || has_key(option, "charset")) &&
        find_word(option.value, (const char *[]){"UTF-8", "UTF8", nullptr}))
        return WS_OK;
    options->has_spark_lines = true;
    return set_line_option(options, option, error);
}

/* Makes Spark's CSV writer follow RFC 4180, unless an option says otherwise. */
static const ws_option rfc_4180_options[] = {{"escape", "\""},
                                             {"ignoreLeadingWhiteSpace", "false"},
                                             {"ignoreTrailingWhiteSpace", "false"},
                                             {}};

static ws_status check_layout(const OutputRequest *request, const FileOptions *options,
                              ws_error *error) {
    if (request->path && !*request->path)
        return fail(error, "INVALID_EMPTY_LOCATION", "the output path is empty");
    if (options->is_directory && options->format->kind == FILE_TABLE)
        return fail(error, "UNSUPPORTED_FEATURE", "a table has no parts; choose another format");
    if (options->is_directory && !request->path && !request->writes_one_part)
        return fail(error, "INVALID_OPTIONS", "a directory needs a path");
    if (request->part_count > MAX_PART_COUNT)
        return fail(error, "INVALID_OPTIONS", "the part count %d exceeds the maximum of %d",
                    request->part_count, MAX_PART_COUNT);
    if (request->part_count && request->partition_column_count)
        return fail(error, "UNSUPPORTED_FEATURE", "an output has parts or partitions, not both");
    if (request->mode == SAVE_APPEND && (!options->is_directory || request->part_count))
        return fail(error, "UNSUPPORTED_FEATURE",
                    "the mode append needs a partitioned directory, or Spark's layout");
    return WS_OK;
}

ws_status file_options_resolve(const OutputRequest *request, FileOptions *options,
                               ws_error *error) {
    *options = (FileOptions){.is_directory = request->follows_spark || request->part_count ||
                                             request->partition_column_count,
                             .row_group_rows = DEFAULT_ROW_GROUP_ROWS,
                             .table = {.max_row_count = DEFAULT_TABLE_ROWS},
                             .has_header = !request->follows_spark};
    PathSuffix suffix = parse_suffix(request->path ? request->path : "");
    TRY(resolve_format(request, suffix, options, error));
    TRY(check_layout(request, options, error));
    options->is_ipc_stream = !request->path || (!options->is_directory &&
                                                strcasecmp(suffix.extension.text, ".arrows") == 0);
    bool is_csv = options->format->kind == FILE_CSV;
    options->has_spark_lines = is_csv && request->follows_spark;
    for (const ws_option *option = rfc_4180_options;
         is_csv && !request->follows_spark && option->key; option++)
        TRY(set_line_option(options, *option, error));
    if (is_verbatim(options->format)) {
        options->has_spark_lines = true;
        TRY(set_line_option(options, (ws_option){"verbatim", "true"}, error));
    }
    const char *codec = nullptr;
    for (int i = 0; i < request->option_count; i++)
        TRY(apply_option(options, request->options[i], &codec, error));
    return resolve_codec(request, suffix, codec, options, error);
}
