/* Keys as words that are equal exactly when Spark takes the values for equal, in GROUP BY,
 * DISTINCT, PARTITION BY and joins alike. */
#pragma once

#include "ir/stage/word_write.h"
#include "vector/bits.h"

/* As ir_emit_field, with one zero, one NaN, maps in the order of their keys, and clean padding. */
FieldWords ir_emit_key_field(Ir *ir, const Expr *key, LLVMValueRef arena);

/* The same for a value that is evaluated already. `expr` gives a position for errors. */
Lanes lanes_normalize_key(Ir *ir, const Expr *expr, Lanes value);

/* Whether that can change a value of the type. */
static inline bool type_needs_normalizing(const ws_type *type) {
    return type_is_real(type) || type_is_nested(type);
}

/* Word w of the key of row i is words[w][i * stride]; `words` is indexed as a word row is. A null
 * word that is NULL is zero. */
typedef struct KeyColumns {
    const uint64_t *const *words;
    int64_t stride;
} KeyColumns;

/* Hashes the first `key_count` fields of `count` rows. */
void keys_hash(const RowLayout *layout, int key_count, KeyColumns keys, int count,
               uint64_t *hashes);

constexpr uint64_t HASH_MULTIPLIER = 0x9E3779B97F4A7C15;

/* Both halves of the result are well mixed. */
static inline uint64_t hash_key_word(uint64_t hash, uint64_t word) {
    UInt128 product = (UInt128)(hash ^ word) * HASH_MULTIPLIER;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Keys of 4 to 32 bytes are read as eight overlapping parts, so that no branch depends on the size.
 */
enum { KEY_PART_SIZE = 4, KEY_PART_COUNT = 8 };

static inline bool is_short_key(Bytes key) {
    return key.size >= KEY_PART_SIZE && key.size <= (int64_t)KEY_PART_SIZE * KEY_PART_COUNT;
}

ALWAYS_INLINE uint64_t load_key_part(Bytes key, int64_t index) {
    uint32_t part;
    memcpy(&part, key.data + min64(index * KEY_PART_SIZE, key.size - KEY_PART_SIZE), sizeof part);
    return part;
}

uint64_t hash_any_bytes(Bytes key);

ALWAYS_INLINE uint64_t hash_key_bytes(uint64_t hash, Bytes key) {
    if (!is_short_key(key))
        return hash_key_word(hash, hash_any_bytes(key));
    hash += (uint64_t)key.size * HASH_MULTIPLIER;
#pragma GCC unroll 4
    for (int i = 0; i < KEY_PART_COUNT; i += 2)
        hash = hash_key_word(hash, load_key_part(key, i) | load_key_part(key, i + 1) << 32);
    return hash;
}

/* As bytes_equal, without a call for the sizes that most keys have. */
ALWAYS_INLINE bool key_bytes_equal(Bytes a, Bytes b) {
    if (a.size != b.size)
        return false;
    if (a.size && a.size < KEY_PART_SIZE)
        return (a.data[0] == b.data[0]) & (a.data[a.size / 2] == b.data[a.size / 2]) &
               (a.data[a.size - 1] == b.data[a.size - 1]);
    if (!is_short_key(a))
        return bytes_equal(a, b);
    uint64_t difference = 0;
#pragma GCC unroll 8
    for (int i = 0; i < KEY_PART_COUNT; i++)
        difference |= load_key_part(a, i) ^ load_key_part((Bytes){b.data, a.size}, i);
    return !difference;
}
