/* Builds a ranked bitmap from a join's keys, and tests batches of keys against it. */
#include "operators/join/bitmap.h"

FOR_EACH_CPU("popcnt")
bool ranked_bitmap_build(RankedBitmap *bitmap, Context *cx, RunScan *rows, const RowLayout *layout,
                         int field_index, int64_t max_size) {
    enum { FREE_RANGE = 1 << 20, RANGE_PER_ROW = 256, RANGE_PER_BYTE = 4 };
    RowField field = layout->fields.items[field_index];
    if (!type_is_inline(field.type))
        return false;
    int64_t max_range = min64(max_size, INT32_MAX / RANGE_PER_BYTE) * RANGE_PER_BYTE;
    int64_t min = INT64_MAX, max = INT64_MIN, count = 0, stride = layout->word_count;
    for (RowRun run; (Int128)max - min < max_range && run_scan_next(rows, &run);) {
        count += run.count;
        for (const uint64_t *row = run.rows; row < run.rows + run.count * stride; row += stride) {
            if (word_row_is_null(row, field_index))
                continue;
            min = min64(min, (int64_t)row[field.word_index]);
            max = max64(max, (int64_t)row[field.word_index]);
        }
    }
    run_scan_rewind(rows);
    if (min > max)
        min = max = 0;
    if ((Int128)max - min >= min64(FREE_RANGE + RANGE_PER_ROW * count, max_range))
        return false;
    uint64_t range = (uint64_t)(max - min) + 1;
    uint64_t *words = NEW_ARRAY(cx, uint64_t, range / 32 + 1);
    for (RowRun run; run_scan_next(rows, &run);) {
        for (const uint64_t *row = run.rows; row < run.rows + run.count * stride; row += stride) {
            uint64_t offset = row[field.word_index] - (uint64_t)min;
            if (!word_row_is_null(row, field_index))
                words[offset / 32] |= UINT64_C(1) << offset % 32;
        }
    }
    run_scan_rewind(rows);
    uint64_t rank = 0;
    for (uint64_t i = 0; i <= range / 32; i++) {
        uint64_t bits = words[i];
        words[i] |= rank << 32;
        rank += (uint64_t)__builtin_popcountll(bits);
    }
    *bitmap = (RankedBitmap){min, range, words, (int32_t)rank};
    return true;
}

#ifdef __x86_64__
#include <immintrin.h>

/* `count` is a multiple of 16. */
[[gnu::target("avx512f,popcnt")]]
static int select_with_gathers(const RankedBitmap *bitmap, const uint64_t *keys, int count,
                               int32_t *indexes) {
    const uint64_t *words = bitmap->words;
    __m512i min = _mm512_set1_epi64(bitmap->min), range = _mm512_set1_epi64((int64_t)bitmap->range);
    __m512i positions = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m512i low_halves = _mm512_add_epi32(positions, positions);
    int selected_count = 0;
    for (int i = 0; i < count; i += 16) {
        __m512i offsets = _mm512_permutex2var_epi32(
            _mm512_min_epu64(_mm512_sub_epi64(_mm512_loadu_si512(keys + i), min), range),
            low_halves,
            _mm512_min_epu64(_mm512_sub_epi64(_mm512_loadu_si512(keys + i + 8), min), range));
        __m512i bits = _mm512_i32gather_epi32(_mm512_srli_epi32(offsets, 5), words, sizeof *words);
        __mmask16 is_set =
            _mm512_test_epi32_mask(_mm512_rorv_epi32(bits, offsets), _mm512_set1_epi32(1));
        _mm512_storeu_si512(indexes + selected_count,
                            _mm512_maskz_compress_epi32(is_set, positions));
        selected_count += __builtin_popcount(is_set);
        positions = _mm512_add_epi32(positions, _mm512_set1_epi32(16));
    }
    return selected_count;
}
#endif

FOR_EACH_CPU("arch=x86-64-v3")
int ranked_bitmap_select(const RankedBitmap *bitmap, const uint64_t *keys, int count,
                         int32_t *indexes) {
    const uint64_t *words = bitmap->words, min = (uint64_t)bitmap->min, range = bitmap->range;
    int64_t selected_count = 0;
    if (ranked_bitmap_is_full(bitmap)) {
        for (int i = 0; i < count; i++) {
            indexes[i] = i;
            selected_count += keys[i] - min < range;
        }
        if (selected_count == count)
            return count;
        selected_count = 0;
    }
    int first = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        selected_count = select_with_gathers(bitmap, keys, first = count / 16 * 16, indexes);
#endif
#pragma GCC unroll 4
    for (int i = first; i < count; i++) {
        uint64_t offset = keys[i] - min;
        offset = offset < range ? offset : range;
        indexes[selected_count] = i;
        selected_count += (uint32_t)words[offset / 32] >> offset % 32 & 1;
    }
    return (int)selected_count;
}
