#include "page_reader.h"

#include "snappy.h"

#include <arrow/buffer.h>
#include <libdeflate.h>
#include <parquet/exception.h>

#include <algorithm>
#include <cstring>

using parquet::Encoding;
using parquet::ParquetException;

namespace {

constexpr int64_t usual_header_size = 512, max_header_size = 16 << 20;
constexpr int64_t max_dictionary_header_size = 100; // old writers leave it out of a chunk's size
constexpr int64_t max_snappy_ratio = 22;

std::span<const uint8_t> view_bytes(ws_bytes bytes) {
    return {bytes.data, static_cast<size_t>(bytes.size)};
}

ws_bytes take_bytes(ws_bytes *bytes, int64_t size) {
    if (size < 0 || size > bytes->size)
        throw ParquetException("the levels of a page exceed its size.");
    *bytes = {bytes->data + size, bytes->size - size};
    return {bytes->data - size, size};
}

Encoding::type convert_encoding(int32_t number) {
    return number < Encoding::UNDEFINED ? static_cast<Encoding::type>(number) : Encoding::UNKNOWN;
}

ws_bytes take_prefixed_levels(ws_bytes *bytes, int32_t encoding) {
    if (encoding != Encoding::RLE)
        throw ParquetException("levels in the ",
                               parquet::EncodingToString(convert_encoding(encoding)),
                               " encoding are not supported.");
    int32_t size;
    memcpy(&size, take_bytes(bytes, sizeof size).data, sizeof size);
    return take_bytes(bytes, size);
}

} // namespace

void reserve_buffer(std::shared_ptr<arrow::Buffer> &buffer, int64_t size, arrow::MemoryPool *pool) {
    if (buffer && buffer->size() >= size)
        return;
    buffer = nullptr;
    PARQUET_ASSIGN_OR_THROW(buffer, arrow::AllocateBuffer(size, pool));
}

ChunkPageReader::ChunkPageReader(arrow::io::RandomAccessFile &source,
                                 const parquet::ColumnChunkMetaData &chunk,
                                 const parquet::ColumnDescriptor &descriptor,
                                 const parquet::ApplicationVersion &writer,
                                 arrow::MemoryPool *memory)
    : file(source), column(descriptor), pool(memory), position(chunk.data_page_offset()),
      slots_left(chunk.num_values()), is_snappy(chunk.compression() == arrow::Compression::SNAPPY),
      codec(is_snappy ? nullptr : parquet::GetCodec(chunk.compression())),
      is_always_compressed(
          writer.VersionLt(parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION())) {
    if (chunk.crypto_metadata())
        throw ParquetException("the pages are encrypted, which is not supported.");
    if (int64_t offset = chunk.dictionary_page_offset(); chunk.has_dictionary_page() && offset > 0)
        position = std::min(position, offset);
    PARQUET_ASSIGN_OR_THROW(int64_t file_size, file.GetSize());
    int64_t size = chunk.total_compressed_size();
    if (position < 0 || size < 0 || size > file_size - position)
        throw ParquetException("a column chunk lies outside the file.");
    end = std::min(position + size + max_dictionary_header_size, file_size);
}

// A header's size is unknown until it is parsed, and statistics can make it large.
PageHeader ChunkPageReader::read_header() {
    for (int64_t size = usual_header_size; size <= max_header_size; size *= 2) {
        PARQUET_ASSIGN_OR_THROW(auto bytes, file.ReadAt(position, std::min(size, end - position)));
        if (std::optional<PageHeader> header = parse_page_header(bytes->span_as<uint8_t>())) {
            position += static_cast<int64_t>(header->size);
            if (header->compressed_size > end - position)
                break;
            return *header;
        }
        if (bytes->size() < size)
            break;
    }
    throw ParquetException("a page lies outside its column chunk.");
}

ws_bytes ChunkPageReader::read_body(const PageHeader &header) {
    int64_t size = header.compressed_size;
    PARQUET_ASSIGN_OR_THROW(stored, file.ReadAt(position - size, size));
    if (stored->size() != size)
        throw ParquetException("the file ends within a page.");
    if (header.checksum && *header.checksum != libdeflate_crc32(0, stored->data(), stored->size()))
        throw ParquetException("the checksum of a page does not match its contents.");
    return {stored->data(), size};
}

ws_bytes ChunkPageReader::decompress(ws_bytes bytes, int64_t size) {
    if ((!is_snappy && !codec) || !bytes.size)
        return bytes;
    if (size < 0 || (is_snappy && size > bytes.size * max_snappy_ratio))
        throw ParquetException("a page's size does not match its compressed data.");
    reserve_buffer(decompressed, size, pool);
    uint8_t *output = decompressed->mutable_data();
    if (is_snappy) {
        std::span<const uint8_t> input = view_bytes(bytes);
        if (snappy_take_size(input) != size ||
            !snappy_decompress(input, {output, static_cast<size_t>(size)}))
            throw ParquetException("a page is not valid Snappy data.");
    } else {
        PARQUET_ASSIGN_OR_THROW(int64_t actual_size,
                                codec->Decompress(bytes.size, bytes.data, size, output));
        if (actual_size != size)
            throw ParquetException("a page's size does not match its compressed data.");
    }
    return {output, size};
}

ParquetPage ChunkPageReader::unpack_page(const PageHeader &header, ws_bytes body) {
    encoding = convert_encoding(header.encoding);
    PageKind kind = encoding == Encoding::PLAIN        ? PAGE_PLAIN
                    : is_dictionary_encoding(encoding) ? PAGE_INDEXES
                                                       : PAGE_OTHER;
    ParquetPage page = {kind, header.slot_count, {}, {}, body};
    if (header.type == PageType::data_v2) {
        page.repetition_levels = take_bytes(&page.values, header.repetition_size);
        page.definition_levels = take_bytes(&page.values, header.definition_size);
        if (header.is_compressed || is_always_compressed)
            page.values =
                decompress(page.values, header.uncompressed_size - (body.size - page.values.size));
        return page;
    }
    page.values = decompress(body, header.uncompressed_size);
    if (page.values.data != body.data)
        stored = nullptr;
    if (header.type == PageType::dictionary) {
        if (encoding != Encoding::PLAIN && encoding != Encoding::PLAIN_DICTIONARY)
            throw ParquetException("a dictionary page is not in the PLAIN encoding.");
        page.kind = PAGE_DICTIONARY;
        return page;
    }
    if (column.max_repetition_level())
        page.repetition_levels = take_prefixed_levels(&page.values, header.repetition_encoding);
    if (column.max_definition_level())
        page.definition_levels = take_prefixed_levels(&page.values, header.definition_encoding);
    return page;
}

ParquetPage ChunkPageReader::read_page(int64_t &skip_count) {
    stored = nullptr;
    while (slots_left > 0 && position < end) {
        PageHeader header = read_header();
        position += header.compressed_size;
        bool is_data = header.type == PageType::data || header.type == PageType::data_v2;
        slots_left -= is_data ? header.slot_count : 0;
        if (is_data && header.slot_count <= skip_count)
            skip_count -= header.slot_count;
        else if (is_data || header.type == PageType::dictionary)
            return unpack_page(header, read_body(header));
    }
    return {};
}
