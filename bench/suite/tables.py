"""Queries over cached tables and Parquet files, beside the peers, with compile time included."""

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import polars

from suite import BUILD, ROOT, spark
from suite.product import PROGRAM
from suite.report import Table, select_cases
from suite.timing import measure_best_seconds

DEFAULT_QUERIES = ROOT / "bench" / "queries"
Timer = Callable[[str], float | None]


def generate_tables(scale: float) -> dict[str, Path]:
    """Writes the schema of examples/warehouse, once for each scale."""
    directory = BUILD / "bench" / f"warehouse-{scale:g}"
    directory.mkdir(parents=True, exist_ok=True)
    paths = {}
    for script in sorted((ROOT / "examples" / "warehouse").glob("*.sql")):
        path = paths[script.stem] = directory / f"{script.stem}.parquet"
        if not path.exists():
            subprocess.check_call([PROGRAM, "-f", script, "--param", f"scale={scale}", "-o", path])
    return paths


def read_queries(directory: Path, only: str) -> dict[str, str]:
    files = {path.stem.replace("_", " "): path for path in sorted(directory.glob("*.sql"))}
    return {name: path.read_text() for name, path in select_cases(files, only)}


def time_wholestage(paths: dict[str, Path], queries: list[str], is_cached: bool) -> list[float]:
    verb = "CACHE TABLE" if is_cached else "CREATE TEMPORARY VIEW"
    setup = [f"{verb} {name} AS SELECT * FROM parquet.`{path}`" for name, path in paths.items()]
    output = subprocess.check_output(
        [PROGRAM, "bench", "--json", "--threads", "1", "-f", "-"],
        input="\n;\n".join([*setup, *queries]),
        text=True,
    )
    return [json.loads(line)["total_ms"] for line in output.splitlines()]


def create_duckdb_timer(paths: dict[str, Path], is_cached: bool) -> Timer:
    database = duckdb.connect(config={"threads": 1})
    for name, path in paths.items():
        relation = database.read_parquet(str(path))
        (relation.to_table if is_cached else relation.to_view)(name)
    return lambda sql: measure_best_seconds(lambda: database.execute(sql).to_arrow_table()) * 1e3


def create_polars_timer(paths: dict[str, Path]) -> Timer:
    context = polars.SQLContext({name: polars.read_parquet(path) for name, path in paths.items()})

    def time_query(sql: str) -> float | None:
        try:
            return measure_best_seconds(partial(context.execute, sql, eager=True)) * 1e3
        except polars.exceptions.PolarsError:  # its SQL lacks some constructs
            return None

    return time_query


def create_spark_timer(paths: dict[str, Path]) -> Timer:
    for name, path in paths.items():
        frame = spark.session().read.parquet(str(path)).coalesce(1).cache()
        frame.count()
        frame.createOrReplaceTempView(name)
    return lambda sql: spark.run_seconds(sql) * 1e3


def measure_tables(only: str, directory: Path = DEFAULT_QUERIES, scale: float = 1) -> Table:
    table = Table(
        "tables",
        f"Milliseconds from memory on one thread, at scale {scale:g}.",
        ["Spark", "Polars", "DuckDB", "wholestage"],
        ["Over DuckDB", "Over the best peer"],
    )
    queries, paths = read_queries(directory, only), generate_tables(scale)
    own_times = time_wholestage(paths, list(queries.values()), is_cached=True)
    timers = [create(paths) for create in (create_spark_timer, create_polars_timer)]
    time_duckdb = create_duckdb_timer(paths, is_cached=True)
    for (name, sql), own_time in zip(queries.items(), own_times, strict=True):
        times = [timer(sql) for timer in (*timers, time_duckdb)]
        known = [time for time in times if time]
        table.add(name, *times, own_time, known[-1] / own_time, min(known) / own_time)
    return table


def measure_parquet(only: str, directory: Path = DEFAULT_QUERIES, scale: float = 1) -> Table:
    caption = f"Milliseconds from Parquet files on one thread, at scale {scale:g}."
    table = Table("parquet", caption, ["DuckDB", "wholestage"], ["Over DuckDB"])
    queries, paths = read_queries(directory, only), generate_tables(scale)
    own_times = time_wholestage(paths, list(queries.values()), is_cached=False)
    time_duckdb = create_duckdb_timer(paths, is_cached=False)
    for (name, sql), own_time in zip(queries.items(), own_times, strict=True):
        peer_time = time_duckdb(sql)
        table.add(name, peer_time, own_time, peer_time and peer_time / own_time)
    return table
