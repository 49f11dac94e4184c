"""Times `export --format firefox` beside samply, which writes the same format but leaves out the names."""

import json
import shutil
import tempfile
from pathlib import Path

from bench.process import PATIENT_LIMIT, Command, Cost, Failure, measure, output_of, typical
from bench.profilers import Lineup
from bench.recordings import Recordings
from bench.table import print_table

NAMES = ("dwarf", "fp")
PINNED = Path(__file__).resolve().parent.parent / ".tools/conda/bin"


def samples_in(path: Path) -> int:
    return sum(thread["samples"]["length"] for thread in json.loads(path.read_bytes())["threads"])


def run(name: str, lineup: Lineup, recordings: Recordings, runs: int) -> None:
    samply = shutil.which("samply", path=PINNED) or shutil.which("samply")
    if not samply:
        print("  skipped: there is no samply; `make bench` installs it if it has micromamba")
        return
    path = recordings.get_cached(name)
    with tempfile.TemporaryDirectory(prefix="perfwick-bench-") as folder:
        # By this name samply does not spend time on gzip either.
        output = Path(folder) / "profile.json"
        commands: dict[str, Command] = {
            lineup.perfwick.label: [lineup.perfwick.path, "export", "--format", "firefox", "-i", path],
            output_of([samply, "--version"]).strip(): [samply, "import", "--save-only", path],
        }
        costs: dict[str, list[Cost]] = {label: [] for label in commands}
        made: dict[str, tuple[int, int]] = {}
        for _ in range(runs):  # taking turns, so that a busy spell slows both
            for label, command in commands.items():
                output.unlink(missing_ok=True)
                costs[label].append(measure([*command, "-o", output], PATIENT_LIMIT))
                made[label] = made.get(label) or (output.stat().st_size, samples_in(output))

    ours, theirs = map(typical, costs.values())
    rows = [
        [
            "export --format firefox",
            f"median of {runs}",
            "CPU",
            "peak memory",
            "file",
            "samples",
            "against samply",
        ]
    ]
    for label, cost, ratio in zip(commands, (ours, theirs), (f"{theirs.seconds / ours.seconds:.1f}x", "")):
        size, samples = made[label]
        times = [f"{seconds:.3f} s" for seconds in (cost.seconds, cost.cpu_seconds)]
        rows.append(
            [label, *times, f"{cost.peak_mib:.0f} MiB", f"{size / 1e6:.1f} MB", f"{samples:,}", ratio]
        )
    print_table(rows)
    (_, our_samples), (_, their_samples) = made.values()
    if our_samples < their_samples:
        raise Failure("the export has fewer samples than samply's")
