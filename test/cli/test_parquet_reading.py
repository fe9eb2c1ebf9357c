"""Parquet files from other writers: encodings, nesting, filters, statistics and memory."""

import datetime
import json
import random
import struct
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import get_error, get_output, needs_arrow, run

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pytestmark = needs_arrow

ROW_COUNT = 10000
SPARK_SCHEMA_KEY = "org.apache.spark.sql.parquet.row.metadata"


def query(sql, *options):
    result = run("--format", "arrow", *options, sql.replace("$t", "parquet.`t.parquet`"))
    assert result.returncode == 0, result.stderr
    return pa.ipc.open_stream(result.stdout).read_all()


def query_values(sql, *options):
    return query(sql, *options).column(0).to_pylist()


def write(columns, metadata=None, **options):
    pq.write_table(pa.table(columns, metadata=metadata), "t.parquet", **options)


def replace_bytes(old, new):
    contents = Path("t.parquet").read_bytes()
    assert old in contents
    Path("t.parquet").write_bytes(contents.replace(old, new))


@pytest.fixture(scope="module")
def table():
    generator = random.Random(17)

    def maybe(value):
        return None if generator.random() < 0.2 else value

    def integer(bits):
        return generator.getrandbits(bits) - (1 << bits - 1)

    def text():
        return "é" * generator.randrange(40) + str(generator.randrange(50))

    def items(create):
        return maybe([create() for _ in range(generator.randrange(4))])

    def record():
        return maybe({"a": maybe(integer(9)), "b": items(lambda: maybe(text()))})

    record_type = pa.struct([("a", pa.int32()), ("b", pa.list_(pa.string()))])
    columns = {
        "flag": (pa.bool_(), lambda: maybe(integer(2) < 0)),
        "tiny": (pa.int8(), lambda: maybe(integer(8))),
        "small": (pa.int16(), lambda: integer(16)),
        "int": (pa.int32(), lambda: maybe(integer(32))),
        "long": (pa.int64(), lambda: integer(64)),
        "real": (pa.float64(), lambda: maybe(generator.random())),
        "d9": (pa.decimal128(9, 2), lambda: maybe(Decimal(integer(30)).scaleb(-2))),
        "d18": (pa.decimal128(18, 0), lambda: maybe(Decimal(integer(60)))),
        "d38": (pa.decimal128(38, 0), lambda: maybe(Decimal(integer(120)))),
        "text": (pa.string(), lambda: maybe(text())),
        "record": (record_type, record),
        "records": (pa.list_(record_type), lambda: items(record)),
        "map": (
            pa.map_(pa.int32(), pa.list_(pa.bool_())),
            lambda: maybe([(key, items(lambda: maybe(True))) for key in range(integer(2) + 2)]),
        ),
    }
    arrays = {"id": pa.array(range(ROW_COUNT))}
    for name, (data_type, create) in columns.items():
        arrays[name] = pa.array([create() for _ in range(ROW_COUNT)], data_type)
    schema = pa.table(arrays).schema.set(0, pa.field("id", pa.int64(), nullable=False))
    return pa.table(arrays, schema=schema)


SMALL_PAGES = {"data_page_size": 700, "write_batch_size": 97}
LAYOUTS = {
    "dictionary": {},
    "plain": {"use_dictionary": False, "compression": "none", "store_decimal_as_integer": True},
    "dictionary_overflow": {"dictionary_pagesize_limit": 3000, **SMALL_PAGES},
    "version_2": {"data_page_version": "2.0", "row_group_size": 4500, **SMALL_PAGES},
    "delta": {
        "use_dictionary": False,
        "column_encoding": {
            "flag": "RLE",
            "int": "DELTA_BINARY_PACKED",
            "real": "BYTE_STREAM_SPLIT",
            "d38": "DELTA_BYTE_ARRAY",
            "text": "DELTA_BYTE_ARRAY",
            "record.b.list.element": "DELTA_LENGTH_BYTE_ARRAY",
        },
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_all_rows_and_scattered_rows_match_in_each_layout(table, layout):
    pq.write_table(table, "t.parquet", **LAYOUTS[layout])
    assert query("SELECT * FROM $t").cast(table.schema).equals(table)
    ids = [0, 700, 701, 705, 4095, 4096, 9001, ROW_COUNT - 1]
    selected = query(f"SELECT * FROM $t WHERE id IN {tuple(ids)}")
    assert selected.to_pylist() == table.take(ids).to_pylist()


@pytest.mark.parametrize("layout", ["dictionary", "dictionary_overflow"])
def test_filters_keep_every_matching_row(table, layout):
    pq.write_table(table, "t.parquet", row_group_size=3000, **LAYOUTS[layout])
    conditions = [
        "text = 'éé7'",
        "text IN ('3', 'é4') AND tiny > 0",
        "text < '11' AND id >= 5000",
        "int < -2140000000",
        "long >= 9200000000000000000",
        "d9 BETWEEN 0 AND 9000.00",
        "d38 > 664000000000000000000000000000000000",
        "text IS NULL AND int IS NULL AND real IS NULL AND d18 IS NULL",
        "id > 2999 AND id <= 3001",
        "real > 0.998",
        "real <= 0.002",
    ]
    select = "SELECT {} AS n, id, small FROM $t WHERE {}"
    pushed, unpushed = (
        query(" UNION ALL ".join(select.format(*pair) for pair in enumerate(filters)))
        for filters in (conditions, [f"hash({c}) = hash(true)" for c in conditions])
    )
    assert set(pushed["n"].to_pylist()) == set(range(len(conditions)))
    assert pushed.equals(unpushed)


@pytest.mark.parametrize("bit_width", [1, 3, 8, 11, 17])
def test_dictionary_indexes_of_each_width(bit_width):
    values = random.Random(bit_width).choices(range(1 << bit_width), k=(1 << bit_width) + 5000)
    write({"x": pa.array(values, pa.int32())}, **SMALL_PAGES)
    assert query_values("SELECT x FROM $t") == values


def test_snappy_literals_and_overlapping_copies_of_each_length():
    generator = random.Random(5)
    values = [generator.randbytes(size) * count for size in range(1, 70) for count in (1, 2, 3, 40)]
    values += [generator.randbytes(size) for size in (300, 70000)] + values
    write({"b": values}, use_dictionary=False, compression="snappy")
    assert query_values("SELECT b FROM $t") == values


def corrupt_chunk(row_group, column):
    chunk = pq.read_metadata("t.parquet").row_group(row_group).column(column)
    with open("t.parquet", "r+b") as file:
        file.seek(chunk.data_page_offset + chunk.total_compressed_size - 4)
        file.write(b"\xff" * 4)


def test_row_groups_and_pages_without_matches_are_not_read():
    columns = {"id": range(0, 6000, 2), "name": [f"n{i}" for i in range(3000)]}
    write(columns, row_group_size=1000, use_dictionary=False, write_page_checksum=True)
    corrupt_chunk(row_group=0, column=0)
    corrupt_chunk(row_group=1, column=1)
    assert query_values("SELECT name FROM $t WHERE id IN (2001, 4002)") == ["n2001"]
    for condition in ("id = 0", "id = 2002"):
        assert "checksum" in get_error(f"SELECT * FROM parquet.`t.parquet` WHERE {condition}")


@pytest.mark.parametrize("condition", ["x > 5", "x = double('NaN')", "x >= double('NaN')"])
def test_bounds_that_leave_out_nan_do_not_lose_it(condition):
    write({"x": [1.0, float("nan"), 2.0]})
    assert query_values(f"SELECT string(x) FROM $t WHERE {condition}") == ["NaN"]


def test_bounds_of_unsigned_integers_and_strings_are_in_their_own_order():
    write({"u": pa.array([1, 2**32 - 1], pa.uint32()), "s": ["a", "é" * 100]})
    assert query_values("SELECT u FROM $t WHERE u > 3000000000 AND s > 'z'") == [2**32 - 1]


def test_false_bounds_change_no_result():
    values = [2**62 - 5, -(2**61), 3, 3] * 3000
    write({"x": values}, use_dictionary=False, compression="gzip")
    for bound, false_bound in ((max(values), 7), (min(values), 0)):
        replace_bytes(struct.pack("<q", bound), struct.pack("<q", false_bound))
    optimize = ("--conf", "wholestage.optimize=true")
    groups = query("SELECT x, count(*) AS n FROM $t GROUP BY x ORDER BY x", *optimize)
    assert groups.to_pydict() == {"x": sorted(set(values)), "n": [3000, 6000, 3000]}
    assert "OVERFLOW" in get_error(*optimize, "SELECT max(x * 4) FROM parquet.`t.parquet`")


def test_a_decimal_beyond_its_precision_is_refused():
    options = {"compression": "none", "store_decimal_as_integer": True}
    write({"d": pa.array([Decimal(9876)], pa.decimal128(4))}, **options)
    replace_bytes(struct.pack("<i", 9876), struct.pack("<i", 10000))
    assert "column `d`" in get_error("SELECT * FROM parquet.`t.parquet`")


@pytest.mark.parametrize("codec", ["none", "snappy"])
def test_damaged_pages_fail_cleanly(table, codec):
    pq.write_table(table.slice(0, 60), "t.parquet", compression=codec, write_statistics=False)
    original = Path("t.parquet").read_bytes()
    data_size = len(original) - pq.read_metadata("t.parquet").serialized_size - 8
    generator = random.Random(3)
    for _ in range(6):
        damaged = bytearray(original)
        for _ in range(6):
            damaged[generator.randrange(4, data_size)] = generator.randrange(256)
        Path("t.parquet").write_bytes(damaged)
        result = run("--format", "unsaferow", "SELECT * FROM parquet.`t.parquet`")
        assert result.returncode == 0 or result.stderr.startswith(b"[FAILED_READ_FILE]"), (
            result.stderr
        )


def test_arrow_type_hints_do_not_matter():
    categories = pa.array(["a", "b", "a"]).dictionary_encode()
    columns = {
        "fixed": pa.array([[1, 2], None], pa.list_(pa.int32(), 2)),
        "categories": pa.LargeListArray.from_arrays([0, 1, 3], categories),
        "duration": pa.array([1, None], pa.duration("s")),
    }
    write(columns)
    assert query("SELECT * FROM $t").to_pydict() == pa.table(columns).to_pydict()


def test_int96_holds_distant_years():
    times = [datetime.datetime(year, 1, 2, 3, 4, 5, 6, datetime.UTC) for year in (1, 9999)]
    write({"t": times}, use_deprecated_int96_timestamps=True)
    assert query_values("SELECT t FROM $t") == times


def test_spark_legacy_calendar_is_rebased():
    """The stored numbers are Spark's for these dates and times in the Julian calendar."""
    metadata = {
        "org.apache.spark.version": "3.5.0",
        "org.apache.spark.legacyDateTime": "",
        "org.apache.spark.timeZone": "America/Los_Angeles",
    }
    days = pa.array([-719164, -141428, -141427], pa.date32())
    micros = [(-719164 * 86400 + 8 * 3600) * 10**6, -3786796800 * 10**6, 8 * 3600 * 10**6]
    times = pa.array([[value] for value in micros], pa.list_(pa.timestamp("us", "UTC")))
    write({"d": days, "t": times}, metadata)
    zone = ("--conf", "spark.sql.session.timeZone=America/Los_Angeles")
    assert query("SELECT string(d) AS d, string(t[0]) AS t FROM $t", *zone).to_pydict() == {
        "d": ["0001-01-01", "1582-10-04", "1582-10-15"],
        "t": ["0001-01-01 00:00:00", "1850-01-01 00:00:00", "1970-01-01 00:00:00"],
    }
    assert query_values("SELECT count(*) FROM $t WHERE d = DATE'1582-10-04'") == [1]


def test_spark_schema_gives_units_and_names_unsupported_types():
    months = {"type": "array", "elementType": "interval month", "containsNull": True}
    fields = [
        {"name": "hours", "type": "interval hour to minute", "metadata": {"type": "comment"}},
        {"name": "months", "type": months, "metadata": {}},
        {"name": "name", "type": "string", "metadata": {"__COLLATIONS": {"name": "icu.UNICODE"}}},
        {"name": "any", "type": "variant", "metadata": {}},
    ]
    columns = {
        "hours": [5400 * 10**6],
        "months": pa.array([[14]], pa.list_(pa.int32())),
        "name": ["a"],
        "any": [{"value": b"\0", "metadata": b"\1"}],
    }
    write(columns, {SPARK_SCHEMA_KEY: json.dumps({"type": "struct", "fields": fields})})
    assert query_values("SELECT string(hours) || string(months) FROM $t") == [
        "INTERVAL '01:30' HOUR TO MINUTE[INTERVAL '14' MONTH]"
    ]
    assert "`name` holds a collated string" in get_error("SELECT name FROM parquet.`t.parquet`")
    assert "`any` holds the VARIANT type" in get_error("SELECT `any` FROM parquet.`t.parquet`")


def test_fields_of_structs_are_matched_by_name():
    Path("parts").mkdir()
    pq.write_table(pa.table({"s": [[{"a": 1, "b": "x"}]]}), "parts/0.parquet")
    pq.write_table(pa.table({"s": [[{"c": 2.5, "b": "y"}]]}), "parts/1.parquet")
    pq.write_table(pa.table({"s": [[{"c": 3.5}, None]]}), "parts/2.parquet")
    assert query_values("SELECT string(s) FROM parquet.`parts`") == [
        "[{1, x}]",
        "[{null, y}]",
        "[{null, null}, null]",
    ]
    assert query_values("SELECT s[0].c FROM read_files('parts')") == [None, 2.5, 3.5]


@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize("is_nested", [False, True])
def test_long_strings_shorten_the_batches(use_dictionary, is_nested):
    chunk = pa.array([letter * 70000 for letter in "abcde"])
    if is_nested:
        chunk = pa.ListArray.from_arrays(range(6), chunk)
    options = {"compression": "zstd", "write_batch_size": 5, "use_dictionary": use_dictionary}
    write({"s": pa.chunked_array([chunk] * 400)}, **options)
    sql = f"SELECT sum(octet_length({'s[0]' if is_nested else 's'})) AS n FROM parquet.`t.parquet`"
    assert get_output("--conf", "wholestage.memoryLimit=32m", sql) == f"n\n{2000 * 70000}\n"


@pytest.mark.parametrize("order", ["", "DESC", "NULLS LAST", "DESC NULLS FIRST"])
def test_a_top_n_cutoff_keeps_every_row_that_sorts_first(table, order):
    pq.write_table(table, "t.parquet", row_group_size=700)
    keys = ["int", "real", "text", "d9", "d38", "tiny", "id"]
    select = "(SELECT id FROM $t ORDER BY {} {}, id DESC LIMIT {})"
    for limit in (5, 1500):
        pushed, unpushed = (
            query(" UNION ALL ".join(select.format(form.format(key), order, limit) for key in keys))
            for form in ("{}", "if(id < 0, NULL, {})")
        )
        assert pushed.equals(unpushed)


@pytest.mark.parametrize("order", ["", "DESC", "NULLS LAST", "DESC NULLS FIRST"])
def test_a_cutoff_from_the_key_column_keeps_ties_in_their_order(order):
    generator = random.Random(3)
    reals = [None, float("nan"), -float("nan"), float("inf"), -float("inf"), 0.0, -0.0, -1.5, 2.5]
    longs = [None, -(2**63), 2**63 - 1, -1, 0, 7]
    columns = {
        "id": range(4000),
        "real": generator.choices(reals, [1, 1, 1, 1, 1, 99, 99, 2, 2], k=4000),
        "long": generator.choices(longs, [1, 1, 1, 99, 99, 2], k=4000),
        "int": pa.array([generator.randrange(-900, 900) for _ in range(4000)], pa.int32()),
        "sparse": [index if index % 900 == 0 else None for index in range(4000)],
    }
    write(columns, row_group_size=450)
    for key in columns:
        ordered = f"SELECT id, int, sparse FROM $t ORDER BY {key} {order}"
        expected = query_values(ordered)
        for limit in (1, 30, 1024):
            assert query_values(f"{ordered} LIMIT {limit}") == expected[:limit]


def test_a_cutoff_may_be_on_a_partition_column_or_a_missing_one():
    for day in range(6):
        columns = {"id": [2 * day, 2 * day + 1], "name": ["a", "b"]}
        Path(f"t/day={day}").mkdir(parents=True)
        extra = {"extra": [day, -day]} if day % 2 == 0 else {}
        pq.write_table(pa.table(columns | extra), f"t/day={day}/part.parquet")
    assert query_values("SELECT * FROM parquet.`t` ORDER BY day DESC LIMIT 3") == [10, 11, 8]
    assert query_values("SELECT * FROM parquet.`t` ORDER BY extra DESC LIMIT 2") == [8, 4]


def test_page_headers_with_long_statistics():
    values = [letter * 3000 for letter in "abc"]
    write({"s": values}, use_dictionary=False, write_batch_size=1, data_page_size=1)
    assert query_values("SELECT s FROM $t") == values


def test_top_rows_decode_other_columns_only_in_their_row_groups():
    columns = {"id": range(5000), "a": range(5000), "b": range(5000)}
    write(columns, row_group_size=1000, use_dictionary=False, write_page_checksum=True)
    corrupt_chunk(row_group=0, column=1)
    assert query_values("SELECT * FROM $t ORDER BY id DESC LIMIT 2") == [4999, 4998]
    assert "checksum" in get_error("SELECT * FROM parquet.`t.parquet` ORDER BY id LIMIT 2")


@pytest.mark.parametrize("null_percentage", [3, 50, 97])
def test_nulls_of_each_density_keep_their_positions(null_percentage):
    generator = random.Random(null_percentage)
    numbers = [None if generator.randrange(100) < null_percentage else i for i in range(4103)]
    expected = pa.table({name: pa.array(numbers).cast(name) for name in ("int32", "int64", "utf8")})
    pq.write_table(expected, "t.parquet", use_dictionary=False, **SMALL_PAGES)
    assert query("SELECT * FROM $t").equals(expected)


def test_random_integers_are_written_without_deltas():
    get_output("-o", "t.parquet", "SELECT id, xxhash64(id) AS h FROM range(5000)")
    chunks = pq.read_metadata("t.parquet").row_group(0)
    assert ["DELTA_BINARY_PACKED" in chunks.column(i).encodings for i in (0, 1)] == [True, False]
    assert query_values("SELECT count(*) FROM $t WHERE h = xxhash64(id)") == [5000]


def test_row_groups_past_a_top_n_cutoff_are_not_read():
    write({"id": range(3000)}, row_group_size=1000, use_dictionary=False, write_page_checksum=True)
    corrupt_chunk(row_group=2, column=0)
    assert query_values("SELECT id FROM $t ORDER BY id LIMIT 2", "--threads", "1") == [0, 1]


@pytest.mark.parametrize("bits", [32, 64])
def test_deltas_of_every_width(bits):
    generator = random.Random(bits)
    values = [
        generator.getrandbits(width) - (1 << width >> 1)
        for width in range(bits + 1)
        for _ in range(515)
    ]
    table = pa.table({"n": pa.array(values, f"int{bits}")})
    options = {"column_encoding": "DELTA_BINARY_PACKED", "use_dictionary": False}
    pq.write_table(table, "t.parquet", data_page_size=9000, write_batch_size=1001, **options)
    assert query_values("SELECT n FROM $t") == values
