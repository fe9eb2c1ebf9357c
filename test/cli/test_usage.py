"""Options, text formats, scripts and error messages."""

import json
import re
import struct
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, get_error, get_output, run


def test_a_pipe_gets_every_row_as_csv() -> None:
    assert get_output("SELECT id FROM range(30)").split() == ["id", *map(str, range(30))]


def test_csv_quotes_its_header() -> None:
    assert get_output('SELECT 1 AS `a,b`, 2 AS `c"d` WHERE false') == '"a,b","c""d"\n'


def test_jsonl() -> None:
    lines = get_output("--format", "jsonl", "SELECT id, array(id) AS a FROM range(2)").splitlines()
    assert list(map(json.loads, lines)) == [{"id": 0, "a": [0]}, {"id": 1, "a": [1]}]


def test_unsaferow_puts_a_length_before_each_row() -> None:
    rows = [struct.pack(">i", 16) + struct.pack("<qq", 0, value) for value in (5, 6)]
    assert run("--format", "unsaferow", "SELECT id FROM range(5, 7)").stdout == b"".join(rows)


def test_a_table_stops_after_its_rows() -> None:
    shown = get_output("--format", "table", "SELECT id FROM range(9000000000000000000)")
    assert shown.endswith("|19 |\n+---+\nonly showing top 20 rows\n")
    assert "only" not in get_output("--format", "table", "SELECT id FROM range(20)")


def test_a_table_counts_wide_characters_twice_and_escapes_controls() -> None:
    shown = get_output("--format", "table", r"SELECT '日本語' AS a, 'x\n\u001b' AS b")
    assert shown.splitlines()[1:4:2] == ["|a     |b        |", r"|日本語|x\n\u001B|"]


def test_explain_is_plain_text() -> None:
    assert "\ndefine " in get_output("EXPLAIN CODEGEN SELECT id + 1 FROM range(10)")


@pytest.mark.parametrize("sink", ["columns", "rows", "csv", "jsonl"])
def test_bench(sink: str) -> None:
    sql = "SELECT id * 2 FROM range(10000) WHERE id % 2 = 0"
    measurements = json.loads(get_output("bench", "--json", "--sink", sink, "--threads", "1", sql))
    assert list(measurements)[:4] == ["rows", "compile_ms", "run_ms", "total_ms"]
    assert (
        measurements["rows"] == 10000
        and measurements["compile_ms"] > 0
        and measurements["run_ms"] > 0
    )


def test_version() -> None:
    assert re.fullmatch(r"wholestage \d+\.\d+\.\d+\n", get_output("--version"))


def find_options(text):
    return set(re.findall(r"--[a-z][a-z-]+", text.replace("\\-", "-")))


def test_the_help_the_man_page_and_the_manual_have_the_same_options():
    source = (ROOT / "tools/cli/options.c").read_text()
    accepted = {f"--{name}" for name in re.findall(r'\{"([a-z-]+)", \w+_argument', source)}
    assert find_options(get_output("--help")) == accepted
    assert find_options((ROOT / "tools/cli/wholestage.1").read_text()) == accepted
    assert find_options((ROOT / "docs/command-line.md").read_text()) == accepted


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--frobnicate", "unknown option '--frobnicate'"),
        ("--format xml", "--format takes"),
        ("--format", "--format needs a value"),
        ("--threads many", "many"),
        ("--seed x1", "x1"),
        ("--now teatime", "teatime"),
        ("--conf spark.sql.ansi.enabled", "NAME=VALUE"),
        ("--conf spark.sql.ansi.enabled=maybe", "maybe"),
        ("-f query.sql", "not both"),
        ("FROM", "in quotes"),
        ("--parts 2", "needs -o"),
        ("--part 1", "needs --parts"),
        ("--parts 2 --part 2", "counts from 0"),
        ("-o data.csv.xz", "cannot write .xz"),
        ("-o data.parquet.gz", "cannot write .parquet.gz"),
        ("-o data.csv.gz --codec zstd", "contradicts"),
        ("--partition-by a", "needs -o"),
        ("-o data.csv --codec zstd", "csv has no codec"),
        ("--json", "belong to wholestage bench"),
    ],
)
def test_wrong_usage(arguments: str, message: str) -> None:
    assert message in get_error("SELECT 1", *arguments.split(), status=2)


def test_no_query_is_wrong_usage() -> None:
    assert "give a query" in get_error(status=2)


def test_an_error_shows_its_line_with_a_caret() -> None:
    lines = get_error(
        "SET spark.sql.ansi.enabled=true;\nSELECT '日本',\tnope\nFROM range(1)"
    ).splitlines()
    assert lines[0].startswith("[UNRESOLVED_COLUMN") and lines[0].endswith("(line 2)")
    assert lines[1:] == ["SELECT '日本', nope", " " * 15 + "^"]


def test_a_long_line_is_cut_around_the_caret() -> None:
    line, caret = get_error(f"SELECT {'1, ' * 200}nope{', 1' * 200}").splitlines()[1:]
    assert len(line) < 250 and line[caret.index("^") :].startswith("nope")


def test_a_row_that_fails() -> None:
    assert get_error("SELECT 6 DIV (id - 3) FROM range(5)").startswith("[DIVIDE_BY_ZERO] ")


def test_a_script_with_settings_views_and_parameters() -> None:
    script = """-- a comment; with a semicolon
        SET spark.sql.ansi.enabled=false;
        CREATE TEMPORARY VIEW v AS SELECT id FROM range(3);
        SELECT :who AS who, :n DIV id AS share FROM v; SELECT ';' AS s;"""
    printed = get_output("--param", "n=10", "--param", "who=Ann Lee", script)
    assert printed == "who,share\nAnn Lee,\nAnn Lee,10\nAnn Lee,5\ns\n;\n"


def test_a_parameter_with_a_leading_zero_is_a_string() -> None:
    arguments = ["--param", "zip=01234", "--param", "half=0.5", "--param", "zero=0"]
    printed = get_output(*arguments, "SELECT :zip AS z, typeof(:half) AS h, typeof(:zero) AS n")
    assert printed == 'z,h,n\n01234,"decimal(1,1)",int\n'


def test_create_table_is_told_to_use_o() -> None:
    assert "-o" in get_error("CREATE TABLE t AS SELECT 1")


def test_an_empty_script_is_an_error() -> None:
    assert get_error("-f", "-").startswith("[PARSE_EMPTY_STATEMENT]")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_script_as_editors_save_it(encoding: str, line_end: str) -> None:
    Path("q.sql").write_text("-- é\nSELECT hex('é\n') AS h\n", encoding, newline=line_end)
    assert get_output("-f", "q.sql") == "h\nC3A90A\n"


def test_a_script_in_another_encoding_is_refused() -> None:
    Path("q.sql").write_text("SELECT 'é'", "latin-1")
    assert "not UTF-8" in get_error("-f", "q.sql")


def test_a_missing_script_is_named() -> None:
    assert "absent.sql" in get_error("-f", "absent.sql")


def test_seed_and_now_make_runs_repeat() -> None:
    arguments = ("--seed", "7", "--now", "2031-02-03 04:05:06", "SELECT current_date(), rand()")
    assert get_output(*arguments) == get_output(*arguments)
    assert "\n2031-02-03," in get_output(*arguments)


def test_a_closed_pipe_ends_the_run_quietly() -> None:
    command = [PROGRAM, "SELECT id FROM range(9000000000000000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"id\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_only_spark_settings_that_cannot_change_a_result_are_ignored():
    script = "SET spark.sql.adaptive.enabled=false; SELECT 1 AS a"
    assert get_output("--conf", "spark.sql.shuffle.partitions=8", script) == "a\n1\n"
    assert "SQL_CONF_NOT_FOUND" in get_error("SET spark.sql.mapKeyDedupPolicy=LAST_WIN")


def test_set_lists_the_settings():
    listed = get_output("--seed", "5", "SET spark.sql.ansi.enabled = false; SET").splitlines()
    assert {"key,value", "spark.sql.ansi.enabled,false", "wholestage.seed,5"} <= set(listed)
    assert (
        get_output("SET spark.sql.session.timeZone")
        == "key,value\nspark.sql.session.timeZone,UTC\n"
    )


def test_max_rows():
    shown = get_output("--format", "table", "--max-rows", "25", "SELECT id FROM range(99)")
    assert shown.endswith("|24 |\n+---+\nonly showing top 25 rows\n")
