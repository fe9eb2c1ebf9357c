"""Files of events with skewed and sparse keys, long non-ASCII text, many NULLs and wide rows."""

import subprocess
from pathlib import Path

from suite import BUILD
from suite.product import PROGRAM

WORDS = "'größe', 'доставка', 'order', '返品', 'café', 'refund', 'παράδοση', 'late', 'çanta'"
CITIES = "'São Paulo', 'München', 'Москва', '東京', 'Kraków', 'İzmir', 'Leeds', 'Hà Nội'"
METRIC_COUNT = 8


def generate_number(seed: int, bound: int | str) -> str:
    return f"pmod(xxhash64(id, {seed}), {bound})"


def generate_skewed(seed: int, bound: int) -> str:
    """From 1 to `bound`, with a probability proportional to the reciprocal of the value."""
    return f"bigint(pow({bound}, {generate_number(seed, 1 << 30)} / {1 << 30}))"


def choose_item(seed: int, items: str) -> str:
    return f"elt(int({generate_number(seed, items.count(',') + 1)}) + 1, {items})"


def build_events_sql(row_count: int, product_count: int) -> str:
    words = ", ".join(choose_item(20 + index, WORDS) for index in range(10))
    metrics = ", ".join(
        f"if({generate_number(40 + index, 10)} = 0, int({generate_number(60 + index, 5000)}), NULL)"
        f" AS metric_{index}"
        for index in range(METRIC_COUNT)
    )
    return f"""
        SELECT id, {generate_skewed(1, max(row_count // 20, 10))} AS visitor,
               xxhash64(id div 12) AS visit,
               xxhash64({generate_skewed(2, product_count)}) AS product,
               {choose_item(3, CITIES)} || ' ' || {generate_skewed(4, 300)} AS city,
               if({generate_number(5, 5)} = 0, concat_ws(' ', {words}), NULL) AS note,
               if({generate_number(6, 3)} > 0,
                  CAST({generate_number(7, 10**6)} / 100 AS decimal(10, 2)), NULL) AS amount,
               date_add(DATE'2021-01-01', int({generate_number(8, 1500)})) AS day, {metrics}
        FROM range({row_count})"""


def generate_files(row_count: int) -> dict[str, Path]:
    """Writes each file once for each size. The text files have three of the columns."""
    directory = BUILD / "bench" / f"events-{row_count}"
    directory.mkdir(parents=True, exist_ok=True)
    product_count = max(row_count // 100, 10)
    narrow_sql = f"SELECT visitor, city, amount FROM parquet.`{directory}/events.parquet`"
    queries = {
        "events.parquet": build_events_sql(row_count, product_count),
        "products.parquet": f"""
            SELECT xxhash64(id) AS product, {choose_item(1, WORDS)} || ' ' || id AS title,
                   {choose_item(2, WORDS)} AS category, id % 90 + 10 AS price
            FROM range({product_count}) WHERE id % 10 <> 3""",
        "lines.csv": narrow_sql,
        "objects.json": narrow_sql,
    }
    for name, sql in queries.items():
        if not (directory / name).exists():
            subprocess.check_call([PROGRAM, "-o", directory / name, sql])
    return {Path(name).stem: directory / name for name in queries}
