"""What the machine or the user's rights do not allow is done without or refused, and said once."""

import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Result, Word, tool
from programs import ENDLESS, SOURCES, SamplingCase, build, may_sample, need_sampling
from samples import assert_path, assert_shares, inside, read_samples

NOBODY = 65534


class Fallbacks(SamplingCase):
    def test_without_hardware_counters(self) -> None:
        if may_sample("hardware"):
            self.skipTest("there are hardware counters")
        result = self.wick("record", "--", build("shares.c"), 40)
        self.assertEqual(result.err.count("no hardware counters"), 1)
        self.assertEqual({sample.event.partition(":")[0] for sample in read_samples(self)}, {"cpu-clock"})
        self.assert_refused(
            self.attempt("record", "-e", "instructions:u", "--", "true"), "cannot sample instructions"
        )

    def test_a_chain_longer_than_the_kernel_allows(self) -> None:
        most = int(Path("/proc/sys/kernel/perf_event_max_stack").read_text())
        result = self.attempt("record", "-e", "cpu-clock:u", "--call-graph", f"fp,{most + 1}", "--", "true")
        self.assertIn("kernel.perf_event_max_stack", result.err)

    def test_with_hardware_counters(self) -> None:
        need_sampling("hardware")
        self.assertNotIn("no hardware counters", self.wick("record", "--", build("shares.c"), 200).err)
        samples = read_samples(self)
        self.assertEqual({sample.event.partition(":")[0] for sample in samples}, {"cycles"})
        assert_shares(self, samples)


class Forbidden(Case):
    def test_without_perf_event_open(self) -> None:
        for command in ("record", "profile", "stat"):
            result = self.start(build("forbid.c"), PERFWICK, command, "--", "touch", "ran").finish()
            self.assert_refused(result, "no permission .*a seccomp filter")
            self.assertNotIn("paranoid", result.err)
        self.assertEqual(self.files(), [])


class ManyThreads(SamplingCase):
    THREADS = 1500

    def setUp(self) -> None:
        super().setUp()
        if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 2 * self.THREADS * (os.cpu_count() or 1) + 512:
            self.skipTest("the hard limit on open files is too low")
        self.crowd = self.start(build("crowd.c"), self.THREADS)
        self.crowd.wait_for("begun")

    def watch(self, limit: str, *words: Word) -> Result:
        limited = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh"]
        command = ["-e", "cpu-clock:u", "-p", str(self.crowd.pid), "--", "sh", "-c", "ulimit -Sn"]
        return self.start(*limited, PERFWICK, *words, *command).finish()

    def test_the_soft_limit_is_raised_but_not_for_the_command(self) -> None:
        for words, runs in (("record", 1), ("profile", 1), ("stat -r 2", 2)):
            result = self.watch("-Sn 200", *words.split())
            self.assertEqual(result.status, 0, result.err)
            self.assertEqual(re.findall(r"^\d+$", result.out, re.M), ["200"] * runs)

    def test_the_number_that_is_asked_for_is_enough(self) -> None:
        for command in ("record", "stat"):
            result = self.watch("-n 200", command)
            self.assert_refused(result, r"need \d+ more open files, and the hard limit is 200")
            needed, advised = re.findall(r"(?:need|ulimit -n) (\d+)", result.err)
            self.assertGreater(int(needed), self.THREADS)
            self.assertEqual(self.watch(f"-n {advised}", command).status, 0)

    def test_the_events_leave_room_for_other_files(self) -> None:
        (needed,) = re.findall(r"need (\d+)", self.watch("-n 200", "record").err)
        self.assert_refused(self.watch(f"-n {int(needed) + 10}", "record"), "ulimit -n")


class AsNobody(Case):
    def setUp(self) -> None:
        if os.geteuid():
            self.skipTest("only root can become another user")
        super().setUp()
        os.chown(self.folder, NOBODY, NOBODY)
        # The build folder may be closed to others.
        self.program = Path(shutil.copy(PERFWICK, self.folder))
        self.program.chmod(0o755)

    def as_nobody(self, *words: Word) -> Result:
        return self.start(self.program, *words, user=NOBODY, group=NOBODY, extra_groups=[]).finish()

    def need_user_space_only(self) -> None:
        if not may_sample("user", NOBODY) or may_sample("kernel", NOBODY):
            self.skipTest("ordinary users are not limited to sampling user space")

    def test_profile(self) -> None:
        self.need_user_space_only()
        result = self.as_nobody("profile", "--", build("shares.c"), 200)
        self.assertEqual(result.status, 0, result.err)
        self.assertEqual(result.err.count("user space only"), 1)
        self.assertRegex(result.err, r"% +heavy +shares\n")
        samples = read_samples(self, "-f")
        assert_path(self, samples, "_start", "main", "work", "heavy")
        self.assertNotIn("[kernel.kallsyms]", {frame.binary for sample in samples for frame in sample.frames})

    def test_a_deleted_library(self) -> None:
        self.need_user_space_only()
        self.call(tool("cc"), "-shared", "-fPIC", "-o", "libshares.so", SOURCES / "shares.c")
        self.call(tool("cc"), "-o", "program", self.folder / "libshares.so")
        target = self.start("./program", ENDLESS, user=NOBODY, group=NOBODY, extra_groups=[])
        target.wait_for("begun")
        (self.folder / "libshares.so").unlink()
        words = ("profile", "-p", target.pid, "sleep", 0.2)
        self.assertIn("while the process ran; record as root", self.as_nobody(*words).err)
        self.assertRegex(self.wick(*words).err, r"% +heavy +libshares")

    def test_a_program_that_the_kernel_hides(self) -> None:
        self.need_user_space_only()
        shutil.copy(build("shares.c"), self.folder / "hidden")
        (self.folder / "hidden").chmod(0o711)
        for script in ("exec ./hidden 400", f"./hidden 600; {build('shares.c')} 50"):
            self.assertIn("set-uid or unreadable", self.as_nobody("profile", "--", "sh", "-c", script).err, script)

    def test_one_notice_for_several_events(self) -> None:
        self.need_user_space_only()
        result = self.as_nobody("record", "-g", "-e", "cpu-clock,page-faults", "--", build("shares.c"), 40)
        self.assertEqual(result.err.count("user space only"), 1)
        self.assertEqual(
            {sample.event for sample in read_samples(self, "-f")}, {"cpu-clock:u", "page-faults:u"}
        )

    def test_the_kernel_is_refused_when_asked_for(self) -> None:
        self.need_user_space_only()
        self.assert_refused(self.as_nobody("record", "-e", "cpu-clock:k", "--", "true"), "kernel needs root")

    def test_another_user_s_process(self) -> None:
        self.need_user_space_only()
        target = self.start(build("shares.c"), ENDLESS)
        for command in ("record", "profile", "stat"):
            result = self.as_nobody(command, "-p", target.pid)
            self.assert_refused(result, f"process {target.pid}.*ptrace access.*belongs to another user")
            self.assertNotIn("paranoid", result.err)

    def test_a_process_that_may_not_be_traced(self) -> None:
        self.need_user_space_only()
        target = self.start(build("crowd.c"), 1, "undumpable", user=NOBODY, group=NOBODY, extra_groups=[])
        target.wait_for("begun")
        self.assert_refused(self.as_nobody("record", "-p", target.pid), "ptrace access.*undumpable")

    def test_whole_cpus(self) -> None:
        self.need_user_space_only()
        self.assert_refused(self.as_nobody("record", "-a", "true"), "paranoid is .*a level of 0 or less")

    def test_little_memory_to_lock(self) -> None:
        """The allowance for each CPU is the user's, so the second recorder has only its own limit."""
        self.need_user_space_only()
        limit = 64 * os.sysconf("SC_NPROCESSORS_ONLN")
        limited: list[Word] = ["sh", "-c", f'ulimit -l {limit}; exec "$@"', "sh", self.program, "record"]
        script = '"$0" 200; echo waits; read word'
        recorders = []
        for name, size in (("first", "-m64M"), ("second", "--call-graph=live")):
            words: list[Word] = [size, "-o", name, "sh", "-c", script, build("shares.c")]
            options = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "stdin": subprocess.PIPE}
            recorders.append(self.start(*limited, *words, **options))
            recorders[-1].wait_for("waits")
        for recorder, name in zip(recorders, ("first", "second")):
            recorder.process.communicate(b"\n")
            self.assertRegex(recorder.finish().err, r"locked memory \(ulimit -l\), each buffer has \d+ KiB")
            self.assertTrue(inside(read_samples(self, "-f", "-i", name), "heavy"))

    def test_another_user_s_recording_needs_force(self) -> None:
        os.chown(shutil.copy(FIXTURES / "arm64/zstd.data", self.folder / "perf.data"), NOBODY, NOBODY)
        for command in ("script", "report", "flame"):
            self.assert_refused(self.attempt(command), "-f reads it anyway")
            self.assertEqual(self.attempt(command, "-f").status, 0)
