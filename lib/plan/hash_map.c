/* Open addressing with linear probing. The capacity is a power of two, and nothing is removed. */
#include "plan/hash_map.h"

#include "sql/lexer.h"

static void grow_table(Context *cx, HashMap *table) {
    HashMap larger = {.count = table->count, .capacity = table->capacity ? 2 * table->capacity : 8};
    larger.slots = NEW_ARRAY(cx, HashSlot, larger.capacity);
    uint64_t mask = (uint64_t)larger.capacity - 1;
    for (int i = 0; i < table->capacity; i++) {
        if (!table->slots[i].key)
            continue;
        uint64_t index = table->slots[i].hash;
        while (larger.slots[index & mask].key)
            index++;
        larger.slots[index & mask] = table->slots[i];
    }
    *table = larger;
}

/* The key's slot, or the empty one that it would take. */
static HashSlot *probe_slots(const HashMap *table, const void *key, uint64_t hash,
                             KeysEqual *equal) {
    for (uint64_t index = hash;; index++) {
        HashSlot *slot = &table->slots[index & ((uint64_t)table->capacity - 1)];
        if (!slot->key || (slot->hash == hash && equal(slot->key, key)))
            return slot;
    }
}

HashSlot *hash_map_find(Context *cx, HashMap *table, const void *key, uint64_t hash,
                        KeysEqual *equal) {
    if (table->count >= table->capacity / 4 * 3)
        grow_table(cx, table);
    HashSlot *slot = probe_slots(table, key, hash, equal);
    if (!slot->key) {
        table->count++;
        slot->key = key;
        slot->hash = hash;
    }
    return slot;
}

static bool are_addresses_equal(const void *a, const void *b) {
    return a == b;
}

HashSlot *hash_map_find_address(Context *cx, HashMap *table, const void *key) {
    return hash_map_find(cx, table, key, hash_mix(0, (uintptr_t)key), are_addresses_equal);
}

void *hash_map_get(const HashMap *table, const void *key) {
    uint64_t hash = hash_mix(0, (uintptr_t)key);
    return table->count ? probe_slots(table, key, hash, are_addresses_equal)->value : nullptr;
}

static bool are_names_equal(const void *a, const void *b) {
    return names_match(a, b);
}

HashSlot *hash_map_find_name(Context *cx, HashMap *table, const char *name) {
    uint64_t hash = 0;
    for (const char *rest = name; *rest;)
        hash = hash_mix(hash, name_take_folded_letter(&rest));
    return hash_map_find(cx, table, name, hash, are_names_equal);
}

uint64_t hash_mix_bytes(uint64_t hash, Bytes bytes) {
    for (int64_t i = 0; i < bytes.size; i++)
        hash = hash_mix(hash, bytes.data[i] + 1U);
    return hash;
}
