#include "spark_types.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <functional>

namespace {

using Type = std::shared_ptr<arrow::DataType>;
using LeafMapping = std::function<Type(const Type &)>;

arrow::FieldVector map_leaf_types(arrow::FieldVector fields, const LeafMapping &mapping);

Type map_leaf_types(const Type &type, const LeafMapping &mapping) {
    switch (type->id()) {
    case arrow::Type::STRUCT:
        return arrow::struct_(map_leaf_types(type->fields(), mapping));
    case arrow::Type::LIST:
        return arrow::list(map_leaf_types(type->fields(), mapping)[0]);
    case arrow::Type::LARGE_LIST:
        return arrow::large_list(map_leaf_types(type->fields(), mapping)[0]);
    case arrow::Type::MAP:
        return std::make_shared<arrow::MapType>(map_leaf_types(type->fields(), mapping)[0]);
    default:
        return mapping(type);
    }
}

arrow::FieldVector map_leaf_types(arrow::FieldVector fields, const LeafMapping &mapping) {
    for (auto &field : fields)
        field = field->WithType(map_leaf_types(field->type(), mapping));
    return fields;
}

class RetypedReader : public arrow::RecordBatchReader {
  public:
    RetypedReader(Batches batches, std::shared_ptr<arrow::Schema> schema)
        : source(std::move(batches)), target_schema(std::move(schema)) {}

    std::shared_ptr<arrow::Schema> schema() const override {
        return target_schema;
    }

    arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch> *next) override {
        ARROW_ASSIGN_OR_RAISE(auto batch, source->Next());
        *next = nullptr;
        if (!batch)
            return arrow::Status::OK();
        arrow::ArrayVector columns = batch->columns();
        for (int i = 0; i < target_schema->num_fields(); i++) {
            ARROW_ASSIGN_OR_RAISE(columns[i], columns[i]->View(target_schema->field(i)->type()));
        }
        *next = arrow::RecordBatch::Make(target_schema, batch->num_rows(), std::move(columns));
        return arrow::Status::OK();
    }

  private:
    Batches source;
    std::shared_ptr<arrow::Schema> target_schema;
};

std::shared_ptr<arrow::Schema> map_schema_types(const arrow::Schema &schema,
                                                const LeafMapping &mapping) {
    return arrow::schema(map_leaf_types(schema.fields(), mapping));
}

} // namespace

Batches convert_to_parquet_types(Batches batches) {
    auto schema = map_schema_types(*batches->schema(), [](const Type &type) {
        return type->id() == arrow::Type::INTERVAL_MONTHS ? arrow::int32() : type;
    });
    if (schema->Equals(*batches->schema()))
        return batches;
    return std::make_shared<RetypedReader>(std::move(batches), std::move(schema));
}
