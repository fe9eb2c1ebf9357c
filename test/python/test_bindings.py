"""The Python package: parameters, errors, lifetimes and threads."""

import gc
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
import wholestage

pa = pytest.importorskip("pyarrow")
pl = pytest.importorskip("polars")

ENDLESS = "SELECT id FROM range(9000000000000000000) WHERE xxhash64(id) = 1"


@pytest.mark.parametrize(
    ("value", "sql_type"),
    [
        (None, "void"),
        (True, "boolean"),
        (-(2**31), "int"),
        (2**31, "bigint"),
        (-(10**37), "decimal(38,0)"),
        (0.1, "double"),
        (Decimal("-0.012"), "decimal(3,3)"),
        (Decimal("12E3"), "decimal(5,0)"),
        ("1000", "string"),
        ("'; SELECT \0 é", "string"),
        (b"\xff", "binary"),
        (date(1, 1, 1), "date"),
        (datetime(1969, 1, 2, 3, 4, 5, 6), "timestamp_ntz"),
        (datetime(2024, 1, 2, tzinfo=timezone(timedelta(hours=5))), "timestamp"),
        (timedelta(days=-1, microseconds=1), "interval day to second"),
    ],
    ids=repr,
)
def test_a_parameter_is_a_value(value: wholestage.Parameter, sql_type: str) -> None:
    result = wholestage.sql("SELECT :p AS p", {"p": value})
    assert result.schema == f"struct<p:{sql_type}>"
    assert pa.table(result).to_pylist() == [{"p": value}]


@pytest.mark.parametrize("value", [10**38, Decimal("NaN"), Decimal("1E-39"), timedelta.max])
def test_a_parameter_that_no_type_holds(value: wholestage.Parameter) -> None:
    with pytest.raises(wholestage.ArgumentError, match=":p"):
        wholestage.sql("SELECT :p", {"p": value})


def test_wrong_arguments() -> None:
    with pytest.raises(TypeError, match=":p is a set"):
        wholestage.sql("SELECT :p", {"p": set()})  # type: ignore[dict-item]
    with pytest.raises(TypeError, match=":p mixes the types int and string"):
        wholestage.sql("SELECT :p", {"p": [1, "a"]})
    with pytest.raises(TypeError, match="`t` is a dict"):
        wholestage.sql("SELECT 1", t={})  # type: ignore[arg-type]
    with pytest.raises(wholestage.ArgumentError, match="not a table"):
        wholestage.sql("SELECT 1", t=pa.chunked_array([[1]]))
    with pytest.raises(wholestage.Error, match="spark.sql.ansi.enabled"):
        wholestage.Engine({"spark.sql.ansi.enabled": "perhaps"})


def test_errors_carry_their_class_and_position() -> None:
    with pytest.raises(wholestage.QueryError) as caught:
        wholestage.sql("SELECT nothing FROM range(1)")
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.error_class.startswith("UNRESOLVED_COLUMN")
    assert error.position == 7
    failing = "SELECT 1 div (id - 500000) FROM range(1000000)"
    with pytest.raises(wholestage.QueryError, match=r"^\[DIVIDE_BY_ZERO\] "):
        wholestage.sql(failing)
    with pytest.raises(pa.ArrowInvalid, match=r"\[DIVIDE_BY_ZERO\]"):
        pa.table(wholestage.stream(failing))


def create_reader(batches: int, final_error: Exception | None = None) -> wholestage.ArrowStream:
    """An input that needs the GIL for each batch."""

    def generate() -> Iterator[object]:
        for index in range(batches):
            yield pa.record_batch({"n": [index] * 100})
        if final_error:
            raise final_error

    reader: wholestage.ArrowStream = pa.RecordBatchReader.from_batches(
        pa.schema({"n": pa.int64()}), generate()
    )
    return reader


def test_an_input_that_fails_gives_its_reason() -> None:
    with pytest.raises(wholestage.Error, match="the disk is gone"):
        wholestage.sql("SELECT * FROM t", t=create_reader(3, OSError("the disk is gone")))


def test_a_consumer_that_holds_the_gil_does_not_starve_the_input() -> None:
    engine = wholestage.Engine({"wholestage.threads": 4})
    assert pl.DataFrame(engine.stream("SELECT n FROM t", t=create_reader(200))).height == 20_000
    abandoned = pa.RecordBatchReader.from_stream(
        engine.stream("SELECT n FROM t", t=create_reader(10**9))
    )
    assert abandoned.read_next_batch()["n"][0].as_py() == 0
    del abandoned


def test_a_table_is_shared_and_outlives_everything() -> None:
    before = pa.total_allocated_bytes()
    result = wholestage.Engine().sql("SELECT n + 1 AS n FROM t", t=pa.table({"n": range(1000)}))
    assert pa.total_allocated_bytes() <= before
    first, second = pa.table(result), pa.table(result)
    assert len(result) == 1000
    del result
    gc.collect()
    assert first["n"].chunk(0).buffers()[1].address == second["n"].chunk(0).buffers()[1].address
    del first
    assert second["n"].to_pylist() == list(range(1, 1001))


def test_a_stream_is_read_once() -> None:
    running = wholestage.stream("SELECT id FROM range(3)")
    assert pa.schema(running).names == ["id"]
    assert pa.table(running).num_rows == 3
    with pytest.raises(pa.ArrowInvalid, match="read once"):
        pa.table(running)


def test_another_thread_runs_meanwhile_and_cancels() -> None:
    running = wholestage.stream(ENDLESS)
    threading.Timer(0.05, running.cancel).start()
    with pytest.raises(Exception, match="CANCEL"):
        pl.DataFrame(running)


def test_ctrl_c_stops_a_query() -> None:
    script = f"import wholestage; print(flush=True); wholestage.sql('{ENDLESS}')"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        assert child.stdout and child.stdout.readline()
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        try:
            assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()


def test_threads_share_an_engine() -> None:
    def compute_sum(factor: int) -> int:
        result = wholestage.sql("SELECT sum(id * :f) AS s FROM range(1000)", {"f": factor})
        return int(pa.table(result)["s"][0].as_py())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compute_sum, range(20))) == [499500 * factor for factor in range(20)]


EXIT_WHILE_COMPILING = """
import ctypes, itertools, threading, time, wholestage

def compile_queries():
    engine = wholestage.Engine({"wholestage.optimize": True, "wholestage.threads": 1})
    for i in itertools.count():
        engine.sql(f"SELECT string(id * {i}), hex(id + {i}) FROM range(9)")
        has_compiled.set()

has_compiled = threading.Event()
# Registered before LLVM's lazily constructed statics, this runs after their destructors.
libc = ctypes.CDLL(None)
libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(100_000), None)
threading.Thread(target=compile_queries, daemon=True).start()
has_compiled.wait()
libc.exit(0)
"""


def test_the_process_can_exit_while_a_thread_compiles():
    for _ in range(3):
        subprocess.run([sys.executable, "-c", EXIT_WHILE_COMPILING], check=True, timeout=60)
