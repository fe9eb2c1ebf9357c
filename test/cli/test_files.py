"""Files that wholestage writes and reads back, and damaged ones."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, get_error, get_output, needs_arrow

SQL = """SELECT id, IF(id % 3 = 0, NULL, 'n' || id) AS name, CAST(id / 7 AS decimal(30, 4)) AS d,
                map(id, array(named_struct('m', make_ym_interval(0, CAST(id AS int))))) AS nested
         FROM range(40000)"""
SCHEMA = (
    "id bigint, name string, d decimal(30, 4), "
    "nested map<bigint, array<struct<m: interval year to month>>>"
)
FORMATS = ["unsaferow", *(pytest.param(name, marks=needs_arrow) for name in ("arrow", "parquet"))]


def get_read_arguments(kind: str, path: str) -> list[str]:
    return ["--schema", SCHEMA, f"SELECT * FROM {kind}.`{path}`"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_reads_back(kind: str) -> None:
    get_output("-o", f"data.{kind}", SQL)
    assert get_output(*get_read_arguments(kind, f"data.{kind}")) == get_output(SQL)


@pytest.mark.parametrize("path", ["parts", "parts/part-*"])
@pytest.mark.parametrize("kind", FORMATS)
def test_a_directory_reads_back_in_order(kind: str, path: str) -> None:
    get_output("-o", "parts", "--parts", "12", "--format", kind, SQL)
    Path("parts/_SUCCESS").touch()
    Path("parts/.part-00000.crc").write_text("checksum")
    assert get_output(*get_read_arguments(kind, path)) == get_output(SQL)


@pytest.mark.parametrize("kind", FORMATS)
def test_an_empty_result_reads_back(kind: str) -> None:
    get_output("-o", f"data.{kind}", f"{SQL} WHERE id < 0")
    assert get_output(*get_read_arguments(kind, f"data.{kind}")) == "id,name,d,nested\n"


@pytest.mark.parametrize("kind", FORMATS)
def test_a_bad_file_is_named(kind: str) -> None:
    get_output("-o", "cut", "--format", kind, SQL)
    os.truncate("cut", os.path.getsize("cut") // 2 + 1)
    Path("foreign").write_text("id,name\n1,Ann\n")
    for name in ("cut", "foreign"):
        assert get_error(*get_read_arguments(kind, name)).startswith(
            f"[FAILED_READ_FILE] Cannot read {name}"
        )
    assert get_error(*get_read_arguments(kind, "absent")).startswith("[PATH_NOT_FOUND]")


def test_unsaferow_needs_the_right_schema() -> None:
    get_output("-o", "data.unsaferow", "SELECT id FROM range(3)")
    assert "--schema" in get_error("SELECT * FROM unsaferow.`data.unsaferow`")
    assert "data.unsaferow" in get_error(*get_read_arguments("unsaferow", "data.unsaferow"))


def test_other_formats_are_refused_by_name() -> None:
    assert "orc" in get_error("SELECT * FROM orc.`data`")


@needs_arrow
@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_a_file_is_opened_by_one_statement_after_another(kind: str) -> None:
    get_output("-o", f"a.{kind}", "SELECT id FROM range(3)")
    query = f"SELECT sum(id) AS total FROM {kind}.`a.{kind}`"
    assert "Input [id]" in get_output(f"EXPLAIN {query}")
    assert get_output(f"CREATE TEMPORARY VIEW v AS {query}; SELECT * FROM v") == "total\n3\n"


@needs_arrow
def test_parts_must_have_the_same_columns() -> None:
    get_output("-o", "a.parquet", "SELECT 1 AS x")
    get_output("-o", "b.parquet", "SELECT 'one' AS x")
    assert "b.parquet" in get_error("SELECT * FROM parquet.`*.parquet`")


@needs_arrow
@pytest.mark.parametrize("select", ["make_interval(1) AS i", "map() AS m", "1 AS a, 2 AS A"])
def test_what_parquet_cannot_hold_is_refused(select: str) -> None:
    assert "Parquet cannot hold" in get_error("-o", "data.parquet", f"SELECT {select}")


def measure_peak_kibibytes(*arguments: str) -> int:
    process = subprocess.Popen([PROGRAM, "--threads", "2", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss


@needs_arrow
@pytest.mark.parametrize("kind", ["csv", "arrow", "parquet"])
def test_memory_does_not_grow_with_the_rows(kind: str) -> None:
    sql = "SELECT id, id % 7 AS day FROM range({})"
    few, many = (
        measure_peak_kibibytes("--threads=2", "--format", kind, sql.format(n))
        for n in (10**7, 10**8)
    )
    assert many < few * 1.15


@needs_arrow
@pytest.mark.parametrize("kind", ["arrow", "parquet"])
def test_memory_does_not_grow_with_the_file(kind):
    def measure(row_count):
        sql = f"SELECT xxhash64(id) AS x FROM range({row_count})"
        get_output("-o", f"t.{kind}", "--overwrite", sql)
        # LLVM's pages become resident only if a stage is optimized.
        return measure_peak_kibibytes(
            "--conf=wholestage.optimize=true", f"SELECT max(x) FROM {kind}.`t.{kind}`"
        )

    assert measure(10**7) < measure(10**6) * 1.2
