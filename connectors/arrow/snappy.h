// Decompresses Snappy's raw format. That is most of the time of a scan, and on pages of numbers and
// of short strings this is faster than conda-forge's libsnappy, which Arrow would call.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

// Reads the uncompressed size from the front of `input`.
std::optional<uint32_t> snappy_take_size(std::span<const uint8_t> &input);

// Returns false unless the rest of the input fills `output` exactly.
[[nodiscard]] bool snappy_decompress(std::span<const uint8_t> input, std::span<uint8_t> output);
