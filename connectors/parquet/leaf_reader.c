#include "parquet/leaf_reader.h"

void leaf_init(LeafReader *leaf, const RowGroup *row_group, const ParquetField *field,
               const ws_type *type, bool is_nested) {
    *leaf = (LeafReader){.row_group = row_group,
                         .field = field,
                         .type = type,
                         .is_nested = is_nested,
                         .converter = number_converter_create(row_group->settings, field, type)};
    leaf->values = leaf->dictionary = values_create(&leaf->converter, row_group->allocator);
}

void leaf_destroy(LeafReader *leaf) {
    if (leaf->pages)
        leaf->row_group->settings.module->close_pages(leaf->pages);
    values_free(&leaf->values);
    values_free(&leaf->dictionary);
    ws_borrower_free(leaf->dictionary_borrower);
    Buffer *buffers[] = {&leaf->lookahead,         &leaf->is_valid,        &leaf->repetition_levels,
                         &leaf->definition_levels, &leaf->validity_bitmap, &leaf->boolean_bitmap};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        buffer_free(buffers[i], leaf->row_group->allocator);
}

static ws_status reserve_buffer(const LeafReader *leaf, Buffer *buffer, int64_t size,
                                ws_error *error) {
    return buffer_reserve(buffer, leaf->row_group->allocator, size, error);
}

static bool is_text(const LeafReader *leaf) {
    return leaf->dictionary.layout == LAYOUT_TEXT;
}

static bool has_values(const LeafReader *leaf) {
    return leaf->converter.kind != WS_VOID;
}

/* Pages */

static int get_bit_width(uint32_t max_level) {
    return max_level ? 32 - __builtin_clz(max_level) : 0;
}

static ws_status load_dictionary(LeafReader *leaf, ParquetPage page, ws_error *error) {
    Values *dictionary = &leaf->dictionary;
    if (dictionary->data.data || page.slot_count > page.values.size ||
        leaf->converter.kind == WS_BOOLEAN)
        return fail_corrupt(error, "a dictionary page is repeated or malformed");
    TRY(values_reserve(dictionary, page.slot_count, error));
    TRY(values_append_plain(dictionary, &page.values, page.slot_count, error));
    if (!is_text(leaf) || !dictionary->count)
        return WS_OK;
    for (int64_t i = 0; i < dictionary->count; i++)
        leaf->longest_entry = max64(leaf->longest_entry, values_get_text(dictionary, i).size);
    if (leaf->is_nested)
        return WS_OK;
    ws_buffers buffers = {dictionary->count, .data = dictionary->data.data,
                          .bytes = {dictionary->bytes.data, dictionary->bytes.capacity}};
    const ws_vector *entries;
    TRY(ws_borrower_create(leaf->row_group->allocator, &leaf->dictionary_borrower, error));
    TRY(ws_borrow_vector(leaf->dictionary_borrower, leaf->type, &buffers, &entries, error));
    return ws_borrow_dictionary(leaf->dictionary_borrower, entries, &leaf->borrowed_dictionary,
                                error);
}

VECTORIZED static int64_t count_equal(const uint32_t *levels, int64_t count, uint32_t level) {
    int32_t equal = 0;
    for (int64_t i = 0; i < count; i++)
        equal += levels[i] == level;
    return equal;
}

/* Consumes the definition levels of some slots, and counts their values. */
static ws_status count_values(const LeafReader *leaf, RleDecoder *decoder, int64_t slot_count,
                              int64_t *value_count, ws_error *error) {
    uint32_t max_level = leaf->field->definition_level, levels[BATCH_ROWS];
    *value_count = slot_count;
    while (max_level && slot_count && !rle_skip_repeats(decoder, max_level, slot_count)) {
        int64_t count = min64(slot_count, BATCH_ROWS);
        if (!rle_decode(decoder, levels, count))
            return fail_truncated_page(error);
        *value_count -= count - count_equal(levels, count, max_level);
        slot_count -= count;
    }
    return WS_OK;
}

static ws_status start_page(LeafReader *leaf, ParquetPage page, ws_error *error) {
    const ParquetField *field = leaf->field;
    leaf->page_kind = page.kind;
    leaf->slots_left = page.slot_count;
    leaf->repetition_decoder =
        rle_create(page.repetition_levels, get_bit_width(field->repetition_level));
    leaf->definition_decoder =
        rle_create(page.definition_levels, get_bit_width(field->definition_level));
    if (page.kind == PAGE_OTHER) {
        RleDecoder levels = leaf->definition_decoder;
        int64_t value_count;
        TRY(count_values(leaf, &levels, page.slot_count, &value_count, error));
        TRY(leaf->row_group->settings.module->convert_to_plain(leaf->pages, (int32_t)value_count,
                                                               &page.values, error));
    }
    ws_bytes values = leaf->plain_values =
        page.values.size ? page.values : (ws_bytes){(const uint8_t *)"", 0};
    if (page.kind != PAGE_INDEXES)
        leaf->value_decoder = rle_create_bitmap(values);
    else if (values.data[0] <= 32)
        leaf->value_decoder =
            rle_create((ws_bytes){values.data + 1, max64(values.size - 1, 0)}, values.data[0]);
    else
        return fail_corrupt(error, "the indexes of a page are wider than 32 bits");
    return WS_OK;
}

static ws_status open_pages(LeafReader *leaf, ws_error *error) {
    const RowGroup *row_group = leaf->row_group;
    const ParquetModule *module = row_group->settings.module;
    ChunkMetadata chunk = {};
    if (leaf->field->repetition_level)
        TRY(module->describe_chunk(row_group->footer, row_group->index, leaf->field->column, &chunk,
                                   error));
    leaf->slots_per_row = max64(chunk.slot_count / row_group->row_count, 1);
    return module->open_pages(row_group->file, leaf->field->column, &leaf->pages, error);
}

/* Moves on to a page that has slots left, unless the chunk ends. */
static ws_status find_slots(LeafReader *leaf, ws_error *error) {
    if (!leaf->pages)
        TRY(open_pages(leaf, error));
    while (!leaf->slots_left) {
        /* `skip_count` is in rows, which equal slots only if the field is not repeated. */
        int64_t none = 0, *skip_count = leaf->field->repetition_level ? &none : &leaf->skip_count;
        ParquetPage page;
        TRY(leaf->row_group->settings.module->read_page(leaf->pages, skip_count, &page, error));
        if (page.kind == PAGE_END)
            break;
        if (page.kind != PAGE_DICTIONARY)
            TRY(start_page(leaf, page, error));
        else if (has_values(leaf))
            TRY(load_dictionary(leaf, page, error));
    }
    return WS_OK;
}

static ws_status fail_truncated_chunk(ws_error *error) {
    return fail_corrupt(error, "a column chunk has fewer rows than its row group");
}

static ws_status require_slots(LeafReader *leaf, ws_error *error) {
    TRY(find_slots(leaf, error));
    return leaf->slots_left ? WS_OK : fail_truncated_chunk(error);
}

/* Slots of the current page */

static ws_status skip_slots(LeafReader *leaf, int64_t count, ws_error *error) {
    int64_t value_count;
    TRY(count_values(leaf, &leaf->definition_decoder, count, &value_count, error));
    leaf->slots_left -= count;
    if (!has_values(leaf))
        return WS_OK;
    if (leaf->page_kind == PAGE_INDEXES || leaf->converter.kind == WS_BOOLEAN)
        return rle_skip(&leaf->value_decoder, value_count) ? WS_OK : fail_truncated_page(error);
    return values_skip_plain(&leaf->values, &leaf->plain_values, value_count, error);
}

static ws_status append_values(LeafReader *leaf, int64_t count, ws_error *error) {
    if (leaf->page_kind == PAGE_INDEXES)
        return values_append_indexed(&leaf->values, &leaf->dictionary, &leaf->value_decoder, count,
                                     error);
    if (leaf->converter.kind == WS_BOOLEAN)
        return values_append_booleans(&leaf->values, &leaf->value_decoder, count, error);
    return values_append_plain(&leaf->values, &leaf->plain_values, count, error);
}

/* Writes a byte for each slot that is an element, and returns their number. */
VECTORIZED static int64_t compute_validity(const ParquetField *field, const uint32_t *levels,
                                           int64_t count, uint8_t *restrict is_valid) {
    uint32_t max_level = field->definition_level, element_level = field->element_level;
    if (!element_level) {
        for (int64_t i = 0; i < count; i++)
            is_valid[i] = levels[i] == max_level;
        return count;
    }
    int64_t element_count = 0;
    for (int64_t i = 0; i < count; i++) {
        is_valid[element_count] = levels[i] == max_level;
        element_count += levels[i] >= element_level;
    }
    return element_count;
}

static ws_status append_elements(LeafReader *leaf, const uint32_t *levels, int64_t count,
                                 ws_error *error) {
    int64_t first = leaf->values.count,
            value_count = count_equal(levels, count, leaf->field->definition_level);
    TRY(reserve_buffer(leaf, &leaf->is_valid, first + count, error));
    uint8_t *is_valid = leaf->is_valid.data;
    int64_t element_count = compute_validity(leaf->field, levels, count, is_valid + first);
    TRY(append_values(leaf, value_count, error));
    if (value_count == element_count)
        return WS_OK;
    if (!leaf->has_nulls)
        memset(is_valid, 1, (size_t)first);
    leaf->has_nulls = true;
    values_insert_nulls(&leaf->values, first, is_valid + first, element_count);
    return WS_OK;
}

/* Consumes the definition levels of a top-level column if they are trivially all valid. */
static bool skip_valid_levels(LeafReader *leaf, int64_t count) {
    uint32_t max_level = leaf->field->definition_level;
    return !leaf->is_nested && !leaf->has_nulls && has_values(leaf) &&
           (!max_level || rle_skip_repeats(&leaf->definition_decoder, max_level, count));
}

/* Takes at most BATCH_ROWS slots. */
static ws_status read_slots(LeafReader *leaf, int64_t count, ws_error *error) {
    leaf->slots_left -= count;
    TRY(values_reserve(&leaf->values, count, error));
    if (skip_valid_levels(leaf, count))
        return append_values(leaf, count, error);
    TRY(reserve_buffer(leaf, &leaf->definition_levels,
                       (leaf->slot_count + count) * (int64_t)sizeof(uint32_t), error));
    uint32_t *levels = (uint32_t *)leaf->definition_levels.data + leaf->slot_count;
    leaf->slot_count += count;
    if (!leaf->field->definition_level)
        memset(levels, 0, (size_t)count * sizeof *levels);
    else if (!rle_decode(&leaf->definition_decoder, levels, count))
        return fail_truncated_page(error);
    return has_values(leaf) ? append_elements(leaf, levels, count, error) : WS_OK;
}

/* Rows */

static ws_status fill_lookahead(LeafReader *leaf, ws_error *error) {
    leaf->lookahead_start = 0;
    leaf->lookahead_end = min64(leaf->slots_left, BATCH_ROWS);
    TRY(reserve_buffer(leaf, &leaf->lookahead, leaf->lookahead_end * (int64_t)sizeof(uint32_t),
                       error));
    return rle_decode(&leaf->repetition_decoder, leaf->lookahead.data, leaf->lookahead_end)
               ? WS_OK
               : fail_truncated_page(error);
}

static ws_status read_repeated_slots(LeafReader *leaf, const uint32_t *levels, int64_t count,
                                     ws_error *error) {
    TRY(reserve_buffer(leaf, &leaf->repetition_levels,
                       (leaf->slot_count + count) * (int64_t)sizeof *levels, error));
    memcpy((uint32_t *)leaf->repetition_levels.data + leaf->slot_count, levels,
           (size_t)count * sizeof *levels);
    return read_slots(leaf, count, error);
}

/* A row starts at each repetition level of 0, and may continue in later pages. */
static ws_status consume_repeated_rows(LeafReader *leaf, int64_t row_count, bool is_skipped,
                                       ws_error *error) {
    do {
        TRY(find_slots(leaf, error));
        if (!leaf->slots_left)
            break;
        if (leaf->lookahead_start == leaf->lookahead_end)
            TRY(fill_lookahead(leaf, error));
        const uint32_t *levels = (const uint32_t *)leaf->lookahead.data + leaf->lookahead_start;
        int64_t count = 0, available = leaf->lookahead_end - leaf->lookahead_start;
        for (; count < available && (row_count || levels[count]); count++)
            row_count -= !levels[count];
        TRY(is_skipped ? skip_slots(leaf, count, error)
                       : read_repeated_slots(leaf, levels, count, error));
        leaf->lookahead_start += count;
    } while (leaf->lookahead_start == leaf->lookahead_end);
    return row_count ? fail_truncated_chunk(error) : WS_OK;
}

static ws_status skip_pending_rows(LeafReader *leaf, ws_error *error) {
    if (leaf->field->repetition_level && leaf->skip_count) {
        TRY(consume_repeated_rows(leaf, leaf->skip_count, true, error));
        leaf->skip_count = 0;
    }
    while (leaf->skip_count) {
        TRY(require_slots(leaf, error));
        int64_t count = min64(leaf->skip_count, leaf->slots_left);
        leaf->skip_count -= count;
        if (count == leaf->slots_left)
            leaf->slots_left = 0;
        else
            TRY(skip_slots(leaf, count, error));
    }
    return WS_OK;
}

/* How many of the page's next values fit in BATCH_BYTES. The engine may expand codes too. */
static int64_t count_fitting_values(const LeafReader *leaf) {
    if (!is_text(leaf))
        return BATCH_BYTES / leaf->converter.size;
    if (leaf->page_kind != PAGE_INDEXES)
        return BATCH_BYTES / (leaf->plain_values.size / leaf->slots_left + 1);
    if (leaf->longest_entry <= BATCH_BYTES / BATCH_ROWS)
        return BATCH_BYTES / (leaf->longest_entry + 1);
    RleDecoder indexes = leaf->value_decoder;
    int64_t count = 0, size = 0;
    for (uint32_t index; count < BATCH_ROWS && size < BATCH_BYTES; count++) {
        bool has_entry = rle_decode(&indexes, &index, 1) && index < leaf->dictionary.count;
        size += has_entry ? values_get_text(&leaf->dictionary, index).size : 0;
    }
    return count;
}

ws_status leaf_limit_rows(LeafReader *leaf, int64_t *row_count, ws_error *error) {
    TRY(skip_pending_rows(leaf, error));
    TRY(require_slots(leaf, error));
    *row_count = min64(*row_count, max64(count_fitting_values(leaf) / leaf->slots_per_row, 1));
    /* The next page may have another encoding, or longer strings. */
    if (is_text(leaf))
        *row_count = min64(*row_count, max64(leaf->slots_left / leaf->slots_per_row, 1));
    return WS_OK;
}

static bool read_in_place(LeafReader *leaf, int64_t row_count) {
    ws_bytes *page = &leaf->plain_values;
    int64_t size = leaf->converter.size;
    if (leaf->page_kind == PAGE_INDEXES || !leaf->converter.is_identity || size < 4 ||
        row_count > leaf->slots_left || row_count * size > page->size ||
        (uintptr_t)page->data % (size_t)size || !skip_valid_levels(leaf, row_count))
        return false;
    leaf->data = page->data;
    *page = (ws_bytes){page->data + row_count * size, page->size - row_count * size};
    leaf->slots_left -= row_count;
    return true;
}

ws_status leaf_read(LeafReader *leaf, int64_t row_count, ws_error *error) {
    leaf->values.count = leaf->slot_count = 0;
    leaf->has_nulls = false;
    if (is_text(leaf))
        leaf->values.layout = leaf->borrowed_dictionary && leaf->page_kind == PAGE_INDEXES
                                  ? LAYOUT_CODES
                                  : LAYOUT_TEXT;
    if (leaf->field->repetition_level) {
        TRY(consume_repeated_rows(leaf, row_count, false, error));
    } else if (read_in_place(leaf, row_count)) {
        return WS_OK;
    } else {
        for (int64_t count; row_count; row_count -= count) {
            TRY(require_slots(leaf, error));
            count = min64(row_count, leaf->slots_left);
            TRY(read_slots(leaf, count, error));
        }
    }
    leaf->data = leaf->values.data.data;
    return WS_OK;
}

/* Vectors */

ws_status pack_bits(Buffer *bitmap, const ws_allocator *allocator, const uint8_t *bytes,
                    int64_t count, ws_error *error) {
    TRY(buffer_reserve(bitmap, allocator, (count + 7) / 8, error));
    uint8_t *bits = bitmap->data;
    for (int64_t i = 0; i < count; i += 8) {
        uint64_t word;
        memcpy(&word, bytes + i, sizeof word);
        /* The product gathers the low bit of each byte in its top byte. */
        bits[i / 8] = (uint8_t)((word & 0x0101010101010101) * 0x0102040810204080 >> 56);
    }
    return WS_OK;
}

ws_status leaf_borrow(LeafReader *leaf, ws_borrower *borrower, int64_t first, int64_t count,
                      const ws_vector **vector, ws_error *error) {
    const ws_allocator *allocator = leaf->row_group->allocator;
    ws_buffers buffers = {count, .data = (const uint8_t *)leaf->data + first * leaf->converter.size,
                          .bytes = {leaf->values.bytes.data, leaf->values.bytes.capacity}};
    if (leaf->values.layout == LAYOUT_CODES)
        buffers.dictionary = leaf->borrowed_dictionary;
    if (leaf->has_nulls) {
        TRY(pack_bits(&leaf->validity_bitmap, allocator,
                      (const uint8_t *)leaf->is_valid.data + first, count, error));
        buffers.validity = leaf->validity_bitmap.data;
    }
    if (leaf->converter.kind == WS_BOOLEAN) {
        TRY(pack_bits(&leaf->boolean_bitmap, allocator, buffers.data, count, error));
        buffers.data = leaf->boolean_bitmap.data;
    }
    return ws_borrow_vector(borrower, leaf->type, &buffers, vector, error);
}
