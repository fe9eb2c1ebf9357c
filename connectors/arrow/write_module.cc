#include "write_module.h"

#include "parquet_writer.h"
#include "spark_types.h"

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/compression.h>

#include <algorithm>
#include <cerrno>
#include <numeric>

using arrow::Result;
using arrow::Status;

namespace {

class StdioStream : public arrow::io::OutputStream {
  public:
    StdioStream(FILE *file, int *error) : out(file), system_error(error) {}

    Status Write(const void *data, int64_t size) override {
        if (size > 0 && fwrite(data, size, 1, out) != 1) {
            *system_error = errno;
            return Status::IOError("the write failed");
        }
        position += size;
        return Status::OK();
    }
    Result<int64_t> Tell() const override {
        return position;
    }
    Status Close() override {
        return Status::OK();
    }
    bool closed() const override {
        return false;
    }

  private:
    FILE *out;
    int *system_error;
    int64_t position = 0;
};

Result<arrow::Compression::type> find_codec(const WriteOptions &options) {
    std::string name = options.codec;
    if (name == "none")
        return arrow::Compression::UNCOMPRESSED;
    if (name == "lz4" && options.container == CONTAINER_PARQUET)
        return arrow::Compression::LZ4; // without the frame that IPC puts around it
    return arrow::util::Codec::GetCompressionType(name);
}

bool is_ascii(const arrow::Buffer *bytes) {
    return !bytes || std::reduce(bytes->data(), bytes->data() + bytes->size(), uint8_t{},
                                 std::bit_or<uint8_t>()) < 0x80;
}

bool has_invalid_utf8(const std::shared_ptr<arrow::ArrayData> &array) {
    if (array->type->id() == arrow::Type::STRING)
        return !is_ascii(array->buffers[2].get()) && !arrow::StringArray(array).ValidateUTF8().ok();
    return std::ranges::any_of(array->child_data, has_invalid_utf8);
}

// A Spark string may hold any bytes, but Arrow's readers reject one that is not UTF-8.
Status check_strings(const arrow::RecordBatch &batch, WriteError *write_error) {
    for (int i = 0; i < batch.num_columns(); i++) {
        if (!has_invalid_utf8(batch.column_data(i)))
            continue;
        write_error->error_class = "INVALID_UTF8_STRING";
        return Status::Invalid("column `", batch.column_name(i),
                               "` holds a string that is not UTF-8, which Arrow does not allow. "
                               "Cast it to binary, or write Parquet.");
    }
    return Status::OK();
}

Status write_ipc(arrow::RecordBatchReader &batches, arrow::io::OutputStream &out,
                 arrow::Compression::type codec, const WriteOptions &options,
                 WriteError *write_error) {
    arrow::ipc::IpcWriteOptions ipc;
    ipc.use_threads = options.threads > 1;
    ARROW_ASSIGN_OR_RAISE(ipc.codec, arrow::util::Codec::Create(codec));
    ARROW_ASSIGN_OR_RAISE(auto writer,
                          options.container == CONTAINER_IPC_FILE
                              ? arrow::ipc::MakeFileWriter(&out, batches.schema(), ipc)
                              : arrow::ipc::MakeStreamWriter(&out, batches.schema(), ipc));
    for (const auto &batch : batches) {
        ARROW_RETURN_NOT_OK(batch);
        ARROW_RETURN_NOT_OK(check_strings(**batch, write_error));
        ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(**batch));
    }
    return writer->Close();
}

// Runs `step`, and converts a failed status or an exception to a WriteError.
template <typename Step> bool catch_write_errors(WriteError *write_error, Step step) {
    Status status;
    try {
        status = step();
    } catch (const std::exception &exception) {
        status = Status::IOError(exception.what());
    }
    snprintf(write_error->message, sizeof write_error->message, "%s", status.message().c_str());
    return status.ok();
}

bool write_stream(ArrowArrayStream *stream, FILE *file, const WriteOptions *options,
                  WriteError *write_error) {
    return catch_write_errors(write_error, [&]() -> Status {
        ArrowArrayStream borrowed = *stream;
        borrowed.release = [](ArrowArrayStream *self) { self->release = nullptr; };
        ARROW_ASSIGN_OR_RAISE(Batches batches, arrow::ImportRecordBatchReader(&borrowed));
        ARROW_ASSIGN_OR_RAISE(auto codec, find_codec(*options));
        StdioStream out(file, &write_error->system_error);
        if (options->container == CONTAINER_PARQUET)
            return write_parquet(*convert_to_parquet_types(batches), out, codec, *options);
        return write_ipc(*batches, out, codec, *options, write_error);
    });
}

} // namespace

extern "C" __attribute__((visibility("default")))
const WriteModule wholestage_write_module = {write_stream};
