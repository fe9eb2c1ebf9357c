/* One thread's groups, or the entries of a DISTINCT set. A row is a key (keys.h) and then states,
 * which start as zero. The table finds keys in the cheapest of three ways that the input allows:
 *
 * - Sorted. While one-word keys ascend, a key is either the last row's or new, so rows are appended
 *   without any index. Every such table starts in this mode.
 * - Hashed. Open addressing, with hashes in the slots, so that growing and merging read no rows. A
 *   batch's slots and rows are prefetched before they are compared. A run of equal keys is
 *   looked up once.
 * - Direct. Once there have been enough lookups to amortize the array, packed keys index an array
 *   of states, or a bitmap if there are no states. group_table_finish turns that into sorted
 *   rows. */
#pragma once

#include "exec/execution.h"
#include "operators/aggregate/keys.h"
#include "storage/row_container.h"

typedef struct GroupTable {
    const KeyFormat *keys;
    int state_word_count, word_count;
    const Execution *execution;
    Context *cx;
    /* The last bytes of a row are for those of its key. Any that do not fit are in `cx`. */
    int inline_size;

    /* Rows are numbered, and lie in blocks of 1 << block_shift. */
    int64_t row_count;
    LIST(uint64_t *) blocks;
    int block_shift;
    RowContainer pages;

    /* A slot is 0, or a hash in the upper half and a row's index plus one in the lower. The upper
     * bits of the hash choose the slot. NULL while the table is sorted. */
    uint64_t *slots;
    int64_t slot_count;
    uint64_t *new_slots; /* while the index grows, which may be cancelled */

    uint64_t *array;
    int64_t array_word_count; /* 0 if the table may not be direct */
    int64_t lookup_count;

    bool *is_duplicate; /* by row, if tables have been merged; see merge.h */
} GroupTable;

/* With `allows_array`, a group's states must not all be zero once it has been updated. */
GroupTable *group_table_create(Context *cx, const Execution *execution, const KeyFormat *keys,
                               int state_word_count, bool allows_array);

/* Whether an array for these keys and states is small enough. */
bool group_table_can_use_array(const Settings *settings, const KeyFormat *keys,
                               int state_word_count);

/* Frees the rows and the index, and leaves the table empty. */
void group_table_clear(GroupTable *table);

/* Adds the keys that are new, and sets each key's states, which may move at the next call. */
void group_table_find(GroupTable *table, const WordColumn *keys, int count, uint64_t **states);

/* The bytes of the index or array that group_table_find may allocate for these keys. */
int64_t group_table_predict_growth(const GroupTable *table, const WordColumn *keys, int count);

/* Makes sure that all groups are rows. */
void group_table_finish(GroupTable *table);

/* Makes a sorted table hashed. */
void group_table_build_index(GroupTable *table);
void group_table_free_index(GroupTable *table);

static inline uint64_t *group_table_get_row(const GroupTable *table, int64_t index) {
    return table->blocks.items[index >> table->block_shift] +
           (index & ((INT64_C(1) << table->block_shift) - 1)) * table->word_count;
}

/* Lists the rows among `count` from index `first` that are not duplicates, and returns how many. */
int group_table_list_rows(const GroupTable *table, int64_t first, int count, uint64_t **rows);

static inline uint32_t slot_get_hash(uint64_t slot) {
    return (uint32_t)(slot >> 32);
}

static inline int64_t slot_get_row_index(uint64_t slot) {
    return (int64_t)(uint32_t)slot - 1;
}

/* Of `count` equal ranges of hashes, the one that holds `hash`. */
static inline int64_t hash_get_range_index(uint32_t hash, int64_t count) {
    return (int64_t)((uint64_t)hash * (uint64_t)count >> 32);
}
