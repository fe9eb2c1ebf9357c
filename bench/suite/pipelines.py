"""The data-generation pipelines that the tests check against Spark, at millions of rows."""

import re

from suite import ROOT, product, spark
from suite.report import Table, select_cases

SOURCE = ROOT / "test" / "answers" / "mixed_pipelines.txt"
RANGE = re.compile(r"\brange\((?:[^()]|\([^()]*\))*\)", re.IGNORECASE)

ROWS = 1_000_000
MORE_ROWS = {  # for those that Spark would finish before its code is warm
    "monte carlo: pi": 20_000_000,
    "skew: rows per partition": 20_000_000,
    "skew: null-heavy foreign key": 5_000_000,
    "benchmark: group by mixed key types": 5_000_000,
}
PERIODS = {  # `id` starts again after so many rows, where dates or sums would become absurd
    "date dimension: classic": 36_500,
    "date dimension: fiscal months": 1_200,
    "date dimension: holidays": 36_500,
    "date dimension: unknown member row (UNION ALL)": 36_500,
    "hourly spine across a clock change": 100_000,
    "load test: partition columns and paths": 100_000,
    "load test: slowly changing dimension": 1_000,
    "load test: duplicates then dedupe (DISTINCT)": 7_000,
    "finance: loan schedule": 13,
    "grid of stores by days without a join": 100_000,
}


def scaled() -> dict[str, tuple[int, str]]:
    """The source rows and the SQL of each pipeline, by its title."""
    pipelines = {}
    for title, sql in re.findall(r"^-- (.*)\n((?:.+\n)+?)----$", SOURCE.read_text(), re.MULTILINE):
        rows = MORE_ROWS.get(title, ROWS)
        source = f"range(0, {rows}, 1, 1)"
        if title in PERIODS:
            source = f"(SELECT id % {PERIODS[title]} AS id FROM {source})"
        pipelines[title] = rows, RANGE.sub(source, re.sub(r"(?m)^@.*\n", "", sql))
    return pipelines


def measure_pipelines(only: str) -> Table:
    table = Table(
        "pipelines",
        "Nanoseconds a source row, on one thread.",
        ["Spark", "Columns", "Rows"],
        ["Columns / Spark", "Rows / Spark"],
    )
    for title, (rows, sql) in select_cases(scaled(), only):
        theirs = spark.run_seconds(sql)
        ours = [product.run_seconds(sql, sink) for sink in ("columns", "rows")]
        table.add(title, *(t / rows * 1e9 for t in [theirs, *ours]), *(theirs / t for t in ours))
    return table
