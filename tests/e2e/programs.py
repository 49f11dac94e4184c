"""Compiles the programs in workloads/, and finds out what this machine lets a test sample."""

import functools
import platform
import tempfile
import unittest
from pathlib import Path

from harness import PERFWICK, Case, Job, common_folder, succeed, tool

SOURCES = Path(__file__).resolve().parent / "workloads"
FRAME_POINTERS = ("-fno-omit-frame-pointer",)
# A workload's length in milliseconds, for one that the test ends itself.
ENDLESS = 300_000


@functools.cache
def build(source: str, *flags: str) -> Path:
    """The result is optimised, has no frame pointers unless `flags` ask for them, and must not be changed."""
    folder = Path(tempfile.mkdtemp(dir=common_folder()))
    program = folder / Path(source).stem
    compiler = tool("c++" if source.endswith(".cc") else "cc")
    common = "-O2 -g -D_GNU_SOURCE -pthread -fomit-frame-pointer -fno-optimize-sibling-calls -Wl,--build-id"
    succeed([compiler, *common.split(), *flags, SOURCES / source, "-o", program], folder)
    for path in (folder, program):
        path.chmod(0o755)
    return program


def need_x86() -> None:
    if platform.machine() != "x86_64":
        raise unittest.SkipTest("this is not an x86-64 machine")


@functools.cache
def need_32_bit_compiler() -> None:
    need_x86()
    if Job([tool("cc"), "-m32", SOURCES / "winding.c", "-o", "/dev/null"], common_folder()).finish().status:
        raise unittest.SkipTest("cc -m32 does not work")


@functools.cache
def may_sample(what: str, user: int | None = None) -> bool:
    """Asks the kernel, so that a broken perfwick fails its tests and cannot have them skipped."""
    return not Job([build("may_sample.c"), what], common_folder(), user=user).finish().status


def need_sampling(what: str = "user") -> None:
    reasons = {
        "user": "perf_event_open is forbidden",
        "kernel": "sampling the kernel is forbidden",
        "hardware": "there are no hardware counters",
        "deferred": "the kernel cannot defer call chains",
    }
    if PERFWICK.parent.name == "emulated":  # see run.py
        raise unittest.SkipTest("an emulator has no perf_event_open")
    if not may_sample(what):
        raise unittest.SkipTest(reasons[what])


class SamplingCase(Case):
    def setUp(self) -> None:
        need_sampling()
        super().setUp()
