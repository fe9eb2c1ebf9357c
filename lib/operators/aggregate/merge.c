/* Merges one partition of the threads' tables: by a k-way merge if they are sorted, and otherwise
 * by matching the hashes in their slots. */
#include "operators/aggregate/merge.h"

typedef struct RowReference {
    GroupTable *table;
    int64_t index;
} RowReference;

static inline uint64_t *get_row(RowReference reference) {
    return group_table_get_row(reference.table, reference.index);
}

static void merge_duplicate(const TableMerge *merge, Context *memory, uint64_t *row,
                            RowReference duplicate) {
    const GroupFormat *format = merge->format;
    const GroupTable *table = duplicate.table;
    table->is_duplicate[duplicate.index] = true;
    for (int i = 0; table->state_word_count && i < format->sink->accumulators.count; i++) {
        StateField field = format->states[i];
        if (!field.word_count || field.is_alias)
            continue;
        Accumulation accumulation = create_accumulation(memory, format, i);
        int word_index = table->keys->word_count + field.word_index;
        format->sink->accumulators.items[i].aggregate->merge(&accumulation, row + word_index,
                                                             get_row(duplicate) + word_index);
    }
}

/* Sorted tables */

typedef struct Cursor {
    RowReference next;
    int64_t end;
} Cursor;

/* The first row from `first` up to `end` whose key is at least `key`, by exponential search. */
static int64_t find_lower_bound(const GroupTable *table, int64_t first, int64_t end, uint64_t key) {
    for (int64_t step = 1; first < end; step *= 2) {
        int64_t index = first + min64(step - 1, (end - first) / 2);
        if (*group_table_get_row(table, index) < key)
            first = index + 1;
        else
            end = index;
        step = min64(step, INT32_MAX);
    }
    return first;
}

/* The largest table's keys divide the partitions. */
static int64_t find_partition_start(const TableMerge *merge, const GroupTable *largest,
                                    const GroupTable *table, int64_t partition) {
    if (partition == 0 || partition == merge->partition_count)
        return partition ? table->row_count : 0;
    int64_t index = largest->row_count * partition / merge->partition_count;
    return find_lower_bound(table, 0, table->row_count, *group_table_get_row(largest, index));
}

/* Skips the rows that precede all other tables' next keys, or else merges the rows of the least
 * key. Returns false when fewer than two tables have rows left. */
static bool advance_cursors(const TableMerge *merge, Context *memory, Cursor *cursors) {
    Cursor *least = nullptr, *second = nullptr;
    uint64_t least_key = 0, second_key = 0;
    for (Cursor *cursor = cursors; cursor < cursors + merge->table_count; cursor++) {
        if (cursor->next.index == cursor->end)
            continue;
        uint64_t key = *get_row(cursor->next);
        if (!least || key < least_key) {
            second = least;
            second_key = least_key;
            least = cursor;
            least_key = key;
        } else if (!second || key < second_key) {
            second = cursor;
            second_key = key;
        }
    }
    if (!second)
        return false;
    for (Cursor *cursor = second; least_key == second_key && cursor < cursors + merge->table_count;
         cursor++)
        if (cursor->next.index < cursor->end && *get_row(cursor->next) == least_key) {
            merge_duplicate(merge, memory, get_row(least->next), cursor->next);
            cursor->next.index++;
        }
    least->next.index++;
    if (least_key < second_key)
        least->next.index =
            find_lower_bound(least->next.table, least->next.index, least->end, second_key);
    return true;
}

static void merge_sorted(const TableMerge *merge, int64_t partition, Context *memory,
                         Context *scratch) {
    const GroupTable *largest = merge->tables[0];
    for (int i = 1; i < merge->table_count; i++)
        if (merge->tables[i]->row_count > largest->row_count)
            largest = merge->tables[i];
    Cursor *cursors = NEW_ARRAY(scratch, Cursor, merge->table_count);
    for (int i = 0; i < merge->table_count; i++) {
        GroupTable *table = merge->tables[i];
        cursors[i] = (Cursor){{table, find_partition_start(merge, largest, table, partition)},
                              find_partition_start(merge, largest, table, partition + 1)};
    }
    while (advance_cursors(merge, memory, cursors))
        execution_check_cancelled(largest->execution, memory);
}

/* Hashed tables */

typedef struct Entry {
    uint64_t slot;
    int table_index;
    int link; /* another entry with the same hash, plus one; see find_candidates and merge_entry */
} Entry;

static inline RowReference get_reference(const TableMerge *merge, const Entry *entry) {
    return (RowReference){merge->tables[entry->table_index], slot_get_row_index(entry->slot)};
}

/* A partition's slots lie in `count` from `first`, where the last cluster has been included. */
typedef struct SlotRange {
    int64_t first, count;
} SlotRange;

static SlotRange find_slots(const TableMerge *merge, const GroupTable *table, int64_t partition) {
    int64_t first = table->slot_count * partition / merge->partition_count;
    int64_t end = table->slot_count * (partition + 1) / merge->partition_count;
    while (table->slots[end & (table->slot_count - 1)])
        end++;
    return (SlotRange){first, min64(end - first, table->slot_count)};
}

static Entry *collect_entries(const TableMerge *merge, int64_t partition, Context *scratch,
                              int *count) {
    int64_t capacity = 1;
    for (int i = 0; i < merge->table_count; i++)
        capacity += find_slots(merge, merge->tables[i], partition).count;
    Entry *entries = context_alloc(scratch, (size_t)capacity * sizeof *entries), *next = entries;
    for (int i = 0; i < merge->table_count; i++) {
        const GroupTable *table = merge->tables[i];
        SlotRange range = find_slots(merge, table, partition);
        for (int64_t index = range.first; index < range.first + range.count; index++) {
            uint64_t slot = table->slots[index & (table->slot_count - 1)];
            *next = (Entry){slot, i};
            next += (slot != 0) & (hash_get_range_index(slot_get_hash(slot),
                                                        merge->partition_count) == partition);
        }
    }
    *count = (int)(next - entries);
    return entries;
}

/* Links each entry to the first one with its hash, and lists those that are not that one. */
static int find_candidates(Entry *entries, int count, Context *scratch, int *candidates) {
    uint32_t mask = UINT32_MAX >> __builtin_clz(2 * (uint32_t)count + 1);
    int *firsts = NEW_ARRAY(scratch, int, mask + 1), candidate_count = 0;
    for (int i = 0; i < count; i++) {
        uint32_t hash = slot_get_hash(entries[i].slot), index = hash & mask;
        while (firsts[index] && slot_get_hash(entries[firsts[index] - 1].slot) != hash)
            index = (index + 1) & mask;
        entries[i].link = firsts[index];
        if (firsts[index])
            candidates[candidate_count++] = i;
        else
            firsts[index] = i + 1;
    }
    return candidate_count;
}

/* The first entry with a hash starts a list of the distinct keys that have it. */
static void merge_entry(const TableMerge *merge, Context *memory, Entry *entries, int index) {
    RowReference reference = get_reference(merge, &entries[index]);
    Entry *other = &entries[entries[index].link - 1];
    entries[index].link = 0;
    for (;; other = &entries[other->link - 1]) {
        uint64_t *row = get_row(get_reference(merge, other));
        if (keys_equal(reference.table->keys, row, get_row(reference), 1)) {
            merge_duplicate(merge, memory, row, reference);
            return;
        }
        if (!other->link) {
            other->link = index + 1;
            return;
        }
    }
}

static void merge_hashed(const TableMerge *merge, int64_t partition, Context *memory,
                         Context *scratch) {
    enum { PREFETCH_DISTANCE = 8 };
    int count;
    Entry *entries = collect_entries(merge, partition, scratch, &count);
    int *candidates = NEW_ARRAY(scratch, int, count);
    int candidate_count = find_candidates(entries, count, scratch, candidates);
    for (int i = 0; i < candidate_count; i++) {
        const Entry *ahead =
            &entries[candidates[min64(i + PREFETCH_DISTANCE, candidate_count - 1)]];
        __builtin_prefetch(get_row(get_reference(merge, ahead)));
        __builtin_prefetch(get_row(get_reference(merge, &entries[ahead->link - 1])));
        merge_entry(merge, memory, entries, candidates[i]);
    }
}

void merge_partition(const TableMerge *merge, int64_t partition, Context *memory,
                     Context *scratch) {
    (merge->tables[0]->slots ? merge_hashed : merge_sorted)(merge, partition, memory, scratch);
}
