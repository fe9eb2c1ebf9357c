// The schema of a Parquet file, as Spark would type it.
#pragma once

#include "parquet_module.h"

#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <deque>

// Owns a tree of ParquetFields.
class FieldTree {
  public:
    explicit FieldTree(const parquet::FileMetaData &metadata);
    ParquetField root{};

  private:
    ParquetField convert_field(const parquet::arrow::SchemaField &source);
    void add_children(ParquetField &field, const std::vector<parquet::arrow::SchemaField> &sources);

    parquet::arrow::SchemaManifest manifest;
    bool has_legacy_dates = false, has_legacy_int96 = false;
    std::deque<std::vector<ParquetField>> siblings;
};
