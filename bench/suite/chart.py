"""The charts of docs/performance.md: each engine's speed as a multiple of one peer's."""

import math

from suite.report import Table, format_number

COLORS = {
    "wholestage": "#d1491f",
    "Spark": "#57606a",
    "DuckDB": "#c99700",
    "Polars": "#2f7ed8",
    "Gandiva": "#2a9d78",
}
WIDTH, LEFT, RIGHT, TOP, LINE = 760, 140, 660, 76, 24
Series = dict[str, float]  # by case


def draw_text(x: float, y: float, content: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}"{style}>{content}</text>'


def draw_rule(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="#e4e7eb"/>'


def draw_dot(x: float, y: float, engine: str) -> str:
    radius = 6 if engine == "wholestage" else 4
    return f'<circle cx="{x:.1f}" cy="{y:.0f}" r="{radius}" fill="{COLORS[engine]}"/>'


def draw_chart(
    title: str, rates: dict[str, Series], baseline: str, lead: Series, lead_label: str
) -> str:
    """`rates` is by engine. `lead` is the ratio that is printed beside each case."""
    speeds = {
        engine: {case: rate / rates[baseline][case] for case, rate in cases.items()}
        for engine, cases in rates.items()
    }
    powers = [math.log10(speed) for cases in speeds.values() for speed in cases.values()]
    low, high = min(powers) - 0.1, max(powers) + 0.1
    bottom = TOP + LINE * len(lead)
    bold = ' font-weight="bold"'

    def compute_x(speed: float) -> float:
        return LEFT + (math.log10(speed) - low) / (high - low) * (RIGHT - LEFT)

    parts = [draw_text(16, 20, f"{title}, as a multiple of {baseline}'s", style=bold)]
    for i, engine in enumerate(rates):
        parts += [draw_dot(LEFT + 95 * i, 46, engine), draw_text(LEFT + 95 * i + 11, 46, engine)]
    parts.append(draw_text(WIDTH - 16, 46, lead_label, "end"))
    for tick in (m * 10.0**p for p in range(-3, 4) for m in (1, 3)):
        if LEFT <= (x := compute_x(tick)) <= RIGHT:
            parts += [
                draw_rule(x, TOP - 12, x, bottom - 8),
                draw_text(x, bottom + 4, f"{tick:g}x", "middle"),
            ]
    for i, case in enumerate(sorted(lead, key=lambda case: -lead[case])):
        y = TOP + LINE * i
        parts += [draw_text(LEFT - 12, y, case, "end"), draw_rule(LEFT, y, RIGHT, y)]
        parts += [draw_dot(compute_x(speeds[e][case]), y, e) for e in rates if case in speeds[e]]
        parts.append(draw_text(WIDTH - 16, y, f"{format_number(lead[case])}x", "end", bold))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 24}"'
            f' width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#24292f">',
            '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def draw_workloads(table: Table) -> str:
    rates = {e: table.get_column("Columns" if e == "wholestage" else e) for e in COLORS}
    lead = table.get_column("Columns / best peer")
    return draw_chart(
        "Speed over range() on one thread", rates, "Spark", lead, "over the best peer"
    )


def draw_tables(table: Table) -> str:
    rates = {
        engine: {case: 1 / time for case, time in table.get_column(engine).items()}
        for engine in COLORS
        if engine in table.measures
    }
    title = "Speed over tables in memory on one thread, compile time included"
    return draw_chart(title, rates, "DuckDB", table.get_column("Over DuckDB"), "over DuckDB")
