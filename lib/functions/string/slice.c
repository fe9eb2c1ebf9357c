/* Lengths, and substrings by position. On ASCII and binary they are arithmetic in lanes. */
#include "functions/string/utf8_lanes.h"

static Expr *bind_first_as_text(Binder *binder, Expr *call) {
    bind_text_arguments(binder, call, 0, 1);
    return call;
}

static Value length(Call *, const Value *args) {
    return value_integer(utf8_length(args[0].bytes));
}

static Lanes emit_octet_length(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, args[0].size);
}

static Lanes emit_length(Ir *ir, const Expr *call, const Lanes *args) {
    if (text_counts_bytes(args[0]))
        return emit_octet_length(ir, call, args);
    Lanes text = lanes_materialize(ir, args[0]);
    if (!text_can_scan(ir, text))
        return emit_bounded_kernel(ir, call, &text, text.size.max);
    CharacterIndex index = utf8_index_characters(ir, text);
    Lanes result = ir_patch_with_kernel(ir, call, lanes_integer(ir, call->type, index.length),
                                        index.is_malformed, length, &text);
    result.integer = int_assume(ir, result.integer, 0, text.size.max);
    return result;
}

static Lanes emit_bit_length(Ir *ir, const Expr *call, const Lanes *args) {
    return lanes_integer(ir, call->type, int_wrap(ir, INT_BY(multiply, args[0].size, 8), 32));
}

/* Positions 0 and 1 are both the start. One before the start still uses up some of the count. */
static Bytes cut_substring(const ws_type *type, Bytes text, int64_t position, int64_t count) {
    int64_t first = position < 0 ? text_length(type, text) + position : max64(position - 1, 0);
    count += min64(first, 0);
    int64_t start = text_skip(type, text, 0, max64(first, 0));
    bool takes_rest = count >= text.size - start;
    return bytes_slice(text, start,
                       takes_rest ? text.size : text_skip(type, text, start, max64(count, 0)));
}

static Value substring(Call *call, const Value *args) {
    return value_bytes(
        cut_substring(call->expr->type, args[0].bytes, args[1].integer, args[2].integer));
}

static Int clamp_to_size(Ir *ir, Int offset, Int size) {
    return int_min(ir, INT_BY(max, offset, 0), size);
}

/* The positions of a substring, as cut_substring computes them. */
typedef struct Span {
    Int start, count;
} Span;

static Span locate_substring(Ir *ir, const Lanes *args, Int text_length) {
    Int position = args[1].integer;
    Int first = int_select(ir, INT_IS(SLT, position, 0), int_add(ir, text_length, position),
                           INT_BY(max, INT_BY(subtract, position, 1), 0));
    Int start = clamp_to_size(ir, first, text_length);
    Int count = int_add(ir, INT_BY(max, args[2].integer, 0), INT_BY(min, first, 0));
    Int remaining = INT_BY(max, int_subtract(ir, text_length, start), 0);
    return (Span){start, clamp_to_size(ir, count, remaining)};
}

/* A substring is found in lanes if it starts in the first block, and ends there or with the text.
 * For a position from the start, the other blocks are not read, and their size bounds their length.
 */
static Lanes emit_utf8_substring(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes text = args[0], scanned = text;
    if (args[1].integer.min >= 0)
        scanned.size = INT_BY(min, text.size, UTF8_BLOCK_SIZE);
    CharacterIndex index = utf8_index_characters(ir, scanned);
    Int max_length = int_add(ir, index.length, int_subtract(ir, text.size, scanned.size));
    Span span = locate_substring(ir, args, max_length);
    Mask takes_rest = int_compare(ir, LLVMIntEQ, int_add(ir, span.start, span.count), max_length);
    Int zero = int_constant(ir, 0);

    LLVMValueRef starts = utf8_drop_starts(ir, index.starts, span.start);
    Int start = utf8_get_first_start(ir, starts);
    starts = utf8_drop_starts(ir, starts, int_select(ir, takes_rest, zero, span.count));
    Int last_found = utf8_get_first_start(ir, starts);
    Mask is_past_block = mask_and(ir, INT_IS(EQ, last_found, UTF8_BLOCK_SIZE),
                                  INT_IS(SGT, text.size, UTF8_BLOCK_SIZE));
    start = int_min(ir, start, text.size);
    Int end = int_select(ir, takes_rest, text.size, int_min(ir, last_found, text.size));
    Lanes result =
        ir_patch_with_kernel(ir, call, text_slice(ir, text, start, int_subtract(ir, end, start)),
                             mask_or(ir, index.is_malformed, is_past_block), substring, args);
    result.is_padded = true;
    return text_assume_size(ir, result, 0, text.size.max);
}

static Lanes emit_substring(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes text = args[0];
    if (text_counts_bytes(text)) {
        Span span = locate_substring(ir, args, text.size);
        return text_slice(ir, text, span.start, span.count);
    }
    Lanes result =
        (text_can_scan(ir, text) ? emit_utf8_substring : emit_slice_kernel)(ir, call, args);
    return text_assume_size(ir, result, 0, UTF8_MAX_SIZE * max64(args[2].integer.max, 0));
}

/* From the smallest INT, even the largest count ends one short of the end. Spark keeps that last
 * byte of a binary, though not the last character of a string. */
static Expr *bind_substring(Binder *binder, Expr *call) {
    call->type = bind_text_arguments(binder, call, 0, call->arg_count);
    const Expr *count = call->args[2];
    if (call->type->kind == WS_BINARY && count->kind == EXPR_LITERAL &&
        count->literal.integer == INT32_MAX)
        call->args[1] = BIND_SQL(binder, "if(:1 < -2147483647, 0, :1)", call->args[1]);
    return call;
}

static Expr *bind_left(Binder *binder, Expr *call) {
    Expr *one = bind_literal(binder, TYPE(INT), value_integer(1));
    return BIND_CALL(binder, "substring", call->args[0], one, call->args[1]);
}

static Value right(Call *, const Value *args) {
    Bytes text = args[0].bytes;
    int64_t skipped = utf8_length(text) - max64(args[1].integer, 0);
    return value_bytes(bytes_slice(text, utf8_skip(text, 0, skipped), text.size));
}

static Lanes emit_right(Ir *ir, const Expr *call, const Lanes *args) {
    if (!args[0].is_ascii)
        return emit_slice_kernel(ir, call, args);
    Int size = clamp_to_size(ir, args[1].integer, args[0].size);
    return text_slice(ir, args[0], int_subtract(ir, args[0].size, size), size);
}

static Expr *bind_overlay(Binder *binder, Expr *call) {
    for (int i = 0; i < 2; i++)
        if (call->args[i]->type->kind != WS_BINARY)
            bind_argument_as(binder, call, i, TYPE(STRING));
    call->type = call->args[0]->type;
    if (call->type->kind != call->args[1]->type->kind)
        bind_fail(binder, call, "DATATYPE_MISMATCH.DATA_DIFF_TYPES",
                  "`overlay` takes two strings or two binary values, not one of each.");
    return call;
}

/* Spark works out the positions in 32 bits, and lets them wrap. */
static Value overlay(Call *call, const Value *args) {
    const ws_type *type = call->expr->type;
    Bytes text = args[0].bytes, middle = args[1].bytes;
    int64_t position = args[2].integer;
    int64_t replaced = args[3].integer >= 0 ? args[3].integer : text_length(type, middle);
    Bytes head = cut_substring(type, text, 1, (int32_t)(position - 1));
    Bytes tail = cut_substring(type, text, (int32_t)(position + replaced), INT32_MAX);
    int64_t size = head.size + middle.size + tail.size;
    uint8_t *out = text_alloc(call->cx, size);
    text_put(text_put(text_put(out, head), middle), tail);
    return value_bytes((Bytes){out, size});
}

static Value reverse(Call *call, const Value *args) {
    Bytes text = args[0].bytes;
    uint8_t *out = text_alloc(call->cx, text.size);
    for (int64_t offset = 0; offset < text.size;) {
        int64_t next = utf8_next(text, offset);
        for (uint8_t *target = out + text.size - next; offset < next; offset++)
            *target++ = text.data[offset];
    }
    return value_bytes((Bytes){out, text.size});
}

static Lanes emit_reverse(Ir *ir, const Expr *call, const Lanes *args) {
    Lanes result = emit_text_kernel(ir, call, args);
    result.size = args[0].size;
    result.is_padded = true;
    return result;
}

const Function slice_functions[] = {
    {.name = "length",
     .signature = "any -> int",
     .bind = bind_first_as_text,
     .emit = emit_length,
     .speculation = SPECULATE_ASCII,
     .kernel = length,
     .never_null = true,
     .takes_unmaterialized = true,
     .summary = "The characters in a string, or the bytes in a binary value.",
     .example = "length('naïve')"},
    {.name = "len", .alias_of = "length"},
    {.name = "char_length", .alias_of = "length"},
    {.name = "character_length", .alias_of = "length"},
    {.name = "octet_length",
     .signature = "any -> int",
     .bind = bind_first_as_text,
     .emit = emit_octet_length,
     .takes_unmaterialized = true,
     .summary = "The bytes in a string or binary value.",
     .example = "octet_length('naïve')"},
    {.name = "bit_length",
     .signature = "any -> int",
     .bind = bind_first_as_text,
     .emit = emit_bit_length,
     .takes_unmaterialized = true,
     .summary = "The bits in a string or binary value.",
     .example = "bit_length('naïve')"},
    {.name = "substring",
     .signature = "any, int, int = 2147483647 -> ?",
     .bind = bind_substring,
     .emit = emit_substring,
     .speculation = SPECULATE_ASCII,
     .kernel = substring,
     .never_null = true,
     .summary = "Up to so many characters (or bytes) from a position, which counts from 1, or from "
                "the end if negative.",
     .example = "substring('harbour', -4, 3)"},
    {.name = "substr", .alias_of = "substring"},
    {.name = "left",
     .signature = "any, int -> ?",
     .bind = bind_left,
     .summary = "The first so many characters of a string, or bytes of a binary value.",
     .example = "left('harbour', 3)"},
    {.name = "right",
     .signature = "string, int -> string",
     .emit = emit_right,
     .speculation = SPECULATE_ASCII,
     .kernel = right,
     .never_null = true,
     .summary = "The last so many characters.",
     .example = "right('harbour', 3)"},
    {.name = "overlay",
     .signature = "any, any, int, int = -1 -> ?",
     .bind = bind_overlay,
     .emit = emit_text_kernel,
     .kernel = overlay,
     .never_null = true,
     .summary = "Puts the second text over the first at a position, in place of so many characters "
                "(by default its own length).",
     .example = "overlay('2024-01-15', '12', 6)"},
    {.name = "reverse",
     .signature = "string -> string",
     .emit = emit_reverse,
     .kernel = reverse,
     .never_null = true,
     .summary = "A string's characters or an array's elements in the opposite order.",
     .example = "reverse('stressed')"},
    {},
};
