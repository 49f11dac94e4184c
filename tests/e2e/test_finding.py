"""Binaries are found by their build ID, wherever they are and whatever they are called."""

import os
import shutil
from pathlib import Path

from harness import FIXTURES, Case, Word, tool
from programs import SamplingCase, build
from samples import assert_path, inside, read_samples
from stored import build_id, copy_program, is_named, record


class Places(SamplingCase):
    def move(self, file: Path, place: str) -> Path:
        (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(file, self.folder / place))

    def test_symbol_path(self) -> None:
        program = copy_program(self)
        record(self, program, "--call-graph", "dwarf")
        self.move(program, "tree/deep/down/renamed")
        copy_program(self, "-Dheavy=other", name="tree/a/shares")
        (self.folder / "tree/loop").symlink_to(".")
        (self.folder / "tree/self").symlink_to("self")
        (self.folder / "tree/zero").symlink_to("/dev/zero")
        (self.folder / "tree/cut").write_bytes(b"\x7fELF\2\1")
        os.mkfifo(self.folder / "tree/fifo")
        (self.folder / "empty").mkdir()
        self.assertFalse(is_named(self, "--symbol-path", "tree/a"))
        samples = read_samples(self, "--symbol-path", "empty", "--symbol-path", "tree")
        assert_path(self, samples, "main", "work", "heavy")
        self.assert_refused(self.attempt("report", "--symbol-path", "absent"), "absent is not a folder")

    def test_names_for_a_stripped_binary(self) -> None:
        program = copy_program(self)
        self.call(tool("strip"), program)
        record(self, program, "--call-graph", "dwarf")
        copy_program(self, name="whole/x")
        (self.folder / "split").mkdir()
        self.call(tool("objcopy"), "--only-keep-debug", "whole/x", "split/y")
        self.assertFalse(is_named(self))
        for folder in ("whole", "split", "split/y"):
            samples = read_samples(self, "--symbol-path", folder, inline=True)
            assert_path(self, inside(samples, "heavy"), "main", "heavy", "burn", "spin")

    def test_links_of_a_distribution(self) -> None:
        program = copy_program(self)
        record(self, program)
        identity = build_id(self, program)
        self.move(program, "root/opt/moved")
        for links in ("usr/lib/debug/.build-id", "usr/lib/.build-id"):
            self.assertFalse(is_named(self, "--symfs", "root"))
            link = self.folder / "root" / links / identity[:2] / identity[2:]
            link.parent.mkdir(parents=True)
            link.symlink_to(os.path.relpath(self.folder / "root/opt/moved", link.parent))
            self.assertTrue(is_named(self, "--symfs", "root"))
            link.unlink()

    def test_folder_of_the_store(self) -> None:
        program = copy_program(self)
        record(self, program)
        self.wick("--buildid-dir", "root/.debug", "buildid-cache", "-a", program)
        program.unlink()
        self.assertFalse(is_named(self))
        self.assertTrue(is_named(self, "--buildid-dir", "root/.debug"))
        self.assertTrue(is_named(self, "--symfs", "root"))
        self.assertIn("heavy", self.wick("--buildid-dir=root/.debug", "report").out)
        self.assert_refused(self.attempt("--buildid-dir"), "needs a value")
        self.assert_refused(self.attempt("evlist", "--buildid-dir", "x"), "unknown option")

    def relabel(self, program: Path) -> str:
        """Makes the recording know the program by a name that is no path."""
        label = "[" + "x" * (len(str(program)) - 2) + "]"
        data = self.folder / "perf.data"
        data.write_bytes(data.read_bytes().replace(bytes(program), label.encode()))
        return label

    def test_a_label_is_not_opened(self) -> None:
        program = copy_program(self)
        record(self, program)
        moved = self.move(program, self.relabel(program))
        self.assertFalse(is_named(self))
        self.move(moved, "root/any/where")
        self.assertTrue(is_named(self, "--symfs", "root"))

    def script_from_debug_file(self, flags: list[str], splitter: list[Word]) -> tuple[str, str]:
        """What is printed with the binary, and then with only its debug file."""
        program = copy_program(self, *flags)
        record(self, program)
        words = ("script", "-F", "ip,sym,symoff,dso", "--dsos", "shares", "--symbol-path", "symbols")
        (self.folder / "symbols").mkdir(exist_ok=True)
        whole = self.wick(*words).out
        self.assertIn("heavy+", whole)
        self.call(*splitter)
        program.unlink()
        split = self.wick(*words).out
        return whole, split

    def test_debug_file_alone(self) -> None:
        objcopy: list[Word] = [tool("objcopy"), "--only-keep-debug", "shares", "symbols/debug"]
        elfutils: list[Word] = [tool("eu-strip"), "-f", "symbols/debug", "shares"]
        tool("ld.lld")
        links = ["", "-no-pie", "-Wl,-z,noseparate-code", "-Wl,-z,max-page-size=0x200000", "-fuse-ld=gold"]
        for flags in [*links, "-fuse-ld=lld", "-fuse-ld=lld -no-pie", "-fuse-ld=lld -Wl,-z,separate-code"]:
            for splitter in (objcopy, elfutils):
                with self.subTest(f"{flags} {splitter[0]}"):
                    whole, split = self.script_from_debug_file(flags.split(), splitter)
                    # The names of stubs are read from their code.
                    pairs = [p for p in zip(whole.splitlines(), split.splitlines()) if "@plt" not in p[0]]
                    self.assertEqual([p[0] for p in pairs], [p[1] for p in pairs])
                    self.assertIn("heavy+", split)

    def test_debug_file_that_leaves_the_offsets_open(self) -> None:
        tool("ld.lld")
        splitter: list[Word] = [tool("objcopy"), "--only-keep-debug", "-R.comment", "shares", "symbols/debug"]
        _, split = self.script_from_debug_file(["-fuse-ld=lld"], splitter)
        self.assertEqual({line.split()[1] for line in split.splitlines()}, {"[unknown]"})
        told = self.wick("buildid-list", "-v", "--symbol-path", "symbols").err
        self.assertIn("shares: its debug file alone does not tell", told)

    def test_short_ids(self) -> None:
        for size in (8, 16):
            with self.subTest(size):
                program = Path(shutil.copy(build("shares.c", f"-Wl,--build-id=0x{'5a' * size}"), self.folder))
                record(self, program)
                self.wick("buildid-cache", "-a", program)
                program.unlink()
                self.assertTrue(is_named(self))


class KeptStore(Case):
    def test_a_store_of_the_first_version_opens(self) -> None:
        kept = FIXTURES / "perfwick-0.1"
        words = ("script", "-f", "-i", kept / "file.data")
        named = self.wick(*words, "--symfs", FIXTURES / "x86_64/symfs").out
        (self.folder / "empty").mkdir()
        self.assertNotEqual(self.wick(*words, "--symfs", "empty").out, named)
        self.assertEqual(self.wick(*words, "--symfs", "empty", "--buildid-dir", kept / "store").out, named)
        self.assertEqual(
            self.wick("buildid-cache", "-lv", "--buildid-dir", kept / "store").out,
            "954a38c8d75b11fa7c4f91bb0926c29f2bed4234 /tmp/fixture/parent\n"
            "ad8ea315e5a693a8b49192078be1d6ea9af92d01 /tmp/fixture/child\n",
        )
