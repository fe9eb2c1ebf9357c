/* Allocates an output's vector, and describes its contents as a ws_batch. */
#include "exec/output.h"

#include "ir/stage/stage.h"

OutputShape output_get_shape(const ws_type *schema, ws_format format) {
    OutputShape shape = {.format = format, .storage = schema, .min_row_bytes = 1};
    if (format == WS_ROWS)
        shape.row_size = fixed_row_size(schema);
    if (format == WS_ROWS || format_is_text(format))
        shape.storage = shape.row_size ? TYPE(BIGINT) : TYPE(BINARY);
    for (int i = 0; i < schema->field_count; i++)
        shape.min_row_bytes += format == WS_ROWS ? 8 : vector_element_size(type_child(schema, i));
    return shape;
}

static int64_t count_elements(const Output *output, int64_t rows) {
    return output->shape->row_size ? rows * (output->shape->row_size / 8) : rows;
}

int64_t output_reserve(Context *cx, Output *output, int64_t rows) {
    /* The sink stores rows of one size a whole register of rows at a time. */
    int64_t spare_rows = output->shape->row_size ? MAX_WIDTH : 0;
    vector_ensure(cx, output->vector, count_elements(output, rows + spare_rows));
    return output->vector->capacity / count_elements(output, 1) - spare_rows;
}

void output_start(Context *cx, Output *output, int64_t rows) {
    if (!output->vector)
        output->vector =
            vector_create(cx, &cx->allocator, output->shape->storage, count_elements(output, rows));
    ws_vector_reset(output->vector);
    output_reserve(cx, output, rows);
}

/* The members that tie a vector into its tree. */
static void copy_links(ws_vector *to, const ws_vector *from) {
    to->type = from->type;
    to->children = from->children;
    to->parent = from->parent;
    to->allocator = from->allocator;
}

static void swap_buffers(ws_vector *a, ws_vector *b) {
    ws_vector old_a = *a, old_b = *b;
    *a = old_b;
    *b = old_a;
    copy_links(a, &old_a);
    copy_links(b, &old_b);
    for (int i = 0; i < a->child_count; i++)
        swap_buffers(&a->children[i], &b->children[i]);
}

void output_swap_buffers(Output *a, Output *b) {
    swap_buffers(a->vector, b->vector);
}

void output_finish(Output *output, int64_t count) {
    const OutputShape *shape = output->shape;
    ws_vector *vector = output->vector;
    ws_batch *batch = &output->chunk.batch;
    vector->length = count_elements(output, count);
    output->chunk.end = batch->count = count;
    if (shape->storage->kind == WS_STRUCT) {
        batch->columns = vector;
    } else if (shape->row_size) {
        batch->rows =
            (ws_rows){vector->data, count * shape->row_size, nullptr, (int32_t)shape->row_size};
    } else {
        Bytes bytes = {vector->children[0].data, vector->children[0].length};
        if (shape->format == WS_ROWS)
            batch->rows = (ws_rows){bytes.data, bytes.size, vector->data, 0};
        else
            batch->text = bytes;
    }
}

void output_truncate(Output *output, int64_t count) {
    vector_truncate(output->vector, count_elements(output, count));
    output_finish(output, count);
}

int64_t output_get_bytes(const Output *output) {
    return vector_get_byte_count(output->vector);
}
