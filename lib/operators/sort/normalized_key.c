/* Splits sort keys into parts of known bit width, and loads slices of them into words. */
#include "operators/sort/normalized_key.h"

#include "value/compare.h"
#include "vector/bits.h"

#include <math.h>
#include <stdlib.h>

/* A slice of a text is some bytes, padded with zeros, and then their count, or one more if the text
 * continues. */
enum { TEXT_COUNT_BITS = 3, MAX_TEXT_SIZE = 6, MAX_RANKED_ENTRIES = 1 << 16 };

constexpr uint64_t SIGN_BIT = UINT64_C(1) << 63;

/* Comparison */

int order_key_compare(OrderKey key, const ws_type *type, Value a, Value b) {
    if (a.is_null || b.is_null)
        return key.nulls_first ? b.is_null - a.is_null : a.is_null - b.is_null;
    int sign = type_is_plain_integer(type) ? (a.integer > b.integer) - (a.integer < b.integer)
                                           : value_compare(type, a, b);
    return key.is_descending ? -sign : sign;
}

int row_order_compare(const RowOrder *order, int first_key, int end_key, const uint64_t *a,
                      const uint64_t *b) {
    const RowLayout *layout = order->layout;
    int sign = 0;
    for (int i = first_key; i < end_key && !sign; i++) {
        OrderKey key = order->keys.items[i];
        sign = order_key_compare(key, layout->fields.items[key.field_index].type,
                                 word_row_get(layout, a, key.field_index),
                                 word_row_get(layout, b, key.field_index));
    }
    return sign;
}

/* Parts */

static int compare_codes(const void *a, const void *b, void *dictionary) {
    const Bytes *entries = ((const Dictionary *)dictionary)->entries;
    return value_compare(TYPE(BINARY), value_bytes(entries[*(const uint32_t *)a]),
                         value_bytes(entries[*(const uint32_t *)b]));
}

static const uint32_t *rank_entries(Context *cx, const Dictionary *dictionary) {
    uint32_t count = (uint32_t)dictionary->count;
    uint32_t *codes = NEW_ARRAY(cx, uint32_t, count + 1);
    uint32_t *ranks = NEW_ARRAY(cx, uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        codes[i] = i;
    qsort_r(codes, count, sizeof *codes, compare_codes, (void *)dictionary);
    for (uint32_t i = 0; i < count; i++)
        ranks[codes[i]] = i;
    return ranks;
}

void key_part_set_bounds(KeyPart *part, WordBounds bounds) {
    part->min = bounds.min;
    part->bit_count = get_bit_width(bounds.max - bounds.min);
}

static void set_value_bounds(KeyPart *part, int64_t min, int64_t max) {
    uint64_t a = (uint64_t)min ^ part->flipped_bits, b = (uint64_t)max ^ part->flipped_bits;
    key_part_set_bounds(part, a < b ? (WordBounds){a, b} : (WordBounds){b, a});
}

/* A NULL is stored as zeros, so the parts after its flag are equal for all NULLs. */
static void add_key_parts(Context *cx, NormalizedKey *normalized, int key_index,
                          ColumnProperties properties, int64_t row_count) {
    OrderKey key = normalized->order->keys.items[key_index];
    RowField field = normalized->order->layout->fields.items[key.field_index];
    if (!properties.has_no_nulls)
        LIST_ADD(cx, &normalized->parts,
                 (KeyPart){PART_NULL_FLAG, key_index, key.field_index / 64, key.field_index % 64,
                           .flipped_bits = key.nulls_first, .bit_count = 1});
    KeyPart part = {PART_INTEGER, key_index, field.word_index,
                    .flipped_bits = key.is_descending ? UINT64_MAX : 0, .bit_count = 64};
    const Dictionary *dictionary = properties.dictionary;
    if (dictionary && dictionary->count <= min64(row_count, MAX_RANKED_ENTRIES)) {
        part.kind = PART_RANK;
        part.ranks = rank_entries(cx, dictionary);
        set_value_bounds(&part, 0, max64(dictionary->count - 1, 0));
    } else if (type_is_text(field.type)) {
        part.kind = PART_TEXT;
    } else if (type_is_real(field.type)) {
        part.kind = PART_REAL;
    } else if (properties.has_bounds) {
        part.flipped_bits ^= SIGN_BIT;
        set_value_bounds(&part, properties.min, properties.max);
    } else if (type_is_inline(field.type)) {
        part.flipped_bits ^= SIGN_BIT;
    } else if (type_is_wide_decimal(field.type)) {
        KeyPart high = part;
        high.word_index++;
        high.flipped_bits ^= SIGN_BIT;
        LIST_ADD(cx, &normalized->parts, high);
    } else {
        part.kind = PART_OPAQUE;
    }
    LIST_ADD(cx, &normalized->parts, part);
}

NormalizedKey normalized_key_create(Context *cx, const RowOrder *order,
                                    const ColumnProperties *properties, int64_t row_count) {
    NormalizedKey key = {order};
    for (int i = 0; i < order->keys.count; i++)
        add_key_parts(cx, &key, i,
                      properties ? properties[order->keys.items[i].field_index]
                                 : (ColumnProperties){},
                      row_count);
    return key;
}

ALWAYS_INLINE uint64_t load_part_word(KeyPart part, const uint64_t *row) {
    uint64_t word = row[part.word_index];
    if (part.kind == PART_NULL_FLAG) {
        word = word >> part.null_bit & 1;
    } else if (part.kind == PART_RANK) {
        word = part.ranks[row[part.word_index + 1] >> 32];
    } else if (part.kind == PART_REAL) {
        double real = (Value){.words = {word}}.real;
        word = value_real(isnan(real) ? NAN : real + 0.0).words[0];
        word ^= (uint64_t)((int64_t)word >> 63) | SIGN_BIT;
    }
    return word ^ part.flipped_bits;
}

bool key_part_needs_bounds(const KeyPart *part) {
    return part->kind == PART_NULL_FLAG || (part->kind < PART_TEXT && part->bit_count >= 32);
}

void key_part_extend_bounds(const KeyPart *part, const uint64_t *const *rows, int count,
                            WordBounds *bounds) {
    WordBounds found = *bounds;
    for (int i = 0; i < count; i++) {
        uint64_t word = load_part_word(*part, rows[i]);
        found.min = word < found.min ? word : found.min;
        found.max = word > found.max ? word : found.max;
    }
    *bounds = found;
}

/* Slices */

KeySlice key_slice_create(const NormalizedKey *key, KeyPosition start, int max_bit_count) {
    KeySlice slice = {start, start};
    for (; slice.end.part_index < key->parts.count;
         slice.end = (KeyPosition){slice.end.part_index + 1}) {
        const KeyPart *part = &key->parts.items[slice.end.part_index];
        int free_bits = max_bit_count - slice.bit_count;
        if (part->kind == PART_TEXT) {
            slice.text_size = (int)min64((free_bits - TEXT_COUNT_BITS) / 8, MAX_TEXT_SIZE);
            slice.bit_count += slice.text_size ? 8 * slice.text_size + TEXT_COUNT_BITS : 0;
        } else if (part->kind != PART_OPAQUE) {
            int bit_count = (int)min64(part->bit_count - slice.end.offset, free_bits);
            slice.bit_count += bit_count;
            slice.end.offset += bit_count;
        }
        if (part->key_index < key->order->partition_key_count)
            slice.partition_mask = ~(UINT64_MAX >> slice.bit_count);
        if (part->kind >= PART_TEXT || slice.end.offset < part->bit_count)
            break;
    }
    return slice;
}

/* Drops the part's first `offset` bits, and moves the rest to bit `position` from the top. */
ALWAYS_INLINE void load_fixed_part(KeyPart part, int64_t offset, int position, uint64_t mask,
                                   const uint64_t *const *rows, int count, uint64_t *words) {
    int64_t shift = 64 - part.bit_count + offset;
    for (int i = 0; i < count; i++)
        words[i] |= (load_part_word(part, rows[i]) - part.min) << shift >> position & mask;
}

static void load_text_part(KeyPart part, const KeySlice *slice, const uint64_t *const *rows,
                           int count, uint64_t *words) {
    int64_t offset = slice->end.offset, size = slice->text_size;
    uint64_t flipped_bits = part.flipped_bits >> (64 - 8 * size - TEXT_COUNT_BITS);
    for (int i = 0; i < count; i++) {
        Bytes text = words_get_bytes(rows[i][part.word_index], rows[i][part.word_index + 1]);
        int64_t remaining_size = text.size - offset;
        uint64_t prefix = 0;
        if (remaining_size >= 8)
            prefix = __builtin_bswap64(word_load(text.data + offset));
        else
            for (int j = 0; j < remaining_size; j++)
                prefix |= (uint64_t)text.data[offset + j] << (56 - 8 * j);
        uint64_t bits = prefix >> (64 - 8 * size) << TEXT_COUNT_BITS |
                        (uint64_t)min64(remaining_size, size + 1);
        words[i] |= (bits ^ flipped_bits) << (64 - slice->bit_count);
    }
}

void key_slice_load(const NormalizedKey *key, const KeySlice *slice, const uint64_t *const *rows,
                    int count, uint64_t *words) {
    uint64_t mask = ~(UINT64_MAX >> slice->bit_count);
    int64_t offset = slice->start.offset;
    for (int i = slice->start.part_index, position = 0; position < slice->bit_count; i++) {
        KeyPart part = key->parts.items[i];
        if (part.kind == PART_TEXT) {
            load_text_part(part, slice, rows, count, words);
            return;
        }
        /* The first call is compiled for its one kind. */
        // NOLINTBEGIN(bugprone-branch-clone)
        if (part.bit_count && part.kind == PART_INTEGER)
            load_fixed_part(part, offset, position, mask, rows, count, words);
        else if (part.bit_count)
            load_fixed_part(part, offset, position, mask, rows, count, words);
        // NOLINTEND(bugprone-branch-clone)
        position += part.bit_count - (int)offset;
        offset = 0;
    }
}

KeyPosition key_slice_get_next(const NormalizedKey *key, const KeySlice *slice, uint64_t word) {
    KeyPosition next = slice->end;
    if (!slice->text_size)
        return next;
    word = word >> (64 - slice->bit_count) ^ key->parts.items[next.part_index].flipped_bits;
    return (int)(word % (1 << TEXT_COUNT_BITS)) > slice->text_size
               ? (KeyPosition){next.part_index, next.offset + slice->text_size}
               : (KeyPosition){next.part_index + 1};
}
