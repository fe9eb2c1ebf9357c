/* Values as the words of a word row (row/word_row.h), for sinks and buffers. */
#pragma once

#include "ir/stage/layout.h"
#include "ir/values/lanes.h"
#include "plan/expr.h"

typedef struct FieldWords {
    LLVMValueRef words[2]; /* i64 lanes, zero where it is NULL; an inline type has only the first */
    Mask nulls;
    ColumnProperties properties;
} FieldWords;

/* Evaluates an expression for the active lanes. Bytes that would not last are copied to `arena`, a
 * pointer to a Context. With a NULL arena they are valid only in this iteration. */
FieldWords ir_emit_field(Ir *ir, const Expr *expr, LLVMValueRef arena);

/* Whether the expression's bytes last as long as the execution. */
bool ir_is_persistent(const Ir *ir, const Expr *expr);

/* As ir_emit_field, for a value that is evaluated already. */
FieldWords lanes_to_field(Ir *ir, Lanes value, LLVMValueRef arena);

/* The words of a row of these fields, layout->word_count in all. */
LLVMValueRef *ir_assemble_word_row(Ir *ir, const RowLayout *layout, const FieldWords *fields);
