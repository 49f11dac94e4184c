"""Records workloads that are already running."""

import os
import signal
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
