"""Records workloads that are already running."""

import os
import signal
import unittest
from pathlib import Path

from harness import PERFWICK, Job, Word, wait_until
from programs import ENDLESS, SamplingCase
from samples import Sample, read_samples


def cpu_time(tid: int) -> int:
    """In clock ticks, which are hundredths of a second."""
    fields = Path(f"/proc/{tid}/task/{tid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


def let_run(tid: int) -> None:
    end = cpu_time(tid) + 15
    wait_until(lambda: cpu_time(tid) >= end, "the workload has run for a while")


class RunningWorkloads(SamplingCase):
    def begin(self, *words: Word) -> Job:
        job = self.start(*words, ENDLESS)
        job.wait_for("begun")
        return job

    def watch(self, tids: list[int], *words: Word) -> list[Sample]:
        """Records until each of the threads has done some work."""
        recorder = self.start(PERFWICK, "record", *words)
        recorder.wait_for("press Ctrl-C")
        for tid in tids:
            let_run(tid)
        os.kill(recorder.pid, signal.SIGINT)
        result = recorder.finish()
        self.assertEqual(result.status, -signal.SIGINT, result.err)
        return read_samples(self)


class InCgroup(RunningWorkloads):
    """Whole CPUs are only ever sampled through a cgroup that holds nothing but the test's workloads."""

    def setUp(self) -> None:
        super().setUp()
        mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
        roots = [m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3].split(",")]
        roots += [m[1] for m in mounts if m[2] == "cgroup2"]
        try:
            self.cgroup = Path(roots[0]) / f"perfwick-test-{self.folder.name}"
            self.cgroup.mkdir()
        except (IndexError, OSError):
            raise unittest.SkipTest("no cgroup can be made to limit -a and -C to") from None
        self.addCleanup(self.cgroup.rmdir)
