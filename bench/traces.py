"""Times the decoding of a long Intel PT trace, which tests/pt makes from a stepped program."""

import json
import platform
import sys
from itertools import zip_longest
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.agreement import REFERENCE_VERSION
from bench.process import PATIENT_LIMIT, Command, Failure, measure, output_of, streaming
from bench.profilers import Lineup
from bench.recordings import Recordings, scaled
from bench.timing import entrants_for, print_race, race

MAKER = Path(__file__).resolve().parent.parent / "tests/pt/make.py"
INSTRUCTIONS = 100_000_000
COUNTING_PERIOD = 10_000
MISMATCH = "code 6"


class Job(NamedTuple):
    letters: str
    only_walks: bool


class Buffer(NamedTuple):
    instructions: int
    libipt: Command  # prints the errors, and then the number of instructions


JOBS = {"pt-walk": Job("e", True), "pt-branches": Job("b", False)}


def get_trace(recordings: Recordings) -> tuple[Path, list[Buffer]]:
    folder = recordings.folder / "pt"
    description = folder / "long.json"
    if not description.exists():
        if not recordings.recorder:
            raise Failure(f"{recordings.folder} holds no pt/{description.name}")
        print(f"  making {folder}/long.data", flush=True)
        output_of([sys.executable, MAKER, folder, "long", str(scaled(INSTRUCTIONS, recordings.scale))])
    return folder / "long.data", [Buffer(**buffer) for buffer in json.loads(description.read_text())]


def check_walk(lineup: Lineup, path: Path, buffers: list[Buffer]) -> None:
    """Each buffer ends in an error that shows only against the code, so that nobody can skip the walk."""
    for profiler in lineup.everyone:
        errors = output_of([profiler.path, "script", "--itrace=e", "-i", path]).splitlines()
        if len(errors) != len(buffers) or not all(MISMATCH in line for line in errors):
            raise Failure(f"{profiler.label} does not find just the planted errors: {errors[:3]}")
        counting: Command = ["script", f"--itrace=i{COUNTING_PERIOD}i", "-F", "cpu", "-i", path]
        samples = len(output_of([profiler.path, *counting]).splitlines())
        if samples != sum(buffer.instructions // COUNTING_PERIOD for buffer in buffers):
            raise Failure(f"{profiler.label} finds {samples} times {COUNTING_PERIOD} instructions")
    for buffer in buffers:  # libipt counts the branch at which the planted error is
        if (count := int(output_of(buffer.libipt).split()[-1])) != buffer.instructions + 1:
            raise Failure(f"libipt finds {count} instructions, and not {buffer.instructions}")
    print("  all count the stepped instructions, and find the error at the end of each buffer")


def check_output(lineup: Lineup, arguments: Command, cpus: int) -> None:
    """One CPU at a time, since samples of the same nanosecond may come in either order."""
    perf, count = lineup.newest_perf, 0
    if perf.version < REFERENCE_VERSION:  # it prefers other names for some functions
        arguments = [*arguments, "-F", "comm,tid,cpu,time,ip,addr"]
    for cpu in range(cpus):
        words: Command = [*arguments, "-C", str(cpu)]
        with streaming([lineup.perfwick.path, *words]) as ours, streaming([perf.path, *words]) as theirs:
            for our_line, their_line in zip_longest(ours, theirs, fillvalue=b""):
                count += 1
                if our_line != their_line and our_line.split() != their_line.split():
                    raise Failure(f"perfwick prints {our_line!r} where {perf.label} prints {their_line!r}")
    print(f"  {count:,} lines agree with {perf.label}")


def run(job: Job, lineup: Lineup, recordings: Recordings, runs: int) -> None:
    if platform.machine() != "x86_64":
        print("  skipped: the trace is made by stepping x86-64 programs")
        return
    path, buffers = get_trace(recordings)
    total = sum(buffer.instructions for buffer in buffers)
    print(f"  {total:,} instructions in {path.stat().st_size:,} bytes")
    arguments: Command = ["script", f"--itrace={job.letters}", "-i", path]
    if job.only_walks:
        check_walk(lineup, path, buffers)
    else:
        check_output(lineup, arguments, len(buffers))
    result = race(entrants_for(lineup, arguments), runs, recordings.scale)
    print_race(f"script --itrace={job.letters}", result)
    if job.only_walks:
        rounds = ([measure(buffer.libipt, PATIENT_LIMIT).seconds for buffer in buffers] for _ in range(runs))
        seconds = median(sum(times) for times in rounds)
        ratio = seconds / result.ours
        print(f"  libipt's block decoder takes {seconds:.3f} s, which is {ratio:.1f}x perfwick's time")
