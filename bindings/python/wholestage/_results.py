"""The results of queries: a lazy Result, a running Stream and a stored Table."""

import html
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from wholestage import _native, _output
from wholestage._inputs import ArrowCapsules
from wholestage._output import DEFAULT_ROW_COUNT, Column, Option, SaveMode

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


class _Rows(ABC):
    """The base class of Result, Table and Stream."""

    def __init__(self, columns: list[Column], settings: "_native.Session", is_report: bool) -> None:
        self.columns = columns
        self._settings = settings  # a private copy of the session's settings
        self._is_report = is_report  # whether the result is the single string of EXPLAIN

    @abstractmethod
    def _open_run(self) -> "_native.Run": ...

    def _materialize(self) -> "_Rows":
        """Runs a lazy query, so that its failure is not reduced to the text of an Arrow error."""
        return self

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return _native.export_stream(self._open_run())

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        return pyarrow.RecordBatchReader.from_stream(self._materialize()).read_all()

    def to_pandas(self) -> "pandas.DataFrame":
        frame: pandas.DataFrame = self.to_arrow().to_pandas()
        return frame

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self._materialize())

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        """Yields each row as a tuple of Python values, converting a batch at a time."""
        import pyarrow

        run = self._open_run()
        stream = _native.export_stream(run)
        while array := _native.read_batch(stream):
            batch = pyarrow.record_batch(ArrowCapsules(_native.export_run_schema(run), array))
            columns = [column.to_pylist() for column in batch.columns]
            yield from zip(*columns, strict=True) if columns else [()] * batch.num_rows

    def write(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        partition_by: str | Sequence[str] | None = None,
        *,
        mode: SaveMode = "error",
        parts: int = 0,
        spark_layout: bool = False,
        **options: Option,
    ) -> None:
        """Writes a file, or with `partition_by`, `parts` or `spark_layout` a directory.

        The extension of `path` gives the default format. `options` are Spark's, such as
        compression, header and sep. The output appears whole or not at all.
        """
        names = [partition_by] if isinstance(partition_by, str) else partition_by or []
        source = self._open_source()
        _output.write_files(source, path, format, names, mode, parts, spark_layout, options)

    def show(self, n: int = DEFAULT_ROW_COUNT, max_width: int | None = None) -> None:
        """Prints the first `n` rows as Spark does, in lines of at most `max_width` columns."""
        if self.columns:
            print(self._format_text(n, max_width))

    def _open_source(self) -> _output.Source:
        return _output.Source(self._open_run(), self._settings, self.columns)

    def _format_text(self, row_count: int = DEFAULT_ROW_COUNT, max_width: int | None = None) -> str:
        if self._is_report:
            return str(_output.read_cells(self._open_source(), 1)[0][0]).rstrip("\n")
        return _output.format_table(self._open_source(), row_count, max_width).rstrip("\n")

    def _format_type(self) -> str:
        return f"struct<{','.join(f'{name}:{type_name}' for name, type_name in self.columns)}>"

    def _has_preview(self) -> bool:
        return bool(self.columns)

    def __repr__(self) -> str:
        if self._has_preview():
            return self._format_text()
        return f"<wholestage.{type(self).__name__} {self._format_type()}>"

    def _repr_html_(self) -> str | None:
        if not self._has_preview():
            return None
        if self._is_report:
            return f"<pre>{html.escape(self._format_text())}</pre>"
        return _output.format_html(self._open_source())

    def __reduce__(self) -> tuple[Callable[..., "Table"], tuple[object, ...]]:
        """Any result is unpickled as a Table."""
        import pyarrow

        reader = pyarrow.RecordBatchReader.from_stream(self._materialize())
        sink = pyarrow.BufferOutputStream()
        with pyarrow.ipc.new_stream(sink, reader.schema) as writer:
            for batch in reader:
                writer.write_batch(batch)
        session = _native.copy_settings(self._settings)
        [(time_zone,)] = prepare_query(session, "SELECT current_timezone()")
        return _restore_table, (sink.getvalue(), self.columns, time_zone)


class Result(_Rows):
    """A planned query, which runs each time that its rows are read.

    It keeps the settings, views, inputs and parameters that its statement saw.
    """

    def __init__(self, session: "_native.Session", query: "_native.Query") -> None:
        columns = [
            Column(name.decode(errors="replace"), type_name.decode(errors="replace"))
            for name, type_name in _native.list_columns(query)
        ]
        super().__init__(columns, _native.copy_settings(session), _native.is_report(query))
        self._query = query

    @property
    def schema(self) -> "pyarrow.Schema":
        import pyarrow

        return pyarrow.schema(self)

    def collect(self) -> "Table":
        """Runs the query to its end, and keeps the rows."""
        return Table(self)

    def stream(self) -> "Stream":
        """Starts a run that can be cancelled."""
        return Stream(self)

    def __arrow_c_schema__(self) -> object:
        return _native.export_query_schema(self._query)

    def _open_run(self) -> "_native.Run":
        return _native.open_run(self._query)

    def _materialize(self) -> "Table":
        return self.collect()


class _SingleRun(_Rows):
    def __init__(self, result: Result) -> None:
        super().__init__(result.columns, result._settings, result._is_report)
        self._run = result._open_run()

    @property
    def schema(self) -> str:
        """The columns as a Spark type, such as "struct<id:bigint>"."""
        return self._format_type()

    def __arrow_c_schema__(self) -> object:
        return _native.export_run_schema(self._run)

    def _open_run(self) -> "_native.Run":
        return self._run


class Table(_SingleRun):
    """All the rows of a query. Any number of consumers may read them, without copying."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self._row_count = _native.store_rows(self._run)

    def __len__(self) -> int:
        return self._row_count


class Stream(_SingleRun):
    """A running query, which one consumer reads batch by batch.

    A row that fails raises the consumer's own exception, with "[ERROR_CLASS]" in its message.
    """

    def cancel(self) -> None:
        """Makes the consumer's next read fail. Any thread may call it."""
        _native.cancel_run(self._run)

    def _has_preview(self) -> bool:
        return False  # it would consume the rows


# Sessions share one code cache and one pool of threads.
shared_engine = _native.create_engine()


def prepare_query(session: "_native.Session", sql: str) -> Result:
    text = sql.encode()
    return Result(session, _native.prepare(session, text, 0, len(text)))


def _restore_table(ipc_stream: "pyarrow.Buffer", columns: list[Column], time_zone: str) -> Table:
    import pyarrow

    session = _native.create_session(shared_engine)
    _native.set_setting(session, "spark.sql.session.timeZone", time_zone)
    rows = pyarrow.ipc.open_stream(ipc_stream).__arrow_c_stream__()
    _native.add_memory_table(session, "result", rows)
    sql = _output.format_select(columns) if columns else "SELECT * FROM result"
    return prepare_query(session, sql).collect()
