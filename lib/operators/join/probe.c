/* A chunk of probe rows goes through these steps:
 *
 *  1. Look up every key in the directory, keeping the rows that find a bucket.
 *  2. Pair each with the rows of its bucket.
 *  3. Whenever the buffer of pairs is full, keep those whose keys are equal (pairs.h), and have
 *     generated code test the join's condition on them.
 *  4. Pass the pairs on, with a row of NULLs for each probe row that an outer join finds no match
 *     for; or only note which rows matched, and pass those on at the end.
 *
 * So a key with any number of matches takes no more memory than a chunk, and the output keeps the
 * order of the probe side. */
#include "operators/join/probe.h"

#include "base/memory.h"
#include "operators/join/band.h"
#include "operators/join/pairs.h"

enum { PREFETCH_DISTANCE = 12 };

/* The pairs of a bucket of at most this many rows are written without a loop. */
enum { SMALL_BUCKET_SIZE = 4 };

typedef struct Probe {
    Frame *frame;
    Segment *segment;
    const ProbeSite *site;
    const JoinTable *table;
    KeyColumns keys;
    int row_count, capacity;
    bool is_last_table; /* no other can have matches for these rows */
    int next_unmatched; /* the first probe row that an outer join has not passed on */
    bool is_one_to_one; /* its output so far is each probe row before that one, once */

    PairBuffer hits; /* each with the start of its bucket */
    int32_t bucket_ends[CHUNK_ROWS];
    uint64_t hashes[CHUNK_ROWS];
    PairBuffer pairs, output;
    uint8_t states[CHUNK_ROWS]; /* a MatchState for each probe row */
    const uint64_t *key_words[];
} Probe;

static bool tests_existence(JoinKind kind) {
    return kind == JOIN_SEMI || kind == JOIN_ANTI || kind == JOIN_MARK;
}

/* Lookup */

FOR_EACH_CPU("arch=x86-64-v3")
static void look_up_in_bitmap(Probe *probe) {
    const JoinTable *table = probe->table;
    const uint64_t *keys = probe->keys.words[table->layout->null_word_count],
                   *nulls = probe->keys.words[0];
    PairBuffer *hits = &probe->hits;
    int count = ranked_bitmap_select(&table->bitmap, keys, probe->row_count, hits->positions);
    hits->count = nulls ? 0 : count;
    for (int i = 0; nulls && i < count; i++) {
        hits->positions[hits->count] = hits->positions[i];
        hits->count += !nulls[hits->positions[i]];
    }
    if (!table->rows)
        return;
    count = hits->count;
    const RankedBitmap bitmap = table->bitmap;
    bool is_identity = count == probe->row_count && ranked_bitmap_is_full(&bitmap);
    for (int i = 0; is_identity && i < count; i++)
        hits->matches[i] = (int32_t)(keys[i] - (uint64_t)bitmap.min);
    for (int i = 0; !is_identity && i < count; i++)
        hits->matches[i] = ranked_bitmap_get_rank(&bitmap, keys[hits->positions[i]]);
    for (int i = 0; table->buckets && i < count; i++) {
        const JoinBucket *bucket = &table->buckets[hits->matches[i]];
        hits->matches[i] = bucket[0].start;
        probe->bucket_ends[i] = bucket[1].start;
    }
}

FOR_EACH_CPU("arch=x86-64-v3")
static void look_up_by_hash(Probe *probe) {
    const JoinTable *table = probe->table;
    const JoinBucket *buckets = table->buckets;
    const uint64_t *hashes = probe->hashes;
    PairBuffer *hits = &probe->hits;
    keys_hash(table->layout, table->key_count, probe->keys, probe->row_count, probe->hashes);
    int count = 0, shift = table->hash_shift, last = probe->row_count - 1;
    for (int i = 0; i <= last; i++) {
        __builtin_prefetch(&buckets[hashes[min64(i + 2 * PREFETCH_DISTANCE, last)] >> shift]);
        const JoinBucket *bucket = &buckets[hashes[i] >> shift];
        hits->positions[count] = i;
        hits->matches[count] = bucket[0].start;
        probe->bucket_ends[count] = bucket[1].start;
        count += !(get_bloom_bits(hashes[i]) & ~bucket->bloom);
    }
    hits->count = count;
}

static void look_up_without_keys(Probe *probe) {
    probe->hits.count = probe->row_count;
    for (int i = 0; i < probe->row_count; i++) {
        probe->hits.positions[i] = i;
        probe->hits.matches[i] = 0;
        probe->bucket_ends[i] = (int32_t)probe->table->row_count;
    }
    const int64_t *words[] = {frame_get_temporary(probe->frame, probe->site->band_offsets[0]),
                              frame_get_temporary(probe->frame, probe->site->band_offsets[1])};
    if (probe->table->band_words[0])
        band_find_candidates(probe->table, words, probe->row_count, probe->hits.matches,
                             probe->bucket_ends);
}

static void look_up_rows(Probe *probe) {
    if (probe->table->bitmap.words)
        look_up_in_bitmap(probe);
    else if (probe->table->key_count)
        look_up_by_hash(probe);
    else
        look_up_without_keys(probe);
}

/* Output */

static void call_pass(Probe *probe, int pass_index, const PairBuffer *pairs, bool is_identity) {
    segment_call_pass(probe->frame, probe->segment, pass_index,
                      (SegmentInput){pairs->count, is_identity ? nullptr : pairs->positions,
                                     pairs->matches, probe->table->rows});
}

static void flush_output(Probe *probe) {
    call_pass(probe, probe->site->output_pass, &probe->output, probe->is_one_to_one);
    probe->output.count = 0;
}

ALWAYS_INLINE void add_output(Probe *probe, int32_t position, int32_t match) {
    PairBuffer *output = &probe->output;
    output->positions[output->count] = position;
    output->matches[output->count] = match;
    if (++output->count == probe->capacity)
        flush_output(probe);
}

static void add_unmatched_rows(Probe *probe, int32_t end) {
    for (; probe->next_unmatched < end; probe->next_unmatched++)
        if (probe->is_last_table && probe->states[probe->next_unmatched] == MATCH_NONE)
            add_output(probe, probe->next_unmatched, (int32_t)probe->table->row_count);
}

static bool has_repeated_rows(const Probe *probe, const PairBuffer *pairs) {
    bool has_repeat = pairs->count && pairs->positions[0] < probe->next_unmatched;
    for (int i = 1; i < pairs->count; i++)
        has_repeat |= pairs->positions[i] == pairs->positions[i - 1];
    return has_repeat;
}

/* Every row first gets the row of NULLs, so that no branch depends on which rows match. */
static void add_unique_pairs(Probe *probe, const PairBuffer *pairs) {
    PairBuffer *output = &probe->output;
    int end = pairs->positions[pairs->count - 1] + 1;
    int32_t null_row = (int32_t)probe->table->row_count;
    for (int i = probe->next_unmatched; i < end; i++) {
        output->positions[i] = i;
        output->matches[i] = null_row;
    }
    for (int i = 0; i < pairs->count; i++) {
        output->matches[pairs->positions[i]] = pairs->matches[i];
        probe->states[pairs->positions[i]] = MATCH_FOUND;
    }
    output->count = probe->next_unmatched = end;
    if (end == probe->capacity)
        flush_output(probe);
}

static void add_outer_pairs(Probe *probe, const PairBuffer *pairs) {
    probe->is_one_to_one = probe->is_one_to_one && !has_repeated_rows(probe, pairs);
    if (probe->is_one_to_one && pairs->count) {
        add_unique_pairs(probe, pairs);
        return;
    }
    const Join *join = probe->site->join;
    for (int i = 0; i < pairs->count; i++) {
        int32_t position = pairs->positions[i];
        if (join->kind == JOIN_SINGLE && probe->states[position] == MATCH_FOUND)
            context_fail(&probe->frame->scratch, join->position, "SCALAR_SUBQUERY_TOO_MANY_ROWS",
                         "A subquery that is used as a value returned more than one row.");
        add_unmatched_rows(probe, position);
        probe->next_unmatched = position + 1;
        probe->states[position] = MATCH_FOUND;
        add_output(probe, position, pairs->matches[i]);
    }
}

/* Keeps the pairs that meet the condition, and notes the rows for which a comparison is NULL. */
static void apply_condition(Probe *probe, PairBuffer *pairs) {
    call_pass(probe, probe->site->condition_pass, pairs, false);
    const uint8_t *states = frame_get_temporary(probe->frame, probe->site->condition_states);
    for (int i = 0; probe->site->join->comparison && i < pairs->count; i++)
        if (states[i] == MATCH_UNKNOWN && probe->states[pairs->positions[i]] == MATCH_NONE)
            probe->states[pairs->positions[i]] = MATCH_UNKNOWN;
    int count = 0;
    for (int i = 0; i < pairs->count; i++) {
        pairs->positions[count] = pairs->positions[i];
        pairs->matches[count] = pairs->matches[i];
        count += states[i] == MATCH_FOUND;
    }
    pairs->count = count;
}

static void consume_pairs(Probe *probe, PairBuffer *pairs) {
    JoinKind kind = probe->site->join->kind;
    _Atomic uint8_t *is_matched = probe->table->is_matched;
    frame_check_cancelled(probe->frame);
    if (probe->site->condition_pass >= 0)
        apply_condition(probe, pairs);
    for (int i = 0; is_matched && i < pairs->count; i++)
        if (!atomic_load_explicit(&is_matched[pairs->matches[i]], memory_order_relaxed))
            atomic_store_explicit(&is_matched[pairs->matches[i]], true, memory_order_relaxed);
    if (tests_existence(kind)) {
        for (int i = 0; i < pairs->count; i++)
            probe->states[pairs->positions[i]] = MATCH_FOUND;
    } else if (join_keeps_unmatched_rows(kind)) {
        add_outer_pairs(probe, pairs);
    } else if (kind == JOIN_INNER || kind == JOIN_RIGHT) {
        call_pass(probe, probe->site->output_pass, pairs,
                  pairs == &probe->hits && pairs->count == probe->row_count);
    }
    pairs->count = 0;
}

/* Pairing */

static void flush_pairs(Probe *probe) {
    if (probe->table->hash_shift)
        pairs_keep_equal_keys(&probe->pairs, probe->table, probe->keys.words, probe->hashes);
    consume_pairs(probe, &probe->pairs);
}

/* Whether the rest of a bucket cannot change the outcome for a probe row, whose earlier pairs have
 * been consumed. */
static bool is_decided(const Probe *probe, int32_t position) {
    return tests_existence(probe->site->join->kind) && probe->states[position] == MATCH_FOUND;
}

static void pair_large_bucket(Probe *probe, int32_t position, int32_t match, int32_t end) {
    PairBuffer *pairs = &probe->pairs;
    while (match < end) {
        if (pairs->count >= probe->capacity) {
            flush_pairs(probe);
            if (is_decided(probe, position))
                return;
        }
        int first = pairs->count, count = (int)min64(end - match, probe->capacity - first);
        for (int i = 0; i < count; i++) {
            pairs->positions[first + i] = position;
            pairs->matches[first + i] = match++;
        }
        pairs->count += count;
    }
}

/* The first row of the bucket that has the probe row's key, or `end`. */
static int32_t find_first_match(Probe *probe, int32_t position, int32_t match, int32_t end) {
    PairBuffer *candidate = &probe->output;
    for (; probe->table->hash_shift && match < end; match++) {
        candidate->count = 1;
        candidate->positions[0] = position;
        candidate->matches[0] = match;
        pairs_keep_equal_keys(candidate, probe->table, probe->keys.words, probe->hashes);
        if (candidate->count)
            break;
    }
    return match;
}

/* Without a condition, an existence test needs only the first match. And if a key's first build row
 * is marked as matched, the probe that marked it also marks the others. */
static void pair_bucket(Probe *probe, int32_t position, int32_t match, int32_t end) {
    JoinKind kind = probe->site->join->kind;
    bool only_marks = kind == JOIN_RIGHT_SEMI || kind == JOIN_RIGHT_ANTI;
    if (probe->site->condition_pass < 0 && (only_marks || tests_existence(kind))) {
        match = find_first_match(probe, position, match, end);
        if (!only_marks)
            end = (int32_t)min64(match + 1, end);
        else if (match < end &&
                 atomic_load_explicit(&probe->table->is_matched[match], memory_order_relaxed))
            return;
    }
    pair_large_bucket(probe, position, match, end);
}

static void pair_buckets(Probe *probe) {
    const PairBuffer *hits = &probe->hits;
    PairBuffer *pairs = &probe->pairs;
    int count = 0, capacity = probe->capacity;
    for (int i = 0; i < hits->count; i++) {
        int32_t position = hits->positions[i], match = hits->matches[i],
                end = probe->bucket_ends[i];
        if (end - match <= SMALL_BUCKET_SIZE && count + SMALL_BUCKET_SIZE <= capacity) {
            for (int j = 0; j < SMALL_BUCKET_SIZE; j++) {
                pairs->positions[count + j] = position;
                pairs->matches[count + j] = match + j;
            }
            count += end - match;
        } else {
            pairs->count = count;
            pair_bucket(probe, position, match, end);
            count = pairs->count;
        }
    }
    pairs->count = count;
    flush_pairs(probe);
}

/* x IN (no rows) is false even if x is NULL. */
static void mark_unknown_rows(Probe *probe) {
    const JoinTable *table = probe->site->table;
    for (int i = 0; table->row_count && i < probe->row_count; i++)
        if (probe->states[i] == MATCH_NONE && (table->matchable_count < table->row_count ||
                                               join_table_is_unmatchable(table, probe->keys, i)))
            probe->states[i] = MATCH_UNKNOWN;
}

static void output_by_state(Probe *probe) {
    const Join *join = probe->site->join;
    if (join->is_null_aware)
        mark_unknown_rows(probe);
    PairBuffer *output = &probe->output;
    bool keeps_all = join->kind == JOIN_MARK;
    uint8_t kept_state = join->kind == JOIN_SEMI ? MATCH_FOUND : MATCH_NONE;
    int count = 0;
    for (int i = 0; i < probe->row_count; i++) {
        output->positions[count] = i;
        output->matches[count] = probe->states[i];
        count += keeps_all | (probe->states[i] == kept_state);
    }
    output->count = count;
    call_pass(probe, probe->site->output_pass, output, count == probe->row_count);
}

static void *get_handler_state(Frame *frame, Segment *segment, size_t size) {
    if (!segment->handler_state)
        segment->handler_state = memory_resize(&frame->scratch.allocator, nullptr, size);
    if (!segment->handler_state)
        context_out_of_memory(&frame->scratch);
    return segment->handler_state;
}

static Probe *begin_probe(Frame *frame, Segment *segment) {
    const ProbeSite *site = segment->site->argument;
    Probe *probe = get_handler_state(
        frame, segment, sizeof *probe + (size_t)site->key_word_count * sizeof *probe->key_words);
    for (int i = 0; i < site->key_word_count; i++)
        probe->key_words[i] =
            !site->key_offsets[i] ? nullptr : frame_get_temporary(frame, site->key_offsets[i]);
    probe->frame = frame;
    probe->segment = segment;
    probe->site = site;
    probe->keys = (KeyColumns){probe->key_words, 1};
    probe->row_count = (int)segment->buffered_count;
    probe->capacity = frame_get_chunk_rows(frame);
    probe->next_unmatched = probe->output.count = 0;
    const PartitionInput *partition = site->table->spilled ? frame->input->partition : nullptr;
    probe->table = partition ? partition->table : site->table;
    probe->is_last_table = !partition || partition->is_last_table;
    probe->is_one_to_one = !partition;
    if (partition && partition->previous_states)
        memcpy(probe->states, partition->previous_states + frame->chunk_begin,
               (size_t)probe->row_count);
    else
        memset(probe->states, MATCH_NONE, (size_t)probe->row_count);
    return probe;
}

void join_probe_rows(Frame *frame, Segment *segment) {
    Probe *probe = begin_probe(frame, segment);
    const JoinTable *table = probe->table;
    const Join *join = probe->site->join;
    look_up_rows(probe);
    if (!table->rows && join->kind == JOIN_SEMI && table == probe->site->table) {
        call_pass(probe, probe->site->output_pass, &probe->hits,
                  probe->hits.count == probe->row_count);
        return;
    }
    if (!table->buckets)
        consume_pairs(probe, &probe->hits);
    else
        pair_buckets(probe);

    if (!probe->is_last_table) {
        const PartitionInput *partition = frame->input->partition;
        memcpy(partition->states + frame->chunk_begin, probe->states, (size_t)probe->row_count);
    }
    if (tests_existence(join->kind) && probe->is_last_table) {
        output_by_state(probe);
    } else if (join_keeps_unmatched_rows(join->kind)) {
        add_unmatched_rows(probe, probe->row_count);
        flush_output(probe);
    }
}

void key_filter_select_rows(Frame *frame, Segment *segment) {
    const KeyFilterSite *site = segment->site->argument;
    int32_t *positions = get_handler_state(frame, segment, CHUNK_ROWS * sizeof *positions);
    int count = ranked_bitmap_select(site->bitmap, frame_get_temporary(frame, site->key_offset),
                                     (int)segment->buffered_count, positions);
    segment_call_pass(frame, segment, site->output_pass, (SegmentInput){count, positions});
}
