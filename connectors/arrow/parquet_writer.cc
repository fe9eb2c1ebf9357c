// Each thread encodes a row group into memory, and flushes it to the file after the previous row
// group. The footer lists them all. Unless flat_row_group.h can encode the columns, each row group
// gets one of Arrow's file writers, since those encode one row group at a time.
#include "parquet_writer.h"

#include "flat_row_group.h"
#include "spark_types.h"

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>

#include <cmath>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

using arrow::Result;
using arrow::Status;

namespace {

constexpr int64_t max_group_bytes = 32 << 20; // before encoding; each thread holds one group
constexpr int64_t page_bytes = 256 << 10;
constexpr int64_t dictionary_bytes = 64 << 10; // above it, a column falls back to PLAIN

// Forwards writes to `file` while it is set, and otherwise discards them. That drops the header and
// footer of a FileWriter, and keeps its row group.
struct SwitchedStream : arrow::io::OutputStream {
    arrow::io::OutputStream *file = nullptr;

    Status Write(const void *data, int64_t size) override {
        return file ? file->Write(data, size) : Status::OK();
    }
    Result<int64_t> Tell() const override {
        return file ? file->Tell() : 0;
    }
    Status Close() override {
        return Status::OK();
    }
    bool closed() const override {
        return false;
    }
};

// Delta encoding packs these into few bits, and costs no hashing whatever their cardinality.
bool suits_delta_encoding(const arrow::DataType &type) {
    if (arrow::is_decimal(type.id()))
        return static_cast<const arrow::DecimalType &>(type).precision() <= 18;
    return arrow::is_integer(type.id()) || type.id() == arrow::Type::DATE32 ||
           type.id() == arrow::Type::TIMESTAMP;
}

template <typename Real> bool has_nan(const arrow::ArrayData &array) {
    const Real *values = array.GetValues<Real>(1);
    for (int64_t i = 0; i < array.length; i++)
        if (std::isnan(values[i]) && array.IsValid(i))
            return true;
    return false;
}

// Visits the leaves of `array` in the order of Parquet's columns, and advances `leaf` past them.
void find_nan_leaves(const arrow::ArrayData &array, int &leaf, std::set<int> &nan_leaves) {
    int64_t start = array.offset, count = array.length; // of the children's values
    if (array.type->id() == arrow::Type::LIST || array.type->id() == arrow::Type::MAP) {
        const int32_t *offsets = array.GetValues<int32_t>(1);
        start = count ? offsets[0] : 0;
        count = count ? offsets[count] - start : 0;
    }
    for (const auto &child : array.child_data)
        find_nan_leaves(*child->Slice(start, count), leaf, nan_leaves);
    if ((array.type->id() == arrow::Type::FLOAT && has_nan<float>(array)) ||
        (array.type->id() == arrow::Type::DOUBLE && has_nan<double>(array)))
        nan_leaves.insert(leaf);
    leaf += array.child_data.empty();
}

parquet::WriterProperties::Builder choose_properties(const arrow::Schema &schema,
                                                     arrow::Compression::type codec) {
    parquet::WriterProperties::Builder builder;
    builder.compression(codec)
        ->max_row_group_length(INT64_MAX)
        ->data_pagesize(page_bytes)
        ->dictionary_pagesize_limit(dictionary_bytes)
        ->enable_store_decimal_as_integer()
        ->enable_page_checksum()
        ->disable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
    for (const auto &field : schema.fields()) {
        bool looks_nested = field->name().find('.') != std::string::npos;
        if (suits_delta_encoding(*field->type()) && !looks_nested)
            builder.disable_dictionary(field->name())
                ->encoding(field->name(), parquet::Encoding::DELTA_BINARY_PACKED);
    }
    return builder;
}

class ParquetWriter {
  public:
    ParquetWriter(arrow::RecordBatchReader &source, arrow::io::OutputStream &file,
                  arrow::Compression::type codec, const WriteOptions &write_options)
        : batches(source), out(file), options(write_options),
          properties(choose_properties(*source.schema(), codec)) {}

    Status write() {
        ARROW_ASSIGN_OR_RAISE(auto empty, open_writer(std::make_shared<SwitchedStream>(), {}));
        auto key_values = arrow::key_value_metadata({spark_schema_key}, {options.spark_schema});
        ARROW_RETURN_NOT_OK(empty->AddKeyValueMetadata(key_values));
        ARROW_RETURN_NOT_OK(empty->Close());
        footer = empty->metadata();
        schema = footer->schema();

        ARROW_RETURN_NOT_OK(out.Write("PAR1"));
        std::vector<std::jthread> threads;
        for (int i = 1; i < options.threads; i++)
            threads.emplace_back([this] { run_worker(); });
        run_worker();
        threads.clear();
        ARROW_RETURN_NOT_OK(failure);
        parquet::WriteFileMetaData(*footer, &out);
        return Status::OK();
    }

  private:
    using GroupFooter = Result<std::shared_ptr<parquet::FileMetaData>>;

    struct Group {
        int64_t number = 0;
        arrow::RecordBatchVector batches;
    };

    // Arrow leaves NaN out of a column's bounds, but Spark and DuckDB order it above every number,
    // and would skip the row group for `x > max`. So a column chunk with a NaN gets no statistics.
    std::shared_ptr<parquet::WriterProperties> choose_group_properties(const Group &group) const {
        std::set<int> nan_leaves;
        for (const auto &batch : group.batches) {
            int leaf = 0;
            for (const auto &column : batch->column_data())
                find_nan_leaves(*column, leaf, nan_leaves);
        }
        auto builder = properties;
        for (int leaf : nan_leaves)
            builder.disable_statistics(schema->Column(leaf)->path());
        return builder.build();
    }

    Result<std::unique_ptr<parquet::arrow::FileWriter>>
    open_writer(std::shared_ptr<SwitchedStream> stream, const Group &group) {
        return parquet::arrow::FileWriter::Open(
            *batches.schema(), arrow::default_memory_pool(), std::move(stream),
            choose_group_properties(group),
            parquet::ArrowWriterProperties::Builder().store_schema()->build());
    }

    // At the end of the rows, the group is empty.
    Result<Group> read_group() {
        std::lock_guard lock(read_mutex);
        Group group{groups_read++, {}};
        int64_t rows_left = options.row_group_rows, bytes = 0;
        while (rows_left > 0 && bytes < max_group_bytes && !is_at_end) {
            auto batch = std::exchange(remainder, nullptr);
            Status status = batch ? Status::OK() : batches.ReadNext(&batch);
            is_at_end = !batch;
            ARROW_RETURN_NOT_OK(status);
            if (is_at_end)
                break;
            bytes += arrow::util::TotalBufferSize(*batch);
            if (batch->num_rows() > rows_left) {
                remainder = batch->Slice(rows_left);
                batch = batch->Slice(0, rows_left);
            }
            rows_left -= batch->num_rows();
            group.batches.push_back(std::move(batch));
        }
        return group;
    }

    // `flush` appends the encoded group to the file, and returns a footer that lists it.
    Status flush_in_order(const Group &group, auto flush) {
        std::unique_lock lock(write_mutex);
        group_written.wait(lock, [&] { return groups_written == group.number || !failure.ok(); });
        ARROW_RETURN_NOT_OK(failure);
        ARROW_ASSIGN_OR_RAISE(std::shared_ptr<parquet::FileMetaData> metadata, flush());
        footer->AppendRowGroups(*metadata);
        groups_written++;
        group_written.notify_all();
        return Status::OK();
    }

    Status write_flat_group(Group &group, FlatGroupEncoder &encoder) {
        encoder.encode(std::exchange(group.batches, {}));
        return flush_in_order(group, [&]() -> GroupFooter { return encoder.flush(); });
    }

    Status write_nested_group(Group &group) {
        auto stream = std::make_shared<SwitchedStream>();
        ARROW_ASSIGN_OR_RAISE(auto writer, open_writer(stream, group));
        for (auto &batch : group.batches)
            ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(*std::exchange(batch, nullptr)));
        return flush_in_order(group, [&]() -> GroupFooter {
            stream->file = &out;
            Status flushed = writer->NewBufferedRowGroup(); // ends the group but not the file
            stream->file = nullptr;
            ARROW_RETURN_NOT_OK(flushed);
            ARROW_RETURN_NOT_OK(writer->Close());
            return writer->metadata()->Subset({0});
        });
    }

    Status write_groups() try {
        auto stream = std::make_shared<SwitchedStream>();
        stream->file = &out;
        bool is_flat = FlatGroupEncoder::can_encode(*schema);
        FlatGroupEncoder encoder(*schema, choose_group_properties({}), stream);
        for (;;) {
            ARROW_ASSIGN_OR_RAISE(Group group, read_group());
            if (group.batches.empty())
                return Status::OK();
            ARROW_RETURN_NOT_OK(is_flat ? write_flat_group(group, encoder)
                                        : write_nested_group(group));
        }
    } catch (const std::exception &exception) {
        return Status::IOError(exception.what());
    }

    void run_worker() {
        Status status = write_groups();
        std::lock_guard lock(write_mutex);
        failure &= status;
        group_written.notify_all();
    }

    arrow::RecordBatchReader &batches;
    arrow::io::OutputStream &out;
    const WriteOptions &options;
    const parquet::WriterProperties::Builder properties;
    const parquet::SchemaDescriptor *schema = nullptr; // the footer's

    std::mutex read_mutex; // guards the next three
    std::shared_ptr<arrow::RecordBatch> remainder;
    int64_t groups_read = 0;
    bool is_at_end = false;

    std::mutex write_mutex; // guards the rest
    std::condition_variable group_written;
    std::shared_ptr<parquet::FileMetaData> footer;
    int64_t groups_written = 0;
    Status failure;
};

} // namespace

Status write_parquet(arrow::RecordBatchReader &batches, arrow::io::OutputStream &out,
                     arrow::Compression::type codec, const WriteOptions &options) {
    return ParquetWriter(batches, out, codec, options).write();
}
