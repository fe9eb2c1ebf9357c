/* An LRU cache of spilled blocks, and searches for partition and peer group boundaries. */
#include "operators/window/window_rows.h"

#include "exec/budget.h"

/* A call reads forward from at most a few positions: its row, and each end of its frame. */
enum { CACHED_BLOCK_COUNT = 6 };

typedef struct CachedBlock {
    RowReader reader;
    RowRun run;
    int64_t first, last_use;
} CachedBlock;

struct BlockCache {
    const BlockIndex *index;
    int64_t word_count, use_count;
    CachedBlock *latest;
    CachedBlock blocks[CACHED_BLOCK_COUNT];
};

WindowRows window_rows_open(Context *cx, const StoredRows *input, const SortedRows *sorted,
                            const BlockIndex *index) {
    if (sorted)
        return (WindowRows){*sorted};
    BlockCache *cache = NEW(cx, BlockCache);
    *cache = (BlockCache){index, input->format.word_count, .latest = cache->blocks};
    Context *buffers = budget_create_context(input->execution, cx);
    for (int i = 0; i < CACHED_BLOCK_COUNT; i++)
        cache->blocks[i].reader = (RowReader){&input->format, buffers};
    return (WindowRows){{.count = input->count}, cache};
}

static bool has_row(const CachedBlock *block, int64_t index) {
    return (uint64_t)(index - block->first) < (uint64_t)block->run.count;
}

/* A miss replaces the least recently used block. */
static CachedBlock *find_block(BlockCache *cache, int64_t index) {
    CachedBlock *oldest = cache->blocks;
    for (CachedBlock *block = oldest; block < cache->blocks + CACHED_BLOCK_COUNT; block++) {
        if (has_row(block, index))
            return block;
        oldest = block->last_use < oldest->last_use ? block : oldest;
    }
    int64_t block_index = block_index_find(cache->index, index);
    oldest->run = row_reader_load(&oldest->reader, cache->index->blocks[block_index]);
    oldest->first = cache->index->starts[block_index];
    return oldest;
}

const uint64_t *block_cache_get_row(BlockCache *cache, int64_t index) {
    if (!has_row(cache->latest, index)) {
        cache->latest = find_block(cache, index);
        cache->latest->last_use = ++cache->use_count;
    }
    return cache->latest->run.rows + (index - cache->latest->first) * cache->word_count;
}

int64_t window_rows_get_block_end(const WindowRows *rows, int64_t index) {
    return rows->cache ? rows->cache->index->starts[block_index_find(rows->cache->index, index) + 1]
                       : rows->sorted.count;
}

static Boundary get_boundary(const WindowRows *rows, int64_t index) {
    return rows->cache
               ? (Boundary)block_cache_get_row(rows->cache, index)[rows->cache->word_count - 1]
               : rows->sorted.boundaries[index];
}

const Boundary *window_rows_get_boundaries(const WindowRows *rows, Context *cx, int64_t first,
                                           int64_t end) {
    if (!rows->cache)
        return rows->sorted.boundaries + first;
    Boundary *boundaries = context_alloc(cx, (size_t)(end - first));
    for (int64_t i = first; i < end; i++)
        boundaries[i - first] = get_boundary(rows, i);
    return boundaries;
}

int64_t window_rows_find_boundary(const WindowRows *rows, Boundary level, int64_t first,
                                  int64_t end) {
    if (!rows->cache && level == BOUNDARY_PARTITION) {
        const Boundary *boundaries = rows->sorted.boundaries;
        const Boundary *found = memchr(boundaries + first, level, (size_t)(end - first));
        return found ? found - boundaries : end;
    }
    while (first < end && get_boundary(rows, first) < level)
        first++;
    return first;
}

int64_t window_rows_find_next_boundary(WindowRows *rows, Boundary level, int64_t first) {
    if (rows->next_boundaries[level] < first)
        rows->next_boundaries[level] =
            window_rows_find_boundary(rows, level, first, rows->sorted.count);
    return rows->next_boundaries[level];
}
