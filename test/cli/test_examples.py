"""The recipes in examples/ make what their comments promise, and the manual's commands run."""

import json
import re
import shlex
from collections import Counter
from pathlib import Path
from typing import Any

import pytest
from conftest import ROOT, get_output, needs_arrow

ROWS = 4000


def generate_rows(recipe: str) -> list[dict[str, Any]]:
    path = ROOT / "examples" / f"{recipe}.sql"
    lines = get_output("-f", path, "--param", f"rows={ROWS}", "--format", "jsonl").splitlines()
    assert len(lines) == ROWS
    return list(map(json.loads, lines))


def test_orders() -> None:
    orders = generate_rows("orders")
    shares = {k: n / ROWS for k, n in Counter(order["status"] for order in orders).items()}
    assert shares == pytest.approx({"delivered": 0.8, "shipped": 0.15, "cancelled": 0.05}, abs=0.02)
    assert sum("coupon" in order for order in orders) / ROWS == pytest.approx(0.1, abs=0.02)


def test_people() -> None:
    addresses = {person["email"] for person in generate_rows("people")}
    assert len(addresses) == ROWS
    assert all(re.fullmatch(r"[a-z]+\.[a-z]+\d+@example\.(com|org)", a) for a in addresses)


def test_calendar() -> None:
    day = generate_rows("calendar")[150]
    assert (day["date_key"], day["day_name"], day["is_month_end"]) == (20250531, "Saturday", True)


def test_skewed_keys() -> None:
    rows = generate_rows("skewed_keys")
    assert Counter(row["zipf_key"] for row in rows).most_common(1)[0][0] == 1
    assert sum(row["hot_key"] == 0 for row in rows) / ROWS == pytest.approx(0.9, abs=0.02)


def test_events() -> None:
    events = generate_rows("events")
    assert [item["quantity"] for item in events[2]["items"]] == [1, 2, 3]
    assert {event["visitor"]["device"] for event in events} == {"phone", "laptop", "tablet"}


@needs_arrow
@pytest.mark.parametrize("name", ["command-line.md", "files.md"])
def test_the_commands_in_the_manual_run(name: str) -> None:
    Path("examples").symlink_to(ROOT / "examples")
    page = (ROOT / "docs" / name).read_text()
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()
    assert commands
    for command in commands:
        get_output(*shlex.split(command)[1:])


@needs_arrow
def test_the_warehouse_has_no_dangling_keys():
    views = []
    for script in (ROOT / "examples/warehouse").glob("*.sql"):
        get_output("-f", script, "--param", "scale=0.01", "-o", f"{script.stem}.parquet")
        views.append(f"CREATE TEMP VIEW {script.stem} AS TABLE parquet.`{script.stem}.parquet`")
    query = """
        SELECT count(*) = (SELECT count(*) FROM lineitem), count(DISTINCT r_name), count(*) > 50000
        FROM lineitem, orders, customer, partsupp, part, supplier, nation, region
        WHERE l_orderkey = o_orderkey AND o_custkey = c_custkey AND l_shipdate >= o_orderdate
          AND l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND ps_partkey = p_partkey
          AND ps_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey
          AND l_extendedprice = l_quantity * p_retailprice"""
    assert get_output(";".join([*views, query])).splitlines()[-1] == "true,5,true"


@needs_arrow
def test_the_parts_of_a_join_hold_its_rows():
    arguments = ["-f", ROOT / "examples/warehouse/lineitem.sql", "--param", "scale=0.01"]
    get_output(*arguments, "--parts", "3", "-o", "lines", "--format", "parquet")
    assert get_output("TABLE parquet.`lines`") == get_output(*arguments)
    assert min(path.stat().st_size for path in Path("lines").glob("part-*")) > 50_000


@needs_arrow
def test_the_star_schema_passes_its_validation():
    directory, root = ROOT / "examples/star_schema", ("--param", "root=shop")
    get_output("-f", directory / "generate.sql", *root, "--param", "sales=5000", "--seed", "1")
    results = get_output("-f", directory / "validate.sql", *root).splitlines()[1:]
    assert len(results) == 10 and [line for line in results if not line.endswith(",true")] == []
    assert get_output("SELECT count(*) AS n FROM parquet.`shop/sales`") == "n\n5000\n"
