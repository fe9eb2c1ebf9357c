/* Reading stored columns: those of the stage's source, of a join's build side, and the values that
 * an earlier segment has buffered (see segment.h). Each is loaded where it is first used. */
#pragma once

#include "ir/stage/dictionary.h"
#include "ir/stage/speculation.h"
#include "plan/hash_map.h"
#include "plan/plan.h"

typedef enum StorageKind {
    STORAGE_RANGE,
    STORAGE_VECTOR,
    STORAGE_UNSAFE_ROW,
    STORAGE_WORD_ROW,
    STORAGE_MATCH_ROW,
    STORAGE_MATCH_MARK, /* the match index is a boolean: 0, 1, or 2 for NULL */
    STORAGE_BUFFER,
    STORAGE_CONSTANT,
} StorageKind;

typedef struct StoredColumn {
    StorageKind kind;
    int origin;
    ColumnProperties properties;
    int index;                   /* of its vector or field */
    int element_size;            /* in a vector; see SourceColumn */
    const RowLayout *row_layout; /* of word rows and match rows */
    int64_t buffer_offsets[3];   /* in the frame: its two words, and whether it is NULL */
    Value constant;
} StoredColumn;

typedef struct StageReader {
    const Plan *plan;
    const SourceLayout *layout;
    SpeculatedColumns speculated;
    HashMap stored; /* Column -> StoredColumn */
    DictionaryMapper *mapper;
    bool has_dictionaries;
    int level; /* of the segment that is being emitted */

    /* At level 0 */
    LLVMValueRef row;          /* the first lane's, as an i64 */
    LLVMValueRef ids, next_id; /* of a range: the lanes, and the variable that they are read from */
    Int row_addresses;         /* of UnsafeRows */
    LLVMValueRef row_pointers; /* the same in memory, all safe to read */
} StageReader;

static inline int64_t range_id(const Plan *plan, uint64_t row) {
    return (int64_t)((uint64_t)plan->range.start + (uint64_t)plan->range.step * row);
}

/* Registers the columns of the source. */
void source_init(Ir *ir, StageReader *source);

/* From now on the column is loaded, even if it has a definition. */
void source_add_column(Ir *ir, StageReader *source, const Column *column, StoredColumn stored);

/* NULL if the column is not stored. `source` may be NULL. */
const StoredColumn *source_find_column(const StageReader *source, const Column *column);

/* Before the loop of a pass. */
void source_begin(Ir *ir, StageReader *source);

/* At the top of an iteration, with all its rows active. */
void source_enter(Ir *ir, StageReader *source, LLVMValueRef row);

Lanes source_read(Ir *ir, StageReader *source, const Column *column);

/* The codes of a column that has a dictionary, as INTs. */
Lanes source_read_codes(Ir *ir, StageReader *source, const StoredColumn *stored);

/* vector_read.c: this iteration's elements of a ws_vector that is known before the loop. `first`
 * is the index of the first, as an i64. */
Lanes vector_emit_read(Ir *ir, const ws_type *type, LLVMValueRef vector, LLVMValueRef first,
                       const StoredColumn *stored);

/* gather_read.c: the same for any stored column, through frame_gather. */
Lanes gather_emit_read(Ir *ir, StageReader *source, const ws_type *type,
                       const StoredColumn *stored);
Lanes gather_emit_codes(Ir *ir, StageReader *source, const StoredColumn *stored);
