"""Reads a recording's samples from the text of `script`, be it perf's or perfwick's."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness import PERFWICK, Case, Word

HEAD = re.compile(r" *(.*?) +(-?\d+)/(-?\d+) +(\d+) +(\S+): *(.*)")
FRAME = re.compile(r"\s*([0-9a-f]+) (.*?) \((inlined|unknown|bpf_\w+|[/\[].*)\)")


class Frame(NamedTuple):
    address: int
    function: str
    binary: str


class Sample(NamedTuple):
    comm: str
    pid: int
    tid: int
    period: int
    event: str
    frames: list[Frame]  # innermost first

    @property
    def functions(self) -> list[str]:
        return [frame.function for frame in self.frames]

    def passes_through(self, *functions: str) -> bool:
        """The functions are given outermost first, and others may lie between them."""
        rest = reversed(self.functions)
        return all(function in rest for function in functions)


def parse_frame(text: str) -> Frame:
    match = FRAME.fullmatch(text)
    assert match, f"not a frame: {text!r}"
    return Frame(int(match[1], 16), match[2], match[3])


def read_samples(
    case: Case, *options: Word, reader: str | Path = PERFWICK, inline: bool = False
) -> list[Sample]:
    words = ["script", "-F", "comm,pid,tid,period,event,ip,sym,dso", "--inline" if inline else "--no-inline"]
    samples: list[Sample] = []
    for line in case.call(reader, *words, *options).out.splitlines():
        if line.startswith("\t"):
            samples[-1].frames.append(parse_frame(line))
        elif line:
            head = HEAD.fullmatch(line)
            assert head, f"not a sample: {line!r}"
            frames = [parse_frame(head[6])] if head[6] else []
            samples.append(Sample(head[1], int(head[2]), int(head[3]), int(head[4]), head[5], frames))
    return samples


def inside(samples: Sequence[Sample], function: str) -> list[Sample]:
    return [sample for sample in samples if function in sample.functions]


def assert_path(case: Case, samples: Sequence[Sample], *path: str) -> None:
    """The last function has a fair number of samples, and all but a stray one got there along `path`."""
    found = inside(samples, path[-1])
    case.assertGreaterEqual(len(found), 20, f"too few of {len(samples)} samples are in {path[-1]}")
    strays = [sample.functions for sample in found if not sample.passes_through(*path)]
    case.assertLessEqual(len(strays), max(1, len(found) // 100), f"not called along {path}: {strays[:3]}")


def assert_shares(case: Case, samples: Sequence[Sample]) -> None:
    """The samples are those of workloads/shares.c."""
    heavy, light = (sum(sample.period for sample in inside(samples, name)) for name in ("heavy", "light"))
    case.assertGreater(heavy + light, 0.6 * sum(sample.period for sample in samples))
    case.assertAlmostEqual(heavy / (heavy + light), 0.75, delta=0.1)


def record_until_inside(case: Case, function: str, *words: Word) -> None:
    """Whether the timer ever stops on a single instruction depends on where the code lies in that run."""
    for _ in range(20):
        case.wick("record", *words)
        if inside(read_samples(case), function):
            return
    case.fail(f"no sample was ever in {function}")
