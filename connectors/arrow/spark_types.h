// Where Spark's Parquet differs from Arrow's. Spark stores its two intervals as plain integers, and
// tells them apart by a copy of its schema in the footer.
#pragma once

#include <arrow/record_batch.h>

using Batches = std::shared_ptr<arrow::RecordBatchReader>;

constexpr char spark_schema_key[] = "org.apache.spark.sql.parquet.row.metadata";

// Arrow's writer stores durations as Spark does, so this only turns months into integers.
Batches convert_to_parquet_types(Batches batches);
