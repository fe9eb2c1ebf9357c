/* The interpreter's instruction set.
 *
 * Each pass has a register file in the Frame's temporaries, which starts with its constants. An
 * operand is a byte offset into that file. A scalar of up to 64 bits is a word, zero-extended, and
 * so is a mask of up to 64 lanes. Words have opcodes of their own; all other values are arrays,
 * which the precompiled loops of loops.h process. */
#pragma once

#include "ir/builder/builder.h"
#include "jit/interpreter/loops.h"

enum { MAX_INTEGER_ARGUMENTS = 12, MAX_DOUBLE_ARGUMENTS = 4 };

/* In the comments, "address" is a + b * count + immediate. */
// clang-format off
#define OPCODES(X)                                                                                 \
    /* On words of 64 - count bits. The result is ANDed with `immediate`. */                       \
    X(ADD) X(SUB) X(MUL) X(AND) X(OR) X(XOR) X(SHL) X(LSHR) X(ASHR) X(CTPOP) X(CTTZ)               \
    X(UMIN) X(UMAX) X(SMIN) X(SMAX) X(EQ) X(NE) X(ULT) X(ULE) X(SLT) X(SLE)                        \
    X(MOVE) X(SIGN_EXTEND)                                                                         \
    X(FADD) X(FSUB) X(FMUL)                        /* on doubles */                                \
    X(SELECT)                                      /* c ? a : b */                                 \
    X(ADDRESS)                                     /* the address itself */                        \
    X(LOAD_8) X(LOAD_16) X(LOAD_32) X(LOAD_64)     /* from the address */                          \
    X(LOAD_BYTES)                                  /* c bytes from the address */                  \
    X(COPY)                                        /* `count` bytes of a, from byte `immediate` */ \
    X(LOOP)                                        /* calls `loop` on `count` lanes */             \
    /* The rest have side effects. */                                                              \
    X(STORE_8) X(STORE_16) X(STORE_32) X(STORE_64) /* c to the address */                          \
    X(ADD_TO_MEMORY) X(FADD_TO_MEMORY)             /* c to the 64 bits at the address */           \
    X(STORE_BYTES)                                 /* `count` bytes of c to a + immediate */       \
    X(STORE_LOOP)                                  /* as LOOP */                                   \
    X(MEMMOVE) X(MEMSET) X(PREFETCH)                                                               \
    X(ARGUMENT) X(DOUBLE_ARGUMENT)                 /* a is argument `count` of the next call */    \
    X(CALL) X(CALL_FOR_DOUBLE)                     /* calls `function` */                          \
    X(JUMP) X(JUMP_IF) X(JUMP_UNLESS)              /* to instruction `count`, depending on a */    \
    X(NEXT_LANE)    /* as JUMP_UNLESS; otherwise clears a's lowest bit and yields its index */     \
    X(RETURN)
// clang-format on

#define OPCODE_ENUMERATOR(name) OP_##name,
typedef enum Opcode {
    OPCODES(OPCODE_ENUMERATOR) OP_LABEL, /* starts basic block `count`; only during translation */
    OP_FIRST_SIDE_EFFECT = OP_STORE_8
} Opcode;

typedef struct Instruction {
    Opcode opcode;
    uint32_t count;
    uint32_t result, a, b, c;
    union {
        uint64_t immediate;
        LaneLoop *loop;
        AnyFunction *function;
    };
} Instruction;

/* One pass. Its parameters are the first words of its register file after the constants. */
typedef struct Bytecode {
    const Instruction *instructions;
    Bytes constants;          /* the first word is 1, which marks a register file as initialized */
    int64_t registers_offset; /* in the Frame's temporaries */
} Bytecode;

struct Frame;
void bytecode_run_pass(struct Frame *frame, int pass_index, uint64_t begin, uint64_t end);
