/* Appends to, merges, spills and scans the chunks of a WordLog. */
#include "functions/aggregate/word_log.h"

#include "vector/bits.h"

#include <stdlib.h>

enum { MIN_CHUNK_WORDS = 4, MAX_CHUNK_WORDS = 8192, MIN_EXTERNAL_WORDS = 512 };

void word_log_add_chunk(Context *cx, WordLog *log, int64_t morsel, int min_capacity) {
    int64_t doubled = log->last ? 2 * (int64_t)log->last->count : MIN_CHUNK_WORDS;
    int64_t capacity = max64(min_capacity, min64(doubled, MAX_CHUNK_WORDS));
    WordChunk *chunk = context_alloc(cx, sizeof *chunk + (size_t)capacity * sizeof(uint64_t));
    *chunk = (WordChunk){.morsel = morsel, .capacity = (int32_t)capacity};
    *(log->last ? &log->last->next : &log->first) = chunk;
    log->last = chunk;
}

void word_log_append_bytes(Context *cx, WordLog *log, int64_t morsel, Bytes bytes) {
    int count = 1 + (int)((bytes.size + 7) / 8);
    uint64_t *words = word_log_append(cx, log, morsel, count);
    words[count - 1] = 0;
    words[0] = (uint64_t)bytes.size;
    short_copy((uint8_t *)(words + 1), bytes.data, bytes.size);
}

static void shrink_chunk(WordChunk *chunk, StateCodec *codec) {
    chunk->capacity = chunk->count;
    if (chunk->count < MIN_EXTERNAL_WORDS || chunk->count > MAX_CHUNK_WORDS)
        return;
    ExternalBytes external = codec->move_to_disk(
        codec, (Bytes){(const uint8_t *)chunk->words, 8 * (int64_t)chunk->count});
    memcpy(chunk->words, &external, sizeof external);
    chunk->capacity = 0;
}

void word_log_visit(const Accumulation *, void *state, StateCodec *codec) {
    WordLog *log = state;
    for (WordChunk **link = &log->first; *link; link = &log->last->next) {
        if (codec->is_saving && (*link)->capacity)
            shrink_chunk(*link, codec);
        log->last = CODEC_VISIT(codec, *link,
                                sizeof **link + ((*link)->capacity ? 8 * (size_t)(*link)->count
                                                                   : sizeof(ExternalBytes)));
    }
}

void word_log_prefetch(uint64_t *const *rows, int word_index, int count) {
    for (int i = 0; i < count; i++)
        __builtin_prefetch(((const WordLog *)(rows[i] + word_index))->last, 1);
    for (int i = 0; i < count; i++) {
        const WordChunk *last = ((const WordLog *)(rows[i] + word_index))->last;
        if (last && last->capacity)
            __builtin_prefetch(last->words + last->count, 1);
    }
}

void word_log_merge(const Accumulation *, void *state, void *other) {
    WordLog *log = state;
    const WordLog *appended = other;
    if (!appended->first)
        return;
    *(log->last ? &log->last->next : &log->first) = appended->first;
    log->last = appended->last;
}

int64_t word_log_count(const WordLog *log) {
    int64_t count = 0;
    for (const WordChunk *chunk = log->first; chunk; chunk = chunk->next)
        count += chunk->count;
    return count;
}

struct IndexedChunk {
    const WordChunk *chunk;
    int64_t morsel;
    int index;
};

static int compare_chunks(const void *left, const void *right) {
    const IndexedChunk *a = left, *b = right;
    if (a->morsel != b->morsel)
        return a->morsel < b->morsel ? -1 : 1;
    return a->index - b->index;
}

LogScan log_scan_open(Context *cx, const WordLog *log) {
    LogScan scan = {.cx = cx, .log = log};
    bool is_sorted = true;
    for (const WordChunk *chunk = log->first; chunk; chunk = chunk->next) {
        is_sorted &= !chunk->next || chunk->morsel <= chunk->next->morsel;
        if (!chunk->capacity && !scan.buffer)
            scan.buffer = NEW_ARRAY(cx, uint64_t, MAX_CHUNK_WORDS);
        scan.chunk_count++;
    }
    if (is_sorted)
        return scan;
    scan.sorted_chunks = NEW_ARRAY(cx, IndexedChunk, scan.chunk_count);
    int index = 0;
    for (const WordChunk *chunk = log->first; chunk; chunk = chunk->next, index++)
        scan.sorted_chunks[index] = (IndexedChunk){chunk, chunk->morsel, index};
    qsort(scan.sorted_chunks, (size_t)scan.chunk_count, sizeof(IndexedChunk), compare_chunks);
    return scan;
}

bool log_scan_next(LogScan *scan) {
    if (scan->next_index == scan->chunk_count) {
        scan->count = scan->next_index = 0;
        return false;
    }
    const WordChunk *chunk = scan->chunk = scan->sorted_chunks
                                               ? scan->sorted_chunks[scan->next_index].chunk
                                           : scan->next_index ? scan->chunk->next
                                                              : scan->log->first;
    scan->next_index++;
    scan->words = chunk->capacity ? chunk->words : scan->buffer;
    scan->count = chunk->count;
    if (!chunk->capacity) {
        ExternalBytes external;
        memcpy(&external, chunk->words, sizeof external);
        external.read(external.handle, scan->cx, scan->buffer);
    }
    return true;
}

void log_scan_read(LogScan *scan, uint64_t *words, int64_t count) {
    while (count > 0 && (scan->count || log_scan_next(scan))) {
        int64_t taken_count = min64(count, scan->count);
        words = mempcpy(words, scan->words, (size_t)taken_count * sizeof *words);
        scan->words += taken_count;
        scan->count -= taken_count;
        count -= taken_count;
    }
}

uint64_t *word_log_flatten(Context *cx, const WordLog *log) {
    int64_t count = word_log_count(log);
    uint64_t *words = context_alloc(cx, (size_t)count * sizeof *words);
    LogScan scan = log_scan_open(cx, log);
    log_scan_read(&scan, words, count);
    return words;
}
