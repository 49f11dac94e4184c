"""For a trace, `record` asks the kernel for what perf asks."""

import platform

from attrs import Row, comparable, printed_attrs, read_table
from harness import new_perf
from tracing import PT, TracingCase, ask_perf, words_of


class Table(TracingCase):
    def rows(self) -> list[Row]:
        if platform.machine() != "x86_64":
            self.skipTest("the table is of x86-64")
        rows = read_table(PT / "attrs.txt")
        self.assertGreater(len(rows), 30)
        return rows

    def test_what_reaches_the_kernel(self) -> None:
        for row in self.rows():
            with self.subTest(row.line):
                told = self.record("-vv", "-N", "--synth=no", *words_of(row.line)).err
                self.assertEqual(comparable(printed_attrs(told)), comparable(row.ours or row.perfs))

    def test_the_table_is_perf_s(self) -> None:
        """Each row takes a second, so these stand for all."""
        for row in self.rows()[1::10]:
            with self.subTest(row.line):
                asked = ask_perf(new_perf(), self.kernel, row.line)
                self.assertEqual(comparable(asked), comparable(row.perfs))
