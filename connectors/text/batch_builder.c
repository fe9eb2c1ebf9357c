#include "text/batch_builder.h"

#include "errors.h"
#include "wholestage/text.h"

static bool has_offsets(ws_kind kind) {
    return kind >= WS_STRING && kind <= WS_MAP;
}

static bool is_text(ws_kind kind) {
    return kind == WS_STRING || kind == WS_BINARY;
}

static int32_t *get_offsets(const ColumnBuilder *column) {
    return column->values;
}

static bool resize_buffer(const ColumnBuilder *column, void *address, int64_t size) {
    bool is_resized = resize_block(column->batch->allocator, address, size);
    column->batch->is_out_of_memory |= !is_resized;
    return is_resized;
}

/* Appending */

bool column_grow(ColumnBuilder *column) {
    int64_t old_size = column->capacity / 8;
    int64_t capacity = column->capacity ? 4 * column->capacity : 8;
    int64_t value_size = column->kind == WS_DECIMAL ? sizeof(ws_unscaled) : sizeof(int64_t);
    if (!resize_buffer(column, (void *)&column->validity, capacity / 8) ||
        !resize_buffer(column, (void *)&column->values, capacity * value_size))
        return false;
    memset(column->validity + old_size, 0xFF, (size_t)(capacity / 8 - old_size));
    column->capacity = capacity;
    return true;
}

uint8_t *column_reserve_bytes(ColumnBuilder *column, int64_t size) {
    if (!column_reserve(column))
        return nullptr;
    int64_t start = get_offsets(column)[column->length], end = start + size;
    if (end >= column->byte_capacity) {
        column->batch->is_out_of_memory |= end > INT32_MAX;
        if (end > INT32_MAX || !resize_buffer(column, (void *)&column->bytes, 2 * end + 1))
            return nullptr;
        column->byte_capacity = 2 * end + 1;
    }
    return column->bytes + start;
}

void column_commit_bytes(ColumnBuilder *column, int64_t size) {
    int32_t *offset = get_offsets(column) + column->length++;
    offset[1] = offset[0] + (int32_t)size;
}

void column_append_repaired(ColumnBuilder *column, ws_bytes text) {
    uint8_t *output = column_reserve_bytes(column, 3 * text.size);
    if (output)
        column_commit_bytes(column, ws_utf8_repair(text, output));
}

void column_commit_nested(ColumnBuilder *column) {
    if (!column_reserve(column))
        return;
    column->length++;
    if (column->kind != WS_STRUCT)
        get_offsets(column)[column->length] = (int32_t)column->children->length;
}

void column_append_null(ColumnBuilder *column) {
    if (!column_reserve(column))
        return;
    column->validity[column->length / 8] &= (uint8_t)~(1 << column->length % 8);
    column->null_count++;
    if (has_offsets(column->kind)) {
        column_commit_bytes(column, 0);
    } else if (column->kind == WS_STRUCT) {
        for (int i = 0; i < column->child_count; i++)
            column_append_null(&column->children[i]);
        column->length++;
    } else {
        column_append_scalar(column, &(ws_value){.decimal = {}});
    }
}

void column_truncate(ColumnBuilder *column, int64_t length) {
    if (length > column->length) /* after a failed allocation */
        return;
    for (int64_t i = length; column->null_count && i < column->length; i++) {
        column->null_count -= !(column->validity[i / 8] >> i % 8 & 1);
        column->validity[i / 8] |= (uint8_t)(1 << i % 8);
    }
    column->length = length;
    for (int i = 0; i < column->child_count; i++)
        column_truncate(&column->children[i],
                        column->kind == WS_STRUCT ? length : get_offsets(column)[length]);
}

/* Batches */

static void release_array(struct ArrowArray *array) {
    array->release = nullptr;
}

/* `kind` is WS_STRUCT for the entries of a map, and otherwise that of `type`. */
static bool init_column(BatchBuilder *batch, ColumnBuilder *column, const ws_type *type,
                        ws_kind kind) {
    *column = (ColumnBuilder){.batch = batch, .kind = kind};
    int count = kind == WS_MAP ? 1 : ws_type_field_count(type);
    if (!column_grow(column) ||
        !resize_buffer(column, (void *)&column->children, count * (int64_t)sizeof *column) ||
        !resize_buffer(column, (void *)&column->child_arrays, count * (int64_t)sizeof(void *)))
        return false;
    get_offsets(column)[0] = 0;
    for (int i = 0; i < count; i++) {
        const ws_type *child = kind == WS_MAP ? type : ws_type_field(type, i).type;
        column->child_arrays[column->child_count++] = &column->children[i].array;
        if (!init_column(batch, &column->children[i], child,
                         kind == WS_MAP ? WS_STRUCT : ws_type_kind(child)))
            return false;
    }
    return !is_text(kind) || column_reserve_bytes(column, 0);
}

static void destroy_column(const ws_allocator *allocator, ColumnBuilder *column) {
    for (int i = 0; i < column->child_count; i++)
        destroy_column(allocator, &column->children[i]);
    release_block(allocator, column->children);
    release_block(allocator, (void *)column->child_arrays);
    release_block(allocator, column->validity);
    release_block(allocator, column->values);
    release_block(allocator, column->bytes);
}

ws_status batch_builder_init(BatchBuilder *builder, const ws_type *schema, const int *columns,
                             int column_count, const ws_allocator *allocator, ws_error *error) {
    *builder = (BatchBuilder){.allocator = allocator};
    ws_field *fields = nullptr;
    if (!resize_block(allocator, (void *)&fields, column_count * (int64_t)sizeof *fields))
        return fail_out_of_memory(error);
    for (int i = 0; i < column_count; i++)
        fields[i] = ws_type_field(schema, columns[i]);
    ws_status status =
        ws_type_struct(column_count > 0 ? fields : nullptr, column_count, &builder->type, error);
    release_block(allocator, fields);
    TRY(status);

    struct ArrowSchema arrow_schema;
    TRY(ws_arrow_export_schema(builder->type, allocator, &arrow_schema, error));
    status = ws_importer_create(&arrow_schema, allocator, &builder->importer, error);
    arrow_schema.release(&arrow_schema);
    TRY(status);
    return init_column(builder, &builder->root, builder->type, WS_STRUCT)
               ? WS_OK
               : fail_out_of_memory(error);
}

void batch_builder_destroy(BatchBuilder *builder) {
    destroy_column(builder->allocator, &builder->root);
    ws_importer_free(builder->importer);
    ws_type_free(builder->type);
}

static void describe_column(ColumnBuilder *column) {
    column->buffers[0] = column->null_count ? column->validity : nullptr;
    column->buffers[1] = column->values;
    column->buffers[2] = column->bytes;
    column->array = (struct ArrowArray){.length = column->length,
                                        .null_count = column->null_count,
                                        .n_buffers = column->kind == WS_STRUCT ? 1
                                                     : is_text(column->kind)   ? 3
                                                                               : 2,
                                        .n_children = column->child_count,
                                        .buffers = column->buffers,
                                        .children = column->child_arrays,
                                        .release = release_array};
    for (int i = 0; i < column->child_count; i++)
        describe_column(&column->children[i]);
}

ws_status batch_builder_finish(BatchBuilder *builder, int64_t row_count, ws_batch *batch,
                               ws_error *error) {
    if (builder->is_out_of_memory)
        return fail_out_of_memory(error);
    describe_column(&builder->root);
    builder->root.array.length = row_count;
    *batch = (ws_batch){.count = row_count};
    return ws_importer_lend(builder->importer, &builder->root.array, &batch->columns, error);
}

void batch_builder_truncate(BatchBuilder *builder, int64_t row_count) {
    for (int i = 0; i < builder->root.child_count; i++)
        column_truncate(&builder->root.children[i], row_count);
}
