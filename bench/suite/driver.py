"""The C API, timed inside bench/driver.c so that Python adds nothing."""

import ctypes
from collections.abc import Callable
from enum import IntEnum

import pyarrow as pa

from suite import BUILD
from suite.timing import measure_minimum

ArrowSchema = ctypes.c_int64 * 9
ArrowArray = ctypes.c_int64 * 10


class Format(IntEnum):
    ARROW = 0
    ROWS = 1


class Error(ctypes.Structure):
    _fields_ = [
        ("status", ctypes.c_int),
        ("position", ctypes.c_int32),
        ("error_class", ctypes.c_char * 96),
        ("message", ctypes.c_char * 920),
    ]


class Job(ctypes.Structure):
    _fields_ = [
        ("sql", ctypes.c_char_p),
        ("schema", ctypes.POINTER(ArrowSchema)),
        ("batches", ctypes.POINTER(ArrowArray)),
        ("batch_count", ctypes.c_int32),
        ("input", ctypes.c_int),
        ("output", ctypes.c_int),
    ]


def trial(name: str, argument: object) -> Callable[[], float]:
    function = ctypes.CDLL(str(BUILD / "bench" / "driver.so"))[name]
    function.restype = ctypes.c_double

    def run() -> float:
        error = Error()
        seconds = float(function(argument, ctypes.byref(error)))
        if seconds < 0:
            raise RuntimeError(f"[{error.error_class.decode()}] {error.message.decode()}")
        return seconds

    return run


def time_job(name: str, sql: str, batches: list[pa.RecordBatch], *formats: Format) -> float:
    schema, arrays = ArrowSchema(), (ArrowArray * len(batches))()
    batches[0].schema._export_to_c(ctypes.addressof(schema))
    for batch, array in zip(batches, arrays, strict=True):
        batch._export_to_c(ctypes.addressof(array))
    job = Job(sql.encode(), ctypes.pointer(schema), arrays, len(batches), *formats)
    try:
        return measure_minimum(trial(name, ctypes.byref(job)))
    finally:  # pyarrow releases what it takes back
        taken = pa.Schema._import_from_c(ctypes.addressof(schema))
        for array in arrays:
            pa.RecordBatch._import_from_c(ctypes.addressof(array), taken)


def query_seconds(sql: str) -> float:
    return measure_minimum(trial("time_query", sql.encode()), runs=1)


def compile_seconds(sql: str, batch: pa.RecordBatch) -> float:
    return time_job("time_compile", sql, [batch], Format.ARROW, Format.ARROW)


def pass_seconds(
    sql: str,
    batches: list[pa.RecordBatch],
    source: Format = Format.ARROW,
    sink: Format = Format.ARROW,
) -> float:
    """The time of one pass over the batches, which the query reads as `t`."""
    return time_job("time_batches", sql, batches, source, sink)
