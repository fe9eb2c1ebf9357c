"""The JIT over the caller's Arrow batches, beside Gandiva and Polars."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from suite import driver
from suite.arrow_queries import QUERIES, Query, with_nulls
from suite.gandiva import Tree
from suite.report import Table, select_cases
from suite.timing import measure_best_seconds, measure_minimum, measure_seconds

ROWS = {"from memory": 1 << 22, "from cache": 1 << 17}
BATCH_SIZES = (4096, 16_384, 131_072)  # each engine gets whichever suits it
TURNS = 15  # the engines alternate, so that a slow spell of the machine does not fall on one alone

Timer = Callable[[Query, list[pa.RecordBatch]], float]


def gandiva_seconds(query: Query, batches: list[pa.RecordBatch]) -> float:
    tree = Tree(batches[0].schema)
    if query.gandiva_filter is None:
        evaluate = tree.projector(query.gandiva(tree)).evaluate
    else:
        projector = tree.projector(query.gandiva(tree), "UINT32")
        condition, pool = tree.filter(query.gandiva_filter(tree)), pa.default_memory_pool()

        def evaluate(batch: pa.RecordBatch) -> None:
            projector.evaluate(batch, condition.evaluate(batch, pool))

    return measure_best_seconds(lambda: for_each(evaluate, batches))


def polars_seconds(query: Query, batches: list[pa.RecordBatch]) -> float:
    plans = [query.polars(pl.DataFrame(batch).lazy()) for batch in batches]
    return measure_best_seconds(lambda: for_each(pl.LazyFrame.collect, plans))


def for_each(evaluate: Callable[[Any], object], items: list[Any]) -> None:
    """Drops each result before the next is made, so that its memory is reused while cached."""
    for item in items:
        evaluate(item)


def wholestage_seconds(query: Query, batches: list[pa.RecordBatch]) -> float:
    return driver.pass_seconds(query.sql, batches)


def bare_seconds(data: pa.Table) -> float:
    buffers = [buffer for column in data.columns for buffer in column.chunk(0).buffers()[1:]]
    arrays = [np.frombuffer(buffer, np.uint8) for buffer in buffers]
    return measure_best_seconds(lambda: for_each(np.max, arrays))


def time_interleaved(
    timers: list[Timer], query: Query, splits: list[list[pa.RecordBatch]]
) -> list[float]:
    """The least time of each engine, over any of the ways to split the input."""
    rounds = [
        [timer(query, batches) for timer in timers]
        for batches in itertools.islice(itertools.cycle(splits), TURNS)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def measure_arrow(only: str) -> Table:
    caption = (
        f"Million rows a second over Arrow input of {' or '.join(f'{n:,}' for n in ROWS.values())}"
        " rows, a fifth of whose values are NULL. Only wholestage checks for overflow. Read is"
        " a bare scan of the columns that the query uses."
    )
    table = Table(
        "arrow", caption, ["Gandiva", "Polars", "wholestage", "Read"], ["Over the best peer"]
    )
    for location, rows in ROWS.items():
        for name, query in select_cases(QUERIES, only):
            data = query.table(rows)
            splits = [data.to_batches(size) for size in BATCH_SIZES]
            times = time_interleaved(
                [gandiva_seconds, polars_seconds, wholestage_seconds], query, splits
            )
            *peers, ours = (rows / time / 1e6 for time in times)
            bare = rows / bare_seconds(data) / 1e6
            table.add(f"{name}, {location}", *peers, ours, bare, ours / max(peers))
    return table


def measure_batch(only: str) -> Table:
    caption = (
        "Nanoseconds for a batch of one row and three columns, from Arrow to Arrow. Gandiva's"
        " figure includes its Python binding."
    )
    table = Table("batch", caption, ["Gandiva", "wholestage"], [])
    batches = with_nulls(1000).to_batches(1)[:100]
    # Gandiva crashes on a batch of which a filter leaves nothing.
    projections = {name: QUERIES[name] for name in ("projection", "one addition", "branches")}
    for name, query in select_cases(projections, only):
        times = time_interleaved([gandiva_seconds, wholestage_seconds], query, [batches])
        table.add(name, *(time / len(batches) * 1e9 for time in times))
    return table


def measure_compile_time(only: str) -> Table:
    caption = "Milliseconds to compile columns of the form `a * 2 + b` over nullable Arrow input."
    table = Table("compile", caption, ["Gandiva", "wholestage"], ["Over Gandiva"])
    (sample,) = with_nulls(1).to_batches()
    tree: Any = Tree(sample.schema)
    factors = itertools.count(2)  # new constants each time keep Gandiva's cache out of it

    def gandiva_trial(width: int) -> float:
        nodes = [tree.add(tree.multiply(tree.a, next(factors)), tree.b) for _ in range(width)]
        return measure_seconds(lambda: tree.projector(nodes))

    for name, width in select_cases({f"{n:,} columns": n for n in (4, 100, 1000)}, only):
        theirs = measure_minimum(partial(gandiva_trial, width), runs=1)
        select = ", ".join(f"a * {i + 2} + b" for i in range(width))
        ours = driver.compile_seconds(f"SELECT {select} FROM t", sample)
        table.add(name, theirs * 1e3, ours * 1e3, theirs / ours)
    return table
