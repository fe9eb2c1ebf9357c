/* The public calls that make and describe vectors. Those that carry values are in lib/row, because
 * a nested value travels in UnsafeRow format. */
#include "vector/api.h"
#include "vector/vector.h"

#include <inttypes.h>

typedef struct CreateCall {
    Context cx;
    const ws_type *type;
    int64_t capacity;
    ws_vector **vector;
} CreateCall;

static void run_create(void *state) {
    CreateCall *call = state;
    *call->vector = vector_create(&call->cx, &call->cx.allocator, call->type, call->capacity);
}

ws_status ws_vector_create(const ws_type *type, int64_t capacity, const ws_allocator *allocator,
                           ws_vector **vector, ws_error *error) {
    *vector = nullptr;
    if (!type)
        return error_invalid(error, "A vector needs a type.");
    if (capacity < 0)
        return error_invalid(error, "A vector cannot have a capacity of %" PRId64 ".", capacity);
    CreateCall call = {.type = type, .capacity = capacity, .vector = vector};
    return api_run(&call.cx, allocator, run_create, &call, error);
}

void ws_vector_set_constant(ws_vector *vector) {
    vector->is_constant = true;
    for (int i = 0; i < vector->child_count; i++)
        ws_vector_set_constant(&vector->children[i]);
}

const ws_type *ws_vector_type(const ws_vector *vector) {
    return vector->type;
}

int64_t ws_vector_length(const ws_vector *vector) {
    return vector->length;
}

int64_t ws_vector_capacity(const ws_vector *vector) {
    return vector->capacity;
}

int64_t ws_vector_null_count(const ws_vector *vector) {
    return vector->null_count;
}

ws_vector *ws_vector_child(const ws_vector *vector, int index) {
    return index >= 0 && index < vector->child_count ? &vector->children[index] : nullptr;
}

const void *ws_vector_data(const ws_vector *vector, ws_kind kind) {
    return vector->type->kind == kind && vector_has_numbers(vector->type) ? vector->data : nullptr;
}
