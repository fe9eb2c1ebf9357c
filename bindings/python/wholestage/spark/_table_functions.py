"""mapInPandas, applyInPandas and their Arrow forms. Each becomes a table whose batches Python makes
from those of another query, as the engine reads them."""

import inspect
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
from pyspark.sql.connect import proto
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import StructType
from pyspark.util import PythonEvalType as Kind

from wholestage.spark._conversion import PandasConverter, check_column_names
from wholestage.spark._errors import create_unsupported_error
from wholestage.spark._expressions import strip_aliases
from wholestage.spark._udf import run_as_worker, unpickle_function

if TYPE_CHECKING:
    from wholestage.spark._translation import Translation

PANDAS_KINDS = (
    Kind.SQL_MAP_PANDAS_ITER_UDF,
    Kind.SQL_GROUPED_MAP_PANDAS_UDF,
    Kind.SQL_GROUPED_MAP_PANDAS_ITER_UDF,
    Kind.SQL_COGROUPED_MAP_PANDAS_UDF,
)
GROUP_ITERATOR_KINDS = (Kind.SQL_GROUPED_MAP_PANDAS_ITER_UDF, Kind.SQL_GROUPED_MAP_ARROW_ITER_UDF)


class TableFunction:
    def __init__(
        self, translation: "Translation", message: proto.CommonInlineUserDefinedFunction
    ) -> None:
        self._kind = message.python_udf.eval_type
        self._function, schema = unpickle_function(message)
        self._schema: StructType = schema
        self._row_type = to_arrow_type(schema)
        self._converter = PandasConverter(translation.backend.settings)

    def _convert_input(self, rows: pa.StructArray) -> object:
        if self._kind in PANDAS_KINDS:
            return self._converter.to_pandas(rows)
        batch = pa.RecordBatch.from_struct_array(rows)
        takes_tables = self._kind in (
            Kind.SQL_GROUPED_MAP_ARROW_UDF,
            Kind.SQL_COGROUPED_MAP_ARROW_UDF,
        )
        return pa.Table.from_batches([batch]) if takes_tables else batch

    def _convert_output(self, data: object) -> Iterator[pa.RecordBatch]:
        is_pandas = self._kind in PANDAS_KINDS
        if not isinstance(data, pd.DataFrame if is_pandas else pa.Table | pa.RecordBatch):
            raise TypeError(f"The function must return a table, not {type(data).__name__}.")
        if not len(data):
            return
        if self._kind == Kind.SQL_MAP_ARROW_ITER_UDF:
            data = data.rename_columns(self._schema.names)
        elif self._kind != Kind.SQL_MAP_PANDAS_ITER_UDF:  # which may return more columns
            check_column_names(list(data.columns if is_pandas else data.schema.names), self._schema)
        if is_pandas:
            yield pa.RecordBatch.from_struct_array(self._converter.from_pandas(data, self._schema))
        else:
            table = pa.table(data).select(self._schema.names)
            yield from table.cast(pa.schema(self._row_type)).to_batches()

    def map_batches(self, batches: Iterable[pa.RecordBatch]) -> Iterable[Any]:
        results: Iterable[Any] = self._function(
            self._convert_input(batch.to_struct_array()) for batch in batches
        )
        return results

    def map_groups(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
        """A row of `batches` has a struct of keys, and then a list of rows from each side."""
        parameter_count = len(inspect.getfullargspec(self._function).args)
        for batch in batches:
            keys, *sides = batch.columns
            for index in range(len(batch)):
                arguments = [self._convert_input(side[index].values) for side in sides]
                if self._kind in GROUP_ITERATOR_KINDS:
                    arguments = [iter(arguments)]
                if parameter_count > len(sides):
                    arguments.insert(0, self._convert_key(keys.slice(index, 1)))
                result = self._function(*arguments)
                yield from result if self._kind in GROUP_ITERATOR_KINDS else [result]

    def _convert_key(self, key: pa.StructArray) -> tuple[Any, ...]:
        if self._kind in PANDAS_KINDS:
            return tuple(self._converter.to_pandas(field).iloc[0] for field in key.flatten())
        return tuple(field[0] for field in key.flatten())

    def apply(
        self,
        translation: "Translation",
        sql: str,
        call: Callable[[Iterable[pa.RecordBatch]], Iterable[Any]],
    ) -> str:
        backend = weakref.proxy(translation.backend)  # whose session will own `read`
        result = backend.prepare(sql)

        def compute_batches() -> Iterator[pa.RecordBatch]:
            for data in call(backend.read_batches(result.stream())):
                yield from self._convert_output(data)

        def read() -> Iterator[pa.RecordBatch]:
            batches = compute_batches()
            while True:
                with run_as_worker(backend):
                    batch = next(batches, None)
                if batch is None:
                    return
                yield batch

        table = backend.register_stream(pa.schema(self._row_type), read)
        return translation.read_table(table, self._schema)


def translate_map_partitions(
    translation: "Translation", message: proto.MapPartitions, sql: str
) -> str:
    function = TableFunction(translation, message.func)
    return function.apply(translation, sql, function.map_batches)


def collect_groups(
    translation: "Translation", sql: str, expressions: Iterable[proto.Expression]
) -> str:
    scope = translation.create_scope(sql)
    keys = ", ".join(
        f"{scope.translate(strip_aliases(key))} AS `{index}`"
        for index, key in enumerate(expressions)
    )
    return (
        f"{sql} |> #SELECT struct({keys}) AS key, struct(*) AS row"
        " |> #SELECT key, collect_list(row) AS rows GROUP BY key"
    )


def translate_group_map(translation: "Translation", message: proto.GroupMap, sql: str) -> str:
    if message.HasField("transform_with_state_info"):
        raise create_unsupported_error("transformWithState")
    function = TableFunction(translation, message.func)
    groups = collect_groups(translation, sql, message.grouping_expressions)
    return function.apply(translation, f"{groups} ORDER BY key", function.map_groups)


def translate_cogroup_map(translation: "Translation", message: proto.CoGroupMap, sql: str) -> str:
    function = TableFunction(translation, message.func)
    left = collect_groups(translation, sql, message.input_grouping_expressions)
    other = translation.translate(message.other)
    right = collect_groups(translation, other, message.other_grouping_expressions)
    groups = (
        "SELECT key, coalesce(l.rows, array()), coalesce(r.rows, array())"
        f" FROM ({left}) l FULL JOIN ({right}) r USING (key) ORDER BY 1"
    )
    return function.apply(translation, groups, function.map_groups)
