/* What the string functions share: type rules, and operations on strings in lanes. */
#pragma once

#include "binder/bind.h"
#include "functions/conversion/fragments.h"
#include "value/utf8.h"

/* Binding */

/* Leaves every `step`th argument from `first` on as binary if all of those are, and otherwise casts
 * them to strings. Returns their type. */
const ws_type *bind_text_arguments(Binder *binder, Expr *call, int first, int step);

/* Kernels. Positions count the bytes of binary and the characters of strings. */

static inline Value text_empty(void) {
    return value_bytes(bytes_of(""));
}

static inline int64_t text_length(const ws_type *type, Bytes text) {
    return type->kind == WS_BINARY ? text.size : utf8_length(text);
}

static inline int64_t text_skip(const ws_type *type, Bytes text, int64_t offset, int64_t count) {
    return type->kind == WS_BINARY ? min64(offset + count, text.size)
                                   : utf8_skip(text, offset, count);
}

/* Room for a result; fails at once past the size of a value. */
static inline uint8_t *text_alloc(Context *cx, int64_t size) {
    if (size > MAX_VALUE_SIZE)
        context_check_size(cx, size);
    return context_alloc(cx, (size_t)size);
}

/* Returns the end of the copy. */
static inline uint8_t *text_put(uint8_t *out, Bytes text) {
    if (text.size)
        memcpy(out, text.data, (size_t)text.size);
    return out + text.size;
}

typedef enum TextSides { TEXT_START = 1, TEXT_END = 2, TEXT_BOTH = 3 } TextSides;

Bytes text_trim_spaces(Bytes text, TextSides sides);

/* Emitters */

/* Whether positions are offsets, as they are in binary and ASCII. */
static inline bool text_counts_bytes(Lanes text) {
    return text.is_ascii || text.type->kind == WS_BINARY;
}

/* Whether the value is one constant other than NULL. */
bool text_as_constant(Ir *ir, Lanes text, Bytes *constant);

Lanes text_constant(Ir *ir, const ws_type *type, Bytes text);

/* `size` bytes from an offset, which must lie within a materialized value. */
Lanes text_slice(Ir *ir, Lanes text, Int offset, Int size);
Lanes text_from(Ir *ir, Lanes text, Int offset); /* to the end */
Lanes text_assume_size(Ir *ir, Lanes text, int64_t min, int64_t max);

/* As fragments_add, for a value that may have any number of fragments. */
void text_add(Fragments *fragments, Lanes text, Mask shown);
Lanes text_finish(Fragments *fragments, const ws_type *type);

/* Whether a materialized value starts, or ends, with these few bytes. */
enum { MAX_AFFIX_IN_LANES = 32 };
Mask text_has_affix(Ir *ir, Lanes text, Bytes affix, TextSides side);

/* Whether generated code can read this materialized value a register at a time. */
static inline bool text_can_scan(const Ir *ir, Lanes text) {
    return !ir->is_unoptimized && text.is_padded && !text.constant;
}

/* Whether text_find can take this materialized value and this needle. */
bool text_can_find(const Ir *ir, Lanes text, Bytes needle);

/* The offset of the needle's first occurrence, which means nothing outside `*is_found`. */
Int text_find(Ir *ir, Lanes text, Bytes needle, Mask *is_found);

/* Whether text_replace can take these. It ignores a lane of over MAX_REPLACED_SIZE bytes. */
enum { MAX_REPLACED_SIZE = 4096 };
bool text_can_replace(const Ir *ir, Lanes text, Bytes needle, Bytes replacement);
Lanes text_replace(Ir *ir, Lanes text, Bytes needle, Bytes replacement);

/* These call the overload's kernel, on arguments that may be unmaterialized, and keep what is known
 * of its result for the functions and sinks that follow. */

Lanes emit_kernel(Ir *ir, const Expr *call, const Lanes *args);

/* A number from 0 to `max`. */
Lanes emit_bounded_kernel(Ir *ir, const Expr *call, const Lanes *args, int64_t max);

/* ASCII in the arena. */
Lanes emit_ascii_kernel(Ir *ir, const Expr *call, const Lanes *args);

/* Text that is ASCII if all string arguments are. */
Lanes emit_text_kernel(Ir *ir, const Expr *call, const Lanes *args);

/* Text that points into the first argument. */
Lanes emit_slice_kernel(Ir *ir, const Expr *call, const Lanes *args);
