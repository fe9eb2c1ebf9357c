"""Arrow data into and out of the Python package, beside DuckDB's."""

from collections.abc import Callable
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import wholestage
from duckdb.func import ARROW

from suite.report import Table, select_cases
from suite.timing import measure_best_seconds

ROW_COUNTS = (10, 5_000_000)
QUERIES = {
    "In: sum of a column": "SELECT sum(x) FROM t",
    "In: strings": "SELECT max(length(s)) FROM t",
    "In and out: numbers": "SELECT id + 1, x * 2 FROM t",
    "In and out: all columns": "SELECT * FROM t",
    "Function of Arrow arrays": "SELECT sum(negate(x)) FROM t",
}


def create_table(row_count: int) -> pa.Table:
    ids = np.arange(row_count)
    return pa.table({"id": ids, "x": ids / 7, "s": pa.array(ids % 100_000).cast(pa.string())})


def create_runners(data: pa.Table) -> list[Callable[[str], object]]:
    """Each registers the input, runs a query on one thread, and returns a pyarrow table."""
    session = wholestage.Session({"wholestage.threads": 1})
    session.register_function("negate", pc.negate, "double")
    connection = duckdb.connect(config={"threads": 1})
    double = duckdb.sqltype("DOUBLE")
    connection.execute("SET enable_progress_bar = false")
    # DuckDB counts the parameters, and pc.negate has an optional one.
    connection.create_function("negate", lambda x: pc.negate(x), [double], double, type=ARROW)

    def run_wholestage(sql: str) -> object:
        session.register("t", data)
        return session.sql(sql).to_arrow()

    def run_duckdb(sql: str) -> object:
        return connection.register("t", data).sql(sql).to_arrow_table()

    return [run_wholestage, run_duckdb]


def measure_python_arrow(only: str) -> Table:
    caption = "Milliseconds on one thread, from a pyarrow table to a pyarrow table."
    table = Table("python", caption, ["wholestage", "DuckDB"], ["over DuckDB"])
    for row_count in ROW_COUNTS:
        runners = create_runners(create_table(row_count))
        for name, sql in select_cases(QUERIES, only):
            ours, theirs = (measure_best_seconds(partial(run, sql)) * 1e3 for run in runners)
            table.add(f"{name}, {row_count:,} rows", ours, theirs, theirs / ours)
    return table
