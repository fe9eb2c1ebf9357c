"""Puts the saved results into the documentation."""

import re

from suite import ROOT, chart
from suite.report import RESULTS, Table

DOCS = ROOT / "docs"
MARKED = re.compile(r"(<!-- bench (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def fill_marker(marked: re.Match[str]) -> str:
    saved = RESULTS / f"{marked[2]}.md"
    return marked[1] + saved.read_text() + marked[3] if saved.exists() else marked[0]


def publish() -> None:
    """For each saved table, refills what lies between <!-- bench TABLE --> and <!-- end -->."""
    for name, draw in ("workloads", chart.draw_workloads), ("tables", chart.draw_tables):
        if (RESULTS / f"{name}.json").exists():
            (DOCS / f"performance-{name}.svg").write_text(draw(Table.load_saved(name)))
    for page in DOCS.glob("*.md"):
        text = page.read_text()
        if (filled := MARKED.sub(fill_marker, text)) != text:
            page.write_text(filled)
