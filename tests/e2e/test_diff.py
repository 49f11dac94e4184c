"""`diff` of single files prints perf's table, and says when a comparison is unsound."""

import shlex
import shutil
import subprocess

from harness import FIXTURES, Case, Result, new_perf
from runs import REWRITTEN, SLOWER, RunsCase, stages

RECORDINGS = {
    "a": "x86_64/fp",
    "b": "x86_64/dwarf-zstd",
    "c": "perfwick-0.1/file",
    "two-events": "x86_64/fields",
    "piped": "x86_64/flat-zstd-pipe",
    "arm64": "arm64/zstd",
    "tracepoints": "arm64/tracepoint",
    "perf.data.old": "x86_64/fp",
    "perf.data": "x86_64/dwarf-zstd",
}
# What perf 7.3 prints for `diff a b c`.
TABLE = """\
# Event 'cpu-clock:u'
#
# Data files:
#  [0] a (Baseline)
#  [1] b\x20
#  [2] c\x20
#
# Baseline/0  Delta Abs/1  Delta Abs/2  Shared Object  Symbol\x20\x20\x20
# ..........  ...........  ...........  .............  .........
#
      14.58%       -3.47%       -2.08%  parent         [.] work
      47.92%       -3.47%       +2.08%  parent         [.] heavy
       8.33%       +2.78%       +4.17%  child          [.] light
       8.33%       +2.78%       +4.17%  parent         [.] light
      20.83%       +1.39%       -8.33%  child          [.] heavy
"""


class Stored(Case):
    def setUp(self) -> None:
        super().setUp()
        for name, fixture in RECORDINGS.items():
            shutil.copyfile(FIXTURES / f"{fixture}.data", self.folder / name)
        shutil.copytree(FIXTURES / "x86_64/symfs", self.folder / "root")

    def diff(self, line: str, **options: object) -> Result:
        return self.wick("diff", "--symfs", "root", *shlex.split(line), **options)

    def times(self, name: str) -> list[str]:
        return self.wick("script", "-F", "time", "-i", name).out.replace(":", "").split()

    def test_table(self) -> None:
        self.assertEqual(self.diff("a b c")[1:], (TABLE.encode(), ""))

    def test_as_perf_prints_it(self) -> None:
        perf = new_perf()
        lines = ["", "c", "a b -q", "-q -- a b", "a b c -o 2", "a b c -o0", "a b -s comm", "a b -s +comm"]
        lines += [f"a b -s {keys}" for keys in ("sym", "pid", "tgid", "dso", "sym,srcfile")]
        lines += ["a a -s cpu", "a a -s cpu,srcline", "a b -C child", "a b -C child -s comm,sym"]
        lines += ["a b -d parent", "a b -S heavy,light", "a b -S heavy -t ';;'", "a b -S none", "a b -t e"]
        lines += ["a b -d parent --percentage relative -F", "a b -C child --percentage=relative"]
        lines += ["a a --cpu 1", "a b --pid 22251,22257", "a b --tid 22252", "a b --time 25%/1,25%/3"]
        lines += ["a b --base", f"a b --time {self.times('a')[20]},:,{self.times('b')[5]}"]
        for method in ("delta", "delta-abs", "ratio", "wdiff:1,2", "wdiff:-3,1", "wdiff:1,1"):
            lines += [f"-c {method} {rest}" for rest in ("a b", "two-events a c -pF", "two-events a -o0")]
            lines += [f"-c {method} a two-events {rest}" for rest in ("-pF -t,", "c -b")]
        for line in lines:
            with self.subTest(line):
                theirs = self.call(perf, "diff", "--symfs", "root", *shlex.split(line))
                self.assertEqual(self.diff(line).out, theirs.out)

    def test_one_side_from_a_pipe(self) -> None:
        source = self.start("cat", "piped", stdout=subprocess.PIPE).process.stdout
        self.assertEqual(self.diff("a -", stdin=source).out, self.diff("a piped").out)

    def test_small_rows_can_be_left_out(self) -> None:
        rows = self.diff("a b -q --percent-limit 22").out.splitlines()
        self.assertEqual([row.split()[0] for row in rows], ["47.92%", "20.83%"])

    def test_doubts(self) -> None:
        for line, doubt in (
            ("two-events a", "page-faults/period=1/u was not recorded in a, so it is not compared"),
            ("a two-events", "page-faults/period=1/u was not recorded in a, so it is not compared"),
            ("two-events a b two-events", "in a and 1 more, so it is compared among the others"),
            ("a perf.data.old", "the baseline has the very samples of perf.data.old"),
            ("a arm64", "another kind of processor than the first recording's ran arm64"),
            (f"a b --time ,{self.times('a')[-1]}", "there are no samples to compare in b"),
        ):
            with self.subTest(line):
                self.assertIn(doubt, self.diff(line).err)
                self.assertEqual(self.diff(line + " -q").err, "")

    def test_refusals(self) -> None:
        (self.folder / "empty").mkdir()
        for line, cause in (
            ("a none", "cannot open none"),
            ("a ''", "name of a recording is empty"),
            ("a tracepoints", "no event is on both sides: a has cpu-clock:u, but tracepoints has s"),
            ("a b --time 1,2", "no samples to compare in any"),
            ("a b --time 1,2:3,4:5,6", "a part for each of the 2"),
            ("a b --time 1,2:x", "'x'"),
            ("a b --cpu 0", "samples in b do not say"),
            ("-c cycles", "'cycles' is not supported"),
            ("-c quotient", "'quotient'"),
            ("-c wdiff", "two whole weights"),
            ("-c wdiff:1", "two whole weights"),
            ("-c wdiff:1,0", "two whole weights"),
            ("-c wdiff:1,2x", "two whole weights"),
            ("-o 2", "no file 2"),
            ("-t .", "cannot separate"),
            ("--percentage some", "'some'"),
            ("--stream", "--stream is not supported"),
            ("-v", "-v is not supported"),
            ("-i a", "unknown option -i"),
            ("--max-stack 2", "unknown option --max-stack"),
            ("a --vs", "--vs needs recordings"),
            ("--vs a", "--vs needs recordings"),
            ("a --vs b --vs c", "only two sides"),
            ("a --vs b -c ratio", "--compute is for the table of single files"),
            ("a --vs b -p", "--period is for the table of single files"),
            ("a empty b", "put --vs between"),
            ("a empty", "empty is a directory that holds no recording"),
        ):
            with self.subTest(line):
                result = self.attempt("diff", *shlex.split(line))
                self.assert_refused(result, cause)
                self.assertEqual(result.out, "")

    def test_a_damaged_side_is_shown_and_fails(self) -> None:
        (self.folder / "cut").write_bytes((self.folder / "a").read_bytes()[:3000])
        result = self.attempt("diff", "--symfs", "root", "b", "cut")
        self.assertEqual(result.status, 1)
        self.assertIn("[.] heavy", result.out)
        self.assertIn("cut", result.err.splitlines()[-1])

    def test_help_offers_each_option_once(self) -> None:
        text = self.wick("diff", "--help").out
        for name, count in (("--comms ", 1), ("--symfs ", 1), ("--time ", 1), ("--input", 0)):
            self.assertEqual(text.count(name), count, name)


class Builds(RunsCase):
    def test_rows_meet_by_name(self) -> None:
        files = self.record("a", stages()), self.record("b", stages(SLOWER, REWRITTEN, "-O1"))
        rows = self.wick("diff", *files, "-q", "-c", "ratio", "-t", ",", "-S", "scan,parse,emit,spool").out
        self.assertEqual(
            [(row.split()[-1], row.split(",")[1].strip()) for row in rows.splitlines()],
            [("parse", "1.100000"), ("scan", "1.000000"), ("spool", "N/A"), ("emit", "")],
        )

    def test_a_renamed_program_is_pointed_out(self) -> None:
        files = self.record("a", self.copy(stages(), "old")), self.record("b", stages(SLOWER))
        self.assertIn("binary old do not meet those of stages; with --vs", self.wick("diff", *files).err)

    def test_a_baseline_that_was_built_over(self) -> None:
        files = [self.record("a", self.copy(stages(), "stages"))]
        files.append(self.record("b", self.copy(stages(SLOWER), "stages")))
        self.assertIn("stages has no names before the change", self.wick("diff", *files).err)

    def test_unnamed_code_is_one_row(self) -> None:
        files = self.record("a", stages("-s")), self.record("b", stages("-s", SLOWER))
        row = self.wick("diff", *files, "-q", "-c", "ratio", "-d", "stages").out
        self.assertRegex(row, r"\A +9\d\.\d\d% +1\.02\d+  \[no symbol\]\n\Z")
