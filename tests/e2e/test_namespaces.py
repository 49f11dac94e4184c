"""Programs in a chroot or in namespaces keep their names after they have gone, and never get the host's."""

import functools
import os
import re
import shutil
import signal
import unittest
from pathlib import Path

from harness import PERFWICK, Job, Word, common_folder, old_perf, tool
from programs import ENDLESS, FRAME_POINTERS, SamplingCase, build
from samples import assert_path, read_samples
from stored import build_id

RECORD = ("record", "-e", "cpu-clock:u")
DECOY = ("-Dheavy=decoy_heavy", "-Dlight=decoy_light")
NO_ID = "-Wl,--build-id=none"
# What is mounted on $0, the folder `box`, before the program $1 is put there.
MOUNTS = {
    "tmpfs": 'mount -t tmpfs none "$0"; cp "$1" "$0/app"',
    "overlay": 'mount -t tmpfs none layers; mkdir layers/up layers/work; cp "$1" lower/app;'
    'mount -t overlay none -o lowerdir=lower,upperdir=layers/up,workdir=layers/work "$0"',
    "bind": 'cp "$1" lower/app; mount --bind lower "$0"',
}


@functools.cache
def may_unshare() -> bool:
    words = [tool("unshare"), "-mpf", "--mount-proc", "mount", "-t", "tmpfs", "none", common_folder()]
    return not Job(words, common_folder()).finish().status


def first_child(job: Job) -> str:
    return Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()[0]


class NamespaceCase(SamplingCase):
    """The host has another program with the same code under the same path, `app`."""

    def setUp(self) -> None:
        if not may_unshare():
            raise unittest.SkipTest("making namespaces is forbidden")
        super().setUp()
        for name in ("box", "lower", "layers"):
            (self.folder / name).mkdir()
        self.app = self.folder / "box/app"

    def contained(self, mount: str, *flags: str, length: int = 100, before: str = "") -> list[Word]:
        shutil.copy(build("shares.c", *FRAME_POINTERS, *flags, *DECOY), self.app)
        program = build("shares.c", *FRAME_POINTERS, *flags)
        script = f'{MOUNTS[mount]}; {before} exec "$0/app" {length}'
        return ["unshare", "-mpf", "--kill-child", "sh", "-ec", script, self.app.parent, program]

    def jailed(self, *flags: str) -> list[Word]:
        shutil.copy(build("shares.c", "-static", *FRAME_POINTERS, *flags, *DECOY), self.app)
        inside = self.folder / f"jail{self.app}"
        inside.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(build("shares.c", "-static", *FRAME_POINTERS, *flags), inside)
        return [shutil.which("chroot", path="/usr/sbin:/usr/bin") or tool("chroot"), "jail", self.app, 100]

    def forget(self) -> None:
        shutil.rmtree(self.folder / ".debug", ignore_errors=True)

    def names(self, *options: Word) -> set[str]:
        return {name for sample in read_samples(self, *options) for name in sample.functions}

    def assert_named(self, *options: Word) -> None:
        samples = read_samples(self, *options)
        assert_path(self, samples, "main", "work", "heavy")
        self.assertFalse([sample for sample in samples if "decoy" in "".join(sample.functions)])


class ByPerfwick(NamespaceCase):
    def test_each_kind_of_mount(self) -> None:
        for mount in MOUNTS:
            for flags in ((), (NO_ID,)):
                with self.subTest(mount=mount, flags=flags):
                    self.forget()
                    self.wick(*RECORD, "--call-graph", "live", "--", *self.contained(mount, *flags))
                    self.assert_named()

    def test_each_kind_of_stack_in_a_chroot(self) -> None:
        for method, flags in (("fp", ()), ("dwarf", (NO_ID,)), ("live", ())):
            with self.subTest(method):
                self.forget()
                self.wick(*RECORD, "-F", 999, "--call-graph", method, "--", *self.jailed(*flags))
                shutil.rmtree(self.folder / "jail")
                self.assert_named()

    def test_profile_carries_the_names(self) -> None:
        for flags in ((), (NO_ID,)):
            self.assertIn("heavy", self.wick("profile", "--", *self.contained("tmpfs", *flags)).err)
            self.forget()
            self.assert_named()

    def test_a_container_that_ends_before_any_ring_is_read(self) -> None:
        self.wick(*RECORD, "-F", 10000, "--call-graph", "live", "--", *self.contained("tmpfs", length=20))
        self.assert_named()

    def test_a_container_can_unmount_what_it_ran(self) -> None:
        """The recorder has the file open for a moment only."""
        unmount = '"$0/app" 400; umount "$0" || { sleep 1; umount "$0"; }; exit;'
        self.wick(*RECORD, "--call-graph", "live", "--", *self.contained("tmpfs", before=unmount))
        self.assert_named()

    def test_attaching(self) -> None:
        container = self.start(*self.contained("overlay", length=ENDLESS))
        container.wait_for("begun")
        self.wick(*RECORD, "--call-graph", "live", "-p", first_child(container), "--", build("shares.c"), 200)
        os.killpg(container.pid, signal.SIGKILL)
        container.finish()
        self.assertLessEqual({"heavy", "main"}, self.names())
        self.assertNotIn("decoy_heavy", self.names())

    def test_a_debug_file_inside(self) -> None:
        objcopy = tool("objcopy")
        split = f'{objcopy} --only-keep-debug "$1" "$0/app.debug";'
        split += f'{objcopy} -S --add-gnu-debuglink="$0/app.debug" "$0/app";'
        self.wick(*RECORD, "-g", "--", *self.contained("tmpfs", before=split))
        self.assert_named()
        entry = self.folder / f".debug{self.app}" / build_id(self, build("shares.c", *FRAME_POINTERS))
        self.assertEqual(sorted(path.name for path in entry.iterdir()), ["debug", "elf"])

    def test_without_the_store_the_hosts_file_is_not_taken(self) -> None:
        for flags in ((), (NO_ID,)):
            self.wick(*RECORD, "-N", "--", *self.contained("tmpfs", *flags))
            self.assertFalse([name for name in self.names() if "decoy" in name])
            self.assertRegex(self.wick("report").err, f"no names for .* in {re.escape(str(self.app))}")

    def test_the_recorder_inside_a_pid_namespace(self) -> None:
        recorder = [PERFWICK, *RECORD, "--call-graph", "live", "--"]
        self.call("unshare", "-pf", "--mount-proc", *recorder, *self.contained("tmpfs"))
        self.assert_named()
        self.call("unshare", "-pf", *recorder, build("shares.c"), 100)
        self.assert_named()

    def test_attaching_with_the_proc_of_another_pid_namespace(self) -> None:
        result = self.start("unshare", "-pf", PERFWICK, *RECORD, "-p", 1, "--", "true").finish()
        self.assert_refused(result, "/proc shows another pid namespace")


class ByPerf(NamespaceCase):
    def test_an_id_that_it_read_from_the_hosts_file_lends_no_names(self) -> None:
        for make in (self.jailed, lambda: self.contained("tmpfs")):
            self.forget()
            self.call(old_perf(), *RECORD, "--no-bpf-event", "-g", "-o", "perf.data", "--", *make())
            self.assertFalse([name for name in self.names() if "decoy" in name])
            self.assertRegex(self.wick("report").err, "no names for .*/app: .*another root")

    def test_a_running_container_shows_that_it_has_the_hosts_build(self) -> None:
        words = self.contained("tmpfs", length=ENDLESS)
        shutil.copy(str(words[-1]), self.app)
        container = self.start(*words)
        container.wait_for("begun")
        recorder = (old_perf(), *RECORD, "--no-bpf-event", "-g", "-o", "perf.data")
        self.call(*recorder, "-p", first_child(container), "--", build("shares.c"), 200)
        self.assertIn("heavy", self.names())

    def test_the_root_can_be_given(self) -> None:
        self.call(old_perf(), *RECORD, "--no-bpf-event", "-g", "-o", "perf.data", "--", *self.jailed())
        self.assert_named("--symfs", "jail")
