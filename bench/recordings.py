"""Makes the recordings with perf, each when it is first needed.

  name   workload                                  stacks  samples at scale 1
  fp     generated C, 4,000 functions, 2 threads   fp      600,000
  dwarf  Debian's debug build of Python            dwarf   50,000
  build  a parallel gcc build, 1,200 processes     fp      200,000
  flat   the C program and Python side by side     none    1,200,000
  cxx    C++ templates and inlining, -O2 -g        dwarf   15,000
  huge   that many times over, in one binary       dwarf   15,000
  jit    node, which compiles thousands of rules   fp      100,000

The whole set takes about four minutes and 1.3 GB. Workloads run for a given CPU time, which keeps the sample
counts alike on fast, slow and busy machines. A recording names its programs by path, so do not move the
folder, and remove it after upgrading libc, Python, gcc or the kernel.
"""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench.process import Command, Failure, output_of
from bench.profilers import Profiler, perf_privilege_options
from bench.workloads import copies, project, stacks

WORKLOADS = Path(__file__).resolve().parent / "workloads"
DEBUG_PYTHON = "python3.11-dbg"
MAX_RATE = Path("/proc/sys/kernel/perf_event_max_sample_rate")


class Sampling(NamedTuple):
    hertz: int
    call_graph: str | None


SAMPLING = {
    "fp": Sampling(20000, "fp"),
    "dwarf": Sampling(4000, "dwarf"),
    "build": Sampling(5000, "fp"),
    "flat": Sampling(20000, None),
    "cxx": Sampling(4000, "dwarf"),
}
# These are only timed.
FURTHER_SAMPLING = {"huge": Sampling(4000, "dwarf"), "jit": Sampling(20000, "fp")}
HUGE_COPIES = 100


def scaled(amount: int, scale: float) -> int:
    return max(1, int(amount * scale))


def python_workload(scale: float) -> Command:
    return [DEBUG_PYTHON, WORKLOADS / "mixed.py", str(scaled(12500, scale))]


class Recordings(NamedTuple):
    folder: Path
    scale: float
    recorder: Profiler | None  # None for a ready-made set, which is left as it is

    def get(self, name: str) -> Path:
        path = self.folder / f"{name}.data"
        if not path.exists():
            if not self.recorder:
                raise Failure(f"{self.folder} holds no {path.name}")
            print(f"  recording {path}", flush=True)
            (self.folder / "bin").mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                unfinished = Path(scratch) / path.name
                sampling = (SAMPLING | FURTHER_SAMPLING)[name]
                record(self.recorder, sampling, self._workload(name, Path(scratch)), unfinished)
                unfinished.rename(path)
        return path

    def get_cached(self, name: str) -> Path:
        """Reads it afresh, or whoever goes first would pay for the disk.

        What mapping a file costs depends on the size of the pieces that it was cached in, and so on its past.
        """
        path = self.get(name)
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            while file.read(1 << 20):
                pass
        return path

    def _workload(self, name: str, scratch: Path) -> Command:
        match name:
            case "fp":
                return [self._stacks_program(), str(scaled(15000, self.scale))]
            case "dwarf":
                return python_workload(self.scale)
            case "build":
                project.write(scratch, scaled(400, self.scale))
                return ["make", "-s", "-j4", "-C", scratch]
            case "flat":
                both = '"$1" "$4" & "$2" "$3" "$4" && wait $!'
                programs: Command = [self._stacks_program(), DEBUG_PYTHON, WORKLOADS / "mixed.py"]
                return ["sh", "-c", both, "sh", *programs, str(scaled(20000, self.scale))]
            case "cxx":
                return [self._templates_program(), str(scaled(3750, self.scale))]
            case "huge":
                program = self.folder / "bin/huge"
                copies.link(program, self._templates_object(), scaled(HUGE_COPIES, self.scale), scratch)
                return [program, str(scaled(3750, self.scale))]
            case "jit":
                script: Command = [WORKLOADS / "rules.js", str(scaled(5000, self.scale))]
                return ["node", "--perf-basic-prof", *script, self.folder / "node.pid"]
        raise KeyError(name)

    def _stacks_program(self) -> Path:
        program = self.folder / "bin/stacks"
        if not program.exists():
            graph = self.folder / "stacks.c"
            graph.write_text(stacks.source())
            flags = ["-O1", "-g", "-fno-omit-frame-pointer", "-fno-inline", "-pthread", f"-I{WORKLOADS}"]
            output_of(["gcc", *flags, "-o", program, graph, WORKLOADS / "stacks_main.c"])
        return program

    def _templates_object(self) -> Path:
        unit = self.folder / "templates.o"
        if not unit.exists():
            flags = ["-std=c++17", "-O2", "-g", "-fno-gnu-unique", "-c"]
            output_of(["g++", *flags, "-o", unit, WORKLOADS / "templates.cc"])
        return unit

    def _templates_program(self) -> Path:
        program = self.folder / "bin/templates"
        if not program.exists():
            output_of(["g++", "-o", program, self._templates_object()])
        return program


def record(perf: Profiler, sampling: Sampling, workload: Command, output: Path) -> None:
    allowed = int(MAX_RATE.read_text())
    if allowed < sampling.hertz:
        print(f"  kernel.{MAX_RATE.name} allows only {allowed} of {sampling.hertz} samples a second")
    options = ["-e", "cpu-clock", "-F", str(sampling.hertz), "--no-buildid-cache", *perf_privilege_options()]
    if sampling.call_graph:
        options += ["--call-graph", sampling.call_graph]
    if os.geteuid() == 0:  # large buffers avoid lost samples, but only root may lock that much memory
        options += ["-m", "16M"]
    output_of([perf.path, "record", *options, "-o", output, "--", *workload])
