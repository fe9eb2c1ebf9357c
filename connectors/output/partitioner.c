#include "output/partitioner.h"

#include "errors.h"
#include "output/formats.h"
#include "wholestage/row.h"

enum { MAX_INLINE_PRECISION = 18 };

/* Where a partition column lies among the words of an UnsafeRow. */
typedef struct KeyColumn {
    const char *name;
    unsigned index, slot;
    bool is_inline; /* otherwise its slot holds an offset and a size */
} KeyColumn;

struct Partitioner {
    const ws_type *name_schema;
    ws_evaluator *name_evaluator;
    ByteBuffer raw_key; /* of the current row */
    KeyIndex raw_keys;
    ByteBuffer partitions; /* an int64_t for each raw key */
    PartitionNames *names;
    int column_count;
    KeyColumn columns[];
};

ws_status partitioner_create(const ws_type *schema, const int *columns, ws_query *name_query,
                             PartitionNames *names, Partitioner **result, ws_error *error) {
    int count = ws_type_field_count(ws_query_schema(name_query));
    Partitioner *partitioner = *result =
        calloc(1, sizeof *partitioner + (size_t)count * sizeof(KeyColumn));
    if (!partitioner)
        return fail_out_of_memory(error);
    partitioner->name_schema = ws_query_schema(name_query);
    partitioner->names = names;
    partitioner->column_count = count;
    unsigned null_word_count = ((unsigned)ws_type_field_count(schema) + 63) / 64;
    for (int i = 0; i < count; i++) {
        ws_field field = ws_type_field(schema, columns[i]);
        ws_kind kind = ws_type_kind(field.type);
        partitioner->columns[i] = (KeyColumn){
            field.name, (unsigned)columns[i], null_word_count + (unsigned)columns[i],
            .is_inline = kind == WS_DECIMAL ? ws_type_precision(field.type) <= MAX_INLINE_PRECISION
                                            : kind != WS_STRING && kind != WS_BINARY};
    }
    return ws_evaluator_create(name_query, &partitioner->name_evaluator, error);
}

void partitioner_free(Partitioner *partitioner) {
    if (!partitioner)
        return;
    ws_evaluator_free(partitioner->name_evaluator);
    free(partitioner->raw_key.data);
    key_index_destroy(&partitioner->raw_keys);
    free(partitioner->partitions.data);
    free(partitioner);
}

/* Assigning rows */

static Key view_words(const uint8_t *data, size_t size) {
    return (Key){(const uint64_t *)data, size / sizeof(uint64_t)};
}

/* For each column: a word that is 0 for NULL, and otherwise 1 + the value's size; then the value,
 * with the zeros that pad it in the row. */
static bool build_raw_key(Partitioner *partitioner, const uint8_t *row) {
    const uint64_t *words = (const uint64_t *)row;
    ByteBuffer key = partitioner->raw_key; /* a local copy stays in registers */
    key.size = 0;
    bool succeeded = true;
    for (int i = 0; i < partitioner->column_count && succeeded; i++) {
        KeyColumn column = partitioner->columns[i];
        bool is_null = words[column.index / 64] >> column.index % 64 & 1;
        uint64_t slot = words[column.slot];
        uint64_t size = is_null ? 0 : column.is_inline ? sizeof slot : slot & UINT32_MAX;
        succeeded = byte_buffer_append(&key, &(uint64_t){size + !is_null}, sizeof size);
        if (succeeded && size)
            succeeded = column.is_inline
                            ? byte_buffer_append(&key, &slot, sizeof slot)
                            : byte_buffer_append(&key, row + (slot >> 32), (size + 7) / 8 * 8);
    }
    partitioner->raw_key = key;
    return succeeded;
}

static ws_status add_raw_key(Partitioner *partitioner, ws_bytes row, ws_error *error) {
    ws_batch input = {1, .rows = {row.data, row.size, (int32_t[]){0, (int32_t)row.size}}};
    const ws_batch *names;
    TRY(ws_evaluate(partitioner->name_evaluator, &input, &names, error));
    ws_bytes name = batch_get_row(names, 0);
    pthread_mutex_lock(&partitioner->names->lock);
    int64_t partition =
        key_index_find_or_add(&partitioner->names->rows, view_words(name.data, (size_t)name.size));
    pthread_mutex_unlock(&partitioner->names->lock);
    if (partition < 0 ||
        !byte_buffer_append(&partitioner->partitions, &partition, sizeof partition))
        return fail_out_of_memory(error);
    return WS_OK;
}

static ws_status assign_row(Partitioner *partitioner, ws_bytes row, int64_t *partition,
                            ws_error *error) {
    if (!build_raw_key(partitioner, row.data))
        return fail_out_of_memory(error);
    int64_t known_count = partitioner->raw_keys.key_count;
    int64_t number = key_index_find_or_add(
        &partitioner->raw_keys, view_words(partitioner->raw_key.data, partitioner->raw_key.size));
    if (number < 0)
        return fail_out_of_memory(error);
    if (number == known_count)
        TRY(add_raw_key(partitioner, row, error));
    *partition = ((const int64_t *)partitioner->partitions.data)[number];
    return WS_OK;
}

ws_status partitioner_assign(Partitioner *partitioner, const ws_batch *rows, int64_t *partitions,
                             ws_error *error) {
    for (int64_t i = 0; i < rows->count; i++)
        TRY(assign_row(partitioner, batch_get_row(rows, i), &partitions[i], error));
    return WS_OK;
}

/* Directories */

/* Escapes a directory name as Spark does. Slashes are escaped, so no value can name a path outside
 * the output directory. */
static void print_escaped(FILE *path, ws_bytes text) {
    for (int64_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool is_special = byte < ' ' || strchr("\"#%'*/:=?\\\x7f{[]^", byte);
        fprintf(path, is_special ? "%%%02X" : "%c", byte);
    }
}

ws_status partitioner_print_path(const Partitioner *partitioner, int64_t partition, FILE *path,
                                 ws_error *error) {
    Key key = key_index_get(&partitioner->names->rows, partition);
    ws_bytes row = {(const uint8_t *)key.words, (int64_t)(key.word_count * sizeof *key.words)};
    ws_view values;
    TRY(ws_row_read(partitioner->name_schema, row, &values, error));
    for (int i = 0; i < partitioner->column_count; i++) {
        const char *name = partitioner->columns[i].name;
        ws_value value;
        TRY(ws_view_get(&values, i, WS_STRING, &value, error));
        print_escaped(path, (ws_bytes){(const uint8_t *)name, (int64_t)strlen(name)});
        fputc('=', path);
        print_escaped(path, value.bytes);
        fputc('/', path);
    }
    return WS_OK;
}
