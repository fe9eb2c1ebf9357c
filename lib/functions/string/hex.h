/* Hexadecimal digits. */
#pragma once

#include "ir/values/lanes.h"
#include "value/ascii.h"

typedef enum HexCase { HEX_LOWER = 'a', HEX_UPPER = 'A' } HexCase;

enum { MAX_HEX_DIGITS = 16 };

/* Two digits for each byte, in the arena. */
Bytes hex_encode(Context *cx, Bytes bytes, HexCase letters);

/* The same for the bytes that each lane has in `count` vectors of one type, which are
 * overwritten. */
Lanes hex_encode_lanes(Ir *ir, LLVMValueRef *words, int count, HexCase letters);

/* The digits of a number taken as unsigned, with zeros in front up to `min_digits` (1 to 16). */
Lanes hex_digits(Ir *ir, Int number, int min_digits, HexCase letters);

/* Writes an unsigned number backward from `end`, in at most 64 digits. */
Bytes radix_digits(uint64_t number, int radix, HexCase letters, uint8_t *end);
