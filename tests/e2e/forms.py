"""Takes recordings through inject, and compares what readers find before and after."""

import os
import subprocess

from harness import PERFWICK, Case, Word, new_perf, old_perf
from programs import FRAME_POINTERS, build
from samples import read_samples

# An event, a thread, a period, and the function and binary of each frame.
Named = tuple[str, int, int, list[tuple[str, str]]]


def perfs() -> list[str]:
    return [old_perf(), *([new_perf()] if os.environ.get("PERFWICK_NEW_PERF") else [])]


def family() -> list[Word]:
    """A parent that waits, and a child that works before and after its exec."""
    return [build("stacks.c", *FRAME_POINTERS), "fork", build("shares.c", *FRAME_POINTERS), 80]


class FormsCase(Case):
    def inject(self, source: Word, target: str, *flags: Word, piped: bool = False) -> str:
        if not piped:
            self.wick("inject", *flags, "-f", "-i", source, "-o", target)
            return target
        stream = (self.folder / str(source)).read_bytes()
        if 16 not in stream[8:16]:  # the size of a pipe's header
            stream = self.wick("inject", "-f", "-i", source).data
        (self.folder / "stream").write_bytes(stream)
        pipe = self.start("cat", "stream", stdout=subprocess.PIPE).process.stdout
        (self.folder / target).write_bytes(self.wick("inject", *flags, stdin=pipe).data)
        return target

    def record(self, recorder: Word, *words: Word) -> None:
        """Leaves perf.data. perf needs its store to name the vDSO."""
        frugal = "-N" if str(recorder) == str(PERFWICK) else "--no-bpf-event"
        result = self.call(recorder, "record", frugal, "-F", 999, *words)
        if "-" in words:
            (self.folder / "perf.data").write_bytes(result.data)

    def report(self, name: Word, *options: Word) -> str:
        return self.wick("report", "-f", "-n", "-s", "comm,pid,dso,sym", "-i", name, *options).out

    def names(self, name: str, perf: str) -> list[Named]:
        """What perf makes of each sample, but for addresses."""
        return sorted(
            (sample.event, sample.tid, sample.period, [frame[1:] for frame in sample.frames])
            for sample in read_samples(self, "-i", name, reader=perf)
        )
