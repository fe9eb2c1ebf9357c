"""EXPLAIN ANALYZE, and the measurements and the trace of bench."""

import json
import re
from pathlib import Path

import pytest
from conftest import get_error, get_output, needs_arrow

JOIN = """SELECT k, count(*) FROM (SELECT id % 100 AS k FROM range(300000) WHERE id % 3 = 0)
          JOIN range(40) ON k = id GROUP BY k ORDER BY k LIMIT 5"""
TIERS = ["wholestage.optimize=false", "wholestage.optimize=true", "wholestage.optimize=switch"]


def count_actual_rows(sql, *options):
    report = get_output(*options, f"EXPLAIN ANALYZE {sql}")
    pattern = r"([A-Z]\w+) .*\(estimated rows=\d+, actual rows=(\d+)\)"
    return [(name, int(count)) for name, count in re.findall(pattern, report)]


def parse_stages(report):
    rows = report.split("\n\n")[1].splitlines()
    names = re.split(r" {2,}", rows[0].replace("stage ", "stage  ").replace("ms ", "ms  "))
    return [
        dict(zip(names, re.findall(r"[\d.]+ \w?i?B|\S+", row), strict=True)) for row in rows[1:]
    ]


@pytest.mark.parametrize("tier", TIERS)
def test_operators_have_their_row_counts(tier):
    counts = count_actual_rows(JOIN, "--threads", "2", "--conf", tier)
    expected = {
        ("Limit", 5),
        ("Aggregate", 40),
        ("Join", 40000),
        ("Filter", 100000),
        ("Range", 300000),
        ("Range", 40),
    }
    assert expected <= set(counts)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT explode(sequence(1, id)) FROM range(1, 1001)", ("Generate", 500500)),
        ("SELECT * FROM range(3) UNION ALL SELECT * FROM range(4)", ("Union", 7)),
        ("SELECT * FROM range(1000000) LIMIT 3", ("Limit", 3)),
        ("SELECT * FROM range(5) a FULL JOIN range(3, 9) b ON a.id = b.id", ("Join", 9)),
        ("SELECT * FROM range(50) a LEFT JOIN range(3) b ON a.id = b.id", ("Join", 50)),
        ("SELECT * FROM range(50) a ANTI JOIN range(3) b ON a.id = b.id", ("Join", 47)),
        ("SELECT rank() OVER (ORDER BY id) FROM range(8)", ("Window", 8)),
        (f"SELECT {', '.join(f'id + {i}' for i in range(40))} FROM range(70)", ("Project", 70)),
        (
            "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 6) TABLE r",
            ("Recursion", 6),
        ),
    ],
)
def test_row_counts_of_each_kind_of_operator(sql, expected):
    assert expected in count_actual_rows(sql)


@pytest.mark.parametrize(
    ("setting", "tier"), list(zip(TIERS, ["interpreted", "optimized", "both"], strict=True))
)
def test_stages_have_tiers_times_and_memory(setting, tier):
    sql = "EXPLAIN ANALYZE SELECT id % 50000, count(*) FROM range(100000) GROUP BY 1"
    stage = parse_stages(get_output("--conf", setting, sql))[0]
    assert (stage["source rows"], stage["tier"], stage["spilled"]) == ("100000", tier, "0 B")
    assert float(stage["compile ms"]) > 0 and float(stage["run ms"]) > 0
    assert stage["peak memory"].endswith("iB")


def test_the_query_is_run():
    assert "DIVIDE_BY_ZERO" in get_error("EXPLAIN ANALYZE SELECT 1 DIV id FROM range(2)")


@needs_arrow
def test_plans_name_their_files():
    get_output("-o", "one.csv", "SELECT 1 AS a")
    get_output("-o", "many", "--parts", "2", "--format", "jsonl", "SELECT id FROM range(2)")
    plan = get_output("EXPLAIN SELECT * FROM read_files('one.csv'), json.`many`")
    assert "from csv.`one.csv`" in plan and "from json.`many` (2 files)" in plan


def test_bench_gives_the_spread_and_the_stages():
    measurements = json.loads(get_output("bench", "--json", JOIN))
    spread = measurements["total_spread"]
    assert measurements["total_ms"] == pytest.approx(spread["min_ms"], abs=0.001)
    assert spread["min_ms"] <= spread["median_ms"] <= spread["max_ms"]
    assert sorted(stage["rows"] for stage in measurements["stages"]) == [5, 40, 40, 300000]
    assert "median" in get_output("bench", "SELECT 1")


def test_the_trace_has_nested_spans_on_a_track_for_each_thread():
    get_output("bench", "--threads", "2", "--trace", "trace.json", f"{JOIN}; SELECT 1")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    tracks = [event["tid"] for event in events if event["name"] == "thread_name"]
    spans = [event for event in events if event["ph"] == "X"]
    assert {span["pid"] for span in spans} == {1, 2}
    assert len(tracks) >= 3 and {span["tid"] for span in spans} == set(tracks)
    for a in spans:
        for b in spans:
            starts_within = a["tid"] == b["tid"] and a["ts"] < b["ts"] < a["ts"] + a["dur"] - 0.01
            assert not starts_within or b["ts"] + b["dur"] <= a["ts"] + a["dur"] + 0.01


def test_a_stage_reports_what_it_spilled():
    sql = "EXPLAIN ANALYZE SELECT id FROM range(200000) ORDER BY xxhash64(id)"
    stage = parse_stages(get_output("--conf", "wholestage.spillThreshold=1m", sql))[0]
    assert stage["spilled"].endswith("MiB")
