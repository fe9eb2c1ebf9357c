"""The state of one SparkSession, and the running of its queries."""

import itertools
import json
import re
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql.connect import proto
from pyspark.sql.types import DataType, StructType

import wholestage
from wholestage import _native
from wholestage.spark._errors import (
    ANALYSIS,
    RUNTIME,
    SparkError,
    convert_engine_error,
)
from wholestage.spark._query import Query, Resource
from wholestage.spark._settings import Settings
from wholestage.spark._sql import quote_name, quote_names, quote_string

MAX_RECENT_RESOURCES = 64
PYTHON_ERROR_CLASSES = ("FAILED_EXECUTE_UDF", "ARROW_STREAM_FAILED")
STREAM_ERROR = re.compile(r"\[([A-Z_.0-9]+)\] (.*)", re.DOTALL)


@dataclass
class Cache:
    table: Resource
    storage_level: proto.StorageLevel


class Backend:
    def __init__(self, settings: Mapping[str, str]) -> None:
        self.session = wholestage.Session()
        self.settings = Settings(self.session, settings)
        self.views: dict[str, Query] = {}  # those made from DataFrames, by name in lower case
        self.functions: dict[str, proto.CommonInlineUserDefinedFunction] = {}  # likewise
        self.caches: dict[int, Cache] = {}  # by plan ID
        self.checkpoints: dict[str, Query] = {}
        self.cached_view_names: set[str] = set()
        self.artifacts: dict[str, bytes] = {}  # the chunks of large local relations, by hash
        self.streams: dict[str, tuple[list[str], wholestage.Stream]] = {}  # with their tags
        self.python_error: SparkError | None = None  # of the UDF that failed last
        self._recent_resources: OrderedDict[Hashable, Resource] = OrderedDict()
        self._file_paths: weakref.WeakKeyDictionary[Resource, str] = weakref.WeakKeyDictionary()
        self._types: dict[str, DataType] = {}  # by the text that they were parsed from
        self._unused_names: deque[str] = deque()
        self._resource_numbers = itertools.count()

    # Queries

    def prepare(self, sql: str) -> wholestage.Result:
        with self.convert_errors(ANALYSIS):
            return self.session.sql(sql)

    def fetch_table(self, sql: str) -> pa.Table:
        result = self.prepare(sql)
        with self.convert_errors():
            return result.to_arrow()

    @contextmanager
    def convert_errors(self, default_type: str = RUNTIME) -> Iterator[None]:
        """Raises SparkError. For an error in Python code it raises the saved `python_error`,
        because the engine truncates the traceback."""
        try:
            yield
        except wholestage.Error as error:
            python_error, self.python_error = self.python_error, None
            if python_error and error.error_class in PYTHON_ERROR_CLASSES:
                raise python_error from None
            raise convert_engine_error(error.error_class, error.message, default_type) from None

    def fetch_rows(self, sql: str) -> list[tuple[Any, ...]]:
        return list(zip(*(c.to_pylist() for c in self.fetch_table(sql).columns), strict=True))

    def read_batches(self, stream: wholestage.Stream) -> Iterator[pa.RecordBatch]:
        """Parses the error class out of a failure, since Arrow's streams pass on only text."""
        with self.convert_errors():
            try:
                yield from pa.RecordBatchReader.from_stream(stream)
            except (OSError, pa.ArrowException) as error:
                if str(error).rstrip(" :\n").endswith("KeyboardInterrupt"):
                    raise KeyboardInterrupt from None
                match = STREAM_ERROR.search(str(error))
                if not match:
                    raise
                raise wholestage.Error(match[1], match[2]) from None

    def describe(self, sql: str) -> StructType:
        ((text,),) = self.fetch_rows(f"#DESCRIBE {sql}")
        return StructType.fromJson(json.loads(text))

    def parse_type(self, text: str) -> DataType:
        """`text` is a type or a list of columns, in DDL."""
        if text not in self._types:
            self._types[text] = self.describe(f"FROM #SCHEMA {quote_string(text)}")[0].dataType
        return self._types[text]

    def parse_schema(self, text: str) -> StructType:
        """`text` is DDL or JSON."""
        schema = StructType.fromJson(json.loads(text)) if text[0] == "{" else self.parse_type(text)
        return schema if isinstance(schema, StructType) else StructType().add("value", schema)

    # Resources

    def create_resource(self, name_format: str, query: Query | None = None) -> Resource:
        """`name_format` has {} for a number. The caller adds the entry to the session."""
        name = "#" + name_format.replace("{}", str(next(self._resource_numbers)), 1)
        resource = Resource(name, query.resources if query else ())
        weakref.finalize(resource, self._unused_names.append, name)
        return resource

    def release_unused_resources(self) -> None:
        """Removes the resources that finalizers queued. Those may run during a statement."""
        while self._unused_names:
            name = self._unused_names.popleft()
            if name.startswith("#table"):
                self.prepare(f"DROP VIEW IF EXISTS {quote_name(name)}")
            else:
                self.session.register_function(name, print, "void")  # frees the old function

    def find_or_create(self, key: Hashable, create: Callable[[], Resource]) -> Resource:
        """An LRU cache of expensive resources: file listings and unpickled functions."""
        resource = self._recent_resources.pop(key, None) or create()
        self._recent_resources[key] = resource
        if len(self._recent_resources) > MAX_RECENT_RESOURCES:
            self._recent_resources.popitem(last=False)
        return resource

    def register_table(self, data: pa.Table) -> Resource:
        resource = self.create_resource("table-{}")
        with self.convert_errors(ANALYSIS):
            self.session.register(resource.name, data)
        return resource

    def register_stream(
        self, schema: pa.Schema, read: Callable[[], Iterator[pa.RecordBatch]]
    ) -> Resource:
        """Each query that reads the table calls `read`."""
        resource = self.create_resource("table-{}")

        def open_pass(indexes: tuple[int, ...]) -> object:
            fields = pa.schema(map(schema.field, indexes))
            batches = (batch.select(indexes) for batch in read())
            return pa.RecordBatchReader.from_batches(fields, batches).__arrow_c_stream__()

        empty_stream = pa.RecordBatchReader.from_batches(schema, []).__arrow_c_stream__()
        with self.convert_errors(ANALYSIS), self.session._acquire() as handle:
            _native.add_stream_table(handle, resource.name, empty_stream, open_pass)
        return resource

    def register_files(self, path: str, definition: str) -> Resource:
        """`definition` is what follows the name in CREATE VIEW."""
        resource = self.create_resource("table-{}")
        self.prepare(f"CREATE TEMPORARY VIEW {quote_name(resource.name)} {definition}")
        self._file_paths[resource] = path
        return resource

    def refresh_files(self, path: str) -> None:
        """Makes the DataFrames that read at, above or below `path` list their files again."""
        for resource, other in list(self._file_paths.items()):
            prefix = re.split(r"[*?\[{]", other)[0]
            if prefix.startswith(path) or path.startswith(prefix):
                self.prepare(f"REFRESH TABLE {quote_name(resource.name)}")

    def create_cache(self, query: Query, storage_level: proto.StorageLevel) -> Cache:
        table = self.create_resource("table-{}", query)
        names = quote_names(map(str, range(len(self.describe(query.sql)))))
        self.prepare(f"CACHE LAZY TABLE {quote_name(table.name)} AS {query.sql} |> #NAMES {names}")
        return Cache(table, storage_level)

    # Views

    def create_view(self, name: str, query: Query, replaces: bool) -> None:
        """The engine resolves a view's text each time that it is read, but a DataFrame's view must
        keep reading what it did at first. So it gets a copy of the views that it may name."""
        text = " ".join(query.user_texts).lower()
        inputs = {
            other: view
            for other, view in self.views.items()
            if re.search(rf"(?<!\w){re.escape(other.removeprefix('#global_temp.'))}(?!\w)", text)
        }
        sql = query.sql
        if inputs:
            copies = ", ".join(f"{quote_name(key)} AS ({view.sql})" for key, view in inputs.items())
            sql = f"WITH {copies} FROM #INPUT({sql})"
        modifier = "OR REPLACE " if replaces else ""
        self.prepare(f"CREATE {modifier}TEMPORARY VIEW {quote_name(name)} AS {sql}")
        resources = {resource for view in [query, *inputs.values()] for resource in view.resources}
        self.forget_view(name)
        self.views[name.lower()] = Query(sql, tuple(resources))

    def forget_view(self, name: str) -> None:
        self.views.pop(name.lower(), None)
        self.cached_view_names.discard(name.lower())
