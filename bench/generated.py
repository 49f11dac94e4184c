"""Times the reading of node's generated code. Its names are in a map in /tmp, so the recording is not kept."""

import tempfile
from pathlib import Path

from bench import memory, timing
from bench.process import Failure, output_of
from bench.profilers import Lineup
from bench.recordings import Recordings

JOBS = (timing.Job("script", "jit"), timing.Job("report --stdio --no-children -g none", "jit"))
# Where code was moved or replaced, the map has rival names, and perfwick does not pick as perf does.
LEAST_SHARE = 0.95


def check_names(lineup: Lineup, path: Path) -> None:
    """So that nobody is fast for naming less."""
    words = ["script", "-G", "-F", "ip,sym", "-i", str(path)]
    ours, theirs = (
        output_of([who.path, *words]).count(" JS:") for who in (lineup.perfwick, lineup.newest_perf)
    )
    print(f"  samples in named JavaScript: {ours:,}, and {theirs:,} by {lineup.newest_perf.label}")
    if ours < LEAST_SHARE * theirs or not ours:
        raise Failure("perfwick leaves generated code without names")


def run(lineup: Lineup, scale: float, runs: int, scratch: Path) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        recordings = Recordings(Path(folder), scale, lineup.oldest_perf)
        try:
            check_names(lineup, recordings.get("jit"))
            for job in JOBS:
                timing.run(job, lineup, recordings, runs)
            memory.run("jit", lineup, recordings, runs)
        finally:
            for note in Path(folder).glob("node.pid"):
                Path(f"/tmp/perf-{int(note.read_text())}.map").unlink(missing_ok=True)
