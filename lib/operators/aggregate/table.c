/* The sorted, hashed and direct modes of a GroupTable, and the transitions between them. */
#include "operators/aggregate/table.h"

#include "base/memory.h"
#include "exec/budget.h"
#include "operators/rows/keys.h"
#include "vector/bits.h"

enum {
    BLOCK_SIZE = 16 << 10,
    MAX_ARRAY_SIZE = 512 << 20,
    MAX_SPARSE_ARRAY_SIZE = 32 << 20, /* a larger one must be within a factor of the hashed table */
    MAX_RUN_KEY_WORDS = 4,
    MIN_SLOT_COUNT = 1 << 10,
    CACHED_SLOT_COUNT = 1 << 15, /* a larger index is kept denser, and prefetched */
    CANCELLATION_INTERVAL = 1 << 18,
    MAX_INLINE_SIZE = 64,
};

/* Memory */

static void release_block(const GroupTable *table, uint64_t **block) {
    memory_release(&table->cx->allocator, *block);
    *block = nullptr;
}

void group_table_free_index(GroupTable *table) {
    release_block(table, &table->slots);
    table->slot_count = 0;
}

static void clear_rows(GroupTable *table) {
    group_table_free_index(table);
    row_container_clear(&table->pages);
    table->row_count = table->blocks.count = 0;
}

void group_table_clear(GroupTable *table) {
    clear_rows(table);
    release_block(table, &table->new_slots);
    release_block(table, &table->array);
}

static void destroy_table(void *table) {
    group_table_clear(table);
}

static int64_t compute_array_word_count(const KeyFormat *keys, int state_word_count) {
    /* The upper limit prevents overflow, and is too large even for a bitmap. */
    int64_t value_count = min64((int64_t)keys->value_count, 16 * (int64_t)MAX_ARRAY_SIZE);
    return state_word_count ? value_count * state_word_count : (value_count + 63) / 64;
}

bool group_table_can_use_array(const Settings *settings, const KeyFormat *keys,
                               int state_word_count) {
    return keys->value_count &&
           8 * compute_array_word_count(keys, state_word_count) <=
               min64(MAX_ARRAY_SIZE, settings->memory_limit / 16 / settings->threads);
}

static void set_row_size(GroupTable *table, int inline_size) {
    table->inline_size = inline_size;
    table->word_count = table->keys->word_count + table->state_word_count + inline_size / 8;
    table->block_shift = 0;
    while ((int64_t)table->word_count * 16 << table->block_shift <= BLOCK_SIZE)
        table->block_shift++;
    table->pages.word_count = table->word_count << table->block_shift;
}

GroupTable *group_table_create(Context *cx, const Execution *execution, const KeyFormat *keys,
                               int state_word_count, bool allows_array) {
    GroupTable *table = NEW(cx, GroupTable);
    *table = (GroupTable){keys, state_word_count, .execution = execution, cx};
    if (allows_array && group_table_can_use_array(execution->settings, keys, state_word_count))
        table->array_word_count = compute_array_word_count(keys, state_word_count);
    row_container_init(&table->pages, cx, 1);
    set_row_size(table, 0);
    context_defer(cx, destroy_table, table);
    return table;
}

static void check_cancelled(const GroupTable *table, int64_t step) {
    if (step % CANCELLATION_INTERVAL == 0)
        execution_check_cancelled(table->execution, table->cx);
}

/* Makes sure that there are zeroed rows for `count` more groups. */
static void reserve_rows(GroupTable *table, int count) {
    while ((int64_t)table->blocks.count << table->block_shift < table->row_count + count) {
        uint64_t *block = row_container_append(&table->pages);
        LIST_ADD(table->cx, &table->blocks, memset(block, 0, 8 * (size_t)table->pages.word_count));
    }
}

int group_table_list_rows(const GroupTable *table, int64_t first, int count, uint64_t **rows) {
    int listed_count = 0;
    for (int64_t i = first; i < first + count; i++) {
        rows[listed_count] = group_table_get_row(table, i);
        listed_count += !table->is_duplicate || !table->is_duplicate[i];
    }
    return listed_count;
}

/* Sorted */

static bool is_ascending(const GroupTable *table, const uint64_t *keys, int count) {
    bool descends = table->row_count && keys[0] < *group_table_get_row(table, table->row_count - 1);
    for (int i = 1; i < count; i++)
        descends |= keys[i] < keys[i - 1];
    return !descends;
}

/* The loop has no branch, as the lengths of runs are unpredictable. */
static void find_sorted(GroupTable *table, const uint64_t *keys, int count, uint64_t **states) {
    reserve_rows(table, count);
    const GroupTable copy = *table;
    int64_t index = table->row_count - 1;
    uint64_t previous = index < 0 ? ~keys[0] : *group_table_get_row(table, index);
    for (int i = 0; i < count; i++) {
        index += keys[i] != previous;
        uint64_t *row = group_table_get_row(&copy, index);
        row[0] = previous = keys[i];
        states[i] = row + 1;
    }
    table->row_count = index + 1;
}

/* Hashed */

static inline void insert_slot(uint64_t *slots, int64_t slot_count, uint64_t slot) {
    int64_t index = hash_get_range_index(slot_get_hash(slot), slot_count);
    while (slots[index])
        index = (index + 1) & (slot_count - 1);
    slots[index] = slot;
}

static inline uint64_t create_slot(uint64_t hash, int64_t row_index) {
    return hash >> 32 << 32 | (uint64_t)(row_index + 1);
}

/* While the index fits the cache, a sparse one saves the mispredicted branch of each collision. */
static int64_t get_max_row_count(int64_t slot_count) {
    return slot_count <= CACHED_SLOT_COUNT ? slot_count / 4 : slot_count / 8 * 5;
}

static int64_t choose_slot_count(const GroupTable *table, int64_t row_count) {
    int64_t slot_count = max64(table->slot_count, MIN_SLOT_COUNT);
    while (row_count > get_max_row_count(slot_count))
        slot_count *= slot_count <= 16 * CACHED_SLOT_COUNT ? 4 : 2;
    return slot_count;
}

/* Slots are in the order of their hashes, so growing reads and writes memory in order. */
static void reserve_slots(GroupTable *table, int64_t row_count) {
    if (table->slots && row_count <= get_max_row_count(table->slot_count))
        return;
    if (row_count > INT32_MAX)
        context_out_of_memory(table->cx);
    int64_t slot_count = choose_slot_count(table, row_count);
    uint64_t *slots = table->new_slots = budget_resize(table->cx, nullptr, 8 * slot_count);
    for (int64_t i = 0; i < slot_count; i += MIN_SLOT_COUNT) {
        check_cancelled(table, i);
        memset(slots + i, 0, 8 * (size_t)MIN_SLOT_COUNT);
    }
    for (int64_t first = 0; table->slots && first < table->slot_count; first += MIN_SLOT_COUNT) {
        check_cancelled(table, first);
        uint64_t occupied[MIN_SLOT_COUNT];
        int count = 0;
        for (int i = 0; i < MIN_SLOT_COUNT; i++)
            count += (occupied[count] = table->slots[first + i]) != 0;
        for (int i = 0; i < count; i++)
            insert_slot(slots, slot_count, occupied[i]);
    }
    group_table_free_index(table);
    table->new_slots = nullptr;
    table->slots = slots;
    table->slot_count = slot_count;
}

static inline int64_t get_home_slot(const GroupTable *table, uint64_t hash) {
    return hash_get_range_index(slot_get_hash(hash), table->slot_count);
}

static inline void prefetch_slot(const GroupTable *table, uint64_t hash) {
    __builtin_prefetch(table->slots + get_home_slot(table, hash), 0, 2);
}

void group_table_build_index(GroupTable *table) {
    enum { PREFETCH_DISTANCE = 16 };
    if (table->slots)
        return;
    reserve_slots(table, table->row_count);
    for (int64_t i = 0; i < table->row_count; i++) {
        check_cancelled(table, i);
        int64_t ahead = min64(i + PREFETCH_DISTANCE, table->row_count - 1);
        prefetch_slot(table, hash_key_word(0, *group_table_get_row(table, ahead)));
        insert_slot(table->slots, table->slot_count,
                    create_slot(hash_key_word(0, *group_table_get_row(table, i)), i));
    }
}

/* With `prefetches`, slots are requested as their hashes are found, so that the two overlap. */
ALWAYS_INLINE void hash_keys(const GroupTable *table, const WordColumn *keys, int count,
                             bool prefetches, uint64_t *restrict hashes) {
    const KeyFormat *format = table->keys;
    const GroupTable copy = *table;
    memset(hashes, 0, (size_t)count * sizeof *hashes);
    for (int word = 0; word < format->plain_word_count; word++) {
        bool is_last = prefetches && word + 1 == format->word_count;
        for (int i = 0; i < count; i++) {
            hashes[i] = hash_key_word(hashes[i], keys[word][i]);
            if (is_last)
                prefetch_slot(&copy, hashes[i]);
        }
    }
    for (int word = format->plain_word_count; word < format->word_count; word += 2) {
        bool is_last = prefetches && word + 2 == format->word_count;
        for (int i = 0; i < count; i++) {
            Bytes bytes = words_get_bytes(keys[word][i], keys[word + 1][i]);
            hashes[i] = hash_key_bytes(hashes[i], bytes);
            if (is_last)
                prefetch_slot(&copy, hashes[i]);
        }
    }
}

/* The first slot from `index` on that is empty or has that hash. */
ALWAYS_INLINE int64_t find_candidate(const GroupTable *table, uint32_t hash, int64_t index) {
    while (table->slots[index] && slot_get_hash(table->slots[index]) != hash)
        index = (index + 1) & (table->slot_count - 1);
    return index;
}

ALWAYS_INLINE void prefetch_key_bytes(const KeyFormat *format, const uint64_t *row) {
    for (int word = format->plain_word_count; word < format->word_count; word += 2) {
        Bytes bytes = words_get_bytes(row[word], row[word + 1]);
        __builtin_prefetch(bytes.data);
        __builtin_prefetch(bytes.size ? bytes.data + bytes.size - 1 : bytes.data);
    }
}

/* Room for the bytes of nearly all keys of the first batch, if those are short. */
static int choose_inline_size(const KeyFormat *format, const WordColumn *keys, int count) {
    int counts[MAX_INLINE_SIZE / 8 + 2] = {};
    for (int i = 0; i < count; i++) {
        int64_t word_count = 0;
        for (int word = format->plain_word_count; word < format->word_count; word += 2)
            word_count += round_up((uint32_t)keys[word + 1][i], 8) / 8;
        counts[min64(word_count, COUNT_OF(counts) - 1)]++;
    }
    for (int word_count = 0, total = 0; word_count <= MAX_INLINE_SIZE / 8; word_count++)
        if ((total += counts[word_count]) >= count - count / 8)
            return 8 * word_count;
    return 0;
}

ALWAYS_INLINE void copy_key(const GroupTable *table, const KeyFormat *format, uint64_t *row,
                            const WordColumn *keys, int index) {
    for (int word = 0; word < format->word_count; word++)
        row[word] = keys[word][index];
    uint8_t *end = (uint8_t *)(row + table->word_count), *next = end - table->inline_size;
    for (int word = format->plain_word_count; word < format->word_count; word += 2) {
        Bytes bytes = words_get_bytes(row[word], row[word + 1]);
        if (bytes.size <= end - next) {
            short_copy(next, bytes.data, bytes.size);
            row[word] = (uintptr_t)next;
            next += round_up(bytes.size, 8);
        } else if (format->has_transient_bytes || bytes.size <= MAX_INLINE_SIZE) {
            /* Short bytes may come from a row of another table, which is freed first. */
            row[word] = (uintptr_t)context_copy(table->cx, bytes.data, (size_t)bytes.size);
        }
    }
}

/* `index` is a slot before which there is none for the key. */
ALWAYS_INLINE uint64_t *find_row(GroupTable *table, const GroupTable *copy, const KeyFormat *format,
                                 const WordColumn *keys, int key_index, uint64_t hash,
                                 int64_t index) {
    for (;; index = (index + 1) & (copy->slot_count - 1)) {
        index = find_candidate(copy, slot_get_hash(hash), index);
        if (!copy->slots[index]) {
            uint64_t *row = group_table_get_row(copy, table->row_count);
            copy_key(copy, format, row, keys, key_index);
            copy->slots[index] = create_slot(hash, table->row_count++);
            return row;
        }
        uint64_t *row = group_table_get_row(copy, slot_get_row_index(copy->slots[index]));
        if (keys_equal(format, row, (const uint64_t *)keys + key_index, MAX_BATCH_ROWS))
            return row;
    }
}

/* In a large table each key goes through three steps, some keys apart, so that the cache misses of
 * one step overlap the work of the others: find its slot, read its row, compare its bytes. */
ALWAYS_INLINE void probe_slots(GroupTable *table, const KeyFormat *format, const WordColumn *keys,
                               int count, uint64_t **states) {
    enum { STEP_DISTANCE = 12 };
    const GroupTable copy = *table;
    uint64_t hashes[MAX_BATCH_ROWS];
    if (copy.slot_count <= CACHED_SLOT_COUNT) {
        hash_keys(table, keys, count, false, hashes);
        for (int i = 0; i < count; i++)
            states[i] = find_row(table, &copy, format, keys, i, hashes[i],
                                 get_home_slot(&copy, hashes[i])) +
                        format->word_count;
        return;
    }
    hash_keys(table, keys, count, true, hashes);
    int64_t indexes[MAX_BATCH_ROWS];
    for (int i = -2 * STEP_DISTANCE; i < count; i++) {
        int first = i + 2 * STEP_DISTANCE, second = i + STEP_DISTANCE;
        if (first < count) {
            indexes[first] = find_candidate(&copy, slot_get_hash(hashes[first]),
                                            get_home_slot(&copy, hashes[first]));
            states[first] = group_table_get_row(
                &copy, max64(slot_get_row_index(copy.slots[indexes[first]]), 0));
            __builtin_prefetch(states[first]);
            __builtin_prefetch(states[first] + copy.word_count - 1);
        }
        if (second >= 0 && second < count && !copy.inline_size)
            prefetch_key_bytes(format, states[second]);
        if (i >= 0)
            states[i] =
                find_row(table, &copy, format, keys, i, hashes[i], indexes[i]) + format->word_count;
    }
}

static void find_hashed(GroupTable *table, const WordColumn *keys, int count, uint64_t **states) {
    if (!table->blocks.count)
        set_row_size(table, choose_inline_size(table->keys, keys, count));
    group_table_build_index(table);
    reserve_slots(table, table->row_count + count);
    reserve_rows(table, count);
    const KeyFormat format = *table->keys;
    if (format.word_count == 1)
        probe_slots(table, &(KeyFormat){.plain_word_count = 1, .word_count = 1}, keys, count,
                    states);
    else
        probe_slots(table, &format, keys, count, states);
}

/* Runs. Rows of one group often arrive together, and then one lookup serves them all. */

static inline bool repeats_key(const WordColumn *keys, int word_count, int index) {
    uint64_t difference = 0;
    for (int word = 0; word < word_count; word++)
        difference |= keys[word][index] ^ keys[word][index - 1];
    return !difference;
}

static bool has_long_runs(const GroupTable *table, const WordColumn *keys, int count) {
    enum { SAMPLE_SIZE = 12, MAX_CHANGE_COUNT = 4 };
    if (count <= SAMPLE_SIZE || table->keys->word_count > MAX_RUN_KEY_WORDS)
        return false;
    int change_count = 0;
    for (int i = 1; i <= SAMPLE_SIZE; i++)
        change_count += !repeats_key(keys, table->keys->word_count, i);
    return change_count <= MAX_CHANGE_COUNT;
}

static void find_runs(GroupTable *table, const WordColumn *keys, int count, uint64_t **states) {
    int word_count = table->keys->word_count, last_run = 0, run_indexes[MAX_BATCH_ROWS];
    run_indexes[0] = 0;
    for (int i = 1; i < count; i++)
        run_indexes[i] = last_run += !repeats_key(keys, word_count, i);
    WordColumn run_keys[MAX_RUN_KEY_WORDS];
    for (int word = 0; word < word_count; word++)
        for (int i = 0; i < count; i++)
            run_keys[word][run_indexes[i]] = keys[word][i];
    uint64_t *run_states[MAX_BATCH_ROWS];
    find_hashed(table, run_keys, last_run + 1, run_states);
    for (int i = 0; i < count; i++)
        states[i] = run_states[run_indexes[i]];
}

/* Direct */

static void find_direct(const GroupTable *table, const uint64_t *keys, int count,
                        uint64_t **restrict states) {
    uint64_t *array = table->array;
    uint64_t stride = (uint64_t)table->state_word_count;
    for (int i = 0; stride && i < count; i++)
        states[i] = array + keys[i] * stride;
    for (int i = 0; stride && table->array_word_count > MAX_SPARSE_ARRAY_SIZE / 8 && i < count; i++)
        __builtin_prefetch(states[i], 1, 2);
    for (int i = 0; !stride && i < count; i++)
        array[keys[i] / 64] |= UINT64_C(1) << keys[i] % 64;
}

static bool should_use_array(const GroupTable *table) {
    /* Zeroing and scanning this many words of an array costs about as much as one hashed lookup. */
    enum { ARRAY_WORDS_PER_LOOKUP = 4, MAX_GROWTH_FACTOR = 4 };
    int64_t word_count = table->array_word_count;
    int64_t hashed_word_count = table->row_count * table->word_count + table->slot_count;
    return word_count &&
           word_count <= ARRAY_WORDS_PER_LOOKUP * table->lookup_count + MIN_SLOT_COUNT &&
           word_count <= max64(MAX_SPARSE_ARRAY_SIZE / 8, MAX_GROWTH_FACTOR * hashed_word_count);
}

static void convert_rows_to_array(GroupTable *table) {
    size_t size = 8 * (size_t)table->array_word_count;
    table->array = memset(budget_resize(table->cx, nullptr, (int64_t)size), 0, size);
    for (int64_t i = 0; i < table->row_count; i++) {
        uint64_t *row = group_table_get_row(table, i), *states;
        find_direct(table, row, 1, &states);
        for (int word = 0; word < table->state_word_count; word++)
            states[word] = row[1 + word];
    }
    clear_rows(table);
}

static inline uint64_t *append_row(GroupTable *table, uint64_t key) {
    reserve_rows(table, 1);
    uint64_t *row = group_table_get_row(table, table->row_count++);
    row[0] = key;
    return row;
}

void group_table_finish(GroupTable *table) {
    int stride = table->state_word_count;
    for (int64_t i = 0; table->array && !stride && i < table->array_word_count; i++) {
        check_cancelled(table, 64 * i);
        for (uint64_t bits = table->array[i]; bits; bits &= bits - 1)
            append_row(table, (uint64_t)(64 * i + __builtin_ctzll(bits)));
    }
    for (uint64_t key = 0; table->array && stride && key < table->keys->value_count; key++) {
        check_cancelled(table, (int64_t)key);
        const uint64_t *states = table->array + key * (uint64_t)stride;
        uint64_t bits = 0;
        for (int word = 0; word < stride; word++)
            bits |= states[word];
        uint64_t *row = bits ? append_row(table, key) : nullptr;
        for (int word = 0; row && word < stride; word++)
            row[1 + word] = states[word];
    }
    release_block(table, &table->array);
}

static bool stays_sorted(const GroupTable *table, const WordColumn *keys, int count) {
    return !table->array && !table->slots && table->keys->word_count == 1 &&
           is_ascending(table, keys[0], count);
}

int64_t group_table_predict_growth(const GroupTable *table, const WordColumn *keys, int count) {
    int64_t row_count = table->row_count + count;
    if (table->array || row_count <= get_max_row_count(table->slot_count) ||
        stays_sorted(table, keys, count))
        return 0;
    return 8 * max64(choose_slot_count(table, row_count), table->array_word_count);
}

void group_table_find(GroupTable *table, const WordColumn *keys, int count, uint64_t **states) {
    if (!count)
        return;
    table->lookup_count += count;
    if (stays_sorted(table, keys, count)) {
        find_sorted(table, keys[0], count, states);
        return;
    }
    if (!table->array && should_use_array(table))
        convert_rows_to_array(table);
    if (table->array)
        find_direct(table, keys[0], count, states);
    else
        (has_long_runs(table, keys, count) ? find_runs : find_hashed)(table, keys, count, states);
}
