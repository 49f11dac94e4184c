"""Recordings of this kernel are made to look like those of another boot or another build of it."""

import os
import struct
from collections.abc import Callable

import perfdata
from edited import Edited, Whole
from harness import Word
from programs import SamplingCase, build, need_sampling
from samples import read_samples

BUILD_IDS = 2  # the feature
SLIDE = 0x1200_0000
LONG_AGO = 1e9


def patched(record: Whole, at: int, change: Callable[[int], int]) -> Whole:
    (word,) = struct.unpack_from("<Q", record.body, at)
    return record._replace(body=record.body[:at] + struct.pack("<Q", change(word)) + record.body[at + 8 :])


class ChangedKernel(SamplingCase):
    def setUp(self) -> None:
        need_sampling("kernel")
        super().setUp()
        self.wick("record", "-e", "cpu-clock:k", "--", build("stacks.c"), "kernel")
        self.truth = self.names()
        if set(self.truth) == {"[unknown]"}:
            self.skipTest("the kernel's addresses are hidden")
        self.recording = Edited(self.folder / "perf.data")

    def names(self, *options: Word) -> list[str]:
        return [s.functions[0] for s in read_samples(self, *options) if "kernel" in s.frames[0].binary]

    def change_mapping(self, change: Callable[[Whole], Whole]) -> None:
        records = self.recording.records
        (at,) = (i for i, r in enumerate(records) if r.kind == perfdata.MMAP2 and b"[kernel." in r.body)
        records[at] = change(records[at])
        self.recording.save()

    def reboot(self) -> None:
        self.recording.records = [
            patched(record, 0, lambda ip: ip + SLIDE) if record.kind == perfdata.SAMPLE else record
            for record in self.recording.records
        ]
        self.change_mapping(lambda r: patched(patched(r, 8, SLIDE.__add__), 24, SLIDE.__add__))

    def set_id(self, build_id: bytes) -> None:
        del self.recording.features[BUILD_IDS]
        self.change_mapping(lambda r: r._replace(body=r.body[:36] + build_id + r.body[56:]))

    def hide_address(self) -> None:
        self.change_mapping(lambda r: r._replace(body=r.body[:8] + bytes(24) + r.body[32:]))

    def backdate(self) -> None:
        os.utime(self.folder / "perf.data", (LONG_AGO, LONG_AGO))

    def assert_unnamed(self, reason: str) -> None:
        self.assertEqual(set(self.names()), {"[unknown]"})
        notice = rf"no names for .*kernel.kallsyms\]: .*{reason}.*--kallsyms"
        self.assertRegex(self.wick("report").err, notice)

    def test_the_same_build_after_a_reboot_has_its_names(self) -> None:
        self.reboot()
        self.backdate()
        self.assertEqual(self.names(), self.truth)

    def test_another_build_of_the_same_release(self) -> None:
        self.set_id(b"\x42" * 20)
        self.assert_unnamed("not the one running")

    def test_without_an_id_it_must_be_of_this_boot(self) -> None:
        self.set_id(bytes(20))
        self.assertEqual(self.names(), self.truth)
        self.backdate()
        self.assert_unnamed("no build ID")
        self.assertEqual(self.names("--kallsyms", "/proc/kallsyms"), self.truth)
        self.wick("inject", "-b", "-i", "perf.data", "-o", "listed.data")
        self.assertEqual(set(self.names("-i", "listed.data")), {"[unknown]"})

    def test_without_an_id_its_address_gives_a_copy_away(self) -> None:
        self.set_id(bytes(20))
        self.reboot()
        self.assert_unnamed("no build ID")

    def test_without_its_address_it_must_be_of_this_boot(self) -> None:
        self.hide_address()
        self.assertEqual(self.names(), self.truth)
        self.backdate()
        self.assert_unnamed("another boot")
