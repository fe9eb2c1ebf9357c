// Writes one Parquet file, with its row groups encoded on several threads.
#pragma once

#include "write_module.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/type_fwd.h>

arrow::Status write_parquet(arrow::RecordBatchReader &batches, arrow::io::OutputStream &out,
                            arrow::Compression::type codec, const WriteOptions &options);
