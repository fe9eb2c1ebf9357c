// Decodes Parquet's DELTA_BINARY_PACKED, in which we write integers. With Arrow's decoder it took
// most of the time of a scan.
#pragma once

#include <cstdint>
#include <span>

// Returns false unless `input` has enough valid data to fill `values`. Word is uint32_t or
// uint64_t.
template <typename Word>
[[nodiscard]] bool delta_decode(std::span<const uint8_t> input, std::span<Word> values);
