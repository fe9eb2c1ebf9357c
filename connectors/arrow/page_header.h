// Parses the header of a Parquet page, which is in Thrift's compact protocol.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

// The numbers are those of parquet.thrift.
enum class PageType { data = 0, dictionary = 2, data_v2 = 3 };

struct PageHeader {
    size_t size; // of the header itself
    PageType type;
    int32_t uncompressed_size, compressed_size;
    std::optional<uint32_t> checksum;

    int32_t slot_count, encoding;
    int32_t definition_encoding, repetition_encoding; // in version 1
    int32_t definition_size, repetition_size;         // in version 2
    bool is_compressed;                               // likewise
};

// Gives nothing if `input` ends within the header, and throws if that is malformed.
std::optional<PageHeader> parse_page_header(std::span<const uint8_t> input);
