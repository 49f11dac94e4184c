"""`record --kcore`, on a stand-in kernel with a made-up /proc."""

import random
import re
import struct

from harness import old_perf
from tracing import FIRST_TSC, PAGE, TEXT_POKE, TracingCase, readers

TEXT, MODULES = 0xFFFFFFFF81000000, 0xFFFFFFFFA0000000
FIRST, SECOND, MADE = MODULES + 0x2000, MODULES + 0x800000, MODULES + 0x400000
KALLSYMS = f"""0000000000000000 A fixed_percpu_data
{TEXT:x} T _text
{TEXT:x} T _stext
{TEXT + 0x100:x} T enter
{TEXT + 0x2010:x} T _etext
{TEXT + 0x200000:x} D secret
{FIRST:x} t leave\t[first]
{SECOND:x} t other\t[second]
{MADE:x} t bpf_prog_0\t[bpf]
"""
LIST = f"second 4096 0 - Live {SECOND:#x}\nfirst 8192 0 - Live {FIRST:#x}\n"
# Two nops and a jump through a register.
CODE = b"\x90\x90\xff\xe0"
GUEST = "--kcore -a -e dummy --switch-events --sample-identifier --buildid-all --synth=no".split()


def segments(core: bytes) -> dict[int, bytes]:
    (at,), (count,) = struct.unpack_from("<Q", core, 32), struct.unpack_from("<H", core, 56)
    headers = [struct.unpack_from("<IIQQQQQQ", core, at + 56 * i) for i in range(count)]
    return {address: core[offset : offset + size] for _, _, offset, address, _, size, _, _ in headers}


class Kcore(TracingCase):
    def setUp(self) -> None:
        super().setUp()
        self.proc = self.kernel.folder / "proc"
        self.proc.mkdir()
        (self.proc / "kallsyms").write_text(KALLSYMS)
        (self.proc / "modules").write_text(LIST)
        noise = random.Random(1)
        self.memory = {MODULES: noise.randbytes(0x804000), 1 << 63: b"x", TEXT: noise.randbytes(0x201000)}
        for start, offset in (TEXT, 0x100), (MODULES, FIRST - MODULES):
            self.memory[start] = self.memory[start][:offset] + CODE + self.memory[start][offset + len(CODE) :]
        head = b"\x7fELF\2\1\1".ljust(16, b"\0")
        head += struct.pack("<HHIQQQIHHH6x", 4, 62, 1, 0, 64, 0, 0, 64, 56, 3)
        offset = PAGE
        for start, data in self.memory.items():
            head += struct.pack("<IIQQQQQQ", 1, 7, offset, start, 0, len(data), len(data), PAGE)
            offset += len(data)
        (self.proc / "kcore").write_bytes(head.ljust(PAGE, b"\0") + b"".join(self.memory.values()))

    def tree(self) -> list[str]:
        paths = (str(path.relative_to(self.folder)) for path in self.folder.glob("perf.data*/**/*"))
        return sorted({*paths, *self.files()} - {"kernel"})

    def test_only_the_code_is_copied(self) -> None:
        self.assertEqual(self.record(*GUEST).status, 0)
        folder = self.folder / "perf.data"
        self.assertEqual((folder / "kcore_dir/kallsyms").read_text(), KALLSYMS)
        self.assertEqual((folder / "kcore_dir/modules").read_text(), LIST)
        copied = segments((folder / "kcore_dir/kcore").read_bytes())
        sizes = {TEXT: 0x3000, FIRST: 0x10000, MADE: 0x10000, SECOND: 0x4000}
        self.assertEqual({start: len(data) for start, data in copied.items()}, sizes)
        for start, data in copied.items():
            base = MODULES if start >= MODULES else TEXT
            self.assertTrue(self.memory[base][start - base :].startswith(data))
        self.assertEqual({path.stat().st_mode & 0o77 for path in (folder, *folder.rglob("*"))}, {0})

    def test_a_guest_s_recording_has_what_its_host_needs(self) -> None:
        self.record(*GUEST)
        text = self.call(old_perf(), "report", "-D").out
        names = re.findall(r"PERF_RECORD_(TIME_CONV|ID_INDEX|AUXTRACE\w*|FINISHED_INIT)", text)
        self.assertEqual(names, ["TIME_CONV", "ID_INDEX", "FINISHED_INIT"])
        events = self.kernel.events().values()
        self.assertEqual([event.cpu for event in events if event.ring and event.flags & TEXT_POKE], [0, 1])

    def test_a_trace_of_the_kernel_decodes(self) -> None:
        ring = self.begin("--kcore", "-e", "intel_pt//k")[0]
        ring.start_work()
        start = b"\x02\x82" * 8 + b"\x19" + FIRST_TSC.to_bytes(7, "little") + b"\x02\x23\x99\x01"
        ring.trace(start + struct.pack("<BQBQB", 0xD1, TEXT + 0x100, 0xCD, FIRST, 1))
        self.assertNotIn("--kcore", self.end().err)
        functions = (TEXT + 0x100, "enter"), (FIRST, "leave")
        expected = [f"{at + i:x} {name}" for at, name in functions for i in range(3)]
        for reader in readers():
            text = self.call(reader, "script", "--itrace=i1ie", "-F", "ip,sym").out
            self.assertEqual([line.strip() for line in text.splitlines()], expected, reader)

    def test_files_and_folders_replace_each_other(self) -> None:
        def folder(name: str) -> list[str]:
            inside = ["", "/data", *(f"/kcore_dir{part}" for part in ("", "/kallsyms", "/kcore", "/modules"))]
            return [name + part for part in inside]

        earlier: list[str] = []
        for copies in False, True, True, True, False, False, True:
            self.assertEqual(self.record("-e", "cs:u", *(["--kcore"] if copies else [])).status, 0)
            latest = folder("perf.data") if copies else ["perf.data"]
            self.assertEqual(self.tree(), sorted(latest + earlier))
            earlier = [name.replace("perf.data", "perf.data.old") for name in latest]

    def test_with_embedded_symbols(self) -> None:
        result = self.record("-e", "cs:u", "--kcore", "--embed-symbols")
        self.assertEqual(result.status, 0, result.err)
        self.assertIn("cs:u", self.call(old_perf(), "evlist").out)

    def test_a_dated_name(self) -> None:
        self.assertEqual(self.record("-e", "cs:u", "--kcore", "--timestamp-filename").status, 0)
        self.assertRegex(" ".join(self.tree()), r"^(perf.data.\d{16}) \1/data \1/kcore_dir ")

    def test_a_failure_leaves_the_earlier_recording_alone(self) -> None:
        self.record(*GUEST)
        before = self.tree(), (self.folder / "perf.data/data").read_bytes()
        self.assert_refused(self.attempt("record", *GUEST, "--", "absent", env=self.kernel.env), "absent")
        core = (self.proc / "kcore").read_bytes()
        for name, contents, cause in (
            ("kcore", core[: 2 * PAGE], "ends too early"),
            ("kcore", b"text", "not the core"),
            ("kallsyms", re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS).encode(), "kptr_restrict"),
        ):
            (self.proc / "kcore").write_bytes(core)
            (self.proc / name).write_bytes(contents)
            self.assert_refused(self.record(*GUEST), f"cannot copy the kernel for --kcore: .*{cause}")
        self.assertEqual((self.tree(), (self.folder / "perf.data/data").read_bytes()), before)

    def test_other_folders_are_never_displaced(self) -> None:
        self.record(*GUEST)
        (self.folder / "perf.data/notes").touch()
        for words in GUEST, ["-e", "cs:u"]:
            self.assert_refused(self.record(*words), "holds notes")
        for words in ["-o", "kernel"], ["-o", "-"], ["--switch-output"]:
            self.assert_refused(self.record(*GUEST, *words), "--kcore")
