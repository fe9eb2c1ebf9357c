"""Queries that are larger than wholestage.memoryLimit, and the life of their spill file."""

import os
import resource
import stat
import subprocess
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, get_error, get_output, is_sanitized, list_files, run

LIMIT = ("--conf", "wholestage.memoryLimit=32m", "--conf", "wholestage.tempDirectory=scratch")
ROW_COUNT = 300_000 if is_sanitized else 2_000_000
TABLE = f"(SELECT id, xxhash64(id) AS k, repeat('x', 90) || id AS s FROM range({ROW_COUNT}))"
ENDLESS_SORT = "SELECT id FROM range(9000000000000000000) ORDER BY hash(id)"
ID_SUM = ROW_COUNT * (ROW_COUNT - 1) // 2


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT sum(m) FROM (SELECT max(id) AS m FROM {TABLE} GROUP BY s)",
        f"SELECT sum(b.id) FROM {TABLE} a JOIN {TABLE} b USING (k, s)",
        f"SELECT sum(r - 1) FROM (SELECT rank() OVER (ORDER BY s) AS r FROM {TABLE})",
        f"SELECT bigint(median(id) * count(DISTINCT s)) FROM {TABLE}",
        f"SELECT sum(b.id) FROM range(9000000) a LEFT JOIN {TABLE} b ON a.id = sign(b.id) "
        "AND length(b.s) > a.id",
    ],
)
def test_a_query_of_many_times_the_limit_stays_within_it(sql):
    with subprocess.Popen([PROGRAM, *LIMIT, sql], stdout=subprocess.PIPE) as process:
        result = process.stdout.read().split()[-1]
        usage = os.wait4(process.pid, 0)[2]
    assert int(result) == ID_SUM
    assert is_sanitized or usage.ru_maxrss < 120 << 10
    assert list_files() == ["scratch"]


def test_a_query_within_the_limit_touches_no_disk():
    get_output(
        *LIMIT, "SELECT max(r) FROM (SELECT rank() OVER (ORDER BY -id) r FROM range(100000))"
    )
    assert list_files() == []


def find_spill_file(process):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            target = Path(os.path.realpath(link))
            if target.parent == Path("scratch").resolve() and target.name.endswith("(deleted)"):
                return link
        time.sleep(0.01)
    raise TimeoutError


def test_the_spill_file_is_private_and_outlives_no_process():
    with subprocess.Popen([PROGRAM, *LIMIT, ENDLESS_SORT]) as process:
        try:
            link = find_spill_file(process)
            assert stat.S_IMODE(link.stat().st_mode) == 0o600
        finally:
            process.kill()
    assert list_files() == ["scratch"]


def test_the_size_of_the_spill_file_is_capped():
    message = get_error(*LIMIT, "--conf", "wholestage.maxSpillSize=50m", ENDLESS_SORT)
    assert "[SPILL_FAILED]" in message and "wholestage.maxSpillSize" in message
    assert str(50 << 20) in message and list_files() == ["scratch"]


def test_a_file_size_limit_is_an_error_and_not_a_signal():
    size = 1 << 20
    result = run(
        *LIMIT,
        ENDLESS_SORT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )
    assert result.returncode == 1 and b"[SPILL_FAILED]" in result.stderr


def test_an_unusable_directory_is_named():
    Path("scratch").write_text("")
    message = get_error(*LIMIT, ENDLESS_SORT)
    assert "scratch (wholestage.tempDirectory): Not a directory" in message


def test_one_value_that_exceeds_the_limit_names_the_setting():
    message = get_error(*LIMIT, "SELECT size(collect_list(id)) FROM range(9000000)")
    assert "[UNABLE_TO_ACQUIRE_MEMORY]" in message and "wholestage.memoryLimit" in message


@pytest.mark.parametrize("threshold", ["1", "1t"])
def test_parts_of_a_seeded_join_add_up_to_the_whole(threshold):
    sql = (
        "SELECT a.id, b.id AS match, rand(3) AS r FROM range(0, 9000, 1, 2) a "
        "JOIN range(2000) b ON string(a.id % 1500) = string(b.id % 1000)"
    )
    spilling = ("--conf", f"wholestage.spillThreshold={threshold}")
    get_output(*spilling, "--parts", "3", "--format", "jsonl", "-o", "out", sql)
    parts = "".join(path.read_text() for path in sorted(Path("out").glob("part*")))
    assert parts == get_output("--format", "jsonl", sql)
