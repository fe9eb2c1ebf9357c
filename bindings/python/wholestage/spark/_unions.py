"""Set operations and DataFrame.to, which match columns and nested fields by position or by name."""

from functools import reduce
from typing import TYPE_CHECKING

from pyspark.sql import types as t
from pyspark.sql.connect import proto

from wholestage.spark._errors import SparkError
from wholestage.spark._sql import (
    convert_type,
    format_null,
    format_ordinal,
    format_type,
    quote_name,
    quote_string,
)

if TYPE_CHECKING:
    from wholestage.spark._translation import Translation

OPERATORS = {
    proto.SetOperation.SET_OP_TYPE_UNION: "UNION",
    proto.SetOperation.SET_OP_TYPE_INTERSECT: "INTERSECT",
    proto.SetOperation.SET_OP_TYPE_EXCEPT: "EXCEPT",
}


def find_field(schema: t.StructType, name: str) -> int | None:
    indexes = [i for i, other in enumerate(schema.names) if other.lower() == name.lower()]
    if len(indexes) > 1:
        raise SparkError("COLUMN_ALREADY_EXISTS", f"Several columns are named {name!r}.")
    return indexes[0] if indexes else None


def arrange_fields(values: list[str], schema: t.StructType, target: t.StructType) -> list[str]:
    """Orders the values of the fields of `schema` as in `target`. Missing ones are NULL."""
    return [
        format_null(field.dataType)
        if (index := find_field(schema, field.name)) is None
        else arrange_value(values[index], schema[index].dataType, field.dataType)
        for field in target
    ]


def arrange_value(value: str, data_type: t.DataType, target: t.DataType) -> str:
    """Gives every struct in a value the fields of `target`, and casts nothing."""
    if data_type.simpleString() == target.simpleString():
        return value
    if isinstance(data_type, t.ArrayType) and isinstance(target, t.ArrayType):
        element = arrange_value("element", data_type.elementType, target.elementType)
        return f"transform({value}, element -> {element})"
    if isinstance(data_type, t.MapType) and isinstance(target, t.MapType):
        element = arrange_value("element", data_type.valueType, target.valueType)
        return f"transform_values({value}, (key, element) -> {element})"
    if not (isinstance(data_type, t.StructType) and isinstance(target, t.StructType)):
        return value
    values = [f"{value}[{quote_string(name)}]" for name in data_type.names]
    fields = zip(target.names, arrange_fields(values, data_type, target), strict=True)
    items = ", ".join(f"{field} AS {quote_name(name)}" for name, field in fields)
    return f"if({value} IS NULL, NULL, struct({items}))"


def arrange_columns(schema: t.StructType, target: t.StructType) -> list[str]:
    return arrange_fields(list(map(format_ordinal, range(len(schema)))), schema, target)


def merge_types(left: t.DataType, right: t.DataType, allows_missing: bool) -> t.DataType:
    """`left`, with the fields that only `right` has at the end of each struct."""
    if isinstance(left, t.ArrayType) and isinstance(right, t.ArrayType):
        return t.ArrayType(merge_types(left.elementType, right.elementType, allows_missing))
    if isinstance(left, t.StructType) and isinstance(right, t.StructType):
        return merge_schemas(left, right, allows_missing)
    return left


def merge_schemas(left: t.StructType, right: t.StructType, allows_missing: bool) -> t.StructType:
    merged = t.StructType()
    for field in left:
        index = find_field(right, field.name)
        if index is None and not allows_missing:
            raise SparkError(
                "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES",
                f"The column {field.name!r} is not among {right.names}.",
            )
        other = field if index is None else right[index]
        merged.add(field.name, merge_types(field.dataType, other.dataType, allows_missing))
    for field in right:
        if find_field(left, field.name) is None:
            merged.add(field)
    if len(merged) > len(left) and not allows_missing:
        raise SparkError(
            "NUM_COLUMNS_MISMATCH",
            f"A union has a side of {len(left)} columns, and one of {len(right)}.",
        )
    return merged


def match_by_name(translation: "Translation", branches: list[str], allows_missing: bool) -> None:
    schemas = list(map(translation.describe, branches))
    merged = reduce(lambda a, b: merge_schemas(a, b, allows_missing), schemas)
    for index, schema in enumerate(schemas):
        items = zip(merged.names, arrange_columns(schema, merged), strict=True)
        branches[index] += " |> #SELECT " + ", ".join(f"{v} AS {quote_name(n)}" for n, v in items)


def get_mode(message: proto.SetOperation) -> tuple[int, bool, bool, bool]:
    return message.set_op_type, message.is_all, message.by_name, message.allow_missing_columns


def translate_set_operation(translation: "Translation", message: proto.SetOperation) -> str:
    """A chain of equal operations becomes one, since the engine limits their nesting."""
    relations = [message.right_input]
    left = message.left_input
    while (
        get_mode(left.set_op) == get_mode(message)
        and left.common.plan_id not in translation.backend.caches
    ):
        translation.plan_ids.add(left.common.plan_id)
        relations.append(left.set_op.right_input)
        left = left.set_op.left_input
    branches = [translation.translate(relation) for relation in [left, *reversed(relations)]]
    if message.by_name:
        match_by_name(translation, branches, message.allow_missing_columns)
    operator = f" {OPERATORS[message.set_op_type]} {'ALL' if message.is_all else 'DISTINCT'} "
    return operator.join(f"(FROM #INPUT({branch}))" for branch in branches)


def check_assignable(name: str, source: t.DataType, target: t.DataType) -> None:
    """As in INSERT, a value may become a string, or another type of its own family."""
    if isinstance(source, t.StructType) and isinstance(target, t.StructType):
        for field in target:
            index = find_field(source, field.name)
            if index is None and not field.nullable:
                raise SparkError(
                    "UNRESOLVED_COLUMN.WITH_SUGGESTION", f"There is no column named {field.name!r}."
                )
            if index is not None and source[index].nullable and not field.nullable:
                raise SparkError(
                    "NULLABLE_COLUMN_OR_FIELD", f"{field.name!r} is nullable, but must not be."
                )
            if index is not None:
                check_assignable(field.name, source[index].dataType, field.dataType)
    elif isinstance(source, t.ArrayType) and isinstance(target, t.ArrayType):
        check_assignable(name, source.elementType, target.elementType)
    elif not isinstance(source, t.NullType):
        families: list[type] = [t.NumericType, t.DatetimeType, type(source)]
        is_text = isinstance(source, t.AtomicType) and isinstance(target, t.StringType)
        if not is_text and not any(
            isinstance(source, f) and isinstance(target, f) for f in families
        ):
            raise SparkError(
                "INVALID_COLUMN_OR_FIELD_DATA_TYPE",
                f"{name!r} is {source.simpleString()}, but must be {target.simpleString()}.",
            )


def translate_to_schema(translation: "Translation", message: proto.ToSchema, sql: str) -> str:
    schema, target = translation.describe(sql), convert_type(message.schema)
    assert isinstance(target, t.StructType)
    check_assignable("", schema, target)
    items = ", ".join(
        f"CAST({value} AS {format_type(field.dataType)}) AS {quote_name(field.name)}"
        for value, field in zip(arrange_columns(schema, target), target, strict=True)
    )
    return f"{sql} |> #SELECT {items}"
