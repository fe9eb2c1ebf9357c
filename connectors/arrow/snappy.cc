// A stream is a sequence of elements: literals, and copies of earlier output. The low two bits of
// an element's tag give its kind.
//
// A plain decoder is bound by latency, as each tag's address depends on the previous tag. So vector
// code first computes a step for every position of a window, and the loop then advances with one
// load. It moves short elements as blocks of a fixed size, which may overrun them, and leaves the
// others to the general decoder.
#include "snappy.h"

#include "varint.h"

#include <array>
#include <cstring>

namespace {

enum Kind { LITERAL, COPY_SHORT, COPY_16_BITS, COPY_32_BITS };

constexpr size_t word_size = 8, block_size = 16;
constexpr size_t max_pair_tag = 8; // of a literal of 3 bytes
constexpr ptrdiff_t window_size = 512;
constexpr ptrdiff_t margin = 80;          // covers what one step of the fast loop reads or writes
constexpr size_t max_inline_literal = 60; // a longer one has its length after the tag

struct Cursor {
    const uint8_t *in, *in_end;
    uint8_t *out_start, *out, *out_end;
};

struct Tag {
    uint8_t length;
    uint8_t trailer_size; // the bytes of an offset, or of a long literal's length
    uint16_t offset_high;
    uint32_t offset_mask; // 0 for the kinds that are not short copies
};

constexpr std::array<Tag, 256> tags = [] {
    std::array<Tag, 256> table{};
    for (unsigned tag = 0; tag < table.size(); tag++) {
        auto length = static_cast<uint8_t>(tag / 4 + 1);
        if (tag % 4 == LITERAL)
            table[tag] = {
                length,
                static_cast<uint8_t>(length > max_inline_literal ? length - max_inline_literal : 0),
                0, 0};
        else if (tag % 4 == COPY_SHORT)
            table[tag] = {static_cast<uint8_t>(tag / 4 % 8 + 4), 1,
                          static_cast<uint16_t>(tag / 32 * 256), 0xFF};
        else if (tag % 4 == COPY_16_BITS)
            table[tag] = {length, 2, 0, 0xFFFF};
        else
            table[tag] = {length, 4, 0, 0};
    }
    return table;
}();

bool decode_element(Cursor &cursor) {
    uint8_t tag = *cursor.in++;
    size_t length = tags[tag].length, trailer = 0;
    if (tags[tag].trailer_size > cursor.in_end - cursor.in)
        return false;
    for (int i = 0; i < tags[tag].trailer_size; i++)
        trailer |= size_t{*cursor.in++} << 8 * i;
    if (tag % 4 == LITERAL && length > max_inline_literal)
        length = trailer + 1;
    if (length > size_t(cursor.out_end - cursor.out))
        return false;
    if (tag % 4 == LITERAL) {
        if (length > size_t(cursor.in_end - cursor.in))
            return false;
        memcpy(cursor.out, cursor.in, length);
        cursor.in += length;
        cursor.out += length;
        return true;
    }
    size_t offset = trailer + tags[tag].offset_high;
    if (!offset || offset > size_t(cursor.out - cursor.out_start))
        return false;
    uint8_t *out = cursor.out, *end = cursor.out += length;
    // An overlapping copy repeats a pattern. Copying by words preserves it if `offset` is at least
    // a word.
    if (offset >= sizeof(uint64_t) && cursor.out_end - end >= ptrdiff_t{sizeof(uint64_t)})
        for (; out < end; out += sizeof(uint64_t))
            memcpy(out, out - offset, sizeof(uint64_t));
    for (; out < end; out++)
        *out = *(out - offset);
    return true;
}

uint64_t load_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

void store_word(uint8_t *bytes, uint64_t word) {
    memcpy(bytes, &word, sizeof word);
}

// 0 unless the element is a copy with an offset of at most 16 bits.
size_t read_short_offset(const uint8_t *element) {
    uint16_t trailer;
    memcpy(&trailer, element + 1, sizeof trailer);
    return (trailer & tags[*element].offset_mask) + tags[*element].offset_high;
}

// For each position, the size of the copy that would start there, or of a literal of up to 3 bytes
// and its copy. This has no branches, so that it is vectorized.
[[gnu::always_inline]] inline void compute_steps(const uint8_t *__restrict in,
                                                 uint8_t *__restrict steps) {
    for (ptrdiff_t i = 0; i < window_size; i++) {
        uint8_t tag = in[i], alone = tag % 4 + 1, after_1 = in[i + 2] % 4 + 3,
                after_2 = in[i + 3] % 4 + 4, after_3 = in[i + 4] % 4 + 5;
        steps[i] = tag == 0 ? after_1 : tag == 4 ? after_2 : tag == 8 ? after_3 : alone;
    }
}

// Decodes a literal of up to 3 bytes and the copy after it, which is how a number is usually
// encoded. They are stored as whole words, which the CPU can forward to the next copy's loads.
// Returns the output size, or 0 if the pair needs the general decoder.
[[gnu::always_inline]] inline size_t decode_pair(const uint8_t *in, uint8_t *out,
                                                 size_t max_offset) {
    static constexpr std::array<uint64_t, 4> literal_masks = {0, 0xFF, 0xFFFF, 0xFFFFFF};
    size_t literal_length = *in / 4 + 1;
    const uint8_t *copy = in + 1 + literal_length;
    size_t length = literal_length + tags[*copy].length, offset = read_short_offset(copy);
    if (offset < word_size || offset > max_offset) [[unlikely]]
        return 0;
    const uint8_t *source = out - offset;
    uint64_t copied = load_word(source);
    store_word(out, copied ^ ((copied ^ load_word(in + 1)) & literal_masks[literal_length]));
    store_word(out + word_size, load_word(source + word_size));
    if (length > 2 * word_size) [[unlikely]]
        for (size_t i = 2 * word_size; i < length; i += word_size)
            store_word(out + i, load_word(source + i));
    return length;
}

// Likewise for a copy that fits a block, and does not overlap its own output.
[[gnu::always_inline]] inline size_t decode_short_copy(const uint8_t *in, uint8_t *out,
                                                       size_t max_offset) {
    size_t length = tags[*in].length, offset = read_short_offset(in);
    if (offset < length || offset > max_offset || length > block_size) [[unlikely]]
        return 0;
    std::array<uint8_t, block_size> block;
    memcpy(block.data(), out - offset, block_size);
    memcpy(out, block.data(), block_size);
    return length;
}

// Decodes the elements that start in the next `window_size` bytes, or stops near the output's end.
#ifdef __x86_64__
[[gnu::target_clones("arch=x86-64-v3", "default")]]
#endif
bool decode_window(Cursor &cursor) {
    alignas(64) std::array<uint8_t, window_size> steps;
    const uint8_t *window = cursor.in, *out_start = cursor.out_start,
                  *out_limit = cursor.out_end - margin;
    uint8_t *out = cursor.out;
    compute_steps(window, steps.data());
    size_t position = 0;
    while (position < window_size && out < out_limit) {
        const uint8_t *in = window + position;
        size_t tag = *in, max_offset = out - out_start;
        size_t length = tag % 4 != LITERAL    ? decode_short_copy(in, out, max_offset)
                        : tag <= max_pair_tag ? decode_pair(in, out, max_offset)
                                              : 0;
        if (length) [[likely]] {
            position += steps[position];
            out += length;
        } else if (tag % 4 == LITERAL && tags[tag].length <= block_size) {
            memcpy(out, in + 1, block_size);
            position += 1 + tags[tag].length;
            out += tags[tag].length;
        } else {
            cursor.in = in;
            cursor.out = out;
            if (!decode_element(cursor))
                return false;
            position = cursor.in - window;
            out = cursor.out;
        }
    }
    cursor.in = window + position;
    cursor.out = out;
    return true;
}

} // namespace

std::optional<uint32_t> snappy_take_size(std::span<const uint8_t> &input) {
    return take_varint<uint32_t>(input);
}

bool snappy_decompress(std::span<const uint8_t> input, std::span<uint8_t> output) {
    Cursor cursor = {input.data(), input.data() + input.size(), output.data(), output.data(),
                     output.data() + output.size()};
    while (cursor.in != cursor.in_end) {
        bool has_margins = cursor.in_end - cursor.in > window_size + margin &&
                           cursor.out_end - cursor.out > margin;
        if (!(has_margins ? decode_window(cursor) : decode_element(cursor)))
            return false;
    }
    return cursor.out == cursor.out_end;
}
