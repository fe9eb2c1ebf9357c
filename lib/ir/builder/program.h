/* What emitting leaves behind besides the IR: the tables that its code indexes while it runs. The
 * IR holds no address of this process, so equal IR can share machine code. */
#pragma once

#include "ir/expression/kernel.h"
#include "ir/stage/layout.h"
#include "ir/stage/speculation.h"

typedef struct Frame Frame;
typedef struct Segment Segment;

enum { MAX_COPIED_BITS = 4096 };

/* Handles source rows from `begin` up to `end`. They fill whole iterations, or else less than one,
 * so that the loop needs no test for a tail. */
typedef void Pass(Frame *frame, uint64_t begin, uint64_t end);

typedef struct Symbol {
    const char *name;
    AnyFunction *address;
} Symbol;

typedef struct Failure {
    int position;
    const char *error_class, *message;
} Failure;

typedef struct KernelSite {
    const Expr *expr;
    Kernel *kernel;
    const Value *args; /* with the constant ones filled in */
    uint64_t constant_args;
    LIST(int) varying_args;
    int64_t stream_offset;
} KernelSite;

typedef struct StreamSite {
    const StreamKind *kind;
    int64_t seed;
    int64_t offset; /* in the frame's state */
} StreamSite;

/* Takes the rows that a loop has buffered, and passes them on with segment_call_pass. */
typedef void SegmentHandler(Frame *frame, Segment *segment);

/* See ir/stage/segment.h. */
typedef struct SegmentSite {
    SegmentHandler *handler;
    const void *argument;
    bool keeps_every_row;
    int64_t
        row_indexes; /* otherwise, the offset of the buffered rows' indexes in the loop's input */
} SegmentSite;

typedef enum GatherKind {
    GATHER_INDEXES,
    GATHER_VECTOR_DATA,
    GATHER_VECTOR_NULLS,
    GATHER_VECTOR_TEXT,     /* addresses and sizes */
    GATHER_DICTIONARY_TEXT, /* the same, from the codes that another site has gathered */
    GATHER_VALUES,          /* both words of each Value, and whether it is NULL */
    GATHER_WORD_ROWS,
    GATHER_MATCH_ROWS,
    GATHER_BUFFER,
} GatherKind;

/* See ir/stage/gather.h. Sizes and offsets are in bytes. */
typedef struct GatherSite {
    GatherKind kind;
    int level, origin, column_index;
    int64_t offset, stride; /* of the input's elements */
    int input_size, output_size;
    int64_t outputs[3]; /* in the frame */
    bool is_padded;
    const Dictionary *dictionary;
    const ws_type *schema; /* if the values are in UnsafeRows */
} GatherSite;

/* A pass is compiled by LLVM, or else interpreted. */
typedef struct PassInfo {
    const char *name;
    int width;
    int64_t instruction_count; /* of its IR */
    bool is_interpreted;
    Pass *code;
    const struct Bytecode *bytecode;
} PassInfo;

/* A bit for each pass. The last one stands for all later passes too. */
typedef uint64_t PassSet;
constexpr PassSet ALL_PASSES = UINT64_MAX;

static inline PassSet get_pass_bit(int pass_index) {
    return (PassSet)1 << min64(pass_index, 63);
}

typedef struct Program {
    const Settings *settings;
    LLVMModuleRef module; /* until it is compiled */
    int max_live_values;  /* the most varying values that one call or row takes at once */
    LIST(Symbol) symbols;
    LIST(PassInfo) passes; /* a batch goes through each in order */
    void (*interpret)(Frame *frame, int pass_index, uint64_t begin, uint64_t end);

    LIST(const void *) data;
    LIST(Failure) failures;
    LIST(KernelSite) kernels;
    LIST(StreamSite) streams;
    LIST(SegmentSite) segments; /* with any, only the first pass reads the source */
    LIST(GatherSite) gathers;
    LIST(int) last_load_levels; /* by origin: the last segment that gathers through it */
    int64_t temporaries_size, arrays_size, state_size;

    bool is_sequential; /* a row's random values depend on the rows before it in its partition */
    Speculation speculation;
    bool is_speculative; /* whether any of the code relies on that */
    bool is_expanding; /* it calls frame_make_room, as its output may have more rows than its input
                        */
    bool needs_single_rows;
    bool copies_bitmaps; /* then a pass takes at most MAX_COPIED_BITS rows */
} Program;
