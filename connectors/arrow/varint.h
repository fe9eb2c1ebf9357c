// Reads the LEB128 numbers of Snappy, Thrift and Parquet's delta encoding.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>

// Takes a number from the front of `input`. Fails if it is cut off, or has too many bytes for Word.
template <typename Word> std::optional<Word> take_varint(std::span<const uint8_t> &input) {
    Word number = 0;
    for (int shift = 0; shift < std::numeric_limits<Word>::digits && !input.empty(); shift += 7) {
        uint8_t byte = input.front();
        input = input.subspan(1);
        number |= Word{byte & 0x7FU} << shift;
        if (byte < 0x80)
            return number;
    }
    return std::nullopt;
}

// A signed number is stored as twice its magnitude, minus one if it is negative.
inline uint64_t decode_zigzag(uint64_t number) {
    return number >> 1 ^ -(number & 1);
}
