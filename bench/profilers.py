"""Finds the profilers under test, and their versions."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from bench.process import Failure, output_of


class Profiler(NamedTuple):
    label: str
    path: Path
    version: tuple[int, int]


class Lineup(NamedTuple):
    perfwick: Profiler
    perfs: list[Profiler]  # oldest first; never empty

    @property
    def everyone(self) -> list[Profiler]:
        return [self.perfwick, *self.perfs]

    @property
    def oldest_perf(self) -> Profiler:
        return self.perfs[0]

    @property
    def newest_perf(self) -> Profiler:
        return self.perfs[-1]


def find(name: str, program: str) -> Profiler:
    found = shutil.which(program)
    if not found:
        raise Failure(f"cannot find the program {program}")
    path = Path(os.path.abspath(found))
    version = re.search(r"(\d+)\.(\d+)", output_of([path, "--version"]))
    if not version:
        raise Failure(f"{program} --version prints no version")
    return Profiler(f"{name} {version[0]}", path, (int(version[1]), int(version[2])))


def line_up(perfwick: Path, perfs: list[str]) -> Lineup:
    peers = sorted({find("perf", program) for program in perfs}, key=lambda perf: (perf.version, perf.path))
    return Lineup(find("perfwick", str(perfwick)), peers)


def perf_privilege_options() -> list[str]:
    """Some kernels refuse an ordinary user's call graphs unless perf leaves kernel frames out."""
    return [] if os.geteuid() == 0 else ["--user-callchains"]
