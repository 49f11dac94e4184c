"""What starts while -p attaches is watched once and has its name, or else a notice counts it."""

import os
import re
import signal
import subprocess
from collections import Counter

from harness import PERFWICK, Word, wait_until
from programs import build
from running import RunningWorkloads
from samples import inside, read_samples

COUNT = 150
FAULTS: list[Word] = ["-e", "page-faults:u"]


class Growing(RunningWorkloads):
    def attach(self, kind: str, faults: int, *words: Word) -> str:
        """Attaches while the workload grows, and lets that work once it is watched."""
        target = self.start(build("growth.c"), kind, COUNT, faults, stdin=subprocess.PIPE)
        target.wait_for("begun")
        watcher = self.start(PERFWICK, *words, "-p", target.pid, "--", "sh", "-c", "echo watching $$; exec sleep 1000")
        watcher.wait_for("watching")
        target.process.stdin.close()
        wait_until(lambda: target.printed()[0].count(b"done") == COUNT, "each has worked")
        os.kill(int(watcher.printed()[0].split()[1]), signal.SIGTERM)
        told = watcher.finish().err
        target.close()
        return told

    def assert_all_are_there(self, seen: int, told: str) -> None:
        outsiders, doubtful = (sum(map(int, re.findall(text, told))) for text in (r"has (\d+) child", r"(\d+) threads? started"))
        self.assertIn(COUNT - outsiders - seen, range(doubtful + 1), told)

    def test_record(self) -> None:
        for kind in ("threads", "children") * 2:
            told = self.attach(kind, 50, "record", "-N", *FAULTS, "-c", 1, "-m", "1M")
            samples = inside(read_samples(self), "touch")
            by_thread = Counter(sample.tid for sample in samples)
            self.assert_all_are_there(len(by_thread), told)
            self.assertLessEqual({sample.comm for sample in samples}, {"growth"})
            self.assertLessEqual(max(by_thread.values(), default=0), 52)

    def test_stat(self) -> None:
        """Their other faults add up to less than one's work."""
        told = self.attach("threads", 2000, "stat", *FAULTS, "-x,")
        self.assert_all_are_there(int(re.findall(r"(?m)^(\d+),,page-faults", told)[0]) // 2000, told)
