"""Grouping and sorting at sizes that leave the cache, beside DuckDB."""

from workloads import Workload

from suite import ranges
from suite.report import Table, select_cases

ROWS = 10_000_000
SCATTERED = "id * 2654435761 % 1000000000039"  # distinct, in no order, and too wide to index by
QUERIES = {
    "ten million distinct keys": (f"{SCATTERED} AS k, count(*), sum(id)", "GROUP BY k"),
    "1,000 string keys": ("'user_' || id * 7919 % 1000 AS k, count(*), sum(id)", "GROUP BY k"),
    "a million string keys": ("'user_' || id * 7919 % 1000003 AS k, count(*)", "GROUP BY k"),
    "sort by a number": (f"{SCATTERED} AS k, id", "ORDER BY k"),
    "sort by a string": (f"'user_' || {SCATTERED} AS k, id", "ORDER BY k"),
    "top 100": (f"{SCATTERED} AS k, id", "ORDER BY k LIMIT 100"),
}


def measure_breakers(only: str) -> Table:
    table = Table(
        "breakers",
        f"Milliseconds for {ROWS:,} rows.",
        ["DuckDB", "wholestage", "DuckDB, 2 threads", "wholestage, 2 threads"],
        ["1 thread", "2 threads"],
    )
    for name, (select, tail) in select_cases(QUERIES, only):
        case = ranges.Case(Workload(ROWS, select, select, tail=tail))
        times = [
            ROWS / rate * 1e3
            for n in (1, 2)
            for rate in (ranges.duckdb_rate(case, n), ranges.wholestage_rate(case, "columns", n))
            if rate
        ]
        table.add(name, *times, times[0] / times[1], times[2] / times[3])
    return table
