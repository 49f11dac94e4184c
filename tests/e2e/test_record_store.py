"""`record` keeps the sampled binaries in the store that it shares with perf."""

import os
import shutil
import sys
from pathlib import Path

from forms import perfs
from harness import PERFWICK, Result, Word
from programs import SamplingCase, build
from samples import read_samples
from stored import build_id, copy_program, is_named, tree


class Filling(SamplingCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = copy_program(self, "-Wl,--no-as-needed,-lresolv")

    def record(self, *words: Word) -> Result:
        return self.wick(*words, "-e", "cpu-clock:u", "--", self.program, 40)

    def assert_holds_the_sampled(self, store: Path) -> None:
        sampled = {frame.binary for sample in read_samples(self) for frame in sample.frames}
        copies = [Path(name) for name in tree(store) if Path(name).name in ("elf", "vdso")]
        self.assertEqual({str(copy.parent.parent) for copy in copies}, {path.lstrip("/") for path in sampled})
        copy = store / self.program.relative_to("/") / build_id(self, self.program) / "elf"
        self.assertEqual(copy.read_bytes(), self.program.read_bytes())

    def test_a_deleted_binary_is_named_from_it(self) -> None:
        self.record("record")
        self.assert_holds_the_sampled(self.folder / ".debug")
        self.program.unlink()
        for reader in (None, *perfs()):
            self.assertTrue(is_named(self, reader=reader), reader)

    def test_a_large_addition_is_told_once(self) -> None:
        self.assertNotIn("MiB", self.record("record").err)
        with self.program.open("ab") as program:
            program.truncate(65 << 20)
        shutil.rmtree(self.folder / ".debug")
        self.assertRegex(self.record("record").err, r"kept 6\d MiB of binaries in \S+/.debug")
        self.assertNotIn("MiB", self.record("record").err)

    def test_with_build_ids_in_the_samples(self) -> None:
        self.record("record", "--buildid-offset", "--call-graph", "live")
        self.assert_holds_the_sampled(self.folder / ".debug")
        self.program.unlink()
        self.assertTrue(is_named(self))
        self.wick("inject", "--sample-addresses", "-i", "perf.data", "-o", "back.data")
        for perf in perfs():
            self.assertTrue(is_named(self, "-i", "back.data", reader=perf), perf)

    def test_more_libraries_than_descriptors(self) -> None:
        """Each one is sampled as its initialiser faults its code in."""
        mark = b"0123456789abcdef"
        model = build("shares.c", "-shared", "-fPIC", f"-Wl,--build-id=0x{mark.hex()}").read_bytes()
        for number in range(220):
            (self.folder / f"lib{number}.so").write_bytes(model.replace(mark, b"%016d" % number))
        loader = "import ctypes, glob; [ctypes.CDLL(path) for path in glob.glob('./lib*.so')]"
        limited = ["sh", "-c", f'ulimit -n {150 + 2 * (os.cpu_count() or 1)}; exec "$@"', "sh"]
        words: list[Word] = ["record", "-e", "page-faults:u", "-c", 1, "--", sys.executable, "-c", loader]
        self.assertNotIn("could not be kept", self.call(*limited, PERFWICK, *words).err)
        self.assertEqual(len(list(self.folder.glob(f".debug{self.folder}/lib*.so/*/elf"))), 220)

    def test_no_cache(self) -> None:
        self.record("record", "-N")
        self.assertFalse((self.folder / ".debug").exists())
        self.program.unlink()
        self.assertFalse(is_named(self))

    def test_another_folder(self) -> None:
        self.record("--buildid-dir", "before", "record")
        self.assert_holds_the_sampled(self.folder / "before")
        self.record("record", "--buildid-dir", "after")
        self.assert_holds_the_sampled(self.folder / "after")
        self.assertFalse((self.folder / ".debug").exists())
        self.program.unlink()
        self.assertTrue(is_named(self, "--buildid-dir", "after"))

    def test_one_that_cannot_be_written(self) -> None:
        (self.folder / ".debug").write_text("a file")
        result = self.record("record")
        self.assertRegex(
            result.err, r"\Aperfwick: .*could not be kept \(-N .*\.debug.*\nperfwick: wrote .*\n\Z"
        )
        self.assertTrue(is_named(self))
        self.assertEqual(self.files(), ["perf.data", "shares"])
