/* Infers the schema of CSV files: names from the header, and types from every record. Each split is
 * summarized by itself, and the summaries are merged in any order. */
#include "csv/csv.h"

#include "csv/field_type.h"
#include "errors.h"
#include "schema.h"

#include <pthread.h>
#include <stdio.h>

typedef struct ColumnSummary {
    FieldType type;
    /* The first value that needs an option, if there is one. */
    const TextFile *example_file;
    int64_t example_offset;
    char example[40];
} ColumnSummary;

typedef struct Inference {
    const TextTable *table;
    const CsvHeader *header;
    FieldClassifier classifier;
    pthread_mutex_t lock;
    ColumnSummary *columns;
} Inference;

static bool is_localized(FieldClass class) {
    return class == FIELD_LOCALIZED_NUMBER || class == FIELD_LOCALIZED_DATE;
}

/* Types */

static ws_status summarize_column(const Inference *inference, const CsvTokenizer *tokenizer,
                                  int index, ColumnSummary *column, ws_error *error) {
    const TextOptions *options = &inference->table->options;
    ws_bytes null_value = wrap_string(options->null_value);
    const ws_bytes *cells = csv_get_cells(tokenizer, index);
    bool has_plain_numbers = !options->decimal_separator && !options->thousands_separator;
    for (int row = 0; row < tokenizer->record_count && column->type.class != FIELD_STRING; row++) {
        ws_bytes cell = options->is_strict ? trim_spaces(cells[row]) : cells[row];
        if (has_plain_numbers && cell.size && field_type_has_number(&column->type, cell))
            continue;
        if (cell.data && !cell.size && !options->is_strict)
            cell = wrap_string(options->empty_value);
        if (!cell.size || are_equal(cell, null_value))
            continue;
        TRY(field_type_add(&column->type, &inference->classifier, cell, error));
        if (is_localized(column->type.class) && !column->example_file) {
            column->example_file = tokenizer->reader.split.file;
            column->example_offset = csv_locate_record(tokenizer, row);
            snprintf(column->example, sizeof column->example, "%.*s", EXCERPT(cell));
        }
    }
    return WS_OK;
}

/* Spark infers no type from a record that repeats the header, though it returns that record. */
static ws_status exclude_repeated_headers(const Inference *inference, CsvTokenizer *tokenizer,
                                          ws_error *error) {
    const TextOptions *options = &inference->table->options;
    ws_bytes header = wrap_string(inference->header->text);
    for (int row = 0; options->has_header && row < tokenizer->record_count; row++) {
        if (!are_equal(tokenizer->records[row].text, header))
            continue;
        if (options->is_strict && tokenizer->selected_count > 1)
            return text_file_fail(tokenizer->reader.split.file, csv_locate_record(tokenizer, row),
                                  error, "The record repeats the header.");
        for (int i = 0; !options->is_multiline && i < tokenizer->selected_count; i++)
            csv_get_cells(tokenizer, i)[row] = (ws_bytes){};
    }
    return WS_OK;
}

static ws_status summarize_records(const Inference *inference, CsvTokenizer *tokenizer,
                                   ColumnSummary *columns, ws_error *error) {
    do {
        TRY(csv_tokenizer_next(tokenizer, error));
        TRY(exclude_repeated_headers(inference, tokenizer, error));
        for (int i = 0; i < tokenizer->selected_count; i++)
            TRY(summarize_column(inference, tokenizer, i, &columns[i], error));
    } while (tokenizer->record_count);
    return WS_OK;
}

static void merge_summary(ColumnSummary *total, const ColumnSummary *part,
                          const TextOptions *options) {
    FieldType type = total->type;
    field_type_merge(&type, &part->type, options);
    bool is_earlier =
        part->example_file && (!total->example_file || part->example_file < total->example_file ||
                               (part->example_file == total->example_file &&
                                part->example_offset < total->example_offset));
    if (is_earlier)
        *total = *part;
    total->type = type;
}

static ws_status summarize_split(void *state, TextSplit split, ws_error *error) {
    Inference *inference = state;
    int count = inference->header->field_count;
    ColumnSummary *columns = calloc((size_t)count, sizeof *columns);
    if (!columns)
        return fail_out_of_memory(error);
    CsvTokenizer tokenizer;
    ws_status status =
        csv_tokenizer_open(&tokenizer, split, csv_get_dialect(inference->table, split.file),
                           nullptr, count, nullptr, error);
    if (status == WS_OK)
        status = summarize_records(inference, &tokenizer, columns, error);
    csv_tokenizer_close(&tokenizer);
    pthread_mutex_lock(&inference->lock);
    for (int i = 0; i < count; i++)
        merge_summary(&inference->columns[i], &columns[i], &inference->table->options);
    pthread_mutex_unlock(&inference->lock);
    free(columns);
    return status;
}

static ws_status report_localized(const ColumnSummary *column, int index, const char *name,
                                  ws_error *error) {
    bool is_date = column->type.class == FIELD_LOCALIZED_DATE;
    return text_file_fail(
        column->example_file, column->example_offset, error,
        "Column %d (`%.100s`) has %s such as '%s', whose format depends on the locale. Add %s, or "
        "inferSchema => false to read strings.",
        index + 1, name, is_date ? "dates" : "numbers", column->example,
        is_date ? "a pattern such as dateFormat => 'd/M/yyyy' or timestampFormat => 'M/d/yyyy H:mm'"
                : "decimalSeparator => ',' or thousandsSeparator => ','");
}

/* Names */

/* The memory of a schema that is being built. */
typedef struct SchemaParts {
    ws_field *fields;
    bool *is_duplicate;
    char **owned_names;
    ws_type **owned_types;
} SchemaParts;

/* Spark names a column _c0 if the header does not, and appends the index to a repeated name. */
static ws_status name_columns(const Inference *inference, SchemaParts *parts, ws_error *error) {
    const TextOptions *options = &inference->table->options;
    int count = inference->header->field_count;
    for (int i = 0; i < count; i++)
        parts->fields[i].name = inference->header->fields[i];
    TRY(schema_mark_duplicates(parts->fields, count, parts->is_duplicate, error));
    for (int i = 0; i < count; i++) {
        const char *name = parts->fields[i].name;
        bool is_unnamed = !options->has_header || !*name || strcmp(name, options->null_value) == 0;
        if (!is_unnamed && !parts->is_duplicate[i])
            continue;
        char *numbered;
        if (asprintf(&numbered, "%s%d", is_unnamed ? "_c" : name, i) < 0)
            return fail_out_of_memory(error);
        parts->fields[i].name = parts->owned_names[i] = numbered;
    }
    return WS_OK;
}

static ws_status build_schema(Inference *inference, SchemaParts *parts, ws_type **schema,
                              ws_error *error) {
    const TextOptions *options = &inference->table->options;
    int count = inference->header->field_count;
    TRY(name_columns(inference, parts, error));
    if (options->infers_types && count)
        TRY(text_table_visit_splits(inference->table, summarize_split, inference, error));
    for (int i = 0; i < count; i++) {
        const ColumnSummary *column = &inference->columns[i];
        if (is_localized(column->type.class))
            return report_localized(column, i, parts->fields[i].name, error);
        TRY(field_type_resolve(&column->type, options, &parts->fields[i].type,
                               &parts->owned_types[i], error));
    }
    return create_unique_struct(parts->fields, count, schema, error);
}

ws_status csv_infer_schema(TextTable *table, const CsvHeader *header, ws_error *error) {
    if (!header->field_count && table->options.is_strict)
        return fail(error, "UNABLE_TO_INFER_SCHEMA", "%s has no records.", table->files[0].path);
    size_t capacity = (size_t)header->field_count + 1;
    Inference inference = {table, header,
                           field_classifier_create(&table->options, &table->time_formats),
                           PTHREAD_MUTEX_INITIALIZER, calloc(capacity, sizeof(ColumnSummary))};
    SchemaParts parts = {calloc(capacity, sizeof(ws_field)), calloc(capacity, sizeof(bool)),
                         (char **)calloc(capacity, sizeof(char *)),
                         (ws_type **)calloc(capacity, sizeof(ws_type *))};
    bool is_allocated = inference.columns && parts.fields && parts.is_duplicate &&
                        parts.owned_names && parts.owned_types;
    ws_status status = is_allocated ? build_schema(&inference, &parts, &table->schema, error)
                                    : fail_out_of_memory(error);
    for (int i = 0; is_allocated && i < header->field_count; i++) {
        free(parts.owned_names[i]);
        ws_type_free(parts.owned_types[i]);
    }
    free(inference.columns);
    free(parts.fields);
    free(parts.is_duplicate);
    free((void *)parts.owned_names);
    free((void *)parts.owned_types);
    return status;
}
