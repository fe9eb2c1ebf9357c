"""Joins over enough rows to fill chunks, suspend batches and switch tiers, beside DuckDB."""

import itertools

import pytest
from conftest import get_output, needs_arrow, run

duckdb = pytest.importorskip("duckdb")
pytestmark = needs_arrow

# Each key has NULLs, duplicates on both sides, and values that only one side has.
TABLE = """
    SELECT id, k AS dense, k * 1000000007L AS sparse, 'key ' || k AS text, k / 4 AS real,
           CAST(k AS decimal(30, 2)) AS wide, elt(int(id % 3) + 1, 'red', 'green', 'blue') AS color
    FROM (SELECT id, nullif(pmod(hash(id, {seed}), {key_count}) + {seed}, 50) AS k
          FROM range({rows}))
"""
KEYS = [
    "a.dense = b.dense",
    "a.dense = b.id",
    "a.sparse = b.sparse",
    "a.text = b.text",
    "a.real = b.real AND a.wide = b.wide",
    "a.dense IS NOT DISTINCT FROM b.dense AND a.color = b.color",
    "a.dense = b.dense AND a.id % 5 < b.id % 7",
    "a.dense < b.id - 850 AND a.id < 300",
]
SETTINGS = [
    ["wholestage.threads=1"],
    ["wholestage.threads=2", "wholestage.optimize=switch", "wholestage.batchRows=700"],
]


def build_queries():
    totals = "count(*), sum(a.id), sum(b.id), count(a.text), max(b.text || a.color), sum(b.wide)"
    for key, kind in itertools.product(KEYS, ["INNER", "LEFT", "RIGHT", "FULL"]):
        yield f"SELECT {totals} FROM a {kind} JOIN b ON {key}"
    for key, (outer, inner) in itertools.product(KEYS, ["ab", "ba"]):
        exists = f"EXISTS (SELECT 1 FROM {inner} WHERE {key})"
        for condition in (exists, f"NOT {exists}", f"{exists} OR {outer}.id % 9 = 0"):
            yield f"SELECT count(*), sum(id), max(color) FROM {outer} WHERE {condition}"
    for rows in ("b", "b WHERE dense > 0", "b WHERE id < 0", "b WHERE b.color = a.color"):
        for alternative in ("", "OR id % 9 = 0"):
            test = f"dense NOT IN (SELECT dense FROM {rows}) {alternative}"
            yield f"SELECT count(*), sum(id) FROM a WHERE {test}"


@pytest.mark.parametrize("source", ["CREATE TEMP VIEW", "CACHE TABLE"])
def test_every_kind_of_join_agrees_with_duckdb(source):
    database = duckdb.connect()
    statements = []
    for name, seed, key_count, rows in [("a", 1, 300, 5000), ("b", 20, 250, 900)]:
        sql = TABLE.format(seed=seed, key_count=key_count, rows=rows)
        get_output("-o", f"{name}.parquet", sql)
        database.execute(f"CREATE TABLE {name} AS FROM '{name}.parquet'")
        statements.append(f"{source} {name} AS SELECT * FROM parquet.`{name}.parquet`")
    queries = list(build_queries())
    expected = [
        ",".join("" if value is None else str(value) for value in row)
        for query in queries
        for row in database.execute(query).fetchall()
    ]
    for settings in SETTINGS:
        # Optimizing takes most of the time, so only some of the queries switch tiers.
        step = 7 if "wholestage.optimize=switch" in settings else 1
        options = [word for setting in settings for word in ("--conf", setting)]
        lines = get_output(*options, ";".join(statements + queries[::step])).splitlines()
        assert list(zip(queries[::step], lines[1::2], strict=True)) == list(
            zip(queries[::step], expected[::step], strict=True)
        )


def test_a_key_with_millions_of_matches_takes_little_memory():
    query = """SELECT a.id, repeat('x', 20 + b.id % 2) AS text
               FROM range(300) a JOIN range(10000) b ON a.id * 0 = b.id * 0"""
    get_output("--conf", "wholestage.memoryLimit=16m", "-o", "pairs.parquet", query)
    assert duckdb.sql("SELECT count(*), sum(id) FROM 'pairs.parquet'").fetchall() == [
        (3_000_000, 448_500_000)
    ]


def test_thirty_tables_join():
    joins = " ".join(f"JOIN range({i}, 5000) t{i} ON t{i}.id = t{i - 1}.id" for i in range(1, 30))
    assert get_output(f"SELECT count(*), min(t29.id) FROM range(9000) t0 {joins}").endswith(
        "4971,29\n"
    )


@pytest.mark.parametrize("kind", ["JOIN", "LEFT JOIN"])
def test_random_values_above_a_join_do_not_depend_on_threads(kind):
    query = f"""SELECT a.id, b.id, rand(7) FROM range(0, 60000, 1, 3) a
                {kind} range(20000) b ON a.id % 9000 = b.id % 7000"""
    results = {
        get_output("--threads", threads, "--conf", f"wholestage.optimize={optimize}", query)
        for threads, optimize in [("1", "false"), ("2", "switch"), ("3", "true")]
    }
    assert len(results) == 1


def test_an_error_after_delivered_rows_repeats_none_of_them():
    query = (
        "SELECT x, 1 div (x - 70000) FROM range(1) LATERAL VIEW explode(sequence(1, 99999)) AS x"
    )
    lines = run(query).stdout.decode().splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == [str(x) for x in range(1, 70000)]


def test_a_limit_stops_generators_within_one_source_row():
    query = """SELECT x, y FROM range(1) LATERAL VIEW explode(sequence(1, 100000)) AS x
               LATERAL VIEW explode(sequence(1, 100000)) AS y LIMIT 2 OFFSET 199999"""
    assert get_output(query) == "x,y\n2,100000\n3,1\n"
