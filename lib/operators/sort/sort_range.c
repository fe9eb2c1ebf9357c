/* The serial radix sort of one range, and the merge sort for keys that must be compared. */
#include "operators/sort/sort_range.h"

enum {
    INSERTION_SORT_THRESHOLD = 24,
    MAX_DIGIT_BITS = 12,
    MAX_DEPTH = 24, /* rows that tie on this many slices are compared, which bounds the recursion */
    CANCELLATION_INTERVAL = 1024,
};

static void poll_cancellation(const Sorter *sorter, Context *cx, int64_t index) {
    if (index % CANCELLATION_INTERVAL == 0)
        execution_check_cancelled(sorter->execution, cx);
}

/* Slices */

static Bytes get_text(const Sorter *sorter, const KeyPart *part, int64_t index) {
    const uint64_t *words = sorted_rows_get(&sorter->sorted, index) + part->word_index;
    return words_get_bytes(words[0], words[1]);
}

/* The size of the prefix that all the texts share, which is at least `offset`. */
static int64_t find_common_prefix(const Sorter *sorter, Context *cx, SortRange range,
                                  const KeyPart *part, int64_t offset) {
    Bytes prefix = get_text(sorter, part, range.first);
    for (int64_t i = 1; i < range.count && prefix.size > offset; i++) {
        poll_cancellation(sorter, cx, i);
        Bytes text = get_text(sorter, part, range.first + i);
        int64_t size = offset, max_size = min64(prefix.size, text.size);
        while (size < max_size && text.data[size] == prefix.data[size])
            size++;
        prefix.size = size;
    }
    return prefix.size;
}

bool sort_range_advance(const Sorter *sorter, Context *cx, SortRange *range, KeyPosition position) {
    const NormalizedKey *key = &sorter->key;
    while (position.part_index < key->parts.count &&
           !key->parts.items[position.part_index].bit_count)
        position.part_index++;
    if (position.part_index == key->parts.count)
        return false;
    const KeyPart *part = &key->parts.items[position.part_index];
    if (part->kind == PART_TEXT)
        position.offset = find_common_prefix(sorter, cx, *range, part, position.offset);
    range->slice = ++range->depth > MAX_DEPTH
                       ? (KeySlice){position}
                       : key_slice_create(key, position, 64 - sorter->id_bits);
    return true;
}

void sort_range_load(const Sorter *sorter, SortRange range) {
    const SortedRows sorted = sorter->sorted;
    const uint64_t *rows[SORT_BATCH_SIZE];
    for (int64_t done = 0; done < range.count; done += SORT_BATCH_SIZE) {
        int count = (int)min64(range.count - done, SORT_BATCH_SIZE);
        uint64_t *entries = sorted.entries + range.first + done;
        for (int i = 0; i < count; i++) {
            entries[i] &= sorted.id_mask;
            rows[i] = sorted_rows_decode(&sorted, entries[i]);
        }
        key_slice_load(&sorter->key, &range.slice, rows, count, entries);
    }
}

/* Merge sort */

static int get_first_key(const Sorter *sorter, SortRange range) {
    return sorter->key.parts.items[range.slice.start.part_index].key_index;
}

static int compare_entries(const Sorter *sorter, int first_key, int end_key, uint64_t a,
                           uint64_t b) {
    return row_order_compare(sorter->key.order, first_key, end_key,
                             sorted_rows_decode(&sorter->sorted, a),
                             sorted_rows_decode(&sorter->sorted, b));
}

void sort_range_merge(const Sorter *sorter, Context *cx, SortRange range, int64_t left_count) {
    int first_key = get_first_key(sorter, range), end_key = sorter->key.order->keys.count;
    uint64_t *entries = sorter->sorted.entries + range.first;
    if (compare_entries(sorter, first_key, end_key, entries[left_count - 1], entries[left_count]) <=
        0)
        return;
    const uint64_t *left_entries =
        memcpy(sorter->spare + range.first, entries, (size_t)left_count * sizeof *entries);
    for (int64_t left = 0, right = left_count, next = 0; left < left_count; next++) {
        poll_cancellation(sorter, cx, next);
        bool takes_right =
            right < range.count &&
            compare_entries(sorter, first_key, end_key, left_entries[left], entries[right]) > 0;
        entries[next] = takes_right ? entries[right++] : left_entries[left++];
    }
}

void sort_range_merge_sort(const Sorter *sorter, Context *cx, SortRange range) {
    if (range.count < 2)
        return;
    int64_t middle = range.first + range.count / 2;
    sort_range_merge_sort(sorter, cx, sort_range_narrow(range, range.first, middle));
    sort_range_merge_sort(sorter, cx, sort_range_narrow(range, middle, range.first + range.count));
    sort_range_merge(sorter, cx, range, range.count / 2);
}

void sort_range_compare_neighbors(const Sorter *sorter, Context *cx, SortRange range) {
    const SortedRows *sorted = &sorter->sorted;
    const RowOrder *order = sorter->key.order;
    int first_key = get_first_key(sorter, range);
    int first_sort_key = (int)max64(first_key, order->partition_key_count);
    for (int64_t i = range.first + 1; sorted->boundaries && i < range.first + range.count; i++) {
        poll_cancellation(sorter, cx, i);
        uint64_t a = sorted->entries[i - 1], b = sorted->entries[i];
        if (compare_entries(sorter, first_key, first_sort_key, a, b))
            sorted->boundaries[i] = BOUNDARY_PARTITION;
        else if (compare_entries(sorter, first_sort_key, order->keys.count, a, b))
            sorted->boundaries[i] = BOUNDARY_PEER_GROUP;
    }
}

/* Radix sort */

FOR_EACH_CPU("avx512f", "avx2")
EntrySummary summarize_entries(const uint64_t *entries, int64_t count) {
    uint64_t min = entries[0], max = min, descent_count = 0;
    for (int64_t i = 1; i < count; i++) {
        min = entries[i] < min ? entries[i] : min;
        max = entries[i] > max ? entries[i] : max;
        descent_count += entries[i] < entries[i - 1];
    }
    return (EntrySummary){{min, max}, descent_count == 0};
}

Digit choose_digit(const Sorter *sorter, WordBounds bounds, int bit_count) {
    int shift = (int)max64(get_bit_width(bounds.max - bounds.min) - bit_count, sorter->id_bits);
    shift += (bounds.max >> shift) - (bounds.min >> shift) >= UINT64_C(1) << bit_count;
    uint64_t base = bounds.min >> shift;
    return (Digit){shift, (int)((bounds.max >> shift) - base) + 1, base};
}

static void sort_by_insertion(uint64_t *entries, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        uint64_t entry = entries[i];
        int64_t index = i;
        for (; index > 0 && entries[index - 1] > entry; index--)
            entries[index] = entries[index - 1];
        entries[index] = entry;
    }
}

/* Not inlined, so that the counters are off the stack during the recursion. Returns the size of the
 * largest bucket. */
[[gnu::noinline]] static uint32_t distribute_entries(Digit digit, uint64_t *entries,
                                                     uint64_t *spare, int64_t count) {
    uint32_t offsets[1 << MAX_DIGIT_BITS], max_size = 0;
    memset(offsets, 0, (size_t)digit.bucket_count * sizeof *offsets);
    for (int64_t i = 0; i < count; i++) {
        spare[i] = entries[i];
        offsets[(entries[i] >> digit.shift) - digit.base]++;
    }
    for (uint32_t i = 0, total = 0; i < (uint32_t)digit.bucket_count; i++) {
        uint32_t size = offsets[i];
        max_size = size > max_size ? size : max_size;
        offsets[i] = total;
        total += size;
    }
    for (int64_t i = 0; i < count; i++)
        entries[offsets[(spare[i] >> digit.shift) - digit.base]++] = spare[i];
    return max_size;
}

/* Leaves unsorted only groups that are small enough for an insertion sort. */
static void sort_by_digits(const Sorter *sorter, int64_t first, int64_t count) {
    uint64_t *entries = sorter->sorted.entries + first;
    EntrySummary summary = summarize_entries(entries, count);
    if (summary.is_sorted)
        return;
    Digit digit = choose_digit(sorter, summary.bounds,
                               (int)min64(get_bit_width((uint64_t)count), MAX_DIGIT_BITS));
    uint32_t max_size = distribute_entries(digit, entries, sorter->spare + first, count);
    if (max_size <= INSERTION_SORT_THRESHOLD || digit.shift == sorter->id_bits)
        return;
    for (int64_t start = 0, end = 1; end <= count; end++) {
        if (end < count && !((entries[start] ^ entries[end]) >> digit.shift))
            continue;
        if (end - start > INSERTION_SORT_THRESHOLD)
            sort_by_digits(sorter, first + start, end - start);
        start = end;
    }
}

static void break_ties(const Sorter *sorter, Context *cx, SortRange range) {
    uint64_t entry = sorter->sorted.entries[range.first];
    execution_check_cancelled(sorter->execution, cx);
    if (!sort_range_advance(sorter, cx, &range,
                            key_slice_get_next(&sorter->key, &range.slice, entry)))
        return;
    if (range.slice.bit_count) {
        sort_range_load(sorter, range);
        sort_range_finish(sorter, cx, range);
    } else {
        sort_range_merge_sort(sorter, cx, range);
        sort_range_compare_neighbors(sorter, cx, range);
    }
}

void sort_range_finish(const Sorter *sorter, Context *cx, SortRange range) {
    uint64_t *entries = sorter->sorted.entries;
    uint64_t slice_mask = ~sorter->sorted.id_mask;
    int64_t end = range.first + range.count;
    if (range.count > INSERTION_SORT_THRESHOLD)
        sort_by_digits(sorter, range.first, range.count);
    sort_by_insertion(entries + range.first, range.count);

    Boundary *boundaries = sorter->sorted.boundaries;
    for (int64_t i = range.first + 1; boundaries && i < end; i++) {
        uint64_t difference = entries[i - 1] ^ entries[i];
        boundaries[i] = (Boundary)(((difference & slice_mask) != 0) +
                                   ((difference & range.slice.partition_mask) != 0));
    }
    if (range.slice.end.part_index == sorter->key.parts.count)
        return;
    for (int64_t start = range.first, i = start + 1; i <= end; i++) {
        if (i < end && !((entries[start] ^ entries[i]) & slice_mask))
            continue;
        if (i - start > 1)
            break_ties(sorter, cx, sort_range_narrow(range, start, i));
        start = i;
    }
}
