"""Binaries that are rebuilt, truncated or deleted under a recorder, or that are not what they claim."""

import os
import shutil
import signal
from pathlib import Path

from harness import PERFWICK, wait_until
from programs import ENDLESS, SamplingCase, build
from samples import read_samples
from stored import build_id, copy_program, is_named

RECORD = ("record", "-e", "cpu-clock:u")
LONG_ID = "-Wl,--build-id=0x{}"  # the kernel tells none of over 20 bytes
FIXED_ID = "-Wl,--build-id=0x" + "5c" * 20


class Changing(SamplingCase):
    def stored(self, program: Path) -> Path:
        return self.folder / f".debug{program}" / build_id(self, program)[:40] / "elf"

    def leaves(self) -> set[str]:
        return {sample.functions[0] for sample in read_samples(self)}

    def test_a_rebuild_in_place_with_ids_that_the_kernel_does_not_tell(self) -> None:
        first = copy_program(self, LONG_ID.format("a1" * 32))
        second = build("shares.c", "-Dheavy=other", LONG_ID.format("b2" * 32))
        script = './shares 40; until [ -e "$0" ]; do sleep 0.05; done; cp "$1" shares; ./shares 40'
        self.wick(*RECORD, "--", "sh", "-c", script, self.stored(first), second)
        self.assertLessEqual({"heavy", "other"}, self.leaves())

    def test_truncation_does_not_end_the_reading(self) -> None:
        self.wick(*RECORD, "-F", 20000, "-g", "--", build("shares.c"), 300)
        # Several recordings are opened at once, and read in turn.
        shutil.copy(self.folder / "perf.data", self.folder / "later.data")
        ours, theirs = os.pipe()
        reader = self.start(PERFWICK, "script", "-i", *["perf.data"] * 3, "later.data", stdout=theirs)
        os.close(theirs)
        with open(ours, "rb") as out:
            out.read(1)
            os.truncate(self.folder / "later.data", 0)
            out.read()
        result = reader.finish()
        self.assertEqual(result.status, 1, result.err)
        self.assertRegex(result.err, r"(?s)truncated while it was being read.*later\.data")

    def test_few_binaries_are_held_and_those_let_go_are_still_kept(self) -> None:
        program = copy_program(self)
        template = build("shares.c", FIXED_ID).read_bytes()
        for number in range(200):
            other = self.folder / f"other{number}"
            other.write_bytes(template.replace(b"\x5c" * 20, number.to_bytes(20, "big").replace(b"\0", b"x")))
            other.chmod(0o700)
        script = f"./shares; for other in other*; do ./$other; done; exec ./shares {ENDLESS}"
        recorder = self.start(PERFWICK, *RECORD, "-F", 20, "--call-graph", "live", "--", "sh", "-c", script)
        recorder.wait_for("begun")
        wait_until(self.stored(program).exists, "the copy")
        held = [path for path in Path(f"/proc/{recorder.pid}/fd").iterdir() if "other" in os.path.realpath(path)]
        self.assertTrue(0 < len(held) <= 128, len(held))
        os.killpg(recorder.pid, signal.SIGINT)
        recorder.finish()

    def test_a_borrowed_id_takes_no_place_in_the_store(self) -> None:
        honest = copy_program(self, FIXED_ID)
        self.wick(*RECORD, "--", honest, 60)
        forged = Path(shutil.copy(build("shares.c", FIXED_ID, "-Dheavy=other", "-O1"), self.folder / "forged"))
        os.truncate(forged, 1 << 20)
        self.assertIn("other code", self.wick(*RECORD, "-o", "forged.data", "--", forged, 60).err)
        honest.unlink()
        self.assertTrue(is_named(self))

    def test_a_borrowed_id_lends_no_names(self) -> None:
        self.wick("buildid-cache", "-a", build("shares.c", FIXED_ID, "-Dheavy=other", "-O1"))
        self.wick(*RECORD, "-N", "--", copy_program(self, FIXED_ID, "-s"), 60)
        self.assertFalse(self.leaves() & {"other", "light", "work", "main"})

    def test_holes_stay_holes(self) -> None:
        program = copy_program(self)
        os.truncate(program, 64 << 20)
        self.wick(*RECORD, "--", program, 60)
        status = self.stored(program).stat()
        self.assertEqual(status.st_size, 64 << 20)
        self.assertLess(status.st_blocks * 512, 1 << 20)

    def test_without_a_home_the_user_is_told(self) -> None:
        self.assertIn("HOME is not set", self.wick(*RECORD, "--", "true", env={"HOME": ""}).err)
        self.assertNotIn("HOME", self.wick(*RECORD, "-N", "--", "true", env={"HOME": ""}).err)

    def test_unwinding_without_the_binary_fails_and_names_it(self) -> None:
        program = copy_program(self)
        self.wick(*RECORD, "-N", "--call-graph", "dwarf", "--", program, 60)
        (self.folder / "kept").mkdir()
        program.rename(self.folder / "kept/program")
        words = ("inject", "-q", "--convert-callchain", "-i", "perf.data", "-o", "new.data")
        self.assert_refused(self.attempt(*words), f"cannot unwind through {program}: the file is missing")
        self.wick(*words, "--symbol-path", "kept")
