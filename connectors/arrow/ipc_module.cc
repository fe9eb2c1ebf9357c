#include "ipc_module.h"

#include "reading.h"

#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/future.h>

namespace {

using arrow::Result;
using arrow::Status;
using Buffer = std::shared_ptr<arrow::Buffer>;

constexpr std::string_view file_magic = "ARROW1", stream_magic = "\xff\xff\xff\xff";

// Arrow's own files read ahead on its threads, which may free a buffer after its pool is gone.
class SynchronousFile : public arrow::io::RandomAccessFile {
  public:
    explicit SynchronousFile(std::shared_ptr<arrow::io::ReadableFile> opened)
        : file(std::move(opened)) {}

    using RandomAccessFile::ReadAsync;
    arrow::Future<Buffer> ReadAsync(const arrow::io::IOContext &, int64_t position, int64_t size,
                                    bool allow_short_read) override {
        return arrow::Future<Buffer>::MakeFinished(file->ReadAt(position, size, allow_short_read));
    }
    using RandomAccessFile::ReadAt;
    Result<Buffer> ReadAt(int64_t position, int64_t size, bool allow_short_read) override {
        return file->ReadAt(position, size, allow_short_read);
    }
    Result<int64_t> Read(int64_t size, void *out) override {
        return file->Read(size, out);
    }
    Result<Buffer> Read(int64_t size) override {
        return file->Read(size);
    }
    Result<int64_t> GetSize() override {
        return file->GetSize();
    }
    Result<int64_t> Tell() const override {
        return file->Tell();
    }
    Status Seek(int64_t position) override {
        return file->Seek(position);
    }
    Status Close() override {
        return file->Close();
    }
    bool closed() const override {
        return file->closed();
    }

  private:
    std::shared_ptr<arrow::io::ReadableFile> file;
};

class IpcReader : public arrow::RecordBatchReader {
  public:
    Status open(const char *path, const ws_scan *scan) {
        arrow::ipc::IpcReadOptions options;
        options.use_threads = false;
        options.memory_pool = scan ? &pool.emplace(*scan->allocator) : arrow::system_memory_pool();
        is_schema_only = !scan;
        is_counting = scan && !scan->column_count;
        if (scan)
            options.included_fields.assign(scan->columns, scan->columns + scan->column_count);
        ARROW_ASSIGN_OR_RAISE(auto opened,
                              arrow::io::ReadableFile::Open(path, options.memory_pool));
        input = std::make_shared<SynchronousFile>(std::move(opened));
        ARROW_RETURN_NOT_OK(open_container(options));
        if (!is_counting || file_schema->num_fields() <= 1)
            return Status::OK();
        options.included_fields = {0}; // Arrow reads all fields for an empty list
        return open_container(options);
    }

    std::shared_ptr<arrow::Schema> schema() const override {
        return is_counting ? arrow::schema(arrow::FieldVector()) : file_schema;
    }

    Status ReadNext(std::shared_ptr<arrow::RecordBatch> *batch) override {
        *batch = nullptr;
        if (stream && !is_schema_only)
            ARROW_RETURN_NOT_OK(stream->ReadNext(batch));
        else if (!is_schema_only && next_index < file->num_record_batches())
            ARROW_RETURN_NOT_OK(file->ReadRecordBatch(next_index++).Value(batch));
        if (*batch && is_counting)
            ARROW_RETURN_NOT_OK((*batch)->SelectColumns({}).Value(batch));
        // This checks the sizes of the buffers. The engine checks the offsets and indexes that it
        // uses.
        return *batch ? (*batch)->Validate() : Status::OK();
    }

  private:
    Status open_container(const arrow::ipc::IpcReadOptions &options) {
        ARROW_ASSIGN_OR_RAISE(auto magic, input->ReadAt(0, file_magic.size()));
        if (std::string_view(*magic) == file_magic) {
            ARROW_ASSIGN_OR_RAISE(file, arrow::ipc::RecordBatchFileReader::Open(input, options));
            file_schema = file->schema();
            return Status::OK();
        }
        if (!std::string_view(*magic).starts_with(stream_magic))
            return Status::Invalid("it is neither an Arrow IPC file nor an Arrow IPC stream.");
        ARROW_RETURN_NOT_OK(input->Seek(0));
        ARROW_ASSIGN_OR_RAISE(stream, arrow::ipc::RecordBatchStreamReader::Open(input, options));
        file_schema = stream->schema();
        return Status::OK();
    }

    std::optional<AllocatorPool> pool; // first, so that it outlives the buffers
    std::shared_ptr<arrow::io::RandomAccessFile> input;
    std::shared_ptr<arrow::ipc::RecordBatchFileReader> file;
    std::shared_ptr<arrow::RecordBatchReader> stream;
    std::shared_ptr<arrow::Schema> file_schema;
    bool is_schema_only = false, is_counting = false;
    int next_index = 0;
};

ws_status open_stream(const char *path, const ws_scan *scan, ArrowArrayStream *stream,
                      ws_error *error) {
    return catch_errors(error, [&] {
        auto reader = std::make_shared<IpcReader>();
        PARQUET_THROW_NOT_OK(reader->open(path, scan));
        PARQUET_THROW_NOT_OK(arrow::ExportRecordBatchReader(std::move(reader), stream));
    });
}

} // namespace

extern "C" __attribute__((visibility("default")))
const IpcModule wholestage_ipc_module = {open_stream};
