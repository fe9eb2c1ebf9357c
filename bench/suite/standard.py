"""The standard workloads, and variants of them that nothing was tuned to."""

from dataclasses import replace
from functools import cache

import polars as pl
from workloads import ID, WORKLOADS, Workload, both

from suite import ranges
from suite.ranges import Case
from suite.report import Table, select_cases

PEERS = ["Spark", "DuckDB", "Polars", "Gandiva"]
SINKS = ["Columns", "Rows"]
RATIOS = ["Columns / best peer", "Rows / Spark"]
FAR = 10**15

DIVISORS = Workload(
    50_000_000,
    "id % (id % 97 + 1), id div (id % 13 + 2), id / (id % 7 + 1)",
    "id % (id % 97 + 1), id // (id % 13 + 2), id / (id % 7 + 1)",
    [ID % (ID % 97 + 1), ID // (ID % 13 + 2), ID / (ID % 7 + 1)],
)
HALF = pl.when(ID * 7919 % 101 < 50).then(ID)
HALF_NULL = Workload(
    50_000_000,
    *both("CASE WHEN id * 7919 % 101 < 50 THEN id END AS v, v * 2 + 1, coalesce(v % 7, -1), v / 3"),
    [HALF, HALF * 2 + 1, (HALF % 7).fill_null(-1), HALF / 3],
)
HALVED = {name: replace(work, rows=work.rows // 2) for name, work in WORKLOADS.items()}
VARIANTS = {
    **{
        f"{name}, from 10^15": Case(HALVED[name], start=FAR)
        for name in ("arithmetic", "branches", "filter", "strings", "dates", "sum")
    },
    **{
        f"{name}, backwards by 3": Case(HALVED[name], start=2 * HALVED[name].rows, step=-3)
        for name in ("arithmetic", "filter", "group")
    },
    "divisors that vary": Case(DIVISORS),
    "divisors that vary, from 10^15": Case(DIVISORS, start=FAR),
    "half null": Case(HALF_NULL),
    "arithmetic, legacy mode": Case(HALVED["arithmetic"], ansi=False),
    "decimals, legacy mode": Case(HALVED["decimals"], ansi=False),
}


def measure_peer_rates(case: Case) -> list[float | None]:
    return [
        ranges.spark_rate(case, 1),
        ranges.duckdb_rate(case, 1),
        ranges.polars_rate(case),
        ranges.gandiva_rate(case),
    ]


@cache
def get_standard_peer_rates(name: str) -> list[float | None]:
    return measure_peer_rates(Case(WORKLOADS[name]))


def compare_with_peers(
    case: Case, peers: list[float | None], *limit: float | None
) -> list[float | None]:
    columns, rows = (ranges.wholestage_rate(case, sink) for sink in ("columns", "rows"))
    rates = [rate and rate / 1e6 for rate in (*peers, columns, rows, *limit)]
    return [*rates, columns / max(filter(None, peers)), peers[0] and rows / peers[0]]


def measure_workloads(only: str) -> Table:
    caption = "Million source rows a second, on one thread. Fill is memset of the columns' bytes."
    table = Table("workloads", caption, [*PEERS, *SINKS, "Fill"], RATIOS)
    for name, work in select_cases(WORKLOADS, only):
        case = Case(work)
        table.add(
            name, *compare_with_peers(case, get_standard_peer_rates(name), ranges.fill_rate(case))
        )
    return table


def measure_targets(only: str) -> Table:
    caption = (
        "The rate of filling columns over the best peer's. On two threads, Polars and Gandiva are"
        " credited with twice their rate on one. Only wholestage is limited to AVX2."
    )
    table = Table("targets", caption, [], ["Two threads", "One thread, AVX2"])
    for name, work in select_cases(WORKLOADS, only):
        case, peers = Case(work), get_standard_peer_rates(name)
        doubled = [rate and 2 * rate for rate in peers[2:]]
        parallel_peers = [ranges.spark_rate(case, 2), ranges.duckdb_rate(case, 2), *doubled]
        parallel_rate = ranges.wholestage_rate(case, "columns", threads=2)
        avx2_rate = ranges.wholestage_rate(case, "columns", cpu="x86-64-v3")
        table.add(
            name,
            parallel_rate / max(filter(None, parallel_peers)),
            avx2_rate / max(filter(None, peers)),
        )
    return table


def measure_variants(only: str) -> Table:
    table = Table("variants", "Million source rows a second, on one thread.", PEERS + SINKS, RATIOS)
    for name, case in select_cases(VARIANTS, only):
        table.add(name, *compare_with_peers(case, measure_peer_rates(case)))
    return table
