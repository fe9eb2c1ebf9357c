// A column's values, without its NULLs, are first copied out of the batches into one array. That
// gives the statistics, and then the pages: integers as deltas if those are shorter, strings and
// floating-point numbers as indexes into a dictionary if it stays small, and any others plain.
#include "flat_row_group.h"

#include "page_encoding.h"

#include <arrow/array.h>
#include <arrow/buffer_builder.h>
#include <arrow/type.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/exception.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <cmath>
#include <numeric>

namespace {

using parquet::Encoding;
using std::string_view;

template <typename Value> constexpr bool is_string = std::is_same_v<Value, string_view>;

// The bytes of a value, as statistics hold them.
template <typename Value> string_view view_bytes(const Value &value) {
    if constexpr (is_string<Value>)
        return value;
    else
        return {reinterpret_cast<const char *>(&value), sizeof value};
}

template <typename Value> size_t get_plain_size(const Value &value) {
    return view_bytes(value).size() + (is_string<Value> ? sizeof(uint32_t) : 0);
}

template <typename Word> uint64_t load_word(const char *bytes) {
    Word word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// Dictionaries

// The first and last bytes of a value. With its size, they identify a value of at most 16 bytes.
struct ValueEnds {
    uint64_t head, tail;
    bool operator==(const ValueEnds &) const = default;
};

inline ValueEnds load_ends(string_view bytes) {
    const char *data = bytes.data();
    size_t size = bytes.size();
    if (size >= 8)
        return {load_word<uint64_t>(data), load_word<uint64_t>(data + size - 8)};
    if (size >= 4)
        return {load_word<uint32_t>(data), load_word<uint32_t>(data + size - 4)};
    if (size == 0)
        return {};
    return {load_word<uint8_t>(data) | load_word<uint8_t>(data + size / 2) << 8,
            load_word<uint8_t>(data + size - 1)};
}

// A linear-probing table from a value's bytes to its index. It doubles when it is a quarter full.
class DictionaryIndex {
  public:
    // A new value gets the next index. Its bytes must outlive the table.
    [[gnu::always_inline]] uint32_t find_or_add(string_view bytes) {
        ValueEnds ends = load_ends(bytes);
        Slot &slot = find_slot(bytes, ends);
        if (slot.index != no_index)
            return slot.index;
        slot = {ends, bytes, count++};
        if (4 * size_t{count} > slots.size())
            grow();
        return count - 1;
    }

  private:
    static constexpr uint32_t no_index = UINT32_MAX;
    struct Slot {
        ValueEnds ends{};
        string_view bytes;
        uint32_t index = no_index;
    };

    [[gnu::always_inline]] Slot &find_slot(string_view bytes, ValueEnds ends) {
        constexpr uint64_t multiplier = 0x9E3779B97F4A7C15;
        bool is_short = bytes.size() <= sizeof ends;
        uint64_t hash = is_short ? ends.head * multiplier + std::rotl(ends.tail, 29) + bytes.size()
                                 : std::hash<string_view>()(bytes);
        size_t mask = slots.size() - 1;
        for (size_t i = (hash ^ hash >> 32) * multiplier >> 32;; i++) {
            Slot &slot = slots[i & mask];
            if (slot.index == no_index || (slot.ends == ends && slot.bytes.size() == bytes.size() &&
                                           (is_short || slot.bytes == bytes)))
                return slot;
        }
    }

    void grow() {
        for (const Slot &slot : std::exchange(slots, std::vector<Slot>(2 * slots.size())))
            if (slot.index != no_index)
                find_slot(slot.bytes, slot.ends) = slot;
    }

    std::vector<Slot> slots = std::vector<Slot>(64);
    uint32_t count = 0;
};

// Fills `indexes` and returns the distinct values, or none if they take more than `max_size`.
template <typename Value>
std::vector<Value> build_dictionary(std::span<const Value> values, size_t max_size,
                                    std::vector<uint32_t> &indexes) {
    DictionaryIndex table;
    std::vector<Value> entries;
    size_t size = 0;
    indexes.clear();
    for (const Value &value : values) {
        uint32_t index = table.find_or_add(view_bytes(value));
        indexes.push_back(index);
        if (index < entries.size())
            continue;
        entries.push_back(value);
        if ((size += get_plain_size(value)) > max_size)
            return {};
    }
    return entries;
}

// Statistics

// The first eight bytes decide most comparisons.
inline bool is_less(string_view a, string_view b) {
    if (a.size() >= 8 && b.size() >= 8) {
        uint64_t a_head = load_word<uint64_t>(a.data()), b_head = load_word<uint64_t>(b.data());
        if (a_head != b_head)
            return std::byteswap(a_head) < std::byteswap(b_head);
    }
    return a < b;
}

template <typename Number> bool is_less(Number a, Number b) {
    return a < b;
}

// Spark and DuckDB order NaN above every number, and would skip the row group for `x > max`. So a
// column chunk with a NaN gets no statistics.
template <typename Value>
parquet::EncodedStatistics compute_statistics(std::span<const Value> values, int64_t null_count) {
    parquet::EncodedStatistics statistics;
    statistics.set_null_count(null_count);
    if (values.empty())
        return statistics;
    Value min = values[0], max = values[0];
    for (Value value : values) {
        if constexpr (std::is_floating_point_v<Value>)
            if (std::isnan(value))
                return {};
        min = is_less(value, min) ? value : min;
        max = is_less(max, value) ? value : max;
    }
    if constexpr (std::is_floating_point_v<Value>) { // the bounds include both zeros
        min = min == 0 ? -Value{} : min;
        max = max == 0 ? Value{} : max;
    }
    statistics.set_min(std::string(view_bytes(min))).set_max(std::string(view_bytes(max)));
    statistics.is_min_value_exact = statistics.is_max_value_exact = true;
    return statistics;
}

// Reading the batches

// Returns a function from a row's index to its value.
template <typename Stored, int stride = 1> auto read_numbers(const arrow::ArrayData &array) {
    return [values = array.GetValues<Stored>(1, array.offset * stride)](int64_t row) {
        return values[row * stride];
    };
}

auto read_booleans(const arrow::ArrayData &array) {
    return [bits = array.GetValues<uint8_t>(1, 0), offset = array.offset](int64_t row) {
        return arrow::bit_util::GetBit(bits, offset + row);
    };
}

auto read_strings(const arrow::ArrayData &array) {
    return
        [offsets = array.GetValues<int32_t>(1), bytes = array.GetValues<char>(2, 0)](int64_t row) {
            return string_view(bytes + offsets[row], offsets[row + 1] - offsets[row]);
        };
}

struct ColumnChunk {
    std::unique_ptr<parquet::PageWriter> pages;
    bool has_dictionary;
};

} // namespace

struct FlatGroupEncoder::State {
    const parquet::SchemaDescriptor &schema;
    std::shared_ptr<parquet::WriterProperties> properties;
    std::shared_ptr<arrow::io::OutputStream> file;

    // Of the row group
    std::unique_ptr<parquet::FileMetaDataBuilder> footer{};
    parquet::RowGroupMetaDataBuilder *metadata = nullptr;
    std::vector<ColumnChunk> chunks{};
    size_t row_count = 0;
    int64_t uncompressed_size = 0;

    // Of the column
    arrow::TypedBufferBuilder<bool> validity{};
    std::vector<std::max_align_t> value_storage{};
    std::vector<uint32_t> indexes{};
    PageBytes page{};
    std::shared_ptr<arrow::ResizableBuffer> compressed_page = parquet::AllocateBuffer();

    // Fills `validity`, and returns the values that are not NULL.
    template <typename Value>
    std::span<const Value> gather_values(const arrow::RecordBatchVector &batches, int column,
                                         auto read) {
        value_storage.resize(std::max(value_storage.size(),
                                      row_count * sizeof(Value) / sizeof(std::max_align_t) + 1));
        Value *first = reinterpret_cast<Value *>(value_storage.data()), *end = first;
        validity.Reset();
        PARQUET_THROW_NOT_OK(validity.Reserve(static_cast<int64_t>(row_count)));
        for (const auto &batch : batches) {
            const arrow::ArrayData &array = *batch->column_data()[column];
            auto get_value = read(array);
            int64_t length = array.length, offset = array.offset;
            if (!array.MayHaveNulls()) {
                validity.UnsafeAppend(length, true);
                for (int64_t row = 0; row < length; row++)
                    *end++ = static_cast<Value>(get_value(row));
                continue;
            }
            const uint8_t *bits = array.buffers[0]->data();
            validity.UnsafeAppend(bits, offset, length);
            for (int64_t row = 0; row < length; row++) {
                *end = static_cast<Value>(get_value(row));
                end += arrow::bit_util::GetBit(bits, offset + row);
            }
        }
        return {first, end};
    }

    std::shared_ptr<arrow::Buffer> wrap_page() {
        std::span<uint8_t> bytes = page.get_bytes();
        return std::make_shared<arrow::Buffer>(bytes.data(), bytes.size());
    }

    // `append_values` takes the index of a page's first value and their count. A page starts at a
    // byte of the validity bitmap.
    void write_data_pages(Encoding::type encoding, size_t plain_size, auto append_values) {
        parquet::PageWriter &pages = *chunks.back().pages;
        size_t page_count = plain_size / properties->data_pagesize() + 1;
        size_t page_rows = std::min<size_t>(row_count / page_count / 8 * 8 + 8,
                                            properties->max_rows_per_page() / 8 * 8);
        for (size_t row = 0, value_index = 0; row < row_count; row += page_rows) {
            size_t count = std::min(page_rows, row_count - row);
            size_t value_count =
                arrow::internal::CountSetBits(validity.data(), int64_t(row), int64_t(count));
            page.clear();
            append_levels(page, validity.data() + row / 8, count, value_count);
            append_values(value_index, value_count);
            value_index += value_count;
            std::shared_ptr<arrow::Buffer> bytes = wrap_page();
            if (pages.has_compressor())
                pages.Compress(*bytes, compressed_page.get());
            uncompressed_size += pages.WriteDataPage(parquet::DataPageV1(
                pages.has_compressor() ? compressed_page : bytes, static_cast<int32_t>(count),
                encoding, Encoding::RLE, Encoding::RLE, bytes->size()));
        }
    }

    template <typename Value> void write_dictionary_pages(std::span<const Value> entries) {
        page.clear();
        append_plain(page, entries);
        uncompressed_size += chunks.back().pages->WriteDictionaryPage(parquet::DictionaryPage(
            wrap_page(), static_cast<int32_t>(entries.size()), Encoding::PLAIN));
        unsigned width = std::bit_width((entries.size() - 1) | 1);
        write_data_pages(Encoding::RLE_DICTIONARY, 0, [&](size_t start, size_t count) {
            append_indexes(page, std::span(indexes).subspan(start, count), width);
        });
    }

    // Deltas of random integers, such as hashes, are as long as the integers and slower to read.
    template <typename Integer> bool are_deltas_shorter(std::span<const Integer> values) {
        constexpr size_t sample_size = 1024;
        if (values.size() < sample_size)
            return true;
        page.clear();
        append_deltas(page, values.first(sample_size));
        return page.get_bytes().size() < sample_size * sizeof(Integer) * 7 / 8;
    }

    template <typename Value> void write_value_pages(std::span<const Value> values) {
        size_t plain_size =
            std::transform_reduce(values.begin(), values.end(), size_t{}, std::plus(),
                                  [](const Value &value) { return get_plain_size(value); });
        if constexpr (std::is_integral_v<Value> && std::is_signed_v<Value>)
            if (are_deltas_shorter(values))
                return write_data_pages(Encoding::DELTA_BINARY_PACKED, plain_size,
                                        [&](size_t start, size_t count) {
                                            append_deltas(page, values.subspan(start, count));
                                        });
        write_data_pages(Encoding::PLAIN, plain_size, [&](size_t start, size_t count) {
            append_plain(page, values.subspan(start, count));
        });
    }

    template <typename Value>
    void encode_values(const arrow::RecordBatchVector &batches, int column, auto read) {
        std::span<const Value> values = gather_values<Value>(batches, column, read);
        std::vector<Value> entries;
        if constexpr (!std::is_integral_v<Value>)
            entries = build_dictionary(values, properties->dictionary_pagesize_limit(), indexes);
        bool has_dictionary = !entries.empty();

        const parquet::ColumnDescriptor &descriptor = *schema.Column(column);
        parquet::ColumnChunkMetaDataBuilder *chunk = metadata->NextColumnChunk();
        auto statistics = compute_statistics<Value>(
            has_dictionary ? entries : values, static_cast<int64_t>(row_count - values.size()));
        statistics.ApplyStatSizeLimits(properties->max_statistics_size(descriptor.path()));
        statistics.set_is_signed(descriptor.sort_order() == parquet::SortOrder::SIGNED);
        if (statistics.is_set())
            chunk->SetStatistics(statistics);
        chunks.push_back(
            {parquet::PageWriter::Open(file, properties->compression(descriptor.path()), chunk, -1,
                                       -1, properties->memory_pool(),
                                       /*buffered_row_group=*/true, nullptr, nullptr,
                                       properties->page_checksum_enabled()),
             has_dictionary});
        if (has_dictionary)
            write_dictionary_pages<Value>(entries);
        else
            write_value_pages(values);
    }

    // A decimal that is stored as an integer fits the low word of its 128 bits.
    void encode_column(const arrow::RecordBatchVector &batches, int column) {
        bool is_int32 = schema.Column(column)->physical_type() == parquet::Type::INT32;
        switch (batches[0]->schema()->field(column)->type()->id()) {
        case arrow::Type::BOOL:
            return encode_values<uint8_t>(batches, column, read_booleans);
        case arrow::Type::INT8:
            return encode_values<int32_t>(batches, column, read_numbers<int8_t>);
        case arrow::Type::INT16:
            return encode_values<int32_t>(batches, column, read_numbers<int16_t>);
        case arrow::Type::FLOAT:
            return encode_values<float>(batches, column, read_numbers<float>);
        case arrow::Type::DOUBLE:
            return encode_values<double>(batches, column, read_numbers<double>);
        case arrow::Type::STRING:
        case arrow::Type::BINARY:
            return encode_values<string_view>(batches, column, read_strings);
        case arrow::Type::DECIMAL128:
            return is_int32 ? encode_values<int32_t>(batches, column, read_numbers<int64_t, 2>)
                            : encode_values<int64_t>(batches, column, read_numbers<int64_t, 2>);
        default:
            return is_int32 ? encode_values<int32_t>(batches, column, read_numbers<int32_t>)
                            : encode_values<int64_t>(batches, column, read_numbers<int64_t>);
        }
    }
};

bool FlatGroupEncoder::can_encode(const parquet::SchemaDescriptor &schema) {
    for (int i = 0; i < schema.num_columns(); i++) {
        const parquet::ColumnDescriptor &column = *schema.Column(i);
        if (!schema.GetColumnRoot(i)->is_primitive() || column.max_definition_level() != 1 ||
            column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY ||
            column.logical_type()->is_null())
            return false;
    }
    return true;
}

FlatGroupEncoder::FlatGroupEncoder(const parquet::SchemaDescriptor &schema,
                                   std::shared_ptr<parquet::WriterProperties> properties,
                                   std::shared_ptr<arrow::io::OutputStream> file)
    : state(new State{schema, std::move(properties), std::move(file)}) {}

FlatGroupEncoder::~FlatGroupEncoder() = default;

void FlatGroupEncoder::encode(const arrow::RecordBatchVector &batches) {
    state->footer = parquet::FileMetaDataBuilder::Make(&state->schema, state->properties);
    state->metadata = state->footer->AppendRowGroup();
    state->row_count = state->uncompressed_size = 0;
    for (const auto &batch : batches)
        state->row_count += batch->num_rows();
    for (int column = 0; column < state->schema.num_columns(); column++)
        state->encode_column(batches, column);
}

std::unique_ptr<parquet::FileMetaData> FlatGroupEncoder::flush() {
    for (const ColumnChunk &chunk : std::exchange(state->chunks, {}))
        chunk.pages->Close(chunk.has_dictionary, /*fallback=*/false);
    state->metadata->set_num_rows(static_cast<int64_t>(state->row_count));
    state->metadata->Finish(state->uncompressed_size);
    return state->footer->Finish();
}
