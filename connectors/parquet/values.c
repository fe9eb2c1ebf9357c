#include "parquet/values.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Strings are copied in blocks of this size, which may overrun their ends. */
enum { COPY_SIZE = BUFFER_PADDING };

Values values_create(const NumberConverter *converter, const ws_allocator *allocator) {
    bool is_text = converter->kind == WS_STRING || converter->kind == WS_BINARY;
    return (Values){converter, allocator, .layout = is_text ? LAYOUT_TEXT : LAYOUT_NUMBERS};
}

void values_free(Values *values) {
    buffer_free(&values->data, values->allocator);
    buffer_free(&values->bytes, values->allocator);
}

ws_status values_reserve(Values *values, int64_t count, ws_error *error) {
    TRY(buffer_reserve(&values->data, values->allocator,
                       (values->count + count + 1) * values->converter->size, error));
    if (values->layout != LAYOUT_TEXT || values->count)
        return WS_OK;
    *(int32_t *)values->data.data = 0;
    return buffer_reserve(&values->bytes, values->allocator, 0, error);
}

static void *get_end(const Values *values) {
    return (uint8_t *)values->data.data + values->count * values->converter->size;
}

/* PLAIN pages */

/* Takes `size` bytes, or for -1 as many as their prefix gives. */
ALWAYS_INLINE bool take_bytes(ws_bytes *page, int64_t size, ws_bytes *taken) {
    if (size < 0) {
        uint32_t length;
        if (page->size < (int64_t)sizeof length)
            return false;
        memcpy(&length, page->data, sizeof length);
        *page = (ws_bytes){page->data + sizeof length, page->size - (int64_t)sizeof length};
        size = length;
    }
    if (size > page->size)
        return false;
    *taken = (ws_bytes){page->data, size};
    *page = (ws_bytes){page->data + size, page->size - size};
    return true;
}

static ws_status reserve_bytes(Values *values, int64_t size, ws_error *error) {
    if (size > INT32_MAX / 2)
        return fail_corrupt(error, "the strings of one batch or dictionary exceed 1 GiB");
    return buffer_reserve(&values->bytes, values->allocator, size, error);
}

/* `readable` bytes may be read at the start of `text`. */
ALWAYS_INLINE void copy_text(uint8_t *to, ws_bytes text, int64_t readable) {
    if (text.size <= COPY_SIZE && readable >= COPY_SIZE)
        memcpy(to, text.data, COPY_SIZE);
    else
        memcpy(to, text.data, (size_t)text.size);
}

VECTORIZED static ws_status append_plain_text(Values *values, ws_bytes *page, int64_t count,
                                              ws_error *error) {
    int32_t *offsets = get_end(values);
    int64_t size = offsets[0], stored_size = values->converter->stored_size;
    ws_bytes rest = *page, text;
    Buffer bytes = values->bytes;
    for (int64_t i = 0; i < count; i++) {
        if (!take_bytes(&rest, stored_size, &text))
            return fail_truncated_page(error);
        if (size + text.size > bytes.capacity) {
            TRY(reserve_bytes(values, size + text.size, error));
            bytes = values->bytes;
        }
        copy_text((uint8_t *)bytes.data + size, text, rest.size);
        size += text.size;
        offsets[i + 1] = (int32_t)size;
    }
    *page = rest;
    values->count += count;
    return WS_OK;
}

ws_status values_append_plain(Values *values, ws_bytes *page, int64_t count, ws_error *error) {
    const NumberConverter *converter = values->converter;
    ws_bytes stored;
    if (values->layout == LAYOUT_TEXT)
        return append_plain_text(values, page, count, error);
    if (converter->stored_size >= 0) {
        if (!take_bytes(page, count * converter->stored_size, &stored))
            return fail_truncated_page(error);
        TRY(convert_numbers(converter, stored.data, count, get_end(values), error));
        values->count += count;
        return WS_OK;
    }
    for (int64_t i = 0; i < count; i++, values->count++) {
        if (!take_bytes(page, -1, &stored))
            return fail_truncated_page(error);
        TRY(convert_number(*converter, stored, get_end(values), error));
    }
    return WS_OK;
}

ws_status values_skip_plain(const Values *values, ws_bytes *page, int64_t count, ws_error *error) {
    int64_t stored_size = values->converter->stored_size;
    ws_bytes rest = *page, skipped;
    if (stored_size >= 0)
        return take_bytes(page, count * stored_size, &skipped) ? WS_OK : fail_truncated_page(error);
    for (int64_t i = 0; i < count; i++)
        if (!take_bytes(&rest, -1, &skipped))
            return fail_truncated_page(error);
    *page = rest;
    return WS_OK;
}

ws_status values_append_booleans(Values *values, RleDecoder *bits, int64_t count, ws_error *error) {
    uint32_t decoded[BATCH_ROWS];
    if (!rle_decode(bits, decoded, count))
        return fail_truncated_page(error);
    uint8_t *booleans = get_end(values);
    for (int64_t i = 0; i < count; i++)
        booleans[i] = (uint8_t)decoded[i];
    values->count += count;
    return WS_OK;
}

/* Dictionary indexes */

VECTORIZED static uint32_t find_max(const uint32_t *indexes, int64_t count) {
    uint32_t max = 0;
    for (int64_t i = 0; i < count; i++)
        max = indexes[i] > max ? indexes[i] : max;
    return max;
}

ALWAYS_INLINE void gather_sized(uint8_t *restrict to, const uint8_t *entries,
                                const uint32_t *indexes, int64_t count, size_t size) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++)
        memcpy(to + (size_t)i * size, entries + indexes[i] * size, size);
}

static void gather_numbers(Values *values, const Values *dictionary, const uint32_t *indexes,
                           int64_t count) {
    uint8_t *to = get_end(values);
    const uint8_t *entries = dictionary->data.data;
    switch (values->converter->size) {
    case 1:
        gather_sized(to, entries, indexes, count, 1);
        break;
    case 2:
        gather_sized(to, entries, indexes, count, 2);
        break;
    case 4:
        gather_sized(to, entries, indexes, count, 4);
        break;
    case 8:
        gather_sized(to, entries, indexes, count, 8);
        break;
    default:
        gather_sized(to, entries, indexes, count, 16);
    }
}

static ws_status gather_text(Values *values, const Values *dictionary, const uint32_t *indexes,
                             int64_t count, ws_error *error) {
    int32_t *offsets = get_end(values);
    int64_t size = offsets[0];
    for (int64_t i = 0; i < count; i++) {
        size += values_get_text(dictionary, indexes[i]).size;
        offsets[i + 1] = (int32_t)size;
    }
    TRY(reserve_bytes(values, size, error));
    for (int64_t i = 0; i < count; i++)
        copy_text((uint8_t *)values->bytes.data + offsets[i],
                  values_get_text(dictionary, indexes[i]), BUFFER_PADDING);
    return WS_OK;
}

ws_status values_append_indexed(Values *values, const Values *dictionary, RleDecoder *indexes,
                                int64_t count, ws_error *error) {
    alignas(32) uint32_t scratch[BATCH_ROWS];
    uint32_t *decoded = values->layout == LAYOUT_CODES ? get_end(values) : scratch;
    if (!rle_decode(indexes, decoded, count))
        return fail_truncated_page(error);
    if (count && find_max(decoded, count) >= dictionary->count)
        return fail_corrupt(error, "an index is out of range for its dictionary");
    if (values->layout == LAYOUT_NUMBERS)
        gather_numbers(values, dictionary, decoded, count);
    else if (values->layout == LAYOUT_TEXT)
        TRY(gather_text(values, dictionary, decoded, count, error));
    values->count += count;
    return WS_OK;
}

/* NULLs. The values move backwards, so none is overwritten before it has moved. */

ALWAYS_INLINE void spread_sized(uint8_t *numbers, int64_t value_count, const uint8_t *is_valid,
                                int64_t count, size_t size) {
    for (int64_t i = count - 1; i >= value_count; i--) {
        uint64_t words[2] = {};
        value_count -= is_valid[i];
        memcpy(words, numbers + (size_t)value_count * size, size);
        words[0] &= -(uint64_t)is_valid[i];
        words[1] &= -(uint64_t)is_valid[i];
        memcpy(numbers + (size_t)i * size, words, size);
    }
}

#ifdef __x86_64__
/* Spreads whole registers from the end, and lowers both counts to what is left. An element takes
 * `lane_count` lanes of 32 bits. A NULL becomes zero, or with `repeats` the next value. */
[[gnu::target("avx2"), gnu::always_inline]]
static inline void spread_registers(uint8_t *numbers, int64_t *value_count, const uint8_t *is_valid,
                                    int64_t *count, int64_t lane_count, bool repeats) {
    int64_t step = 8 / lane_count, size = 4 * lane_count, source = *value_count, target = *count;
    for (; target >= step; target -= step) {
        uint64_t flags = 0;
        memcpy(&flags, is_valid + target - step, (size_t)step);
        if (lane_count == 2) {
            __m128i bytes = _mm_cvtsi64_si128((int64_t)flags);
            flags = (uint64_t)_mm_cvtsi128_si64(_mm_unpacklo_epi8(bytes, bytes));
        }
        uint64_t running_sums = flags * 0x0101010101010101;
        source -= (int64_t)(running_sums >> 56) / lane_count;
        __m256i indexes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)(running_sums - flags)));
        __m256i lanes = _mm256_permutevar8x32_epi32(
            _mm256_loadu_si256((const void *)(numbers + source * size)), indexes);
        if (!repeats)
            lanes =
                _mm256_sign_epi32(lanes, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)flags)));
        _mm256_storeu_si256((void *)(numbers + (target - step) * size), lanes);
    }
    *value_count = source;
    *count = target;
}

[[gnu::target("avx2")]]
static void spread_avx2(const Values *values, uint8_t *data, int64_t *value_count,
                        const uint8_t *is_valid, int64_t *count) {
    if (values->layout == LAYOUT_TEXT)
        spread_registers(data, value_count, is_valid, count, 1, true);
    else if (values->converter->size == 4)
        spread_registers(data, value_count, is_valid, count, 1, false);
    else if (values->converter->size == 8)
        spread_registers(data, value_count, is_valid, count, 2, false);
}
#endif

void values_insert_nulls(Values *values, int64_t first, const uint8_t *is_valid, int64_t count) {
    int64_t value_count = values->count - first, size = values->converter->size;
    uint8_t *data = (uint8_t *)values->data.data + first * size;
    int32_t *offsets = (int32_t *)data;
    values->count = first + count;
    if (values->layout == LAYOUT_TEXT)
        offsets[count] = offsets[value_count];
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        spread_avx2(values, data, &value_count, is_valid, &count);
#endif
    if (values->layout == LAYOUT_TEXT) {
        for (int64_t i = count - 1; i >= value_count; i--) {
            value_count -= is_valid[i];
            offsets[i] = offsets[value_count];
        }
    } else if (size == 4) {
        spread_sized(data, value_count, is_valid, count, 4);
    } else if (size == 8) {
        spread_sized(data, value_count, is_valid, count, 8);
    } else {
        spread_sized(data, value_count, is_valid, count, (size_t)size);
    }
}
