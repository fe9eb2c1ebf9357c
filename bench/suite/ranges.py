"""A workload over range() in each engine. Every timer gives rows a second."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, replace

import duckdb
import polars as pl
import pyarrow as pa
import wholestage
from workloads import Workload

from suite import product, spark
from suite.gandiva import Tree
from suite.timing import measure_best_seconds

CHUNKS = (16_384, 131_072)  # the peers that take a batch at a time get whichever size suits them
CACHED_BYTES = 256 * 1024
SAMPLE_ROWS = 10_000


@dataclass
class Case:
    work: Workload
    start: int = 0
    step: int = 1
    ansi: bool = True

    def id_at(self, row: int) -> int:
        return self.start + row * self.step

    def sql(self, partitions: int) -> str:
        source = f"range({self.start}, {self.id_at(self.work.rows)}, {self.step}, {partitions})"
        return f"SELECT {self.work.spark} FROM {source} {self.work.tail}"


def wholestage_rate(case: Case, sink: str, threads: int = 1, cpu: str | None = None) -> float:
    return case.work.rows / product.run_seconds(case.sql(threads), sink, threads, case.ansi, cpu)


def spark_rate(case: Case, threads: int) -> float:
    return case.work.rows / spark.run_seconds(case.sql(threads), threads, case.ansi)


def duckdb_rate(case: Case, threads: int) -> float | None:
    if case.work.duckdb is None:
        return None
    share = case.work.rows // threads  # range() is one task, so each thread is given its own
    source = " UNION ALL ".join(
        f"FROM range({case.id_at(i * share)}, {case.id_at((i + 1) * share)}, {case.step})"
        for i in range(threads)
    )
    # EXPLAIN ANALYZE computes every vector and drops it.
    sql = f"EXPLAIN ANALYZE SELECT {case.work.duckdb} FROM ({source}) t(id) {case.work.tail}"
    with duckdb.connect(config={"threads": threads}) as database:
        database.execute("SET enable_progress_bar = false")
        return case.work.rows / measure_best_seconds(lambda: database.execute(sql).fetchall())


def chunked_rate(case: Case, evaluate: Callable[[pl.Series], object]) -> float:
    def rate(size: int) -> float:
        starts = range(0, case.work.rows - size, 4 * size)  # a sample of every fourth chunk

        def run() -> None:
            for row in starts:
                first, end = case.id_at(row), case.id_at(row + size)
                evaluate(pl.int_range(first, end, case.step, eager=True))

        return len(starts) * size / measure_best_seconds(run)

    return max(map(rate, CHUNKS))


def polars_rate(case: Case) -> float | None:
    if case.work.polars is None:
        return None
    columns = [column.alias(f"c{i}") for i, column in enumerate(case.work.polars)]
    condition = case.work.polars_filter

    def evaluate(ids: pl.Series) -> None:
        frame = ids.to_frame("id").lazy()
        (frame if condition is None else frame.filter(condition)).select(columns).collect()

    return chunked_rate(case, evaluate)


def gandiva_rate(case: Case) -> float | None:
    if case.work.gandiva is None:
        return None
    tree = Tree(pa.schema([("id", pa.int64())]))
    projector = tree.projector(case.work.gandiva(tree))
    return chunked_rate(
        case, lambda ids: projector.evaluate(pa.record_batch({"id": ids.to_arrow()}))
    )


def fill_rate(case: Case) -> float | None:
    """The limit: memset writes as many bytes as the columns hold, into a buffer that is cached."""
    if case.work.tail:
        return None
    small = replace(case, work=replace(case.work, rows=SAMPLE_ROWS))
    row_bytes: float = pa.table(wholestage.sql(small.sql(1))).nbytes / SAMPLE_ROWS
    buffer, fills = ctypes.create_string_buffer(CACHED_BYTES), range(1000)
    seconds = measure_best_seconds(lambda: [ctypes.memset(buffer, 1, CACHED_BYTES) for _ in fills])
    return len(fills) * CACHED_BYTES / seconds / row_bytes
