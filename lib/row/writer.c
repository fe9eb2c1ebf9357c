/* The public writer of rows, arrays and maps. */
#include "base/memory.h"
#include "row/convert.h"
#include "row/nested.h"
#include "row/view.h"
#include "vector/api.h"
#include "wholestage/row.h"

#include <inttypes.h>

struct ws_writer {
    ws_type *type;
    Context added;         /* copies of the values added since the last finish */
    LIST(Value) sides[2];  /* fields or elements; or keys and values */
    int64_t variable_size; /* what those take outside their slots */
    Context finished;      /* the last result */
};

typedef struct WriterCall {
    ws_writer *writer;
    const void *argument;
    void *result;
} WriterCall;

ws_status ws_writer_create(const ws_type *type, const ws_allocator *allocator, ws_writer **writer,
                           ws_error *error) {
    *writer = nullptr;
    if (!type || !type_is_nested(type))
        return error_invalid(error, "A writer needs a struct, an array or a map type.");
    ws_allocator chosen = allocator_or_default(allocator);
    ws_writer *created = memory_zeroed(&chosen, sizeof *created);
    if (!created || !(created->type = type_clone(&chosen, type))) {
        memory_release(&chosen, created);
        return error_out_of_memory(error);
    }
    context_init(&created->added, &chosen);
    context_init(&created->finished, &chosen);
    *writer = created;
    return WS_OK;
}

void ws_writer_free(ws_writer *writer) {
    if (!writer)
        return;
    ws_allocator allocator = writer->added.allocator;
    context_destroy(&writer->added);
    context_destroy(&writer->finished);
    memory_release(&allocator, writer->type);
    memory_release(&allocator, writer);
}

void ws_writer_reset(ws_writer *writer) {
    context_reset(&writer->added);
    memset(writer->sides, 0, sizeof writer->sides);
    writer->variable_size = 0;
}

/* What a row, an array or a map of `count` entries takes before its variable-length values. */
static int64_t get_fixed_size(const ws_type *type, int64_t count) {
    if (type->kind == WS_STRUCT)
        return struct_fixed_size(type);
    int64_t size = array_fixed_size(type_child(type, 0), count);
    return type->kind == WS_MAP ? 8 + size + array_fixed_size(type_child(type, 1), count) : size;
}

static void run_add(void *state) {
    const WriterCall *call = state;
    ws_writer *writer = call->writer;
    Context *cx = &writer->added;
    bool is_row = writer->type->kind == WS_STRUCT, is_map = writer->type->kind == WS_MAP;
    int side = is_map && writer->sides[0].count > writer->sides[1].count;
    int index = writer->sides[side].count;
    if (is_row)
        context_check(cx, check_index(index, writer->type->field_count, &cx->error));

    const ws_type *type = type_child(writer->type, is_row ? index : side);
    Value value = value_accept(cx, type, *(const ws_value *)call->argument);
    if (is_map && side == 0 && value.is_null)
        context_fail(cx, WS_NO_POSITION, "NULL_MAP_KEY", "A map's key cannot be null.");
    int64_t extent = is_row ? field_extent(type, value) : element_extent(type, value);
    context_check_size(cx,
                       get_fixed_size(writer->type, index + 1) + writer->variable_size + extent);
    LIST_ADD(cx, &writer->sides[side], value_copy(cx, type, value));
    writer->variable_size += extent;
}

ws_status ws_writer_add(ws_writer *writer, ws_value value, ws_error *error) {
    return api_try(&writer->added, run_add, &(WriterCall){writer, &value, nullptr}, error);
}

static Bytes build_side(ws_writer *writer, int side) {
    return array_build(&writer->finished, type_child(writer->type, side), writer->sides[side].items,
                       writer->sides[side].count);
}

static Bytes build_value(ws_writer *writer) {
    Context *cx = &writer->finished;
    int count = writer->sides[0].count;
    if (writer->type->kind == WS_ARRAY)
        return build_side(writer, 0);
    if (writer->type->kind == WS_MAP) {
        if (count != writer->sides[1].count)
            FAIL_INVALID_ARGUMENT(cx, "The map's last key has no value.");
        Bytes keys = build_side(writer, 0);
        return map_build(cx, keys, build_side(writer, 1));
    }
    if (count != writer->type->field_count)
        FAIL_INVALID_ARGUMENT(cx, "The row has %d of its %d fields.", count,
                              writer->type->field_count);
    return struct_build(cx, writer->type, writer->sides[0].items);
}

static void run_finish(void *state) {
    const WriterCall *call = state;
    *(ws_view *)call->result = view_from_bytes(call->writer->type, build_value(call->writer));
    ws_writer_reset(call->writer);
}

ws_status ws_writer_finish(ws_writer *writer, ws_view *view, ws_error *error) {
    context_reset(&writer->finished);
    return api_try(&writer->finished, run_finish, &(WriterCall){writer, nullptr, view}, error);
}

static void run_convert(void *state) {
    const WriterCall *call = state;
    Context *cx = &call->writer->finished;
    const ws_vector *columns = call->argument;
    if (!type_same_layout(columns->type, call->writer->type))
        FAIL_INVALID_ARGUMENT(cx, "A writer of %s cannot convert a vector of %s.",
                              type_name(cx, call->writer->type), type_name(cx, columns->type));
    if (columns->null_count)
        FAIL_INVALID_ARGUMENT(cx, "A row cannot be null as a whole, and %" PRId64 " are.",
                              columns->null_count);

    int64_t count = columns->length;
    Bytes *rows = NEW_ARRAY(cx, Bytes, count);
    int32_t *offsets = NEW_ARRAY(cx, int32_t, count + 1);
    for (int64_t i = 0; i < count; i++) {
        rows[i] = vector_get_value(cx, columns, i).bytes;
        context_check_size(cx, offsets[i] + rows[i].size);
        offsets[i + 1] = (int32_t)(offsets[i] + rows[i].size);
    }
    uint8_t *data = context_alloc(cx, (size_t)offsets[count]);
    for (int64_t i = 0; i < count; i++)
        memcpy(data + offsets[i], rows[i].data, (size_t)rows[i].size);
    *(ws_batch *)call->result =
        (ws_batch){.count = count, .rows = {data, offsets[count], offsets, 0}};
}

ws_status ws_writer_convert(ws_writer *writer, const ws_vector *columns, ws_batch *batch,
                            ws_error *error) {
    RETURN_IF_FAILED(check_kind(writer->type, WS_STRUCT, error));
    context_reset(&writer->finished);
    return api_try(&writer->finished, run_convert, &(WriterCall){writer, columns, batch}, error);
}
