/* The public calls that change a vector. Each one either succeeds or changes no element. */
#include "row/convert.h"
#include "row/nested.h"
#include "row/validate.h"
#include "row/view.h"
#include "vector/api.h"
#include "wholestage/row.h"

#include <inttypes.h>

typedef struct Change {
    Context *cx;
    ws_vector *vector;
    int64_t row, count;
    const void *source; /* what the call was given to put */
} Change;

static ws_status apply_change(void (*work)(void *change), Change change, ws_error *error) {
    ws_vector *vector = change.vector;
    if (!vector->allocator)
        return error_invalid(error, "A borrowed or imported vector is read-only.");
    if (change.row < 0 || change.count < 0 || change.row > MAX_VALUE_SIZE - change.count)
        return error_set(error, WS_INVALID_ARGUMENT, "INDEX_OUT_OF_BOUNDS",
                         "%" PRId64 " rows from row %" PRId64 " on are not within 0 to %d.",
                         change.count, change.row, MAX_VALUE_SIZE);
    Context cx;
    change.cx = &cx;
    vector_mark(vector);
    ws_status status = api_run(&cx, vector->allocator, work, &change, error);
    if (status != WS_OK)
        vector_rewind(vector);
    return status;
}

static void run_reserve(void *state) {
    const Change *change = state;
    vector_reserve(change->cx, change->vector, change->count);
}

ws_status ws_vector_reserve(ws_vector *vector, int64_t capacity, ws_error *error) {
    return apply_change(run_reserve, (Change){.vector = vector, .count = capacity}, error);
}

static void run_extend(void *state) {
    const Change *change = state;
    vector_extend(change->cx, change->vector, change->count);
}

ws_status ws_vector_extend(ws_vector *vector, int64_t length, ws_error *error) {
    return apply_change(run_extend, (Change){.vector = vector, .count = length}, error);
}

/* Putting values */

/* Growth would move bytes that the caller has read from this same vector. */
static Bytes copy_if_aliased(Context *cx, const ws_vector *vector, Bytes bytes) {
    uintptr_t size = (uintptr_t)(vector->capacity * vector_element_size(vector->type));
    if ((uintptr_t)bytes.data - (uintptr_t)vector->data < size)
        bytes.data = context_copy(cx, bytes.data, (size_t)bytes.size);
    return bytes;
}

static bool is_never_null(const ws_vector *vector) {
    const ws_vector *parent = vector->parent;
    return parent && (type_is_text(parent->type) || parent->type->kind == WS_INTERVAL ||
                      (parent->type->kind == WS_MAP && vector == parent->children));
}

static Value accept_element(Context *cx, const ws_vector *vector, ws_value given) {
    Value value = value_accept(cx, vector->type, given);
    if (value.is_null && is_never_null(vector))
        FAIL_INVALID_ARGUMENT(
            cx, "A map's key, a string's byte and an interval's part cannot be null.");
    if (!value.is_null && type_is_text(vector->type))
        value.bytes = copy_if_aliased(cx, vector->children, value.bytes);
    return value;
}

/* The first row that neither the vector nor any of its fields has. */
static int64_t find_first_free_row(const ws_vector *vector) {
    int64_t row = vector->length;
    for (int i = 0; vector_has_fields(vector->type) && i < vector->child_count; i++)
        row = max64(row, find_first_free_row(&vector->children[i]));
    return row;
}

static void scatter_fields(Context *cx, ws_vector *vector) {
    if (vector_has_offsets(vector->type) && !vector->lengths)
        vector_scatter(cx, vector);
    for (int i = 0; vector_has_fields(vector->type) && i < vector->child_count; i++)
        scatter_fields(cx, &vector->children[i]);
}

static void put_from(const Change *change, int64_t row, const Value *values, int64_t step) {
    for (int64_t i = 0; i < change->count; i++)
        vector_put_value(change->cx, change->vector, row + i, values[i * step]);
}

/* Rewinding undoes appends only. So before elements are overwritten, a dry run past the end makes
 * every allocation that the overwrite needs. */
static void put_values(const Change *change, const Value *values, int64_t step) {
    ws_vector *vector = change->vector;
    int64_t free_row = find_first_free_row(vector);
    vector_reserve(change->cx, vector, change->row + change->count);
    if (change->row < free_row && type_is_bytes(vector->type)) {
        scatter_fields(change->cx, vector);
        put_from(change, free_row, values, step);
        vector_rewind(vector);
    }
    put_from(change, change->row, values, step);
}

static void run_fill(void *state) {
    const Change *change = state;
    Value value = accept_element(change->cx, change->vector, *(const ws_value *)change->source);
    if (!value.is_null && type_is_text(change->vector->type))
        context_check_size(change->cx,
                           change->vector->children->length + change->count * value.bytes.size);
    put_values(change, &value, 0);
}

ws_status ws_vector_fill(ws_vector *vector, int64_t row, int64_t count, ws_value value,
                         ws_error *error) {
    return apply_change(
        run_fill, (Change){.vector = vector, .row = row, .count = count, .source = &value}, error);
}

ws_status ws_vector_put(ws_vector *vector, int64_t row, ws_value value, ws_error *error) {
    return ws_vector_fill(vector, row, 1, value, error);
}

ws_status ws_vector_append(ws_vector *vector, ws_value value, ws_error *error) {
    return ws_vector_fill(vector, vector->length, 1, value, error);
}

/* Putting runs */

static void put_numbers(void *state) {
    const Change *change = state;
    Context *cx = change->cx;
    ws_vector *vector = change->vector;
    int64_t size = vector_element_size(vector->type), end = change->row + change->count;
    Bytes run = copy_if_aliased(cx, vector, (Bytes){change->source, change->count * size});
    if (vector->type->kind == WS_DECIMAL) {
        ws_vector given = {.type = vector->type, .data = (void *)run.data};
        for (int64_t i = 0; i < change->count; i++)
            value_check_range(cx, vector->type, vector_get_value(cx, &given, i));
    }
    vector_reserve(cx, vector, end);
    vector_extend(cx, vector, change->row);
    memcpy((uint8_t *)vector->data + change->row * size, run.data, (size_t)run.size);
    if (vector->null_count) {
        vector->null_count -= bits_count_clear(vector->validity, change->row, end);
        bits_fill(vector->validity, change->row, end, true);
    }
    vector->length = max64(vector->length, end);
}

static ws_value get_run_item(ws_kind kind, const void *run, int64_t index) {
    if (kind == WS_VOID)
        return ws_null();
    if (kind == WS_BOOLEAN)
        return ws_integer(kind, ((const bool *)run)[index]);
    if (kind == WS_INTERVAL)
        return (ws_value){.kind = kind, .interval = ((const ws_interval *)run)[index]};
    if (kind == WS_STRING || kind == WS_BINARY)
        return (ws_value){.kind = kind, .bytes = ((const ws_bytes *)run)[index]};
    return ws_nested(((const ws_view *)run)[index]);
}

static void put_items(void *state) {
    const Change *change = state;
    Value *values = NEW_ARRAY(change->cx, Value, change->count);
    for (int64_t i = 0; i < change->count; i++)
        values[i] = accept_element(change->cx, change->vector,
                                   get_run_item(change->vector->type->kind, change->source, i));
    put_values(change, values, 1);
}

ws_status ws_vector_put_run(ws_vector *vector, int64_t row, int64_t count, ws_kind kind,
                            const void *values, ws_error *error) {
    RETURN_IF_FAILED(check_kind(vector->type, kind, error));
    if (count == 0)
        return WS_OK;
    return apply_change(vector_has_numbers(vector->type) ? put_numbers : put_items,
                        (Change){.vector = vector, .row = row, .count = count, .source = values},
                        error);
}

static void put_span(void *state) {
    const Change *change = state;
    ws_vector *vector = change->vector;
    vector_reserve(change->cx, vector, change->row + 1);
    vector_extend(change->cx, vector, change->row);
    vector_set_span(change->cx, vector, change->row, *(const Span *)change->source);
    vector_set_null(vector, change->row, false);
    vector->length = max64(vector->length, change->row + 1);
}

ws_status ws_vector_put_array(ws_vector *vector, int64_t row, int64_t offset, int64_t length,
                              ws_error *error) {
    if (!vector_has_offsets(vector->type))
        return check_kind(vector->type, WS_ARRAY, error);
    for (int i = 0; i < vector->child_count; i++)
        if (offset < 0 || length < 0 || offset > vector->children[i].length - length)
            return error_set(error, WS_INVALID_ARGUMENT, "INDEX_OUT_OF_BOUNDS",
                             "%" PRId64 " elements from %" PRId64
                             " on are not within a child of %" PRId64 ".",
                             length, offset, vector->children[i].length);
    Span span = {offset, length};
    return apply_change(put_span,
                        (Change){.vector = vector, .row = row, .count = 1, .source = &span}, error);
}

static void put_rows(void *state) {
    const Change *change = state;
    Value *rows = NEW_ARRAY(change->cx, Value, change->count);
    for (int64_t i = 0; i < change->count; i++)
        rows[i] = value_bytes(rows_get(change->source, i));
    put_values(change, rows, 1);
}

ws_status ws_vector_append_rows(ws_vector *vector, const ws_batch *batch, ws_error *error) {
    RETURN_IF_FAILED(check_kind(vector->type, WS_STRUCT, error));
    RETURN_IF_FAILED(rows_validate(&batch->rows, batch->count, vector->type, error));
    Change change = {
        .vector = vector, .row = vector->length, .count = batch->count, .source = &batch->rows};
    return apply_change(put_rows, change, error);
}
