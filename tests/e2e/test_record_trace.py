"""`record -e intel_pt//` on a stand-in kernel, whose hardware replays the trace of a stepped program."""

import errno
import os
import re
import shutil
import signal

from harness import Word, old_perf, wait_until
from tracing import PARTIAL, PT, TEXT_POKE, TRUTH, WORK, WORK_ID, Ring, TracingCase, readers, run_of_work

USER = ["-e", "intel_pt//u"]
RUN_SIZE = len(run_of_work(0))


class Decoded(TracingCase):
    def addresses(self, reader: Word) -> list[str]:
        words = [reader, "script", "--itrace=i1i", "-G", "-F", "ip"]
        # perf 6.1 finds no trace in a pipe's form unless it comes through one.
        if (self.folder / "perf.data").read_bytes()[8] == 16:
            words = ["sh", "-c", 'cat perf.data | "$@" -i -', "sh", *words]
        return self.call(*words).out.split()

    def assert_runs(self, count: int) -> None:
        for reader in readers():
            found = self.addresses(reader)
            self.assertEqual(len(found), count * len(TRUTH), reader)
            self.assertTrue(found == count * TRUTH, reader)

    def dump(self) -> str:
        return self.call(old_perf(), "report", "-D", "-i", "perf.data").out

    def pieces(self) -> list[tuple[int, int]]:
        """The size and the offset of each."""
        found = re.findall(r"PERF_RECORD_AUXTRACE size: (\w+) +offset: (\w+)", self.dump())
        return [(int(size, 16), int(offset, 16)) for size, offset in found]

    def begin_work(self, *words: Word) -> Ring:
        ring = self.begin(*USER, *words)[-1]
        ring.start_work()
        return ring


class Whole(Decoded):
    def test_each_target_to_its_last_byte(self) -> None:
        targets: list[list[Word]] = [[], ["-a", "--synth=no"], ["-C", 1, "--synth=no"], ["--per-thread"]]
        targets += [["-p", os.getpid(), "--synth=no"], ["--per-thread", "--no-timestamp"]]
        for words in targets:
            with self.subTest(words):
                ring = self.begin_work(*words)
                ring.run(1)
                if "--no-timestamp" in words:  # decoded at the exit, before which the kernel stops it
                    ring.publish()
                ring.end_work()
                self.assertIn("wrote a trace", self.end().err)
                self.assert_runs(1)
                # The lookout's events, which carry only times, write nothing to the recording.
                recorded = [event for event in self.kernel.events().values() if event.sample_type != 4]
                self.assertEqual({event.is_enabled for event in recorded}, {False})

    def test_the_buffer_wraps(self) -> None:
        ring = self.begin_work("-m", ",8K")
        for _ in range(3):
            ring.run(17)
            ring.wait_until_drained()
        self.assertNotIn("lost", self.end().err)
        self.assert_runs(51)
        self.assertEqual([offset for _, offset in self.pieces()], [0, 17 * RUN_SIZE, 34 * RUN_SIZE])

    def test_two_cpus(self) -> None:
        first, second = self.begin(*USER)
        second.pid += 1
        for ring, count in (first, 2), (second, 1):
            ring.start_work()
            ring.run(count)
        self.end()
        for reader in readers():
            text = self.call(reader, "script", "--itrace=i1i", "-F", "tid,cpu").out
            expected = [f"{first.pid} [000]"] * 2 * len(TRUTH) + [f"{second.pid} [001]"] * len(TRUTH)
            self.assertTrue([" ".join(line.split()) for line in text.splitlines()] == expected, reader)

    def test_goes_on_after_a_full_buffer_and_tells(self) -> None:
        ring = self.begin_work("-m", ",8K")
        ring.run(22)
        ring.trace(bytes(ring.size - ring.head))
        ring.overflow()
        wait_until(ring.is_enabled, "the event is enabled again")
        ring.run(2)
        ring.tell(PARTIAL)
        told = self.end().err
        self.assertRegex(told, r"trace was lost 1 time, because a buffer of 8 KiB was full; .*-m ,SIZE")
        self.assertIn("1 gap,", told)
        self.assert_runs(24)

    def test_goes_on_after_a_stop_that_comes_late(self) -> None:
        ring = self.begin_work()
        ring.run(1)
        ring.wait_until_drained()
        for _ in range(2):
            ring.tell(0)
            ring.wait_until_read()
            self.say("ping")
        ring.stall()
        wait_until(ring.is_enabled, "the event is enabled again")
        ring.run(1)
        self.end()
        self.assert_runs(2)

    def test_stays_disabled_when_told_to(self) -> None:
        ring = self.begin_work()
        ring.run(1)
        self.say("disable")
        ring.wait_until_drained()
        self.say("ping")
        self.assertFalse(ring.is_enabled())
        self.say("enable")
        ring.run(1)
        self.end()
        self.assert_runs(2)

    def test_other_forms(self) -> None:
        for words in ["-z"], ["-o", "-"], ["-o", "-", "-z"], ["-e", "cpu-clock:u", "--call-graph", "live"]:
            with self.subTest(words):
                ring = self.begin_work(*words)
                ring.run(2)
                ring.wait_until_drained()
                ring.run(1)
                data = self.end().data
                if "-o" in words:
                    (self.folder / "perf.data").write_bytes(data)
                self.assert_runs(3)

    def test_max_size(self) -> None:
        ring = self.begin_work("--max-size", "4K")
        ring.run(12)
        ring.publish()
        self.assertIn("--max-size", self.recorder.finish().err)
        self.assert_runs(12)

    def test_every_binary_is_kept(self) -> None:
        (ring, _), program = self.begin(*USER), self.folder / "work"
        shutil.copy(WORK, program)
        ring.start_work(program)
        ring.map(0x7F0000000000, 8192, "[vdso]")
        ring.run(1)
        self.end()
        program.unlink()
        listed = self.call(old_perf(), "buildid-list").out
        self.assertIn(f"{WORK_ID} {program}\n", listed)
        self.assertTrue((self.folder / ".debug/[vdso]" / re.findall(r"(\w+) \[vdso", listed)[0]).is_dir())
        self.assert_runs(1)

    def test_the_filter_is_stored(self) -> None:
        self.begin_work("--filter", f"filter 0x100/0x20 @ {WORK}", "--per-thread")
        self.end()
        self.assertRegex(self.dump(), f"Filter string +filter 0x100/0x20@{re.escape(str(WORK))}\n")

    def test_samples_that_go_into_the_trace(self) -> None:
        ring = self.begin("-e", "{intel_pt/branch=0/u,cpu/event=0xc0,aux-output/upp}", "-c", 1000)[1]
        ring.start_work()
        ring.trace((PT / "raw/pebs-only.pt").read_bytes())
        self.end()
        words = ["script", "--itrace=o", "-F", "ip"]
        fixture: list[Word] = ["-f", "-i", PT / "pebs-only.data", "--symfs", PT / "symfs"]
        expected = self.call(old_perf(), *words, *fixture).out
        self.assertEqual(len(expected.split()), 25)
        for reader in readers():
            self.assertEqual(self.call(reader, *words).out, expected)

    def test_with_embedded_symbols(self) -> None:
        self.begin_work("--embed-symbols").run(1)
        self.end()
        self.assert_runs(1)

    def test_what_the_file_says(self) -> None:
        self.begin_work("-C", 1, "--synth=no").run(1)
        self.end()
        text = re.sub(" +", " ", self.dump())
        settings = """Type 88, Shift 31, Multiplier 1073741824, Time Zero 1000000000, Cap Time Zero 1,
            TSC bit 0x400, NoRETComp bit 0x800, sched_switch 3, Snapshot mode 0, Per-cpu maps 1,
            MTC bit 0x200, freq bits 0x3c000, numerator 160, denominator 2, CYC bit 0x2, ratio 20"""
        for setting in settings.split(","):
            self.assertIn(f" {setting.strip()}\n", text.replace("Muliplier", "Multiplier"))
        names = re.findall(r"PERF_RECORD_(TIME_CONV|ID_INDEX|AUXTRACE_INFO|FINISHED_INIT|AUXTRACE\b)", text)
        self.assertEqual(names, ["TIME_CONV", "ID_INDEX", "AUXTRACE_INFO", "FINISHED_INIT", "AUXTRACE"])
        places = re.findall(r"id: (\d+) idx: (\d+) cpu: (\d+) tid: -1", text)
        self.assertEqual(places, [("1", "0", "1"), ("2", "1", "0"), ("3", "0", "1")])
        self.assertRegex(text, r"AUXTRACE size: .* ref: 0x\w+ idx: 0 tid: -1 cpu: 1")
        header = self.call(old_perf(), "report", "--header-only").out
        self.assertRegex(header, r"# cpuid : (.|\n)*# contains AUX area data")


class Snapshots(Decoded):
    def test_overlapping_ones_join(self) -> None:
        ring = self.begin_work("-S", "-m", ",16K")
        for count in 30, 5, 0, 20, 3:
            ring.run(count)
            self.say("snapshot")
        ring.run(1)
        self.end()
        self.assert_runs(58)
        (_, first), (size, second), *later = self.pieces()
        self.assertEqual(len(later), 2)
        self.assertLess(second, 30 * RUN_SIZE)
        self.assertGreater(size, 5 * RUN_SIZE + 8)

    def test_only_the_newest_is_kept(self) -> None:
        for words, size in (["-Se", "-m", ",8K"], 8192), (["--snapshot=e5000"], 5000):
            ring = self.begin_work(*words)
            ring.run(60)
            self.end()
            self.assertEqual([size], [size for size, _ in self.pieces()])
            for reader in readers():
                found = self.addresses(reader)
                self.assertEqual(len(found) // len(TRUTH), size // RUN_SIZE)
                self.assertTrue(found == (60 * TRUTH)[-len(found) :], reader)

    def test_a_whole_lap_is_noticed(self) -> None:
        ring = self.begin_work("-S", "-m", ",8K")
        ring.run(2)
        self.say("snapshot")
        ring.run(22)
        ring.trace(bytes(ring.size - 22 * RUN_SIZE))
        self.say("snapshot")
        self.end()
        self.assert_runs(24)

    def test_by_signal(self) -> None:
        ring = self.begin_work("-S")
        ring.run(2)
        os.kill(self.recorder.pid, signal.SIGUSR2)
        wait_until(lambda: ("enable", [ring.owner]) in self.kernel.log("enable"), "the snapshot is over")
        ring.run(1)
        self.end()
        self.assert_runs(2)
        self.assertTrue(ring.overwrites)

    def test_one_does_not_start_the_trace(self) -> None:
        ring = self.begin_work("-S", "-D", -1)
        self.say("snapshot")
        self.assertFalse(ring.is_enabled())
        self.assertIn("nothing that was to be traced ran", self.end().err)

    def test_without_any(self) -> None:
        self.assertIn("no snapshot was asked for", self.record(*USER, "-S").err)


class SettingUp(TracingCase):
    def sizes(self) -> list[int]:
        """Of the last trace's ring, and of the trace, in KiB."""
        owner, trace, _ = self.kernel.log("trace")[-1][1]
        rings = {id: size for _, (id, size, _) in self.kernel.log("map")}
        return [rings[owner] // 1024, trace // 1024]

    def test_sizes(self) -> None:
        for words, sizes in ([], [516, 4096]), (["-m", "8,3"], [36, 16]), (["-S100K"], [516, 128]):
            self.assertEqual(self.record(*USER, *words).status, 0)
            self.assertEqual(self.sizes(), sizes)

    def test_the_limit_on_locked_memory(self) -> None:
        self.kernel.env["LOCK_LIMIT"] = str(2 * 516 * 1024)
        self.assertEqual(self.record(*USER).status, 0)
        self.assertEqual(self.sizes(), [260, 128])
        self.assert_refused(self.record(*USER, "-m", ",1M"), "cannot lock 1024 KiB .* trace; .*ulimit -l")

    def test_a_try_that_got_some_buffers_lets_them_go(self) -> None:
        self.kernel.env["LOCK_LIMIT"] = str((2 * 516 + 4096) * 1024)
        self.assertEqual(self.record(*USER).status, 0)
        self.assertEqual(self.sizes(), [516, 2048])

    def test_a_page_that_seems_to_be_changing_for_ever(self) -> None:
        self.kernel.env["PAGE_LOCK"] = "1"
        result = self.record(*USER)
        self.assertEqual(result.status, 0)
        self.assertNotIn("no times", result.err)

    def test_the_kernel_s_refusals(self) -> None:
        for code, cause in (errno.EBUSY, r"branch records \(LBR, BTS\)"), (errno.EINVAL, "terms"):
            self.kernel.env["TRACE_ERROR"] = str(code)
            self.assert_refused(self.record(*USER), f"cannot open intel_pt//u: .*{cause}")
        self.assertEqual(self.files(), ["kernel"])

    def test_changes_to_the_kernel_are_watched_everywhere_if_allowed(self) -> None:
        for code, places in (0, [(-1, 0), (-1, 1)]), (errno.EACCES, []):
            self.kernel.env["CPU_ERROR"] = str(code)
            (ring,) = self.begin("-e", "intel_pt//", "--per-thread")
            self.say("disable")
            events = [event for event in self.kernel.events().values() if event.ring and event.is_enabled]
            self.assertEqual([(event.pid, event.cpu) for event in events if event.flags & TEXT_POKE], places)
            self.say("enable")
            ring.run(1)
            self.assertIn("record with --kcore", self.end().err)

    def test_guests_that_trace_themselves_are_left_out(self) -> None:
        mode = self.kernel.folder / "sys/module/kvm_intel/parameters/pt_mode"
        mode.parent.mkdir(parents=True)
        for value in 0, 1:
            mode.write_text(f"{value}\n")
            first = self.record(*USER, "--dry-run").out.split("event: ")[1]
            self.assertEqual("exclude_guest" in first, value)

    def test_warnings(self) -> None:
        for words, warning in (
            ([*USER, "-S4096"], "only every 16384 bytes"),
            (["-e", "intel_pt/tsc=0/u"], "with tsc=0"),
            ([*USER, "--no-switch-events"], "with --no-switch-events"),
            ([*USER, "-g"], "--itrace=ig"),
        ):
            self.assertIn(warning, self.record(*words).err)
        self.kernel.env["NO_TSC"] = "1"
        self.assertIn("the trace has no times", self.record(*USER).err)

    def test_what_does_not_go_with_a_trace(self) -> None:
        for words in "-k mono", "--overwrite", "--switch-output", "--threads", "--buildid-offset", "-u root":
            self.assert_refused(self.record(*USER, *words.split()), f"{words.split()[0]}")
        for words, cause in (
            ("-e intel_pt//u --no-timestamp", "need --per-thread"),
            ("-e intel_pt//u -m ,4K", "at least 8 KiB"),
            ("-e intel_pt//u -m ,8K -S9000", "does not fit"),
            ("-e intel_pt//u -Sx", "'x' is not e"),
            ("-e intel_pt//u -m 8,", "'' is not a number of pages"),
            ("-e intel_pt//u --aux-sample", "--aux-sample is not supported"),
            ("-e {intel_pt//u,cs}:S", ":S"),
            ("-e cs -S", "-S is for a hardware trace"),
            ("-e cs -m ,8K", "second size of -m"),
        ):
            self.assert_refused(self.record(*words.split()), cause)
        self.assertEqual(self.files(), ["kernel"])

    def test_profile_takes_no_trace(self) -> None:
        result = self.attempt("profile", *USER, "--", "true", env=self.kernel.env)
        self.assert_refused(result, "only perfwick record")

    def test_other_hardware_traces_are_refused(self) -> None:
        pmu = self.kernel.folder / "sys/bus/event_source/devices/intel_bts"
        pmu.mkdir()
        (pmu / "type").write_text("89\n")
        self.assert_refused(self.record("-e", "intel_bts//"), "only Intel PT")
