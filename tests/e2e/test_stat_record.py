"""Counts go into a recording and come back the same, through perfwick and through perf."""

import re
import struct
import subprocess

from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf
from programs import ENDLESS, SamplingCase, build

EVENTS = ("-e", "task-clock:u,faults:u")
STORED = FIXTURES / "counts-1" / "intervals.data"
STAT_RECORD = struct.pack("<IHH", 76, 0, 48)


def counts(text: str) -> list[list[str]]:
    """The words of each line that has a count, without the metric."""
    lines = [line.split("#")[0].split() for line in text.splitlines() if "stats for" not in line]
    return [words for words in lines if words and re.match("task-clock|faults", words[-1])]


class RoundTrip(SamplingCase):
    def through_pipe(self, writer: Word, reader: Word, *words: str) -> str:
        noise = ["--pre", "echo noise"] * (writer == PERFWICK) + ["--", "echo", "noise"]
        data = self.call(writer, "stat", "record", *EVENTS, "-o", "-", *noise).data
        done = subprocess.run([reader, *words, "-i", "-"], input=data, capture_output=True, check=True)
        return (done.stdout + done.stderr).decode()

    def test_totals_and_intervals(self) -> None:
        for words in (("--", "true"), ("-I", 20, "--", build("shares.c"), 100)):
            printed = counts(self.wick("stat", "record", "-o", "perf.data", *EVENTS, *words).err)
            self.assertGreaterEqual(len(printed), 2)
            self.assertEqual(counts(self.wick("stat", "report").err), printed)

    def test_threads(self) -> None:
        pid = self.start(build("threads.c", "-pthread"), ENDLESS).pid
        words = ("-o", "perf.data", *EVENTS, "--per-thread", "-p", pid, "--", "sleep", 0.1)
        printed = counts(self.wick("stat", "record", *words).err)
        self.assertTrue(any(line[0].endswith(f"-{pid}") for line in printed))
        self.assertCountEqual(counts(self.wick("stat", "report").err), printed)
        self.assert_refused(self.attempt("stat", "report", "-A"), "followed threads")

    def test_perf_reads_ours(self) -> None:
        printed = counts(self.wick("stat", "record", "-o", "perf.data", *EVENTS, "true").err)
        for find in old_perf, new_perf:
            self.assertEqual(counts(self.call(find(), "stat", "report", "-i", "perf.data").err), printed)
            self.assertEqual(self.call(find(), "script", "-i", "perf.data").out, self.wick("script").out)
            self.assertEqual(len(counts(self.through_pipe(PERFWICK, find(), "stat", "report"))), 2)
            self.assertEqual(len(counts(self.through_pipe(PERFWICK, find(), "script"))), 2)

    def test_we_read_perfs(self) -> None:
        for find in old_perf, new_perf:
            printed = counts(self.call(find(), "stat", "record", "-o", "perf.data", *EVENTS, "true").err)
            self.assertEqual(len(printed), 2)
            self.assertEqual(counts(self.wick("stat", "report").err), printed)
            self.assertEqual(len(counts(self.through_pipe(find(), PERFWICK, "stat", "report"))), 2)
            self.assertEqual(len(counts(self.through_pipe(find(), PERFWICK, "script"))), 2)

    def test_a_failed_run_keeps_the_earlier_recording(self) -> None:
        (self.folder / "perf.data").write_text("earlier")
        self.assertNotEqual(self.attempt("stat", "record", "-o", "perf.data", *EVENTS, "./none").status, 0)
        self.assertEqual(self.files(), ["perf.data"])
        self.assertEqual((self.folder / "perf.data").read_text(), "earlier")


class Stored(Case):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "perf.data").write_bytes(STORED.read_bytes())

    def test_it_reads_as_in_perf(self) -> None:
        expected = STORED.with_suffix(".txt").read_text()
        self.assertEqual(self.wick("script").out, expected)
        total = sum(int(line.split()[2]) for line in expected.splitlines() if line.endswith("faults"))
        lines = [line.split(",") for line in self.wick("stat", "report", "-x,").err.splitlines()]
        self.assertEqual(sum(int(f[1]) for f in lines if f[3] == "faults" and f[1].isdigit()), total)

    def test_other_commands_say_what_it_is(self) -> None:
        self.assertIn("'stat report' prints them", self.wick("report").err)
        self.assert_refused(self.attempt("script", "-F", "comm"), "holds counts")

    def test_damage(self) -> None:
        whole = STORED.read_bytes()
        thread = whole.rindex(STAT_RECORD) + 20
        for data, cause in (
            (whole[:thread], "perf.data"),
            (whole[:thread] + b"\xff" + whole[thread + 1 :], "perf.data is damaged"),
        ):
            (self.folder / "perf.data").write_bytes(data)
            result = self.attempt("stat", "report")
            self.assertEqual(result.status, 1)
            self.assertGreaterEqual(len(counts(result.err)), 2)
            self.assertIn(cause, result.err.splitlines()[-1])

    def test_mistakes(self) -> None:
        for line, cause in (
            ("record -r 2 -o new.data true", "one run"),
            ("-o text record true", "after 'record'"),
            ("-e cs report", "after 'report'"),
            ("report --per-node", "--per-node is not supported"),
            ("report -o perf.data", "it is the input"),
            (f"report -f -i {FIXTURES}/x86_64/fp.data", "holds no counts"),
        ):
            self.assert_refused(self.attempt("stat", *line.split()), cause)
        self.assertEqual(self.files(), ["perf.data"])
