"""PySpark's client on wholestage, in process and over gRPC."""

import functools
import gc
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytest.importorskip("grpc_status")
pytest.importorskip("pyspark")
pytest.importorskip("wholestage._native")

import pyarrow as pa
import transcript
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from wholestage.spark import create_session
from wholestage.spark._backend import Backend
from wholestage.spark._files import replace_partitions

PROGRAMS = sorted(Path(__file__).with_name("pyspark_programs").glob("*.txt"))
TIMEOUT_SECONDS = 120


@pytest.fixture
def spark():
    transcript.set_time_zone()
    session = create_session()
    yield session
    session.stop()


@pytest.fixture
def statements(monkeypatch):
    """The SQL that the engine is given."""
    texts = []
    prepare = Backend.prepare
    monkeypatch.setattr(
        Backend, "prepare", lambda self, sql: texts.append(sql) or prepare(self, sql)
    )
    return texts


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program_prints_what_it_does_on_spark(spark, path):
    expected = path.read_text()
    assert "".join(transcript.run_transcript(spark, expected)).splitlines() == expected.splitlines()


def test_long_chain_is_analyzed_once(spark, statements):
    frame = spark.range(3).withColumn("c0", F.col("id"))
    for index in range(200):
        frame = frame.withColumn(f"c{index + 1}", F.col(f"c{index}") + 1).filter("id < 5")
    assert [row.c200 for row in frame.collect()] == [200, 201, 202]
    assert len(statements) == 2  # one for the schema, and one for the rows
    assert len(statements[1]) < 200 * 150


def test_long_union_is_one_operator(spark):
    frames = [spark.range(index, index + 1) for index in range(220)]
    assert functools.reduce(lambda a, b: a.union(b), frames).groupBy().sum().first() == (24090,)


def test_local_data_is_kept_only_while_a_view_reads_it(spark, statements):
    def count_dropped_tables():
        gc.collect()
        spark.range(1).collect()
        return sum(text.startswith("DROP VIEW IF EXISTS `#table") for text in statements)

    spark.createDataFrame([(1,)]).createTempView("kept")
    spark.createDataFrame([(2,)]).collect()
    assert count_dropped_tables() == 1
    assert spark.table("kept").collect() == [(1,)]
    spark.sql("DROP VIEW kept")
    assert count_dropped_tables() == 2


def test_stopped_session_is_freed():
    def count_backends():
        gc.collect()
        return sum(type(item) is Backend for item in gc.get_objects())

    previous_count = count_backends()
    session = create_session()
    frame = session.range(2).mapInArrow(lambda batches: batches, "id long")
    frame.select(F.udf(lambda n: str(n))("id").alias("text")).createTempView("texts")
    assert session.table("texts").collect() == [("0",), ("1",)]
    session.stop()
    assert count_backends() == previous_count


def test_cached_frame_is_computed_once(spark, tmp_path):
    log = tmp_path / "log"

    def record_call(value):
        with log.open("a") as file:
            file.write("x")
        return value

    frame = spark.range(3).select(F.udf(record_call, "long")("id").alias("n")).cache()
    assert [frame.agg(F.sum("n")).first()[0] for _ in range(2)] == [3, 3]
    assert log.read_text() == "xxx"
    frame.unpersist().collect()
    assert log.read_text() == "xxxxxx"


def test_large_local_relation_arrives_in_chunks(spark):
    spark.conf.set("spark.sql.session.localRelationCacheThreshold", 1000)
    spark.conf.set("spark.sql.session.localRelationChunkSizeRows", 20000)
    frame = spark.createDataFrame(pa.table({"n": range(50000)}))
    assert frame.groupBy().sum().first() == (sum(range(50000)),)


def test_sample_with_replacement_has_the_expected_size(spark):
    sample = spark.range(10000).sample(True, 2.0, 1)
    assert sample.count() == pytest.approx(20000, rel=0.03)
    assert sample.distinct().count() == pytest.approx(8647, rel=0.03)  # 1 - exp(-2) of the rows


@pytest.mark.parametrize(
    ("action", "name"),
    [
        (lambda spark: spark.range(1).write.saveAsTable("t"), "saveAsTable"),
        (lambda spark: spark.readStream.format("rate").load().columns, "readStream"),
        (lambda spark: spark.conf.set("spark.sql.caseSensitive", True), "caseSensitive"),
        (lambda spark: spark.conf.set("spark.sql.legacy.sizeOfNull", False), "sizeOfNull"),
        (
            lambda spark: spark.range(9).repartition(3).select(F.spark_partition_id()).collect(),
            "spark_partition_id",
        ),
    ],
)
def test_missing_feature_is_refused_by_name(spark, action, name):
    with pytest.raises(PySparkException, match=name):
        action(spark)


def test_builder_returns_the_session_until_it_stops():
    session = create_session({"spark.sql.ansi.enabled": False})
    assert SparkSession.builder.appName("job").getOrCreate() is session
    assert session.sql("SELECT 1 / 0").first() == (None,)
    session.stop()
    assert "SPARK_REMOTE" not in os.environ


def test_threads_share_a_session(spark):
    def sum_range(end):
        return spark.createDataFrame([(n,) for n in range(end)]).groupBy().sum().first()[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(sum_range, range(1, 21))) == [sum(range(n)) for n in range(1, 21)]


def test_interrupt_ends_a_query(spark):
    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(spark.range(10**18).selectExpr("max(xxhash64(id))").collect)
        while not spark.interruptAll() and not query.done():
            time.sleep(0.01)
        with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
            query.result(TIMEOUT_SECONDS)


def test_fixture_starts_no_jvm(tmp_path):
    (tmp_path / "test_job.py").write_text(
        "from pyspark import SparkContext\n"
        "def test_count(spark):\n"
        "    assert spark.range(5).count() == 5 and SparkContext._gateway is None\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "wholestage.spark.pytest_plugin"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=TIMEOUT_SECONDS)


def test_server_serves_only_clients_with_its_token(spark):
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    command = [sys.executable, "-m", "wholestage.spark", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split("'")[1]
            remote = ConnectSession(url)
            frame = remote.createDataFrame([(1,)], ["n"])
            for _ in range(100):
                frame = frame.withColumn("n", F.col("n") + 1)
            assert frame.select(F.udf(lambda n: f"n={n}")("n")).collect() == [("n=101",)]
            with pytest.raises(AnalysisException) as raised:
                frame.select("missing").collect()
            assert raised.value.getCondition().startswith("UNRESOLVED_COLUMN")
            remote.stop()
            for wrong_url in (url + "x", url.partition("/;")[0]):
                unauthorized = ConnectSession(wrong_url)
                unauthorized.client.disable_reattachable_execute().set_retry_policies([])
                with pytest.raises(PySparkException, match="UNAUTHENTICATED"):
                    unauthorized.range(1).collect()
                unauthorized.client.close()
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.wait(TIMEOUT_SECONDS) == 0


def test_a_failed_dynamic_overwrite_keeps_the_old_partition(tmp_path, monkeypatch):
    old, new = tmp_path / "k=1", tmp_path / ".staging/new/k=1"
    for directory in (old, new):
        directory.mkdir(parents=True)
    (old / "part").write_text("old")
    rename = Path.rename

    def fail_for_new(source, target):
        if source == new:
            raise OSError("disk failure")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", fail_for_new)
    with pytest.raises(OSError, match="disk failure"):
        replace_partitions(tmp_path / ".staging", tmp_path, 1)
    assert (old / "part").read_text() == "old"
