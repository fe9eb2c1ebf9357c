/* A hash table from the keys of JSON objects to field indexes. It starts zeroed. */
#pragma once

#include "text/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct NameSlot {
    ws_bytes name; /* `data` is NULL in an empty slot */
    int index;
} NameSlot;

typedef struct NameIndex {
    NameSlot *slots;
    int count, capacity;
    uint64_t
        size_mask; /* has bit `size % 64` of each name, to reject most others without hashing */
} NameIndex;

/* Gives a new name the index `count`. The name must outlive the table. False when out of memory. */
bool name_index_add(NameIndex *table, ws_bytes name, const ws_allocator *allocator);

static inline NameSlot *name_index_probe(const NameIndex *table, ws_bytes name) {
    for (uint64_t hash = XXH3_64bits(name.data, (size_t)name.size);; hash++) {
        NameSlot *slot = &table->slots[hash & (uint64_t)(table->capacity - 1)];
        if (!slot->name.data || are_equal(slot->name, name))
            return slot;
    }
}

/* -1 for an unknown name. */
static inline int name_index_find(const NameIndex *table, ws_bytes name) {
    return table->size_mask >> name.size % 64 & 1 ? name_index_probe(table, name)->index : -1;
}
