// Arrow resolves the many spellings of lists and maps to a tree with levels. The leaves take their
// types from Parquet's annotations. Spark's copy of its schema, in the footer, then adds what
// Parquet cannot say: intervals and their units, collations, and variants.
#include "parquet_fields.h"

#include "spark_types.h"

#include <arrow/extension_type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/exception.h>
#include <parquet/properties.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

namespace {

using parquet::LogicalType;
using Json = simdjson::simdjson_result<simdjson::dom::element>;

/* Parquet's annotations */

const arrow::DataType &get_storage_type(const arrow::DataType &type) {
    if (type.id() == arrow::Type::EXTENSION)
        return *static_cast<const arrow::ExtensionType &>(type).storage_type();
    return type;
}

void set_integer_type(ParquetField &field, const parquet::IntLogicalType &type) {
    constexpr std::array kinds = {WS_TINYINT, WS_SMALLINT, WS_INT, WS_BIGINT, WS_DECIMAL};
    field.is_unsigned = !type.is_signed();
    field.kind = kinds.at(std::countr_zero(unsigned(type.bit_width() / 8)) + field.is_unsigned);
    field.precision = 20; // of the unsigned 64-bit integers
}

void set_timestamp_type(ParquetField &field, const parquet::TimestampLogicalType &type) {
    field.kind = type.is_adjusted_to_utc() ? WS_TIMESTAMP : WS_TIMESTAMP_NTZ;
    field.time_unit = type.time_unit() == LogicalType::TimeUnit::MILLIS  ? UNIT_MILLIS
                      : type.time_unit() == LogicalType::TimeUnit::NANOS ? UNIT_NANOS
                                                                         : UNIT_MICROS;
}

void set_leaf_type(ParquetField &field, const parquet::ColumnDescriptor &column) {
    constexpr std::array physical_kinds = {WS_BOOLEAN, WS_INT,    WS_BIGINT, WS_TIMESTAMP,
                                           WS_FLOAT,   WS_DOUBLE, WS_BINARY, WS_BINARY};
    field.physical_type = static_cast<PhysicalType>(column.physical_type());
    field.fixed_size = column.type_length();
    field.kind = physical_kinds.at(field.physical_type);
    const LogicalType &type = *column.logical_type();
    switch (type.type()) {
    case LogicalType::Type::STRING:
    case LogicalType::Type::ENUM:
    case LogicalType::Type::JSON:
        field.kind = WS_STRING;
        break;
    case LogicalType::Type::INT:
        set_integer_type(field, static_cast<const parquet::IntLogicalType &>(type));
        break;
    case LogicalType::Type::DECIMAL:
        field.kind = WS_DECIMAL;
        field.precision = static_cast<const parquet::DecimalLogicalType &>(type).precision();
        field.scale = static_cast<const parquet::DecimalLogicalType &>(type).scale();
        if (field.precision > WS_MAX_PRECISION)
            field.unsupported_type = "a decimal of more than 38 digits";
        break;
    case LogicalType::Type::FLOAT16:
        field.kind = WS_FLOAT;
        break;
    case LogicalType::Type::DATE:
        field.kind = WS_DATE;
        break;
    case LogicalType::Type::TIMESTAMP:
        set_timestamp_type(field, static_cast<const parquet::TimestampLogicalType &>(type));
        break;
    case LogicalType::Type::NIL:
        field.kind = WS_VOID;
        break;
    case LogicalType::Type::TIME:
        field.unsupported_type = "a time of day";
        break;
    case LogicalType::Type::INTERVAL:
        field.unsupported_type = "Parquet's own INTERVAL type";
        break;
    default:
        break;
    }
    for (const parquet::schema::Node *node = column.schema_node().get(); node;
         node = node->parent())
        if (node->logical_type()->is_variant())
            field.unsupported_type = "the VARIANT type";
}

// Arrow writes its durations as plain integers, and notes their unit in its own copy of the schema.
void apply_arrow_type(ParquetField &field, const arrow::DataType &type) {
    if (type.id() != arrow::Type::DURATION || field.kind != WS_BIGINT)
        return;
    constexpr std::array units = {UNIT_SECONDS, UNIT_MILLIS, UNIT_MICROS, UNIT_NANOS};
    field.kind = WS_DAY_TIME;
    field.first_unit = WS_DAY;
    field.last_unit = WS_SECOND;
    field.time_unit = units.at(static_cast<const arrow::DurationType &>(type).unit());
}

/* Spark's schema. Other tools may copy a stale one, so it applies only where it agrees with the
 * file. */

std::string_view get_string(Json json) {
    std::string_view text;
    return json.get(text) ? "" : text;
}

// `units` is such as "day to second" or "year".
void apply_interval(ParquetField &field, std::string_view units) {
    constexpr std::array<std::string_view, 6> names = {"year", "month",  "day",
                                                       "hour", "minute", "second"};
    auto first = std::ranges::find_if(names, [&](auto name) { return units.starts_with(name); });
    auto last = std::ranges::find_if(names, [&](auto name) { return units.ends_with(name); });
    if (last == names.end() || first > last)
        return;
    bool has_months = first - names.begin() <= WS_MONTH;
    if (has_months ? field.kind != WS_INT : field.kind != WS_BIGINT && field.kind != WS_DAY_TIME)
        return;
    field.kind = has_months ? WS_YEAR_MONTH : WS_DAY_TIME;
    field.first_unit = static_cast<ws_unit>(first - names.begin());
    field.last_unit = static_cast<ws_unit>(last - names.begin());
}

bool has_collation(Json spark_field) {
    simdjson::dom::object collations;
    if (spark_field["metadata"]["__COLLATIONS"].get(collations))
        return false;
    for (auto [path, name] : collations)
        if (!get_string(Json(simdjson::dom::element(name))).ends_with("UTF8_BINARY"))
            return true;
    return false;
}

void apply_spark_type(ParquetField &field, Json type);

void apply_spark_fields(std::span<ParquetField> fields, Json spark_fields) {
    simdjson::dom::array list;
    if (spark_fields.get(list))
        return;
    std::unordered_map<std::string_view, ParquetField *> by_name;
    for (ParquetField &field : fields)
        by_name.emplace(field.name, &field);
    for (simdjson::dom::element element : list) {
        auto match = by_name.find(get_string(element["name"]));
        if (match == by_name.end())
            continue;
        apply_spark_type(*match->second, element["type"]);
        if (has_collation(Json(simdjson::dom::element(element))))
            match->second->unsupported_type = "a collated string";
    }
}

void apply_spark_type(ParquetField &field, Json type) {
    constexpr std::string_view interval = "interval ";
    std::span children(const_cast<ParquetField *>(field.children), field.child_count);
    std::string_view name = get_string(type);
    if (name.starts_with(interval)) {
        apply_interval(field, name.substr(interval.size()));
    } else if (name == "variant" && field.kind == WS_STRUCT) {
        field.unsupported_type = "the VARIANT type";
    } else if (name == "string" && field.kind == WS_BINARY) {
        field.kind = WS_STRING;
    } else if (get_string(type["type"]) == "udt") {
        apply_spark_type(field, type["sqlType"]);
    } else if (field.kind == WS_ARRAY) {
        apply_spark_type(children[0], type["elementType"]);
    } else if (field.kind == WS_MAP) {
        apply_spark_type(children[0], type["keyType"]);
        apply_spark_type(children[1], type["valueType"]);
    } else if (field.kind == WS_STRUCT) {
        apply_spark_fields(children, type["fields"]);
    }
}

void propagate_unsupported(ParquetField &field) {
    for (ParquetField &child :
         std::span(const_cast<ParquetField *>(field.children), field.child_count)) {
        propagate_unsupported(child);
        if (child.unsupported_type)
            field.unsupported_type = child.unsupported_type;
    }
    if (field.kind == WS_STRUCT && !field.child_count)
        field.unsupported_type = "a struct with no fields";
}

} // namespace

void FieldTree::add_children(ParquetField &field,
                             const std::vector<parquet::arrow::SchemaField> &sources) {
    std::vector<ParquetField> children;
    children.reserve(sources.size());
    for (const auto &source : sources)
        children.push_back(convert_field(source));
    field.children = siblings.emplace_back(std::move(children)).data();
    field.child_count = static_cast<int>(sources.size());
}

ParquetField FieldTree::convert_field(const parquet::arrow::SchemaField &source) {
    const arrow::DataType &type = get_storage_type(*source.field->type());
    ParquetField field{};
    field.name = source.field->name().c_str();
    field.element_level = source.level_info.repeated_ancestor_def_level;
    field.definition_level = source.level_info.def_level;
    field.repetition_level = source.level_info.rep_level;
    field.column = source.column_index;
    if (source.is_leaf()) {
        set_leaf_type(field, *manifest.descr->Column(field.column));
        apply_arrow_type(field, type);
        field.has_legacy_calendar =
            field.physical_type == PHYSICAL_INT96
                ? has_legacy_int96
                : has_legacy_dates && (field.kind == WS_DATE || field.kind == WS_TIMESTAMP);
    } else if (type.id() == arrow::Type::MAP) {
        field.kind = WS_MAP;
        add_children(field, source.children.at(0).children);
    } else {
        field.kind = type.id() == arrow::Type::STRUCT ? WS_STRUCT : WS_ARRAY;
        add_children(field, source.children);
    }
    return field;
}

FieldTree::FieldTree(const parquet::FileMetaData &metadata) {
    auto key_values = metadata.key_value_metadata();
    PARQUET_THROW_NOT_OK(parquet::arrow::SchemaManifest::Make(
        metadata.schema(), key_values, parquet::ArrowReaderProperties(), &manifest));
    if (!key_values)
        key_values = std::make_shared<arrow::KeyValueMetadata>();
    // Spark compares these versions as strings too.
    if (auto version = key_values->Get("org.apache.spark.version"); version.ok()) {
        has_legacy_dates =
            *version < "3.0.0" || key_values->Contains("org.apache.spark.legacyDateTime");
        has_legacy_int96 =
            *version < "3.1.0" || key_values->Contains("org.apache.spark.legacyINT96");
    }
    root.name = "";
    root.kind = WS_STRUCT;
    add_children(root, manifest.schema_fields);
    if (auto json = key_values->Get(spark_schema_key); json.ok()) {
        simdjson::dom::parser parser;
        apply_spark_type(root, parser.parse(*json));
    }
    propagate_unsupported(root);
    root.unsupported_type = nullptr;
}
