/* Keys are compared a word at a time for all pairs, in loops that have no branch to mispredict, so
 * that the cache misses of many pairs overlap. */
#include "operators/join/pairs.h"

enum { PREFETCH_DISTANCE = 16 };

/* A probe row's word is `words[position] & mask`, or 0 if `words` is NULL. */
ALWAYS_INLINE void keep_equal_words(PairBuffer *pairs, const JoinTable *table, int word_index,
                                    const uint64_t *words, uint64_t mask, bool prefetches) {
    const uint64_t *rows = table->rows + word_index;
    int64_t stride = table->layout->word_count, count = 0, last = pairs->count - 1;
    for (int64_t i = 0; i <= last; i++) {
        if (prefetches)
            __builtin_prefetch(rows + pairs->matches[min64(i + PREFETCH_DISTANCE, last)] * stride);
        int32_t position = pairs->positions[i], match = pairs->matches[i];
        pairs->positions[count] = position;
        pairs->matches[count] = match;
        count += !((rows[match * stride] ^ (words ? words[position] : 0)) & mask);
    }
    pairs->count = (int)count;
}

static void keep_equal_bytes(PairBuffer *pairs, const JoinTable *table, int word_index,
                             const uint64_t *const *keys) {
    const uint64_t *rows = table->rows + word_index, *addresses = keys[word_index],
                   *sizes = keys[word_index + 1];
    int64_t stride = table->layout->word_count, count = 0, last = pairs->count - 1;
    for (int64_t i = 0; i <= last; i++) {
        const uint64_t *later = rows + pairs->matches[min64(i + PREFETCH_DISTANCE, last)] * stride;
        Bytes later_bytes = words_get_bytes(later[0], later[1]);
        __builtin_prefetch(later_bytes.data);
        __builtin_prefetch(later_bytes.size ? later_bytes.data + later_bytes.size - 1 : nullptr);
        int32_t position = pairs->positions[i], match = pairs->matches[i];
        pairs->positions[count] = position;
        pairs->matches[count] = match;
        count += key_bytes_equal(words_get_bytes(rows[match * stride], rows[match * stride + 1]),
                                 words_get_bytes(addresses[position], sizes[position]));
    }
    pairs->count = (int)count;
}

FOR_EACH_CPU("arch=x86-64-v3")
void pairs_keep_equal_keys(PairBuffer *pairs, const JoinTable *table, const uint64_t *const *keys,
                           const uint64_t *hashes) {
    const RowLayout *layout = table->layout;
    if (table->tag_mask)
        keep_equal_words(pairs, table, layout->null_word_count - 1, hashes, table->tag_mask, true);
    for (const RowField *field = layout->fields.items;
         field < layout->fields.items + table->key_count; field++) {
        int index = field->word_index;
        if (type_is_bytes(field->type))
            keep_equal_bytes(pairs, table, index, keys);
        else if (index == layout->null_word_count && !table->tag_mask)
            keep_equal_words(pairs, table, index, keys[index], UINT64_MAX, true);
        else
            keep_equal_words(pairs, table, index, keys[index], UINT64_MAX, false);
        if (!type_is_bytes(field->type) && !type_is_inline(field->type))
            keep_equal_words(pairs, table, index + 1, keys[index + 1], UINT64_MAX, false);
    }
    /* No row of a bucket has a NULL that must not match, so comparing the null bits decides the
     * NULL keys. */
    for (int i = 0; 64 * i < table->key_count; i++)
        if (keys[i] || table->key_null_masks[i] != table->strict_null_masks[i])
            keep_equal_words(pairs, table, i, keys[i], table->key_null_masks[i], false);
}
