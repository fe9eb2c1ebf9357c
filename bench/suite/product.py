"""wholestage, timed by its own `bench` command, without compile time."""

import json
import subprocess

from suite import BUILD

PROGRAM = BUILD / "wholestage"


def run_seconds(
    sql: str, sink: str, threads: int = 1, ansi: bool = True, cpu: str | None = None
) -> float:
    options = ["--sink", sink, "--threads", str(threads)]
    options += ["--conf", f"spark.sql.ansi.enabled={str(ansi).lower()}"]
    options += ["--conf", f"wholestage.cpu={cpu}"] if cpu else []
    options += ["--conf", "wholestage.optimize=true"]
    output = subprocess.check_output(
        [PROGRAM, "bench", "--json", *options, "-f", "-"], input=sql, text=True
    )
    return float(json.loads(output)["run_ms"]) / 1e3
