"""`record --buildid-offset` stores the offsets that readelf expects, and loses no name."""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import perfdata
from harness import PERFWICK, Word, tool, wait_until
from perfdata import Field
from perfdata_reader import Recording
from programs import FRAME_POINTERS, SOURCES, SamplingCase, build, may_sample, need_sampling
from readelf import Binary, describe
from running import RunningWorkloads
from samples import assert_path, inside, read_samples

NOBODY = 65534
BY_ID = ["record", "--buildid-offset"]
NO_PIE = ("-fno-pie", "-no-pie")
LIBRARY = ("-shared", "-fPIC")
LLD = "-fuse-ld=lld"
INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t(\S+)", re.MULTILINE)
CALLS = ("call", "bl", "blr")


def id_of(size: int, first: int) -> str:
    return "-Wl,--build-id=0x" + bytes(range(first, first + size)).hex()


class Offsets(SamplingCase):
    def check_offsets(self, recording: Recording, program: Binary, library: Binary) -> None:
        self.assertEqual([event.fields & perfdata.ADDRESS_FIELDS for event in recording.events], [0])
        self.assertEqual(recording.user_mappings(), set())
        binaries = {binary.build_id: binary for binary in (program, library)}
        starts, returns = {}, {}
        for build_id, binary in binaries.items():
            code = INSTRUCTION.findall(
                self.call(tool("objdump"), "-d", "--no-show-raw-insn", binary.path).out
            )
            starts[build_id] = {int(address, 16) for address, _ in code}
            returns[build_id] = {int(after[0], 16) for call, after in zip(code, code[1:]) if call[1] in CALLS}
        whole = 0
        for sample in recording.samples():
            self.assertEqual(sample.chain[:2], [perfdata.USER, sample.ip])
            if sample.frames[0].build_id != library.build_id:
                continue
            names = []
            for depth, (offset, build_id) in enumerate(sample.frames[:4]):
                if binary_here := binaries.get(build_id):
                    self.assertIn(binary_here.address_of(offset), (returns if depth else starts)[build_id])
                    names.append(binary_here.function_at(offset))
            whole += names == ["plugin_work", "plugin_entry", "scene_dlopen", "main"]
        self.assertGreater(whole, 20)

    def check_addresses(self, classic: Recording, converted: Recording, binary: Binary) -> None:
        """The loader moves a binary as a whole, by whole pages, and only if it is position-independent."""
        shifts = {
            address.value - binary.address_of(entry.value)
            for before, after in zip(classic.samples(), converted.samples(), strict=True)
            for address, entry in zip(before.frames, after.frames, strict=True)
            if entry.build_id == binary.build_id
        }
        self.assertEqual([shift % 4096 for shift in shifts], [0])
        self.assertEqual(shifts == {0}, binary.segments[0][1] != 0)

    def check(self, program_flags: tuple[str, ...], library_flags: tuple[str, ...], method: str) -> None:
        if LLD in program_flags + library_flags:
            tool("ld.lld")
        program = describe(build("stacks.c", *FRAME_POINTERS, *program_flags))
        library = describe(build("plugin.c", *FRAME_POINTERS, *LIBRARY, *library_flags))
        words: list[Word] = [
            "-e",
            "cpu-clock:u",
            "--call-graph",
            method,
            "--",
            program.path,
            "dlopen",
            library.path,
        ]
        self.wick(*BY_ID, *words)
        self.check_offsets(Recording(self.folder / "perf.data"), program, library)
        self.wick("record", "-o", "classic.data", *words)
        self.wick("inject", "--sample-buildids", "-i", "classic.data", "-o", "converted.data")
        classic, converted = (Recording(self.folder / f"{name}.data") for name in ("classic", "converted"))
        self.check_offsets(converted, program, library)
        for binary in (program, library):
            self.check_addresses(classic, converted, binary)

    def test_position_independent(self) -> None:
        self.check(("-fPIE", "-pie", id_of(20, 1)), (id_of(8, 2),), "fp")

    def test_at_a_fixed_address(self) -> None:
        self.check((*NO_PIE, id_of(16, 3)), (id_of(20, 4),), "live")

    def test_position_independent_from_lld(self) -> None:
        self.check(("-fPIE", "-pie", LLD, id_of(8, 5)), (LLD, id_of(16, 6)), "live")

    def test_at_a_fixed_address_from_lld(self) -> None:
        self.check((*NO_PIE, LLD, id_of(20, 7)), (LLD, id_of(8, 8)), "fp")


class Mappings(SamplingCase):
    def mappings(self) -> set[str]:
        return Recording(self.folder / "perf.data").user_mappings()

    def test_the_kernel_keeps_its_addresses(self) -> None:
        need_sampling("kernel")
        self.wick(*BY_ID, "--call-graph", "live", "-e", "cpu-clock", "--", build("stacks.c"), "kernel")
        recording = Recording(self.folder / "perf.data")
        in_kernel = [sample for sample in recording.samples() if sample.chain[0] == perfdata.KERNEL]
        self.assertEqual({sample.frames[0].build_id for sample in in_kernel}, {b""})
        self.assertEqual(self.mappings(), set())
        samples = [s for s in read_samples(self) if s.frames[0].binary == "[kernel.kallsyms]"]
        self.assertEqual(len(samples), len(in_kernel))
        self.assertNotIn("[unknown]", {sample.functions[0] for sample in samples})
        assert_path(self, samples, "main", "scene_kernel")

    def test_generated_code(self) -> None:
        if os.uname().machine != "x86_64":
            self.skipTest("the workload generates x86-64 code")
        self.wick(*BY_ID, "-F", 999, "--", sys.executable, "-S", SOURCES / "generated.py", "made_up")
        self.addCleanup((self.folder / "listing").readlink().unlink)
        self.assertEqual(self.mappings(), {"//anon"})
        self.assertGreater(len(inside(read_samples(self), "made_up")), 20)

    def test_a_binary_without_an_id(self) -> None:
        program = build("shares.c", "-Wl,--build-id=none")
        self.wick(*BY_ID, "--call-graph", "live", "--", program, 40)
        self.assertEqual(self.mappings(), {str(program)})
        assert_path(self, read_samples(self), "_start", "main", "work", "heavy")

    def test_an_id_that_is_too_long(self) -> None:
        """Its first 20 bytes stand for it."""
        program = describe(build("shares.c", id_of(32, 9)))
        self.wick(*BY_ID, "--call-graph", "live", "--", program.path, 40)
        frames = [sample.frames[0] for sample in Recording(self.folder / "perf.data").samples()]
        self.assertIn(program.build_id[:20], {frame.build_id for frame in frames})
        assert_path(self, read_samples(self), "_start", "main", "work", "heavy")

    def test_one_binary_under_two_paths(self) -> None:
        paths = [shutil.copy(build("shares.c"), self.folder / name) for name in ("first", "second")]
        self.wick(*BY_ID, "--", "sh", "-c", "./first 20; ./second 20; ./first 20")
        self.assertIn(str(paths[1]), self.mappings())
        self.assertLessEqual(self.mappings(), set(map(str, paths)))
        found = {(sample.comm, sample.frames[0].binary) for sample in inside(read_samples(self), "heavy")}
        self.assertEqual(found, {(Path(path).name, str(path)) for path in paths})


class Ways(RunningWorkloads):
    def setUp(self) -> None:
        super().setUp()
        self.program = build("shares.c", *FRAME_POINTERS)

    def assert_named(self, *options: Word) -> None:
        samples = read_samples(self, *options)
        assert_path(self, samples, "main", "work", "heavy")
        self.assertEqual(
            {f.binary for s in samples for f in s.frames if f.function == "heavy"}, {str(self.program)}
        )

    def check_files_and_pipes(self, method: str) -> None:
        for options in ("", "-z", "-o -", "-z -o -"):
            with self.subTest(options):
                result = self.wick(
                    *BY_ID, "-N", "--call-graph", method, *options.split(), "--", self.program, 40
                )
                if "-o" in options:
                    (self.folder / "perf.data").write_bytes(result.data)
                self.assert_named()
                if "-z" not in options:
                    recording = Recording(self.folder / "perf.data")
                    self.assertEqual(recording.user_mappings(), set())
                    self.assertIn(perfdata.BUILD_ID_FIELDS, recording.samples()[0].event.fields)
                    records = recording.of_kind(perfdata.DEFERRED)
                    self.assertEqual(
                        {r.misc & perfdata.HAS_BUILD_ID > 0 for r in records}, {"defer" in method} - {False}
                    )

    def test_frame_pointers(self) -> None:
        self.check_files_and_pipes("fp")

    def test_live(self) -> None:
        self.check_files_and_pipes("live")

    def test_deferred(self) -> None:
        need_sampling("deferred")
        self.check_files_and_pipes("fp,defer")

    def test_without_chains(self) -> None:
        self.wick(*BY_ID, "--", self.program, 40)
        [event] = Recording(self.folder / "perf.data").events
        self.assertEqual(event.fields & (perfdata.ADDRESS_FIELDS | perfdata.BUILD_ID_FIELDS), Field.ID_IP)
        self.assertGreater(len(inside(read_samples(self), "heavy")), 20)

    def test_attaching(self) -> None:
        pid = self.begin(self.program).pid
        self.watch([pid], "--buildid-offset", "-g", "-p", pid)
        self.assert_named()
        self.assertLessEqual(Recording(self.folder / "perf.data").user_mappings(), {"[vsyscall]"})

    def test_stack_copies_are_refused(self) -> None:
        result = self.attempt(*BY_ID, "--call-graph", "dwarf", "--", "touch", "ran")
        self.assert_refused(result, "use --call-graph live")
        self.assertEqual(self.files(), [])

    def test_a_killed_recorder_leaves_the_names_of_its_binaries(self) -> None:
        pid = self.begin(self.program).pid
        recorder = self.start(PERFWICK, *BY_ID, "-N", "-p", pid)
        recorder.wait_for("press Ctrl-C")
        wait_until(lambda: len(Recording(self.folder / "perf.data").samples()) > 200, "samples are written")
        os.kill(recorder.pid, signal.SIGKILL)
        recorder.finish()
        result = self.attempt("script")
        self.assertIn("did not finish", result.err)
        self.assertRegex(result.out, rf" heavy\+0x\w+ \({re.escape(str(self.program))}\)")

    def test_as_an_ordinary_user(self) -> None:
        if os.geteuid() or not may_sample("user", NOBODY):
            self.skipTest("needs root, and another user who may sample")
        os.chown(self.folder, NOBODY, NOBODY)
        # The build folder may be closed to others.
        recorder = Path(shutil.copy(PERFWICK, self.folder))
        recorder.chmod(0o755)
        for method in ("live", "fp,defer" if may_sample("deferred", NOBODY) else "fp"):
            words: list[Word] = [*BY_ID, "--call-graph", method, "--", self.program, 40]
            self.call(recorder, *words, user=NOBODY, group=NOBODY, extra_groups=[])
            self.assert_named("-f")
            self.assertEqual(Recording(self.folder / "perf.data").user_mappings(), set())
