/* Evaluates an expression for every entry of a dictionary, with a small stage of its own; see
 * ir/stage/dictionary.h. The results are kept, so that all programs of a stage share them. */
#pragma once

#include "exec/compiler.h"

typedef struct CachedMapping CachedMapping;

typedef struct DictionaryEvaluator {
    DictionaryMapper base;
    Context *cx;
    const Compiler *compiler;
    int64_t row_count; /* that the stage expects, or -1 */
    LIST(CachedMapping) mappings;
} DictionaryEvaluator;

/* Allocates nothing. */
void dictionary_evaluator_init(DictionaryEvaluator *evaluator, Context *cx,
                               const Compiler *compiler);
