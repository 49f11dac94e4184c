"""What the machine or the user's rights do not allow is done without or refused, and said once."""

import os
import shutil
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Result, Word
from programs import ENDLESS, SamplingCase, build, may_sample, need_sampling
from samples import assert_path, assert_shares, read_samples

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

    def test_with_hardware_counters(self) -> None:
        need_sampling("hardware")
        self.assertNotIn("no hardware counters", self.wick("record", "--", build("shares.c"), 200).err)
        samples = read_samples(self)
        self.assertEqual({sample.event.partition(":")[0] for sample in samples}, {"cycles"})
        assert_shares(self, samples)


class Forbidden(Case):
    def test_without_perf_event_open(self) -> None:
        for command in ("record", "profile"):
            result = self.start(build("forbid.c"), PERFWICK, command, "--", "touch", "ran").finish()
            self.assert_refused(result, "no permission .*perf_event_paranoid")
        self.assertEqual(self.files(), [])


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
        self.assertRegex(result.out, r"% +heavy +shares\n")
        samples = read_samples(self, "-f")
        assert_path(self, samples, "_start", "main", "work", "heavy")
        self.assertNotIn("[kernel.kallsyms]", {frame.binary for sample in samples for frame in sample.frames})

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
        self.assert_refused(self.as_nobody("record", "-p", target.pid), "belongs to another user")

    def test_another_user_s_recording_needs_force(self) -> None:
        os.chown(shutil.copy(FIXTURES / "arm64/zstd.data", self.folder / "perf.data"), NOBODY, NOBODY)
        for command in ("script", "report", "flame"):
            self.assert_refused(self.attempt(command), "-f reads it anyway")
            self.assertEqual(self.attempt(command, "-f").status, 0)
