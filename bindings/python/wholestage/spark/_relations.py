"""The relations that have a direct form in SQL. `sql` is the query of an operator's input."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pyarrow as pa
from google.protobuf.message import Message
from pyspark.sql.connect import proto
from pyspark.sql.pandas.types import from_arrow_schema

from wholestage.spark._errors import SparkError
from wholestage.spark._sql import (
    format_literal,
    format_ordinal,
    quote_name,
    quote_names,
    quote_string,
)

if TYPE_CHECKING:
    from wholestage.spark._translation import Translation

JOIN_TYPES = {
    proto.Join.JOIN_TYPE_INNER: "INNER",
    proto.Join.JOIN_TYPE_FULL_OUTER: "FULL",
    proto.Join.JOIN_TYPE_LEFT_OUTER: "LEFT",
    proto.Join.JOIN_TYPE_RIGHT_OUTER: "RIGHT",
    proto.Join.JOIN_TYPE_LEFT_ANTI: "ANTI",
    proto.Join.JOIN_TYPE_LEFT_SEMI: "SEMI",
    proto.Join.JOIN_TYPE_CROSS: "CROSS",
}
GLOBAL_AGGREGATE = " HAVING true"  # gives one row, even if no item has an aggregate

# Sources


def translate_range(_: "Translation", message: proto.Range) -> str:
    partitions = f", {message.num_partitions}" if message.HasField("num_partitions") else ""
    return f"FROM range({message.start}L, {message.end}L, {message.step}L{partitions})"


def read_chunks(translation: "Translation", chunks: list[bytes], schema_text: str) -> str:
    tables = [pa.ipc.open_stream(chunk).read_all() for chunk in chunks if chunk]
    table = pa.concat_tables(tables) if tables else pa.table({})
    if schema_text:
        schema = translation.backend.parse_schema(schema_text)
    else:
        schema = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
    return translation.read_arrow(table, schema)


def translate_local_relation(translation: "Translation", message: proto.LocalRelation) -> str:
    return read_chunks(translation, [message.data], message.schema)


def translate_chunked_relation(
    translation: "Translation", message: proto.ChunkedCachedLocalRelation
) -> str:
    artifacts = translation.backend.artifacts
    chunks = [artifacts[key] for key in message.dataHashes]
    return read_chunks(translation, chunks, artifacts.get(message.schemaHash, b"").decode())


def translate_checkpoint(translation: "Translation", message: proto.CachedRemoteRelation) -> str:
    return translation.use_query(translation.backend.checkpoints[message.relation_id])


def translate_sql(translation: "Translation", message: proto.SQL) -> str:
    scope = translation.create_scope("")
    arguments = [
        translation.quote_sql(message.query),
        *map(scope.translate, message.pos_arguments),
        *(
            f"{scope.translate(value)} AS {quote_name(name)}"
            for name, value in message.named_arguments.items()
        ),
    ]
    return f"FROM #QUERY({', '.join(arguments)})"


def translate_table_function(
    translation: "Translation", message: proto.UnresolvedTableValuedFunction
) -> str:
    arguments = translation.create_scope("").translate_list(message.arguments)
    return f"FROM {quote_name(message.function_name)}({arguments})"


def translate_with_relations(translation: "Translation", message: proto.WithRelations) -> str:
    """The references are either the DataFrames that sql() was given, or those of subqueries."""
    if not message.root.HasField("sql"):
        translation.references |= {query.common.plan_id: query for query in message.references}
        return translation.translate(message.root)
    definitions = ", ".join(
        f"{quote_name(view.subquery_alias.alias)} AS ({translation.translate(view)})"
        for view in message.references
    )
    return f"WITH {definitions} {translation.translate(message.root)}"


# Columns


def format_metadata(aliases: Iterable[proto.Expression.Alias]) -> str:
    return "".join(
        f" |> #METADATA {quote_name(alias.name[0])}"
        f" {quote_string(json.dumps(json.loads(alias.metadata)))}"
        for alias in aliases
        if alias.metadata
    )


def translate_project(translation: "Translation", message: proto.Project, sql: str) -> str:
    items = translation.create_scope(sql).translate_list(message.expressions)
    return f"{sql} |> #SELECT {items}{format_metadata([e.alias for e in message.expressions])}"


def translate_with_columns(translation: "Translation", message: proto.WithColumns, sql: str) -> str:
    scope = translation.create_scope(sql)
    items = ", ".join(scope.translate(proto.Expression(alias=alias)) for alias in message.aliases)
    return f"{sql} |> #EXTEND {items}{format_metadata(message.aliases)}" if items else sql


def translate_rename(_: "Translation", message: proto.WithColumnsRenamed, sql: str) -> str:
    items = ", ".join(
        f"{quote_name(pair.col_name)} AS {quote_name(pair.new_col_name)}"
        for pair in message.renames
    )
    return f"{sql} |> #RENAME {items}" if items else sql


def translate_drop(translation: "Translation", message: proto.Drop, sql: str) -> str:
    scope = translation.create_scope(sql)
    items = list(map(quote_string, message.column_names))
    items += (f"#ALIAS({scope.translate(column)} AS dropped)" for column in message.columns)
    return f"{sql} |> #DROP {', '.join(items)}" if items else sql


def translate_to_df(_: "Translation", message: proto.ToDF, sql: str) -> str:
    return f"{sql} |> #NAMES {quote_names(message.column_names)}" if message.column_names else sql


def translate_alias(_: "Translation", message: proto.SubqueryAlias, sql: str) -> str:
    return f"{sql} |> AS {quote_name(message.alias)}"


# Rows


def add_clause(
    translation: "Translation", message: proto.Filter | proto.Sort, sql: str, step: str, clause: str
) -> str:
    """Adds `step`, a filter or a sort. If that computes aggregates of its own, and its input is an
    aggregate, then `clause` is added to that instead."""
    if message.input.HasField("aggregate") and not message.input.aggregate.HasField("pivot"):
        try:
            translation.describe(f"{sql} |> #ROWS {step}")
        except SparkError:
            select = translate_aggregate(
                translation,
                message.input.aggregate,
                translation.translate(message.input.aggregate.input),
            )
            return f"{select.removesuffix(GLOBAL_AGGREGATE)} {clause}"
    return f"{sql} |> #ROWS {step}"


def translate_filter(translation: "Translation", message: proto.Filter, sql: str) -> str:
    condition = translation.create_scope(sql).translate(message.condition)
    return add_clause(translation, message, sql, f"WHERE {condition}", f"HAVING {condition}")


def translate_sort(translation: "Translation", message: proto.Sort, sql: str) -> str:
    keys = translation.create_scope(sql).translate_orderings(message.order)
    clause = f"{'ORDER' if message.is_global else 'SORT'} BY {keys}"
    return add_clause(translation, message, sql, clause, clause)


def translate_limit(_: "Translation", message: proto.Limit, sql: str) -> str:
    return f"{sql} |> #ROWS LIMIT {message.limit}"


def translate_offset(_: "Translation", message: proto.Offset, sql: str) -> str:
    return f"{sql} |> #ROWS OFFSET {message.offset}"


def translate_tail(translation: "Translation", message: proto.Tail, sql: str) -> str:
    ((row_count,),) = translation.backend.fetch_rows(f"{sql} |> #SELECT count(*)")
    return f"{sql} |> #ROWS LIMIT {message.limit} OFFSET {max(row_count - message.limit, 0)}"


def translate_deduplicate(translation: "Translation", message: proto.Deduplicate, sql: str) -> str:
    if message.within_watermark:
        raise SparkError("UNSUPPORTED_FEATURE", "dropDuplicatesWithinWatermark needs a stream.")
    if message.all_columns_as_keys or not message.column_names:
        return f"{sql} |> #SELECT DISTINCT *"
    expected = {name.lower() for name in message.column_names}
    names = [name.lower() for name in translation.describe(sql).names]
    if missing := expected.difference(names):
        raise SparkError(
            "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", f"There is no column named {min(missing)!r}."
        )
    keys = ", ".join(format_ordinal(i) for i, name in enumerate(names) if name in expected)
    return (
        f"{sql} |> #EXTEND row_number() OVER (PARTITION BY {keys} ORDER BY false) AS `#number`"
        " |> #ROWS WHERE `#number` = 1 |> #DROP '#number'"
    )


def translate_hint(_: "Translation", __: Message, sql: str) -> str:
    """Ignores an operator that cannot change the rows of a batch query."""
    return sql


def translate_repartition(
    translation: "Translation", message: proto.Repartition | proto.RepartitionByExpression, sql: str
) -> str:
    """Rows are never shuffled, so only a single partition can be made."""
    translation.has_partition_ids = message.num_partitions == 1
    return f"{sql} |> #ROWS OFFSET 0" if message.num_partitions == 1 else sql


def translate_repartition_by(
    translation: "Translation", message: proto.RepartitionByExpression, sql: str
) -> str:
    keys = translation.create_scope(sql).translate_list(
        (key.sort_order if key.HasField("sort_order") else key.direct_shuffle_partition_id).child
        if key.HasField("sort_order") or key.HasField("direct_shuffle_partition_id")
        else key
        for key in message.partition_exprs
    )
    sql += f" |> #ROWS DISTRIBUTE BY {keys}" if keys else ""
    return translate_repartition(translation, message, sql)


def translate_observation(
    translation: "Translation", message: proto.CollectMetrics, sql: str
) -> str:
    metrics = translation.create_scope(sql).translate_list(message.metrics)
    translation.observations[message.name] = f"{sql} |> #SELECT {metrics}"
    return sql


# Joins


def translate_join(
    translation: "Translation", message: proto.Join | proto.LateralJoin, sql: str, lateral: str = ""
) -> str:
    right = translation.translate(message.right)
    sql += f" |> {JOIN_TYPES[message.join_type]} JOIN {lateral}#INPUT({right})"
    if message.HasField("join_condition"):
        return f"{sql} ON {translation.create_scope(sql).translate(message.join_condition)}"
    if isinstance(message, proto.Join) and message.using_columns:
        return f"{sql} USING ({quote_names(message.using_columns)})"
    return sql


def translate_lateral_join(translation: "Translation", message: proto.LateralJoin, sql: str) -> str:
    return translate_join(translation, message, sql, "LATERAL ")


# Groups


def translate_aggregate(translation: "Translation", message: proto.Aggregate, sql: str) -> str:
    scope = translation.create_scope(sql)
    groups = scope.translate_list(message.grouping_expressions)
    aggregates = scope.translate_list(message.aggregate_expressions)
    if message.HasField("pivot"):
        key = scope.translate(message.pivot.col)
        values = list(map(format_literal, message.pivot.values))
        return format_pivot(translation, sql, groups, key, values, aggregates)
    keys = scope.translate_keys(message.grouping_expressions)
    if message.group_type == proto.Aggregate.GROUP_TYPE_GROUPING_SETS:
        sets = (f"({scope.translate_keys(keys.grouping_set)})" for keys in message.grouping_sets)
        keys += f" GROUPING SETS ({', '.join(sets)})"
    elif keys and message.group_type == proto.Aggregate.GROUP_TYPE_ROLLUP:
        keys += " WITH ROLLUP"
    elif keys and message.group_type == proto.Aggregate.GROUP_TYPE_CUBE:
        keys += " WITH CUBE"
    items = ", ".join(filter(None, [groups, aggregates]))
    return f"{sql} |> #SELECT {items}{f' GROUP BY {keys}' if keys else GLOBAL_AGGREGATE}"


def format_pivot(
    translation: "Translation", sql: str, groups: str, key: str, values: list[str], aggregates: str
) -> str:
    """With no `values`, this queries the distinct values of `key`."""
    if not values:
        max_count = int(translation.backend.settings.get("spark.sql.pivotMaxValues"))
        rows = translation.backend.fetch_rows(
            f"{sql} |> #SELECT DISTINCT {key} AS key ORDER BY 1 LIMIT {max_count + 1}"
            " |> #SELECT string(key)"
        )
        if len(rows) > max_count:
            raise SparkError(
                "LIMIT_EXCEEDED",
                f"The pivot column has more than spark.sql.pivotMaxValues={max_count} values.",
            )
        values = ["NULL" if text is None else quote_string(text) for (text,) in rows]
    if not values:
        return f"{sql} |> #SELECT DISTINCT {groups}"
    return f"{sql} |> PIVOT ({aggregates} FOR ({key}) IN ({', '.join(values)}) #GROUP {groups})"


def translate_unpivot(translation: "Translation", message: proto.Unpivot, sql: str) -> str:
    scope = translation.create_scope(sql)
    ids = scope.translate_list(message.ids)
    if message.HasField("values"):
        values = scope.translate_list(message.values.values)
    else:
        remaining = f"{sql} |> #DROP {ids}" if ids else sql
        values = quote_names(translation.describe(remaining).names)
    if not values:
        raise SparkError("UNPIVOT_REQUIRES_VALUE_COLUMNS", "unpivot needs a column of values.")
    id_count = len(translation.describe(f"{sql} |> #SELECT {ids}"))
    sql += f" |> #SELECT {ids}{', ' if ids else ''}{values}"
    names = translation.describe(sql).names
    labels = (f"c{i} AS {quote_name(names[i])}" for i in range(id_count, len(names)))
    result_names = [*names[:id_count], message.variable_column_name, message.value_column_name]
    return (
        f"{sql} |> #NAMES {', '.join(f'c{i}' for i in range(len(names)))}"
        f" |> UNPIVOT INCLUDE NULLS (value FOR label IN ({', '.join(labels)}))"
        f" |> #NAMES {quote_names(result_names)}"
    )
