/* Random strings, and numbers that tell where a row is. */
#include "functions/random/random.h"
#include "ir/expression/emit.h"
#include "value/random.h"

#include <inttypes.h>

enum { UUID_SIZE = 36, ROW_NUMBER_BITS = 33 };

/* randstr */

typedef struct Letters {
    XorShift random;
    uint64_t rows_to_skip; /* put off until their length is known */
} Letters;

static void start_letters(void *state, int64_t seed, uint64_t rows) {
    *(Letters *)state = (Letters){xorshift_seeded(seed), rows};
}

static const StreamKind letter_stream = {sizeof(Letters), start_letters, .can_skip = true};

static Expr *bind_randstr(Binder *binder, Expr *call) {
    Value length = call->args[0]->literal;
    if (length.is_null)
        call->args[0] = bind_literal(binder, TYPE(INT), value_integer(0));
    else if (length.integer < 0)
        bind_fail(binder, call, "INVALID_PARAMETER_VALUE.LENGTH",
                  "The length of `randstr` must be 0 or more, not %" PRId64 ".", length.integer);
    return bind_seed_at(binder, call, 1);
}

static Value randstr(Call *call, const Value *args) {
    static const char alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    Letters *letters = call->stream;
    int64_t length = args[0].integer;
    if (letters->rows_to_skip) {
        xorshift_skip(&letters->random, letters->rows_to_skip * (uint64_t)length);
        letters->rows_to_skip = 0;
    }
    context_check_size(call->cx, length);
    uint8_t *text = context_alloc(call->cx, (size_t)length);
    XorShift random = letters->random;
    for (int64_t i = 0; i < length; i++) {
        uint32_t bits = xorshift_bits(&random, 32);
        uint32_t magnitude = bits > INT32_MAX ? -bits : bits;
        text[i] = (uint8_t)alphabet[magnitude % (sizeof alphabet - 1)];
    }
    letters->random = random;
    return value_bytes((Bytes){text, length});
}

/* uuid */

static void start_twister(void *state, int64_t seed, uint64_t) {
    twister_seed(state, seed);
}

const StreamKind twister_stream = {sizeof(Twister), start_twister, .can_skip = false};

/* For uuid, a NULL seed is the same as none. */
static Expr *bind_uuid(Binder *binder, Expr *call) {
    const Expr *seed = call->arg_count ? call->args[0] : nullptr;
    if (!seed || seed->type->kind == WS_VOID)
        call->arg_count = 0;
    else if (seed->kind != EXPR_LITERAL ||
             (seed->type->kind != WS_INT && seed->type->kind != WS_BIGINT))
        bind_fail(binder, call, "INVALID_PARAMETER_VALUE.LONG",
                  "The seed of `uuid` must be an int or bigint literal.");
    return bind_seed_at(binder, call, 0);
}

/* The eight hexadecimal digits of a number, the first in the lowest byte. */
static uint64_t format_hex_digits(uint32_t number) {
    uint64_t nibbles = number;
    nibbles = (nibbles | nibbles << 16) & 0x0000FFFF0000FFFF;
    nibbles = (nibbles | nibbles << 8) & 0x00FF00FF00FF00FF;
    nibbles = (nibbles | nibbles << 4) & 0x0F0F0F0F0F0F0F0F;
    uint64_t ones = 0x0101010101010101, is_letter = (nibbles + 6 * ones) >> 4 & ones;
    return __builtin_bswap64(nibbles + '0' * ones + ('a' - '0' - 10) * is_letter);
}

static Value uuid(Call *call, const Value *) {
    /* Six of the bits say that it is version 4, variant 1. */
    uint64_t high = (twister_long(call->stream) & ~UINT64_C(0xF000)) | 0x4000;
    uint64_t low = (twister_long(call->stream) & UINT64_MAX >> 2) | UINT64_C(1) << 63;
    uint64_t digits[] = {
        format_hex_digits((uint32_t)(high >> 32)), format_hex_digits((uint32_t)high),
        format_hex_digits((uint32_t)(low >> 32)), format_hex_digits((uint32_t)low)};

    static const int offsets[] = {0, 4, 9, 14, 19, 24, 28, 32};
    uint8_t *text = memset(context_alloc(call->cx, UUID_SIZE), '-', UUID_SIZE);
    for (int i = 0; i < COUNT_OF(offsets); i++)
        memcpy(text + offsets[i], (const uint8_t *)digits + 4L * i, 4);
    return value_bytes((Bytes){text, UUID_SIZE});
}

/* What the kernels above return is ASCII of a known size, in the arena. */
static Lanes emit_text(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes text = ir_call_kernel(ir, call, call->function->kernel, args);
    text.nulls = mask_constant(ir, false);
    text.size = call->arg_count ? args[0].integer : int_constant(ir, UUID_SIZE);
    text.is_ascii = text.is_padded = true;
    return text;
}

/* The row's position */

static Lanes emit_partition_id(Ir *ir, const Expr *call, const Lanes *) {
    return lanes_integer(ir, call->type, ir_partition(ir));
}

static Lanes emit_increasing_id(Ir *ir, const Expr *call, const Lanes *) {
    Int first = int_shift_left(ir, ir_partition(ir), ROW_NUMBER_BITS);
    return lanes_integer(ir, call->type, int_add(ir, first, ir_rows_before(ir)));
}

const Function identifier_functions[] = {
    /* Over a scan of files, the binder substitutes a column; see binder/file_name.c. */
    {.name = "input_file_name",
     .signature = "-> string",
     .expansion = "''",
     .summary = "The URI of the file that the row comes from, or an empty string.",
     .example = "length(input_file_name())"},
    {.name = "randstr",
     .signature = "const int, any? -> string",
     .bind = bind_randstr,
     .emit = emit_text,
     .kernel = randstr,
     .stream = &letter_stream,
     .summary = "A string of this many random digits and letters, with an optional seed.",
     .example = "randstr(8, 42)"},
    {.name = "uuid",
     .signature = "any? -> string",
     .bind = bind_uuid,
     .emit = emit_text,
     .kernel = uuid,
     .stream = &twister_stream,
     .summary = "A random version 4 UUID, with an optional seed. It is not fit for secrets.",
     .example = "uuid(42)"},
    {.name = "spark_partition_id",
     .signature = "-> int",
     .emit = emit_partition_id,
     .is_volatile = true,
     .summary = "The number of the row's partition, from 0.",
     .example = "SELECT id, spark_partition_id() FROM range(0, 4, 1, 2)"},
    {.name = "monotonically_increasing_id",
     .signature = "-> bigint",
     .emit = emit_increasing_id,
     .is_volatile = true,
     .summary =
         "The row's number within its partition, plus 2^33 times the number of the partition.",
     .example = "SELECT monotonically_increasing_id() FROM range(0, 4, 1, 2)"},
    {},
};
