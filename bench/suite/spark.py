"""One warm Spark session, started when it is first needed."""

import time
from functools import cache
from pathlib import Path

from pyspark.sql import SparkSession

from suite.timing import TIME_BUDGET_SECONDS, measure_minimum, measure_seconds

MAX_THREADS = 2
IDLE_TIMEOUT, POLL_INTERVAL = 60, 0.1  # seconds


@cache
def session() -> SparkSession:
    settings: dict[str, bool | float | int | str | None] = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "6g",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -XX:ReservedCodeCacheSize=512m",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.adaptive.enabled": "false",
    }
    return SparkSession.builder.master(f"local[{MAX_THREADS}]").config(map=settings).getOrCreate()


def drain(sql: str) -> float:
    """Counts the plan's own UnsafeRows, which costs Spark less than its no-op writer does.

    Planning and code generation come before the clock starts.
    """
    return measure_seconds(session().sql(sql)._jdf.queryExecution().toRdd().count)


@cache
def job_seconds() -> float:
    """What it costs to schedule a job, once the scheduler's own code is warm."""
    return min(drain("SELECT id FROM range(0, 1, 1, 1)") for _ in range(200))


def cpu_ticks(process: int) -> int:
    user, system = Path(f"/proc/{process}/stat").read_text().split()[13:15]
    return int(user) + int(system)


def wait_until_idle(spark: SparkSession) -> None:
    """The JVM may go on compiling long after a query, which would slow the engine timed next."""
    jvm = spark._jvm
    assert jvm
    process = jvm.java.lang.ProcessHandle.current().pid()
    deadline = time.monotonic() + IDLE_TIMEOUT
    while time.monotonic() < deadline:
        before = cpu_ticks(process)
        time.sleep(POLL_INTERVAL)
        if cpu_ticks(process) - before <= 1:
            return


def run_seconds(
    sql: str,
    threads: int = 1,
    ansi: bool = True,
    time_budget: float = TIME_BUDGET_SECONDS,
    waits_for_idle: bool = True,
) -> float:
    """The time that Spark spends on the rows. The query's partitions must number `threads`."""
    overhead = job_seconds()
    session().conf.set("spark.sql.shuffle.partitions", threads)
    session().conf.set("spark.sql.ansi.enabled", ansi)
    best = measure_minimum(lambda: drain(sql), runs=3, time_budget=time_budget)
    if waits_for_idle:
        wait_until_idle(session())
    return best - overhead
