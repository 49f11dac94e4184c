"""Converts a recording to build-ID samples and back: what that costs, and whether anything changes."""

import hashlib
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from bench.process import PATIENT_LIMIT, Command, Failure, measure, output_of, streaming
from bench.profilers import Lineup, Profiler
from bench.recordings import SAMPLING, Recordings
from bench.report_diff import ADDRESS, ROW
from bench.table import print_table


def inject(perfwick: Profiler, source: Path, target: Path, *options: str) -> Path:
    output_of([perfwick.path, "inject", "-q", *options, "-i", source, "-o", target])
    return target


def digest(command: Command) -> bytes:
    total = hashlib.sha256()
    with streaming(command) as stream:
        while piece := stream.read(1 << 20):
            total.update(piece)
    return total.digest()


def perf_rows(perf: Profiler, store: Path, recording: Path) -> Counter[tuple[str, ...]]:
    """Leaves out callers that have no name, which perf shows by their virtual address."""
    options = ["--stdio", "-n", "-g", "none", "--no-inline", "-i", str(recording)]
    report = output_of([perf.path, "--buildid-dir", store, "report", *options])
    rows = [row.groups("") for row in map(ROW.fullmatch, map(str.rstrip, report.splitlines())) if row]
    if not rows:
        raise Failure(f"{perf.label} finds no samples in {recording}")
    # The share of a nameless row includes such callers, and its mark is that of whichever came first.
    return Counter(
        (share, own, samples, command, binary, symbol) if not ADDRESS.fullmatch(symbol) else (samples, binary)
        for share, own, samples, command, binary, _, symbol in rows
        if not ADDRESS.fullmatch(symbol) or samples != "0"
    )


def check(lineup: Lineup, classic: Path, folder: Path) -> None:
    perfwick = lineup.perfwick
    converted = inject(perfwick, classic, folder / "converted", "--sample-buildids")
    back = inject(perfwick, converted, folder / "back", "--sample-addresses")
    reports = {digest([perfwick.path, "report", "--stdio", "-i", path]) for path in (classic, converted, back)}
    if len(reports) != 1:
        raise Failure("the classic, converted and converted-back forms give different reports")
    print("  the classic, converted and converted-back forms give the same report")
    converted.unlink()

    store = folder / "store"  # without a copy of the vDSO there, perf cannot name it in its own recordings
    filling: Command = ["record", "-e", "cpu-clock:u", "--buildid-all", "-o", folder / "true", "--", "true"]
    output_of([lineup.oldest_perf.path, "--buildid-dir", store, *filling])
    for perf in lineup.perfs:
        before, after = perf_rows(perf, store, classic), perf_rows(perf, store, back)
        if before != after:
            example = " ".join(next(iter((before - after) or (after - before))))
            raise Failure(f"{perf.label} reports the converted-back form differently, as in: {example}")
        print(f"  {perf.label} gives the same {before.total():,} rows for the classic and converted-back forms")
    back.unlink()


def count_samples(perfwick: Profiler, recording: Path) -> int:
    stats = output_of([perfwick.path, "report", "--stats", "-i", recording])
    return next(int(line.split()[2]) for line in stats.splitlines() if "SAMPLE events:" in line)


def weigh(perfwick: Profiler, classic: Path, call_graph: str | None, runs: int, folder: Path) -> None:
    """Stacks are unwound first, since a copy of the stack would dwarf the difference."""
    samples = count_samples(perfwick, classic)
    unwinding = "--convert-callchain" if call_graph == "dwarf" else ""
    files = {}
    for form, converting in (("addresses", ""), ("build IDs", "--sample-buildids")):
        for packing in ("", "-z"):
            options = f"{converting} {packing} {unwinding}".split()
            files[form, packing] = inject(perfwick, classic, folder / f"{form}{packing}", *options)
    times: dict[tuple[str, str], list[float]] = {key: [] for key in files}
    command = "script" if call_graph else "report --stdio"
    for _ in range(runs):  # taking turns, so that a busy spell slows all
        for key, path in files.items():
            times[key].append(measure([perfwick.path, *command.split(), "-i", path], PATIENT_LIMIT).seconds)

    rows = [[command, "bytes a sample", f"median of {runs}", "against addresses"]]
    for (form, packing), path in files.items():
        seconds, usual = median(times[form, packing]), median(times["addresses", packing])
        size = path.stat().st_size / samples
        rows.append([f"{form} {packing}", f"{size:,.1f}", f"{seconds:.3f} s", f"{seconds / usual:.2f}x"])
    print_table(rows)


def run(name: str, lineup: Lineup, recordings: Recordings, runs: int, scratch: Path) -> None:
    classic = recordings.get(name)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        check(lineup, classic, Path(folder))
        weigh(lineup.perfwick, classic, SAMPLING[name].call_graph, runs, Path(folder))
