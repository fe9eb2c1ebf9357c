// Reads, verifies and decompresses the pages of one column chunk. It replaces Arrow's PageReader,
// whose checksums and Snappy take several times as long.
#pragma once

#include "page_header.h"
#include "parquet_module.h"

#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

class ChunkPageReader {
  public:
    // The arguments but `chunk` must outlive it. Like the other members, it throws on failure.
    ChunkPageReader(arrow::io::RandomAccessFile &source, const parquet::ColumnChunkMetaData &chunk,
                    const parquet::ColumnDescriptor &descriptor,
                    const parquet::ApplicationVersion &writer, arrow::MemoryPool *memory);

    // Passes over the data pages whose slots `skip_count` covers, and subtracts those from it. The
    // page is valid until the next call.
    ParquetPage read_page(int64_t &skip_count);

    // Of the values of that page.
    parquet::Encoding::type get_encoding() const {
        return encoding;
    }

  private:
    PageHeader read_header();
    ws_bytes read_body(const PageHeader &header);
    ws_bytes decompress(ws_bytes bytes, int64_t size);
    ParquetPage unpack_page(const PageHeader &header, ws_bytes body);

    arrow::io::RandomAccessFile &file;
    const parquet::ColumnDescriptor &column;
    arrow::MemoryPool *pool;
    int64_t position, end, slots_left;

    bool is_snappy;
    std::unique_ptr<arrow::util::Codec> codec; // for any other compression
    bool is_always_compressed;                 // an old writer marks compressed pages as plain

    parquet::Encoding::type encoding = parquet::Encoding::PLAIN;
    std::shared_ptr<arrow::Buffer> stored, decompressed;
};

inline bool is_dictionary_encoding(parquet::Encoding::type encoding) {
    return encoding == parquet::Encoding::PLAIN_DICTIONARY ||
           encoding == parquet::Encoding::RLE_DICTIONARY;
}

// Replaces the buffer, without its contents, unless it has room for `size` bytes.
void reserve_buffer(std::shared_ptr<arrow::Buffer> &buffer, int64_t size, arrow::MemoryPool *pool);
