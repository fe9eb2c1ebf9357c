/* A hash table from strings to their codes. */
#include "storage/dictionary_builder.h"

#include <xxhash.h>

/* The slot of the text, or the empty one where it belongs. */
static int32_t *find_slot(const DictionaryBuilder *builder, Bytes text) {
    for (uint64_t index = XXH3_64bits(text.data, (size_t)text.size);; index++) {
        int32_t *slot = &builder->slots[index & (uint64_t)(builder->slot_count - 1)];
        if (!*slot || bytes_equal(builder->entries.items[*slot - 1], text))
            return slot;
    }
}

static void grow_slots(DictionaryBuilder *builder) {
    int64_t slot_count = max64(4 * builder->slot_count, 64);
    builder->slots = NEW_ARRAY(builder->cx, int32_t, slot_count);
    builder->slot_count = slot_count;
    for (int32_t code = 0; code < builder->entries.count; code++)
        *find_slot(builder, builder->entries.items[code]) = code + 1;
}

int32_t dictionary_builder_add(DictionaryBuilder *builder, Bytes text) {
    if (2 * (int64_t)builder->entries.count >= builder->slot_count)
        grow_slots(builder);
    int32_t *slot = find_slot(builder, text);
    if (!*slot) {
        text.data = context_copy(builder->cx, text.data, (size_t)text.size);
        LIST_ADD(builder->cx, &builder->entries, text);
        *slot = builder->entries.count;
    }
    return *slot - 1;
}

const Dictionary *dictionary_builder_snapshot(const DictionaryBuilder *builder,
                                              const void *identity) {
    static const Bytes no_entries[1];
    Dictionary dictionary = {builder->entries.count ? builder->entries.items : no_entries,
                             builder->entries.count, identity};
    return context_copy(builder->cx, &dictionary, sizeof dictionary);
}
