"""Addresses get the right names, from wherever the names are kept, and never the wrong ones."""

import re
import shutil
from pathlib import Path

from harness import Word, tool
from programs import SamplingCase, build, need_sampling
from samples import assert_path, assert_shares, inside, read_samples, record_until_inside

BUILD_ID = "ab" + "cd" * 19
WITH_ID = f"-Wl,--build-id=0x{BUILD_ID}"


class Lines(SamplingCase):
    def compare_with_addr2line(self, source: str, *flags: str) -> set[str]:
        """Returns the functions that were compared."""
        # Without relocation, the addresses that are printed are the ones that addr2line takes.
        program = build(source, "-no-pie", *flags)
        self.wick("record", "-e", "cpu-clock:u", "--call-graph", "dwarf", "-F", 999, "--", program, 100)
        text = self.wick("script", "-F", "ip,sym,srcline", "--full-source-path").out
        ours: dict[str, list[tuple[str, str]]] = {}
        for sample in text.split("\n\n"):
            frames = re.findall(r"^\t +([0-9a-f]{6}) (.*)\n  (.*:\d+)", sample, re.MULTILINE)
            for address in {frame[0] for frame in frames}:
                ours[address] = [(name, line) for other, name, line in frames if other == address]
        self.assertGreater(len(ours), 2)
        for address, found in ours.items():
            lines = self.call(tool("addr2line"), "-fipC", "-e", program, address).out
            theirs = re.findall(r"^(?: \(inlined by\) )?(.*) at (\S+:\d+)", lines, re.MULTILINE)
            self.assertEqual([line for _, line in found], [line for _, line in theirs], address)
            # In C++, addr2line gives an inlined static function the name of its host.
            if source.endswith(".c"):
                self.assertEqual(found, theirs, address)
        return {name for found in ours.values() for name, _ in found}

    def test_inline_frames_and_lines(self) -> None:
        for flags in (("-gdwarf-4",), ("-gdwarf-5",), ("-gz",)):
            with self.subTest(flags):
                functions = self.compare_with_addr2line("shares.c", *flags)
                self.assertLessEqual({"spin", "burn", "heavy", "work", "main"}, functions)

    def test_templates(self) -> None:
        functions = {name.partition("(long)")[0] for name in self.compare_with_addr2line("templates.cc")}
        members = {f"shapes::Polygon<long, 3>::{name}" for name in ("measure", "operator()")}
        self.assertLessEqual(members | {"spin"}, functions)


class Names(SamplingCase):
    def test_rust(self) -> None:
        legacy, v0 = "_ZN4demo5heavy17h0123456789abcdefE", "_RNvNtCs1234_4demo5inner5light"
        self.wick("record", "--", build("shares.c", f"-Dheavy={legacy}", f"-Dlight={v0}"), 60)
        self.assertLessEqual(
            {"demo::heavy", "demo::inner::light"}, {s.functions[0] for s in read_samples(self)}
        )
        self.assertLessEqual({legacy, v0}, {s.functions[0] for s in read_samples(self, "--no-demangle")})

    def test_stripped_library_has_its_exported_names(self) -> None:
        library = build("plugin.c", "-shared", "-fPIC", "-s")
        self.wick("record", "--call-graph", "live", "--", build("stacks.c"), "dlopen", library)
        assert_path(self, read_samples(self), "main", "plugin_entry", "plugin_work")

    def test_chain_entries_at_the_start_of_a_function(self) -> None:
        flags = "-fno-omit-frame-pointer -fno-align-functions -fno-toplevel-reorder -fno-reorder-functions"
        self.wick("record", "-g", "--", build("edges.c", *flags.split()))
        assert_path(self, read_samples(self), "main", "ends_in_call", "pointed_at", "work")

    def test_linkage_stubs(self) -> None:
        record_until_inside(self, "time@plt", "-e", "cpu-clock:u", "--", build("stacks.c"), "vdso")

    def test_kernel_names_from_a_file(self) -> None:
        need_sampling("kernel")
        self.wick("record", "-e", "cpu-clock:k", "--", build("stacks.c"), "kernel")
        names = [sample.functions[0] for sample in read_samples(self)]
        hottest = max(set(names), key=names.count)
        if hottest == "[unknown]" and Path("/proc/kallsyms").read_text().startswith("0" * 16):
            self.skipTest("the kernel's addresses are hidden")
        (self.folder / "names").write_text(
            Path("/proc/kallsyms").read_text().replace(f" {hottest}\n", " renamed\n")
        )
        self.assertEqual(
            len(inside(read_samples(self, "--kallsyms", "names"), "renamed")), names.count(hottest)
        )


class Files(SamplingCase):
    def record_copy(self, *flags: str) -> Path:
        program = Path(shutil.copy(build("shares.c", *flags), self.folder))
        self.wick("record", "-N", "-e", "cpu-clock:u", "--call-graph", "live", "--", program, 100)
        return program

    def put(self, file: Path, place: str) -> None:
        (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, self.folder / place)

    def split_off_debug_file(self, program: Path) -> Path:
        debug = program.with_suffix(".debug")
        self.call(tool("objcopy"), "--only-keep-debug", program, debug)
        self.call(tool("objcopy"), "--strip-all", f"--add-gnu-debuglink={debug}", program)
        return debug

    def assert_named(self, *options: Word) -> None:
        samples = read_samples(self, *options, inline=True)
        assert_path(self, inside(samples, "heavy"), "main", "work", "heavy", "burn", "spin")

    def assert_unnamed(self, reason: str) -> None:
        for view in ("script", "report"):
            result = self.wick(view)
            self.assertNotRegex(result.out, "heavy|light|other")
            notices = re.findall(rf"no names for \d+ samples .* in \S*/shares: .*{reason}", result.err)
            self.assertEqual(len(notices), 1, result.err)

    def test_debug_link(self) -> None:
        debug = self.split_off_debug_file(self.record_copy())
        self.assert_named()
        self.put(debug, ".debug/shares.debug")
        self.assert_named()
        shutil.rmtree(self.folder / ".debug")
        self.assert_unnamed("stripped")

    def test_debug_file_of_another_build(self) -> None:
        debug = self.split_off_debug_file(self.record_copy())
        self.call(tool("objcopy"), "--only-keep-debug", build("shares.c", "-Dheavy=other"), debug)
        self.assert_unnamed("stripped")

    def test_debug_file_by_build_id(self) -> None:
        program = self.record_copy(WITH_ID)
        self.put(self.split_off_debug_file(program), f"root/usr/lib/debug/.build-id/ab/{BUILD_ID[2:]}.debug")
        self.put(program, f"root{program}")
        self.assert_named("--symfs", "root")

    def test_moved_binary(self) -> None:
        program = self.record_copy()
        self.put(program, f"root{program}")
        self.assert_unnamed("missing")
        self.assert_named("--symfs", "root")

    def test_rebuilt_binary(self) -> None:
        shutil.copy(build("shares.c", "-Dheavy=other"), self.record_copy())
        self.assert_unnamed("build")

    def test_rebuilt_binary_without_build_id(self) -> None:
        program = self.record_copy("-Wl,--build-id=none")
        assert_shares(self, read_samples(self))
        shutil.copy(build("shares.c", "-Wl,--build-id=none", "-Dheavy=other"), self.folder / "new")
        (self.folder / "new").replace(program)
        self.assert_unnamed("changed")
