/* The characters of a string, for looking up the first position of each. */
#pragma once

#include "ir/expression/kernel.h"
#include "value/utf8.h"

enum { ASCII_COUNT = 128 };

/* A character's bytes as one number, which tells apart invalid ones too. */
static inline uint32_t get_character_key(Bytes text, int64_t offset) {
    uint32_t key = text.data[offset];
    for (int64_t end = key < ASCII_COUNT ? offset : utf8_next(text, offset); ++offset < end;)
        key = key << 8 | text.data[offset];
    return key;
}

typedef struct Alphabet Alphabet;

Preparer alphabet_prepare;

/* The first position, from 1, of the character at an offset of the text; 0 if it has none. */
int32_t alphabet_find_position(const Alphabet *alphabet, Bytes text, int64_t offset);
