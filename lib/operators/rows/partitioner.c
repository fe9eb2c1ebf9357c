/* Hashes rows in batches, and appends each to the writer of its partition. */
#include "operators/rows/partitioner.h"

#include "exec/budget.h"

struct Partitioner {
    PartitionScheme scheme;
    RowWriter *writers;
    const uint64_t **key_words;
};

int partitioner_choose_count(const Execution *execution, int64_t total_size,
                             int64_t partition_size) {
    enum { MIN_COUNT = 4, MAX_COUNT = 256, EFFICIENT_BLOCK_SIZE = 32 << 10 };
    int64_t max_count = min64(budget_get_buffer_size(execution) / EFFICIENT_BLOCK_SIZE, MAX_COUNT);
    return (int)max64(min64(total_size / partition_size, max_count - 1) + 1, MIN_COUNT);
}

Partitioner *partitioner_create(Context *cx, const Execution *execution, const SpillFormat *format,
                                PartitionScheme scheme) {
    Partitioner *partitioner = NEW(cx, Partitioner);
    *partitioner = (Partitioner){scheme, NEW_ARRAY(cx, RowWriter, scheme.partition_count),
                                 NEW_ARRAY(cx, const uint64_t *, scheme.layout->word_count)};
    int64_t block_size =
        budget_choose_block_size(budget_get_buffer_size(execution), scheme.partition_count + 1);
    for (int i = 0; i < scheme.partition_count; i++)
        partitioner->writers[i] = (RowWriter){format, cx, block_size};
    return partitioner;
}

void partitioner_add(Partitioner *partitioner, RowRun run) {
    enum { BATCH_SIZE = 256 };
    PartitionScheme scheme = partitioner->scheme;
    int64_t stride = scheme.layout->word_count;
    for (int64_t first = 0; first < run.count; first += BATCH_SIZE) {
        int count = (int)min64(run.count - first, BATCH_SIZE);
        const uint64_t *row = run.rows + first * stride;
        for (int i = 0; i < stride; i++)
            partitioner->key_words[i] = row + i;
        uint64_t hashes[BATCH_SIZE];
        keys_hash(scheme.layout, scheme.key_count, (KeyColumns){partitioner->key_words, stride},
                  count, hashes);
        for (int i = 0; i < count; i++, row += stride) {
            uint64_t hash =
                hash_key_word(hashes[i], HASH_MULTIPLIER * (uint64_t)(scheme.level + 1));
            row_writer_add(
                &partitioner->writers[(hash >> 32) * (uint64_t)scheme.partition_count >> 32], &row,
                1);
        }
    }
}

void partitioner_finish(Partitioner *partitioner, SpilledRows *partitions) {
    for (int i = 0; i < partitioner->scheme.partition_count; i++) {
        row_writer_flush(&partitioner->writers[i]);
        spilled_rows_append(&partitions[i], &partitioner->writers[i].rows);
    }
}

void partition_blocks(Context *cx, Execution *execution, const SpillFormat *format,
                      PartitionScheme scheme, const SpillBlock *first, int64_t block_count,
                      SpilledRows *partitions) {
    ContextMark mark = context_mark(cx);
    Context *buffers = budget_create_context(execution, cx);
    Partitioner *partitioner = partitioner_create(buffers, execution, format, scheme);
    RowReader reader = {format, buffers};
    for (const SpillBlock *block = first; block_count > 0; block = block->next, block_count--)
        partitioner_add(partitioner, row_reader_load(&reader, block));
    partitioner_finish(partitioner, partitions);
    context_rewind(cx, mark);
}
