"""A recording in the released form of `record --buildid-offset` goes on being read."""

from collections import Counter

from harness import FIXTURES, Case
from perfdata_reader import Recording
from samples import read_samples

RECORDING = FIXTURES / "buildid-1/defer.data"
STACKS = {
    "child heavy descend descend descend work run _start": 5,
    "child light work run _start": 1,
    "parent heavy descend descend descend work run _start": 2,
    "parent heavy work run _start": 3,
    "parent light work run _start": 1,
    "parent work run _start": 2,
}


class Released(Case):
    def test_it_reads(self) -> None:
        self.assertEqual(Recording(RECORDING).user_mappings(), set())
        binaries = FIXTURES / "x86_64/symfs"
        for option, folder in (
            ("--symfs", binaries),
            ("--symbol-path", binaries),
            ("--buildid-dir", FIXTURES / "perfwick-0.1/store"),
        ):
            samples = read_samples(self, "-f", "-i", RECORDING, option, folder)
            self.assertEqual(Counter(" ".join([s.comm, *s.functions]) for s in samples), STACKS, option)
            for sample in samples:
                self.assertEqual({frame.binary for frame in sample.frames}, {f"/tmp/fixture/{sample.comm}"})
