/* The rows that joins, aggregates, sorts and windows keep: 64-bit words, all rows of one size.
 *
 * A row is a null bit for each field, in whole words, and then the fields. A field is the first
 * word of its Value if its type is inline, and otherwise both words; a NULL is zeros. The bytes of
 * strings and nested values lie elsewhere. The upper half of their size holds a dictionary code, if
 * the column has one. The layout follows from the types alone, so that separately compiled programs
 * agree on it. */
#pragma once

#include "base/type.h"
#include "base/value.h"

typedef struct RowField {
    const ws_type *type;
    int word_index;
} RowField;

typedef struct RowLayout {
    LIST(RowField) fields;
    int null_word_count, word_count;
} RowLayout;

static inline int type_get_word_count(const ws_type *type) {
    return type_is_inline(type) ? 1 : 2;
}

static inline RowLayout row_layout_create(Context *cx, const ws_type *const *types, int count) {
    RowLayout layout = {.null_word_count = count ? (count + 63) / 64 : 1};
    layout.word_count = layout.null_word_count;
    for (int i = 0; i < count; i++) {
        LIST_ADD(cx, &layout.fields, (RowField){types[i], layout.word_count});
        layout.word_count += type_get_word_count(types[i]);
    }
    return layout;
}

static inline bool word_row_is_null(const uint64_t *row, int field_index) {
    return row[field_index / 64] >> field_index % 64 & 1;
}

/* The bytes of a field, given its two words. */
static inline Bytes words_get_bytes(uint64_t address, uint64_t size_and_code) {
    Bytes bytes = {.size = (uint32_t)size_and_code};
    memcpy((void *)&bytes.data, &address, sizeof address);
    return bytes;
}

static inline Value word_row_get(const RowLayout *layout, const uint64_t *row, int field_index) {
    RowField field = layout->fields.items[field_index];
    const uint64_t *words = row + field.word_index;
    if (word_row_is_null(row, field_index))
        return value_null();
    if (type_is_inline(field.type))
        return value_integer((int64_t)words[0]);
    return type_is_bytes(field.type) ? value_bytes(words_get_bytes(words[0], words[1]))
                                     : (Value){.words = {words[0], words[1]}};
}
