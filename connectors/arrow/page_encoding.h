// The encodings of Parquet's data pages, each of which appends to a PageBytes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

static_assert(std::endian::native == std::endian::little);

// A growing byte buffer that keeps its memory when it is cleared.
class PageBytes {
  public:
    // Appends `count` unspecified bytes. One word past them may be overwritten too.
    [[gnu::always_inline]] uint8_t *extend(size_t count) {
        if (size + count + sizeof(uint64_t) > storage.size()) [[unlikely]]
            storage.resize(2 * (size + count + sizeof(uint64_t)));
        size += count;
        return storage.data() + size - count;
    }
    void append(const void *data, size_t count) {
        if (count)
            memcpy(extend(count), data, count);
    }
    void append_varint(uint64_t value) {
        for (; value >= 0x80; value >>= 7)
            *extend(1) = static_cast<uint8_t>(value | 0x80);
        *extend(1) = static_cast<uint8_t>(value);
    }
    void append_zigzag(int64_t value) {
        append_varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
    }
    std::span<uint8_t> get_bytes() {
        return {storage.data(), size};
    }
    void clear() {
        size = 0;
    }

  private:
    std::vector<uint8_t> storage;
    size_t size = 0;
};

// Bit packing

// Takes values of at most 56 bits, so that one always fits beside the bits that are pending.
struct BitPacker {
    uint8_t *out;
    uint64_t pending = 0;
    unsigned pending_count = 0;

    void add(uint64_t value, unsigned width) {
        pending |= value << pending_count;
        pending_count += width;
        memcpy(out, &pending, sizeof pending);
        out += pending_count / 8;
        pending >>= pending_count & ~7U;
        pending_count %= 8;
    }
};

// `values` has a multiple of 8 elements.
template <typename Word>
void append_packed(PageBytes &out, std::span<const Word> values, unsigned width) {
    BitPacker packer{out.extend(values.size() / 8 * width)};
    if (width > 56) {
        for (uint64_t value : values) {
            packer.add(value & UINT32_MAX, 32);
            packer.add(value >> 32, width - 32);
        }
    } else if (width > 28) {
        for (uint64_t value : values)
            packer.add(value, width);
    } else if (width) {
        for (size_t i = 0; i < values.size(); i += 2)
            packer.add(values[i] | uint64_t{values[i + 1]} << width, 2 * width);
    }
}

// PLAIN

template <typename Number> void append_plain(PageBytes &out, std::span<const Number> values) {
    out.append(values.data(), values.size_bytes());
}

inline void append_plain(PageBytes &out, std::span<const std::string_view> values) {
    for (std::string_view value : values) {
        auto size = static_cast<uint32_t>(value.size());
        uint8_t *bytes = out.extend(sizeof size + size);
        memcpy(bytes, &size, sizeof size);
        bytes += sizeof size;
        if (size >= 8 && size <= 16) { // two words that overlap cost less than a call
            memcpy(bytes, value.data(), 8);
            memcpy(bytes + size - 8, value.data() + size - 8, 8);
        } else if (size) {
            memcpy(bytes, value.data(), size);
        }
    }
}

// A boolean is a byte that is 0 or 1.
inline void append_plain(PageBytes &out, std::span<const uint8_t> values) {
    BitPacker packer{out.extend((values.size() + 7) / 8)};
    for (uint8_t value : values)
        packer.add(value, 1);
}

// DELTA_BINARY_PACKED: blocks of deltas, each minus the block's minimum, in four miniblocks that
// have a bit width each. The arithmetic wraps.
template <typename Integer> void append_deltas(PageBytes &out, std::span<const Integer> values) {
    using Word = std::make_unsigned_t<Integer>;
    constexpr size_t block_size = 128, miniblock_count = 4, miniblock_size = 32;
    out.append_varint(block_size);
    out.append_varint(miniblock_count);
    out.append_varint(values.size());
    out.append_zigzag(values.empty() ? 0 : values[0]);
    for (size_t start = 1; start < values.size(); start += block_size) {
        size_t count = std::min(block_size, values.size() - start);
        std::array<Word, block_size> deltas;
        Integer min_delta = std::numeric_limits<Integer>::max();
        for (size_t i = 0; i < count; i++) {
            deltas[i] =
                static_cast<Word>(values[start + i]) - static_cast<Word>(values[start + i - 1]);
            min_delta = std::min(min_delta, static_cast<Integer>(deltas[i]));
        }
        std::fill(deltas.begin() + count, deltas.end(), min_delta);
        std::array<uint8_t, miniblock_count> widths;
        for (size_t miniblock = 0; miniblock < miniblock_count; miniblock++) {
            Word used_bits = 0;
            for (size_t i = 0; i < miniblock_size; i++)
                used_bits |= deltas[miniblock * miniblock_size + i] -= static_cast<Word>(min_delta);
            widths[miniblock] = static_cast<uint8_t>(std::bit_width(used_bits));
        }
        out.append_zigzag(min_delta);
        out.append(widths.data(), widths.size());
        for (size_t miniblock = 0; miniblock < miniblock_count; miniblock++)
            append_packed<Word>(out, {&deltas[miniblock * miniblock_size], miniblock_size},
                                widths[miniblock]);
    }
}

// The hybrid of run-length encoding and bit packing

inline void append_repeated_run(PageBytes &out, size_t count, uint32_t value, unsigned width) {
    out.append_varint(count << 1);
    out.append(&value, (width + 7) / 8);
}

// RLE_DICTIONARY. Runs are looked for only at the start of each block.
inline void append_indexes(PageBytes &out, std::span<const uint32_t> indexes, unsigned width) {
    constexpr size_t block_size = 256;
    *out.extend(1) = static_cast<uint8_t>(width);
    while (!indexes.empty()) {
        size_t run_length =
            std::ranges::find_if(indexes, [&](uint32_t index) { return index != indexes[0]; }) -
            indexes.begin();
        size_t count = std::min(block_size, indexes.size());
        if (run_length >= count) {
            append_repeated_run(out, count = run_length, indexes[0], width);
        } else {
            std::array<uint32_t, block_size> block{};
            std::ranges::copy(indexes.first(count), block.begin());
            size_t group_count = (count + 7) / 8;
            out.append_varint(group_count << 1 | 1);
            append_packed<uint32_t>(out, {block.data(), group_count * 8}, width);
        }
        indexes = indexes.subspan(count);
    }
}

// The definition levels of a flat column. Their bit-packed form is its validity bitmap.
// `validity` may be null if all the rows have values.
inline void append_levels(PageBytes &out, const uint8_t *validity, size_t row_count,
                          size_t value_count) {
    size_t start = out.get_bytes().size();
    out.extend(sizeof(uint32_t));
    if (value_count == row_count || value_count == 0) {
        append_repeated_run(out, row_count, value_count > 0, 1);
    } else {
        out.append_varint((row_count + 7) / 8 << 1 | 1);
        out.append(validity, (row_count + 7) / 8);
    }
    auto size = static_cast<uint32_t>(out.get_bytes().size() - start - sizeof(uint32_t));
    memcpy(&out.get_bytes()[start], &size, sizeof size);
}
