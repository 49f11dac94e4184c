"""Public recordings from many years, machines and recorders are read, with as many samples as perf finds."""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path

from exports import READERS, reported_totals, stacks_in
from harness import Case, new_perf

# Not the thread's name, which perf forgets when it exits, nor the event's, which it makes up if it can.
SAMPLES = ["script", "-f", "--no-itrace", "--ns", "-G", "-F", "pid,tid,time,period,ip"]
EVERYTHING = ["script", "-f", "--no-itrace", "--ns", "-F", "comm,pid,tid,time,event,period,ip,sym,dso"]


class Corpus(Case):
    def recordings(self) -> Iterator[tuple[Path, dict[str, str]]]:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        corpus = Path(os.environ["PERFWICK_CORPUS"]).resolve()
        rows = list(csv.DictReader((corpus / "manifest.tsv").read_text().splitlines(), delimiter="\t"))
        self.assertTrue(rows)
        return ((corpus / row["file"], row) for row in rows)

    def test_sample_counts(self) -> None:
        for path, row in self.recordings():
            with self.subTest(row["file"]):
                stats = self.wick("report", "-f", "--stats", "-i", path)
                counted = re.search(r"^ *SAMPLE events: *(\d+)", stats.out, re.MULTILINE)
                self.assertEqual(counted[1] if counted else "0", row["samples"])
                # A sample that holds the counters of a group is printed once for each.
                if "FORMAT_GROUP" not in row["holds"]:
                    printed = self.wick("script", "-f", "--no-itrace", "-G", "-F", "event", "-i", path).out
                    self.assertEqual(str(printed.count("\n")), row["samples"])

    def test_copies_hold_the_same(self) -> None:
        for path, row in self.recordings():
            with self.subTest(row["file"]):
                self.wick("inject", "-f", "-i", path, "-o", "copy.data")
                ours, copied = (self.wick(*EVERYTHING, "-i", name).out for name in (path, "copy.data"))
                self.assertTrue(ours == copied)

    def test_samples_are_those_of_perf(self) -> None:
        """Wherever perf reads the recording, it must read our copy too."""
        compared = 0
        for path, row in self.recordings():
            theirs = self.start(new_perf(), *SAMPLES, "-i", path).finish()
            if theirs.status:
                continue
            compared += 1
            with self.subTest(row["file"]):
                self.assertTrue(self.wick(*SAMPLES, "-i", path).out.split() == theirs.out.split())
                self.wick("inject", "-f", "-i", path, "-o", "copy.data")
                self.assertTrue(self.call(new_perf(), *SAMPLES, "-i", "copy.data").out == theirs.out)
        self.assertGreater(compared, 50)

    def test_names_from_android(self) -> None:
        paths = {path.name: path for path, _ in self.recordings()}
        for name, function in (
            ("runtest_two_functions_arm64_perf.data", "Function1()"),
            ("perf_with_jit_symbol.data", "com.android.simpleperf.debuggable.MainActivity$1.run"),
            ("perf_with_callchain_record.data", "el0_svc_naked"),
            ("perf_with_long_callchain.data", "com.android.internal.os.ZygoteInit.main"),
            ("perf_with_trace_offcpu_v2.data", "art_quick_invoke_stub"),
        ):
            self.assertIn(function, self.wick("report", "-f", "-g", "none", "-i", paths[name]).out)

    def test_fields_of_tracepoints(self) -> None:
        """The others lack perf's formats. perf forgets the name of a thread that has exited."""
        paths = [path for path, row in self.recordings() if row["file"].startswith("linuxtracepoints/")]
        self.assertTrue(paths)
        for path in paths:
            words = ["script", "-f", "-F", "-comm", "-i", str(path)]
            self.assertEqual(self.wick(*words).out, self.call(new_perf(), *words).out)

    def test_every_view(self) -> None:
        for path, row in self.recordings():
            for view in (["script", "--header"], ["report"], ["flame", "-o", "-"]):
                with self.subTest(f"{view[0]} {row['file']}"):
                    result = self.attempt(*view, "-f", "-i", path)
                    self.assertRegex(result.err, r"\A(perfwick: .*\n)*\Z")
                    self.assertEqual(result.status, 0, result.err)
                    self.assertTrue(result.data)

    def test_every_export_has_the_totals_of_report(self) -> None:
        """The formats take turns, two to a recording."""
        for turn, (path, row) in enumerate(self.recordings()):
            words = ["-f", "--max-stack", "8", "-i", path]
            report = self.wick(
                "report", "--no-group", "--no-branch-stack", "-g", "none", "-s", "comm", *words
            )
            totals = reported_totals(report.out)
            for name in list(READERS)[turn % 3 :: 3]:
                with self.subTest(f"{name} {row['file']}"):
                    # Of a hardware trace it would otherwise have calls, and no samples.
                    letters = ["--itrace=iy100usg16xwpoIe"] * (name == "trace")
                    result = self.wick("export", "--format", name, *words, *letters)
                    self.assertRegex(result.err, r"\A(perfwick: .*\n)*\Z")
                    total = stacks_in(name, result.data).total()
                    self.assertIn(total, [sum(totals), *totals] if name == "folded" else [sum(totals)])
