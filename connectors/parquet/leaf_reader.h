/* Decodes one column chunk, a batch at a time.
 *
 * A page is a sequence of slots, each with a repetition and a definition level. A slot whose
 * definition level is the highest has a value; a lower one is a NULL element, or no element at all.
 * For each batch, call leaf_limit_rows, leaf_read and leaf_borrow. Skipping is lazy: a page is
 * fetched and decompressed only once one of its rows is read. */
#pragma once

#include "parquet/values.h"

typedef struct LeafReader {
    const RowGroup *row_group;
    const ParquetField *field;
    const ws_type *type; /* void if only the levels are needed */
    bool is_nested;
    NumberConverter converter;
    int64_t skip_count; /* rows */
    int64_t slots_per_row;

    /* The current page */
    ParquetPages *pages;
    PageKind page_kind;
    int64_t slots_left;
    RleDecoder repetition_decoder, definition_decoder, value_decoder;
    ws_bytes plain_values;
    Buffer lookahead; /* repetition levels that are decoded but not consumed */
    int64_t lookahead_start, lookahead_end;

    Values dictionary;
    int64_t longest_entry;
    ws_borrower *dictionary_borrower;
    const ws_dictionary *borrowed_dictionary;

    /* The current batch */
    Values values;
    const void *data; /* in `values`, or in the page if its numbers need no conversion */
    Buffer is_valid;  /* a byte for each element, if `has_nulls` */
    bool has_nulls;
    Buffer repetition_levels, definition_levels; /* of a nested leaf, for each slot */
    int64_t slot_count;
    Buffer validity_bitmap, boolean_bitmap;
} LeafReader;

/* The reader must not move afterwards. */
void leaf_init(LeafReader *leaf, const RowGroup *row_group, const ParquetField *field,
               const ws_type *type, bool is_nested);
void leaf_destroy(LeafReader *leaf);

/* Lowers `*row_count`, to no less than 1, to what the next batch can hold. */
ws_status leaf_limit_rows(LeafReader *leaf, int64_t *row_count, ws_error *error);
ws_status leaf_read(LeafReader *leaf, int64_t row_count, ws_error *error);

/* Some elements of the current batch. */
ws_status leaf_borrow(LeafReader *leaf, ws_borrower *borrower, int64_t first, int64_t count,
                      const ws_vector **vector, ws_error *error);

/* Packs bytes that are 0 or 1, and are followed by padding, into `bitmap`. */
ws_status pack_bits(Buffer *bitmap, const ws_allocator *allocator, const uint8_t *bytes,
                    int64_t count, ws_error *error);
