"""pyarrow, DuckDB and Spark read what wholestage writes, and the reverse."""

import datetime
import json
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import ROOT, get_error, get_output, needs_arrow, run

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
duckdb = pytest.importorskip("duckdb")
pytestmark = needs_arrow

COLUMNS = [
    ("true", pa.bool_(), True),
    ("-1Y", pa.int8(), -1),
    ("-2S", pa.int16(), -2),
    ("-3", pa.int32(), -3),
    ("-4L", pa.int64(), -4),
    ("1.5F", pa.float32(), 1.5),
    ("2.5D", pa.float64(), 2.5),
    ("-12.34", pa.decimal128(4, 2), Decimal("-12.34")),
    ("CAST(-1.5 AS decimal(18, 1))", pa.decimal128(18, 1), Decimal("-1.5")),
    ("CAST(-1.5 AS decimal(38, 1))", pa.decimal128(38, 1), Decimal("-1.5")),
    ("DATE'1969-07-20'", pa.date32(), datetime.date(1969, 7, 20)),
    (
        "TIMESTAMP'1969-07-20 20:17:00.000001'",
        pa.timestamp("us", "UTC"),
        datetime.datetime(1969, 7, 20, 20, 17, 0, 1),
    ),
    (
        "TIMESTAMP_NTZ'2025-01-02 03:04:05'",
        pa.timestamp("us"),
        datetime.datetime(2025, 1, 2, 3, 4, 5),
    ),
    ("'é'", pa.string(), "é"),
    ("X'00FF'", pa.binary(), b"\x00\xff"),
    ("array(1, NULL)", pa.list_(pa.int32()), [1, None]),
    ("map('k', 1)", pa.map_(pa.string(), pa.int32()), [("k", 1)]),
    ("named_struct('a', 1)", pa.struct([("a", pa.int32())]), {"a": 1}),
]
SELECT = ", ".join(f"IF(id = 0, {sql}, NULL) AS c{i}" for i, (sql, _, _) in enumerate(COLUMNS))
SQL = f"SELECT {SELECT} FROM range(2)"
TABLE = pa.table({f"c{i}": pa.array([v, None], kind) for i, (_, kind, v) in enumerate(COLUMNS)})
EXTREMES = "SELECT id, xxhash64(id) AS h, hash(id) AS i, 'k' || id AS s FROM range(30000)"


def assert_reads_as(source: str, sql: str) -> None:
    for prefix in ("DESCRIBE QUERY ", ""):
        assert get_output(f"{prefix}SELECT * FROM {source}") == get_output(prefix + sql)


@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "lz4", "none"])
def test_pyarrow_reads_our_parquet(codec: str) -> None:
    get_output("-o", "data.parquet", "--codec", codec, SQL)
    assert pq.read_table("data.parquet").equals(TABLE)
    used = pq.read_metadata("data.parquet").row_group(0).column(0).compression
    assert used.lower().startswith(codec.replace("none", "uncompressed"))


@pytest.mark.parametrize("codec", ["none", "zstd", "lz4"])
def test_pyarrow_reads_our_ipc(codec: str) -> None:
    get_output("-o", "data.arrow", "--codec", codec, SQL)
    assert pa.ipc.open_file("data.arrow").read_all().equals(TABLE)
    stream = run("--format", "arrow", "--codec", codec, SQL).stdout
    assert pa.ipc.open_stream(stream).read_all().equals(TABLE)


def test_we_read_what_pyarrow_writes() -> None:
    pq.write_table(TABLE, "data.parquet")
    assert_reads_as("parquet.`data.parquet`", SQL)
    for new in (pa.ipc.new_file, pa.ipc.new_stream):
        with new("data.arrow", TABLE.schema) as writer:
            writer.write(TABLE)
        assert_reads_as("arrow.`data.arrow`", SQL)


def test_duckdb_reads_ours_and_we_read_its() -> None:
    get_output("-o", "ours.parquet", SQL)
    duckdb.sql("SET TimeZone = 'UTC'")
    assert duckdb.sql("FROM 'ours.parquet'").to_arrow_table().equals(TABLE)
    duckdb.sql("COPY (FROM 'ours.parquet') TO 'theirs.parquet'")
    assert_reads_as("parquet.`theirs.parquet`", SQL)


@pytest.mark.parametrize("value", ["INTERVAL 3 DAY", "TIME '01:02:03'"])
def test_a_type_that_we_lack_is_refused_by_column(value: str) -> None:
    duckdb.sql(f"COPY (SELECT {value} AS odd, 7 AS n) TO 'theirs.parquet'")
    assert "`odd`" in get_error("SELECT * FROM parquet.`theirs.parquet`")
    assert "`odd`" in get_error("SELECT n FROM parquet.`theirs.parquet` WHERE odd IS NULL")
    assert get_output("SELECT n FROM parquet.`theirs.parquet`") == "n\n7\n"


@pytest.mark.parametrize("name", ["data.parquet", "data.arrow", "data.arrows"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM {0}",
        "SELECT 1 FROM {0} LIMIT 2",
        "SELECT months, s.b FROM {0} WHERE id % 30000 = 1",
        "SELECT m FROM {0} ORDER BY id DESC LIMIT 3",
        "SELECT max(id) FROM {0} UNION ALL SELECT sum(s.a) FROM {0}",
        "WITH t AS (SELECT * FROM {0}) SELECT min(s.b) FROM t UNION ALL SELECT max(m[1]) FROM t",
    ],
)
def test_a_query_reads_some_of_the_columns(name: str, query: str) -> None:
    sql = """SELECT named_struct('a', id, 'b', 'b' || id) AS s, map(1, 'v' || id) AS m, id,
             make_ym_interval(0, CAST(id AS int)) AS months FROM range(70000)"""
    get_output("-o", name, sql)
    table = f"{'parquet' if name.endswith('parquet') else 'arrow'}.`{name}`"
    assert get_output(query.format(table)) == get_output(query.format(f"({sql})"))


@pytest.mark.parametrize("name", ["data.csv", "data.jsonl"])
def test_duckdb_reads_our_text(name: str) -> None:
    get_output("-o", name, r"""SELECT 1 AS n, 'a,"b"\nc' AS s, DATE'2025-01-31' AS d, 0.1D AS x""")
    expected = (1, 'a,"b"\nc', datetime.date(2025, 1, 31), 0.1)
    assert duckdb.sql(f"FROM '{name}'").fetchall() == [expected]


def test_row_groups_from_several_threads_are_in_order() -> None:
    get_output("-o", "data.parquet", "--row-group-size", "7000", "--threads", "4", EXTREMES)
    footer = pq.read_metadata("data.parquet")
    assert [footer.row_group(i).num_rows for i in range(5)] == [7000] * 4 + [2000]
    rows = [json.loads(line) for line in get_output("--format", "jsonl", EXTREMES).splitlines()]
    assert pq.read_table("data.parquet").to_pylist() == rows
    assert duckdb.sql("FROM 'data.parquet'").to_arrow_table().to_pylist() == rows


def build_flat_query():
    """Every type that is not nested, with runs, NULLs and all bit widths, over several pages."""
    width_columns = [f"shiftright(h, {shift}) AS w{shift}" for shift in (0, 1, 8, 9, 35, 36, 62)]
    return f"""
        SELECT id, {", ".join(width_columns)}, int(h >> 32) AS i, smallint(h >> 48) AS si,
               tinyint(h >> 56) AS ti, nullif(h % 3 = 0, h % 5 = 0) AS b,
               if(h % 4 = 0, NULL, h) AS some, if(id < 25000, NULL, id) AS late, int(NULL) AS none,
               float(h % 9) AS few_floats, h / 7 AS doubles, -0D AS zero,
               CAST(h % 99999 AS decimal(9, 0)) AS d9,
               CAST(h % 999999999 / 8 AS decimal(18, 3)) AS d18,
               date_add(DATE'1970-01-01', int(h % 9999)) AS day, timestamp_micros(h >> 12) AS time,
               nullif(substr('abcdefghijklmnopqrstuvwxyz', 1, int(pmod(h, 22))), 'a') AS prefixes,
               repeat('é', 5) || pmod(h, 300) || repeat('x', 9) AS middles,
               'run' || id DIV 700 AS runs,
               nullif(hex(h), hex(h | 7)) AS distinct_strings, unhex(hex(h % 50)) AS bytes
        FROM (SELECT id, xxhash64(id) AS h FROM range(45001))"""


@pytest.mark.parametrize("row_group_size", ["50000", "44999"])
def test_flat_columns_have_their_values_and_statistics(row_group_size):
    sql = build_flat_query()
    get_output("-o", "data.parquet", "--row-group-size", row_group_size, sql)
    expected = pa.ipc.open_stream(run("--format", "arrow", sql).stdout).read_all()
    assert pq.read_table("data.parquet", page_checksum_verification=True).equals(expected)
    duckdb.sql("SET TimeZone = 'UTC'")
    assert duckdb.sql("FROM 'data.parquet'").to_arrow_table().equals(expected)
    pq.write_table(expected, "theirs.parquet", row_group_size=int(row_group_size))
    ours, theirs = (
        [
            (chunk.statistics.min, chunk.statistics.max, chunk.statistics.null_count)
            for chunk in map(
                pq.read_metadata(path).row_group(0).column, range(len(expected.schema))
            )
        ]
        for path in ("data.parquet", "theirs.parquet")
    )
    assert ours == theirs


NAN_ROWS = """SELECT id, x, float(x) AS f, named_struct('s', 'a', 'x', x) AS s, array(x) AS a
              FROM (SELECT id, if(id = 4, double('NaN'), id % 3) AS x FROM range(6))"""
NAN_FILTERS = ["x > 5", "f > 5", "s.x > 5", "x = CAST('NaN' AS double)"]
PARTITIONED = """SELECT id, int(id % 3) AS n, nullif('a/b:' || id % 2, 'a/b:0') AS s,
                        date_add(DATE'2024-02-28', int(id % 2)) AS d FROM range(12)"""


def test_only_column_chunks_without_nan_have_bounds():
    get_output("-o", "nan.parquet", "--row-group-size", "3", NAN_ROWS)
    footer = pq.read_metadata("nan.parquet")
    has_statistics = [
        [footer.row_group(group).column(i).is_stats_set for i in range(6)] for group in range(2)
    ]
    assert has_statistics == [[True] * 6, [True, False, False, True, False, False]]
    get_output("-o", "flat.parquet", f"SELECT id, x, f FROM ({NAN_ROWS})")
    assert not pq.read_metadata("flat.parquet").row_group(0).column(2).is_stats_set
    for condition in NAN_FILTERS:
        assert duckdb.sql(f"SELECT id FROM 'nan.parquet' WHERE {condition}").fetchall() == [(4,)]
        assert get_output(f"SELECT id FROM parquet.`nan.parquet` WHERE {condition}") == "id\n4\n"


def test_a_flipped_bit_fails_the_page_checksum():
    get_output("-o", "data.parquet", "--codec", "none", "SELECT sqrt(id) AS x FROM range(30000)")
    data = bytearray(Path("data.parquet").read_bytes())
    data[len(data) // 2] ^= 1
    Path("data.parquet").write_bytes(data)
    with pytest.raises(OSError, match="CRC"):
        pq.read_table("data.parquet", page_checksum_verification=True)
    assert "FAILED_READ_FILE" in get_error("SELECT sum(x) FROM parquet.`data.parquet`")


@pytest.mark.parametrize("column", ["s", "array(s)", "map(s, 1)", "named_struct('f', s)"])
def test_invalid_utf8_is_refused_for_arrow_and_kept_in_parquet(column):
    strings = "SELECT if(id = 1, string(x'ff'), 'é') AS s FROM range(3)"
    sql = f"SELECT 'é' AS valid, {column} AS invalid FROM ({strings})"
    assert "`invalid`" in get_error("-o", "data.arrow", sql)
    assert not Path("data.arrow").exists()
    get_output("-o", "data.parquet", sql)
    read = run("--format", "unsaferow", "SELECT * FROM parquet.`data.parquet`")
    assert (read.stdout, read.stderr) == (run("--format", "unsaferow", sql).stdout, b"")


def test_our_directories_read_back():
    get_output("-o", "parts", "--format", "parquet", "--parts", "3", PARTITIONED)
    get_output("-o", "tree", "--format", "parquet", "--partition-by", "n,s,d", PARTITIONED)
    expected = [tuple(row.values()) for row in pq.read_table("parts").to_pylist()]
    assert len(expected) == 12
    for path in ("parts", "parts/*.parquet", "tree"):
        sql = f"SELECT id, n, s, d FROM read_parquet('{path}') ORDER BY id"
        assert duckdb.sql(sql).fetchall() == expected
    assert_reads_as("parquet.`tree` ORDER BY id", PARTITIONED)


def test_we_read_duckdbs_partitions_and_it_types_ours_as_its_own():
    get_output("-o", "rows.parquet", PARTITIONED)
    get_output("-o", "ours", "--format", "parquet", "--partition-by", "n,s,d", PARTITIONED)
    duckdb.sql("COPY (FROM 'rows.parquet') TO 'theirs' (FORMAT parquet, PARTITION_BY (n, s, d))")
    assert_reads_as("parquet.`theirs` ORDER BY id", PARTITIONED)
    ours, theirs = (
        duckdb.sql(f"FROM read_parquet('{path}') ORDER BY id").to_arrow_table()
        for path in ("ours", "theirs")
    )
    assert ours.equals(theirs)


TEXT_ROWS = r"""SELECT id AS `a,b`,
                       elt(int(id) + 1, 'x"y\\z', ' p, q ', '', NULL, 'l\nm', '#') AS ` s`,
                       id / 3 AS x, id * 1.50 AS d, timestamp_seconds(id * 1.5) AS t,
                       date_add(DATE'2024-02-28', int(id)) AS day, id > 2 AS b
                FROM range(0, 6, 1, 1)"""
TEXT_INSERTS = [
    f"csv {TEXT_ROWS}",
    f"csv OPTIONS (header true, sep ';', nullValue 'NA', dateFormat 'd/M/y') {TEXT_ROWS}",
    f"csv OPTIONS (header true, quoteAll true, escape '\"', lineSep '\\r\\n') {TEXT_ROWS}",
    "csv OPTIONS (header true) SELECT nullif(id, 1) AS n FROM range(0, 3, 1, 1)",
    "csv OPTIONS (header true) SELECT 1 AS n WHERE false",
    f"json {TEXT_ROWS}",
    f"json OPTIONS (ignoreNullFields false, timeZone 'Asia/Tokyo') {TEXT_ROWS}",
]
KEY_COLUMNS = """SELECT id, id > 0 AS b, id * 1e10 AS x, id * 1.50 AS d,
                        timestamp_seconds(id / 2) AS t,
                        elt(int(id) + 1, '', 'é [a]=%', '..') AS s FROM range(3)"""


def list_partitions(root):
    return sorted(str(path.parent.relative_to(root)) for path in Path(root).rglob("part-*"))


def list_types(result):
    """Spark reads every level of a file's columns as nullable."""
    return [json.dumps(kind).replace("false", "true") for _, kind in result["schema"]]


def read_parts(directory):
    return b"".join(path.read_bytes() for path in sorted(Path(directory).glob("part-*")))


def test_spark_reads_ours_and_we_read_its() -> None:
    pytest.importorskip("pyspark")
    intervals = "INTERVAL '1-2' YEAR TO MONTH AS ym, array(INTERVAL '1 2:3:4' DAY TO SECOND) AS dt"
    sql = f"SELECT {SELECT}, {intervals}, e.* FROM ({EXTREMES}) e"
    get_output("-o", "ours.parquet", "--row-group-size", "7000", sql)
    get_output("-o", "nan.parquet", NAN_ROWS)
    get_output("-o", "parts", "--format", "parquet", "--parts", "3", PARTITIONED)
    get_output("-o", "tree", "--format", "parquet", "--partition-by", "n,s,d", PARTITIONED)
    get_output("-o", "flat.parquet", build_flat_query())
    equal_queries = [
        tuple(
            f"SELECT * FROM {source} WHERE id % 97 = 0"
            for source in ("parquet.`flat.parquet`", f"({build_flat_query()})")
        ),
        ("SELECT * FROM parquet.`ours.parquet`", sql),
        *(
            (f"SELECT * FROM parquet.`{path}` ORDER BY id", PARTITIONED)
            for path in ("parts", "tree")
        ),
        *((f"SELECT id FROM parquet.`nan.parquet` WHERE {c}", "SELECT 4L") for c in NAN_FILTERS),
    ]
    writes = [
        f"INSERT OVERWRITE DIRECTORY 'theirs' USING parquet {sql}",
        *(f"INSERT OVERWRITE DIRECTORY 'text{i}' USING {s}" for i, s in enumerate(TEXT_INSERTS)),
        *(
            f"CREATE TABLE {name} USING parquet PARTITIONED BY ({columns}) "
            f"LOCATION '{Path(name).resolve()}' AS {query}"
            for name, columns, query in [
                ("their_tree", "n, s, d", PARTITIONED),
                ("their_keys", "b, x, d, t, s", KEY_COLUMNS),
            ]
        ),
    ]
    requests = [*(query for pair in equal_queries for query in pair), *writes]
    lines = "".join(json.dumps({"sql": text, "want_sha256": True}) + "\n" for text in requests)
    replies = subprocess.check_output([ROOT / "test/spark/oracle"], input=lines, text=True)
    results = list(map(json.loads, replies.splitlines()))[: -len(writes)]
    for from_ours, direct in zip(results[::2], results[1::2], strict=True):
        assert from_ours.get("sha256") == direct["sha256"], from_ours
        assert list_types(from_ours) == list_types(direct)
    assert_reads_as("parquet.`theirs`", sql)
    assert_reads_as("parquet.`their_tree` ORDER BY id", PARTITIONED)
    get_output("-o", "our_keys", "--partition-by", "b,x,d,t,s", KEY_COLUMNS)
    assert list_partitions("our_keys") == list_partitions("their_keys")
    for index, statement in enumerate(TEXT_INSERTS):
        get_output(f"INSERT OVERWRITE DIRECTORY 'our_text' USING {statement}")
        assert read_parts("our_text") == read_parts(f"text{index}"), statement
