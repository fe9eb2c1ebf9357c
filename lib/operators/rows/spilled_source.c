/* Loads one spilled block for each morsel, into a buffer of the claiming thread. */
#include "operators/rows/spilled_source.h"

#include "exec/budget.h"
#include "exec/worker.h"

BlockCursor block_cursor_create(Worker *worker, const SpillFormat *format) {
    return (BlockCursor){{format, budget_create_context(worker->run->execution, &worker->cx)}};
}

void block_cursor_load(BlockCursor *cursor, const SpillBlock *block, Morsel *morsel) {
    RowRun run = row_reader_load(&cursor->reader, block);
    if (run.count > cursor->capacity) {
        cursor->capacity = run.count + run.count / 2;
        cursor->rows = NEW_ARRAY(cursor->reader.cx, const uint64_t *, cursor->capacity);
    }
    for (int64_t i = 0; i < run.count; i++)
        cursor->rows[i] = run.rows + i * cursor->reader.format->word_count;
    morsel->input.word_rows = cursor->rows;
    morsel->end = (uint64_t)run.count;
}

typedef struct SpilledDispatcher {
    MorselDispatcher base;
    const SpillFormat *format;
    BlockIndex index;
    int64_t first, end, first_block;
    _Atomic int64_t next_morsel;
} SpilledDispatcher;

static bool claim_block(MorselDispatcher *base, Worker *worker, uint64_t) {
    SpilledDispatcher *self = (SpilledDispatcher *)base;
    Morsel *morsel = &worker->morsel;
    *morsel = (Morsel){.index = self->next_morsel++, .layout = base->layout};
    int64_t block_index = self->first_block + morsel->index;
    if (!base->row_count || block_index >= self->index.count ||
        self->index.starts[block_index] >= self->end)
        return false;
    if (!worker->source_state) {
        BlockCursor cursor = block_cursor_create(worker, self->format);
        worker->source_state = context_copy(&worker->cx, &cursor, sizeof cursor);
    }
    block_cursor_load(worker->source_state, self->index.blocks[block_index], morsel);
    int64_t start = self->index.starts[block_index], skipped_count = max64(self->first - start, 0);
    morsel->input.word_rows += skipped_count;
    morsel->end = (uint64_t)(min64((int64_t)morsel->end, self->end - start) - skipped_count);
    morsel->rows_before = (uint64_t)(start + skipped_count - self->first);
    return true;
}

MorselDispatcher *spilled_dispatcher_create(Context *cx, const SourceLayout *layout,
                                            const SpillFormat *format, const SpilledRows *rows,
                                            int64_t first, int64_t end) {
    SpilledDispatcher *self = NEW(cx, SpilledDispatcher);
    BlockIndex index = block_index_create(cx, rows);
    *self = (SpilledDispatcher){{claim_block, layout, max64(end - first, 0), max64(index.count, 1)},
                                format,
                                index,
                                first,
                                end,
                                block_index_find(&index, first)};
    return &self->base;
}
