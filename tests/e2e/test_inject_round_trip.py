"""A recording says the same in its classic form, with build IDs, and converted back."""

import csv
import os
from collections import Counter
from pathlib import Path

from forms import FormsCase, Named, family, perfs
from harness import FIXTURES, PERFWICK, Word, new_perf, old_perf
from programs import build, need_sampling
from samples import inside, read_samples


def binaries(samples: list[Named]) -> Counter[tuple[str, ...]]:
    """Readers differ in the alias that they give a function, but not in where it is."""
    return Counter(tuple(binary for _, binary in frames) for *_, frames in samples)


class RoundTrip(FormsCase):
    def convert_both_ways(self, source: Word, *options: Word, piped: bool = False) -> str:
        """Returns the report that all three give."""
        expected = self.report(source, *options)
        self.inject(source, "ids.data", "--sample-buildids", *options, piped=piped)
        self.inject("ids.data", "back.data", "--sample-addresses", *options, piped=piped)
        for name in ("ids.data", "back.data"):
            self.assertEqual(self.report(name, *options), expected, name)
        return expected


class ByPerfwick(RoundTrip):
    def recorder(self) -> Word:
        return PERFWICK

    def check_with(self, perf: str) -> None:
        self.assertEqual(self.names("back.data", perf), self.names("perf.data", perf), perf)

    def check(self, options: str, *command: Word) -> None:
        need_sampling()
        self.record(self.recorder(), *options.split(), "--", *(command or family()))
        self.assertIn("heavy", self.convert_both_ways("perf.data", piped="-o" in options))
        for perf in perfs():
            self.check_with(perf)

    def test_flat_and_compressed(self) -> None:
        self.check("-z -e cpu-clock:u")

    def test_frame_pointers(self) -> None:
        self.check("-g -e cpu-clock")

    def test_stack_copies(self) -> None:
        self.check("--call-graph dwarf,2048 -e cpu-clock:u", build("shares.c"), 40)

    def test_two_events_through_pipes(self) -> None:
        self.check("-g -e cpu-clock:u,page-faults:u -o -")


class ByPerf(ByPerfwick):
    def recorder(self) -> Word:
        return old_perf()

    def test_tracepoints(self) -> None:
        need_sampling("kernel")
        event = "syscalls:sys_enter_clock_gettime"
        if not os.access(f"/sys/kernel/tracing/events/{event.replace(':', '/')}/id", os.R_OK):
            self.skipTest("there are no tracepoints to read")
        self.check(f"-g -e cpu-clock:u -e {event}", build("shares.c"), 20)
        for name in ("back.data", self.inject("back.data", "pipe.data", piped=True)):
            self.assertIn("which_clock:", self.call(perfs()[-1], "script", "-i", name).out)


class ByNewPerf(ByPerf):
    def recorder(self) -> Word:
        return new_perf()

    def check_with(self, perf: str) -> None:
        """perf 6.1 refuses the original, but not what comes back."""
        if perf == new_perf():
            super().check_with(perf)
        else:
            self.assertTrue(inside(read_samples(self, "-i", "back.data", reader=perf), "heavy"))


class Deferred(RoundTrip):
    def test_through_fork_and_exec(self) -> None:
        need_sampling("deferred")
        for form in ((), ("--buildid-offset",)):
            self.record(
                PERFWICK, *form, "--call-graph", "fp,defer", "-e", "cpu-clock,page-faults", "--", *family()
            )
            self.convert_both_ways("perf.data")
            ours = self.names("perf.data", str(PERFWICK))
            for perf in perfs():
                theirs = self.names("back.data", perf)
                self.assertEqual(binaries(theirs), binaries(ours), perf)


class Stored(RoundTrip):
    def test_fixtures(self) -> None:
        paths = [path for path in sorted(FIXTURES.glob("*/*.data")) if path.parent.name != "intel-pt"]
        for number, path in enumerate(paths):
            with self.subTest(f"{path.parent.name}/{path.name}"):
                symfs = (
                    path.parent / "symfs" if (path.parent / "symfs").exists() else FIXTURES / "x86_64/symfs"
                )
                self.convert_both_ways(path, "--symfs", symfs, piped=number % 2 == 0)

    def test_corpus(self) -> None:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        corpus = Path(os.environ["PERFWICK_CORPUS"]).resolve()
        for row in csv.DictReader((corpus / "manifest.tsv").read_text().splitlines(), delimiter="\t"):
            with self.subTest(row["file"]):
                path = corpus / row["file"]
                result = self.attempt("inject", "-q", "-f", "--sample-buildids", "-i", path, "-o", "ids.data")
                if result.status:
                    self.assert_refused(result, "hardware trace")
                    continue
                self.inject("ids.data", "back.data", "--sample-addresses")
                expected = self.report(path)
                for name in ("ids.data", "back.data"):
                    self.assertEqual(self.report(name), expected, name)
