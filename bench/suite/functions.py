"""Each function beside Spark's, with both engines writing UnsafeRows."""

import re

from suite import ROOT, product, spark
from suite.report import Table, select_cases

CALLS = ROOT / "bench" / "functions.txt"
TIME_BUDGET_SECONDS = 0.3
MIN_SECONDS = 0.025  # below this, the subtracted overhead of a job dominates Spark's time


def read_queries() -> dict[str, tuple[int, str]]:
    """The rows and the SQL for each call, by the key "group: call"."""
    arguments, rows, group, result = ["id"], 0, "", {}
    for text in CALLS.read_text().replace("\n    ", " ").splitlines():
        if text.startswith("let "):
            name, value = text.removeprefix("let ").split(" = ", 1)
            arguments.append(f"{value} AS {name}")
        elif text.startswith("group "):
            group = text.removeprefix("group ")
        elif text.startswith("rows "):
            rows = int(text.removeprefix("rows "))
        elif text and not text.startswith("#"):
            for call in text.split("; "):
                used = [a for a in arguments if a.split()[-1] in re.findall(r"\w+", call)]
                source = f"SELECT {', '.join(used or ['id'])} FROM range(0, {rows}, 1, 1)"
                result[f"{group}: {call}"] = rows, f"SELECT {call} FROM ({source})"
    return result


def measure_spark_cost(sql: str, rows: int) -> float:
    """Seconds a row."""
    while True:
        seconds = spark.run_seconds(sql, time_budget=TIME_BUDGET_SECONDS, waits_for_idle=False)
        if seconds >= MIN_SECONDS:
            return seconds / rows
        sql = sql.replace(f"range(0, {rows},", f"range(0, {rows * 4},")
        rows *= 4


def measure_functions(only: str) -> Table:
    table = Table(
        "functions", "Nanoseconds a row, on one thread.", ["Spark", "wholestage"], ["Over Spark"]
    )
    cases = dict(select_cases(read_queries(), only))
    # All of ours come first, so that the JVM's compiler need not be idle after each of Spark's.
    own_costs = {key: product.run_seconds(sql, "rows") / rows for key, (rows, sql) in cases.items()}
    for key, (rows, sql) in cases.items():
        spark_cost, own_cost = measure_spark_cost(sql, rows), own_costs[key]
        call = key.partition(": ")[2]
        table.add(f"`{call}`", spark_cost * 1e9, own_cost * 1e9, spark_cost / own_cost)
    spark.wait_until_idle(spark.session())
    return table
