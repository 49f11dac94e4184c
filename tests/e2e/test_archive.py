"""Archives carry a recording's binaries to another machine, between perfwick, perf and tar."""

import io
import shutil
import tarfile
from pathlib import Path

from harness import PERFWICK, new_perf, old_perf, tool
from programs import SamplingCase, build, need_sampling
from samples import inside, read_samples
from stored import build_id, copy_program, is_named, record, tree

AWKWARD_NAME = "a b/$(touch x);'/" + "long" * 40 + "/shares"


class Archives(SamplingCase):
    def record_and_pack(self, *options: str, name: str = "shares") -> None:
        program = copy_program(self, name=name)
        record(self, program)
        self.wick("archive", *options)
        program.unlink()
        self.assertFalse(is_named(self))

    def test_round_trip(self) -> None:
        self.record_and_pack(name=AWKWARD_NAME)
        self.assertRegex(self.wick("archive", "--unpack").err, r"stored \d+ binar")
        self.assertTrue(is_named(self))
        self.assertNotIn("x", self.files())

    def test_tar_unpacks_it_for_perf(self) -> None:
        self.record_and_pack(name=AWKWARD_NAME)
        self.wick("archive", "--unpack", "--buildid-dir", "ours")
        (self.folder / ".debug").mkdir()
        tool("bzip2")
        self.assertEqual(self.call(tool("tar"), "xf", "perf.data.tar.bz2", "-C", ".debug").err, "")
        self.assertEqual(tree(self.folder / ".debug"), tree(self.folder / "ours"))
        self.assertTrue(is_named(self, reader=old_perf()))
        self.assertTrue(is_named(self, reader=new_perf()))

    def test_store_that_perf_filled_and_tar_packed(self) -> None:
        program = copy_program(self, name=AWKWARD_NAME)
        self.call(old_perf(), "record", "-e", "cpu-clock:u", "--", program, 60)
        program.unlink()
        (self.folder / ".debug").rename(self.folder / "theirs")
        tool("bzip2")
        for form in ("gnu", "posix"):
            self.call(tool("tar"), "cjf", "perf.tar.bz2", f"--format={form}", "-C", "theirs", ".")
            self.wick("archive", "--unpack")
            self.assertEqual(tree(self.folder / ".debug"), tree(self.folder / "theirs"))
            self.assertTrue(is_named(self))
            shutil.rmtree(self.folder / ".debug")

    def test_with_the_recording(self) -> None:
        self.record_and_pack("--all")
        (archive,) = self.folder.glob("perf.all-*.tar.bz2")
        with tarfile.open(archive) as outer:
            self.assertEqual(outer.getnames(), ["perf.data", "perf.symbols.tar.bz2"])
        recording = (self.folder / "perf.data").read_bytes()
        (self.folder / "perf.data").write_text("mine")
        result = self.attempt("archive", "--unpack")
        self.assertEqual((result.status, (self.folder / "perf.data").read_text()), (1, "mine"))
        self.assertIn("here already", result.err)
        (self.folder / "perf.data").unlink()
        self.wick("archive", "--unpack", archive)
        self.assertEqual((self.folder / "perf.data").read_bytes(), recording)
        self.assertTrue(is_named(self))

    def test_debug_file_and_vdso(self) -> None:
        program = Path(shutil.copy(build("stacks.c"), self.folder))
        (self.folder / "symbols").mkdir()
        self.call(tool("objcopy"), "--only-keep-debug", program, "symbols/names")
        self.call(tool("strip"), program)
        self.wick("record", "-e", "cpu-clock:u", "--call-graph", "dwarf", "--", program, "vdso")
        expected = self.wick("script", "--symbol-path", "symbols").out
        self.wick("archive", "--symbol-path", "symbols")
        program.unlink()
        shutil.rmtree(self.folder / ".debug", ignore_errors=True)
        self.wick("archive", "--unpack")
        self.assertEqual(self.wick("script").out, expected)
        self.assertTrue(inside(read_samples(self), "main"))
        self.assertEqual(len(list(self.folder.glob(".debug/[[]vdso]/*/vdso"))), 1)

    def test_kernel(self) -> None:
        need_sampling("kernel")
        self.wick("record", "-e", "cpu-clock:k", "--", build("stacks.c"), "kernel")
        if "no names" in self.wick("report").err:
            self.skipTest("the kernel's addresses are hidden")
        self.wick("archive")
        self.wick("archive", "--unpack", "--buildid-dir", "there")
        (self.folder / "empty").mkdir()
        elsewhere = self.wick("script", "--symfs", "empty", "--buildid-dir", "there")
        self.assertEqual(elsewhere.out, self.wick("script").out)

    def test_what_is_left_out(self) -> None:
        program = copy_program(self)
        record(self, program)
        (self.folder / "known").write_text(self.wick("buildid-list").out)
        self.assert_refused(self.attempt("archive", "--exclude-buildids", "known"), "excluded")
        (self.folder / "known").write_text("junk\n")
        self.assert_refused(self.attempt("archive", "--exclude-buildids", "known"), "no build ID: junk")
        program.unlink()
        self.assertIn(f"left out {program}: the file is missing", self.attempt("archive").err)

    def test_full_disk(self) -> None:
        record(self, copy_program(self))
        (self.folder / "perf.data.tar.bz2").write_text("earlier")
        before = self.files()
        result = self.start("sh", "-c", 'trap "" XFSZ; ulimit -f 2; exec "$0" archive', PERFWICK).finish()
        self.assert_refused(result, "cannot write perf.data.tar.bz2: File too large")
        self.assertEqual((self.files(), (self.folder / "perf.data.tar.bz2").read_text()), (before, "earlier"))

    def test_damaged_archives(self) -> None:
        self.assert_refused(self.attempt("archive", "--unpack"), "no file here")
        self.assert_refused(self.attempt("archive", "--unpack", "-f"), "goes with no option")
        self.record_and_pack()
        whole = (self.folder / "perf.data.tar.bz2").read_bytes()
        for contents, cause in (
            (whole[: len(whole) // 2], "cut short"),
            (whole[:-2], "cut short"),
            (whole[:200] + bytes(50) + whole[250:], "damaged"),
            (b"text" * 500, "not a tar archive"),
            (b"", "not a tar archive"),
        ):
            (self.folder / "bad").write_bytes(contents)
            self.assert_refused(self.attempt("archive", "--unpack", "bad"), f"cannot read bad: it is {cause}")

    def test_members_stay_inside_the_store(self) -> None:
        program = build("shares.c")
        identity = build_id(self, program)
        with tarfile.open(self.folder / "odd", "w:bz2") as archive:
            link = tarfile.TarInfo("door")
            link.type, link.linkname = tarfile.SYMTYPE, ".."
            archive.addfile(link)
            for name in (f"../out/{identity}/elf", f"door/out/{'ab' * 20}/elf", "../stray"):
                archive.addfile(archive.gettarinfo(program, name), io.BytesIO(program.read_bytes()))
        result = self.attempt("archive", "--unpack", "odd")
        self.assertEqual(result.status, 1)
        self.assertIn("not the build that its name says", result.err)
        self.assertEqual(self.files(), ["odd"])
        self.assertEqual(
            set(tree(self.folder / ".debug")),
            {f"_../out/{identity}/elf", f".build-id/{identity[:2]}/{identity[2:]}"},
        )
