"""Memory limits, and signals during long computations."""

import os
import re
import resource
import signal
import subprocess
import time

import pytest
from conftest import PROGRAM, get_output, is_sanitized, list_files, run

MEGABYTE = 1 << 20
LIMIT = ("--conf", "wholestage.memoryLimit=100m")

pytestmark = pytest.mark.skipif(
    is_sanitized,
    reason="sanitizers reserve terabytes of address space",
)


def run_in_address_space(megabytes, *arguments):
    size = megabytes * MEGABYTE
    return run(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size)))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT length(repeat('x', 1000000000))",
        "SELECT if(id = 0, hash(repeat('x', 1000000000)), 0) FROM range(1)",
        "SELECT hash(transform(sequence(1, 200000000), x -> -x))",
        "SELECT * FROM range(hash(space(1000000000)))",
        "SELECT hash(" + ", ".join(f"repeat('{i}', 30000000)" for i in range(30)) + ")",
    ],
)
def test_the_memory_limit_covers_constants(sql):
    with subprocess.Popen([PROGRAM, *LIMIT, sql], stderr=subprocess.PIPE, text=True) as process:
        message = process.stderr.read()
        usage = os.wait4(process.pid, 0)[2]
    assert "UNABLE_TO_ACQUIRE_MEMORY" in message and "wholestage.memoryLimit" in message
    assert usage.ru_maxrss * 1024 < 400 * MEGABYTE


def test_a_constant_that_no_row_reaches_may_exceed_the_limit():
    sql = "SELECT if(hash(id) = 0, hash(repeat('x', 1000000000)), 7) AS n FROM range(1)"
    assert get_output(*LIMIT, sql) == "n\n7\n"


def test_the_default_limit_fits_the_address_space():
    result = run_in_address_space(1000, "SELECT hash(repeat('x', 700000000 + id)) FROM range(1)")
    limit = re.search(rb"(\d+) bytes that wholestage.memoryLimit", result.stderr)
    assert limit and int(limit[1]) < 500 * MEGABYTE


@pytest.mark.parametrize("optimize", ["false", "true"])
def test_too_little_address_space_is_an_error(optimize):
    columns = ", ".join(
        f"string(id * {i}) AS c{i}" for i in range(8 if optimize == "true" else 600)
    )
    arguments = ("--conf", f"wholestage.optimize={optimize}", f"SELECT {columns} FROM range(9)")
    for megabytes in range(130, 1000, 6):
        result = run_in_address_space(megabytes, "--threads", "1", *arguments)
        if result.returncode == 0:
            break
        assert result.returncode == 1 and b"memory" in result.stderr.lower(), megabytes
    assert result.returncode == 0 and megabytes > 130


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_long_row(number):
    sql = """SELECT a FROM range(1) LATERAL VIEW explode(sequence(id, 100000)) AS a
             LATERAL VIEW explode(sequence(id, 10000000)) AS b WHERE xxhash64(a, b) = 1"""
    with subprocess.Popen([PROGRAM, "--parts", "2", "-o", "out", sql]) as process:
        try:
            while not list_files() and process.poll() is None:
                time.sleep(0.01)
            time.sleep(0.1)
            process.send_signal(number)
            assert process.wait(5) == -number
        finally:
            process.kill()
    assert list_files() == []
