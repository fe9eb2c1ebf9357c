/* The state of an aggregate that needs all of its input: words, appended to a list of chunks.
 *
 * Chunks double in size, so a small group stays small and nothing is ever copied. Merging only
 * links two lists. Each chunk remembers its morsel, from which the order of the rows is restored.
 * Large chunks of a spilled log stay on disk, so a group can be larger than memory. */
#pragma once

#include "ir/expression/aggregate.h"

typedef struct WordChunk {
    struct WordChunk *next;
    int64_t morsel;
    int32_t count, capacity; /* with a capacity of 0, `words` is ExternalBytes */
    uint64_t words[];
} WordChunk;

/* Starts zeroed. */
typedef struct WordLog {
    WordChunk *first, *last;
} WordLog;

void word_log_add_chunk(Context *cx, WordLog *log, int64_t morsel, int min_capacity);

/* Returns `count` new words. A caller that ignores the order of rows always passes `morsel` 0. */
static inline uint64_t *word_log_append(Context *cx, WordLog *log, int64_t morsel, int count) {
    if (!log->last || log->last->count + count > log->last->capacity || log->last->morsel != morsel)
        word_log_add_chunk(cx, log, morsel, count);
    log->last->count += count;
    return log->last->words + log->last->count - count;
}

/* The same for bytes, which word_log_take_bytes reads from the flattened words. */
void word_log_append_bytes(Context *cx, WordLog *log, int64_t morsel, Bytes bytes);

static inline Bytes word_log_take_bytes(const uint64_t **words) {
    Bytes bytes = {(const uint8_t *)(*words + 1), (int64_t)**words};
    *words += 1 + (bytes.size + 7) / 8;
    return bytes;
}

void word_log_prefetch(uint64_t *const *rows, int word_index, int count);
void word_log_merge(const Accumulation *self, void *state, void *other);
void word_log_visit(const Accumulation *self, void *state, StateCodec *codec);

/* The members of an Aggregate whose state is a WordLog. */
#define WORD_LOG_STATE                                                                             \
    .words = sizeof(WordLog) / 8, .prefetch = word_log_prefetch, .merge = word_log_merge,          \
    .visit_memory = word_log_visit

int64_t word_log_count(const WordLog *log);

typedef struct IndexedChunk IndexedChunk;

/* Reads a log in the order of its rows, a span of words at a time. */
typedef struct LogScan {
    const uint64_t *words;
    int64_t count;

    Context *cx;
    const WordLog *log;
    const WordChunk *chunk;
    IndexedChunk *sorted_chunks; /* NULL if the list is in order */
    int chunk_count, next_index;
    uint64_t *buffer;
} LogScan;

LogScan log_scan_open(Context *cx, const WordLog *log);

/* Sets `words` and `count`, or returns false at the end, after which the scan starts again. */
bool log_scan_next(LogScan *scan);

/* Copies the scan's next `count` words. */
void log_scan_read(LogScan *scan, uint64_t *words, int64_t count);

/* Copies all the words into one array, in the order of their rows. */
uint64_t *word_log_flatten(Context *cx, const WordLog *log);
