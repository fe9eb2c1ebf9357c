/* Builds batches value by value, in Arrow's layout, which the engine reads without a copy.
 *
 * A failed allocation is not reported by the append, which then does nothing, but by
 * batch_builder_finish. */
#pragma once

#include "text/bytes.h"
#include "wholestage/arrow.h"
#include "wholestage/value.h"

typedef struct BatchBuilder BatchBuilder;

typedef struct ColumnBuilder {
    BatchBuilder *batch;
    ws_kind kind;
    int64_t length, capacity, null_count;
    uint8_t *validity; /* the bits from `length` on are set */
    void *values;      /* or offsets */
    uint8_t *bytes;    /* of strings */
    int64_t byte_capacity;
    /* The fields of a struct, the elements of an array, or a struct of a map's entries. */
    struct ColumnBuilder *children;
    int child_count;

    struct ArrowArray array, **child_arrays;
    const void *buffers[3];
} ColumnBuilder;

struct BatchBuilder {
    const ws_allocator *allocator;
    ws_type *type;
    ws_importer *importer;
    ColumnBuilder root; /* a struct of the columns */
    bool is_out_of_memory;
};

/* For the columns of `schema` that have these indexes. The builder must not move. The caller
 * destroys it, even on failure. */
ws_status batch_builder_init(BatchBuilder *builder, const ws_type *schema, const int *columns,
                             int column_count, const ws_allocator *allocator, ws_error *error);
void batch_builder_destroy(BatchBuilder *builder);

/* Every column must have `row_count` values. The batch is valid until a column changes. */
ws_status batch_builder_finish(BatchBuilder *builder, int64_t row_count, ws_batch *batch,
                               ws_error *error);

/* Keeps the first `row_count` values of every column. */
void batch_builder_truncate(BatchBuilder *builder, int64_t row_count);

bool column_grow(ColumnBuilder *column);

/* Returns where to write `size` more bytes of a string column, or NULL. */
uint8_t *column_reserve_bytes(ColumnBuilder *column, int64_t size);

/* Appends the string that was written to the reserved bytes. */
void column_commit_bytes(ColumnBuilder *column, int64_t size);

/* Appends a string with U+FFFD for each malformed UTF-8 sequence. */
void column_append_repaired(ColumnBuilder *column, ws_bytes text);

/* Appends the struct, array or map that consists of what was appended to the children. */
void column_commit_nested(ColumnBuilder *column);

void column_append_null(ColumnBuilder *column);

/* Drops the values from `length` on, and whatever follows them in the children. */
void column_truncate(ColumnBuilder *column, int64_t length);

static inline bool column_reserve(ColumnBuilder *column) {
    return column->length < column->capacity || column_grow(column);
}

static inline void column_append_bytes(ColumnBuilder *column, ws_bytes text) {
    uint8_t *output = column_reserve_bytes(column, text.size);
    if (output) {
        memcpy(output, text.data, (size_t)text.size);
        column_commit_bytes(column, text.size);
    }
}

/* Appends a boolean, a number, a date or a timestamp. */
static inline void column_append_scalar(ColumnBuilder *column, const ws_value *value) {
    if (!column_reserve(column))
        return;
    int64_t index = column->length++;
    switch (column->kind) {
    case WS_BOOLEAN: {
        uint8_t *byte = (uint8_t *)column->values + index / 8;
        *byte = (uint8_t)((index % 8 ? *byte & ((1 << index % 8) - 1) : 0) | value->integer
                                                                                 << index % 8);
        break;
    }
    case WS_TINYINT:
        ((int8_t *)column->values)[index] = (int8_t)value->integer;
        break;
    case WS_SMALLINT:
        ((int16_t *)column->values)[index] = (int16_t)value->integer;
        break;
    case WS_INT:
    case WS_DATE:
        ((int32_t *)column->values)[index] = (int32_t)value->integer;
        break;
    case WS_FLOAT:
        ((float *)column->values)[index] = (float)value->real;
        break;
    case WS_DOUBLE:
        ((double *)column->values)[index] = value->real;
        break;
    case WS_DECIMAL:
        ((ws_unscaled *)column->values)[index] = value->decimal;
        break;
    default:
        ((int64_t *)column->values)[index] = value->integer;
    }
}
