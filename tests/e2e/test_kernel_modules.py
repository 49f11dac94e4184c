"""Names in kernel modules, from made-up lists and from object files that stand in for a .ko."""

import gzip
import lzma
from collections.abc import Sequence

import perfdata
from harness import Case, Word, tool
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer, id_slot, padded
from samples import read_samples

BASE = 0xFFFF_FFFF_C010_0000
ID = bytes(range(1, 21))
# The loader drops the first section, and aligns the third.
SOURCE = """
.macro function name, size
.type \\name, %function
\\name: .zero \\size
.size \\name, \\size
.endm
.section .init.text, "ax"
function setup, 0x300
.text
function first, 0x20
function second, 0x14
.section .text.unlikely, "ax"
.balign 0x40
function cold, 0x10
.data
.zero 0x100
"""
OFFSETS, NAMES = (0x1F, 0x20, 0x38, 0x44), ["first", "second", "[unknown]", "cold"]


class ModuleCase(Case):
    def record(self, modules: Sequence[tuple[str, int, int, bytes]], addresses: Sequence[int]) -> None:
        writer = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME | Field.PERIOD))
        writer.map_kernel()
        for path, start, size, build_id in modules:
            body = writer.pack("iI3Q", -1, 0, start, size, 0) + id_slot(build_id) + writer.pack("II", 5, 2)
            misc = perfdata.IN_KERNEL | perfdata.HAS_BUILD_ID * bool(build_id)
            writer.add(perfdata.MMAP2, misc, body + padded(path.encode() + b"\0"), 0, 0)
        for time, address in enumerate(addresses, 1):
            writer.sample(7, time, Entry(address), [])
        (self.folder / "perf.data").write_bytes(bytes(writer))

    def list_symbols(self, *symbols: tuple[int, str]) -> None:
        lines = [f"{perfdata.KERNEL_TEXT:x} T _text", *(f"{at:x} {text}" for at, text in symbols), ""]
        (self.folder / "kallsyms").write_text("\n".join(lines))

    def names(self, *options: Word) -> list[str]:
        return [sample.functions[0] for sample in read_samples(self, "--kallsyms", "kallsyms", *options)]


class Lists(ModuleCase):
    def test_a_module_that_has_moved_by_any_page_gets_no_wrong_name(self) -> None:
        self.record([("[nf_nat]", BASE, 0x4000, b"")], [BASE + 0x1010])
        for shift in (0, -0x1000, 0x1000):
            self.list_symbols(*((BASE + shift + 0x1000 * i, f"t f{i}\t[nf_nat]") for i in range(3)))
            self.assertEqual(self.names(), ["[unknown]" if shift else "f1"])
        self.assertRegex(self.wick("script", "--kallsyms", "kallsyms").err, r"\[nf_nat\]: .*loaded elsewhere")

    def test_sizes_that_count_data_elsewhere_hide_no_neighbour(self) -> None:
        modules = [("[high]", BASE + 0x1000, 0x2000, b""), ("[low]", BASE, 0x9000, b"")]
        data = (BASE - 0x8000, "d data\t[low]")
        self.list_symbols(data, (BASE, "t a\t[low]"), (BASE + 0x1000, "t b\t[high]"))
        for order in (modules, modules[::-1]):
            self.record(order, [BASE + 8, BASE + 0x1008])
            self.assertEqual(self.names(), ["a", "b"])


class Files(ModuleCase):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "module.s").write_text(SOURCE)
        self.call(tool("as"), "module.s", "-o", "module.o")
        self.list_symbols()
        self.installed = self.folder / "root/lib/modules/1.0/kernel"
        self.installed.mkdir(parents=True)

    def link(self, build_id: bytes) -> bytes:
        self.call(tool("ld"), "-r", f"--build-id=0x{build_id.hex()}", "module.o", "-o", "module.ko")
        return (self.folder / "module.ko").read_bytes()

    def test_an_installed_file_however_it_is_packed(self) -> None:
        plain = self.link(ID)
        packed = {"": plain, ".xz": lzma.compress(plain), ".gz": gzip.compress(plain)}
        packed[".zst"] = self.call(tool("zstd"), "-c", "module.ko").data
        for suffix, data in packed.items():
            name = f"nf-nat.ko{suffix}"
            (self.installed / name).write_bytes(data)
            listed = f"kernel/x.ko: kernel/{name}\nkernel/{name}:\n"
            (self.installed.parent / "modules.dep").write_text(listed)
            for path in ("[nf_nat]", f"/lib/modules/1.0/kernel/{name}"):
                self.record([(path, BASE, 0x1000, ID)], [BASE + offset for offset in OFFSETS])
                self.assertEqual(self.names("--symfs", "root"), NAMES)
            (self.installed / name).unlink()

    def test_only_the_build_that_ran_and_its_debug_file_serve(self) -> None:
        path = "/lib/modules/1.0/kernel/m.ko"
        self.record([(path, BASE, 0x1000, ID)], [BASE + offset for offset in OFFSETS])
        (self.installed / "m.ko").write_bytes(self.link(ID[::-1]))
        self.assertEqual(set(self.names("--symfs", "root")), {"[unknown]"})
        self.link(ID)
        (self.folder / "debug").mkdir()
        self.call(tool("objcopy"), "--only-keep-debug", "module.ko", "debug/m.ko.debug")
        self.assertEqual(self.names("--symbol-path", "debug"), NAMES)
        self.wick("inject", "--embed-symbols", "--symbol-path", "debug", "-i", "perf.data", "-o", "kept.data")
        self.assertEqual([sample.functions[0] for sample in read_samples(self, "-i", "kept.data")], NAMES)
