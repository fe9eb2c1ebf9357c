"""Translates one plan into one query, in the pipe syntax of SQL.

Each operator appends a step to the text of its input, so the work is linear in the length of a
plan. Only the few operators whose SQL depends on their input's columns ask the engine for those.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyspark.sql.connect import proto
from pyspark.sql.types import StructType

from wholestage.spark import _files, _relations, _statistics, _table_functions, _unions
from wholestage.spark._catalog import translate_catalog
from wholestage.spark._display import translate_html_string, translate_show_string
from wholestage.spark._errors import SparkError, create_unsupported_error
from wholestage.spark._expressions import Expressions
from wholestage.spark._query import Query, Resource
from wholestage.spark._sql import (
    annotate_schema,
    format_null,
    format_ordinal,
    format_type,
    quote_name,
    quote_string,
)

if TYPE_CHECKING:
    from wholestage.spark._backend import Backend

# A source translates its message. An operator also gets the SQL of its input, or of its left side.
SOURCES: dict[str, Callable[["Translation", Any], str]] = {
    "cached_remote_relation": _relations.translate_checkpoint,
    "catalog": translate_catalog,
    "chunked_cached_local_relation": _relations.translate_chunked_relation,
    "local_relation": _relations.translate_local_relation,
    "range": _relations.translate_range,
    "read": _files.translate_read,
    "set_op": _unions.translate_set_operation,
    "sql": _relations.translate_sql,
    "unresolved_table_valued_function": _relations.translate_table_function,
    "with_relations": _relations.translate_with_relations,
}
OPERATORS: dict[str, Callable[["Translation", Any, str], str]] = {
    "aggregate": _relations.translate_aggregate,
    "approx_quantile": _statistics.translate_quantiles,
    "co_group_map": _table_functions.translate_cogroup_map,
    "collect_metrics": _relations.translate_observation,
    "corr": _statistics.translate_correlation,
    "cov": _statistics.translate_covariance,
    "crosstab": _statistics.translate_crosstab,
    "deduplicate": _relations.translate_deduplicate,
    "describe": _statistics.translate_describe,
    "drop": _relations.translate_drop,
    "drop_na": _statistics.translate_drop_nulls,
    "fill_na": _statistics.translate_fill_nulls,
    "filter": _relations.translate_filter,
    "freq_items": _statistics.translate_frequent_items,
    "group_map": _table_functions.translate_group_map,
    "hint": _relations.translate_hint,
    "html_string": translate_html_string,
    "join": _relations.translate_join,
    "lateral_join": _relations.translate_lateral_join,
    "limit": _relations.translate_limit,
    "map_partitions": _table_functions.translate_map_partitions,
    "offset": _relations.translate_offset,
    "project": _relations.translate_project,
    "repartition": _relations.translate_repartition,
    "repartition_by_expression": _relations.translate_repartition_by,
    "replace": _statistics.translate_replace,
    "sample": _statistics.translate_sample,
    "sample_by": _statistics.translate_sample_by,
    "show_string": translate_show_string,
    "sort": _relations.translate_sort,
    "subquery_alias": _relations.translate_alias,
    "summary": _statistics.translate_summary,
    "tail": _relations.translate_tail,
    "to_df": _relations.translate_to_df,
    "to_schema": _unions.translate_to_schema,
    "transpose": _statistics.translate_transpose,
    "unpivot": _relations.translate_unpivot,
    "with_columns": _relations.translate_with_columns,
    "with_columns_renamed": _relations.translate_rename,
    "with_watermark": _relations.translate_hint,
}


class Translation:
    def __init__(self, backend: "Backend") -> None:
        self.backend = backend
        self.references: dict[int, proto.Relation] = {}  # what subqueries read, by plan ID
        self.observations: dict[str, str] = {}  # the query of each observe(), by name
        self.file_queries: list[str] = []  # one for each path that is read
        self.plan_ids: set[int] = set()  # of the relations translated so far
        self.has_partition_ids = True  # until a repartition
        self.has_text_files = False  # which Python reads, so the engine lacks their names
        self.plan_id = 0  # of the source that is being translated
        self._resources: list[Resource] = []
        self._user_texts: list[str] = []

    def translate(self, relation: proto.Relation) -> str:
        # A loop follows the inputs, since a chain may be longer than Python's stack is deep.
        operators = []
        while (kind := relation.WhichOneof("rel_type")) in OPERATORS:
            message = getattr(relation, kind)
            operators.append((relation, OPERATORS[kind], message))
            relation = message.left if kind.endswith("join") else message.input
        if kind is None:  # the input of a SELECT without FROM
            sql = "FROM range(1) |> #SELECT"
        elif kind in SOURCES:
            self.plan_id = relation.common.plan_id
            sql = self._annotate(relation, SOURCES[kind](self, getattr(relation, kind)))
        else:
            raise create_unsupported_error(f"The relation {kind}")
        for relation, translate_operator, message in reversed(operators):
            sql = self._annotate(relation, translate_operator(self, message, sql))
        return sql

    def _annotate(self, relation: proto.Relation, sql: str) -> str:
        if not relation.common.HasField("plan_id"):
            return sql
        plan_id = relation.common.plan_id
        self.plan_ids.add(plan_id)
        if cache := self.backend.caches.get(plan_id):
            sql += f" |> #CACHED {self.use(cache.table)}"
        return f"{sql} |> #{plan_id}"

    def translate_reference(self, plan_id: int) -> str:
        return self.translate(self.references[plan_id])

    def check_plan_id(self, plan_id: int, name: str) -> None:
        if plan_id not in self.plan_ids:
            raise SparkError(
                "CANNOT_RESOLVE_DATAFRAME_COLUMN",
                f"The column {name!r} belongs to a DataFrame that is not an input of this one.",
            )

    def create_query(self, sql: str) -> Query:
        return Query(sql, tuple(self._resources), tuple(self._user_texts))

    # What translating a relation or an expression may need

    def create_scope(self, sql: str) -> Expressions:
        return Expressions(self, sql)

    def describe(self, sql: str) -> StructType:
        return self.backend.describe(sql)

    def use(self, resource: Resource) -> str:
        """Keeps the resource for as long as the query, and returns its quoted name."""
        self._resources.append(resource)
        return quote_name(resource.name)

    def use_query(self, query: Query) -> str:
        self._resources += query.resources
        return query.sql

    def quote_sql(self, text: str) -> str:
        """Quotes the user's SQL, and records it so that create_view can find its views."""
        self._user_texts.append(text)
        return quote_string(text)

    def read_arrow(self, table: pa.Table, schema: StructType) -> str:
        """The columns of `table` match those of `schema` by position."""
        if table.num_rows and table.num_columns:
            return self.read_table(self.backend.register_table(table), schema)
        nulls = [format_null(field.dataType) for field in schema]
        return format_source(f"range({table.num_rows})", nulls, schema)

    def read_table(self, table: Resource, schema: StructType) -> str:
        values = [
            f"CAST({format_ordinal(index)} AS {format_type(field.dataType)})"
            for index, field in enumerate(schema)
        ]
        return format_source(self.use(table), values, schema)


def format_source(source: str, values: list[str], schema: StructType) -> str:
    items = zip(values, map(quote_name, schema.names), strict=True)
    return annotate_schema(f"FROM {source} |> #SELECT {', '.join(map(' AS '.join, items))}", schema)
