"""`diff` of several runs a side marks what changed, and nothing else."""

import re
import shutil
import statistics

from harness import Word, tool
from programs import ENDLESS, build
from runs import FAULTS, REWRITTEN, SLOWER, STAGES, RunsCase, stages
from terminal import Terminal

NOTHING = "# Nothing changed beyond noise."


class Runs(RunsCase):
    def table(self, *words: Word) -> dict[str, dict[str, str]]:
        """By the last word of the row's keys."""
        lines = self.wick("diff", "-t", "\t", *words).out.splitlines()
        headings = "before before_spread after after_spread change net noise verdict".split()
        return {line.split()[-1]: dict(zip(headings, line.split("\t"))) for line in lines if line[0] != "#"}

    def verdicts(self, *words: Word) -> dict[str, str]:
        return {name: row["verdict"] for name, row in self.table(*words).items() if row["verdict"]}

    def last_line(self, *words: Word) -> str:
        return self.wick("diff", *words).out.splitlines()[-1]

    def test_twenty_runs_merge_into_one_profile_and_diff_as_unchanged(self) -> None:
        before, after = self.runs("before", 10), self.runs("after", 10, first=10)
        inputs = [word for path in before + after for word in ("-i", path)]
        report = self.wick("report", *inputs, "-q", "--no-children", "-g", "none", "--show-total-period")
        rows = [row.split() for row in report.out.splitlines()[: len(STAGES)]]
        self.assertEqual(
            [(row[-1], int(row[1])) for row in rows], [(name, 20 * cost) for name, cost in STAGES.items()]
        )
        result = self.wick("diff", *before, "--vs", *after)
        self.assertEqual((result.out.splitlines()[-1], result.err), (NOTHING, ""))
        self.assertEqual(self.verdicts("before", "after"), {})

    def test_a_tenth_more_is_marked_and_nothing_else_is(self) -> None:
        self.runs("before", 10), self.runs("after", 10, SLOWER)
        table = self.table("before", "after")
        self.assertEqual(list(table)[:3], ["[total]", "parse", "scan"])
        for name, cost in STAGES.items():
            row, change = table[name], 10 * (name == "parse")
            self.assertEqual((float(row["before"]), float(row["change"])), (cost, change))
            self.assertAlmostEqual(float(row["net"]), change, delta=0.3)
            self.assertEqual(row["verdict"], "more" if change else "")
            self.assertEqual(float(row["net"]) > float(row["noise"]), bool(change))
        self.assertRegex(self.last_line("before", "after"), r"noise: parse costs (9|10)\.\d% more; the total")
        self.assertEqual(self.verdicts("after", "before")["parse"], "less")

    def test_a_change_that_is_nearly_proved_is_named(self) -> None:
        before, after = self.runs("before", 10), self.runs("after", 10, SLOWER)
        told = [self.wick("diff", *before[:count], "--vs", *after[:count]).out for count in range(2, 11)]
        hints = [text for text in told if "may cost" in text]
        self.assertTrue(hints, told)
        for text in hints:
            self.assertRegex(text, r"# parse may cost (9|10)\.\d% more, which more runs")
            self.assertNotIn("parse costs", text)
        self.assertNotIn("may cost", self.wick("diff", *before[:5], "--vs", *before[5:]).out)

    def test_children_count_for_their_callers(self) -> None:
        before, after = self.runs("before", 10), self.runs("after", 10, SLOWER)
        own, table = self.table("before", "after"), self.table("--children", "before", "after")
        for name in ["[total]", *STAGES]:
            self.assertEqual(table[name]["before"], own[name]["before"])
        self.assertAlmostEqual(float(table["main"]["before"]), FAULTS, delta=20)
        self.assertAlmostEqual(float(table["main"]["after"]), FAULTS + STAGES["parse"] / 10, delta=20)
        self.assertEqual((list(table)[1], table["parse"]["verdict"], table["scan"]["verdict"]), ("parse", "more", ""))
        self.assertEqual(list(self.table("--children", before[0], after[0]))[1], "parse")
        self.assert_refused(self.attempt("diff", "--children", *before[:3]), "put --vs between the sides")
        flat = self.record("flat.data", stages())
        self.assert_refused(self.attempt("diff", "--children", before[0], flat), "flat.data has no call chains")

    def test_with_children_the_program_s_own_functions_come_first(self) -> None:
        program = build("sorts.cc")
        for run in range(10):
            words = ["-N", "-e", "cpu-clock:u", "--call-graph", "live", "-o", f"{run}.data"]
            self.wick("record", *words, program, 40 if run < 5 else 200)
        files = [f"{run}.data" for run in range(10)]
        lines = self.wick("diff", "--children", "-t", "\t", *files[:5], "--vs", *files[5:]).out.splitlines()
        changed = [line.split("\t")[-1] for line in lines if "\tmore\t" in line and "[total]" not in line]
        is_own = [bool(re.search(r"\] (main$|by_|operator\(\))", name)) for name in changed]
        self.assertEqual((is_own[:2], is_own[-1]), ([True, True], False), changed)

    def test_a_service_that_was_watched_for_longer_is_told_of(self) -> None:
        service = self.start(build("shares.c"), ENDLESS)
        service.wait_for("begun")
        for name, seconds in (("a", 0.3), ("b", 1.5)):
            self.wick("record", "-N", "-e", "cpu-clock:u", "-o", name, "-p", service.pid, "--", "sleep", seconds)
            self.wick("record", "-N", "-e", "cpu-clock:u", "-o", f"{name}2", build("shares.c"), int(200 * seconds))
        self.assertIn("costs are of whole runs", self.wick("diff", "a", "--vs", "b").err)
        self.assertNotIn("whole runs", self.wick("diff", "a2", "--vs", "b2").err)

    def test_times_without_the_kernel_say_so(self) -> None:
        for name in "ab":
            self.wick("record", "-e", "cpu-clock:u", "-o", name, "--", stages(), "turns", 10**7)
        self.assertIn("# Not shown: time in the kernel", self.wick("diff", "a", "--vs", "b").out)

    def test_what_is_new_and_what_is_gone(self) -> None:
        self.runs("before", 5), self.runs("after", 5, REWRITTEN)
        self.assertEqual(self.verdicts("before", "after"), {"emit": "gone", "spool": "new"})
        self.assertIn("emit is gone, spool is new; the total is within", self.last_line("before", "after"))

    def test_a_row_that_a_run_lacks_counts_as_zero(self) -> None:
        mixed = self.runs("plain", 2) + self.runs("rewritten", 3, REWRITTEN)
        row = self.table(*self.runs("before", 5, first=5), "--vs", *mixed)["emit"]
        self.assertEqual((float(row["after"]), row["verdict"]), (320, ""))
        spread = 100 * statistics.stdev([800, 800, 0, 0, 0]) / 320
        self.assertAlmostEqual(float(row["after_spread"]), spread, places=1)

    def test_runs_that_differ_all_over_hide_no_change(self) -> None:
        sizes = [6000, 10000, 7000, 9000, 8000, 6400, 9600, 7400]
        before = [self.record(f"a{size}", stages(), faults=size) for size in sizes]
        after = [self.record(f"b{size}", stages(SLOWER), faults=size - 400) for size in sizes]
        table = self.table(*before, "--vs", *after)
        self.assertEqual([name for name, row in table.items() if row["verdict"]], ["parse"])
        self.assertAlmostEqual(float(table["parse"]["change"]), 4.4, delta=0.1)
        self.assertAlmostEqual(float(table["parse"]["net"]), 10, delta=0.5)
        self.assertRegex(self.wick("diff", *before, "--vs", *after).out, r"differ all over by -[45]\.\d%")

    def test_vast_noise_does_not_pass_for_no_change(self) -> None:
        sizes = [18000, 15000, 8000, 11000, 10000]
        before = [self.record(f"a{size}", stages(), faults=size) for size in sizes]
        after = [self.record(f"b{size}", stages(REWRITTEN), faults=size // 2) for size in sizes]
        told = self.wick("diff", *before, "--vs", *after).out
        self.assertRegex(told, r"# The runs vary too much to prove a change of the total below \d+%")
        self.assertIn("the total is unclear", told)

    def test_when_all_changes_alike(self) -> None:
        after = [self.record(f"{run}.data", stages(), faults=12000) for run in range(5)]
        words = [*self.runs("before", 5), "--vs", *after]
        self.assertEqual(self.verdicts(*words), {"[total]": "more"} | dict.fromkeys(STAGES, "(more)"))
        self.assertRegex(self.wick("diff", *words).out, r"changed alike, by \+(49|50)\.\d%")

    def test_a_shift_that_no_machine_makes(self) -> None:
        smaller = [self.record(f"{run}.data", stages(), faults=1000) for run in range(5)]
        larger = self.runs("larger", 5)
        for words, verdict in (([*larger, "--vs", *smaller], "less"), ([*smaller, "--vs", *larger], "more")):
            self.assertEqual(self.verdicts(*words), dict.fromkeys(["[total]", *STAGES], verdict))
            self.assertNotRegex(self.wick("diff", *words).out, "machine|take turns")

    def test_copies_are_no_further_runs(self) -> None:
        before, after = self.runs("before", 1), self.runs("after", 1, SLOWER)
        result = self.wick("diff", *before * 10, "--vs", *after * 10)
        self.assertIn("leaving out before/0.data and 17 more: a copy", result.err)
        self.assertIn("One run a side cannot tell change from noise", result.out.splitlines()[-1])
        self.assertEqual(self.verdicts(*before * 10, "--vs", *after * 10), {})

    def test_few_runs_prove_little(self) -> None:
        self.runs("before", 2), self.runs("after", 2, SLOWER)
        self.assertRegex(self.wick("diff", "before", "after").out, rf"# So few runs .*\n{NOTHING}\n\Z")

    def test_a_narrow_terminal_has_room_for_the_names(self) -> None:
        self.runs("before", 5), self.runs("after", 5, REWRITTEN)
        terminal = Terminal(self, width=90)
        terminal.run("--no-pager", "diff", "before", "after")
        terminal.expect(r"Before +After +Net +Verdict +Shared", r" gone +stages +\[\.\] emit$", absent="Spread")

    def test_one_run_against_many(self) -> None:
        self.runs("before", 20)
        self.assertEqual(self.verdicts("before", *self.runs("after", 1, REWRITTEN))["emit"], "gone")

    def test_folders(self) -> None:
        before, after = self.runs("before", 5), self.runs("after", 5, SLOWER)
        expected = self.wick("diff", *before, "--vs", *after)
        (self.folder / "before/notes.txt").write_text("not a recording")
        (self.folder / "before/inner").mkdir()
        (self.folder / "before/4.data").rename(self.folder / "before/last")
        shutil.copyfile(self.folder / after[0], self.folder / "before/0.data.old")
        self.assertEqual(self.wick("diff", "before/", "after"), expected)
        self.assertEqual(self.wick("diff", "before", "--vs", *after), expected)
        (self.folder / "before/5.data").write_text("")
        self.assert_refused(self.attempt("diff", "before", "after"), "before/5.data")

    def test_filters_and_keys(self) -> None:
        self.runs("before", 10), self.runs("after", 10, SLOWER)
        table = self.table("before", "after", "-S", "parse,tidy")
        means = {name: float(row["after"]) for name, row in table.items()}
        self.assertEqual(means, {"[total]": 2600, "parse": 2200, "tidy": 400})
        table = self.table("before", "after", "--percent-limit", 30)
        self.assertEqual(list(table), ["[total]", "parse", "scan"])
        self.assertEqual(list(self.table("before", "after", "-s", "comm")), ["[total]", "stages"])
        self.assertIn("No samples pass the filters", self.last_line("before", "after", "-S", "prase"))
        self.assertNotIn("#", self.wick("diff", "before", "after", "-q").out)

    def test_a_renamed_program_is_matched(self) -> None:
        program = self.copy(stages(), "stages-old")
        before = [self.record(f"{run}.data", program) for run in range(10)]
        words = [*before, "--vs", *self.runs("after", 10, SLOWER), "-s", "+comm", "-S", ",".join(STAGES)]
        result = self.wick("diff", *words)
        self.assertRegex(result.out, r"noise: parse costs \S+ more; ")
        self.assertNotIn("stages-old", result.out)
        for what in ("binary", "command"):
            self.assertIn(f"taking the baseline's {what} stages-old for stages", result.err)

    def test_so_is_one_that_has_lost_most_of_its_work(self) -> None:
        before = self.record("a", self.copy(stages("-Dparse=waste", "-DEXTRA=900"), "slow"))
        result = self.wick("diff", before, "--vs", self.record("b", stages()))
        self.assertIn("taking the baseline's binary slow for stages", result.err)

    def test_instances_of_a_template_are_told_apart(self) -> None:
        self.runs("before", 5, "-Demit=_Z3mulIdEvl"), self.runs("after", 5, "-Demit=_Z3mulIfEvl")
        self.assertRegex(self.last_line("before", "after"), r"mul<double>\S* is gone, .*mul<float>\S* is new")

    def test_a_function_whose_parameters_have_changed_is_matched(self) -> None:
        def renamed(name: str, **symbols: str) -> str:
            changes = [f"--redefine-sym={stage}={symbol}" for stage, symbol in symbols.items()]
            (self.folder / name).mkdir()
            self.call(tool("objcopy"), "-g", "-R", ".note.gnu.build-id", *changes, stages(), f"{name}/stages")
            return self.record(f"{name}.data", f"{name}/stages", faults=FAULTS + 400 * len(name))

        before = renamed("a", scan="_ZN1A4scanESs", parse="parse.isra.0", check="_Z3geti", emit="_Z3getl", tidy="tidy.cold")
        after = renamed("bb", scan="_ZNK1A4scanERKSs", parse="parse", check="_Z3getc", emit="_Z3getl", tidy="tidy")
        result = self.wick("diff", before, "--vs", after, "-d", "stages", "--percent-limit", 2)
        self.assertIn("matching 2 functions", result.err)
        shown = {name.partition("(std")[0] for name in re.findall(r"(?m)\[\.\] (.*?) *$", result.out)}
        self.assertEqual(shown, {"A::scan", "parse", "get(int)", "get(char)", "get(long)", "tidy.cold", "tidy"})
        self.assertEqual(result.out.count("A::scan"), 1)

    def test_unnamed_code_is_one_row(self) -> None:
        before, after = self.record("a", stages("-s")), self.record("b", stages("-s", SLOWER))
        rows = self.wick("diff", before, "--vs", after, "-q", "-d", "stages").out.splitlines()
        self.assertEqual(len(rows), 2)
        self.assertRegex(rows[1], r"\+2\.5% +stages +\[no symbol\]$")
