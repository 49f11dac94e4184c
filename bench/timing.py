"""Times the same command under perfwick, on all its CPUs and on one, and under each perf."""

import os
from typing import NamedTuple

from bench.process import PATIENT_LIMIT, Command, Cost, TimedOut, measure, typical
from bench.profilers import Lineup
from bench.recordings import Recordings
from bench.table import print_table

PERF_LIMIT, LEAST_PERF_LIMIT = 90.0, 2.0
# A perf that is this much slower than another at first will not decide the ratio, and runs only once.
OUTRUN = 2


class Job(NamedTuple):
    arguments: str
    recording: str | None
    target: int | None = None  # how many times as fast as the fastest perf it is to be


JOBS = {
    "flat-report": Job("report --stdio --no-children -g none", "flat", 15),
    "flat-script": Job("script", "flat", 15),
    "build-report": Job("report --stdio", "build", 15),
    "fp-script": Job("script", "fp", 15),
    "dwarf-report": Job("report --stdio", "dwarf", 50),
    "dwarf-script": Job("script --no-inline", "dwarf", 15),
    "dwarf-srcline": Job("script -F+srcline", "dwarf", 40),
    "cxx-script": Job("script", "cxx", 20),
    "huge-script": Job("script", "huge"),
    "record-true": Job("record -- true", None, 40),
    "stat-true": Job("stat true", None),
    "fp-report": Job("report --stdio", "fp"),
}


class Entrant(NamedTuple):
    label: str
    command: Command
    is_perf: bool = False


class Race(NamedTuple):
    """The first entrant is perfwick. A perf that ran out of time has no costs."""

    costs: list[tuple[Entrant, list[Cost]]]
    limit: float

    @property
    def ours(self) -> float:
        return typical(self.costs[0][1]).seconds


def entrants_for(lineup: Lineup, arguments: Command) -> list[Entrant]:
    ours: Command = [lineup.perfwick.path, *arguments]
    alone: Command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *ours]
    return [
        Entrant(lineup.perfwick.label, ours),
        *(Entrant(perf.label, [perf.path, *arguments], True) for perf in lineup.perfs),
        Entrant(f"{lineup.perfwick.label} on one CPU", alone),
    ]


def race(entrants: list[Entrant], runs: int, scale: float) -> Race:
    limit = max(PERF_LIMIT * scale, LEAST_PERF_LIMIT)
    costs: list[tuple[Entrant, list[Cost]]] = [(entrant, []) for entrant in entrants]
    left = costs
    for _ in range(runs):  # taking turns, so that a busy spell slows everyone
        for entrant, own in left:
            try:
                own.append(measure(entrant.command, limit if entrant.is_perf else PATIENT_LIMIT))
            except TimedOut:
                if not entrant.is_perf:
                    raise
                own.clear()
        best = min((own[0].seconds for entrant, own in left if own and entrant.is_perf), default=limit)
        left = [
            (who, own) for who, own in left if own and (not who.is_perf or own[0].seconds < OUTRUN * best)
        ]
    return Race(costs, limit)


def verdict(result: Race, target: int | None) -> str:
    finished = [typical(own).seconds for entrant, own in result.costs if own and entrant.is_perf]
    ratio = min(finished, default=result.limit) / result.ours
    said = f"{'' if finished else 'over '}{ratio:.1f}x the fastest perf"
    if not target:
        return said
    return (
        f"{said}; the target of {target}x is {'met' if ratio >= target else 'MISSED' if finished else 'open'}"
    )


def print_race(title: str, result: Race, target: int | None = None) -> None:
    rows = [[title, "runs", "median", "CPU", "peak memory", "ratio"]]
    for entrant, own in result.costs:
        if not own:
            rows.append(
                [entrant.label, "1", f">{result.limit:g} s", "", "", f">{result.limit / result.ours:.1f}"]
            )
            continue
        cost = typical(own)
        figures = [f"{cost.seconds:.3f} s", f"{cost.cpu_seconds:.2f} s", f"{cost.peak_mib:.0f} MiB"]
        rows.append([entrant.label, str(len(own)), *figures, f"{cost.seconds / result.ours:.2f}"])
    print_table(rows)
    print(f"  {verdict(result, target)}")


def run(job: Job, lineup: Lineup, recordings: Recordings, runs: int) -> None:
    command, *options = job.arguments.split()
    if job.recording:
        path = recordings.get_cached(job.recording)
        entrants = [*entrants_for(lineup, [command, *options, "-i", path]), Entrant("cat", ["cat", path])]
    else:
        entrants = entrants_for(lineup, [command, *options])
    if command == "record":  # perf spends most of a short recording on its thread for BPF events
        spared = [command, "--no-bpf-event", *options]
        entrants += [Entrant(f"{perf.label} --no-bpf-event", [perf.path, *spared]) for perf in lineup.perfs]
    target = job.target if recordings.scale == 1 else None
    print_race(job.arguments, race(entrants, runs, recordings.scale), target)
