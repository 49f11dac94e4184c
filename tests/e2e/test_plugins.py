"""--dlfilter: finding, loading and calling plug-ins, and what their verdicts do to each command."""

import os
import pty
import re
import shutil
from pathlib import Path

from harness import PERFWICK, Case, Result, Word, new_perf, tool
from installed import PROJECT, build_against
from perfdata import Entry
from perfdata_writer import Form
from plugins import plugin
from written import CLASSIC, STACKS, WrittenCase

NAMES = ("--symbol-path", "tree", "--kallsyms", "kallsyms")


def verdicts(early: str = "k", late: str = "k", start: int = 0, stop: int = 0) -> list[Word]:
    return ["--dlfilter", plugin("verdicts.c"), *(f"--dlarg={word}" for word in (start, stop, early, late))]


class Recorded(WrittenCase):
    """The samples' times, and their periods, are 100 to 104."""

    def setUp(self) -> None:
        super().setUp()
        self.save(self.add_stacks(self.begin(Form(), CLASSIC, maps=True)))

    def script(self, *words: Word) -> Result:
        return self.attempt("script", *NAMES, "-F", "period", *words)


class Calls(Recorded):
    def test_both_print_in_turn(self) -> None:
        result = self.script(*verdicts("kkdkk", "kd"))
        self.assertEqual(result.status, 0, result.err)
        self.assertEqual(
            result.out,
            "<start>\n<early 100><late 100>       100 \n<early 101><late 101><early 102>"
            "<early 103><late 103>       103 \n<early 104><late 104><stop>\n",
        )

    def test_as_under_perf(self) -> None:
        choices = [[], ["--time", "0.000000101,0.000000103"], ["--tid", "8"], ["-S", "heavy"], ["-C", "1"]]
        for choice in choices:
            for words in (verdicts(), verdicts("kd", "kkd"), verdicts("kkf"), verdicts(start=1, stop=-1)):
                with self.subTest(choice=choice, words=words[2:]):
                    theirs = self.start(new_perf(), "script", "-F", "period", *choice, *words).finish()
                    ours = self.script(*choice, *words)
                    self.assertEqual((ours.out, bool(ours.status)), (theirs.out, bool(theirs.status)))

    def test_only_what_is_printed_comes_late(self) -> None:
        out = self.script(*verdicts(), "-S", "heavy").out
        self.assertEqual(re.findall(r"<late (\d+)", out), ["100"])
        self.assertEqual(re.findall(r"<early (\d+) filtered", out), ["101", "102", "103", "104"])

    def test_failures(self) -> None:
        for words, cause, printed in (
            (verdicts(start=-22), "start returned -22, Invalid argument", []),
            (verdicts(start=1), "start returned 1", []),
            (verdicts("kkf"), "filter_event_early returned -33", ["100", "101"]),
            (verdicts(late="kf"), "filter_event returned -33", ["100"]),
        ):
            result = self.script(*words)
            self.assert_refused(result, f"the plug-in .*verdicts has failed: {cause}")
            self.assertEqual(re.findall(r"  (\d+) \n", result.out), printed)
            self.assertEqual(result.out.count("<stop>"), 1)
            self.assert_refused(self.attempt("report", *NAMES, *words), cause)

    def test_a_failure_ends_all_recordings(self) -> None:
        shutil.copy(self.folder / "perf.data", self.folder / "other.data")
        result = self.attempt("report", *NAMES, "-i", "perf.data", "other.data", *verdicts("kkkkf"))
        self.assert_refused(result, "filter_event_early returned")
        self.assertEqual(result.out.count("<early"), 5)

    def test_the_result_of_stop_is_only_told(self) -> None:
        result = self.script(*verdicts(stop=-5))
        self.assertEqual(result.status, 0)
        self.assertIn("stop returned -5, Input/output error", result.err)

    def test_much_output_through_a_pipe_and_a_pager(self) -> None:
        writer = self.begin(Form(), CLASSIC, maps=True)
        times = range(1, 20001)
        for time in times:
            writer.sample(7, time, self.user_frames(STACKS[0], 7)[0], [Entry(0)])
        self.save(writer)
        lines = "".join(f"<early {time}><late {time}>{time:10} \n" for time in times)
        words = [PERFWICK, "script", "-F", "period", *verdicts()]
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        self.call("sh", "-c", '"$@" | cat >piped', "sh", *words)
        self.call(*words, stdout=ends[1], env={"PAGER": "cat >paged"})
        for name in ("piped", "paged"):
            self.assertTrue((self.folder / name).read_text() == f"<start>\n{lines}<stop>\n", name)

    def test_output_that_cannot_be_written(self) -> None:
        with open("/dev/full", "wb") as full:
            for command in (["script"], ["flame", "-q"]):
                result = self.attempt(*command, *NAMES, *verdicts("d" + "k" * 4), stdout=full)
                self.assert_refused(result, "cannot write standard output")


class Views(Recorded):
    def without_calls(self, *words: Word) -> str:
        return self.wick(*words, *NAMES).out.rpartition("<stop>\n")[2]

    def test_a_dropped_sample_is_as_if_never_taken(self) -> None:
        writer = self.add_stacks(self.begin(Form(), CLASSIC, maps=True))
        del writer.records[-4], writer.records[-1]
        self.save(writer, "less.data")
        for view in (["report", "-n"], ["report", "-d", "shares"], ["report", "-s", "time,sym"]):
            expected = self.without_calls(*view, "-i", "less.data")
            for words in (verdicts("kdkkd"), verdicts(late="kdkkd"), verdicts("kdkkk", "kkkd")):
                self.assertEqual(self.without_calls(*view, *words), expected)
        self.wick("flame", *NAMES, "-i", "less.data", "-o", "less.folded")
        self.wick("flame", *NAMES, *verdicts("kdkkd"), "-o", "sifted.folded")
        self.assertEqual(*((self.folder / f"{name}.folded").read_text() for name in ("less", "sifted")))
        self.assertEqual(
            self.without_calls("diff", "-q", "perf.data", "perf.data", *verdicts("kkkkk" "kdkkd")),
            self.without_calls("diff", "-q", "perf.data", "less.data"),
        )

    def test_what_would_be_ignored_is_refused(self) -> None:
        self.assert_refused(self.script("--dlarg", "x"), "--dlarg needs --dlfilter")
        self.assert_refused(self.script("-v"), "except with --list-dlfilters")
        for flag in ("--stats", "--tasks", "-D"):
            self.assert_refused(self.attempt("report", flag, *verdicts()), "--dlfilter goes with none")

    def test_the_manuals_example(self) -> None:
        (source,) = re.findall(r"```c\n(.*?)```", (PROJECT / "docs/plug-ins.md").read_text(), re.DOTALL)
        (self.folder / "prefix.c").write_text(source)
        flags = ["-shared", "-fPIC", "-Wall", "-Werror", "-fno-sanitize=all"]
        built = build_against("perfwick-libperf", self.folder / "prefix.c", *flags)
        self.assertEqual(self.script("--dlfilter", built, "--dlarg", "fau").out.split(), ["101", "102"])


class Finding(Recorded):
    def speaking(self, path: str, word: str) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        source = f'#include <stdio.h>\nint filter_event(void) {{ return puts("{word}") > 0; }}'
        (self.folder / "speak.c").write_text(source)
        self.call(tool("cc"), "-shared", "-fPIC", "speak.c", "-o", path)

    def test_the_order_of_the_search(self) -> None:
        places = ["linker", "exec/dlfilters", "."]
        environment = {"LD_LIBRARY_PATH": "linker", "PERF_EXEC_PATH": "exec"}
        for place in places:
            self.speaking(f"{place}/mine.so", place)
            said = self.wick("script", "--dlfilter=mine.so", env=environment).out
            self.assertEqual(set(said.split()), {place})

    def test_what_cannot_be_loaded(self) -> None:
        self.assert_refused(self.script("--dlfilter", "no.so"), "plug-in no.so: .*--list-dlfilters")
        self.assert_refused(self.script("--dlfilter", "./no.so"), "No such file")
        self.assert_refused(self.script("--dlfilter", "perf.data"), "invalid ELF header")
        self.assert_refused(self.script("--dlfilter", self.binaries[1].path), "exports none of filter_event")
        (self.folder / "lacking.c").write_text("int gone(void); int filter_event(void) { return gone(); }")
        shutil.copy(plugin(self.folder / "lacking.c"), self.folder / "lacking.so")
        self.assert_refused(self.script("--dlfilter", "lacking.so"), "undefined symbol: gone")
        self.assertIn("undefined symbol: gone", self.wick("script", "--list-dlfilters").err)


class Listing(Case):
    def setUp(self) -> None:
        super().setUp()
        shutil.copy(plugin("verdicts.c"), self.folder / "told.so")

    def test_it_has_perfs_form(self) -> None:
        for flags, count in (([], 2), (["-v"], 5)):
            theirs = self.call(new_perf(), "script", *flags, "--list-dlfilters").out.splitlines()
            ours = self.wick("script", "--list-dlfilters", *flags).out.splitlines()
            self.assertEqual(ours[:count], theirs[:count])
            self.assertRegex(ours[count], r"^  \S+\.so ")

    def test_other_libraries_are_not_run(self) -> None:
        (self.folder / "other.c").write_text(
            '#include <stdio.h>\n__attribute__((constructor)) void run(void) { puts("has run"); }'
        )
        shutil.copy(plugin(self.folder / "other.c"), self.folder / "other.so")
        (self.folder / "text.so").write_text("text")
        result = self.wick("report", "--list-dlfilters")
        self.assertEqual(result.out.split("\n")[1].split(None, 1), ["told.so", "Does as it is told"])
        self.assertNotRegex(result.out + result.err, "has run|other.so|text.so")

    def test_ours_are_found_where_built_and_where_installed(self) -> None:
        self.call(tool("cmake"), "--install", PERFWICK.parent, "--prefix", "a", "--component", "Unspecified")
        moved: Path = (self.folder / "a").rename(self.folder / "b")
        for program in (PERFWICK, moved / "bin/perfwick"):
            listed = self.call(program, "flame", "--list-dlfilters", "-v").out
            self.assertRegex(listed, r"\n  count-calls.so +Count.*\n(.*\n)+  select-guest.so +Keep")
