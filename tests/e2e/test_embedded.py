"""A recording with embedded symbols reads the same once its binaries are gone."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Result, Word, new_perf, old_perf, tool
from perf_text import comparable
from programs import FRAME_POINTERS, SOURCES, SamplingCase, build, may_sample, need_sampling
from samples import assert_path, inside, read_samples, record_until_inside

NOBODY = 65534
MAGIC = b"WICKSYMS"
# The feature's bit, 247, in the header of a little-endian file.
FLAG_AT, FLAG = 72 + 247 // 8, 1 << 247 % 8
VIEWS = [
    "script",
    "script -F +srcline,+dsoff",
    "script -F +srcline --no-demangle --full-source-path",
    "script --no-inline",
    "report",
    "report --no-children -g none -s comm,pid,dso,sym,srcfile,srcline",
    "flame -o -",
]


class Embedding(SamplingCase):
    def setUp(self) -> None:
        if sys.byteorder != "little":
            self.skipTest("the test edits little-endian headers")
        super().setUp()
        (self.folder / "nothing").mkdir()

    def copy(self, source: str, *flags: str) -> Path:
        return Path(shutil.copy(build(source, *flags), self.folder))

    def record(self, *words: Word) -> Result:
        return self.wick("record", "--embed-symbols", "-F", 999, *words)

    def toggle_section(self, name: str) -> None:
        """Ours is the last section, so without its bit the file is as it was recorded."""
        path = self.folder / name
        status, data = path.stat(), bytearray(path.read_bytes())
        data[FLAG_AT] ^= FLAG
        path.write_bytes(data)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def show(self, *words: Word) -> list[Result]:
        return [self.wick(*view.split(), *words) for view in VIEWS]

    def assert_stands_alone(self, *doomed: Path, names: Sequence[str] = ("perf.data",)) -> None:
        """An empty --symfs hides the libraries, the perf maps and the running kernel."""
        inputs = [word for name in names for word in ("-i", name)]
        for name in names:
            self.toggle_section(name)
        expected = self.show(*inputs)
        hidden = self.wick("script", *inputs, "--symfs", "nothing", "--buildid-dir", "nothing")
        self.assertNotEqual(hidden.out, expected[0].out)
        for name in names:
            self.toggle_section(name)
        beside = self.show(*inputs)
        for path in doomed:
            path.unlink()
        shutil.rmtree(self.folder / ".debug", ignore_errors=True)
        for found in (beside, self.show(*inputs, "--symfs", "nothing")):
            for view, ours, theirs in zip(VIEWS, found, expected):
                self.assertEqual(ours.out, theirs.out, view)
                self.assertEqual(ours.err, theirs.err, view)


class StandingAlone(Embedding):
    def test_without_chains(self) -> None:
        program = self.copy("shares.c")
        self.record("--", program, 100)
        self.assert_stands_alone(program)
        self.assertTrue(inside(read_samples(self), "heavy"))

    def test_frame_pointers(self) -> None:
        flags = "-fno-align-functions -fno-toplevel-reorder -fno-reorder-functions"
        program = self.copy("edges.c", *FRAME_POINTERS, *flags.split())
        self.record("-g", "--", program)
        self.assert_stands_alone(program)
        assert_path(self, read_samples(self), "main", "ends_in_call", "pointed_at", "work")

    def test_stack_copies(self) -> None:
        for scene, function in (("callback", "compare"), ("signal", "handler")):
            with self.subTest(scene):
                program = self.copy("stacks.c")
                self.record("--call-graph", "dwarf", "--", program, scene)
                self.assert_stands_alone(program)
                assert_path(self, read_samples(self), "_start", "main", f"scene_{scene}", function, "leaf")

    def test_inlined_templates(self) -> None:
        program = self.copy("templates.cc", "-no-pie")
        self.record("--call-graph", "live", "-z", "--", program, 100)
        self.assert_stands_alone(program)
        self.assertRegex(
            self.wick("script", "-F", "+srcline").out,
            r"shapes::Polygon<long, 3>::measure.*\n  templates.cc:9 \(inlined\)",
        )

    def test_kernel(self) -> None:
        need_sampling("kernel")
        if Path("/proc/kallsyms").read_text().startswith("0" * 16):
            self.skipTest("the kernel's addresses are hidden")
        program = self.copy("stacks.c")
        self.record("--call-graph", "live", "--", program, "kernel")
        self.assert_stands_alone(program)
        self.assertRegex(self.wick("script", "--symfs", "nothing").out, r"\w\+0x\w+ \(\[kernel.kallsyms\]\)")

    def test_vdso_and_linkage_stubs(self) -> None:
        program = self.copy("stacks.c")
        record_until_inside(self, "time@plt", "--embed-symbols", "-e", "cpu-clock:u", "--", program, "vdso")
        self.assert_stands_alone(program)
        self.assertTrue(inside(read_samples(self), "time@plt"))

    def test_generated_code(self) -> None:
        if os.uname().machine != "x86_64":
            self.skipTest("the workload generates x86-64 code")
        self.record("--", sys.executable, SOURCES / "generated.py", "made_up")
        self.assertRegex(self.wick("archive").err, r"left out /tmp/perf-\d+\.map: .*--embed-symbols")
        self.assert_stands_alone((self.folder / "listing").readlink())
        self.assertTrue(inside(read_samples(self), "made_up"))

    def test_no_build_id(self) -> None:
        program = self.copy("shares.c", "-Wl,--build-id=none")
        self.record("--call-graph", "live", "--", program, 100)
        self.assert_stands_alone(program)
        shutil.copy(build("shares.c", "-Wl,--build-id=none", "-Dheavy=other"), program)
        assert_path(self, read_samples(self), "main", "work", "heavy")

    def test_stripped_binary_is_told_of_as_before(self) -> None:
        program = self.copy("shares.c", "-s")
        notice = r"no names for \d+ samples .* it is stripped"
        self.assertRegex(self.record("--call-graph", "live", "--", program, 100).err, notice)
        self.assert_stands_alone(program)
        self.assertRegex(self.wick("report").err, notice)

    def test_merged_recordings_of_one_build(self) -> None:
        program = self.copy("stacks.c")
        for scene in ("callback", "signal"):
            self.record("--call-graph", "live", "-o", scene, "--", program, scene)
        self.assert_stands_alone(program, names=("callback", "signal"))

    def test_merged_recordings_of_two_files_at_one_path(self) -> None:
        for name in ("first", "second"):
            program = self.copy("shares.c", "-Wl,--build-id=none", f"-Dheavy={name}")
            self.record("--call-graph", "live", "-o", name, "--", program, 100)
        program.unlink()
        merged = read_samples(self, "-i", "first", "-i", "second")
        self.assertEqual(merged, read_samples(self, "-i", "first") + read_samples(self, "-i", "second"))
        for name in ("first", "second"):
            assert_path(self, merged, "main", "work", name)

    def test_profile_embeds_unless_told_not_to(self) -> None:
        program = self.copy("shares.c")
        self.wick("profile", "--no-embed-symbols", "--", program, 20)
        self.assertNotIn(MAGIC, (self.folder / "perf.data").read_bytes())
        self.wick("profile", "--", program, 100)
        self.assert_stands_alone(program)

    def test_as_nobody(self) -> None:
        if os.geteuid() or not may_sample("user", NOBODY):
            self.skipTest("only root can become another user, who must be allowed to sample")
        os.chown(self.folder, NOBODY, NOBODY)
        program, wick = self.copy("shares.c"), shutil.copy(PERFWICK, self.folder)
        nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        self.call(wick, "record", "--embed-symbols", "--call-graph", "live", "--", program, 100, **nobody)
        os.chown(self.folder / "perf.data", 0, 0)
        self.assert_stands_alone(program)


class BesideOtherSources(Embedding):
    def test_debug_symbols_that_arrive_later(self) -> None:
        for kept, named in (("--strip-all", False), ("--strip-debug", True)):
            with self.subTest(kept):
                program = self.copy("shares.c")
                self.call(tool("objcopy"), "--only-keep-debug", program, "shares.debug")
                self.call(tool("objcopy"), kept, "--add-gnu-debuglink=shares.debug", program)
                (self.folder / "shares.debug").rename(self.folder / "aside")
                self.record("--call-graph", "live", "--", program, 100)
                samples = read_samples(self, inline=True)
                self.assertEqual(bool(inside(samples, "heavy")), named)
                self.assertFalse(inside(samples, "burn"))
                (self.folder / "aside").rename(self.folder / "shares.debug")
                assert_path(self, inside(read_samples(self, inline=True), "heavy"), "work", "heavy", "burn")

    def test_kallsyms_that_the_user_names(self) -> None:
        need_sampling("kernel")
        self.record("-e", "cpu-clock:k", "--", build("stacks.c"), "kernel")
        names = [sample.functions[0] for sample in read_samples(self)]
        hottest = max(set(names), key=names.count)
        if hottest == "[unknown]" and Path("/proc/kallsyms").read_text().startswith("0" * 16):
            self.skipTest("the kernel's addresses are hidden")
        listing = Path("/proc/kallsyms").read_text().replace(f" {hottest}\n", " renamed\n")
        (self.folder / "names").write_text(listing)
        renamed = inside(read_samples(self, "--kallsyms", "names"), "renamed")
        self.assertEqual(len(renamed), names.count(hottest))

    def check_perf(self, perf: str) -> None:
        self.record("-g", "--", build("shares.c", *FRAME_POINTERS), 100)

        def report() -> tuple[str, str]:
            result = self.call(perf, "report", "--stdio", "--header")
            return result.out.partition("(Tip:")[0], result.err  # perf picks its tip at random

        found = report()
        self.assertIn("heavy", found[0])
        self.toggle_section("perf.data")
        self.assertEqual(report(), found)

    def test_old_perf_skips_the_section(self) -> None:
        self.check_perf(old_perf())

    def test_new_perf_skips_the_section(self) -> None:
        self.check_perf(new_perf())


class Failures(Embedding):
    def test_a_pipe_is_refused(self) -> None:
        for output in ("-", "/dev/null"):
            result = self.attempt("record", "--embed-symbols", "-o", output, "--", "touch", "ran")
            self.assert_refused(result, "needs an ordinary file.*inject --embed-symbols")
        self.assertEqual(self.files(), ["nothing"])

    def test_no_room_for_the_section(self) -> None:
        # The name is far too long for the room that is left, even when compressed.
        program = build("shares.c", f"-Dheavy=h{os.urandom(50_000).hex()}")
        words: list[Word] = ["record", "--embed-symbols", "-e", "cpu-clock:u", "-F", 999, "--", program, 50]
        result = self.start(tool("prlimit"), "--fsize=40000", PERFWICK, *words).finish()
        self.assertEqual(result.status, 1, result.err)
        self.assertRegex(result.err, "cannot embed symbols in perf.data, .*File too large")
        self.assertNotIn(MAGIC, (self.folder / "perf.data").read_bytes())
        self.assertTrue(inside(read_samples(self), "light"))


class FirstVersion(Case):
    """Recordings that users keep. The folders beside them tell what perf made of them, with the binaries."""

    def replay(self, name: str) -> None:
        transcript = (FIXTURES / f"x86_64/{name}.transcript").read_text()
        _, *parts = re.split(r"^\$ (.*)\n", transcript, flags=re.MULTILINE)
        self.assertTrue(parts)
        for line, expected in zip(parts[::2], parts[1::2]):
            with self.subTest(line):
                result = self.wick(*shlex.split(line), "-f", "-i", FIXTURES / f"embedded-1/{name}.data")
                self.assertEqual(comparable(result.out), comparable(expected))

    def compare(self, architecture: str, original: str) -> None:
        folder, words = FIXTURES / architecture, ["script", "-f", "-F", "+srcline"]
        expected = self.wick(*words, "-i", folder / f"{original}.data", "--symfs", folder / "symfs")
        self.assertIn("chain.c:", expected.out)
        found = self.wick(*words, "-i", FIXTURES / f"embedded-1/{architecture}.data")
        self.assertEqual(found.out, expected.out)

    def test_names_and_lines(self) -> None:
        self.replay("fp")

    def test_unwind_rows(self) -> None:
        self.replay("dwarf-zstd")

    def test_callers_in_the_link_register(self) -> None:
        self.compare("arm64", "fp")

    def test_big_endian(self) -> None:
        self.compare("s390x", "zstd")

    def read_altered(self, at: int, byte: int) -> Result:
        """The binaries are at hand, so the samples must be shown as ever."""
        data = bytearray((FIXTURES / "embedded-1/fp.data").read_bytes())
        data[data.index(MAGIC) + at] = byte
        (self.folder / "altered.data").write_bytes(data)
        words: list[Word] = ["script", "-f", "--symfs", FIXTURES / "x86_64/symfs", "-i"]
        result = self.attempt(*words, "altered.data")
        self.assertEqual(result.out, self.wick(*words, FIXTURES / "x86_64/fp.data").out)
        return result

    def test_a_newer_version_is_passed_over(self) -> None:
        result = self.read_altered(len(MAGIC), 2)
        self.assertEqual(result.status, 0)
        self.assertRegex(result.err, r"\Aperfwick: the symbols in altered.data need a newer perfwick.*\n\Z")

    def test_damage_is_an_error(self) -> None:
        for at in (0, len(MAGIC), len(MAGIC) + 1, 100):
            result = self.read_altered(at, 0)
            self.assert_refused(result, "cannot read the symbols in altered.data: .*damaged")
