/* The state of translating one LLVM function to bytecode, shared by the files of this directory.
 *
 * translate.c visits the instructions and has lower.c turn each into bytecode on virtual registers,
 * which operands.c maps LLVM values to. Then simplify.c drops dead instructions and copies, and
 * allocate.c assigns offsets in the register file. */
#pragma once

#include "ir/builder/program.h"
#include "jit/interpreter/bytecode.h"

/* An index into Translator.registers. The first ones are fixed. */
typedef uint32_t Register;
enum { ZERO_REGISTER, FIRST_PARAMETER, PARAMETER_COUNT = 3 };

typedef struct RegisterInfo {
    int size;         /* in bytes; WORD_SIZE, or else a multiple of 64 */
    int definition;   /* the instruction that computes it, or -1 */
    bool is_variable; /* an alloca, which many instructions assign */
    Bytes constant;   /* its value, if `data` is set */
    int splat_bits;   /* unless 0, each element of this size equals the word `splat_source` */
    Register splat_source;
} RegisterInfo;

enum { WORD_SIZE = 8 };

/* An LLVM type. Pointers are 64-bit integers. */
typedef struct Shape {
    int bits, lanes;
    bool is_float, is_vector;
} Shape;

typedef struct MapEntry {
    const void *key;
    uint32_t value;
} MapEntry;

typedef struct Translator {
    Context *cx; /* scratch memory */
    Context *output;
    Program *program;
    LLVMTypeRef i64;
    LIST(Instruction) code;
    LIST(RegisterInfo) registers;
    int block_count;

    /* Open addressing, from values to registers, blocks to indexes and functions to callees. */
    MapEntry *map;
    uint32_t map_count, map_capacity;
} Translator;

static inline bool shape_is_mask(Shape shape) {
    return shape.is_vector && shape.bits == 1;
}

static inline bool shape_is_word(Shape shape) {
    return (!shape.is_vector || shape.bits == 1) && shape.bits * shape.lanes <= 64;
}

static inline int shape_get_size(Shape shape) {
    return (shape.bits * shape.lanes + 7) / 8;
}

static inline Shape shape_with_bits(Shape shape, int bits) {
    return (Shape){.bits = bits, .lanes = shape.lanes, .is_vector = shape.is_vector};
}

static inline uint64_t get_low_bits(int count) {
    return UINT64_MAX >> (64 - count);
}

/* operands.c */

[[noreturn]] void fail_unsupported_ir(Translator *translator, const char *what);
uint32_t *map_find(Translator *translator, const void *key); /* NULL if absent */
void map_add(Translator *translator, const void *key, uint32_t value);

Shape get_type_shape(Translator *translator, LLVMTypeRef type);
Shape get_shape(Translator *translator, LLVMValueRef value);
int get_array_size(Shape shape);    /* of a register that a LaneLoop writes */
int get_register_size(Shape shape); /* WORD_SIZE for a word, or else the array size */

Register add_register(Translator *translator, int size);
Register add_constant(Translator *translator, const void *data, int size);
Register get_register(Translator *translator, LLVMValueRef value);
Register get_word_constant(Translator *translator, uint64_t word);

/* Appends the instruction with a new result register of `size` bytes. */
Register emit_instruction(Translator *translator, Instruction instruction, int size);
void emit_side_effect(Translator *translator, Instruction instruction);
Register emit_word(Translator *translator, Opcode opcode, int bits, Register a, Register b);

/* The instruction that computes a register, or an OP_LABEL if there is none. */
Instruction get_definition(const Translator *translator, Register value);

/* lanes.c: operations on values of any shape. `shape` is that of the first operand. */

typedef struct Operands {
    Register a, b, c;
} Operands;

Register emit_arithmetic(Translator *translator, LaneOperation operation, Shape shape,
                         Operands operands);
Register emit_reduction(Translator *translator, LaneOperation operation, Shape shape, Register a);
Register emit_comparison(Translator *translator, LaneOperation operation, bool is_inverted,
                         Shape shape, Register a, Register b);
Register emit_conversion(Translator *translator, Shape from, Shape to, bool is_signed, Register a);

/* Here `shape` is that of the result, or of `a` for MOVE_EXTRACT and MOVE_STORE_STRIDED. */
Register emit_movement(Translator *translator, Movement movement, Shape shape, Operands operands);
Register emit_shuffle(Translator *translator, Shape from, Register a, Register b, int32_t *indexes,
                      int count);

/* lower.c and calls.c. They return the register of the result. */

Register lower_operation(Translator *translator, LLVMValueRef value, LLVMOpcode opcode);
Register lower_call(Translator *translator, LLVMValueRef call);

/* An instruction whose address is `pointer`, with the arithmetic that computed it folded in. */
Instruction fold_address(Translator *translator, Opcode opcode, Register pointer);

/* simplify.c and allocate.c */

void simplify_code(Translator *translator);
Bytecode allocate_registers(Translator *translator);
