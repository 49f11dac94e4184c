"""Measures how the time and memory of the views grow when a recording is ten times as large."""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench import traces
from bench.forms import count_samples
from bench.process import PATIENT_LIMIT, Command, Cost, Failure, measure, output_of, typical
from bench.profilers import Lineup, Profiler
from bench.recordings import SAMPLING, Recordings, scaled
from bench.repetition import repeat
from bench.table import print_table

NAMES = [*SAMPLING, "pt"]
FACTOR = 10
# Larger tables miss the cache more often, and times are noisy.
MOST_TIME_FACTOR, TIME_GRAIN = 2 * FACTOR, 0.05
# What a view that only passes samples on may add, as its bounded queues fill.
QUEUES_MIB = 64
PIPED = 'cat "$0" | "$@" -i -'


class Trial(NamedTuple):
    label: str
    commands: list[Command]  # for the usual size, and the large one
    is_streaming: bool = False


def trial(perfwick: Profiler, words: str, paths: list[Path], note: str = "") -> Trial:
    commands: list[Command] = [[perfwick.path, *words.split(), "-i", path] for path in paths]
    return Trial(words + note, commands, words.startswith("script") and not note)


def sample_trials(perfwick: Profiler, usual: Path, folder: Path) -> list[Trial]:
    paths = [usual, folder / "large"]
    repeat(usual, paths[1], FACTOR)
    samples, many = (count_samples(perfwick, path) for path in paths)
    if many != FACTOR * samples:
        raise Failure(f"{FACTOR} copies of {samples} samples make {many}")
    print(f"  {many:,} samples in {paths[1].stat().st_size:,} bytes", flush=True)
    trials = [trial(perfwick, words, paths) for words in ("report --stdio", "script", "flame -o flame.html")]
    if usual.stem == "flat":  # as old perfs and other recorders write them
        paths = [folder / "usual-unrounded", folder / "large-unrounded"]
        for path, copies in zip(paths, (1, FACTOR)):
            repeat(usual, path, copies, keeps_rounds=False)
        trials.append(trial(perfwick, "script", paths, ", without rounds"))
    return trials


def trace_trials(perfwick: Profiler, recordings: Recordings, folder: Path) -> list[Trial]:
    instructions = FACTOR * scaled(traces.INSTRUCTIONS, recordings.scale)
    output_of([sys.executable, traces.MAKER, folder, "long", str(instructions)])
    paths = [traces.get_trace(recordings)[0], folder / "long.data"]
    print(f"  {instructions:,} instructions in {paths[1].stat().st_size:,} bytes", flush=True)
    piped: list[Command] = []
    for stream, path in zip((folder / "usual-stream", folder / "large-stream"), paths):
        output_of(["sh", "-c", '"$@" -o - > "$0"', stream, perfwick.path, "inject", "-i", path])
        piped.append(["sh", "-c", PIPED, stream, perfwick.path, "script", "--itrace=e"])
    views = ("report --stdio", "script --itrace=b", "flame -o flame.html")
    trials = [trial(perfwick, words, paths) for words in views]
    return [*trials, Trial("script --itrace=e, piped", piped, True)]


def objection(usual: Cost, large: Cost, is_streaming: bool) -> str | None:
    if large.cpu_seconds > MOST_TIME_FACTOR * (usual.cpu_seconds + TIME_GRAIN):
        return "time grows faster than the recording"
    if large.peak_mib > FACTOR * usual.peak_mib:
        return "memory grows faster than the recording"
    if is_streaming and large.peak_mib > usual.peak_mib + QUEUES_MIB:
        return "memory grows with the recording"
    return None


def run(name: str, lineup: Lineup, recordings: Recordings, runs: int, scratch: Path) -> None:
    rows = [["", "CPU time", f"at {FACTOR}x", "ratio", "peak memory", f"at {FACTOR}x", "ratio"]]
    objections = []
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        if name in SAMPLING:
            trials = sample_trials(lineup.perfwick, recordings.get(name), Path(folder))
        else:
            trials = trace_trials(lineup.perfwick, recordings, Path(folder))
        for label, commands, is_streaming in trials:
            turns = [[measure(command, PATIENT_LIMIT) for command in commands] for _ in range(runs)]
            usual, large = map(typical, zip(*turns))
            times, peaks = (usual.cpu_seconds, large.cpu_seconds), (usual.peak_mib, large.peak_mib)
            row = [label, *(f"{time:.2f} s" for time in times), f"{times[1] / max(times[0], 0.01):.1f}"]
            rows.append([*row, *(f"{peak:.0f} MiB" for peak in peaks), f"{peaks[1] / peaks[0]:.1f}"])
            if reason := objection(usual, large, is_streaming):
                objections.append(f"{label}: {reason}")
    print_table(rows)
    if objections:
        raise Failure("; ".join(objections))
