/* Gives each distinct string a code, counting from 0. Start with only `cx` set. */
#pragma once

#include "ir/stage/layout.h"

typedef struct DictionaryBuilder {
    Context *cx; /* holds copies of the strings */
    LIST(Bytes) entries;
    int32_t *slots; /* a hash table with linear probing, of codes plus 1 */
    int64_t slot_count;
} DictionaryBuilder;

int32_t dictionary_builder_add(DictionaryBuilder *builder, Bytes text);

/* The entries so far. Later additions do not change the result. */
const Dictionary *dictionary_builder_snapshot(const DictionaryBuilder *builder,
                                              const void *identity);
