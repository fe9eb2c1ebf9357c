#include "parquet/rle.h"

#include "parquet/common.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { GROUP_SIZE = 8 }; /* values, which take `bit_width` bytes */

RleDecoder rle_create(ws_bytes bytes, int bit_width) {
    return (RleDecoder){.next_run = bytes.data,
                        .end = bytes.size ? bytes.data + bytes.size : bytes.data,
                        .bit_width = bit_width};
}

RleDecoder rle_create_bitmap(ws_bytes bytes) {
    RleDecoder decoder = rle_create(bytes, 1);
    decoder.next_run = decoder.end;
    decoder.packed = bytes.data;
    decoder.run_remaining = bytes.size * 8;
    return decoder;
}

static bool read_varint(RleDecoder *decoder, uint32_t *number) {
    *number = 0;
    for (int shift = 0; shift < 32 && decoder->next_run != decoder->end; shift += 7) {
        uint8_t byte = *decoder->next_run++;
        *number |= (uint32_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Moves on to a run that has values left. */
static bool find_run(RleDecoder *decoder) {
    while (!decoder->run_remaining) {
        uint32_t header;
        if (!read_varint(decoder, &header))
            return false;
        int64_t length = header >> 1, width = decoder->bit_width,
                available = decoder->end - decoder->next_run;
        decoder->packed = nullptr;
        decoder->packed_index = decoder->value = 0;
        decoder->run_remaining = header & 1 ? length * GROUP_SIZE : length;
        if (header & 1 && width) {
            /* Some writers leave out the padding of the last group. */
            if (length * width > available)
                decoder->run_remaining = available * 8 / width;
            decoder->packed = decoder->next_run;
            decoder->next_run += min64(length * width, available);
        } else if ((width + 7) / 8 > available) {
            decoder->run_remaining = 0;
            return false;
        } else {
            for (int shift = 0; shift < width; shift += 8)
                decoder->value |= (uint32_t)*decoder->next_run++ << shift;
        }
    }
    return true;
}

static void unpack_scalar(const RleDecoder *decoder, int64_t index, uint32_t *values,
                          int64_t count) {
    int width = decoder->bit_width;
    uint64_t mask = (UINT64_C(1) << width) - 1;
    for (int64_t i = 0, bit = index * width; i < count; i++, bit += width) {
        const uint8_t *source = decoder->packed + (bit >> 3);
        uint64_t word = 0;
        if (decoder->end - source >= (ptrdiff_t)sizeof word)
            memcpy(&word, source, sizeof word);
        else
            memcpy(&word, source, (size_t)(decoder->end - source));
        values[i] = (uint32_t)(word >> (bit & 7) & mask);
    }
}

#ifdef __x86_64__
/* A value and its shift must fit in 32 bits. */
enum { MAX_SIMD_WIDTH = 25 };

/* Each half of a register takes 16 bytes that hold four values, and each lane shuffles its own four
 * bytes out of those. Returns the number of values, which leaves out groups too near `end`. */
[[gnu::target("avx2")]]
static int64_t unpack_groups_avx2(const uint8_t *source, const uint8_t *end, int width,
                                  uint32_t *values, int64_t count) {
    int half = width / 2, skew = width % 2 * 4;
    __m256i bits = _mm256_setr_epi32(0, width, 2 * width, 3 * width, skew, skew + width,
                                     skew + 2 * width, skew + 3 * width);
    __m256i shuffle = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((1 << width) - 1);
    int64_t done = 0;
    for (; count - done >= GROUP_SIZE && end - source >= half + 16;
         done += GROUP_SIZE, source += width) {
        __m256i bytes = _mm256_loadu2_m128i((const void *)(source + half), (const void *)source);
        __m256i lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts);
        _mm256_storeu_si256((void *)(values + done), _mm256_and_si256(lanes, mask));
    }
    return done;
}
#endif

static void unpack_values(const RleDecoder *decoder, uint32_t *values, int64_t count) {
    int64_t index = decoder->packed_index, done = 0;
#ifdef __x86_64__
    if (decoder->bit_width <= MAX_SIMD_WIDTH && __builtin_cpu_supports("avx2")) {
        done = min64(-index & (GROUP_SIZE - 1), count);
        if (done)
            unpack_scalar(decoder, index, values, done);
        done +=
            unpack_groups_avx2(decoder->packed + (index + done) / GROUP_SIZE * decoder->bit_width,
                               decoder->end, decoder->bit_width, values + done, count - done);
    }
#endif
    if (done < count)
        unpack_scalar(decoder, index + done, values + done, count - done);
}

VECTORIZED static void fill_values(uint32_t *values, uint32_t value, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        values[i] = value;
}

/* Only skips if `values` is NULL. */
static bool consume_values(RleDecoder *decoder, uint32_t *values, int64_t count) {
    for (int64_t done = 0; done < count;) {
        if (!find_run(decoder))
            return false;
        int64_t length = min64(count - done, decoder->run_remaining);
        if (values && decoder->packed)
            unpack_values(decoder, values + done, length);
        else if (values)
            fill_values(values + done, decoder->value, length);
        decoder->packed_index += length;
        decoder->run_remaining -= length;
        done += length;
    }
    return true;
}

bool rle_decode(RleDecoder *decoder, uint32_t *values, int64_t count) {
    return consume_values(decoder, values, count);
}

bool rle_skip(RleDecoder *decoder, int64_t count) {
    return consume_values(decoder, nullptr, count);
}

bool rle_skip_repeats(RleDecoder *decoder, uint32_t value, int64_t count) {
    if (!find_run(decoder) || decoder->packed || decoder->value != value ||
        decoder->run_remaining < count)
        return false;
    decoder->run_remaining -= count;
    return true;
}
