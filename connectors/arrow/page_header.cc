// A struct is a list of fields that ends with a zero byte. A field starts with a byte that has the
// difference from the last field's ID in its upper half, and the type in its lower half.
#include "page_header.h"

#include "varint.h"

#include <parquet/exception.h>

#include <array>
#include <utility>

namespace {

enum class Type {
    true_value = 1,
    false_value,
    byte,
    i16,
    i32,
    i64,
    real,
    binary,
    list,
    set,
    map,
    record,
    uuid
};

constexpr int max_depth = 16;
constexpr size_t max_field_id = 8;

// The integers and booleans of a struct, by field ID.
using Numbers = std::array<std::optional<int32_t>, max_field_id + 1>;

struct EndOfInput {};

[[noreturn]] void fail_malformed() {
    throw parquet::ParquetException("a page header is malformed.");
}

struct Parser {
    std::span<const uint8_t> input;
    // By the ID of a struct in the header. The header's own are at index 0, which is no ID.
    std::array<Numbers, max_field_id + 1> numbers{};

    const uint8_t *take_bytes(uint64_t count) {
        if (count > input.size())
            throw EndOfInput();
        return std::exchange(input, input.subspan(count)).data();
    }

    uint64_t take_unsigned() {
        if (std::optional<uint64_t> number = take_varint<uint64_t>(input))
            return *number;
        take_bytes(1);
        fail_malformed();
    }

    int32_t take_signed() {
        return static_cast<int32_t>(decode_zigzag(take_unsigned()));
    }

    // Every element takes at least a byte, so a false count soon reaches the end of the input.
    void skip_elements(Type type, int depth) {
        if (type == Type::map) {
            uint64_t count = take_unsigned();
            for (int types = count ? *take_bytes(1) : 0; count > 0; count--) {
                skip_value(Type{types >> 4}, depth + 1);
                skip_value(Type{types & 15}, depth + 1);
            }
            return;
        }
        int header = *take_bytes(1);
        for (uint64_t count = header >> 4 == 15 ? take_unsigned() : header >> 4; count > 0; count--)
            skip_value(Type{header & 15}, depth + 1);
    }

    void skip_value(Type type, int depth) {
        if (depth > max_depth || type < Type::true_value || type > Type::uuid)
            fail_malformed();
        if (type <= Type::byte)
            take_bytes(1);
        else if (type <= Type::i64)
            take_unsigned();
        else if (type == Type::real || type == Type::uuid)
            take_bytes(type == Type::real ? 8 : 16);
        else if (type == Type::binary)
            take_bytes(take_unsigned());
        else if (type == Type::record)
            parse_struct(nullptr, depth + 1);
        else
            skip_elements(type, depth);
    }

    // `fields` is null for a struct that is only skipped.
    void parse_struct(Numbers *fields, int depth) {
        size_t id = 0;
        for (int header; (header = *take_bytes(1));) {
            id = header >> 4 ? id + (header >> 4) : static_cast<size_t>(take_signed());
            Type type{header & 15};
            bool is_kept = fields && id > 0 && id <= max_field_id;
            std::optional<int32_t> number;
            if (type == Type::true_value || type == Type::false_value)
                number = type == Type::true_value;
            else if (type == Type::i32)
                number = take_signed();
            else if (type == Type::record && is_kept && depth == 0)
                parse_struct(&numbers[id], depth + 1);
            else
                skip_value(type, depth);
            if (is_kept)
                (*fields)[id] = number;
        }
    }
};

int32_t require_field(const Numbers &fields, size_t id) {
    int32_t number = fields[id].value_or(-1);
    if (number < 0)
        fail_malformed();
    return number;
}

PageHeader create_header(const Parser &parser, size_t size) {
    const Numbers &page = parser.numbers[0], &data = parser.numbers[5],
                  &dictionary = parser.numbers[7], &data_v2 = parser.numbers[8];
    PageHeader header{};
    header.size = size;
    header.type = PageType{require_field(page, 1)};
    header.uncompressed_size = require_field(page, 2);
    header.compressed_size = require_field(page, 3);
    header.checksum = page[4];
    if (header.type == PageType::data) {
        header.slot_count = require_field(data, 1);
        header.encoding = require_field(data, 2);
        header.definition_encoding = require_field(data, 3);
        header.repetition_encoding = require_field(data, 4);
    } else if (header.type == PageType::dictionary) {
        header.slot_count = require_field(dictionary, 1);
        header.encoding = require_field(dictionary, 2);
    } else if (header.type == PageType::data_v2) {
        header.slot_count = require_field(data_v2, 1);
        header.encoding = require_field(data_v2, 4);
        header.definition_size = require_field(data_v2, 5);
        header.repetition_size = require_field(data_v2, 6);
        header.is_compressed = data_v2[7].value_or(true);
    }
    return header;
}

} // namespace

std::optional<PageHeader> parse_page_header(std::span<const uint8_t> input) {
    Parser parser{input};
    try {
        parser.parse_struct(parser.numbers.data(), 0);
    } catch (const EndOfInput &) {
        return std::nullopt;
    }
    return create_header(parser, input.size() - parser.input.size());
}
