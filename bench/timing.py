"""Times the same command under perfwick and under each perf."""

from typing import NamedTuple

from bench.process import PATIENT_LIMIT, Command, Cost, TimedOut, measure, typical
from bench.profilers import Lineup, Profiler
from bench.recordings import Recordings
from bench.table import print_table

PERF_LIMIT = 90.0


class Job(NamedTuple):
    arguments: str
    recording: str | None


JOBS = {
    "flat-report": Job("report --stdio --no-children -g none", "flat"),
    "build-report": Job("report --stdio", "build"),
    "fp-script": Job("script", "fp"),
    "dwarf-script": Job("script --no-inline", "dwarf"),
    "cxx-script": Job("script", "cxx"),
    "record-true": Job("record -- true", None),
    "stat-true": Job("stat true", None),
    "fp-report": Job("report --stdio", "fp"),
}


def race(lineup: Lineup, arguments: Command, runs: int) -> dict[Profiler, Cost]:
    """Returns median times and peak memory. A perf that runs out of time is dropped, and has no entry."""
    costs: dict[Profiler, list[Cost]] = {profiler: [] for profiler in lineup.everyone}
    for _ in range(runs):  # taking turns, so that a busy spell slows everyone
        costs[lineup.perfwick].append(measure([lineup.perfwick.path, *arguments], PATIENT_LIMIT))
        for perf in [perf for perf in lineup.perfs if perf in costs]:
            try:
                costs[perf].append(measure([perf.path, *arguments], PERF_LIMIT))
            except TimedOut:
                del costs[perf]
    return {profiler: typical(own) for profiler, own in costs.items()}


def speed_up(lineup: Lineup, costs: dict[Profiler, Cost]) -> str:
    ours = costs[lineup.perfwick].seconds
    finished = [costs[perf].seconds for perf in lineup.perfs if perf in costs]
    return f"{min(finished) / ours:.1f}x" if finished else f">{PERF_LIMIT / ours:.1f}x"


def print_costs(title: str, lineup: Lineup, costs: dict[Profiler, Cost], runs: int) -> None:
    rows = [[title, f"median of {runs}", "peak memory", "against the fastest perf"]]
    for profiler in lineup.everyone:
        ratio = speed_up(lineup, costs) if profiler == lineup.perfwick else ""
        if cost := costs.get(profiler):
            rows.append([profiler.label, f"{cost.seconds:.3f} s", f"{cost.peak_mib:.0f} MiB", ratio])
        else:
            rows.append([profiler.label, f">{PERF_LIMIT:g} s", "", ""])
    print_table(rows)


def run(job: Job, lineup: Lineup, recordings: Recordings, runs: int) -> None:
    arguments: Command = job.arguments.split()
    if job.recording:
        arguments = [*arguments, "-i", recordings.get_cached(job.recording)]
    print_costs(job.arguments, lineup, race(lineup, arguments, runs), runs)
