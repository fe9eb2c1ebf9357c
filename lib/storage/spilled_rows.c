/* Lists of spilled blocks, and the serialization of word rows to and from a block. */
#include "storage/spilled_rows.h"

#include "vector/bits.h"

/* Marks a word as a distance from the block's end. No address has this bit. */
constexpr uint64_t DISTANCE_BIT = UINT64_C(1) << 63;

/* Lists */

void spilled_rows_add_block(SpilledRows *rows, SpillBlock *block) {
    block->next = nullptr;
    spilled_rows_append(rows, &(SpilledRows){block, block, block->row_count, block->size, 1});
}

SpillBlock *spilled_rows_take_block(SpilledRows *rows) {
    SpillBlock *block = rows->first;
    if (block)
        *rows = (SpilledRows){block->next, block->next ? rows->last : nullptr,
                              rows->row_count - block->row_count, rows->byte_count - block->size,
                              rows->block_count - 1};
    return block;
}

void spilled_rows_append(SpilledRows *rows, SpilledRows *other) {
    if (!other->first)
        return;
    *(rows->last ? &rows->last->next : &rows->first) = other->first;
    rows->last = other->last;
    rows->row_count += other->row_count;
    rows->byte_count += other->byte_count;
    rows->block_count += other->block_count;
    *other = (SpilledRows){};
}

void spilled_rows_free(void *rows) {
    for (SpillBlock *block; (block = spilled_rows_take_block(rows));)
        spill_block_free(block);
}

BlockIndex block_index_create(Context *cx, const SpilledRows *rows) {
    BlockIndex index = {NEW_ARRAY(cx, const SpillBlock *, rows->block_count),
                        NEW_ARRAY(cx, int64_t, rows->block_count + 1)};
    for (const SpillBlock *block = rows->first; block; block = block->next, index.count++) {
        index.blocks[index.count] = block;
        index.starts[index.count + 1] = index.starts[index.count] + block->row_count;
    }
    return index;
}

int64_t block_index_find(const BlockIndex *index, int64_t row_index) {
    int64_t low = 0;
    for (int64_t high = index->count; high - low > 1;) {
        int64_t middle = low + (high - low) / 2;
        *(index->starts[middle] <= row_index ? &low : &high) = middle;
    }
    return low;
}

/* Formats */

SpillFormat spill_format_create(Context *cx, SpillFile *file, const RowLayout *layout,
                                const ColumnProperties *properties) {
    bool *is_coded = NEW_ARRAY(cx, bool, layout->fields.count);
    SpillFormat format = {file, layout->word_count, .is_coded = is_coded};
    for (int i = 0; i < layout->fields.count; i++) {
        if (!type_is_bytes(layout->fields.items[i].type))
            continue;
        is_coded[format.byte_fields.count] = properties && properties[i].dictionary;
        LIST_ADD(cx, &format.byte_fields, layout->fields.items[i]);
    }
    return format;
}

ColumnProperties spilled_column_describe(ColumnProperties properties) {
    properties.is_persistent = properties.dictionary != nullptr;
    return properties;
}

/* Writing */

static inline int64_t count_copied_bytes(const SpillFormat *format, const uint64_t *row) {
    int64_t size = 0;
    for (int i = 0; i < format->byte_fields.count; i++)
        if (!format->is_coded[i])
            size += round_up((uint32_t)row[format->byte_fields.items[i].word_index + 1], 8);
    return size;
}

static inline void serialize_row(RowWriter *writer, const uint64_t *row) {
    const SpillFormat *format = writer->format;
    uint64_t *copy = (uint64_t *)writer->rows_end;
    int word_count = format->word_count;
    writer->rows_end = (uint8_t *)(copy + word_count);
    /* A partitioner writes to more buffers than the CPU's prefetcher follows. */
    __builtin_prefetch(writer->rows_end + PADDING, 1);
    __builtin_prefetch(writer->bytes_start - PADDING, 1);
    for (int i = 0; i < word_count; i++) {
        copy[i] = row[i];
        __asm__(""); /* a call of memcpy would cost more than these few words */
    }
    for (int i = 0; i < format->byte_fields.count; i++) {
        uint64_t *words = copy + format->byte_fields.items[i].word_index;
        if (format->is_coded[i] || !words[0])
            continue;
        Bytes bytes = words_get_bytes(words[0], words[1]);
        if (bytes.size)
            memset(writer->bytes_start - 8, 0, 8);
        writer->bytes_start -= round_up(bytes.size, 8);
        short_copy(writer->bytes_start, bytes.data, bytes.size);
        words[0] =
            DISTANCE_BIT | (uint64_t)(writer->buffer + writer->block_size - writer->bytes_start);
    }
}

static void allocate_buffer(RowWriter *writer) {
    writer->buffer = writer->rows_end = context_alloc(writer->cx, (size_t)writer->block_size);
    writer->bytes_start = writer->buffer + writer->block_size;
}

void row_writer_flush(RowWriter *writer) {
    if (writer->rows_end == writer->buffer)
        return;
    uint8_t *end = writer->buffer + writer->block_size;
    Bytes rows = {writer->buffer, writer->rows_end - writer->buffer};
    SpillBlock *block = spill_file_write(writer->format->file, writer->cx, rows,
                                         (Bytes){writer->bytes_start, end - writer->bytes_start});
    block->row_count = rows.size / 8 / writer->format->word_count;
    block->morsel_index = writer->morsel_index;
    spilled_rows_add_block(&writer->rows, block);
    writer->rows_end = writer->buffer;
    writer->bytes_start = end;
}

static void write_large_row(RowWriter *writer, const uint64_t *row, int64_t size) {
    ContextMark mark = context_mark(writer->cx);
    RowWriter single = {writer->format, writer->cx, size, writer->morsel_index};
    allocate_buffer(&single);
    serialize_row(&single, row);
    row_writer_flush(&single);
    spilled_rows_append(&writer->rows, &single.rows);
    context_rewind(writer->cx, mark);
}

static inline void add_row(RowWriter *writer, const uint64_t *row) {
    int64_t size =
        8 * (int64_t)writer->format->word_count + count_copied_bytes(writer->format, row);
    if (size > writer->bytes_start - writer->rows_end) {
        row_writer_flush(writer);
        if (size > writer->block_size) {
            write_large_row(writer, row, size);
            return;
        }
        if (!writer->buffer)
            allocate_buffer(writer);
    }
    serialize_row(writer, row);
}

void row_writer_add(RowWriter *writer, const uint64_t *const *rows, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        add_row(writer, rows[i]);
}

void row_writer_add_run(RowWriter *writer, RowRun run) {
    for (int64_t i = 0; i < run.count; i++)
        add_row(writer, run.rows + i * writer->format->word_count);
}

/* Reading */

RowRun spill_block_load(const SpillBlock *block, const SpillFormat *format, Context *cx,
                        void *destination) {
    spill_block_read(block, cx, destination);
    uint64_t *rows = destination, end = (uintptr_t)destination + (uint64_t)block->size;
    for (int field = 0; field < format->byte_fields.count; field++) {
        uint64_t *word = rows + format->byte_fields.items[field].word_index;
        for (int64_t i = 0; i < block->row_count; i++, word += format->word_count)
            *word = *word & DISTANCE_BIT ? end - (*word ^ DISTANCE_BIT) : *word;
    }
    return (RowRun){rows, block->row_count, .morsel_index = block->morsel_index};
}

RowRun row_reader_load(RowReader *reader, const SpillBlock *block) {
    if (block->size > reader->capacity) {
        reader->capacity = block->size + block->size / 2;
        reader->buffer = context_alloc(reader->cx, (size_t)reader->capacity);
    }
    return spill_block_load(block, reader->format, reader->cx, reader->buffer);
}

bool run_scan_next(RunScan *scan, RowRun *run) {
    if (scan->next_run < scan->runs.count) {
        *run = scan->runs.items[scan->next_run++];
        return true;
    }
    while (!scan->next_block && scan->next_list < scan->list_count)
        scan->next_block = scan->lists[scan->next_list++].first;
    if (!scan->next_block)
        return false;
    *run = row_reader_load(&scan->reader, scan->next_block);
    scan->next_block = scan->next_block->next;
    return true;
}
