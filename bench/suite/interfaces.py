"""One query for each feature, through each interface, from its text to its last row."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import wholestage
import wholestage.spark

from suite import driver, product
from suite.events import generate_files
from suite.report import Table, select_cases
from suite.timing import measure_best_seconds

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# Both dialects accept each of these. A name in braces is a file of events.py.
QUERIES = {
    "sums of sparse columns": """
        SELECT sum(metric_0), sum(metric_1), sum(metric_2), avg(metric_3), max(metric_4),
               min(metric_5), count(metric_6), sum(metric_7) FROM {events}""",
    "lookup of wide rows": "SELECT * FROM {events} WHERE visitor = 77777",
    "top wide rows": "SELECT * FROM {events} ORDER BY amount DESC NULLS LAST, id LIMIT 20",
    "search in long text": "SELECT count(*) FROM {events} WHERE note LIKE '%返品 café%late%'",
    "skewed groups": """
        SELECT max(n), max(total)
        FROM (SELECT count(*) AS n, sum(amount) AS total FROM {events} GROUP BY visitor)""",
    "sparse groups": """
        SELECT max(n), min(last_day)
        FROM (SELECT count(*) AS n, max(day) AS last_day FROM {events} GROUP BY visit)""",
    "cube": """
        SELECT count(*), max(total) FROM (
            SELECT sum(amount) AS total FROM {events}
            GROUP BY CUBE(city, metric_0 % 10, month(day)))""",
    "medians": "SELECT max(m) FROM (SELECT median(amount) AS m FROM {events} GROUP BY city)",
    "lists": """
        SELECT max(days[1]) FROM (SELECT array_agg(day) AS days FROM {events} GROUP BY visit)""",
    "join on a sparse key": """
        SELECT category, sum(price), count(amount)
        FROM {events} JOIN {products} USING (product) GROUP BY category""",
    "left join": """
        SELECT count(*), count(title), max(title)
        FROM {events} LEFT JOIN {products} USING (product)""",
    "correlated subquery": """
        SELECT count(*) FROM {events} e
        WHERE amount > (SELECT avg(amount) FROM {events} f WHERE f.visitor = e.visitor)""",
    "intersection": """
        SELECT count(*) FROM (SELECT visit FROM {events} WHERE metric_0 > 0
                              INTERSECT SELECT visit FROM {events} WHERE metric_1 > 0)""",
    "running total": """
        SELECT max(total) FROM (
            SELECT sum(amount) OVER (PARTITION BY visitor ORDER BY id) AS total FROM {events})""",
    "CSV": "SELECT max(n) FROM (SELECT sum(amount) AS n FROM {lines} GROUP BY city)",
    "JSON": "SELECT max(n) FROM (SELECT sum(amount) AS n FROM {objects} GROUP BY city)",
}


def run_duckdb(sql: str) -> None:
    with duckdb.connect() as database:
        database.execute(sql).to_arrow_table()


def run_command_line(sql: str) -> None:
    subprocess.check_call([product.PROGRAM, "--format", "csv", sql], stdout=subprocess.DEVNULL)


def run_python(sql: str) -> None:
    wholestage.Session().sql(sql).to_arrow()


@contextmanager
def open_pyspark_session() -> Iterator["SparkSession"]:
    """While it is open, the process cannot start the JVM's Spark for another section."""
    session = wholestage.spark.create_session()
    try:
        session.range(1).collect()
        yield session
    finally:
        session.stop()


def time_once(run: Callable[[str], object], sql: str) -> float:
    """Only a query that takes less than the time budget is repeated."""
    return measure_best_seconds(partial(run, sql), runs=1)


def time_query(template: str, paths: dict[str, Path], session: "SparkSession") -> dict[str, float]:
    """Seconds, by the name of the engine or interface."""
    sql = template.format_map({key: f"read_files('{path}')" for key, path in paths.items()})
    peer_sql = template.format_map({key: f"'{path}'" for key, path in paths.items()})
    return {
        "DuckDB": time_once(run_duckdb, peer_sql),
        "Command line": time_once(run_command_line, sql),
        "C API": driver.query_seconds(sql),
        "Python": time_once(run_python, sql),
        "PySpark": time_once(lambda text: session.sql(text).collect(), sql),
    }


def measure_interfaces(only: str, name: str, row_count: int) -> Table:
    caption = f"Milliseconds for {row_count:,} rows from files, on all cores."
    measures = ["DuckDB", "Command line", "C API", "Python", "PySpark"]
    table = Table(name, caption, measures, ["Python over DuckDB"])
    paths = generate_files(row_count)
    with open_pyspark_session() as session:
        for feature, template in select_cases(QUERIES, only):
            seconds = time_query(template, paths, session)
            ratio = seconds["DuckDB"] / seconds["Python"]
            table.add(feature, *(seconds[measure] * 1e3 for measure in measures), ratio)
    return table
