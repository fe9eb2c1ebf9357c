"""Times wholestage beside its peers. Each table is also saved in build/bench/results."""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from suite import embedded, standard, tables
from suite.breakers import measure_breakers
from suite.conversions import measure_conversions
from suite.functions import measure_functions
from suite.interfaces import measure_interfaces
from suite.pipelines import measure_pipelines
from suite.publish import publish
from suite.python_arrow import measure_python_arrow
from suite.report import Table
from suite.scripts import COMMANDS, run_script
from suite.spilling import measure_spilling
from suite.strings import measure_strings

SECTIONS: dict[str, Callable[[str], Table]] = {
    "workloads": standard.measure_workloads,
    "targets": standard.measure_targets,
    "variants": standard.measure_variants,
    "tables": tables.measure_tables,
    "parquet": tables.measure_parquet,
    "breakers": measure_breakers,
    "spilling": measure_spilling,
    "arrow": embedded.measure_arrow,
    "batch": embedded.measure_batch,
    "compile": embedded.measure_compile_time,
    "conversions": measure_conversions,
    "small": partial(measure_interfaces, name="small", row_count=1000),
    "large": partial(measure_interfaces, name="large", row_count=100_000_000),
    "pipelines": measure_pipelines,
    "python": measure_python_arrow,
    "functions": measure_functions,
    "strings": measure_strings,
}
NAMES = [*SECTIONS, *COMMANDS]


def run_section(name: str, only: str) -> None:
    table = SECTIONS[name](only)
    print(f"\n{table.format_summary()}")
    if not only:  # a partial run must not replace the full results
        table.save()


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(NAMES))
    parser.add_argument(
        "--only", default="", metavar="REGEX", help="the cases to run; nothing is saved"
    )
    parser.add_argument(
        "--publish",
        action="store_true",
        help="run only the sections named, if any, then put the saved tables into docs/",
    )
    parser.add_argument(
        "--queries",
        type=Path,
        default=tables.DEFAULT_QUERIES,
        metavar="DIRECTORY",
        help="for tables and parquet: the .sql files to time",
    )
    parser.add_argument(
        "--scale", type=float, default=0.5, help="for tables and parquet: 1 is 6 million lines"
    )
    arguments = parser.parse_args()
    for name, measure in ("tables", tables.measure_tables), ("parquet", tables.measure_parquet):
        SECTIONS[name] = partial(measure, directory=arguments.queries, scale=arguments.scale)
    if unknown := [name for name in arguments.sections if name not in NAMES]:
        parser.error(f"no section is named {unknown[0]}; choose from {', '.join(NAMES)}")
    for name in arguments.sections or ([] if arguments.publish else NAMES):
        start = time.perf_counter()
        if name in SECTIONS:
            run_section(name, arguments.only)
        elif not arguments.only:
            run_script(name)
        print(f"({name} took {time.perf_counter() - start:.0f} s; load {os.getloadavg()[0]:.1f})")
    if arguments.publish:
        publish()


main()
