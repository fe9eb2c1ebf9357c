#include "parquet_module.h"

#include "delta.h"
#include "page_reader.h"
#include "parquet_fields.h"
#include "reading.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/util/key_value_metadata.h>

#include <parquet/encoding.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <sys/stat.h>

using parquet::Encoding;
using parquet::ParquetException;

using File = std::shared_ptr<arrow::io::ReadableFile>;

struct ParquetRowGroup {
    AllocatorPool pool;
    File file;
    std::unique_ptr<parquet::RowGroupMetaData> metadata;
    const parquet::ApplicationVersion *writer;
};

struct ParquetPages {
    arrow::MemoryPool *pool;
    const parquet::ColumnDescriptor *column;
    ChunkPageReader reader;
    std::shared_ptr<arrow::Buffer> plain_values{}, integers{}; // of the current page
};

namespace {

/* Footers */

using FileVersion = std::tuple<ino_t, off_t, time_t, long>;

File open_file(const std::string &path, arrow::MemoryPool *pool) {
    PARQUET_ASSIGN_OR_THROW(File file, arrow::io::ReadableFile::Open(path, pool));
    return file;
}

FileVersion get_file_version(const File &file) {
    struct stat status{};
    fstat(file->file_descriptor(), &status);
    return {status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

struct Footer : ParquetFooter {
    Footer(const char *file_path, const File &file)
        : ParquetFooter{}, path(file_path), version(get_file_version(file)),
          metadata(parquet::ReadMetaData(file)), fields(*metadata) {
        root = fields.root;
        row_group_count = metadata->num_row_groups();
        const auto &key_values = metadata->key_value_metadata();
        if (int index = key_values ? key_values->FindKey("org.apache.spark.timeZone") : -1;
            index >= 0)
            writer_time_zone = key_values->value(index).c_str();
    }

    std::string path;
    FileVersion version;
    std::shared_ptr<parquet::FileMetaData> metadata;
    FieldTree fields;
};

const Footer &unwrap(const ParquetFooter *footer) {
    return *static_cast<const Footer *>(footer);
}

ws_status read_footer(const char *path, const ParquetFooter **footer, ws_error *error) {
    return catch_errors(
        error, [&] { *footer = new Footer(path, open_file(path, arrow::system_memory_pool())); });
}

void free_footer(const ParquetFooter *footer) {
    delete static_cast<const Footer *>(footer);
}

ws_status count_rows(const ParquetFooter *footer, int row_group, int64_t *row_count,
                     ws_error *error) {
    return catch_errors(error, [&] {
        *row_count = unwrap(footer).metadata->RowGroup(row_group)->num_rows();
        if (*row_count < 0 || *row_count > INT64_C(1) << 40)
            throw ParquetException("a row group claims to have ", *row_count, " rows.");
    });
}

bool uses_only_dictionary(const parquet::ColumnChunkMetaData &chunk) {
    if (chunk.encoding_stats().empty())
        return std::ranges::all_of(chunk.encodings(), [](Encoding::type encoding) {
            return is_dictionary_encoding(encoding) || encoding == Encoding::RLE ||
                   encoding == Encoding::BIT_PACKED;
        });
    return std::ranges::all_of(chunk.encoding_stats(), [](const auto &pages) {
        return pages.page_type == parquet::PageType::DICTIONARY_PAGE ||
               is_dictionary_encoding(pages.encoding);
    });
}

// Writers from before column orders compared all bytes as signed.
bool has_usable_order(const parquet::ColumnDescriptor &column) {
    return column.can_use_min_max() && column.physical_type() != parquet::Type::INT96 &&
           (column.physical_type() < parquet::Type::BYTE_ARRAY ||
            column.column_order().get_order() == parquet::ColumnOrder::TYPE_DEFINED_ORDER);
}

bool copy_bound(const std::string &bytes, ChunkBound *bound) {
    bound->size =
        static_cast<int>(bytes.copy(reinterpret_cast<char *>(bound->bytes), MAX_BOUND_SIZE));
    return bytes.size() <= MAX_BOUND_SIZE;
}

ws_status describe_chunk(const ParquetFooter *footer, int row_group, int column,
                         ChunkMetadata *result, ws_error *error) {
    return catch_errors(error, [&] {
        const parquet::FileMetaData &metadata = *unwrap(footer).metadata;
        auto chunk = metadata.RowGroup(row_group)->ColumnChunk(column);
        *result = {};
        result->slot_count = chunk->num_values();
        result->null_count = result->distinct_count = -1;
        int64_t dictionary_offset =
            chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : 0;
        if (dictionary_offset > 0 && dictionary_offset < chunk->data_page_offset() &&
            uses_only_dictionary(*chunk))
            result->dictionary_size = chunk->data_page_offset() - dictionary_offset;
        auto statistics = chunk->encoded_statistics();
        if (!statistics)
            return;
        if (statistics->has_null_count)
            result->null_count = statistics->null_count;
        if (statistics->has_distinct_count)
            result->distinct_count = statistics->distinct_count;
        result->has_bounds = statistics->has_min && statistics->has_max &&
                             has_usable_order(*metadata.schema()->Column(column)) &&
                             copy_bound(statistics->min(), &result->min) &&
                             copy_bound(statistics->max(), &result->max);
    });
}

/* Pages */

ws_status open_row_group(const ParquetFooter *footer, int index, const ws_allocator *allocator,
                         ParquetRowGroup **result, ws_error *error) {
    return catch_errors(error, [&] {
        const Footer &source = unwrap(footer);
        std::unique_ptr<ParquetRowGroup> row_group(new ParquetRowGroup{
            AllocatorPool(*allocator), nullptr, source.metadata->RowGroup(index),
            &source.metadata->writer_version()});
        row_group->file = open_file(source.path, &row_group->pool);
        if (get_file_version(row_group->file) != source.version)
            throw ParquetException("it has changed since the query was prepared.");
        *result = row_group.release();
    });
}

void close_row_group(ParquetRowGroup *row_group) {
    delete row_group;
}

ws_status open_pages(ParquetRowGroup *row_group, int index, ParquetPages **result,
                     ws_error *error) {
    return catch_errors(error, [&] {
        const parquet::ColumnDescriptor *column = row_group->metadata->schema()->Column(index);
        *result = new ParquetPages{&row_group->pool,
                                   column,
                                   {*row_group->file, *row_group->metadata->ColumnChunk(index),
                                    *column, *row_group->writer, &row_group->pool}};
    });
}

void close_pages(ParquetPages *pages) {
    delete pages;
}

ws_status read_page(ParquetPages *pages, int64_t *skip_count, ParquetPage *result,
                    ws_error *error) {
    return catch_errors(error, [&] {
        pages->plain_values = nullptr;
        *result = pages->reader.read_page(*skip_count);
    });
}

template <typename Type>
std::shared_ptr<arrow::Buffer> encode_as_plain(const ParquetPages &pages, int32_t value_count,
                                               ws_bytes values) {
    constexpr int32_t block_size = 256;
    auto decoder =
        parquet::MakeTypedDecoder<Type>(pages.reader.get_encoding(), pages.column, pages.pool);
    auto encoder =
        parquet::MakeTypedEncoder<Type>(Encoding::PLAIN, false, pages.column, pages.pool);
    if (value_count)
        decoder->SetData(value_count, values.data, static_cast<int>(values.size));
    std::array<typename Type::c_type, block_size> block;
    while (value_count > 0) {
        int count = decoder->Decode(block.data(), std::min(value_count, block_size));
        if (count <= 0)
            throw ParquetException("a page has fewer values than its levels define.");
        encoder->Put(block.data(), count);
        value_count -= count;
    }
    return encoder->FlushValues();
}

template <typename Word>
ws_bytes decode_deltas(ParquetPages &pages, int32_t value_count, ws_bytes values) {
    int64_t size = value_count * int64_t{sizeof(Word)};
    reserve_buffer(pages.integers, size, pages.pool);
    if (!delta_decode({values.data, static_cast<size_t>(values.size)},
                      std::span(pages.integers->mutable_data_as<Word>(), value_count)))
        throw ParquetException("a page is not valid DELTA_BINARY_PACKED data.");
    return {pages.integers->data(), size};
}

ws_status convert_to_plain(ParquetPages *pages, int32_t value_count, ws_bytes *values,
                           ws_error *error) {
    constexpr std::array encoders = {
        encode_as_plain<parquet::BooleanType>,   encode_as_plain<parquet::Int32Type>,
        encode_as_plain<parquet::Int64Type>,     encode_as_plain<parquet::Int96Type>,
        encode_as_plain<parquet::FloatType>,     encode_as_plain<parquet::DoubleType>,
        encode_as_plain<parquet::ByteArrayType>, encode_as_plain<parquet::FLBAType>};
    return catch_errors(error, [&] {
        parquet::Type::type type = pages->column->physical_type();
        bool is_integer = type == parquet::Type::INT32 || type == parquet::Type::INT64;
        if (is_integer && pages->reader.get_encoding() == Encoding::DELTA_BINARY_PACKED) {
            *values = (type == parquet::Type::INT32
                           ? decode_deltas<uint32_t>
                           : decode_deltas<uint64_t>)(*pages, value_count, *values);
            return;
        }
        pages->plain_values = encoders.at(type)(*pages, value_count, *values);
        *values = {pages->plain_values->data(), pages->plain_values->size()};
    });
}

/* Time zones */

ws_status get_zone_offsets(const char *name, int64_t local_seconds, ZoneOffsets *offsets,
                           ws_error *error) {
    using namespace std::chrono;
    return catch_errors(error, [&] {
        const time_zone *zone = locate_zone(name);
        auto winter = zone->get_info(sys_days(2037y / January / 1)),
             summer = zone->get_info(sys_days(2037y / July / 1));
        offsets->standard = std::min(winter.offset, summer.offset).count();
        // No zone changes its offset before 1800, and the calendar of <chrono> is limited.
        auto time = std::max<std::chrono::local_seconds>(
            std::chrono::local_seconds(seconds(local_seconds)), local_days(1800y / January / 1));
        offsets->local = zone->get_info(time).first.offset.count();
    });
}

} // namespace

extern "C" __attribute__((visibility("default"))) const ParquetModule wholestage_parquet_module = {
    read_footer, free_footer, count_rows, describe_chunk,   open_row_group,  close_row_group,
    open_pages,  close_pages, read_page,  convert_to_plain, get_zone_offsets};
