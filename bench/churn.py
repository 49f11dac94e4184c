"""Records a churning parallel build for five minutes at 20 kHz: memory must stay flat, and samples add up.

The truth is the kernel's own count of the event, which perf stat reads from a counter of its own. perf also
reads the recording back.
"""

import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.process import PATIENT_LIMIT, Command, Failure, output_of, running
from bench.profilers import Lineup, Profiler
from bench.table import print_table
from bench.workloads import project

SECONDS, STALLED_SECONDS, STALL = 300, 15, 0.5
PERIOD_NS = 50_000
UNITS, PARTS = 12, 5
BUILD = 'end=$(($(date +%s) + $0)); while make -s -j4 -C "$1" check && [ $(date +%s) -lt $end ]; do :; done'
# The first part fills the caches; a shorter run does little else.
SHORTEST_JUDGED, FLAT_FACTOR = 120, 1.15
# perf stat's own samples are in the recording but not in its count. A full ring loses other records too.
SLACK_SAMPLES, SLACK_SHARE = 2000, 0.005


class Account(NamedTuple):
    ticks: int  # how many periods the kernel counted
    written: int
    lost: int
    processes: int
    switches: int

    @property
    def adds_up(self) -> bool:
        """The timer falls behind the count by part of a period whenever a process ends or leaves its CPU."""
        surplus, slack = self.written + self.lost - self.ticks, SLACK_SAMPLES + SLACK_SHARE * self.ticks
        return -self.processes - self.switches / 2 - slack <= surplus <= slack


def resident_mib(pid: int) -> float | None:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else None


def record(lineup: Lineup, folder: Path, seconds: int, stalls: bool) -> list[float]:
    """Returns the recorder's size at each tenth of a second."""
    counting: Command = [lineup.newest_perf.path, "stat", "-x,", "-e", "cpu-clock,cs", "-o", folder / "count"]
    options: Command = ["-e", "cpu-clock", "-F", str(10**9 // PERIOD_NS), "--call-graph", "live", "-z"]
    command: Command = [lineup.perfwick.path, "record", *options, "-o", folder / "perf.data", "--", *counting]
    build: Command = ["sh", "-c", BUILD, str(seconds), folder]
    sizes = []
    with running([*command, *build], PATIENT_LIMIT + seconds, subprocess.DEVNULL) as child:
        while child.poll() is None:
            sizes.append(resident_mib(child.pid))
            if stalls and len(sizes) == 3:
                child.send_signal(signal.SIGSTOP)
                time.sleep(STALL)
                child.send_signal(signal.SIGCONT)
            time.sleep(0.1)
    return [size for size in sizes if size]


def read_back(reader: Profiler, folder: Path) -> Account:
    """Of two counts of one kind, the later is the event's; the earlier counts records."""
    stats = output_of([reader.path, "report", "--stats", "-i", folder / "perf.data"])
    counts = {kind: int(count) for kind, count in re.findall(r"(\w+) events: +(\d+)", stats)}
    milliseconds, switches = re.findall(r"^([\d.]+),", (folder / "count").read_text(), re.MULTILINE)
    ticks = int(float(milliseconds) * 1e6 / PERIOD_NS)
    return Account(ticks, counts["SAMPLE"], counts.get("LOST_SAMPLES", 0), counts["FORK"], int(switches))


def settle(lineup: Lineup, folder: Path) -> Account:
    ours, theirs = read_back(lineup.perfwick, folder), read_back(lineup.newest_perf, folder)
    if ours != theirs:
        raise Failure(f"perfwick reads {ours}, and {lineup.newest_perf.label} reads {theirs}")
    return theirs


def medians_of_parts(sizes: list[float]) -> list[float]:
    length = max(len(sizes) // PARTS, 1)
    return [median(sizes[start : start + length]) for start in range(0, len(sizes), length)][:PARTS]


def is_flat(parts: list[float]) -> bool:
    return parts[-1] <= FLAT_FACTOR * parts[1]


def run(lineup: Lineup, scale: float, scratch: Path) -> None:
    seconds, stalled_seconds = (max(1, round(length * scale)) for length in (SECONDS, STALLED_SECONDS))
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        project.write(folder, UNITS)
        sizes = record(lineup, folder, seconds, stalls=False)
        accounts = {f"{seconds} s": settle(lineup, folder)}
        record(lineup, folder, stalled_seconds, stalls=True)
        accounts[f"{stalled_seconds} s, stopped for {STALL:g}"] = settle(lineup, folder)

    parts = medians_of_parts(sizes)
    listed = ", ".join(f"{part:.1f}" for part in parts)
    print(f"  median memory in each fifth: {listed} MiB; at most {max(sizes):.1f}")
    rows = [["", "processes", "switches", "written", "lost", "sum", "the kernel's count", "difference"]]
    for label, (ticks, written, lost, processes, switches) in accounts.items():
        figures = (f"{figure:,}" for figure in (processes, switches, written, lost, written + lost, ticks))
        rows.append([label, *figures, f"{(written + lost) / ticks - 1:+.2%}"])
    print_table(rows)
    if not all(account.adds_up for account in accounts.values()):
        raise Failure("the samples written and lost do not add up to the kernel's count")
    if seconds >= SHORTEST_JUDGED and not is_flat(parts):
        raise Failure("the recorder's memory keeps growing")
