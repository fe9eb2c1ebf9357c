#include "operators/aggregate/keys.h"

/* Packed words stay positive and one bit short of overflow, as range analysis needs. */
enum { MAX_PACKED_BITS = 62 };

/* Decides whether the field is packed, and returns its greatest code. */
static uint64_t choose_code(KeyField *field) {
    ColumnProperties properties = field->properties;
    bool is_nullable = !properties.has_no_nulls;
    int64_t min = properties.min, max = properties.max;
    bool is_small = field->type->kind == WS_BOOLEAN || field->type->kind == WS_VOID;
    if (is_small || properties.dictionary) {
        min = 0;
        max = is_small ? 1 : max64(properties.dictionary->count - 1, 0);
    }
    uint64_t span = (uint64_t)max - (uint64_t)min;
    field->is_packed = (is_small || properties.dictionary || properties.has_bounds) &&
                       span >> (MAX_PACKED_BITS - 1) == 0;
    field->code_base = (uint64_t)min - is_nullable;
    return (field->is_packed ? span : 0) + is_nullable;
}

/* The first field is the most significant, so that rows sorted by it have ascending keys. */
static void assign_codes(KeyFormat *format) {
    uint64_t max_key = 0;
    for (int i = format->fields.count - 1, shift = 0; i >= 0; i--) {
        KeyField *field = &format->fields.items[i];
        uint64_t max_code = choose_code(field);
        field->code_bit_count = max_code ? 64 - __builtin_clzll(max_code) : 0;
        if (!max_code)
            continue;
        if (!format->packed_word_count || shift + field->code_bit_count > MAX_PACKED_BITS) {
            format->packed_word_count++;
            shift = 0;
        }
        field->code_word_index = format->packed_word_count - 1;
        field->code_shift = shift;
        max_key |= max_code << shift;
        shift += field->code_bit_count;
    }
    format->value_count = max_key + 1;
}

static void assign_words(KeyFormat *format, bool is_bytes) {
    for (int i = 0; i < format->fields.count; i++) {
        KeyField *field = &format->fields.items[i];
        if (field->is_packed || type_is_bytes(field->type) != is_bytes)
            continue;
        field->word_index = format->word_count;
        format->word_count += type_get_word_count(field->type);
        format->has_transient_bytes |= is_bytes && !field->properties.is_persistent;
    }
}

void key_format_finish(KeyFormat *format) {
    assign_codes(format);
    format->word_count = format->packed_word_count;
    assign_words(format, false);
    format->plain_word_count = format->word_count;
    assign_words(format, true);
    if (!format->word_count) /* there is one possible key, which is a word of 0 */
        format->word_count = format->plain_word_count = format->packed_word_count = 1;
    if (format->word_count > 1 || !format->packed_word_count)
        format->value_count = 0;
}

bool key_format_equals(const KeyFormat *a, const KeyFormat *b) {
    for (int i = 0; i < a->fields.count; i++) {
        ColumnProperties x = a->fields.items[i].properties, y = b->fields.items[i].properties;
        if (x.has_no_nulls != y.has_no_nulls || x.has_bounds != y.has_bounds || x.min != y.min ||
            x.max != y.max || x.is_ascii != y.is_ascii || x.is_padded != y.is_padded ||
            x.is_persistent != y.is_persistent || x.dictionary != y.dictionary)
            return false;
    }
    return true;
}

/* Conversion from and to word rows */

static void encode_field(const KeyField *field, int field_index, const RowLayout *layout,
                         const uint64_t *row, int count, WordColumn *columns) {
    int word_index = layout->fields.items[field_index].word_index;
    for (int i = 0; i < count; i++, row += layout->word_count) {
        const uint64_t *words = row + word_index;
        uint64_t code = 1;
        if (field->is_packed) {
            code = (field->properties.dictionary ? words[1] >> 32 : words[0]) - field->code_base;
        } else {
            columns[field->word_index][i] = words[0];
            if (!type_is_inline(field->type))
                columns[field->word_index + 1][i] =
                    type_is_bytes(field->type) ? (uint32_t)words[1] : words[1];
        }
        if (field->code_bit_count && !word_row_is_null(row, field_index))
            columns[field->code_word_index][i] |= code << field->code_shift;
    }
}

void keys_encode(const KeyFormat *format, const RowLayout *layout, const uint64_t *rows, int count,
                 WordColumn *columns) {
    memset(columns, 0, (size_t)format->packed_word_count * sizeof *columns);
    for (int i = 0; i < format->fields.count; i++)
        encode_field(&format->fields.items[i], i, layout, rows, count, columns);
}

static inline uint64_t get_code(KeyField field, const uint64_t *key) {
    return key[field.code_word_index] >> field.code_shift &
           ((UINT64_C(1) << field.code_bit_count) - 1);
}

/* `words` points to the field in the first row, and rows are `stride` words apart. */
static void decode_values(KeyField field, uint64_t *const *keys, int count, uint64_t *words,
                          int64_t stride) {
    const Dictionary *dictionary = field.properties.dictionary;
    for (int word = 0; !field.is_packed && word < type_get_word_count(field.type); word++)
        for (int i = 0; i < count; i++)
            words[i * stride + word] = keys[i][field.word_index + word];
    if (!field.is_packed)
        return;
    for (int i = 0; i < count; i++)
        words[i * stride] = get_code(field, keys[i]) + field.code_base;
    for (int i = 0; !type_is_inline(field.type) && i < count; i++, words += stride) {
        if (!dictionary) {
            words[1] = (uint64_t)((int64_t)words[0] >> 63);
        } else if (words[0] < (uint64_t)dictionary->count) {
            Bytes entry = dictionary->entries[words[0]];
            words[1] = words[0] << 32 | (uint64_t)entry.size;
            words[0] = (uintptr_t)entry.data;
        }
    }
}

void keys_decode(const KeyFormat *format, uint64_t *const *keys, int count, const RowLayout *layout,
                 uint64_t *rows) {
    for (int field_index = 0; field_index < format->fields.count; field_index++) {
        KeyField field = format->fields.items[field_index];
        int word_index = layout->fields.items[field_index].word_index;
        decode_values(field, keys, count, rows + word_index, layout->word_count);
        uint64_t *row = rows;
        for (int i = 0; !field.properties.has_no_nulls && i < count;
             i++, row += layout->word_count) {
            bool is_null = get_code(field, keys[i]) == 0;
            word_row_set_null_bit(row, field_index, is_null);
            if (is_null)
                row[word_index] = row[word_index + type_get_word_count(field.type) - 1] = 0;
        }
    }
}
