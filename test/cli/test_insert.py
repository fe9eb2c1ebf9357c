"""INSERT OVERWRITE DIRECTORY, and the random streams of a script's statements."""

import gzip
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ENDLESS, PROGRAM, get_error, get_output, list_files, needs_arrow


def insert(options, query, file_format="csv"):
    get_output(f"INSERT OVERWRITE DIRECTORY 'out' USING {file_format} {options} {query}")
    (part,) = Path("out").glob("part-*")
    return part.read_bytes()


@needs_arrow
def test_a_script_writes_several_directories():
    script = """
        INSERT OVERWRITE DIRECTORY :root || '/a' USING json SELECT 1 AS x;
        INSERT OVERWRITE LOCAL DIRECTORY :root '/b' USING csv PARTITIONED BY (k)
            SELECT id, id % 2 AS k FROM range(3);
        WITH t AS (SELECT 5 AS y)
        INSERT OVERWRITE DIRECTORY USING csv OPTIONS (path 'data/c') SELECT y FROM t;
        SELECT * FROM json.`data/a`, csv.`data/c`"""
    assert get_output("--param", "root=data", script) == "x,_c0\n1,5\n"
    assert [name for name in list_files() if Path(name).is_file()] == [
        "data/a/_SUCCESS",
        "data/a/part-00000.json",
        "data/b/_SUCCESS",
        "data/b/k=0/part-00000.csv",
        "data/b/k=1/part-00000.csv",
        "data/c/_SUCCESS",
        "data/c/part-00000.csv",
    ]


@pytest.mark.parametrize("file_format", ["csv", "json", "jsonl", "text", "unsaferow"])
def test_a_directory_of_any_format_can_be_replaced(file_format):
    insert("", "SELECT 'first'", file_format)
    assert b"second" in insert("", "SELECT 'second'", file_format)
    assert len(list_files()) == 3


@pytest.mark.parametrize("prefix", ["file:", "file://", "file://localhost"])
def test_a_file_uri_names_a_local_path(prefix):
    get_output(f"INSERT OVERWRITE DIRECTORY '{prefix}{Path.cwd()}/out' USING csv SELECT 1")
    get_output("-o", f"{prefix}{Path.cwd()}/single.csv", "SELECT 1")
    assert list_files() == ["out", "out/_SUCCESS", "out/part-00000.csv", "single.csv"]


def test_a_uri_of_another_file_system_is_refused():
    message = get_error("INSERT OVERWRITE DIRECTORY 'other://bucket/out' USING csv SELECT 1")
    assert "only the local file system" in message and list_files() == []


def test_a_compressed_file_has_its_header():
    written = insert("OPTIONS (header true, sep '|', compression 'gzip')", "SELECT 1 `a|b`, 2 c")
    assert gzip.decompress(written) == b'"a|b"|c\n1|2\n'


@needs_arrow
def test_a_directory_can_be_replaced_by_a_query_that_reads_it():
    insert("", "SELECT 20 AS n", "json")
    assert insert("", "SELECT n + 1 AS n FROM json.`out`", "json") == b'{"n":21}\n'


@pytest.mark.parametrize(
    ("rest", "error_class"),
    [
        ("USING csv SELECT 1 DIV (id - 90000) FROM range(100000)", "DIVIDE_BY_ZERO"),
        ("USING csv SELECT array(1)", "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE"),
        ("USING json SELECT 1 AS a, 2 AS A", "COLUMN_ALREADY_EXISTS"),
        ("USING csv OPTIONS (maxRecordsPerFile 5) SELECT 1", "maxRecordsPerFile"),
        ("USING parquet OPTIONS (sep ';') SELECT 1", "UNSUPPORTED_FEATURE"),
        ("USING csv OPTIONS (path 'other') SELECT 1", "path once"),
        ("USING orc SELECT 1", "DATA_SOURCE_NOT_FOUND"),
        ("STORED AS TEXTFILE SELECT 1", "UNSUPPORTED_FEATURE"),
    ],
)
def test_a_failure_leaves_what_was_there(rest, error_class):
    insert("", "SELECT 1")
    assert error_class in get_error(f"INSERT OVERWRITE DIRECTORY 'out' {rest}")
    assert list_files() == ["out", "out/_SUCCESS", "out/part-00000.csv"]
    assert Path("out/part-00000.csv").read_text() == "1\n"


@pytest.mark.parametrize("path", ["out", ".", ""])
def test_a_directory_of_other_files_is_not_replaced(path):
    Path("out").mkdir()
    Path("out/notes.txt").touch()
    get_error(f"INSERT OVERWRITE DIRECTORY '{path}' USING csv SELECT 1")
    assert list_files() == ["out", "out/notes.txt"]


def test_an_error_points_into_the_query():
    lines = get_error(
        "SELECT 1;\nINSERT OVERWRITE DIRECTORY 'é'\nUSING csv SELECT nope"
    ).splitlines()
    assert lines[0].endswith("(line 3)")
    assert lines[1][lines[2].index("^") :] == "nope"


def test_a_signal_removes_the_staged_directory():
    command = [PROGRAM, f"INSERT OVERWRITE DIRECTORY 'out' USING csv {ENDLESS}"]
    with subprocess.Popen(command) as process:
        deadline = time.monotonic() + 60
        while not list_files() and time.monotonic() < deadline:
            time.sleep(0.01)
        process.terminate()
    assert (process.returncode, list_files()) == (-signal.SIGTERM, [])


def select_uuids(script):
    return [line for line in get_output("--seed", "7", script).split() if len(line) == 36]


def test_each_statement_has_its_own_random_streams():
    script = """
        INSERT OVERWRITE DIRECTORY 'a' USING csv SELECT uuid();
        CACHE TABLE b AS SELECT uuid();
        SELECT uuid(); SELECT uuid(); TABLE b; SELECT * FROM csv.`a`"""
    assert len(set(select_uuids(script))) == 4
    assert select_uuids(script) == select_uuids(script)


def test_only_a_random_query_advances_the_seed():
    script = """
        CREATE TEMPORARY VIEW v AS SELECT uuid(); DESCRIBE v; SELECT 1;
        TABLE v; SET wholestage.seed = 7; TABLE v"""
    assert select_uuids(script) == select_uuids("SELECT uuid()") * 2
