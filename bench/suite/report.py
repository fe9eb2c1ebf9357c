"""Tables of results, printed as they are measured and saved as JSON and Markdown."""

import json
import os
import re
import statistics
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TypeVar

from suite import BUILD

RESULTS = BUILD / "bench" / "results"
MAX_TABLE_ROWS, WORST_ROW_COUNT = 24, 8
T = TypeVar("T")


def format_number(value: float) -> str:
    """About three significant digits, never with an exponent."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def join_cells(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def save(name: str, text: str) -> None:
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / name).write_text(text + "\n")


@dataclass
class Table:
    """A row for each case. Its figures are times or rates, and then ratios, where above 1 wins."""

    name: str
    caption: str
    measures: list[str]
    ratios: list[str]
    rows: dict[str, list[float | None]] = field(default_factory=dict)
    load: float = 0  # the machine's load average when the last row was measured

    def add(self, case: str, *figures: float | None) -> None:
        if not self.rows:
            print(f"\n## {self.name}\n\n{self._format_header()}")
        self.rows[case] = list(figures)
        self.load = os.getloadavg()[0]
        print(self._format_row(case), flush=True)

    def get_column(self, header: str) -> dict[str, float]:
        index = [*self.measures, *self.ratios].index(header)
        return {case: value for case, row in self.rows.items() if (value := row[index]) is not None}

    def format_markdown(self) -> str:
        """A long table is cut to the cases with the lowest ratios."""
        cases, summary = list(self.rows), self.format_summary()
        if len(cases) > MAX_TABLE_ROWS:
            ratios = self.get_column(self.ratios[0])
            cases = sorted(ratios, key=lambda case: ratios[case])[:WORST_ROW_COUNT]
            summary = f"These are the lowest of {len(self.rows)}. Over all of them:\n\n{summary}"
        return "\n".join(
            [self._format_header(), *map(self._format_row, cases), "", summary]
        ).strip()

    def save(self) -> None:
        save(f"{self.name}.json", json.dumps(asdict(self), indent=1))
        save(f"{self.name}.md", self.format_markdown())

    @staticmethod
    def load_saved(name: str) -> "Table":
        return Table(**json.loads((RESULTS / f"{name}.json").read_text()))

    def _format_header(self) -> str:
        headers = [*self.measures, *self.ratios]
        return f"{self.caption}\n\n{join_cells(['', *headers])}\n|---{'|--:' * len(headers)}|"

    def _format_row(self, case: str) -> str:
        units = [""] * len(self.measures) + ["x"] * len(self.ratios)
        figures = zip(self.rows[case], units, strict=True)
        cells = ["" if value is None else format_number(value) + unit for value, unit in figures]
        return join_cells([case.replace("|", "\\|"), *cells])

    def format_summary(self) -> str:
        lines = []
        for header in self.ratios:
            ratios = self.get_column(header)
            if len(ratios) > 4:
                worst = min(ratios, key=lambda case: ratios[case])
                lines.append(
                    f"- {header}: geometric mean {statistics.geometric_mean(ratios.values()):.1f}x,"
                    f" median {statistics.median(ratios.values()):.1f}x,"
                    f" worst {ratios[worst]:.1f}x ({worst})."
                )
        return "\n".join(lines)


def select_cases(cases: Mapping[str, T], only: str) -> Iterator[tuple[str, T]]:
    return ((name, case) for name, case in cases.items() if re.search(only, name))
