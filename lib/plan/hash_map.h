/* Hash tables that live in a context. They start zeroed. */
#pragma once

#include "base/context.h"

typedef struct HashSlot {
    const void *key;
    uint64_t hash;
    union {
        void *value;
        int number;
    };
} HashSlot;

typedef struct HashMap {
    HashSlot *slots;
    int count, capacity;
} HashMap;

typedef bool KeysEqual(const void *a, const void *b);

/* Each returns the key's slot, whose value is zero if the key is new. The slot is valid until the
 * next lookup. All keys of a table must be of one kind. */
HashSlot *hash_map_find(Context *cx, HashMap *table, const void *key, uint64_t hash,
                        KeysEqual *equal);
HashSlot *hash_map_find_address(Context *cx, HashMap *table, const void *key);

/* The value of a key that hash_map_find_address added, or NULL. It adds nothing. */
void *hash_map_get(const HashMap *table, const void *key);

HashSlot *hash_map_find_name(Context *cx, HashMap *table,
                             const char *name); /* in any letter case */

static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 32;
}

uint64_t hash_mix_bytes(uint64_t hash, Bytes bytes);
