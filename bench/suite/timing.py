"""The best of several runs, which is the figure least disturbed by whatever else is running."""

import time
from collections.abc import Callable

TIME_BUDGET_SECONDS = 0.5
MAX_RUNS = 20


def measure_seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def measure_minimum(
    trial: Callable[[], float], runs: int = 2, time_budget: float = TIME_BUDGET_SECONDS
) -> float:
    """The least time that a trial reports in `runs` tries, or in more if they are quick."""
    deadline = time.perf_counter() + time_budget
    times = [trial() for _ in range(runs)]
    while len(times) < MAX_RUNS and time.perf_counter() < deadline:
        times.append(trial())
    return min(times)


def measure_best_seconds(run: Callable[[], object], runs: int = 2) -> float:
    return measure_minimum(lambda: measure_seconds(run), runs)
