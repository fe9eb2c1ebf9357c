/* Cuts batches into blocks, and scans the blocks. cached_column.c encodes each column. */
#include "storage/cached_table.h"

#include "base/memory.h"
#include "row/convert.h"
#include "storage/cached_column.h"

/* A block of long values ends early, which bounds the staging buffer and its 32-bit offsets. */
enum { MAX_BLOCK_BYTES = 16 << 20 };

struct CachedTable {
    Context *cx;
    const ws_type *schema;
    CachedColumn *columns;
    LIST(int64_t) block_row_counts;
    int64_t row_count, byte_limit;

    ws_vector *staging; /* the rows of the next block; NULL once the table is finished */
    int64_t staged_row_count;
};

/* Loading */

static void free_staging(void *state) {
    CachedTable *table = state;
    ws_vector_free(table->staging);
    table->staging = nullptr;
}

CachedTable *cached_table_create(Context *cx, const ws_type *schema, int64_t byte_limit) {
    CachedTable *table = NEW(cx, CachedTable);
    *table = (CachedTable){.cx = cx,
                           .schema = type_copy(cx, schema),
                           .columns = NEW_ARRAY(cx, CachedColumn, schema->field_count),
                           .byte_limit = byte_limit};
    for (int i = 0; i < schema->field_count; i++)
        cached_column_init(cx, &table->columns[i], type_child(table->schema, i));
    context_defer(cx, free_staging, table);
    table->staging = vector_create(cx, &cx->allocator, schema, 0);
    return table;
}

static void append_texts(Context *cx, ws_vector *to, const ws_vector *from, Span rows) {
    const int32_t *offsets = (const int32_t *)from->data + rows.start;
    ws_vector *bytes = to->children;
    int64_t size = offsets[rows.length] - offsets[0];
    vector_ensure(cx, bytes, bytes->length + size);
    if (size)
        memcpy(vector_element(bytes, bytes->length), vector_element(from->children, offsets[0]),
               (size_t)size);
    int32_t *ends = (int32_t *)to->data + to->length + 1;
    for (int64_t i = 0; i < rows.length; i++)
        ends[i] = (int32_t)(bytes->length + offsets[i + 1] - offsets[0]);
    bytes->length += size;
}

static void append_rows(Context *cx, ws_vector *to, const ws_vector *from, Span rows) {
    vector_ensure(cx, to, to->length + rows.length);
    if (vector_has_numbers(to->type)) {
        memcpy(vector_element(to, to->length), vector_element(from, rows.start),
               (size_t)(rows.length * vector_element_size(to->type)));
    } else if (type_is_text(to->type)) {
        append_texts(cx, to, from, rows);
    } else {
        for (int64_t i = 0; i < rows.length; i++) {
            ContextMark mark = context_mark(cx);
            vector_append_value(cx, to, vector_get_value(cx, from, rows.start + i));
            context_rewind(cx, mark);
        }
        return;
    }
    for (int64_t i = 0; from->null_count && i < rows.length; i++)
        vector_set_null(to, to->length + i, vector_is_null(from, rows.start + i));
    to->length += rows.length;
}

static void check_byte_limit(const CachedTable *table) {
    if (cached_table_count_bytes(table) > table->byte_limit)
        context_check(table->cx,
                      error_set(&table->cx->error, WS_OUT_OF_MEMORY, "UNABLE_TO_ACQUIRE_MEMORY",
                                "The cached table exceeds the %lld bytes that remain of "
                                "wholestage.memoryLimit. Raise the limit, or uncache a table.",
                                (long long)table->byte_limit));
}

static void flush_block(CachedTable *table) {
    for (int i = 0; i < table->schema->field_count; i++)
        cached_column_append(&table->columns[i], &table->staging->children[i]);
    LIST_ADD(table->cx, &table->block_row_counts, table->staged_row_count);
    table->row_count += table->staged_row_count;
    table->staged_row_count = 0;
    ws_vector_reset(table->staging);
    check_byte_limit(table);
}

void cached_table_append(CachedTable *table, const ws_vector *columns, int64_t row_count) {
    for (int64_t start = 0; start < row_count;) {
        Span rows = {start, min64(row_count - start, CACHED_BLOCK_ROWS - table->staged_row_count)};
        int64_t variable_bytes = 0;
        for (int i = 0; i < table->schema->field_count; i++) {
            ws_vector *staged = &table->staging->children[i];
            append_rows(table->cx, staged, &columns->children[i], rows);
            variable_bytes += staged->child_count ? vector_get_byte_count(staged) : 0;
        }
        start += rows.length;
        table->staged_row_count += rows.length;
        if (table->staged_row_count == CACHED_BLOCK_ROWS || variable_bytes >= MAX_BLOCK_BYTES)
            flush_block(table);
    }
}

/* Scanning */

/* One allocation: the members, a vector for each column, then a field for each. */
typedef struct BlockReader {
    const ws_allocator *allocator;
    int64_t unread_row_count;
    ws_type type;
    ws_vector batch;
    ws_vector columns[];
} BlockReader;

static ws_status read_block(void *state, ws_batch *batch, void **token, ws_error *) {
    BlockReader *reader = state;
    *batch = (ws_batch){.count = reader->unread_row_count, .columns = &reader->batch};
    *token = reader->unread_row_count ? reader : nullptr;
    reader->unread_row_count = 0;
    return WS_OK;
}

static void close_block(void *state) {
    BlockReader *reader = state;
    memory_release(reader->allocator, reader);
}

static bool can_skip_block(const CachedTable *table, int64_t index, const ws_scan *scan) {
    for (const ws_filter *filter = scan->filters; filter < scan->filters + scan->filter_count;
         filter++) {
        const CachedColumn *column = &table->columns[filter->column];
        if (zone_map_excludes(&column->blocks.items[index].zone_map, column->type, filter))
            return true;
    }
    return false;
}

static ws_status open_block(void *state, int64_t index, const ws_scan *scan, ws_reader *result,
                            ws_error *error) {
    const CachedTable *table = state;
    int count = scan->column_count;
    BlockReader *reader =
        memory_resize(scan->allocator, nullptr,
                      sizeof *reader + (size_t)count * (sizeof(ws_vector) + sizeof(ws_field)));
    if (!reader)
        return error_out_of_memory(error);
    ws_field *fields = (ws_field *)(reader->columns + count);
    for (int i = 0; i < count; i++) {
        fields[i] = table->schema->fields[scan->columns[i]];
        reader->columns[i] = table->columns[scan->columns[i]].blocks.items[index].vector;
    }
    int64_t row_count = table->block_row_counts.items[index];
    reader->allocator = scan->allocator;
    reader->unread_row_count = can_skip_block(table, index, scan) ? 0 : row_count;
    reader->type = *table->schema;
    reader->type.fields = fields;
    reader->type.field_count = count;
    vector_borrow(&reader->batch, &reader->type, row_count, nullptr);
    reader->batch.children = reader->columns;
    reader->batch.child_count = count;
    *result = (ws_reader){.next = read_block, .close = close_block, .state = reader};
    return WS_OK;
}

ws_table cached_table_finish(CachedTable *table) {
    if (table->staged_row_count)
        flush_block(table);
    free_staging(table);
    int count = table->schema->field_count;
    ws_column_statistics *statistics = NEW_ARRAY(table->cx, ws_column_statistics, count);
    for (int i = 0; i < count; i++)
        statistics[i] = cached_column_finish(&table->columns[i], table->row_count);
    check_byte_limit(table);
    return (ws_table){.schema = table->schema,
                      .format = WS_COLUMNS,
                      .label = "cached",
                      .row_count = table->row_count,
                      .statistics = statistics,
                      .split_count = table->block_row_counts.count,
                      .open_split = open_block,
                      .state = table};
}

const CachedTable *cached_table_from(const ws_table *table) {
    return table->open_split == open_block ? table->state : nullptr;
}

CachedEncoding cached_table_get_encoding(const CachedTable *table, int index) {
    const CachedColumn *column = &table->columns[index];
    return (CachedEncoding){column->element_size, column->dictionary.values, column->is_ascii};
}

int64_t cached_table_count_bytes(const CachedTable *table) {
    int64_t size = 0;
    for (int i = 0; i < table->schema->field_count; i++)
        size += cached_column_count_bytes(&table->columns[i]);
    return size;
}
