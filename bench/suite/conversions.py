"""Arrow to UnsafeRows and back, beside the classes that Spark does it with."""

import subprocess
import tempfile

import pyarrow as pa
import wholestage

from suite import ROOT, driver
from suite.driver import Format
from suite.report import Table, select_cases

BATCH_ROWS = 4096  # as Spark's columnar readers make them
BATCHES = 16
SCHEMAS = {
    "(long, int, double, string)": """id, CAST(id % 1000 AS int) AS n, rand(1) AS x,
        'user_' || CAST(pow(10, rand(2) * 9) AS bigint) AS name""",
    "(long, array, struct, map)": """id, sequence(0, CAST(rand(1) * 8 AS int)) AS numbers,
        named_struct('x', rand(2), 'name', 'user_' || id) AS owner,
        map('clicks', id % 100, 'views', id) AS counts""",
}


def spark_nanoseconds(batches: list[pa.RecordBatch]) -> list[float]:
    with tempfile.NamedTemporaryFile() as file:
        with pa.ipc.new_stream(file.name, batches[0].schema) as writer:
            for batch in batches:
                writer.write(batch)
        java, source = ROOT / "test/spark/run-java", ROOT / "bench/Conversions.java"
        return [float(word) for word in subprocess.check_output([java, source, file.name]).split()]


def measure_conversions(only: str) -> Table:
    caption = (
        f"Nanoseconds a row, in batches of {BATCH_ROWS:,}, beside Spark's UnsafeProjection over"
        " ArrowColumnVector and its ArrowWriter. Spark overwrites one row where wholestage keeps a"
        " batch of them, and trusts the rows that wholestage validates."
    )
    table = Table("conversions", caption, ["Spark", "wholestage"], ["Over Spark"])
    rows = BATCH_ROWS * BATCHES
    engine = wholestage.Engine({"wholestage.batchRows": BATCH_ROWS})
    directions = {
        "Arrow to rows": (Format.ARROW, Format.ROWS),
        "rows to Arrow": (Format.ROWS, Format.ARROW),
    }
    for schema, select in select_cases(SCHEMAS, only):
        batches = pa.table(engine.sql(f"SELECT {select} FROM range({rows})")).to_batches()
        for name, theirs in zip(directions, spark_nanoseconds(batches), strict=True):
            seconds = driver.pass_seconds("SELECT * FROM t", batches, *directions[name])
            ours = seconds / rows * 1e9
            table.add(f"{name} {schema}", theirs, ours, theirs / ours)
    return table
