"""pyarrow, Polars and DuckDB as producers and as consumers."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pytest
import wholestage

pa = pytest.importorskip("pyarrow")
pl = pytest.importorskip("polars")
duckdb = pytest.importorskip("duckdb")

UNITS = ["s", "ms", "us", "ns"]
TEXTS = ["", "short", "exactly 12 b", "longer than twelve bytes, and not ASCII: é"]
BYTES = [text.encode() for text in TEXTS]
LISTS = [[1, None], [], [2, 3, 4]]
CENTS = [Decimal("-1.25"), Decimal("9999999.99")]
TIMES = [datetime(1969, 12, 31, 23, 59, 59), datetime(2024, 2, 29, 12)]
INSTANTS = [moment.replace(tzinfo=UTC) for moment in TIMES]
DATES = [date(1, 1, 1), date(2024, 2, 29)]
SPANS = [timedelta(seconds=-1), timedelta(days=3)]
INSTANT = pa.timestamp("us", "UTC")
NESTED = pa.list_(pa.struct({"k": pa.map_(pa.string(), pa.list_(pa.decimal128(9, 2)))}))

# An Arrow type, some values, and the type that they come back as, if it is another.
CASES: list[tuple[Any, ...]] = [
    (pa.null(), [None]),
    (pa.bool_(), [True, False, True]),
    (pa.int8(), [-128, 127]),
    (pa.int16(), [-(2**15), 1]),
    (pa.int32(), [-(2**31), 1]),
    (pa.int64(), [-(2**63), 1]),
    (pa.uint8(), [255], pa.int16()),
    (pa.uint16(), [2**16 - 1], pa.int32()),
    (pa.uint32(), [2**32 - 1], pa.int64()),
    (pa.uint64(), [2**64 - 1, 0], pa.decimal128(20, 0)),
    (pa.float16(), [-1.5, 2.0**-24, 65504.0, float("inf")], pa.float32()),
    (pa.float32(), [-1.5, float("inf")]),
    (pa.float64(), [0.1, -1e300]),
    *[(pa.decimal128(digits, 2), CENTS) for digits in (9, 18, 38)],
    (pa.decimal128(38, 0), [Decimal(10**38 - 1), Decimal(1 - 10**38)]),
    (pa.decimal32(9, 2), CENTS, pa.decimal128(9, 2)),
    (pa.decimal64(9, 2), CENTS, pa.decimal128(9, 2)),
    (pa.decimal64(18, 2), CENTS, pa.decimal128(18, 2)),
    (pa.decimal256(30, 2), CENTS, pa.decimal128(30, 2)),
    (pa.date32(), DATES),
    (pa.date64(), DATES, pa.date32()),
    *[(pa.timestamp(unit), TIMES, pa.timestamp("us")) for unit in UNITS],
    *[(pa.timestamp(unit, "Asia/Kolkata"), INSTANTS, INSTANT) for unit in UNITS],
    *[(pa.duration(unit), SPANS, pa.duration("us")) for unit in UNITS],
    (pa.month_day_nano_interval(), [pa.MonthDayNano([-1, 2, 3000])]),
    *[(kind, TEXTS, pa.string()) for kind in (pa.string(), pa.large_string(), pa.string_view())],
    *[(kind, BYTES, pa.binary()) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())],
    (pa.binary(2), [b"ab", b"\0\xff"], pa.binary()),
    *[
        (kind(pa.int32()), LISTS, pa.list_(pa.int32()))
        for kind in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    ],
    (pa.list_(pa.bool_(), 2), [[True, None], [False, True]], pa.list_(pa.bool_())),
    (pa.map_(pa.string(), pa.int8()), [[("a", 1), ("b", None)], []]),
    (pa.struct({"a": pa.bool_(), "b": pa.string()}), [{"a": True, "b": None}]),
    (NESTED, [[{"k": [("a", CENTS), ("b", None)]}, None, {"k": None}]]),
    *[
        (pa.dictionary(index, pa.string()), TEXTS, pa.string())
        for index in (pa.int8(), pa.uint16(), pa.int32(), pa.uint64())
    ],
    (pa.run_end_encoded(pa.int16(), pa.string()), ["a", "a", "a", "b"], pa.string()),
    (pa.run_end_encoded(pa.int64(), pa.float64()), [1.5, 1.5], pa.float64()),
]


def to_valid_table(result: object) -> Any:  # noqa: ANN401
    table = pa.table(result)
    table.validate(full=True)
    return table


def select_all(table: wholestage.ArrowStream) -> wholestage.Table:
    return wholestage.sql("SELECT * FROM t", t=table)


@pytest.mark.parametrize("sink", ["columns", "rows"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case[0]))
def test_pyarrow_types_slices_and_empty_batches(case: tuple[Any, ...], sink: str) -> None:
    kind, values, *rest = case
    with_nulls = pa.array([*values, None] * 50, kind)
    chunks = [
        pa.array(values, kind),
        with_nulls[:0],
        with_nulls,
        with_nulls[11:-3],
        with_nulls[3:4],
    ]
    table = pa.table({"c": pa.chunked_array(chunks)})
    result = to_valid_table(
        wholestage.Engine({"wholestage.sink": sink}).sql("SELECT * FROM t", t=table)
    )
    assert result["c"].type == (rest[0] if rest else kind)
    assert result.to_pylist() == table.to_pylist()


@pytest.mark.parametrize("width", [1, 4, 8, 16, 64])
def test_long_bitmaps_from_any_bit(width: int) -> None:
    rows = range(20_000)
    numbers = pa.array(None if i * i % 7 == 2 else i for i in rows)
    booleans = pa.array(None if i % 11 == 3 else i % 3 == 0 for i in rows)
    unsliced = pa.table({"n": numbers, "b": booleans, "s": numbers.cast(pa.string())})
    slices = [(0, 4096), (1, 4097), (7, 4095), (64, 8200), (13, 19_000), (3, 65), (9, 7)]
    table = pa.concat_tables(unsliced.slice(start, length) for start, length in slices)
    engine = wholestage.Engine(
        {"wholestage.vectorWidth": str(width), "wholestage.batchRows": "30000"}
    )
    assert to_valid_table(engine.sql("SELECT * FROM t", t=table)).equals(table)
    kept = to_valid_table(engine.sql("SELECT * FROM t WHERE b", t=table))
    assert kept.equals(table.filter(table["b"]))


def test_a_sliced_struct_hides_the_fields_of_its_nulls() -> None:
    mask = pa.array([False, True, False, True])
    structs = pa.StructArray.from_arrays([pa.array([9, 1, 2, 3, 0])[1:]], ["a"], mask=mask)
    result = wholestage.sql("SELECT 6 div s.a AS n FROM t", t=pa.table({"s": structs[1:]}))
    assert to_valid_table(result)["n"].to_pylist() == [None, 2, None]


def test_list_views_out_of_order_and_dictionaries_of_nested_values() -> None:
    views = pa.ListViewArray.from_arrays([3, 0, 1], [2, 3, 3], ["a", "b", None, "d", "e"])
    picked = pa.DictionaryArray.from_arrays([2, None, 1], pa.array([[1], None, [2, 3]]))
    table = pa.table({"views": views, "picked": picked})
    assert to_valid_table(select_all(table)).to_pylist() == table.to_pylist()


def test_a_long_array_is_read_whole_and_in_order() -> None:
    numbers = pa.array(range(300_000))
    texts = numbers.cast(pa.string())
    lists = pa.ListArray.from_arrays(range(300_001), texts)
    table = pa.table({"n": numbers, "s": texts, "l": lists})
    assert to_valid_table(select_all(table.append_column("d", texts.dictionary_encode()))).equals(
        table.append_column("d", texts)
    )


def test_a_selective_filter_keeps_every_type() -> None:
    columns = {
        f"c{n}": pa.array(([*case[1], None] * 500)[:1000], case[0]) for n, case in enumerate(CASES)
    }
    table = pa.table({"n": range(1000), **columns})
    result = to_valid_table(wholestage.sql("SELECT * FROM t WHERE n % 97 = 0", t=table))
    assert result.to_pylist() == table.to_pylist()[::97]


def test_a_table_with_no_rows_keeps_its_schema() -> None:
    empty = pa.schema({"n": pa.int8(), "c": NESTED}).empty_table()
    assert to_valid_table(select_all(empty)).equals(empty)


def create_unchecked_decimals(digits: int, last: int) -> Any:
    """The last value exceeds the precision `digits`."""
    return pa.array([*range(20), last], pa.decimal128(38, 0)).view(pa.decimal128(digits, 0))


@pytest.mark.parametrize(
    ("column", "error_class", "arrow_type"),
    [
        (pa.array([time(1)]), "UNSUPPORTED_ARROWTYPE", "ttu"),
        (pa.array([[time(1)]]), "UNSUPPORTED_ARROWTYPE", "ttu"),
        (pa.array([1], pa.decimal256(39, 0)), "UNSUPPORTED_ARROWTYPE", "d:39,0,256"),
        (
            pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
            "UNSUPPORTED_ARROWTYPE",
            "+us:0",
        ),
        (pa.array([1001], pa.timestamp("ns")), "ARROW_VALUE_NOT_REPRESENTABLE", "tsn:"),
        (create_unchecked_decimals(9, 2**31), "ARROW_VALUE_NOT_REPRESENTABLE", "d:9,0"),
        (create_unchecked_decimals(18, -(2**63) - 1), "ARROW_VALUE_NOT_REPRESENTABLE", "d:18,0"),
        (pa.array([2**62], pa.duration("s")), "ARROW_VALUE_NOT_REPRESENTABLE", "tDs"),
        (
            pa.DictionaryArray.from_arrays([1], ["a"], safe=False),
            "MALFORMED_ARROW_ARRAY",
            "l",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_column(column: object, error_class: str, arrow_type: str) -> None:
    with pytest.raises(wholestage.ArgumentError) as caught:
        select_all(pa.table({"culprit": column}))
    assert caught.value.error_class == error_class
    assert f'`culprit`, of Arrow type "{arrow_type}"' in caught.value.message


def test_polars_as_producer_and_consumer() -> None:
    columns = [
        (pl.Null, [None]),
        (pl.Boolean, [True]),
        *[(kind, [-7]) for kind in (pl.Int8, pl.Int16, pl.Int32, pl.Int64)],
        *[(kind, [200]) for kind in (pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)],
        *[(kind, [1.5]) for kind in (pl.Float32, pl.Float64)],
        *[(pl.Decimal(digits, 2), CENTS) for digits in (9, 18, 38)],
        *[(kind, TEXTS) for kind in (pl.String, pl.Categorical, pl.Enum(TEXTS))],
        (pl.Binary, BYTES),
        (pl.Date, DATES),
        *[(pl.Datetime(unit), TIMES) for unit in UNITS[1:]],
        (pl.Datetime("ns", "UTC"), INSTANTS),
        *[(pl.Duration(unit), SPANS) for unit in UNITS[1:]],
        (pl.List(pl.Int64), LISTS),
        (pl.List(pl.String), [TEXTS]),
        (pl.Array(pl.Int8, 2), [[1, None]]),
        (pl.Struct({"a": pl.String, "b": pl.List(pl.Int8)}), [{"a": "x", "b": [1]}]),
    ]
    frame = pl.DataFrame(
        pl.Series(f"c{index}", ([*values, None] * 20)[:40], kind)
        for index, (kind, values) in enumerate(columns)
    )
    for part in (
        frame,
        frame.slice(3, 20),
        pl.concat([frame[1:], frame], rechunk=False),
        frame[:0],
    ):
        result = select_all(part)
        to_valid_table(result)
        assert pl.DataFrame(result).rows() == part.rows()


def test_duckdb_as_producer_and_consumer() -> None:
    expressions = [
        "i % 2 = 0",
        *[f"i::{kind}" for kind in ("tinyint", "smallint", "int", "bigint", "hugeint")],
        *[f"i::{kind}" for kind in ("utinyint", "usmallint", "uinteger", "ubigint")],
        *[f"(i / 4)::{kind}" for kind in ("float", "double", "decimal(4,2)", "decimal(30,2)")],
        "repeat('é', i)",
        "encode(repeat('x', i))",
        "'b'::ENUM('a', 'b')",
        "DATE '2024-01-31' + i::int",
        *[f"'2024-01-31 01:02:03'::timestamp{unit}" for unit in ("", "_s", "_ms", "_ns", "tz")],
        "to_months(i::int) + to_days(1) + to_microseconds(i)",
        "[i, NULL]",
        "{'a': i, 'b': [{'c': 'x'}]}",
        "MAP {'k': i}",
    ]
    database = duckdb.connect()
    columns = [f"CASE WHEN i % 3 > 0 THEN {sql} END AS c{n}" for n, sql in enumerate(expressions)]
    database.execute(f"CREATE TABLE source AS SELECT {', '.join(columns)} FROM range(50) t(i)")
    result = select_all(database.table("source"))
    assert to_valid_table(result).num_rows == 50
    assert database.sql("FROM result EXCEPT ALL FROM source").fetchall() == []


EVERY_TYPE = """SELECT id > 0 AS b, tinyint(id) AS i8, float(id) AS f, id * 0.5 AS wide,
    CAST(id AS decimal(5, 2)) AS narrow, DATE'2024-01-31' + int(id) AS d, 'n' || id AS s,
    TIMESTAMP_NTZ'2024-01-31 01:02:03' AS t, INTERVAL '1' DAY * id AS span,
    array(id, NULL) AS a, named_struct('x', id) AS r FROM range(1, 2)"""
EVERY_VALUE = (
    *(True, 1, 1.0, Decimal("0.5"), Decimal("1.00"), date(2024, 2, 1), "n1"),
    *(datetime(2024, 1, 31, 1, 2, 3), timedelta(days=1), [1, None], {"x": 1}),
)


def test_each_consumer_reads_generated_columns() -> None:
    result = wholestage.sql(EVERY_TYPE)
    assert tuple(to_valid_table(result).to_pylist()[0].values()) == EVERY_VALUE
    assert pl.DataFrame(result).rows() == [EVERY_VALUE]
    assert duckdb.sql("FROM result").fetchall() == [EVERY_VALUE]
    running = wholestage.stream(EVERY_TYPE)
    assert duckdb.from_arrow(running).fetchall() == [EVERY_VALUE]


def test_month_intervals_go_out_and_come_back() -> None:
    months = wholestage.sql("SELECT make_ym_interval(1, int(id)) AS m FROM range(2, 3)")
    assert duckdb.sql("SELECT m::varchar FROM months").fetchall() == [("1 year 2 months",)]
    again = wholestage.sql("SELECT string(m) AS s FROM months", months=months)
    assert to_valid_table(again)["s"].to_pylist() == ["INTERVAL '1-2' YEAR TO MONTH"]


def test_beside_gandivas_own_llvm() -> None:
    gandiva = pytest.importorskip("pyarrow.gandiva")
    batch = pa.record_batch({"x": [1, 2, None]})
    builder = gandiva.TreeExprBuilder()
    x = builder.make_field(batch.schema.field("x"))
    for operator, function in (("+", "add"), ("*", "multiply")):
        call = builder.make_function(function, [x, x], pa.int64())
        expression = builder.make_expression(call, pa.field("y", pa.int64()))
        projector = gandiva.make_projector(batch.schema, [expression], pa.default_memory_pool())
        ours = to_valid_table(wholestage.sql(f"SELECT x {operator} x AS y FROM t", t=batch))
        assert ours["y"].to_pylist() == projector.evaluate(batch)[0].to_pylist()
