/* The memory that a stage fills with one batch. */
#pragma once

#include "exec/pipeline.h"

/* What the batches of a stage look like. */
typedef struct OutputShape {
    ws_format format;
    const ws_type *storage; /* the type of the vector that the sink appends to */
    int64_t row_size;       /* of UnsafeRows that all have one; otherwise 0 */
    int64_t min_row_bytes;
} OutputShape;

typedef struct Output {
    Chunk chunk;
    const OutputShape *shape;
    ws_vector *vector; /* made on first use; its owner frees it, or gives it away */
} Output;

static inline bool format_is_text(ws_format format) {
    return format == WS_CSV || format == WS_JSONL;
}

OutputShape output_get_shape(const ws_type *schema, ws_format format);

/* Empties it, and makes room for `rows` rows. */
void output_start(Context *cx, Output *output, int64_t rows);

/* Keeps the rows, and returns how many there is room for, at least `rows`. */
int64_t output_reserve(Context *cx, Output *output, int64_t rows);

/* Exchanges the contents of two started outputs of one shape. Their vectors stay where they are. */
void output_swap_buffers(Output *a, Output *b);

/* Fills in the chunk, once the sink has written `count` rows. */
void output_finish(Output *output, int64_t count);

/* The same, dropping whatever was written after them. */
void output_truncate(Output *output, int64_t count);

int64_t output_get_bytes(const Output *output);
