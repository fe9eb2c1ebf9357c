"""The Spark plug-in over range(), on against off, in one JVM."""

import json
import os
import random
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.importorskip("pyspark")

from answers import Case, read_cases
from cluster import HERE, JAR, start_local_session, submit_locally
from plugin_checks import (
    OFF,
    OPT_IN,
    check_on_and_off,
    count_open_cursors,
    create_orders,
    format_plan,
    get_executed_plan,
    get_native_metric,
    settings,
)
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

if not JAR.exists():
    pytest.skip("the target spark-jar is not built", allow_module_level=True)

RECORDED_CASES = int(os.environ.get("WS_SPARK_CASES", 40))


@pytest.fixture(scope="module")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    with start_local_session(tmp_path_factory.mktemp("spark")) as session:
        yield session


# Recorded answers


def sample_recorded_cases() -> list[Case]:
    cases = [
        case
        for path in sorted(HERE.parent.glob("answers/*.txt"))
        for case in read_cases(path)
        if re.search(r"\brange\(", case.sql, re.IGNORECASE)
        and not re.search(r"\brange\([^)]*\d{6}", case.sql, re.IGNORECASE)
        and not case.sql.upper().startswith(("DESC", "EXPLAIN"))
    ]
    return random.Random(1).sample(cases, min(RECORDED_CASES, len(cases)))


def compute_result(spark: SparkSession, case: Case) -> tuple[str, int]:
    """The answer as it is recorded, and how many rows native code made."""
    try:
        frame = spark.sql(case.sql)
        collected = get_executed_plan(frame).executeCollect()
    except (PySparkException, Py4JJavaError) as error:
        return f"error {error.getCondition() if isinstance(error, PySparkException) else ''}", 0
    words = spark._jvm.org.apache.commons.lang3.ArrayUtils.toString(collected)
    rows = [
        b"".join(int(word, 16).to_bytes(8, "little") for word in row.split(",")).hex()
        for row in re.findall(r"\[([0-9a-f,]+)\]", words)
    ]
    fields = json.loads(frame._jdf.schema().json())["fields"]
    copy = Case(case.question.replace("@show\n", ""))
    copy.record({"schema": [[None, field["type"]] for field in fields], "rows": rows})
    # Invalid UTF-8 and rare scripts fall back to Spark by design.
    if case.sql.isascii() and not re.search(r"\bX'", case.sql, re.IGNORECASE):
        assert get_native_metric(frame, "numHandovers") == 0, case.sql
    return copy.answer, get_native_metric(frame, "numOutputRows")


def test_recorded_cases_are_the_same_on_and_off(spark: SparkSession) -> None:
    cases = sample_recorded_cases()
    differences, native = [], 0
    for case in cases:
        with settings(spark, case.request()["conf"] | {"spark.sql.adaptive.enabled": "false"}):
            on, native_rows = compute_result(spark, case)
            with settings(spark, OFF):
                off, _ = compute_result(spark, case)
        native += native_rows > 0
        if on != off:
            differences.append((case.question, on, off))
    assert differences == []
    assert native >= len(cases) // 2


def test_each_example_of_the_manual_is_the_same_on_and_off(spark: SparkSession) -> None:
    """Unfolded, the examples check the engine's spelling of each expression of the allow-list."""
    manual = (HERE.parents[1] / "docs" / "functions.md").read_text()
    examples = re.findall(r"^(?!SELECT )(.*)  →", manual, re.MULTILINE)
    nondeterministic = r"current_|now\(|localtimestamp|unix_timestamp\(\)|raise_error|assert_true"
    invalid_utf8 = "x'61ff'"  # which falls back to Spark
    excluded = rf"{nondeterministic}|rand|uuid|shuffle|uniform|{invalid_utf8}"
    deterministic = [example for example in examples if not re.search(excluded, example)]
    unfolded = "org.apache.spark.sql.catalyst.optimizer.ConstantFolding"
    with settings(spark, {"spark.sql.optimizer.excludedRules": unfolded}):
        for i in range(0, len(deterministic), 30):
            case = Case(f"SELECT {', '.join(deterministic[i : i + 30])} FROM range(1)")
            on, native_rows = compute_result(spark, case)
            with settings(spark, OFF):
                assert (on, native_rows) == (compute_result(spark, case)[0], 1)


# DataFrames


@pytest.mark.parametrize("adaptive", ["true", "false"])
def test_stacked_columns_become_one_operator(spark: SparkSession, adaptive: str) -> None:
    with settings(spark, {"spark.sql.adaptive.enabled": adaptive}):
        text = check_on_and_off(spark, lambda: create_orders(spark), create_orders(spark).count())
        assert text.startswith("NativeStage") and len(text.splitlines()) == 1

        def totals() -> DataFrame:
            return create_orders(spark).groupBy("customer").agg(F.sum("total")).orderBy("customer")

        assert "NativeStage" in format_plan(totals())
        check_on_and_off(spark, totals)


@pytest.mark.parametrize("hint", ["broadcast", "merge"])
def test_both_sides_of_a_join_run_natively(spark: SparkSession, hint: str) -> None:
    def job() -> DataFrame:
        names = spark.range(40).selectExpr("id AS customer", "'name' || id AS name").hint(hint)
        return create_orders(spark).join(names, "customer").orderBy("id")

    assert format_plan(job()).count("NativeStage") == 2
    check_on_and_off(spark, job)


def test_a_fused_parent_reads_columns_of_every_primitive(spark: SparkSession) -> None:
    kinds = ["boolean", "tinyint", "smallint", "int", "float", "double", "timestamp"]
    kinds += ["interval year", "interval second"]

    def job() -> DataFrame:
        value = F.expr("nullif(hash(id) % 100, 7)")
        columns = [value.cast(kind).alias(kind) for kind in kinds]
        left = spark.range(30000).select("id", F.expr("date_from_unix_date(int(id))"), *columns)
        joined = left.join(F.broadcast(spark.range(0, 30000, 3)), "id")
        return joined.select(F.concat_ws("|", *(joined[c].cast("string") for c in joined.columns)))

    assert re.search(r"ColumnarToRow\n.*NativeStage", check_on_and_off(spark, job))


def test_the_part_below_a_udf_runs_natively(spark: SparkSession) -> None:
    shout = F.udf(lambda text: text + "!")
    check_on_and_off(
        spark, lambda: create_orders(spark, 500).select("id", shout(F.hex("customer")))
    )


def test_spark_writes_caches_and_pipes_native_rows(spark: SparkSession, tmp_path: Path) -> None:
    frame = create_orders(spark).select("id", "total", "day")
    with settings(spark, OFF):
        expected = frame.select("*").collect()
    frame.write.parquet(str(tmp_path / "orders"))
    assert spark.read.parquet(str(tmp_path / "orders")).orderBy("id").collect() == expected
    piped = frame._jdf.rdd().pipe("cat").count()  # which reads on a thread of its own
    assert piped == len(expected)
    assert frame.cache().collect() == expected
    frame.unpersist()


def test_the_session_decides_mode_and_zone(spark: SparkSession) -> None:
    query = "SELECT 6 div id, tinyint(id * 100), string(timestamp_seconds(id * 1e7)) FROM range(9)"
    legacy = {"spark.sql.ansi.enabled": "false"}
    with settings(spark, legacy | {"spark.sql.session.timeZone": "+05:30"}):
        assert check_on_and_off(spark, lambda: spark.sql(query), 9).startswith("NativeStage")
    with settings(spark, legacy | {"spark.sql.session.timeZone": "America/Los_Angeles"}):
        assert check_on_and_off(spark, lambda: spark.sql(query), 9).startswith("NativeStage")


# What stays in Spark


@pytest.mark.parametrize(
    ("column", "changes", "reason"),
    [
        ("sin(id)", {}, "sin may differ in the last bit"),
        ("upper('é' || rand(1))", {}, "upper may differ in its version of Unicode"),
        ("id RLIKE '(1*)*2'", {}, "rlike may differ in rare patterns"),
        (
            "CAST(array(string(id)) AS array<timestamp>)",
            {},
            "cast may differ in the rules of a zone",
        ),
        ("from_utc_timestamp(timestamp(id), 'SystemV/EST5EDT')", {}, "are not the JVM's"),
        ("sentences(string(id))", {}, "getSentences is not supported"),
        ("base64(binary(string(id)))", {"spark.sql.chunkBase64String.enabled": "false"}, "Base64"),
        ("collate(string(id), 'UTF8_LCASE')", {}, "UTF8_LCASE is not supported"),
        ("map(id, 1, 0, 2)", {"spark.sql.mapKeyDedupPolicy": "LAST_WIN"}, "LAST_WIN is not"),
    ],
)
def test_the_plan_gives_the_reason(
    spark: SparkSession, column: str, changes: dict[str, str], reason: str
) -> None:
    with settings(spark, changes):
        assert reason in format_plan(spark.range(3).selectExpr(column))


@pytest.mark.parametrize(
    ("key", "value", "column"),
    [
        ("legacy.timeParserPolicy", "LEGACY", "string(date_add(DATE'9999-12-31', int(id)))"),
        ("legacy.timeParserPolicy", "LEGACY", "string(array(timestamp_seconds(id * 1e12)))"),
        ("icu.caseMappings.enabled", "false", "initcap('a-b c' || id)"),
        ("codegen.factoryMode", "NO_CODEGEN", "hash(id)"),
        (
            "mapZipWithUsesJavaCollections",
            "false",
            "map_zip_with(map(id, 1), map(id, 2), (k, a, b) -> a + b)",
        ),
    ],
)
def test_a_changed_setting_keeps_its_expressions_in_spark(spark, key, value, column):
    assert format_plan(spark.range(3).selectExpr(column)).startswith("NativeStage")
    with settings(spark, {f"spark.sql.{key}": value}):
        text = format_plan(spark.range(3).selectExpr(column))
    assert not text.startswith("NativeStage") and "is not supported" in text


SPARK_BUGS = [
    "array_join(array('a', string(id)), ',', if(id = 0, 'x', NULL))",
    "concat_ws(if(id = 0, '-', NULL), array('a', 'b'))",
    "transform(array(id), x -> levenshtein('a', 'b', if(x = 0, 1, NULL)))",
    "transform(array(id), x -> map(x * -0.0D, 1))",
    "decimal(id + 1) * 1e27BD % 3e-30BD",
    "substring_index('a.b', '.', int(id - 2147483648))",
    "try_element_at(array(1, 2), int(id - 2147483648))",
    "substr(binary('abc'), -5, int(id - 2147483648))",
    "lpad('abc', hash(id), 'x')",
    "try_cast(date_from_unix_date(int(id) + 2000000000) AS timestamp)",
    "CAST(array(string(id + 999999999)) AS array<interval day>)",
    "CAST(array(unhex(hex(id + 240))) AS array<string>)",
    "if(id > 0, nullif(uniform(0, 3, 1), 0), 9)",
    "int(CAST(id AS decimal(1, 0)) + 0.99999999999999999)",
    "make_interval(0, 0, 0, if(id = 1, NULL, 1))",
]


@pytest.mark.parametrize("column", SPARK_BUGS)
def test_an_expression_that_can_reach_a_spark_bug_stays_in_spark(spark, column):
    text = format_plan(spark.range(3).selectExpr(column))
    assert not text.startswith("NativeStage") and "may differ" in text
    with settings(spark, OPT_IN):
        assert format_plan(spark.range(3).selectExpr(column)).startswith("NativeStage")


def test_a_bounded_index_runs_natively(spark):
    frame = spark.range(9).selectExpr("element_at(array(1, 2), pmod(hash(id), 2) + 1)", "id")
    assert format_plan(frame.selectExpr("*", "lpad('a', int(id * 2), 'x')")).startswith(
        "NativeStage"
    )


def test_results_that_depend_on_the_optimized_plan_are_unchanged(spark):
    case = Case(
        """SELECT lower(upper('ß' || id)), double(float(id + 16777217)), if(id = 1, 0.0D, -0.0D),
                  int(CAST(id AS decimal(1, 0)) + 0.99999999999999999),
                  int(CAST('0.99999999999999999' || id AS decimal(18, 18))),
                  repeat('x', 40 - int(id) * 16), if(id = 0, make_interval(1, 2, 3), NULL)
           FROM range(3)"""
    )
    with settings(spark, OFF):
        expected, _ = compute_result(spark, case)
    assert compute_result(spark, case) == (expected, 3)


def test_a_decimal_keeps_its_representation_below_a_fused_cast(spark):
    def job():
        value = F.expr("CAST('0.99999999999999999' || id AS decimal(18, 18))").alias("d")
        values = spark.range(3).select(value).where("d > rand(1)")
        return values.select(F.sum(F.col("d").cast("int")))

    check_on_and_off(spark, job, 0)


def test_an_untested_spark_version_disables_the_plugin(tmp_path):
    (tmp_path / "spark-version-info.properties").write_text("version=4.1.99\n")
    script = """EXPLAIN SELECT md5(string(id)) FROM range(1);
                SET spark.wholestage.allowDifferences=true;
                EXPLAIN SELECT sha1(string(id)) FROM range(1)"""
    job = f"""from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.sparkContext.setLogLevel("WARN")
for statement in {script.split(";")}:
    print(spark.sql(statement).head()[0])"""
    (tmp_path / "job.py").write_text(job)
    result = submit_locally(tmp_path / "job.py", tmp_path)
    assert result.stdout.count("NativeStage") == 1
    assert re.search("NativeStage.*sha1", result.stdout)
    assert result.stderr.count("tested with Spark 4.1.2, and this is Spark 4.1.99") == 1


def test_plain_arithmetic_stays_fused_with_an_aggregate(spark: SparkSession) -> None:
    assert "faster fused" in format_plan(spark.range(9).groupBy(F.col("id") % 3).count())


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id * 7 % 64 AS k, count(*), sum(id) FROM range(9) GROUP BY k",
        "SELECT sqrt(id), sin(id / 3) FROM range(9) LIMIT 5",
    ],
)
def test_what_stays_in_spark_keeps_its_generated_code(spark: SparkSession, sql: str) -> None:
    def get_generated_code(operator: str) -> list[str]:
        frame = spark.sql(sql)
        assert operator in format_plan(frame)
        stages = frame._jdf.queryExecution().debug().codegenToSeq()
        return [stages.apply(i)._2() for i in range(stages.size())]

    with settings(spark, {"spark.sql.adaptive.enabled": "false"}):
        with settings(spark, OFF):
            expected = get_generated_code("Range")
        assert expected and get_generated_code("StaysInSpark") == expected


def test_other_columns_run_natively_beside_one_that_may_differ(spark: SparkSession) -> None:
    def job() -> DataFrame:
        return spark.range(100).selectExpr("sin(id)", "md5(string(id))", "exp(hash(id) % 9)")

    native = check_on_and_off(spark, job, 100).partition("NativeStage")[2]
    assert "md5" in native and "EXP" in native


def test_differences_are_opted_into(spark: SparkSession) -> None:
    expected = [row[0] for row in spark.range(100).select(F.tan("id")).collect()]
    with settings(spark, OPT_IN):
        frame = spark.range(100).select(F.tan("id"))
        assert [row[0] for row in frame.collect()] == pytest.approx(expected, rel=1e-15)
        assert get_native_metric(frame, "numOutputRows") == 100


# Failures


@pytest.mark.parametrize(
    ("column", "condition"),
    [
        ("1 / (id - 5000)", "DIVIDE_BY_ZERO"),
        ("id * 4611686018427387904", "ARITHMETIC_OVERFLOW"),
        ("int('x' || id)", "CAST_INVALID_INPUT"),
        ("array(1, 2)[id]", "INVALID_ARRAY_INDEX"),
    ],
)
def test_errors_are_sparks_own(spark: SparkSession, column: str, condition: str) -> None:
    def describe_failure() -> tuple[bool, type, str | None, dict[str, str] | None]:
        frame = spark.range(0, 9000, 1, 1).selectExpr(column)
        with pytest.raises(PySparkException) as raised:
            frame.collect()
        error = raised.value
        return (
            "NativeStage" in format_plan(frame),
            type(error),
            error.getCondition(),
            error.getMessageParameters(),
        )

    is_native, *on = describe_failure()
    with settings(spark, OFF):
        _, *off = describe_failure()
    assert is_native and on == off and on[1] == condition
    assert count_open_cursors(spark) == 0


@pytest.mark.parametrize("as_rows_or_columns", ["string", "double"])
def test_a_value_that_a_join_drops_does_not_raise(
    spark: SparkSession, as_rows_or_columns: str
) -> None:
    def job(first_key: int) -> DataFrame:
        failing = F.expr("1 / (id - 5000)").cast(as_rows_or_columns)
        left = spark.range(9000).select("id", F.rand(3), failing)
        return left.join(F.broadcast(spark.range(first_key, 9000, 2)), "id")

    with settings(spark, OFF):
        expected = job(1).collect()
    frame = job(1)
    assert frame.collect() == expected
    assert get_native_metric(frame, "numHandovers") == 1
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        job(0).collect()


def test_a_limit_frees_its_cursor_and_reaches_no_error(spark: SparkSession) -> None:
    check_on_and_off(spark, lambda: spark.range(10**15).selectExpr("1 / (id - 9)").limit(5))
    assert count_open_cursors(spark) == 0
