"""Tests that read one recording with both perfwick and perf."""

from collections.abc import Callable, Sequence

from harness import Result, Word, old_perf
from programs import SamplingCase
from samples import Sample, read_samples


class PerfCase(SamplingCase):
    find_perf: Callable[[], str] = staticmethod(old_perf)

    def setUp(self) -> None:
        self.perf = self.find_perf()
        super().setUp()

    def read_both(self, recorded: Result, words: Sequence[Word]) -> tuple[list[Sample], list[Sample]]:
        """Returns perfwick's reading and perf's, once they are known to hold the same samples."""
        if "-" in words:
            (self.folder / "perf.data").write_bytes(recorded.data)
        ours, theirs = read_samples(self), read_samples(self, reader=self.perf)
        self.assertEqual([sample[1:5] for sample in ours], [sample[1:5] for sample in theirs])
        return ours, theirs
