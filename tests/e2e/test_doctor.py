"""Views tell the gravest of what is wrong in a line or two, and doctor tells all of it."""

import os
import re
import shlex
from pathlib import Path

import perfdata
from harness import FIXTURES, PERFWICK, Case, Word
from perfdata import Entry
from perfdata_writer import Form, Writer
from programs import FRAME_POINTERS, SamplingCase, build, need_x86
from samples import read_samples
from written import CLASSIC, SPAN, STACKS, WrittenCase

LOST, THROTTLE = 2, 5
COMMAND_LINE = 11
SECOND = 10**9
UNWELL = 2
VIEWS: list[list[Word]] = [["report"], ["script"], ["flame", "-o", "-"]]


def unwrapped(text: str) -> str:
    return " ".join(text.split())


class Recordings(WrittenCase):
    def healthy(self) -> Writer:
        out = self.begin(Form(), CLASSIC, maps=True)
        for number in range(50):
            chain = self.chain(STACKS[0] if number % 5 else STACKS[3], 7)
            out.sample(7, SECOND + number * SECOND // 10, chain[1], chain)
        return out

    def unwell(self) -> Writer:
        """Of its 100 samples 30 and 20 are in two absent binaries. 25 more were lost."""
        out = self.healthy()
        for number, (name, count) in enumerate((("lesser", 20), ("greater", 30))):
            out.map(7, SPAN << number, SPAN, f"/absent/{name}", bytes([number + 1]) * 20)
            for _ in range(count):
                out.sample(7, 2 * SECOND, Entry(SPAN << number), [perfdata.USER, Entry(SPAN << number)])
        for cpu, count in ((5, 10), (0, 5), (1, 5), (2, 5)):
            out.add(LOST, 0, out.words(11, count), 7, 2 * SECOND + cpu * SECOND // 2, cpu)
        out.add(THROTTLE, 0, out.words(0, 11, 11), 7, 4 * SECOND, 3)
        return out

    def examine(self, status: int, *words: Word) -> str:
        result = self.attempt("doctor", *words)
        self.assertEqual((result.status, result.err), (status, ""))
        return unwrapped(result.out)

    def test_each_end_of_a_stack_has_its_words(self) -> None:
        out = self.begin(Form(), CLASSIC, maps=True)
        ends, chain = range(1, 13), self.chain(STACKS[0], 7)
        for end in ends:
            out.sample(7, SECOND, chain[1], chain)
            misc = perfdata.IN_USER | 0x500 | end << 4
            out.records[-1] = out.framed(perfdata.SAMPLE, misc, out.records[-1][8:])
        self.save(out)
        told = self.attempt("doctor", "perf.data").out
        self.assertEqual(len(set(re.findall(r"(?m)^ +([A-Z][a-z ]+?) +1 \(8\.3%\) [a-z]", told))), len(ends), told)

    def test_nothing_is_said_of_a_healthy_one(self) -> None:
        self.save(self.healthy())
        for view in VIEWS:
            self.assertEqual(self.wick(*view).err, "")
        told = self.examine(0, "perf.data")
        self.assertEqual(told, self.examine(0, "-i", "perf.data"))
        self.assertIn("cpu-clock", told)
        self.assertIn("50 samples, one in 1000 Duration 4.900 s, from 1.000000", told)
        self.assertIn("Lost none Throttled never", told)
        self.assertIn("Recorded 50, of 2.6 frames on average and 3 at most", told)
        for binary, share in zip(self.binaries, ("80.0%", "20.0%")):
            self.assertIn(f"{share} {share} {binary.path} build ID {binary.build_id.hex()} has symbols", told)
        self.assertTrue(told.endswith("The recording is healthy."), told)

    def test_views_tell_the_two_gravest(self) -> None:
        self.save(self.unwell())
        for view in VIEWS:
            first, second = self.wick(*view).err.splitlines()
            self.assertRegex(first, r"no names for 30 samples \(30.0%\) in /absent/greater: .*--symbol-path")
            self.assertRegex(second, r"25 samples \(20.00%\) were lost")
            self.assertTrue(second.endswith(" (2 more: perfwick doctor perf.data)"), second)
        self.assertEqual(self.wick("report", "-q").err, "")

    def test_doctor_tells_all_with_the_remedies(self) -> None:
        self.save(self.unwell())
        told = self.examine(UNWELL, "perf.data")
        self.assertIn("Lost 25 (20.00%); a buffer overflowed", told)
        self.assertIn("4 times, from 1.000 s to 3.500 s, on CPUs 0-2,5", told)
        self.assertIn("Throttled 1 time, at 3.000 s, on CPU 3", told)
        self.assertIn(f"30.0% 30.0% /absent/greater build ID {'02' * 20} no names: the file is missing", told)
        findings = told.split(" BAD ")[1:]
        causes = ["greater.*fix: --symbol-path", "lost.*fix: use a larger", "lesser.*fix: ", "paused.*fix: "]
        self.assertEqual(len(findings), len(causes))
        for finding, cause in zip(findings, causes):
            self.assertRegex(finding, cause)

    def test_losses_are_laid_to_their_recordings(self) -> None:
        (self.folder / "good.data").write_bytes(bytes(self.healthy()))
        (self.folder / "bad.data").write_bytes(bytes(self.unwell()))
        for words in (("report", "-i", "good.data", "bad.data"), ("diff", "good.data", "--vs", "bad.data")):
            self.assertIn("were lost while recording bad.data (20.0% of it); ", self.wick(*words).err)

    def test_a_filter_that_just_misses(self) -> None:
        self.save(self.healthy())
        row = self.wick("report", "-q", "--no-children", "-g", "none", "-s", "comm,dso,sym").out.split()
        for option, name in (("--comms", row[1]), ("--dsos", row[2]), ("--symbols", row[4])):
            self.assertEqual(self.wick("report", option, f"{name},nothinglikeit").err, "")
            for typed in (name + "x", name[:-1]):
                self.assertRegex(self.wick("report", option, typed).err, f"{option}: .*did you mean '{name}'")

    def test_a_time_that_is_counted_from_the_start(self) -> None:
        words = ("report", "-f", "--symfs", FIXTURES / "x86_64/symfs", "-i", FIXTURES / "x86_64/fp.data", "--time")
        first, last = re.search(r"own times, from ([\d.]+) to ([\d.]+),", self.wick(*words, "0.1,0.5").err).groups()
        inside = self.wick(*words, f"{first},{last}")
        self.assertTrue("heavy" in inside.out and "--time" not in inside.err, inside.err)

    def test_the_command_keeps_its_quotes(self) -> None:
        out, words = self.healthy(), [b"sh", b"-c", b"echo 'a' | wc", b""]
        out.features[COMMAND_LINE] = out.pack("I", len(words)) + b"".join(map(out.counted, words))
        self.save(out)
        shown = re.search("Command (.*?) Form", self.examine(0, "perf.data"))[1]
        self.assertEqual(shlex.split(shown), [word.decode() for word in words])

    def test_damage_is_the_first_finding(self) -> None:
        (self.folder / "cut.data").write_bytes(bytes(self.unwell())[:-20])
        self.assertRegex(self.examine(UNWELL, "cut.data"), "gravest first BAD cannot read all of cut.data")
        (self.folder / "text").write_text("This is no recording at all.")
        result = self.attempt("doctor", "text")
        self.assert_refused(result, "not a perf.data")
        self.assertEqual((result.status, result.out), (1, ""))

    def test_late_samples_are_only_a_note(self) -> None:
        out = self.healthy()
        out.end_round()
        out.end_round()
        chain = self.chain(STACKS[0], 7)
        out.sample(7, SECOND, chain[1], chain)
        self.save(out)
        self.assertEqual(self.wick("script").err, "")
        self.assertIn("note 1 of the samples came too late", self.examine(0, "perf.data"))

    def test_long_lists_are_abridged_unless_asked_for(self) -> None:
        out = self.begin(Form(), CLASSIC)
        for number in range(1, 41):
            out.map(7, number * SPAN, SPAN, f"/absent/{number}", bytes([number]) * 20)
            out.sample(7, number, Entry(number * SPAN), [])
        self.save(out)
        self.assertIn("and 25 more binaries", self.examine(UNWELL, "perf.data"))
        told = self.examine(UNWELL, "-v", "perf.data")
        self.assertEqual((told.count("build ID"), told.count("BAD")), (40, 40))

    def test_views_say_what_is_absent(self) -> None:
        self.save(self.begin(Form(), CLASSIC))
        self.assertEqual(self.wick("report").err, "perfwick: perf.data has no samples\n")
        flat = self.wick("flame", "-f", "-i", FIXTURES / "x86_64/flat-zstd-pipe.data")
        self.assertIn("has no stacks, so the graph is flat", flat.err)

    def test_without_samples(self) -> None:
        self.save(self.begin(Form(), CLASSIC))
        self.assertIn("BAD it has no samples", self.examine(UNWELL, "perf.data"))

    def test_counts_are_no_fault(self) -> None:
        self.assertIn("note it holds counts", self.examine(0, "-f", FIXTURES / "counts-1/intervals.data"))


class Stacks(SamplingCase):
    def examine(self, program: Path, *options: Word) -> tuple[str, str]:
        """Returns the account, and its part on the program."""
        self.wick("record", *options, "--", program, 60)
        told = unwrapped(self.attempt("doctor", "perf.data").out)
        return told, told.split(f"% {program} ")[1].split("%")[0]

    def test_frame_pointers(self) -> None:
        _, entry = self.examine(build("shares.c", *FRAME_POINTERS), "-g")
        self.assertRegex(entry, "has symbols, source lines, unwind tables, frame pointers")
        _, entry = self.examine(build("shares.c", "-s"), "-g")
        self.assertRegex(entry, "has unwind tables; lacks symbols, source lines, frame pointers")

    def test_chains_that_break_in_a_blameless_callee_count_too(self) -> None:
        need_x86()
        self.wick("record", "-e", "cpu-clock:u", "-g", "--", build("spoilt.c"), 300)
        stacks = read_samples(self)
        broken = 100 * sum("main" not in sample.functions[1:] for sample in stacks) / len(stacks)
        told = re.search(r"about (\d+)% of the stacks miss callers", self.wick("report").err)
        self.assertAlmostEqual(int(told[1]), broken, delta=15)

    def test_stuck_ones_are_laid_to_their_binary(self) -> None:
        told, _ = self.examine(build("shares.c"), "--call-graph", "live")
        self.assertGreater(float(re.findall(r"Whole \d+ \(([\d.]+)%", told)[0]), 80)
        bare = build("shares.c", "-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
        told, entry = self.examine(bare, "--call-graph", "dwarf")
        stuck = int(re.findall(r"Stuck (\d+)", told)[0])
        in_program = int(re.findall(r"(\d+) stacks could", entry)[0])
        self.assertTrue(0.8 * stuck < in_program <= stuck, told)
        self.assertRegex(entry, "out of it, as at (heavy|light)")


class Machine(SamplingCase):
    def test_it_agrees_with_what_record_can_do(self) -> None:
        told = unwrapped(self.wick("doctor").out)
        self.assertIn(f"Linux {os.uname().release}, {os.cpu_count()} CPU", told)
        for label, event in (("The kernel time", "cpu-clock:k"), ("Hardware counters", "instructions:u")):
            works = not self.attempt("record", "-e", event, "--", "true").status
            self.assertEqual(f"ok {label}" in told, works, label)
        self.wick("record", "true")
        self.assertIn("perfwick doctor perf.data", self.wick("doctor").out)


class Forbidden(Case):
    def test_options_for_reading_need_a_recording(self) -> None:
        for option in ("-f", "--symfs=/", "--symbol-path=.", "--guest-code", "--itrace=i1", "--no-itrace"):
            self.assert_refused(self.attempt("doctor", option), "need a recording")

    def test_a_filter_is_named(self) -> None:
        result = self.start(build("forbid.c"), PERFWICK, "doctor").finish()
        self.assertEqual(result.status, UNWELL)
        self.assertRegex(result.out, "BAD +Your own programs +(a seccomp filter|not allowed while)")
        self.assertEqual(list(self.folder.iterdir()), [])
