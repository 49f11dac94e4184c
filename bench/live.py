"""Records the Python workload with perfwick's live unwinding, and with perf's copied stacks."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench.process import PATIENT_LIMIT, Command, Failure, output_of, running, streaming
from bench.profilers import Lineup, Profiler, perf_privilege_options
from bench.recordings import python_workload
from bench.script_diff import split_samples
from bench.table import print_table

IN_MAIN = re.compile(rb"^\t *[0-9a-f]+ main$", re.MULTILINE)
LOST_RECORD = re.compile(rb"PERF_RECORD_LOST lost (\d+)")
LOST_TOTAL = re.compile(r"^# Total Lost Samples: (\d+)", re.MULTILINE)
HIGH_RATE, MOST_SHARE_OF_CORE, MOST_BYTES = 20_000, 0.08, 25


class Quality(NamedTuple):
    samples: int
    lost: int
    reach_main: int
    overflowed: int  # those of the lost that found a buffer full


def assess(reader: Profiler, recording: Path) -> Quality:
    samples = reach_main = lost = 0
    options = ["--no-inline", "--show-lost-events", "--max-stack", "4096", "-F", "tid,ip,sym"]
    with streaming([reader.path, "script", *options, "-i", recording]) as stream:
        for text in split_samples(stream, has_chains=True):
            samples += b"\n\t" in text
            reach_main += bool(IN_MAIN.search(text))
            lost += sum(map(int, LOST_RECORD.findall(text)))
    if not samples:
        raise Failure(f"{reader.label} finds no stacks in {recording}")
    # Losses are told as they happen, or as a total at the end, or both.
    report = output_of([reader.path, "report", "--stdio", "--no-children", "-g", "none", "-i", recording])
    return Quality(samples, max([lost, *map(int, LOST_TOTAL.findall(report))]), reach_main, lost)


def run(lineup: Lineup, scale: float, scratch: Path) -> None:
    workload = python_workload(scale)
    rows = [["record -F 4000", "samples", "lost", "reach main", "bytes a sample"]]
    for recorder in lineup.everyone:
        if recorder == lineup.perfwick:
            # perf reads it back, so that perfwick does not judge itself.
            options, reader = ["--call-graph", "live", "-z"], lineup.newest_perf
        else:
            options, reader = ["--call-graph", "dwarf", *perf_privilege_options()], recorder
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            path = Path(folder) / "perf.data"
            output_of([recorder.path, "record", *options, "-F", "4000", "-o", path, "--", *workload])
            samples, lost, reach_main, _ = assess(reader, path)
            size = path.stat().st_size
        figures = [f"{samples:,}", f"{lost:,}", f"{reach_main / samples:.2%}", f"{size / samples:,.1f}"]
        rows.append([f"{recorder.label} {' '.join(options)}", *figures])
    print_table(rows)


def share_of_core(recording: Command) -> float:
    """The recorder's CPU time over that of its workload, which keeps one core busy."""
    with running(recording, PATIENT_LIMIT, subprocess.DEVNULL) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(") ")[2].split()
    user, system, children_user, children_system = map(int, fields[11:15])
    return (user + system) / max(children_user + children_system, 1)


def run_at_high_rate(lineup: Lineup, scale: float, scratch: Path) -> None:
    words = f"record -F {HIGH_RATE} --call-graph live -z"
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        path = Path(folder) / "perf.data"
        share = share_of_core(
            [lineup.perfwick.path, *words.split(), "-o", path, "--", *python_workload(scale)]
        )
        samples, lost, reach_main, overflowed = assess(lineup.newest_perf, path)
        size = path.stat().st_size / samples
    print(f"  {samples:,} samples, of which {reach_main / samples:.2%} reach main")
    rows = [[words, "measured", "target", ""]]
    for label, form, figure, most in (
        ("lost", "{:,}", lost, 0),
        ("in a full buffer", "{:,}", overflowed, 0),
        ("of a core", "{:.1%}", share, MOST_SHARE_OF_CORE),
        ("bytes a sample", "{:.1f}", size, MOST_BYTES),
    ):
        rows.append([label, form.format(figure), form.format(most), "met" if figure <= most else "MISSED"])
    print_table(rows)
