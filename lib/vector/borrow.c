/* The public constructors of borrowed vectors. */
#include "wholestage/borrow.h"

#include "base/memory.h"
#include "vector/api.h"
#include "vector/children.h"
#include "vector/dictionary.h"
#include "vector/validate.h"

#include <inttypes.h>

struct ws_borrower {
    Context cx;
};

struct ws_dictionary {
    ws_vector values;
    uint64_t id;
};

/* The arguments and the result of one public call. */
typedef struct Call {
    Context *cx;
    const ws_type *type;
    ws_buffers buffers;
    int column_count;
    ws_value value;
    void *result;
} Call;

ws_status ws_borrower_create(const ws_allocator *allocator, ws_borrower **borrower,
                             ws_error *error) {
    ws_allocator chosen = allocator_or_default(allocator);
    *borrower = memory_resize(&chosen, nullptr, sizeof **borrower);
    if (!*borrower)
        return error_out_of_memory(error);
    context_init(&(*borrower)->cx, &chosen);
    return WS_OK;
}

void ws_borrower_reset(ws_borrower *borrower) {
    context_reset(&borrower->cx);
}

void ws_borrower_free(ws_borrower *borrower) {
    if (!borrower)
        return;
    ws_allocator allocator = borrower->cx.allocator;
    context_destroy(&borrower->cx);
    memory_release(&allocator, borrower);
}

/* Vectors */

static void check_length(Context *cx, int64_t length) {
    if (length < 0 || length > MAX_VALUE_SIZE)
        FAIL_INVALID_ARGUMENT(cx, "Vector length %" PRId64 " is not from 0 to %d.", length,
                              MAX_VALUE_SIZE);
}

static void check_data(Context *cx, const ws_vector *vector, int element_size) {
    if (!vector->data || (uintptr_t)vector->data & (uintptr_t)(min64(element_size, 8) - 1))
        FAIL_INVALID_ARGUMENT(cx, "The data buffer of a vector of %s is NULL or misaligned.",
                              type_name(cx, vector->type));
}

/* Returns the last offset. */
static int64_t check_offsets(Context *cx, const ws_vector *vector) {
    const int32_t *offsets = vector->data;
    check_data(cx, vector, sizeof *offsets);
    if (offsets[0] < 0 || !offsets_are_ascending(offsets, vector->length))
        FAIL_INVALID_ARGUMENT(cx, "The offsets of a vector of %s are negative or decrease.",
                              type_name(cx, vector->type));
    return offsets[vector->length];
}

static void set_child(Context *cx, ws_vector *vector, int index, const ws_vector *child,
                      int64_t min_length) {
    if (child->length < min_length)
        FAIL_INVALID_ARGUMENT(
            cx, "Child %d of a vector of %s has %" PRId64 " elements, but needs %" PRId64 ".",
            index, type_name(cx, vector->type), child->length, min_length);
    vector->children[index] = *child;
    vector->children[index].allocator = nullptr;
}

static void borrow_children(Context *cx, ws_vector *vector, const ws_vector *const *children,
                            int64_t min_length) {
    const ws_type *type = vector->type;
    vector_add_children(cx, vector, vector_get_child_count(type));
    for (int i = 0; i < vector->child_count; i++) {
        if (!children || !children[i] || children[i]->dictionary ||
            !vector_is_in_order(children[i]) ||
            !type_same_layout(children[i]->type, vector_get_child_type(type, i)))
            FAIL_INVALID_ARGUMENT(
                cx,
                "Child %d of a vector of %s is missing, dictionary-encoded, out of order or of "
                "another type.",
                i, type_name(cx, type));
        set_child(cx, vector, i, children[i], min_length);
    }
    if (type->kind == WS_MAP && vector->children[0].null_count)
        FAIL_INVALID_ARGUMENT(cx, "A map cannot have a NULL key.");
}

static void borrow_bytes(Context *cx, ws_vector *vector, Bytes bytes) {
    int64_t size = check_offsets(cx, vector);
    if (size > (bytes.data ? bytes.size : 0))
        FAIL_INVALID_ARGUMENT(cx, "String offset %" PRId64 " exceeds the %" PRId64 " bytes given.",
                              size, bytes.size);
    vector_add_children(cx, vector, 1);
    vector_borrow(vector->children, TYPE(TINYINT), size, size ? (const void *)bytes.data : "");
}

static void borrow_codes(Context *cx, ws_vector *vector, const ws_dictionary *dictionary) {
    if (dictionary->values.type->kind != vector->type->kind)
        FAIL_INVALID_ARGUMENT(cx, "A vector of %s cannot have a dictionary of %s.",
                              type_name(cx, vector->type), type_name(cx, dictionary->values.type));
    check_data(cx, vector, sizeof(int32_t));
    if (!indexes_are_in_range(vector->data, vector->length, dictionary->values.length))
        FAIL_INVALID_ARGUMENT(cx,
                              "An index is out of range for a dictionary of %" PRId64 " values.",
                              dictionary->values.length);
    vector->dictionary = &dictionary->values;
    vector->dictionary_id = dictionary->id;
}

static ws_vector *borrow_vector(Context *cx, const ws_type *type, ws_buffers buffers) {
    check_length(cx, buffers.length);
    ws_vector *vector = context_alloc(cx, sizeof *vector);
    vector_borrow(vector, type, buffers.length, buffers.data);
    if (type->kind == WS_VOID)
        buffers.validity = context_zeroed(cx, (size_t)(buffers.length + 7) / 8, 1);
    if (buffers.validity)
        vector->null_count = bits_count_clear(buffers.validity, 0, buffers.length);
    if (vector->null_count)
        vector->validity = (uint8_t *)buffers.validity;

    if (buffers.dictionary)
        borrow_codes(cx, vector, buffers.dictionary);
    else if (type_is_text(type))
        borrow_bytes(cx, vector, buffers.bytes);
    else if (vector_has_offsets(type))
        borrow_children(cx, vector, buffers.children, check_offsets(cx, vector));
    else if (vector_has_fields(type))
        borrow_children(cx, vector, buffers.children, buffers.length);
    else if (type->kind != WS_VOID)
        check_data(cx, vector, vector_element_size(type));
    if (type->kind == WS_DECIMAL && !decimals_are_in_range(vector))
        FAIL_INVALID_ARGUMENT(cx, "A value is out of range for %s.", type_name(cx, type));
    return vector;
}

static void run_borrow_vector(void *state) {
    Call *call = state;
    call->result = borrow_vector(call->cx, call->type, call->buffers);
}

ws_status ws_borrow_vector(ws_borrower *borrower, const ws_type *type, const ws_buffers *buffers,
                           const ws_vector **vector, ws_error *error) {
    Call call = {.cx = &borrower->cx, .type = type, .buffers = *buffers};
    ws_status status = api_try(call.cx, run_borrow_vector, &call, error);
    *vector = call.result;
    return status;
}

/* Dictionaries */

static ws_dictionary *borrow_dictionary(Context *cx, const ws_vector *values) {
    if (!type_is_text(values->type) || values->null_count || values->dictionary || values->lengths)
        FAIL_INVALID_ARGUMENT(
            cx, "A dictionary needs plain string or binary values, in order and with no NULL.");
    return context_copy(cx, &(ws_dictionary){*values, dictionary_create_id()},
                        sizeof(ws_dictionary));
}

static void run_borrow_dictionary(void *state) {
    Call *call = state;
    call->result = borrow_dictionary(call->cx, call->buffers.children[0]);
}

ws_status ws_borrow_dictionary(ws_borrower *borrower, const ws_vector *values,
                               const ws_dictionary **dictionary, ws_error *error) {
    Call call = {.cx = &borrower->cx, .buffers.children = &values};
    ws_status status = api_try(call.cx, run_borrow_dictionary, &call, error);
    *dictionary = call.result;
    return status;
}

/* Constants */

static const ws_vector *borrow_nulls(Context *cx, const ws_type *type, int64_t length) {
    /* The same zeros serve as the validity, and as the numbers or the offsets. */
    const uint8_t *zeros =
        context_zeroed(cx, (size_t)length + 1, (size_t)vector_element_size(type));
    int child_count = vector_get_child_count(type);
    const ws_vector **children = NEW_ARRAY(cx, const ws_vector *, child_count);
    for (int i = 0; i < child_count; i++)
        children[i] =
            borrow_nulls(cx, vector_get_child_type(type, i), vector_has_fields(type) ? length : 0);
    return borrow_vector(cx, type, (ws_buffers){length, zeros, zeros, .children = children});
}

static ws_buffers repeat_text(Context *cx, const ws_type *type, Bytes text, int64_t length) {
    check_length(cx, text.size);
    int32_t *offsets = NEW_ARRAY(cx, int32_t, 2);
    offsets[1] = (int32_t)text.size;
    const ws_vector *entry =
        borrow_vector(cx, type, (ws_buffers){1, .data = offsets, .bytes = text});
    return (ws_buffers){length, .data = NEW_ARRAY(cx, int32_t, length),
                        .dictionary = borrow_dictionary(cx, entry)};
}

static ws_buffers repeat_number(Context *cx, const ws_type *type, ws_value value, int64_t length) {
    int64_t size = vector_element_size(type), total = size * max64(length, 1);
    uint8_t *data = context_alloc(cx, (size_t)total);
    if (type->kind == WS_BOOLEAN)
        *data = value.integer ? 0xFF : 0;
    else if (type->kind == WS_FLOAT)
        *(float *)data = (float)value.real;
    else
        memcpy(data, &value.decimal, (size_t)size); /* little-endian */
    bool is_narrow_integer =
        size < 8 && type->kind != WS_BOOLEAN && type->kind != WS_FLOAT && type->kind != WS_DECIMAL;
    if (is_narrow_integer && value.integer >> (8 * size - 1) != value.integer >> 63)
        FAIL_INVALID_ARGUMENT(cx, "A value is out of range for %s.", type_name(cx, type));
    for (int64_t filled = size; filled < total; filled *= 2)
        memcpy(data + filled, data, (size_t)min64(filled, total - filled));
    return (ws_buffers){length, .data = data};
}

static void run_borrow_constant(void *state) {
    Call *call = state;
    Context *cx = call->cx;
    const ws_type *type = call->type;
    int64_t length = call->buffers.length;
    check_length(cx, length);
    if (call->value.kind == WS_VOID)
        call->result = (void *)borrow_nulls(cx, type, length);
    else if (call->value.kind != type->kind || type_is_nested(type) || type->kind == WS_INTERVAL)
        FAIL_INVALID_ARGUMENT(cx, "The value cannot be a constant column of %s.",
                              type_name(cx, type));
    else if (type_is_text(type))
        call->result = borrow_vector(cx, type, repeat_text(cx, type, call->value.bytes, length));
    else
        call->result = borrow_vector(cx, type, repeat_number(cx, type, call->value, length));
}

ws_status ws_borrow_constant(ws_borrower *borrower, const ws_type *type, ws_value value,
                             int64_t length, const ws_vector **vector, ws_error *error) {
    Call call = {.cx = &borrower->cx, .type = type, .buffers.length = length, .value = value};
    ws_status status = api_try(call.cx, run_borrow_constant, &call, error);
    *vector = call.result;
    return status;
}

/* Batches */

static void run_borrow_batch(void *state) {
    Call *call = state;
    Context *cx = call->cx;
    const ws_vector *const *columns = call->buffers.children;
    check_length(cx, call->buffers.length);
    check_length(cx, call->column_count);
    ws_field *fields = NEW_ARRAY(cx, ws_field, call->column_count);
    for (int i = 0; i < call->column_count; i++)
        fields[i] = (ws_field){"", columns[i]->type};
    ws_vector *batch = context_alloc(cx, sizeof *batch);
    vector_borrow(batch, type_struct(cx, fields, call->column_count), call->buffers.length,
                  nullptr);
    vector_add_children(cx, batch, call->column_count);
    for (int i = 0; i < call->column_count; i++)
        set_child(cx, batch, i, columns[i], batch->length);
    call->result = batch;
}

ws_status ws_borrow_batch(ws_borrower *borrower, const ws_vector *const *columns, int column_count,
                          int64_t row_count, ws_batch *batch, ws_error *error) {
    Call call = {.cx = &borrower->cx,
                 .buffers = {row_count, .children = columns},
                 .column_count = column_count};
    RETURN_IF_FAILED(api_try(call.cx, run_borrow_batch, &call, error));
    *batch = (ws_batch){.count = row_count, .columns = call.result};
    return WS_OK;
}
