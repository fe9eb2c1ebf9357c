#include "json/name_index.h"

static bool grow_table(NameIndex *table, const ws_allocator *allocator) {
    NameIndex grown = *table;
    grown.slots = nullptr;
    grown.capacity = table->capacity ? 2 * table->capacity : 8;
    if (!resize_block(allocator, (void *)&grown.slots, grown.capacity * (int64_t)sizeof(NameSlot)))
        return false;
    for (int i = 0; i < grown.capacity; i++)
        grown.slots[i] = (NameSlot){.index = -1};
    for (int i = 0; i < table->capacity; i++)
        if (table->slots[i].name.data)
            *name_index_probe(&grown, table->slots[i].name) = table->slots[i];
    release_block(allocator, table->slots);
    *table = grown;
    return true;
}

bool name_index_add(NameIndex *table, ws_bytes name, const ws_allocator *allocator) {
    if (4 * table->count >= table->capacity && !grow_table(table, allocator))
        return false;
    *name_index_probe(table, name) = (NameSlot){name, table->count++};
    table->size_mask |= UINT64_C(1) << name.size % 64;
    return true;
}
