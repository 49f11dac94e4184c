"""Stacks of 32-bit x86 and arm processes, under kernels of either width."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from emulated import ARM_LR, ARM_PC, ARM_SP, Moment, step_through
from harness import Case, Word, common_folder, succeed, tool
from perfdata import SAMPLE_ID_ALL, Entry, Event, Field
from perfdata_writer import Form
from programs import FRAME_POINTERS, SOURCES, SamplingCase, build, need_32_bit_compiler, need_sampling
from readelf import describe
from records import FieldWriter
from samples import Sample, assert_path, read_samples

EM_386, EM_ARM, EM_X86_64, EM_AARCH64 = 3, 40, 62, 183
EXCLUDE_CALLCHAIN_USER = 1 << 22
ABI_32 = 1
X86_ORDER = (0, 3, 1, 2, 6, 7, 5, 4, 8)
# For each register that the kernel gives, the DWARF number of its value.
LAYOUTS: dict[int, Sequence[int | None]] = {
    EM_386: X86_ORDER,
    EM_X86_64: (*X86_ORDER, *[None] * 15),
    EM_ARM: range(16),
    EM_AARCH64: (*range(15), *[None] * 15, ARM_LR, ARM_SP, ARM_PC),
}


class StackWriter(FieldWriter):
    moment: Moment
    kernel: int

    def plain_field(self, field: Field, event: Event, tid: int, time: int, cpu: int) -> bytes:
        if field == Field.REGS_USER:
            own = self.moment.registers
            return self.words(ABI_32, *(0 if at is None else own[at] for at in LAYOUTS[self.kernel]))
        if field == Field.STACK_USER:
            stack = self.moment.stack + bytes(-len(self.moment.stack) % 8)
            return self.words(len(stack)) + stack + self.words(len(stack))
        return super().plain_field(field, event, tid, time, cpu)


def recording_of(program: Path, moments: list[Moment], kernel: int) -> bytes:
    fields = Field.IP | Field.TID | Field.TIME | Field.CALLCHAIN | Field.REGS_USER | Field.STACK_USER
    event = Event(fields, SAMPLE_ID_ALL | EXCLUDE_CALLCHAIN_USER, registers=2 ** len(LAYOUTS[kernel]) - 1)
    out, binary = StackWriter(Form(is_pipe=True), event), describe(program)
    out.kernel = kernel
    out.machine(kernel)
    out.map(1, binary.address_of(0), program.stat().st_size, str(program), binary.build_id)
    for time, out.moment in enumerate(moments, 1):
        out.sample(1, time, Entry(out.moment.truth[0]), [])
    return bytes(out)


class Stepped(Case):
    """Every instruction is a sample, and the truth comes from watching the calls."""

    def compile(self, compiler: str, flags: str) -> Path:
        program = Path(tempfile.mkdtemp(dir=self.folder)) / "winding"
        words = [tool(compiler), "-static", "-Wl,--build-id", *flags.split(), SOURCES / "winding.c"]
        succeed([*words, "-o", program], self.folder)
        return program

    def check(self, moments: list[Moment], *options: Word) -> None:
        samples = read_samples(self, *options)
        self.assertEqual(len(samples), len(moments))
        wrong = []
        for sample, moment in zip(samples, moments, strict=True):
            # The x86 C library's memcpy has a push that its CFI does not mention.
            if sample.functions == ["memcpy"]:
                continue
            found = [frame.address for frame in sample.frames][: len(moment.truth)]
            # A caller is shown by the last byte of its call.
            agrees = [true - address in (0, 1) for address, true in zip(found, moment.truth, strict=False)]
            if agrees != [True] * len(moment.truth) or sample.functions[-1] != "_start":
                wrong.append(f"{moment.truth} is given as {found}: {sample.functions}")
        self.assertEqual(len(wrong), 0, "\n".join(wrong[:20]))
        for path in (
            ("main", "with_fractions", "with_frame_of_any_size", "plain"),
            ("main", "qsort", "with_many_arguments", "plain"),
            ("main", "handler", "plain"),
        ):
            self.assertTrue(any(sample.passes_through(*path) for sample in samples), path)

    def check_build(self, compiler: str, flags: str, kernels: tuple[int, int]) -> None:
        program = self.compile(compiler, flags)
        moments = step_through(self, program, EM_ARM in kernels)
        self.assertGreater(len(moments), 300)
        for kernel in kernels:
            (self.folder / "pipe.data").write_bytes(recording_of(program, moments, kernel))
            self.check(moments, "-i", "pipe.data")
        # Embedded rules do without the binary.
        self.wick("inject", "--embed-symbols", "-i", "pipe.data", "-o", "embedded.data")
        program.unlink()
        self.check(moments, "-i", "embedded.data", "--buildid-dir", self.folder / "none")

    def check_arm(self, flags: str) -> None:
        self.check_build("arm-linux-gnueabihf-gcc", flags, (EM_ARM, EM_AARCH64))

    def test_thumb_with_exception_tables(self) -> None:
        self.check_arm("-O2 -mthumb -funwind-tables")

    def test_arm_with_exception_tables(self) -> None:
        self.check_arm("-O2 -marm -funwind-tables")

    def test_unoptimised_with_exception_tables(self) -> None:
        self.check_arm("-O0 -mthumb -funwind-tables")
        self.check_arm("-O0 -marm -funwind-tables")

    def test_arm_with_debug_frame(self) -> None:
        self.check_arm("-O2 -g")

    def test_without_any_tables(self) -> None:
        self.check_arm("-O2 -mthumb")
        self.check_arm("-O2 -marm")

    def test_x86(self) -> None:
        need_32_bit_compiler()
        self.check_build("cc", "-m32 -O2 -fno-pic", (EM_386, EM_X86_64))


class Running(SamplingCase):
    def setUp(self) -> None:
        need_32_bit_compiler()
        super().setUp()
        try:
            self.call(build("shares.c", "-m32"), 1)
        except OSError:
            self.skipTest("this kernel runs no 32-bit programs")

    def record(self, method: str, *command: Word, flags: tuple[str, ...] = ()) -> list[Sample]:
        program = build("stacks.c", "-m32", *flags)
        self.wick("record", "--call-graph", method, "-F", 999, "--", program, *command)
        return read_samples(self)

    def test_callback_and_signal(self) -> None:
        for method in ("live", "dwarf"):
            for scene, callee in (("callback", "compare"), ("signal", "handler")):
                samples = self.record(method, scene)
                assert_path(self, samples, "_start", "main", f"scene_{scene}", callee, "leaf")

    def test_system_calls_go_through_the_vdso(self) -> None:
        need_sampling("kernel")
        for method in ("live", "dwarf"):
            samples = [s for s in self.record(method, "kernel") if "__kernel_vsyscall" in s.functions]
            assert_path(self, samples, "_start", "main", "scene_kernel", "__kernel_vsyscall")

    def test_frame_pointers_go_on_where_the_copy_ends(self) -> None:
        samples = self.record("live,4096", "deep", 20, 1000, flags=FRAME_POINTERS)
        # The C library uses the frame pointer for other things.
        samples = [sample for sample in samples if sample.functions[0] == "leaf"]
        assert_path(self, samples, "scene_deep", *["descend"] * 20, "leaf")
