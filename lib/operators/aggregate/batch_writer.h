/* Generated code that fills batches (update.h). It calls batch_writer_open in the stage's loop,
 * adds the columns, and calls batch_writer_commit; and after the loop, batch_writer_flush. */
#pragma once

#include "ir/stage/word_write.h"
#include "operators/aggregate/update.h"

typedef struct BatchWriter {
    BatchLayout *layout;
    Mask mask;             /* the lanes that are appended */
    LLVMValueRef variable; /* the number of rows in the batch */
    LLVMValueRef next;     /* the frame's temporaries, advanced by that many words */
    bool has_transient_bytes;
} BatchWriter;

/* A value that is evaluated for a key or an argument. */
typedef struct Operand {
    Lanes lanes; /* the codes, if the properties have a dictionary */
    ColumnProperties properties;
} Operand;

/* The result is materialized. */
Operand operand_emit(Ir *ir, const Expr *expr);

/* Normalizes the value that `expr` gave; see rows/keys.h. */
Operand operand_normalize(Ir *ir, const Expr *expr, Operand operand);

BatchWriter batch_writer_open(Ir *ir, int table_index, Mask mask);

/* Appends integer lanes or a mask to a new column, and returns its offset. */
int64_t batch_writer_add_column(Ir *ir, BatchWriter *writer, LLVMValueRef lanes);

/* Adds a field for the operand to a format that is not finished. */
void key_format_add_operand(Context *cx, KeyFormat *format, const ws_type *type, Operand operand);

void batch_writer_add_keys(Ir *ir, BatchWriter *writer, const KeyFormat *format,
                           const Operand *operands);

/* The arguments of `call`, for Aggregate.update in the lanes of `mask`. */
void batch_writer_add_update(Ir *ir, BatchWriter *writer, int accumulator, const Expr *call,
                             const Operand *args, Mask mask);

void batch_writer_commit(Ir *ir, const BatchWriter *writer);
void batch_writer_flush(Ir *ir, const BatchWriter *writer);
