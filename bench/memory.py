"""Holds perfwick's peak memory against its limits."""

from bench.process import PATIENT_LIMIT, Failure, measure
from bench.profilers import Lineup
from bench.recordings import Recordings
from bench.table import print_table

SCRIPT_MIB = 100
FURTHER_LIMITS = {"fp": {"report --stdio": 400}, "dwarf": {"script -F+srcline": SCRIPT_MIB}}


def judge(peaks: dict[str, float], limits: dict[str, int]) -> None:
    if over := [words for words, limit in limits.items() if peaks[words] > limit]:
        raise Failure(f"too much memory for {', '.join(over)}")


def run(name: str, lineup: Lineup, recordings: Recordings, runs: int) -> None:
    path = recordings.get_cached(name)
    limits = {"script": SCRIPT_MIB} | FURTHER_LIMITS.get(name, {})
    peaks = {}
    for words in limits:
        costs = [
            measure([lineup.perfwick.path, *words.split(), "-i", path], PATIENT_LIMIT) for _ in range(runs)
        ]
        peaks[words] = max(cost.peak_mib for cost in costs)
    rows = ([words, f"{peaks[words]:.0f} MiB", f"{limit} MiB"] for words, limit in limits.items())
    print_table([["", f"highest of {runs}", "limit"], *rows])
    if recordings.scale <= 1:  # the limits are for the usual size
        judge(peaks, limits)
