"""Where annotate takes the code from, and that it shows none that is not proven to have run."""

import os
import shutil

import naming
import perfdata
import readelf
from harness import tool
from jitdump import CODE, PID, Dump, GeneratedCase
from listings import ListingCase, parse
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer, id_slot, padded
from programs import SamplingCase, build

KERNEL = """
__attribute__((noinline)) int helper(int n) { return n * 7; }
int work(int n)
{
	return helper(n) + 1;
}
"""


class Binaries(SamplingCase, ListingCase):
    def test_a_rebuilt_binary_is_refused_unless_the_store_has_the_old_one(self) -> None:
        shutil.copy(build("arithmetic.c"), self.folder / "app")
        self.wick("record", "-e", "cpu-clock:u", "--", "./app")
        before = self.annotate("churn")
        shutil.copy(build("arithmetic.c", "-O1"), self.folder / "app")
        self.assertEqual(self.annotate("churn"), before)
        self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "kept.data")
        shutil.rmtree(self.folder / ".debug")
        self.assert_refused(
            self.attempt("annotate", "-i", "kept.data", "churn"), "cannot annotate churn in .*app: .*build"
        )

    def test_the_vdso(self) -> None:
        self.wick("record", "-e", "cpu-clock:u", "--", build("arithmetic.c"))
        listings = self.annotate("-d", "[vdso]", "-n")
        (image,) = self.folder.glob(".debug/[[]vdso]/*/vdso")
        dump = self.call(tool("objdump"), "-d", image).out
        for listing in listings:
            for address in listing.instructions:
                self.assertIn(f" {address:x}:\t", dump)
        counted = sum(int(figures[0]) for one in listings for figures in one.figures.values())
        self.assertEqual(counted, self.wick("script", "-F", "ip,dso").out.count("[vdso]"))


class Stripped(ListingCase):
    def test_the_unwind_table_delimits_functions(self) -> None:
        shutil.copy(build("arithmetic.c"), self.folder / "app")
        self.sample_everywhere(self.folder / "app", ["churn"])
        (named,) = self.annotate()
        self.call(tool("strip"), "app")
        (nameless,) = self.annotate()
        self.assertEqual(nameless.figures, named.figures)
        self.assertIn(nameless.name, self.wick("report").out)
        self.assertEqual(self.annotate(nameless.name), [nameless])


class Kernel(ListingCase):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "kernel.c").write_text(KERNEL)
        self.vmlinux = self.link("vmlinux", perfdata.KERNEL_TEXT, "ab")
        # It ran elsewhere than it was linked.
        self.base = perfdata.KERNEL_TEXT + 0x200000
        start = self.vmlinux.functions["helper"][0]
        self.work = self.base + self.vmlinux.functions["work"][0] - start
        names = {"_text": self.base, "helper": self.base, "work": self.work}
        names["_etext"] = self.work + len(self.vmlinux.functions["work"])
        (self.folder / "kallsyms").write_text("".join(f"{at:x} T {name}\n" for name, at in names.items()))
        out = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME))
        body = out.pack("iI3Q", -1, 0, self.base, 0x1000, self.base) + id_slot(self.vmlinux.build_id)
        body += out.pack("II", 5, 2) + padded(b"[kernel.kallsyms]_text\0")
        out.add(perfdata.MMAP2, perfdata.IN_KERNEL | perfdata.HAS_BUILD_ID, body, 0, 0)
        out.sample(1, 1, Entry(self.work), [])
        (self.folder / "perf.data").write_bytes(bytes(out))
        self.out = out

    def link(self, name: str, address: int, identity: str, *more: str) -> readelf.Binary:
        flags = f"-O1 -g -nostdlib -static -Wl,-e,work,-Ttext={address:#x},--defsym=_text=helper"
        self.call(
            tool("cc"), *flags.split(), *more, f"-Wl,--build-id=0x{identity * 20}", "kernel.c", "-o", name
        )
        return naming.describe(self.folder / name)

    def assert_shown(self, text: str) -> None:
        (listing,) = parse(text)
        self.assertEqual(listing.figures[self.work], ["100.00"])
        self.assertRegex(
            "\n".join(listing.instructions.values()), rf"(?:call|bl) +{self.base:x} <(helper|_text)>"
        )

    def test_vmlinux_must_have_the_build_id(self) -> None:
        words = ("annotate", "--kallsyms", "kallsyms")
        self.assert_refused(self.attempt(*words), "no copy of the kernel's code.*--kcore.*vmlinux")
        self.link("other", perfdata.KERNEL_TEXT, "cd")
        self.assert_refused(self.attempt(*words, "-k", "other"), "other is not the kernel that ran")
        for way in (("-k", "vmlinux"), ("--symbol-path", ".")):
            result = self.wick(*words, *way)
            self.assert_shown(result.out)
            self.assertIn("return helper(n) + 1;", result.out)
            self.assertIn("are from vmlinux, and it patches some", result.err)

    def test_the_recordings_own_copy(self) -> None:
        (self.folder / "run/kcore_dir").mkdir(parents=True)
        self.link("run/kcore_dir/kcore", self.base, "ef")
        shutil.move(self.folder / "perf.data", self.folder / "run/data")
        shutil.move(self.folder / "kallsyms", self.folder / "run/kcore_dir")
        for words, has_lines in (((), False), (("-k", "vmlinux"), True)):
            result = self.wick("annotate", "-i", "run", *words)
            self.assert_shown(result.out)
            self.assertEqual((result.err, "return helper(n)" in result.out), ("", has_lines))

    def test_a_module_that_calls_the_kernel(self) -> None:
        folder, self.work = self.folder / "run/kcore_dir", 0xFFFF_FFFF_C000_0000
        folder.mkdir(parents=True)
        (self.folder / "kernel.c").write_text(
            KERNEL.replace("int work", '__attribute__((section("own"))) int work')
        )
        self.link(str(folder / "kcore"), self.base, "ef", f"-Wl,--section-start=own={self.work:#x}")
        (folder / "kallsyms").write_text(f"{self.base:x} T _text\n{self.work:x} t work\t[nat]\n")
        (folder / "modules").write_text(f"nat 4096 0 - Live {self.work:#x}\n")
        self.out.records.pop()
        place = self.out.pack("iI3Q", -1, 0, self.work, 0x1000, 0)
        self.out.add(perfdata.MMAP, perfdata.IN_KERNEL, place + padded(b"/nat.ko\0"), 0, 0)
        self.out.sample(1, 1, Entry(self.work), [])
        (self.folder / "run/data").write_bytes(bytes(self.out))
        self.assert_shown(self.wick("annotate", "-i", "run", "-d", "[nat]").out)


class Generated(GeneratedCase, ListingCase):
    def load(self, dump: Dump, time: int, start: int, name: str, code: bytes) -> int:
        index = dump.load(time, start, name, len(code))
        dump.data[-len(code) :] = code
        return index

    def test_each_load_has_its_own_bytes(self) -> None:
        dump = Dump()
        self.load(dump, 2, CODE + 0x40, "callee", b"\xc3")
        dump.lines(3, CODE, (0, os.fsencode(self.put("app.js", b"first\nsecond\n")), 2))
        self.load(dump, 3, CODE, "hot", b"\xe8\x3b\0\0\0\xeb\xf9")
        self.load(dump, 100, CODE, "hot", b"\x50\xc3")
        self.put(f"jit-{PID}.dump", dump.data)
        self.save(self.begin(), [(50, 5), (200, 1)])
        later, earlier = self.annotate("--symfs", ".", "hot")
        self.assertEqual(later.instructions, {CODE: "push   %rax", CODE + 1: "ret"})
        self.assertEqual(
            earlier.instructions, {CODE: "call   70000040 <callee>", CODE + 5: "jmp    70000000 <hot>"}
        )
        self.assertEqual((earlier.figures[CODE + 5], earlier.lines[-1]), (["100.00"], (2, "second")))

    def test_moved_code(self) -> None:
        dump = Dump()
        dump.move(5, self.load(dump, 2, CODE, "hot", b"\x50\xc3"), CODE, CODE + 0x100, 2)
        self.put(f"jit-{PID}.dump", dump.data)
        self.save(self.begin(), [(50, 0x100)])
        result = self.wick("annotate", "--symfs", ".")
        self.assertEqual(
            parse(result.out)[0].instructions, {CODE + 0x100: "push   %rax", CODE + 0x101: "ret"}
        )
        self.assertIn("the runtime has moved code", result.err)

    def test_a_perf_map_has_no_code(self) -> None:
        self.put(f"perf-{PID}.map", f"{CODE:x} 40 py::hot:/a.py\n".encode())
        self.save(self.begin(has_dump=False), [(50, 0)])
        for name in ([], ["hot"]):
            self.assert_refused(self.attempt("annotate", "--symfs", ".", *name), "a perf map holds no instructions")


class Runtime(SamplingCase, ListingCase):
    def test_the_dump_must_be_of_the_same_run(self) -> None:
        if os.uname().machine != "x86_64":
            self.skipTest("the toy runtime makes x86-64 code")
        words = ("record", "-e", "cpu-clock:u", "--", build("toy_jit.c"), "dump")
        self.wick(*words)
        (path,) = self.folder.glob("jit-*.dump")
        listing = self.annotate("four")[0]
        self.assertRegex("\n".join(listing.instructions.values()), rf"jne +\w+ <{listing.name}")
        path.unlink()
        self.assertRegex(self.attempt("annotate", listing.name).err, "were only in .*dump, which is gone")
        self.wick("record", "-o", "other.data", *words[1:])
        next(self.folder.glob("jit-*.dump")).rename(path)
        result = self.attempt("annotate", listing.name)
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn("may be from another run", result.err)
