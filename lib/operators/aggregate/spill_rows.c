/* Serializes a table's keys and states to spilled rows, and merges such rows into a table. */
#include "operators/aggregate/spill_rows.h"

#include "base/buffer.h"
#include "exec/budget.h"
#include "operators/rows/partitioner.h"

/* The memory of states. Each block is saved as its size and then its bytes, in whole words. */

typedef struct StateSaver {
    StateCodec base;
    Buffer bytes;
    SpillFile *file;
} StateSaver;

static void *save_block(StateCodec *base, const void *block, int64_t size) {
    Buffer *bytes = &((StateSaver *)base)->bytes;
    buffer_add(bytes, (Bytes){(const uint8_t *)&size, sizeof size});
    buffer_add(bytes, (Bytes){block, size});
    buffer_add(bytes, (Bytes){(const uint8_t[8]){}, -size & 7});
    return (void *)block;
}

static void read_external_bytes(const void *block, Context *cx, void *destination) {
    spill_block_read(block, cx, destination);
}

static ExternalBytes move_to_disk(StateCodec *base, Bytes bytes) {
    const StateSaver *saver = (StateSaver *)base;
    return (ExternalBytes){read_external_bytes, spill_file_write(saver->file, saver->bytes.cx,
                                                                 bytes, bytes_slice(bytes, 0, 0))};
}

typedef struct StateLoader {
    StateCodec base;
    uint64_t *next;
} StateLoader;

static void *load_block(StateCodec *base, const void *, int64_t) {
    StateLoader *loader = (StateLoader *)base;
    uint64_t *block = loader->next + 1;
    loader->next = block + (*loader->next + 7) / 8;
    return block;
}

static void visit_states(const AggregateSink *sink, Context *cx, uint64_t *states,
                         StateCodec *codec) {
    for (int i = 0; i < sink->accumulators.count; i++) {
        const Aggregate *aggregate = sink->accumulators.items[i].aggregate;
        Accumulation accumulation = create_accumulation(cx, sink->general_format, i);
        if (aggregate->visit_memory)
            aggregate->visit_memory(&accumulation,
                                    states + sink->general_format->states[i].word_index, codec);
    }
}

/* The two words of the field that has that memory, or NULL if there is no such field. */
static uint64_t *find_memory_field(const TablePlan *plan, uint64_t *row) {
    int index = plan->key_layout.fields.count;
    return index < plan->spill_layout.fields.count
               ? row + plan->spill_layout.fields.items[index].word_index
               : nullptr;
}

static uint64_t *get_states(const AggregateSink *sink, uint64_t *row) {
    return row + sink->tables.items[GROUP_TABLE].spill_layout.word_count -
           sink->general_format->state_word_count;
}

/* Writing */

typedef struct TableWriter {
    const GroupFormat *format;
    const TablePlan *plan;
    Context *scratch;
    Partitioner *partitioner;
    StateSaver saver;
    uint64_t *rows; /* room for a batch */
} TableWriter;

static void write_groups(TableWriter *writer, uint64_t *const *groups, int count) {
    const AggregateSink *sink = writer->format->sink;
    int64_t stride = writer->plan->spill_layout.word_count;
    uint64_t *states[MAX_BATCH_ROWS];
    for (int i = 0; i < count; i++)
        states[i] = get_states(sink, writer->rows + i * stride);
    groups_merge_states(writer->scratch, writer->format, groups,
                        writer->format->keys[GROUP_TABLE].word_count, states, count);
    if (!find_memory_field(writer->plan, writer->rows)) {
        partitioner_add(writer->partitioner, (RowRun){writer->rows, count});
        return;
    }
    for (int i = 0; i < count; i++) {
        uint64_t *row = writer->rows + i * stride, *field = find_memory_field(writer->plan, row);
        writer->saver.bytes.size = 0;
        visit_states(sink, writer->scratch, states[i], &writer->saver.base);
        field[0] = (uintptr_t)writer->saver.bytes.data;
        field[1] = (uint64_t)writer->saver.bytes.size;
        partitioner_add(writer->partitioner, (RowRun){row, 1});
    }
}

int spill_count_partitions(const Execution *execution) {
    return partitioner_choose_count(execution, INT64_MAX, 1);
}

void spill_write_table(const LocalGroups *local, Groups groups, int table_index, int level,
                       SpilledRows *partitions) {
    GroupTable *table = groups.tables[table_index];
    const TablePlan *plan = &local->sink->tables.items[table_index];
    const RowLayout *layout = &plan->spill_layout;
    group_table_free_index(table);
    group_table_finish(table);
    Context *cx = budget_create_context(local->execution, local->memory);
    SpillFormat format = spill_format_create(cx, &local->execution->spill_file, layout, nullptr);
    PartitionScheme scheme = {layout, plan->key_layout.fields.count,
                              spill_count_partitions(local->execution), level};
    size_t row_size = 8 * (size_t)layout->word_count;
    TableWriter writer = {
        groups.format,
        plan,
        budget_create_context(local->execution, cx),
        partitioner_create(cx, local->execution, &format, scheme),
        {{true, save_block, move_to_disk}, {cx}, format.file},
        context_alloc(cx, (size_t)min64(table->row_count, MAX_BATCH_ROWS) * row_size)};
    for (int64_t first = 0; first < table->row_count; first += MAX_BATCH_ROWS) {
        uint64_t *entries[MAX_BATCH_ROWS];
        int count = group_table_list_rows(
            table, first, (int)min64(table->row_count - first, MAX_BATCH_ROWS), entries);
        memset(writer.rows, 0, (size_t)count * row_size);
        keys_decode(table->keys, entries, count, layout, writer.rows);
        if (table_index == GROUP_TABLE)
            write_groups(&writer, entries, count);
        else
            partitioner_add(writer.partitioner, (RowRun){writer.rows, count});
        context_reset(writer.scratch);
    }
    partitioner_finish(writer.partitioner, partitions);
    context_destroy(cx);
    group_table_clear(table);
}

/* Reading */

void spill_merge_rows(const LocalGroups *local, int table_index, RowRun rows, WordColumn *keys) {
    const AggregateSink *sink = local->sink;
    const TablePlan *plan = &sink->tables.items[table_index];
    GroupTable *table = local->current.tables[table_index];
    int count = (int)rows.count;
    uint64_t *target_states[MAX_BATCH_ROWS], *sources[MAX_BATCH_ROWS];
    keys_encode(table->keys, &plan->spill_layout, rows.rows, count, keys);
    group_table_find(table, keys, count, target_states);
    if (table_index != GROUP_TABLE)
        return;
    for (int i = 0; i < count; i++) {
        uint64_t *row = rows.rows + (int64_t)i * plan->spill_layout.word_count;
        const uint64_t *field = find_memory_field(plan, row);
        sources[i] = get_states(sink, row);
        if (!field)
            continue;
        Bytes saved = words_get_bytes(field[0], field[1]);
        StateLoader loader = {{.visit = load_block},
                              context_copy(local->memory, saved.data, (size_t)saved.size)};
        visit_states(sink, local->memory, sources[i], &loader.base);
    }
    groups_merge_states(local->memory, sink->general_format, sources, 0, target_states, count);
}
