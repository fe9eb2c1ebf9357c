// After a header with the first value come blocks. Each has its least delta, the bit width of each
// of its miniblocks, and then those miniblocks: the deltas less the least one, bit-packed.
#include "delta.h"

#include "varint.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

namespace {

using Input = std::span<const uint8_t>;

constexpr size_t group_size = 8; // so many values fill whole bytes
constexpr size_t max_width = 64;

std::optional<uint64_t> take_zigzag(Input &input) {
    return take_varint<uint64_t>(input).transform(decode_zigzag);
}

using DoubleWord = unsigned __int128;

// Continues from out[-1]. It reads up to a DoubleWord past the last group.
template <typename Word, size_t Width>
void decode_groups(const uint8_t *in, Word min_delta, Word *out, size_t group_count) {
    using Bits = std::conditional_t<Width + 7 <= 64, uint64_t, DoubleWord>;
    for (Word value = out[-1]; group_count > 0; group_count--, in += Width) {
#pragma GCC unroll 8
        for (size_t i = 0; i < group_size; i++) {
            Bits bits;
            memcpy(&bits, in + i * Width / 8, sizeof bits);
            value +=
                min_delta + static_cast<Word>(bits >> i * Width % 8 & ((Bits{1} << Width) - 1));
            *out++ = value;
        }
    }
}

template <typename Word>
constexpr auto group_decoders = []<size_t... Widths>(std::index_sequence<Widths...>) {
    return std::array{decode_groups<Word, Widths>...};
}(std::make_index_sequence<max_width + 1>{});

// `input` has at least `count` values, and out[-1] is the one before them.
template <typename Word>
void decode_miniblock(Input input, size_t width, Word min_delta, Word *out, size_t count) {
    size_t index = 0;
    if (count / group_size * width + sizeof(DoubleWord) <= input.size()) {
        group_decoders<Word>[width](input.data(), min_delta, out, count / group_size);
        index = count - count % group_size;
    }
    for (; index < count; index++) {
        Input rest = input.subspan(index * width / 8);
        DoubleWord bits = 0;
        std::copy_n(rest.data(), std::min(rest.size(), sizeof bits),
                    reinterpret_cast<uint8_t *>(&bits));
        bits = bits >> index * width % 8 & ((DoubleWord{1} << width) - 1);
        out[index] = *(out + index - 1) + min_delta + static_cast<Word>(bits);
    }
}

} // namespace

template <typename Word> bool delta_decode(Input input, std::span<Word> values) {
    if (values.empty())
        return true;
    uint64_t block_size = take_varint<uint64_t>(input).value_or(0),
             miniblock_count = take_varint<uint64_t>(input).value_or(0);
    uint64_t total_count = take_varint<uint64_t>(input).value_or(0);
    std::optional<uint64_t> first = take_zigzag(input);
    uint64_t miniblock_size = miniblock_count ? block_size / miniblock_count : 0;
    if (!first || total_count < values.size() || block_size > INT32_MAX || !miniblock_size ||
        miniblock_size % group_size)
        return false;
    values[0] = static_cast<Word>(*first);
    for (size_t index = 1; index < values.size();) {
        std::optional<uint64_t> min_delta = take_zigzag(input);
        if (!min_delta || miniblock_count > input.size())
            return false;
        Input widths = input.first(miniblock_count);
        input = input.subspan(miniblock_count);
        for (size_t i = 0; i < miniblock_count && index < values.size(); i++) {
            size_t width = widths[i], count = std::min(miniblock_size, values.size() - index);
            size_t size = (count * width + 7) / 8;
            if (width > max_width || size > input.size())
                return false;
            decode_miniblock(input, width, static_cast<Word>(*min_delta), &values[index], count);
            input = input.subspan(size);
            index += count;
        }
    }
    return true;
}

template bool delta_decode(Input, std::span<uint32_t>);
template bool delta_decode(Input, std::span<uint64_t>);
