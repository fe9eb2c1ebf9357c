"""Files appear whole or not at all, and parts add up."""

import gzip
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ENDLESS, PROGRAM, get_error, get_output, list_files, needs_arrow, run

FAILS_LATE = "SELECT 1 DIV (id - 300000) AS x FROM range(400000)"
SEEDED = "SELECT id, rand(1) AS r, uuid(2) AS u FROM range(0, 20011, 1, 3) WHERE id % 5 > 0"
NAMES = [
    "out.csv",
    "out.unsaferow",
    *(pytest.param(f"out.{x}", marks=needs_arrow) for x in ("arrow", "parquet")),
]


def test_the_extension_chooses_the_format() -> None:
    get_output("-o", "out.jsonl", "SELECT 1 AS a")
    assert Path("out.jsonl").read_text() == '{"a":1}\n'
    assert list_files() == ["out.jsonl"]


def test_replacing_takes_overwrite() -> None:
    Path("out.csv").write_text("old")
    assert "--overwrite" in get_error("-o", "out.csv", "SELECT 1 AS a")
    assert Path("out.csv").read_text() == "old"
    get_output("-o", "out.csv", "--overwrite", "SELECT 1 AS a")
    assert Path("out.csv").read_text() == "a\n1\n"


@pytest.mark.parametrize("parts", [[], ["--parts", "3"]])
@pytest.mark.parametrize("name", NAMES)
def test_an_error_leaves_what_was_there(name: str, parts: list[str]) -> None:
    Path(name).write_text("old")
    message = get_error("-o", name, "--overwrite", *parts, FAILS_LATE)
    assert message.startswith("[DIVIDE_BY_ZERO]") and message.endswith("^\n")
    assert list_files() == [name] and Path(name).read_text() == "old"


@pytest.mark.parametrize("name", NAMES)
def test_a_failed_write_leaves_nothing(name: str) -> None:
    def allow_small_files() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    result = run(
        "-o", name, "SELECT rand(1) AS r FROM range(3000000)", preexec_fn=allow_small_files
    )
    assert result.returncode == 1 and f"{name}: File too large" in result.stderr.decode()
    assert list_files() == []


def test_a_full_device_is_reported() -> None:
    assert "No space left" in get_error("-o", "/dev/full", "SELECT 1")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("name", NAMES)
def test_a_signal_leaves_nothing(name: str, number: signal.Signals) -> None:
    with subprocess.Popen([PROGRAM, "-o", name, ENDLESS]) as process:
        while not list_files() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == -number
    assert list_files() == []


def test_o_takes_one_result() -> None:
    assert "one result" in get_error("-o", "out.csv", "SELECT 1; SELECT 2")
    assert list_files() == []


@pytest.mark.parametrize(
    "sql",
    [SEEDED, "SELECT id FROM range(3)", SEEDED + " LIMIT 9000", "SELECT count(*) FROM range(99)"],
)
def test_parts_hold_the_rows_of_the_single_file(sql: str) -> None:
    get_output("--format", "jsonl", "--parts", "7", "-o", "out", sql)
    assert list_files() == ["out", *(f"out/part-0000{part}.jsonl" for part in range(7))]
    assert "".join(Path(part).read_text() for part in list_files()[1:]) == get_output(
        "--format", "jsonl", sql
    )


def test_separate_runs_make_the_same_parts() -> None:
    sql = "SELECT id, rand() AS r FROM range(10000)"
    get_output("--seed", "1", "--parts", "3", "-o", "together", sql)
    for part in "012":
        get_output("--seed", "1", "--parts", "3", "--part", part, "-o", "apart", sql)
        name = f"part-0000{part}.csv"
        assert Path("apart", name).read_text() == Path("together", name).read_text()


@pytest.mark.parametrize("select", ["count(*)", "rand()", "now()", "id FROM range(9) LIMIT 5 --"])
def test_part_refuses_what_would_not_add_up(select: str) -> None:
    message = get_error(
        "--parts", "2", "--part", "0", "-o", "out", f"SELECT {select} FROM range(9)"
    )
    assert "would not add up" in message and list_files() == []


def test_parent_directories_are_created_and_removed_on_failure():
    get_error("-o", "a/b/out.csv", FAILS_LATE)
    get_error("-o", "a/b/out", "--parts", "1", "--part", "0", FAILS_LATE)
    assert list_files() == []
    get_output("-o", "a/b/out.csv", "SELECT 1")
    assert list_files() == ["a", "a/b", "a/b/out.csv"]


@pytest.mark.parametrize("number", [signal.SIGQUIT, signal.SIGXCPU, signal.SIGUSR1])
def test_other_terminating_signals_leave_nothing(number):
    def disable_core_dumps():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(number, signal.SIG_DFL)

    command = [PROGRAM, "--parts", "2", "-o", "out", ENDLESS]
    with subprocess.Popen(command, preexec_fn=disable_core_dumps) as process:
        while not list_files() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == -number
    assert list_files() == []


@pytest.mark.parametrize("sql", [SEEDED, "SELECT 1 AS a WHERE false"])
def test_gzip_output_decompresses_to_the_plain_text(sql):
    get_output("-o", "out.csv.gz", sql)
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == get_output(sql)


def test_parts_take_the_extension_of_the_codec():
    pa = pytest.importorskip("pyarrow")
    get_output("-o", "out", "--parts", "1", "--format", "jsonl", "--codec", "zstd", SEEDED)
    text = pa.input_stream("out/part-00000.jsonl.zst").read().decode()
    assert text == get_output("--format", "jsonl", SEEDED)


@pytest.mark.parametrize("row_count", [0, 3, 40_000])
def test_parts_spread_the_rows_of_a_file_evenly(row_count):
    get_output("-o", "in.csv", f"SELECT id, lpad(id, 30, '0') AS s FROM range({row_count})")
    get_output(
        "--parts", "7", "-o", "out", "SELECT * FROM read_files('in.csv', inferSchema => false)"
    )
    parts = [path.read_text().splitlines() for path in sorted(Path("out").glob("part-*"))]
    assert [part[0] for part in parts] == ["id,s"] * 7
    assert [row for part in parts for row in part[1:]] == Path("in.csv").read_text().split()[1:]
    assert max(map(len, parts)) - min(map(len, parts)) <= 1
