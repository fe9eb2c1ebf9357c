"""What only happens on a terminal."""

import re
import time

import pytest
from conftest import ENDLESS, Terminal, get_output, list_files

UP, DOWN, CTRL_C = "\x1b[A", "\x1b[B", "\x03"


def enter(terminal: Terminal, keys: str, reply: str = "Time: ") -> str:
    """Types at the next prompt, and returns the output up to the end of `reply`."""
    terminal.expect("wholestage> ")
    terminal.type(keys)
    return terminal.expect(reply)


def test_the_default_is_a_table(terminal: Terminal) -> None:
    terminal.start("SELECT 42 AS n")
    terminal.expect("|42 |")
    assert terminal.process.wait() == 0


def test_csv_cannot_control_the_terminal(terminal: Terminal) -> None:
    terminal.start("--format", "csv", r"SELECT '\u001b[2J' AS s")
    assert "\x1b" not in terminal.expect(r"\u001B[2J")


def test_binary_output_is_refused(terminal: Terminal) -> None:
    terminal.start("--format", "unsaferow", "SELECT 1")
    terminal.expect("not for a terminal")
    assert terminal.process.wait() == 2


def test_the_prompt_keeps_its_session_and_history(terminal: Terminal) -> None:
    terminal.start()
    for keys, reply in [
        ("CREATE TEMPORARY VIEW v AS SELECT 6 AS n;\n", "\n"),
        ("SELECT nope;\n", "[UNRESOLVED_COLUMN"),
        ("SELECT n * 7 AS m\nFROM v;\n", "|42 |"),
        ("\x10\n", "|42 |"),  # Ctrl-P
    ]:
        terminal.expect("wholestage> ")
        terminal.type(keys)
        terminal.expect(reply)
    terminal.type("exit\n")
    assert terminal.process.wait(60) == 0


def test_ctrl_c_cancels_the_query_and_not_the_prompt(terminal: Terminal) -> None:
    terminal.start()
    terminal.expect("wholestage> ")
    terminal.type(f"{ENDLESS};\n")
    assert "rows/s" in terminal.expect(" left")
    terminal.type("\x03")
    terminal.expect("Cancelled.")
    terminal.expect("wholestage> ")
    terminal.type("SELECT 6 * 7 AS m;\n")
    terminal.expect("|42 |")


def test_ctrl_c_cancels_an_insert_and_an_analysis(terminal: Terminal) -> None:
    terminal.start()
    for prefix in ("INSERT OVERWRITE DIRECTORY 'out' USING csv", "EXPLAIN ANALYZE"):
        enter(terminal, f"{prefix} {ENDLESS};\n", "rows/s")
        terminal.type(CTRL_C)
        terminal.expect("Cancelled.")
    assert list_files() == [".wholestage_history"]


def test_ctrl_c_cancels_cache_table(terminal: Terminal) -> None:
    terminal.start()
    enter(
        terminal, f"SELECT 1; CACHE TABLE t AS SELECT count(*) FROM ({ENDLESS}) WHERE rand() < 1;\n"
    )
    time.sleep(0.3)  # a load prints nothing to wait for
    terminal.type(CTRL_C)
    terminal.expect("Cancelled.")
    assert "|42 |" in enter(terminal, "SELECT 6 * 7 AS m;\n")


def test_the_lines_of_a_statement_are_edited_as_one(terminal: Terminal) -> None:
    terminal.start()
    assert "|102|" in enter(terminal, f"SELECT\n10\n+ 2 AS n;{UP}0\n")
    assert "|120|" in enter(terminal, f"{UP}{UP}{DOWN}0\n")


def test_ctrl_c_discards_every_line(terminal: Terminal) -> None:
    terminal.start()
    enter(terminal, "SELECT nope\n+ more", "more")
    terminal.type(CTRL_C)
    assert "|7  |" in enter(terminal, "SELECT 7 AS n;\n")


def test_tab_completes(terminal: Terminal) -> None:
    get_output("-o", "data/visits.csv", "SELECT 41 AS `page views`")
    terminal.start()
    enter(terminal, "CREATE TEMPORARY VIEW shipments AS SELECT 6 AS weight_kg;\n")
    for keys, expected in [
        ("sel\t levens\t('ab', 'b') AS n;\n", "|1  |"),
        ("SELECT weig\t * 7 AS n FROM shipm\t;\n", "|42 |"),
        ("SELECT * FROM read_files('da\tvi\t') WHERE pag\t = 41;\n", "|41 "),
        ("SET spark.sql.an\t;\n", "|true |"),
        ("SELECT\n\t3 AS n;\n", "|3  |"),
    ]:
        assert expected in enter(terminal, keys)
    assert "array_contains" in enter(terminal, "SELECT array_co\t", "array_contains")


def test_help(terminal: Terminal) -> None:
    terminal.start()
    assert "EXPLAIN ANALYZE" in enter(terminal, "help\n", "discard the statement")
    assert "Signature: abs(" in enter(terminal, ".help abs\n")


def count_table_rows(text: str) -> int:
    return len(re.findall(r"^\|", text, re.MULTILINE)) - 1


def test_the_number_of_rows_shown(terminal: Terminal) -> None:
    terminal.start()
    assert count_table_rows(enter(terminal, "SELECT * FROM range(99);\n")) == 20
    assert count_table_rows(enter(terminal, "SELECT * FROM range(99) LIMIT 30;\n")) == 30
    assert "zip_with" in enter(terminal, "SHOW FUNCTIONS;\n")
    enter(terminal, "rows 45\n", "\n")
    assert count_table_rows(enter(terminal, "SELECT * FROM range(99);\n")) == 45


@pytest.mark.parametrize(("width", "last_line"), [(40, "+-"), (20, "only showing 2 of 3")])
def test_a_table_fits_the_width(terminal: Terminal, width: int, last_line: str) -> None:
    terminal.start("SELECT 1 AS a, repeat('x', 90) AS b, repeat('日', 50) AS c", width=width)
    lines = (terminal.expect("...") + terminal.expect("|\r\n")).splitlines()
    assert all(len(line) + line.count("日") in (width - 1, width) for line in lines)
    terminal.expect(last_line)


def test_the_progress_bar_covers_files_and_stages(terminal: Terminal) -> None:
    get_output("-o", "ids.csv", "SELECT id FROM range(200000)")
    work = "max(sha2(repeat(string(id), 9000), 256))"
    terminal.start(f"SELECT id % 7, {work} FROM read_files('ids.csv') GROUP BY 1 ORDER BY 2")
    assert re.search(r"\] +\d+%", terminal.expect(" left"))
