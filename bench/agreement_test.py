"""Plants each fault that the comparisons with perf look for."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from bench.differences import Kind, Tally
from bench.report_diff import compare_reports
from bench.script_diff import ScriptTally, compare_scripts

LEAF, MAIN = "1010 leaf+0x10 (/app)", "2020 main+0x20 (/app)"
INLINED = "1010 helper+0x10 (inlined)"


def samples(*stacks: list[str]) -> list[bytes]:
    """200 samples: the given stacks, and then ordinary ones."""
    every = [*stacks, *[[LEAF, MAIN]] * (200 - len(stacks))]
    return ["\n\t".join([f"app 7 1.{i:06}: 9 cpu-clock: ", *stack]).encode() for i, stack in enumerate(every)]


def scripts(ours: list[str], theirs: list[str], times: int = 1) -> ScriptTally:
    return compare_scripts(samples(*[ours] * times), samples(*[theirs] * times), frame_pointers=True)


def row(share: float, own_samples: int, symbol: str, binary: str = "app") -> str:
    return f" {share:.2f}% {own_samples / 2:.2f}% {own_samples}  app  {binary}  {symbol}"


def reports(ours: list[str], theirs: list[str], script: ScriptTally | None = None) -> Tally:
    return compare_reports("\n".join(ours), "\n".join(theirs), script or scripts([LEAF], [LEAF]))


class ScriptTest(unittest.TestCase):
    def test_samples_must_match(self) -> None:
        good = samples()
        self.assertFalse(compare_scripts(good, good, True).faults)
        for bad in (good[:-1], good + good[:1], [good[1], good[0], *good[2:]], good[:0]):
            self.assertTrue(compare_scripts(bad, good, True).faults)
        self.assertTrue(compare_scripts([], [], True).faults)

    def test_one_frame_in_a_hundred_may_differ(self) -> None:
        wrong = [LEAF, "2020 other+0x20 (/app)"]
        self.assertFalse(scripts(wrong, [LEAF, MAIN], times=4).faults)
        self.assertTrue(scripts(wrong, [LEAF, MAIN], times=5).faults)

    def test_kinds(self) -> None:
        for kind, (ours, theirs) in {
            Kind.RETURN_ADDRESS: ([LEAF, MAIN], [LEAF, "2020 next+0x0 (/app)"]),
            Kind.OTHER_NAME: ([MAIN], ["2020 next+0x0 (/app)"]),
            Kind.UNCUT_CHAIN: ([LEAF] * 128, [LEAF] * 127),
            Kind.LONGER_CHAIN: ([LEAF, MAIN], [LEAF]),
            Kind.DROPPED_CHAIN: ([LEAF], list[str]()),
            Kind.UNMAPPED: (["1010 [unknown] ([unknown])"], [LEAF]),
            Kind.STUB_NAME: (["1010 f@plt+0x0 (/app)"], ["1010 offset_0x20@plt+0x0 (/app)"]),
            Kind.SHORTER_CHAIN: ([LEAF], [LEAF, MAIN]),
            Kind.OTHER_ADDRESS: ([LEAF], [MAIN]),
            Kind.MISSING_NAME: (["1010 [unknown] (/app)"], [LEAF]),
            Kind.EXTRA_INLINES: ([INLINED, LEAF, MAIN], [LEAF, MAIN]),
            Kind.MISSING_INLINES: ([LEAF, MAIN], [INLINED, LEAF, MAIN]),
        }.items():
            with self.subTest(kind):
                self.assertEqual(scripts(ours, theirs).unequal, {kind: 1})

    def test_addr2line_judges_inline_frames(self) -> None:
        source = "static inline __attribute__((always_inline)) void helper(void) { __builtin_trap(); }\n"
        source += "int main(void) { helper(); }\n"
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder) / "app"
            subprocess.run(["gcc", "-O2", "-g", "-no-pie", "-xc", "-o", program, "-"], input=source.encode())
            code = subprocess.check_output(["objdump", "-dF", program], text=True)
            offset = re.findall(r"<main> \(File Offset: (\w+)\):", code)[0]
            host = f"1010 main+0x0 ({program}+{offset})"
            right = scripts(["1010 helper+0x0 (inlined)", host], [host], times=9)
            wrong = scripts(["1010 other+0x0 (inlined)", host], [host], times=9)
            missing = scripts([host], ["1010 helper+0x0 (inlined)", host], times=9)
        self.assertEqual((right.unequal, right.faults), ({Kind.CONFIRMED_INLINES: 9}, []))
        self.assertTrue(wrong.faults and missing.faults)


class ReportTest(unittest.TestCase):
    ROWS = [row(50, 100, "[.] a"), row(25, 50, "[.] b"), row(25, 50, "[.] c")]

    def test_ties_may_swap(self) -> None:
        a, b, c = self.ROWS
        self.assertFalse(reports([a, c, b], self.ROWS).faults)

    def test_rows_must_match(self) -> None:
        a, b, c = self.ROWS
        for bad in (
            self.ROWS[:0],
            [a, b],
            [b, a, c],
            [a, b, c, "noise"],
            [a, b, c, "# Total Lost Samples: 1"],
            [row(50.01, 100, "[.] a"), b, c],
            [row(50, 99, "[.] a"), b, c],
            [row(50, 100, "[k] a"), b, c],
        ):
            with self.subTest(bad):
                self.assertTrue(reports(bad, self.ROWS).faults)

    def test_kernel_mark(self) -> None:
        tally = reports([row(5, 0, "[k] f", "[kernel.kallsyms]")], [row(5, 0, "[.] f", "[kernel.kallsyms]")])
        self.assertEqual((tally.unequal, tally.faults), ({Kind.KERNEL_MARK: 1}, []))

    def test_cut_command(self) -> None:
        cut = [line.replace("app", "ap", 1) for line in self.ROWS]
        self.assertEqual(reports(self.ROWS, cut).unequal, {Kind.CUT_COMMAND: 3})

    def test_merged_addresses_keep_their_samples(self) -> None:
        apart = [row(1, 2, "[.] 0x7f10"), row(1, 2, "[.] 0x7e10")]
        self.assertFalse(reports([row(2, 4, "[.] 0x10")], apart).faults)
        self.assertTrue(reports([row(1.5, 3, "[.] 0x10")], apart).faults)

    def test_stacks_excuse_only_what_they_explain(self) -> None:
        theirs = [row(99.5, 0, "[.] main")]
        uncut = scripts([LEAF] * 127 + [MAIN], [LEAF] * 127)
        self.assertFalse(reports([row(100, 0, "[.] main")], theirs, uncut).faults)
        self.assertTrue(reports([row(98, 0, "[.] main")], theirs, uncut).faults)
        self.assertTrue(reports([row(100, 0, "[.] main")], theirs, scripts([LEAF, MAIN], [LEAF])).faults)
