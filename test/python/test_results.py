"""Results: printing, conversion, pickling and writing files."""

import copy
import gzip
import pickle
import signal
import subprocess
import sys
import threading
import time

import pytest
import wholestage
from conftest import BUILD

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pytest.importorskip("pandas")
pytest.importorskip("polars")

needs_arrow = pytest.mark.skipif(
    not (BUILD / "wholestage-arrow.so").exists(), reason="the build lacks Arrow C++"
)
ENDLESS = "SELECT id FROM range(9000000000000000000) WHERE xxhash64(id) = 1"


@pytest.fixture
def session():
    return wholestage.Session({"spark.sql.session.timeZone": "Asia/Tokyo"})


def test_a_result_prints_as_the_command_line_prints_it(session):
    sql = """SELECT id, id, '語\\n' AS `a``b`, timestamp_seconds(0) AS t, x'ff' AS b, array(NULL, 1)
        AS a, INTERVAL 3 DAY AS d, INTERVAL 2 YEAR AS y FROM range(21)"""
    zone = "spark.sql.session.timeZone=Asia/Tokyo"
    command = [BUILD / "wholestage", "--format", "table", "--conf", zone, sql]
    expected = subprocess.check_output(command, text=True)
    result = session.sql(sql)
    session.sql("SET spark.sql.session.timeZone = UTC")
    for rows in (result, result.collect(), pickle.loads(pickle.dumps(result))):
        assert f"{rows!r}\n" == expected


def test_show_reads_only_the_rows_that_it_prints(session, capsys):
    session.sql("SELECT 6 div (3 - id) AS q FROM range(9000000000000000000)").show(1)
    assert capsys.readouterr().out == "+---+\n|q  |\n+---+\n|2  |\n+---+\nonly showing top 1 row\n"
    session.sql("CLEAR CACHE").show()
    assert capsys.readouterr().out == ""
    session.sql("EXPLAIN SELECT * FROM range(3)").show()
    assert capsys.readouterr().out.startswith("*(1) Range")


def test_a_notebook_gets_escaped_html(session):
    text = session.sql("SELECT '<b>' AS `a&`, NULL AS n FROM range(30)")._repr_html_()
    assert "<th>a&amp;<br><small>string</small></th>" in text
    assert text.count("<tr><td>&lt;b&gt;</td><td><i>NULL</i></td></tr>") == 20
    assert text.endswith("<p>only showing top 20 rows</p>")


def test_printing_a_stream_does_not_consume_it():
    stream = wholestage.stream("SELECT id FROM range(2)")
    assert repr(stream) == "<wholestage.Stream struct<id:bigint>>"
    assert stream._repr_html_() is None
    assert list(stream) == [(0,), (1,)]
    with pytest.raises(wholestage.Error, match="read once"):
        stream.show()


def test_a_result_converts_to_each_library(session):
    result = session.sql("SELECT id, string(id) AS s FROM range(2)")
    expected = {"id": [0, 1], "s": ["0", "1"]}
    for rows in (result, result.collect(), copy.deepcopy(result)):
        assert rows.to_arrow().to_pydict() == expected
        assert rows.to_pandas().to_dict("list") == expected
        assert rows.to_polars().to_dict(as_series=False) == expected


def test_iteration_yields_the_rows_before_a_failure(session):
    rows = iter(session.sql("SELECT 2 div (2 - id) FROM range(9000000000000000000)"))
    assert [next(rows), next(rows)] == [(1,), (2,)]
    with pytest.raises(wholestage.QueryError, match="DIVIDE_BY_ZERO"):
        next(rows)


@needs_arrow
@pytest.mark.parametrize("extension", ["parquet", "arrow", "csv", "csv.gz", "jsonl"])
def test_a_written_file_reads_back(session, tmp_path, extension):
    path = tmp_path / f"rows.{extension}"
    result = session.sql("SELECT id, 'a,\"' || id AS s FROM range(5000)")
    result.write(path)
    assert list(session.sql(f"SELECT * FROM read_files('{path}')")) == list(result)


def test_unsafe_rows_read_back(session, tmp_path):
    wholestage.sql("SELECT 'a' AS s").write(tmp_path / "rows", "unsaferow")
    session.sql(f"CREATE TEMP VIEW v (s string) USING unsaferow OPTIONS (path '{tmp_path}/rows')")
    assert list(session.sql("SELECT * FROM v")) == [("a",)]


def test_modes_and_options(session, tmp_path):
    path = tmp_path / "rows.csv.gz"
    session.sql("SELECT 1 AS a, 2 AS b").write(path, header=False, sep="|")
    other = session.sql("SELECT 3 AS c")
    with pytest.raises(wholestage.Error, match="already exists"):
        other.write(path)
    with pytest.raises(wholestage.QueryError, match="DIVIDE_BY_ZERO"):
        session.sql("SELECT 1 / id FROM range(2)").write(path, mode="overwrite")
    with pytest.raises(wholestage.Error, match="colour"):
        other.write(path, mode="overwrite", colour="red")
    with pytest.raises(wholestage.ArgumentError, match="'replace'"):
        other.write(path, mode="replace")
    other.write(path, mode="ignore")
    assert gzip.decompress(path.read_bytes()) == b"1|2\n"
    other.write(path, mode="overwrite")
    assert gzip.decompress(path.read_bytes()) == b"c\n3\n"
    assert list(tmp_path.iterdir()) == [path]


def test_text_files_are_appended(session, tmp_path):
    for line in ("a", "b"):
        session.sql(f"SELECT '{line}'").write(
            tmp_path / "out", "text", mode="append", spark_layout=True
        )
    assert sorted(path.read_text() for path in tmp_path.glob("*/*.txt")) == ["a\n", "b\n"]


def test_too_many_parts_are_refused(session, tmp_path):
    with pytest.raises(wholestage.Error, match="100001 exceeds the maximum of 100000"):
        session.sql("SELECT 1").write(tmp_path / "out", "csv", parts=100_001)
    assert list(tmp_path.iterdir()) == []


@needs_arrow
def test_directories(session, tmp_path):
    session.register_function("f", lambda ids: ids, "bigint")
    sql = "SELECT f(id) AS id, int(id % 2) AS k FROM range(6)"
    session.sql(sql).write(tmp_path / "a", "parquet", partition_by="k")
    assert pq.read_table(tmp_path / "a/k=1")["id"].to_pylist() == [1, 3, 5]
    session.sql(sql).write(tmp_path / "b", "parquet", parts=3)
    assert len(list((tmp_path / "b").glob("*.parquet"))) == 3
    session.sql(f"INSERT OVERWRITE DIRECTORY '{tmp_path}/c' USING parquet {sql}")
    session.sql(sql).write(tmp_path / "c", "parquet", mode="append", spark_layout=True)
    assert list(session.sql(f"SELECT sum(id) FROM parquet.`{tmp_path}/c`")) == [(30,)]


@pytest.mark.parametrize(
    "statement",
    [
        f"session.sql('{ENDLESS}').write('rows.csv')",
        f"session.sql('INSERT OVERWRITE DIRECTORY \"rows\" USING csv {ENDLESS}')",
        f"list(session.sql('{ENDLESS}'))",
        f"session.sql('CACHE TABLE t AS {ENDLESS}')",
        f"session.sql('CACHE LAZY TABLE t AS {ENDLESS}; TABLE t')",
    ],
    ids=["write", "insert", "iteration", "cache", "lazy_cache"],
)
def test_ctrl_c_stops_a_statement_and_leaves_no_file(statement, tmp_path):
    setup = "import pyarrow, wholestage; session = wholestage.Session(); print(flush=True)"
    script = f"{setup}; {statement}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as child:
        assert child.stdout.readline()
        time.sleep(0.2)
        child.send_signal(signal.SIGINT)
        try:
            assert child.communicate(timeout=30)[1].endswith(b"KeyboardInterrupt\n")
        finally:
            child.kill()
    assert list(tmp_path.iterdir()) == []


def test_an_interrupted_cache_table_can_be_run_again(session):
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        session.sql(f"CACHE TABLE t AS {ENDLESS}")
    assert list(session.sql("CACHE TABLE t AS SELECT 1; TABLE t")) == [(1,)]


@needs_arrow
def test_arrow_files_work_after_the_thread_that_loaded_arrow_has_ended(tmp_path):
    script = """
import wholestage
for index in range(4):
    wholestage.sql("SELECT string(id) FROM range(100000)").write(f"{index}.parquet")
    wholestage.sql(f"SELECT * FROM parquet.`{index}.parquet`").write(f"{index}.arrow")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=60)
