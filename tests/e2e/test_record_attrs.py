"""`record` asks the kernel for what perf asks, on this machine and on mock ones."""

import os
import platform
from pathlib import Path

from attrs import Row, comparable, pretending, printed_attrs, read_table
from harness import PERFWICK, Case, new_perf, old_perf
from programs import build, need_sampling

TRACEPOINT = Path("/sys/kernel/tracing/events/sched/sched_switch/id")


class Table(Case):
    def rows(self) -> list[Row]:
        if platform.machine() != "x86_64":
            self.skipTest("the table is of x86-64")
        rows = [row for row in read_table() if "sched:" not in row.line or os.access(TRACEPOINT, os.R_OK)]
        self.assertGreater(len(rows), 100)
        return rows

    def words(self, row: Row) -> list[str]:
        return [*row.line.replace("PID", str(os.getpid())).split(), "--", "true"]

    def test_the_plan(self) -> None:
        for row in self.rows():
            with self.subTest(row.line, machine=row.machine):
                result = self.wick("record", "--dry-run", *self.words(row), env=pretending(row.machine))
                self.assertEqual(comparable(printed_attrs(result.out)), comparable(row.ours or row.perfs))
        self.assertEqual(self.files(), [])

    def test_what_reaches_the_kernel(self) -> None:
        need_sampling("kernel")
        for row in self.rows():
            with self.subTest(row.line, machine=row.machine):
                words = ["record", "-vv", "-N", "--synth=no", *self.words(row)]
                result = self.attempt(*words, env=pretending(row.machine))
                self.assertIn("perfwick: wrote", result.err)
                self.assertEqual(comparable(printed_attrs(result.err)), comparable(row.ours or row.perfs))

    def test_the_table_is_perf_s(self) -> None:
        need_sampling("kernel")
        for row in self.rows():
            with self.subTest(row.line, machine=row.machine):
                # It gives up as soon as its events are open, since it cannot write.
                words = ["record", "-vv", "--no-bpf-event", "-o", "/dev/full", *self.words(row)]
                result = self.start(new_perf(), *words, env=pretending(row.machine)).finish()
                self.assertEqual(comparable(printed_attrs(result.err)), comparable(row.perfs))


class DryRun(Case):
    def test_opens_runs_and_writes_nothing(self) -> None:
        words = ["--transaction", "--buildid-offset", "--control", "fifo:absent", "-g", "--", "touch", "ran"]
        result = self.call(build("forbid.c"), PERFWICK, "record", "--dry-run", *words)
        self.assertIn("TRANSACTION", printed_attrs(result.out)[0])
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_has_the_form_of_perf_s_verbose_output(self) -> None:
        need_sampling("kernel")
        words = ["-e", "cs", "-c", 5, "-k", "mono", "--no-buffering", "--no-bpf-event", "--", "true"]
        ours = self.wick("record", "--dry-run", *words).out
        theirs = self.call(new_perf(), "record", "-vv", "-N", *words).err.replace(" 144\n", " 128\n")
        self.assertIn(ours.removeprefix("event: cs\n"), theirs)


class Hardware(Case):
    """The samples are a clock's, so only the header is as it would be."""

    def header(self, perf: str, machine: str, *words: str) -> str:
        need_sampling()
        self.wick("record", "-N", *words, "--", build("shares.c"), 40, env=pretending(machine))
        return self.call(perf, "report", "--stdio", "--header", "-I").out

    def test_perf_reads_two_kinds_of_core(self) -> None:
        for perf in (old_perf, new_perf):
            text = self.header(perf(), "hybrid", "-e", "cycles:u")
            self.assertRegex(text, "# cpu_atom cpu list : 1\n# cpu_core cpu list : 0\n")
            self.assertRegex(text, "# pmu mappings: .*cpu_atom = 10, cpu_core = 4")
            self.assertIn("# cpu_core pmu capabilities: max_precise=3\n", text)
            self.assertRegex(text, r"of event 'cpu_(atom|core)/cycles/u'(.|\n)*heavy")

    def test_perf_reads_the_abilities_of_the_one_kind(self) -> None:
        text = self.header(old_perf(), "intel", "-b", "-e", "cycles:u")
        self.assertIn("# cpu pmu capabilities: branches=32, max_precise=3, pmu_name=skylake\n", text)
        self.assertIn("# contains samples with branch stack\n", text)
