"""Public recordings from many years, machines and recorders are read, with as many samples as perf finds."""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path

from harness import Case, new_perf

# perf objects to these too. They must give their cause, after whatever could be read.
FAULTY = {
    "linux-perf-data/sleep.compressed2.pipe.data": "cut short",
    "simpleperf/perf_with_tracepoint_event.data": "damaged",
}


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
                stats = self.attempt("report", "-f", "--stats", "-i", path)
                if stats.status and FAULTY.get(row["file"]) == "damaged":
                    continue
                counted = re.search(r"^ *SAMPLE events: *(\d+)", stats.out, re.MULTILINE)
                self.assertEqual(counted[1] if counted else "0", row["samples"])
                # A sample that holds the counters of a group is printed once for each.
                if "FORMAT_GROUP" not in row["holds"]:
                    printed = self.attempt("script", "-f", "--no-itrace", "-G", "-F", "event", "-i", path).out
                    self.assertEqual(str(printed.count("\n")), row["samples"])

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
                    if result.status == 1 and row["file"] in FAULTY:
                        self.assertIn(FAULTY[row["file"]], result.err)
                    elif view[0] == "flame" and row["samples"] == "0":
                        self.assert_refused(result, "nothing to draw")
                    else:
                        self.assertEqual(result.status, 0, result.err)
                        self.assertTrue(result.data)
