/* Reading values through the public API, from vectors and from UnsafeRow bytes alike. */
#include "row/view.h"

#include "base/memory.h"
#include "row/convert.h"
#include "row/nested.h"
#include "row/validate.h"
#include "vector/api.h"
#include "wholestage/row.h"

#include <inttypes.h>

ws_value ws_null(void) {
    return (ws_value){.kind = WS_VOID};
}

ws_value ws_integer(ws_kind kind, int64_t integer) {
    return (ws_value){.kind = kind, .decimal = {(uint64_t)integer, integer < 0 ? -1 : 0}};
}

ws_value ws_real(ws_kind kind, double real) {
    return (ws_value){.kind = kind, .real = real};
}

ws_value ws_decimal(int64_t unscaled) {
    return ws_integer(WS_DECIMAL, unscaled);
}

ws_value ws_string(const char *text) {
    return (ws_value){.kind = WS_STRING, .bytes = bytes_of(text)};
}

ws_value ws_nested(ws_view view) {
    return (ws_value){.kind = view.type->kind, .view = view};
}

/* Checks */

static const char *get_kind_name(ws_kind kind, char (*name)[32]) {
    static const char *const parametric[] = {
        [WS_DECIMAL] = "decimal", [WS_ARRAY] = "array", [WS_MAP] = "map", [WS_STRUCT] = "struct"};
    if ((unsigned)kind > WS_STRUCT)
        return "an unknown kind";
    if (parametric[kind])
        return parametric[kind];
    ws_type_name(ws_type_of(kind), *name, sizeof *name);
    return *name;
}

ws_status check_kind(const ws_type *type, ws_kind kind, ws_error *error) {
    char actual[32], expected[32];
    if (type->kind == kind)
        return WS_OK;
    return error_set(error, WS_INVALID_ARGUMENT, "DATATYPE_MISMATCH",
                     "A value of kind %s cannot be read or written as %s.",
                     get_kind_name(type->kind, &actual), get_kind_name(kind, &expected));
}

ws_status check_index(int64_t index, int64_t count, ws_error *error) {
    if (index >= 0 && index < count)
        return WS_OK;
    return error_set(error, WS_INVALID_ARGUMENT, "INDEX_OUT_OF_BOUNDS",
                     "Index %" PRId64 " is out of bounds for %" PRId64 " elements.", index, count);
}

static bool is_in_range(const ws_type *type, Value value) {
    if (type->kind == WS_DECIMAL) {
        Int128 bound = powers_of_ten[type->precision];
        return value.decimal > -bound && value.decimal < bound;
    }
    if (type_is_real(type) || !type_is_inline(type))
        return true;
    uint64_t slot = 0;
    inline_store(type, &slot, value);
    return inline_load(type, &slot).integer == value.integer;
}

void value_check_range(Context *cx, const ws_type *type, Value value) {
    if (!is_in_range(type, value))
        context_fail(cx, WS_NO_POSITION, "NUMERIC_VALUE_OUT_OF_RANGE",
                     "The value is out of range for %s.", type_name(cx, type));
}

static Bytes get_view_bytes(Context *cx, const ws_view *view) {
    return view->vector ? vector_get_value(cx, view->vector, view->index).bytes : view->bytes;
}

Value value_accept(Context *cx, const ws_type *type, ws_value value) {
    if (value.kind == WS_VOID)
        return value_null();
    context_check(cx, check_kind(type, value.kind, &cx->error));
    if (type_is_nested(type)) {
        if (!type_same_layout(type, value.view.type))
            FAIL_INVALID_ARGUMENT(cx, "A value of type %s cannot be written as %s.",
                                  type_name(cx, value.view.type), type_name(cx, type));
        return value_bytes(get_view_bytes(cx, &value.view));
    }
    if (type_is_text(type)) {
        context_check_size(cx, value.bytes.size);
        if (value.bytes.size && !value.bytes.data)
            FAIL_INVALID_ARGUMENT(cx, "A value of %" PRId64 " bytes has no data.",
                                  value.bytes.size);
        return value_bytes(value.bytes);
    }
    Value accepted = value_integer(value.integer);
    if (type->kind == WS_DECIMAL || type->kind == WS_INTERVAL)
        accepted.words[1] = (uint64_t)value.decimal.high;
    value_check_range(cx, type, accepted);
    return accepted;
}

/* Reading */

ws_view view_from_bytes(const ws_type *type, Bytes bytes) {
    int64_t count = type->kind == WS_STRUCT ? type->field_count
                    : type->kind == WS_MAP  ? array_length(map_key_array(bytes))
                                            : array_length(bytes);
    return (ws_view){.type = type, .count = count, .bytes = bytes};
}

static ws_value convert_to_public_value(const ws_type *type, Value value) {
    if (value.is_null)
        return ws_null();
    if (type_is_nested(type))
        return ws_nested(view_from_bytes(type, value.bytes));
    ws_value result = {.kind = type->kind};
    memcpy(&result.decimal, value.words, sizeof value.words);
    return result;
}

ws_status ws_vector_get(const ws_vector *vector, int64_t row, ws_kind kind, ws_value *value,
                        ws_error *error) {
    const ws_type *type = vector->type;
    RETURN_IF_FAILED(check_kind(type, kind, error));
    RETURN_IF_FAILED(check_index(row, vector->length, error));
    if (type_is_nested(type) && !vector_is_null(vector, row)) {
        int64_t count = kind == WS_STRUCT ? type->field_count : vector_span(vector, row).length;
        *value = ws_nested((ws_view){.type = type, .count = count, .vector = vector, .index = row});
    } else {
        *value = convert_to_public_value(type, vector_get_value(nullptr, vector, row));
    }
    return WS_OK;
}

/* Reads from the given field of the view's type. */
static ws_status view_read(const ws_view *view, int64_t field, int64_t index, ws_kind kind,
                           ws_value *value, ws_error *error) {
    RETURN_IF_FAILED(check_index(index, view->count, error));
    bool is_struct = view->type->kind == WS_STRUCT;
    if (view->vector) {
        int64_t row =
            is_struct ? view->index : vector_span(view->vector, view->index).start + index;
        return ws_vector_get(&view->vector->children[field], row, kind, value, error);
    }
    const ws_type *type = type_child(view->type, (int)field);
    RETURN_IF_FAILED(check_kind(type, kind, error));
    Bytes bytes = view->bytes;
    if (view->type->kind == WS_MAP)
        bytes = field ? map_value_array(bytes) : map_key_array(bytes);
    *value = convert_to_public_value(type, is_struct ? struct_get(bytes, view->type, (int)field)
                                                     : array_get(bytes, type, index));
    return WS_OK;
}

ws_status ws_view_get(const ws_view *view, int64_t index, ws_kind kind, ws_value *value,
                      ws_error *error) {
    int64_t field = view->type->kind == WS_STRUCT ? index : view->type->field_count - 1;
    return view_read(view, field, index, kind, value, error);
}

ws_status ws_view_key(const ws_view *map, int64_t index, ws_kind kind, ws_value *key,
                      ws_error *error) {
    RETURN_IF_FAILED(check_kind(map->type, WS_MAP, error));
    return view_read(map, 0, index, kind, key, error);
}

ws_status ws_row_read(const ws_type *type, ws_bytes bytes, ws_view *view, ws_error *error) {
    if (!type_is_nested(type))
        return error_invalid(error, "Only a struct, an array or a map has an UnsafeRow format.");
    RETURN_IF_FAILED(nested_validate(bytes, type, error));
    *view = view_from_bytes(type, bytes);
    return WS_OK;
}

ws_status ws_batch_row(const ws_batch *batch, const ws_type *schema, int64_t row, ws_view *view,
                       ws_error *error) {
    RETURN_IF_FAILED(check_kind(schema, WS_STRUCT, error));
    RETURN_IF_FAILED(check_index(row, min64(batch->count, MAX_VALUE_SIZE), error));
    const ws_rows *rows = &batch->rows;
    int64_t start = rows->offsets ? rows->offsets[row] : row * rows->row_size;
    int64_t end = rows->offsets ? rows->offsets[row + 1] : start + rows->row_size;
    if (!rows->data || start < 0 || end < start || end > rows->size)
        return error_set(error, WS_INVALID_ARGUMENT, "MALFORMED_UNSAFE_ROW",
                         "Row %" PRId64 " is not within the batch's bytes.", row);
    return ws_row_read(schema, rows_get(rows, row), view, error);
}

/* Copies */

typedef struct ViewCopy {
    ws_view view;
    ws_allocator allocator;
    ws_type *type;
    uint64_t words[];
} ViewCopy;

typedef struct CopyCall {
    Context cx;
    const ws_view *view;
    ViewCopy *copy;
} CopyCall;

static void copy_view(void *state) {
    CopyCall *call = state;
    const ws_allocator *allocator = &call->cx.allocator;
    Bytes bytes = get_view_bytes(&call->cx, call->view);
    ViewCopy *copy = memory_resize(allocator, nullptr, sizeof *copy + (size_t)bytes.size);
    ws_type *type = copy ? type_clone(allocator, call->view->type) : nullptr;
    if (!type) {
        memory_release(allocator, copy);
        context_out_of_memory(&call->cx);
    }
    *copy = (ViewCopy){.allocator = *allocator, .type = type};
    if (bytes.size)
        memcpy(copy->words, bytes.data, (size_t)bytes.size);
    copy->view = view_from_bytes(type, (Bytes){(const uint8_t *)copy->words, bytes.size});
    call->copy = copy;
}

ws_status ws_view_copy(const ws_view *view, const ws_allocator *allocator, ws_view **copy,
                       ws_error *error) {
    CopyCall call = {.view = view};
    ws_status status = api_run(&call.cx, allocator, copy_view, &call, error);
    *copy = (ws_view *)call.copy;
    return status;
}

void ws_view_free(ws_view *copy) {
    if (!copy)
        return;
    ViewCopy *view_copy = (ViewCopy *)copy;
    ws_allocator allocator = view_copy->allocator;
    memory_release(&allocator, view_copy->type);
    memory_release(&allocator, view_copy);
}
