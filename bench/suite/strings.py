"""String functions over Arrow input that is not all ASCII, beside DuckDB and Polars."""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

from suite import driver
from suite.report import Table, select_cases
from suite.timing import measure_best_seconds

ROW_COUNT, BATCH_ROWS = 1 << 20, 1 << 14
PHRASES = ["oak", "Zürich Hauptbahnhof", "crème brûlée with a caramel crust", "Straße der Einheit"]
PHRASES += ["красный шерстяной ковёр", "東京タワー", "copper lamp with a green shade"]
S, U = pl.col("s"), pl.col("u")

CALLS = {
    "length(s)": S.str.len_chars(),
    "substr(s, 2, 5)": S.str.slice(1, 5),
    "substr(s, -6)": S.str.slice(-6),
    "upper(s)": S.str.to_uppercase(),
    "lower(s)": S.str.to_lowercase(),
    "replace(s, 'a', 'AA')": S.str.replace_all("a", "AA", literal=True),
    "replace(s, ' with ', '+')": S.str.replace_all(" with ", "+", literal=True),
    "s = u": S == U,
    "s < u": S < U,
    "s = 'Zürich Hauptbahnhof 7'": S == "Zürich Hauptbahnhof 7",
    "s < 'copper lamp with a red shade'": S < "copper lamp with a red shade",
}


def create_input() -> pa.Table:
    random = np.random.default_rng(1)
    texts = np.array([f"{phrase} {number}" for phrase in PHRASES for number in range(1000)], object)
    return pa.table({name: pa.array(random.choice(texts, ROW_COUNT)) for name in "su"})


def time_duckdb(database: duckdb.DuckDBPyConnection, call: str) -> float:
    """EXPLAIN ANALYZE computes every vector and drops it."""
    return measure_best_seconds(
        lambda: database.execute(f"EXPLAIN ANALYZE SELECT {call} FROM t").fetchall()
    )


def time_polars(frame: pl.DataFrame, call: str) -> float:
    return measure_best_seconds(lambda: frame.select(CALLS[call]))


def measure_strings(only: str) -> Table:
    caption = f"Nanoseconds a row for {ROW_COUNT:,} strings, most not ASCII, on one thread."
    table = Table("strings", caption, ["DuckDB", "Polars", "wholestage"], ["Over the best peer"])
    data = create_input()
    frame, batches = pl.DataFrame(data), data.to_batches(BATCH_ROWS)
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("t", data)
        for call, _ in select_cases(CALLS, only):
            peers = [time_duckdb(database, call), time_polars(frame, call)]
            ours = driver.pass_seconds(f"SELECT {call} FROM t", batches)
            times = (seconds / ROW_COUNT * 1e9 for seconds in [*peers, ours])
            table.add(f"`{call}`", *times, min(peers) / ours)
    return table
