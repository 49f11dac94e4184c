"""Stacks that are deeper than the copy are joined where that is sound, and marked where it is not."""

import os
import resource
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

from edited import Edited, Whole
from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf, tool, wait_until
from perfdata import SAMPLE
from perfdata_reader import Recording
from programs import FRAME_POINTERS, SamplingCase, build, may_sample
from samples import Sample, assert_path, read_samples

DEPTH = 1000
NOBODY = 65534
EXIT, FORK = 4, 7
CUT = "[cut]"
# From docs/stacks.md.
WHOLE, JOINED, STAYED_CUT = 0x510, 0x520, 0x530


def marks(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.functions[0] in ("mark_left", "mark_right")]


class Dives(SamplingCase):
    """Faults are the samples, so nothing depends on timing."""

    def record(self, *words: Word, method: str = "live,8192", flags: tuple[str, ...] = ()) -> str:
        options = ("-e", "page-faults:u", "-c", 1, "--call-graph", method)
        return self.wick("record", *options, "--", build("dives.c", *flags), *words).err

    def judge(self, levels: list[int], *options: Word) -> str:
        """A letter for each sample: w if its stack is the true one, and c if it is a marked part of that."""
        found = marks(read_samples(self, *options))
        self.assertEqual(len(found), len(levels))
        letters = ""
        for sample, level in zip(found, levels, strict=True):
            mark, *callers = sample.functions
            truth = [*["descend"] * level, "carry", mark.removeprefix("mark_"), "main"]
            if callers[-1] == CUT:
                self.assertEqual(callers[:-1][: len(truth)], truth[: len(callers) - 1])
            else:
                self.assertEqual((callers[: len(truth)], callers[-1]), (truth, "_start"))
            letters += "c" if callers[-1] == CUT else "w"
        return letters


EVERY_20 = list(range(20, DEPTH + 1, 20))


class Joins(Dives):
    def test_a_slow_descent_is_followed_to_the_bottom(self) -> None:
        for flags in ((), FRAME_POINTERS, ("-O0",)):
            with self.subTest(flags):
                notices = self.record("l20", flags=flags)
                self.assertEqual(self.judge(EVERY_20), "w" * 50)
                self.assertRegex(notices, r"\d+ stacks \(.*%\) were deeper than the copy, and were joined")

    def test_the_default_copy(self) -> None:
        self.record("l100", method="live")
        self.assertEqual(self.judge(list(range(100, DEPTH + 1, 100))), "w" * 10)

    def test_nothing_is_made_up_for_a_gap(self) -> None:
        self.record("l100")
        self.assertEqual(self.judge(list(range(100, DEPTH + 1, 100))), "c" * 10)

    def test_calls_that_were_seen_to_return_are_not_used(self) -> None:
        self.record("l20", "m", "r0")
        self.assertEqual(self.judge([*EVERY_20, DEPTH]), "w" * 50 + "c")

    def test_another_register_shows_another_call(self) -> None:
        self.record("L20", "R0")
        self.assertEqual(self.judge([*EVERY_20, DEPTH]), "w" * 50 + "c")

    def test_a_call_that_has_had_two_callers_is_never_joined_again(self) -> None:
        self.record("l20", "r20", "l0", "l20", "r0")
        letters = self.judge([*EVERY_20, *EVERY_20, DEPTH, *EVERY_20, DEPTH])
        self.assertEqual(letters, "w" * 50 + "w" + "c" * 49 + "c" + "w" + "c" * 49 + "c")

    def test_the_same_way_again(self) -> None:
        self.record("l20", "m", "l20")
        self.assertEqual(self.judge(EVERY_20 * 2), "w" * 100)

    def test_a_thread_that_ends_or_begins_has_no_earlier_stacks(self) -> None:
        self.record("l20", "l0", method="dwarf")
        self.assertEqual(self.judge([*EVERY_20, DEPTH], "--cut-stacks", "join"), "w" * 51)
        samples = read_samples(self)
        last = max(number for number, sample in enumerate(samples) if sample.functions[0] == "mark_left")
        for kind in (EXIT, FORK):
            recording = Edited(self.folder / "perf.data")
            sample, pid = recording.of_kind(SAMPLE)[last], samples[last].pid
            time = struct.unpack_from("<3Q", sample.body)[2] - 1
            body = struct.pack("<4IQ2IQ", pid, pid, pid, pid, time, pid, pid, time)
            recording.records.insert(recording.records.index(sample), Whole(kind, 0, body))
            recording.save(self.folder / "edited.data")
            letters = self.judge([*EVERY_20, DEPTH], "--cut-stacks", "join", "-i", "edited.data")
            self.assertEqual(letters, "w" * 50 + "c")

    def test_a_reader_joins_on_request_and_a_flame_graph_by_itself(self) -> None:
        self.record("l20", "m", "r0", method="dwarf")
        self.assertEqual(self.judge([*EVERY_20, DEPTH], "--cut-stacks", "join"), "w" * 50 + "c")
        self.assertEqual(self.judge([*EVERY_20, DEPTH], "--cut-stacks", "mark"), "w" + "c" * 50)
        self.assertNotIn(CUT, self.wick("script").out + self.wick("report").out)
        self.wick("flame", "-o", "out.folded")
        lines = (self.folder / "out.folded").read_text().splitlines()
        roots = Counter(line.split(";")[1] for line in lines if ";descend;mark_" in line)
        self.assertEqual(roots, {"_start": 50, CUT: 1})
        self.assert_refused(self.attempt("script", "--cut-stacks", "mend"), "not one of join, mark and keep")


class RunningThreads(SamplingCase):
    """The workload takes its second sample once the recorder has written the first."""

    def record_twice(self, mark: str, method: str, *command: Word) -> list[list[str]]:
        def found() -> list[str]:
            return self.attempt("script", "-G", "-F", "ip,sym").out.split()

        options: list[Word] = ["-e", "page-faults:u", "-c", 1, "--call-graph", method]
        recorder = self.start(PERFWICK, "record", *options, "--", *command, stdin=subprocess.PIPE)
        wait_until(lambda: mark in found(), "the first sample is written")
        recorder.process.communicate(b"\n")
        self.assertEqual(recorder.finish().status, 0)
        return [sample.functions for sample in read_samples(self) if sample.functions[0] == mark]

    def test_an_untouched_buffer_cuts_only_the_first_stacks(self) -> None:
        program = build("odd_stacks.c", "-fno-stack-clash-protection")
        first, second = self.record_twice("mark_fault", "live", program, "gap")
        self.assertEqual(first, ["mark_fault", "hold_buffer", CUT])
        self.assertEqual(second[:3], ["mark_fault", "hold_buffer", "main"])
        self.assertRegex(self.attempt("doctor", "perf.data").out, r"Gap +\d+ .* had not touched")

    def test_a_way_down_that_no_sample_saw_ends_the_joins(self) -> None:
        _, second = self.record_twice("mark_right", "live,8192", build("dives.c"), "l20", "w0")
        self.assertEqual((set(second[2:-1]), second[-1]), ({"descend"}, CUT))


class RedZone(SamplingCase):
    def test_openssl_s_sha_code_has_its_callers(self) -> None:
        if " avx2 " not in Path("/proc/cpuinfo").read_text():
            self.skipTest("OpenSSL uses that code only with AVX2")
        (self.folder / "zeros").write_bytes(bytes(1 << 24))
        for digest in ("-sha1", "-sha256", "-sha512"):
            command = (tool("openssl"), "dgst", digest, *["zeros"] * 4)
            # This hides the processor's own SHA instructions.
            environment = {"OPENSSL_ia32cap": "~0:~0x20000000"}
            self.wick("record", "-N", "-e", "cpu-clock:u", "--call-graph", "live", *command, env=environment)
            stacks = [sample.functions for sample in read_samples(self)]
            through_update = sum("BIO_read" in stack and "__libc_start_main" in "".join(stack) for stack in stacks)
            self.assertGreater(through_update, 0.7 * len(stacks), digest)


class Marks(Dives):
    def test_a_handler_s_own_stack(self) -> None:
        options = ("-e", "page-faults:u", "-c", 1, "--call-graph", "live")
        self.wick("record", *options, "--", build("odd_stacks.c"), "handler")
        (sample,) = (sample for sample in read_samples(self) if sample.functions[0] == "mark_fault")
        self.assertEqual(sample.functions[-1], CUT)
        told = self.attempt("doctor", "perf.data").out
        self.assertRegex(told, r"Switched +1 ")
        self.assertNotIn("deeper", told)

    def test_the_recording_keeps_each_end(self) -> None:
        self.record("l20", "m", "r0")
        ends = Counter(record.misc & 0xFF0 for record in Recording(self.folder / "perf.data").of_kind(SAMPLE))
        self.assertGreaterEqual(ends[JOINED], 49)
        self.assertGreaterEqual(ends[STAYED_CUT], 1)
        self.assertGreaterEqual(ends[WHOLE], 2)
        report = self.wick("report", "-G", "--percent-limit", 0)
        self.assertRegex(report.out, r"\[\.\] \[cut\]")
        self.assertIn(f"{ends[JOINED]} stacks", self.attempt("doctor", "-i", "perf.data").out)

    def check_reader(self, perf: str) -> None:
        self.record("l20", "m", "r0")
        ours = read_samples(self, "--cut-stacks", "keep", "--max-stack", 100)
        theirs = read_samples(self, "--max-stack", 100, reader=perf)
        self.assertEqual([s.functions for s in marks(ours)], [s.functions for s in marks(theirs)])

    def test_old_perf_reads_it(self) -> None:
        self.check_reader(old_perf())

    def test_new_perf_reads_it(self) -> None:
        self.check_reader(new_perf())

    def test_the_kernel_s_limit(self) -> None:
        for method, limit in (("fp", 127), ("fp,30", 30)):
            told = f"cut short at the limit of {limit} frames.*--call-graph live"
            self.assertRegex(self.record("l20", method=method, flags=FRAME_POINTERS), told)
            self.assertRegex(self.wick("report").err, told)
            found = marks(read_samples(self, "--cut-stacks", "mark"))
            self.assertEqual([len(s.frames) for s in found if s.functions[-1] == CUT][-1], limit + 1)
            self.assertIn("main", found[0].functions)
            self.assertNotIn(CUT, found[0].functions)

    def test_more_frames_than_the_kernel_allows(self) -> None:
        words = ("record", "-e", "cpu-clock:u", "--call-graph", "fp,60000", "--", "true")
        self.assert_refused(self.attempt(*words), "--call-graph live.*perf_event_max_stack=60000")


class Released(Case):
    def test_version_1_of_the_marks(self) -> None:
        words = ("-f", "-i", FIXTURES / "stack-ends-1/live.data")
        found = marks(read_samples(self, *words))
        self.assertEqual([sample.functions[-1] for sample in found], ["_start"] * 50 + [CUT])
        self.assertRegex(self.wick("report", *words).err, r"49 stacks .* were joined")


class FortyKiB(SamplingCase):
    def check(self, *launcher: Word, **options: object) -> None:
        command = (build("stacks.c"), "deep", 40, 1024 - 48)
        result = self.call(*launcher, "record", "--call-graph", "live", "--", *command, **options)
        self.assertNotIn("joined", result.err)
        assert_path(self, read_samples(self, "-f"), "_start", "main", *["descend"] * 40, "leaf")

    def test_default_options(self) -> None:
        self.check(PERFWICK)

    def test_an_ordinary_user(self) -> None:
        if os.geteuid() or not may_sample("user", NOBODY):
            self.skipTest("it takes root to become another user, and that one must be allowed to sample")
        os.chown(self.folder, NOBODY, NOBODY)
        program = shutil.copy(PERFWICK, self.folder)
        usual = min(8 << 20, resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] % 2**64)
        # With many CPUs, each one's share of the limit is next to nothing.
        for limit in (usual, 65536):
            with self.subTest(limit):
                launcher = ("prlimit", f"--memlock={limit}", program)
                self.check(*launcher, user=NOBODY, group=NOBODY, extra_groups=[])


class FramePointers(SamplingCase):
    ADVICE = r"no frame pointers in {}\b.*--call-graph live"

    def notices(self, *command: Word, method: str = "fp") -> list[str]:
        recorded = self.wick("record", "-e", "cpu-clock:u", "--call-graph", method, "--", *command)
        return [recorded.err, self.wick("report").err, self.wick("script").err]

    def test_the_binary_is_named(self) -> None:
        for flags in ((), ("-s",), ("-static",), ("-fno-asynchronous-unwind-tables",)):
            for notice in self.notices(build("shares.c", *flags), 100):
                self.assertRegex(notice, self.ADVICE.format("shares"))

    def test_only_the_binary_at_fault_is_named(self) -> None:
        shared = ("-shared", "-fPIC", "-Dplugin_work=one")
        plugins = [build("plugin.c", *shared, *flags) for flags in ((), FRAME_POINTERS)]
        for notice in self.notices(build("stacks.c", *FRAME_POINTERS), "dlopen", plugins[0]):
            self.assertRegex(notice, self.ADVICE.format("plugin"))
        for notice in self.notices(build("stacks.c"), "dlopen", plugins[1]):
            self.assertRegex(notice, self.ADVICE.format("stacks"))

    def test_a_binary_that_was_replaced_is_named(self) -> None:
        shutil.copy(build("shares.c"), self.folder / "server")
        target = self.start("./server", 10**6)
        target.wait_for("begun")
        (self.folder / "server").unlink()
        told = self.wick("record", "-e", "cpu-clock:u", "-g", "-p", target.pid, "sleep", 0.5).err
        self.assertRegex(told, self.ADVICE.format("server"))

    def test_sound_builds_and_other_methods_are_left_alone(self) -> None:
        for flags in (FRAME_POINTERS, (*FRAME_POINTERS, "-static"), ("-O0", *FRAME_POINTERS)):
            self.assertNotIn("frame pointers", "".join(self.notices(build("shares.c", *flags), 100)))
        bare = build("shares.c", *FRAME_POINTERS, "-fno-asynchronous-unwind-tables")
        self.assertNotIn("frame pointers", "".join(self.notices(bare, 100)))
        for method in ("live", "dwarf"):
            self.assertNotIn("frame pointers", "".join(self.notices(build("shares.c"), 100, method=method)))
