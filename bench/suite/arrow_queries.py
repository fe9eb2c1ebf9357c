"""Queries over Arrow input, as each engine takes them, and their data."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

A, B, X, M, N, S = map(pl.col, "abxmns")
PHRASES = ["oak", "red wool rug", "copper lamp with a green shade", "Tea Set", "blue-ink-pen"]


@dataclass
class Query:
    sql: str
    polars: Callable[[pl.LazyFrame], pl.LazyFrame]
    gandiva: Callable[[Any], list[Any]]
    gandiva_filter: Callable[[Any], Any] | None = None
    bigints: range = range(1_000_000)

    def table(self, rows: int) -> pa.Table:
        """The columns that it reads."""
        used = [name for name in "abxmns" if re.search(rf"\b{name}\b", self.sql)]
        return with_nulls(rows, used, self.bigints)


def with_nulls(rows: int, names: Iterable[str] = "abx", bigints: range = Query.bigints) -> pa.Table:
    """Random bigints a and b, a double x, ints m and n, or a string s; a fifth of each NULL."""
    random = np.random.default_rng(1)

    def values(name: str) -> object:
        if name in "ab":
            return random.integers(bigints.start, bigints.stop, rows)
        if name in "mn":
            return random.integers(-30_000, 30_000, rows, np.int32)
        if name == "x":
            return random.random(rows)
        texts = [f"{phrase} {number}" for phrase in PHRASES for number in range(1000)]
        return random.choice(np.array(texts, object), rows)

    return pa.table({n: pa.array(values(n), mask=random.random(rows) < 0.2) for n in names})


QUERIES = {
    "projection": Query(
        "SELECT a + b, a * 3 - b, x * 1.5D + x, a % 7 FROM t",
        lambda t: t.select(p=A + B, q=A * 3 - B, r=X * 1.5 + X, s=A % 7),
        lambda g: [
            g.add(g.a, g.b),
            g.subtract(g.multiply(g.a, 3), g.b),
            g.add(g.multiply(g.x, 1.5), g.x),
            g.mod(g.a, 7),
        ],
    ),
    "one addition": Query(
        "SELECT a + b FROM t", lambda t: t.select(A + B), lambda g: [g.add(g.a, g.b)]
    ),
    "branches": Query(
        "SELECT IF(a < b, a * 2, b + 1), IF(x > 0.5D, x, 0D) FROM t",
        lambda t: t.select(
            pl.when(A < B).then(A * 2).otherwise(B + 1), pl.when(X > 0.5).then(X).otherwise(0.0)
        ),
        lambda g: [
            g.choose(g.less_than(g.a, g.b), g.multiply(g.a, 2), g.add(g.b, 1)),
            g.choose(g.greater_than(g.x, 0.5), g.x, 0.0),
        ],
    ),
    "filter": Query(
        "SELECT a, x * 2D FROM t WHERE a + b < 900000",
        lambda t: t.filter(A + B < 900_000).select(A, X * 2.0),
        lambda g: [g.a, g.multiply(g.x, 2.0)],
        lambda g: g.less_than(g.add(g.a, g.b), 900_000),
    ),
    "sparse filter": Query(
        "SELECT a, b FROM t WHERE x < 0.01D",
        lambda t: t.filter(X < 0.01).select(A, B),
        lambda g: [g.a, g.b],
        lambda g: g.less_than(g.x, 0.01),
    ),
    "products of signed numbers": Query(
        "SELECT a * b + 11, (a - b) % 1000, x * x FROM t",
        lambda t: t.select(p=A * B + 11, q=(A - B) % 1000, r=X * X),
        lambda g: [
            g.add(g.multiply(g.a, g.b), 11),
            g.mod(g.subtract(g.a, g.b), 1000),
            g.multiply(g.x, g.x),
        ],
        bigints=range(-(10**9), 10**9),
    ),
    "products of INTs": Query(
        "SELECT m * n + m, m - n FROM t",
        lambda t: t.select(p=M * N + M, q=M - N),
        lambda g: [g.add(g.multiply(g.m, g.n), g.m), g.subtract(g.m, g.n)],
    ),
    "comparisons": Query(
        "SELECT a < b AND x > 0.5D FROM t",
        lambda t: t.select((A < B) & (X > 0.5)),
        lambda g: [g.both(g.less_than(g.a, g.b), g.greater_than(g.x, 0.5))],
    ),
    "text": Query(
        "SELECT upper(s), substr(s, 2, 5), length(s) FROM t",
        lambda t: t.select(p=S.str.to_uppercase(), q=S.str.slice(1, 5), r=S.str.len_chars()),
        lambda g: [g.upper(g.s), g.substr(g.s, 2, 5), g.char_length(g.s)],
    ),
    "filter on text": Query(
        "SELECT a, s FROM t WHERE s LIKE '%wool%'",
        lambda t: t.filter(S.str.contains("wool", literal=True)).select(A, S),
        lambda g: [g.a, g.s],
        lambda g: g.like(g.s, "%wool%"),
    ),
}
QUERIES["projection of 60-bit numbers"] = replace(QUERIES["projection"], bigints=range(1 << 60))
