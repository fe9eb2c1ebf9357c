"""Queries of several times the memory limit, beside DuckDB under the same limit."""

import subprocess
import tempfile
import time

import duckdb

from suite.product import PROGRAM
from suite.report import Table, select_cases

LIMIT_MEBIBYTES = 200
ROWS = "(SELECT id, id * 2654435761 % 1000000007 AS k FROM range({}) AS t(id))"
SMALL, LARGE = ROWS.format(30_000_000), ROWS.format(50_000_000)
QUERIES = {
    "30 million string groups": "SELECT count(*), sum(n) FROM "
    f"(SELECT count(*) AS n FROM {SMALL} GROUP BY 'customer-' || k)",
    "join 30 million with 30 million": "SELECT count(*), sum(a.id + b.id) "
    f"FROM {SMALL} AS a JOIN {SMALL} AS b USING (k)",
    "sort 50 million": "SELECT count(*), sum(id) "
    f"FROM (SELECT id FROM {LARGE} ORDER BY k OFFSET 9)",
    "window over 50 million": "SELECT count(*), sum(r) FROM "
    f"(SELECT rank() OVER (PARTITION BY id % 1000 ORDER BY k) AS r FROM {LARGE})",
}


def run_wholestage(sql: str) -> tuple[list[int], float, float]:
    """The result, the seconds from process start to exit, and the peak resident mebibytes."""
    # A direct child would inherit the peak resident size of this process.
    command = [
        "time",
        "--format=%M",
        str(PROGRAM),
        "--conf",
        f"wholestage.memoryLimit={LIMIT_MEBIBYTES}m",
        sql,
    ]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    seconds, row = time.perf_counter() - start, done.stdout.splitlines()[-1]
    return [*map(int, row.split(","))], seconds, int(done.stderr) / 1024


def time_duckdb(sql: str, expected: list[int]) -> float | None:
    """None if DuckDB runs out of memory."""
    with tempfile.TemporaryDirectory() as directory:
        config = {"memory_limit": f"{LIMIT_MEBIBYTES}MiB", "temp_directory": directory}
        with duckdb.connect(config={**config}) as database:
            database.execute("SET enable_progress_bar = false")
            start = time.perf_counter()
            try:
                rows = database.execute(sql).fetchall()
            except duckdb.OutOfMemoryException:
                return None
            assert rows == [tuple(expected)], sql
            return time.perf_counter() - start


def measure_spilling(only: str) -> Table:
    table = Table(
        "spilling",
        f"Seconds on all cores, under a limit of {LIMIT_MEBIBYTES} MiB.",
        ["DuckDB", "wholestage", "Peak resident MiB"],
        ["Over DuckDB"],
    )
    for name, sql in select_cases(QUERIES, only):
        result, own_seconds, peak_size = run_wholestage(sql)
        peer_seconds = time_duckdb(sql, result)
        table.add(
            name, peer_seconds, own_seconds, peak_size, peer_seconds and peer_seconds / own_seconds
        )
    return table
