"""Whatever a recording or a binary calls things, no line is broken and no terminal is given orders."""

import io
import os
import re
import tarfile
from pathlib import Path

import jitdump
import perfdata
from harness import FIXTURES, PERFWICK, Case, Word
from perfdata import Entry, Event, Field
from perfdata_writer import Form, padded
from programs import build
from readelf import describe
from records import FieldWriter
from traces import Field as TraceField
from traces import Kernel, format_file

HOSTILE = "\x1b[2J\n\r\t\x07\x9b\u202e\u2028;|"
# The tab is in some of perf's own layouts. A byte that is no UTF-8 is a surrogate here.
CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\udc80-\udc9f]")
FIELDS = Field.IDENTIFIER | Field.TID | Field.TIME | Field.CPU | Field.PERIOD | Field.CGROUP
FIELDS |= perfdata.ADDRESS_FIELDS
BASE, JIT, BPF = 0x7F00_0000_0000, 0x5000_0000, 0xFFFF_FFFF_C000_0000
# A pid that no process can have, for the name of a perf map.
PID = 2**30 + os.getpid()

SHOW_ALL = [f"--show-{kind}-events" for kind in "task mmap switch namespace cgroup lost bpf".split()]
NAMES = ["--kallsyms", "kallsyms", "--symfs", "root"]
VIEWS: list[list[Word]] = [
    ["report", *NAMES, "--header", "-I"],
    ["report", *NAMES, "--sort", "comm,pid,dso,symbol,srcline,srcfile,cgroup,parent", "-g", "folded"],
    ["report", *NAMES, "--hierarchy", "--full-source-path", "--sort", "dso,srcline"],
    ["report", "--stats"],
    ["report", "--mmaps"],
    ["script", *NAMES, "--header", "-I", *SHOW_ALL, "-F", "+srcline,+cgroup"],
    ["script", *NAMES, "-D"],
    ["flame", *NAMES, "-o", "-"],
    ["evlist", "-v"],
    ["evlist", "-g"],
    ["buildid-list"],
    ["doctor", "-v", *NAMES, "perf.data"],
    ["inject", "--sample-buildids", "--embed-symbols", *NAMES[2:], "-i", "perf.data", "-o", "kept.data"],
    ["repair", "-i", "perf.data", "-o", "copy.data"],
    ["archive"],
]


def tamed(text: str) -> str:
    return re.sub("[^ -~]", lambda found: "?" * len(found[0].encode()), text)


def counted(out: FieldWriter, *texts: str) -> bytes:
    return b"".join(out.counted(text.encode()) for text in texts)


class Planter:
    """Gives each place a name of its own, so that a test can tell whether it was printed."""

    def __init__(self, text: str) -> None:
        self.text, self.places = text, set[str]()

    def __call__(self, place: str) -> str:
        self.places.add(place)
        return f"{place}{self.text}"

    def field(self, place: str, size: int = 0) -> bytes:
        return padded(self(place).encode() + b"\0").ljust(size, b"\0")

    def add_features(self, out: FieldWriter) -> None:
        one = out.pack("I", 1)
        for number, place in {3: "host", 4: "release", 5: "version", 6: "arch", 8: "cpu", 9: "id"}.items():
            out.features[number] = counted(out, self(f"a_{place}"))
        name = counted(out, self("an_event"))
        events = (out.attr(event) + one + name + out.words(*event.ids) for event in out.events)
        capabilities = one + counted(out, self("a_capability"), self("a_value"))
        listed = out.pack("i", -1) + bytes([7] * 20) + bytes(4) + self.field("/a_listed_path") + bytes(4)
        out.features |= {
            2: out.framed(67, perfdata.IN_USER, listed),
            7: one + one,
            11: out.pack("I", 2) + counted(out, "--", self("a_word")),
            12: out.pack("II", 2, 128) + b"".join(events),
            13: one + counted(out, self("a_socket")) + one + counted(out, self("a_core")),
            14: one + one + out.words(1, 1) + counted(out, self("a_node")),
            16: one + one + counted(out, self("a_pmu")),
            17: one + counted(out, self("a_group")) + out.pack("II", 0, 2),
            20: 6 * one + counted(out, self("a_cache"), self("a_size"), self("a_map")),
            28: capabilities,
            30: one + counted(out, self("a_kind"), self("a_list")),
            31: one + capabilities + counted(out, self("an_owner")),
            32: out.pack("5I", 17, 1, 0, 1, 0) + counted(out, *map(self, ("a_domain", "a_mask", "a_span"))),
        }

    def add_records(self, out: FieldWriter) -> None:
        out.name(PID, self("a_thread"))
        out.cgroup(5, self("a_cgroup"))
        out.values[Field.CGROUP] = 5
        out.map_kernel()
        out.map(PID, 0x1000, 0x1000, self("/an_absent_file"), b"\1" * 20)
        out.map(PID, JIT, 0x1000, "//anon")
        module = out.pack("iI3Q", -1, 0, BPF + 0x1000, 0x1000, 0) + self.field("/a_module")
        out.add(perfdata.MMAP, perfdata.IN_KERNEL, module, 0, 0)
        out.add(17, 0, out.pack("QIHH", BPF, 64, 1, 0) + self.field("a_program"), PID, 0)
        out.tool_record(72, out.pack("6IQQ", 1, 5, 1, 7, 7, 1, 0x400, 5) + self.field("an_error", 72))
        out.tool_record(73, out.words(1, PID) + self.text.encode()[:15].ljust(16, b"\0"))
        out.tool_record(78, out.words(0, 11) + self.field("a_unit"))
        out.tool_record(78, out.words(2, 11) + self.field("an_update"))
        entry = self.field("a_key", 64) + self.field("a_datum", 256)
        out.tool_record(84, self.field("a_title", 512) + out.words(1) + entry)

    def add_binary(self, out: FieldWriter, root: Path) -> int:
        """Returns an address in it. Its names are changed in place, so there is room for little."""
        binary, path = describe(build("shares.c")), self("/a_binary")
        short = self.text[0] + self.text[4] + ";"
        image = binary.path.read_bytes().replace(b"heavy\0", f"Fn{short}\0".encode())
        (root / path[1:]).write_bytes(image.replace(b"shares.c\0", f"Src{short}.c\0".encode()))
        self.places |= {"Fn", "Src"}
        out.map(PID, BASE, 0x10000, path, binary.build_id)
        return BASE + binary.within("heavy").value

    def plant(self, folder: Path) -> None:
        out = FieldWriter(Form(), Event(FIELDS), Event(FIELDS, ids=(12,)))
        (folder / "root/tmp").mkdir(parents=True)
        self.add_features(out)
        self.add_records(out)
        user = [Entry(address) for address in (self.add_binary(out, folder / "root"), JIT + 1, 0x1001)]
        kernel = [Entry(address) for address in (perfdata.KERNEL_TEXT + 1, BPF + 1, BPF + 0x1001)]
        for time, ip in enumerate(user + kernel, 1):
            out.sample(PID, time, ip, [perfdata.KERNEL, *kernel, perfdata.USER, *user], event=time % 2)
        (folder / "perf.data").write_bytes(bytes(out))
        # A list cannot hold the blanks that part its lines and columns.
        in_list = Planter(self.text[:4] + self.text[7:])
        (folder / f"root/tmp/perf-{PID}.map").write_text(f"{JIT:x} 100 {in_list('a_method')}\n")
        names = {0: "_text", 1: in_list("a_routine"), 0x100: "_etext"}
        lines = (f"{perfdata.KERNEL_TEXT + at:x} T {name}\n" for at, name in names.items())
        (folder / "kallsyms").write_text("".join(lines))
        self.places |= in_list.places


class Hostile(Case):
    def printed(self, *words: Word, within: str = ".") -> str:
        """Both outputs, whatever the status."""
        with open(self.folder / "errors", "w+b") as errors:
            result = self.start("env", "-C", within, PERFWICK, *words, stderr=errors).finish()
        text = (result.data + (self.folder / "errors").read_bytes()).decode(errors="surrogateescape")
        self.assertIn(result.status, (0, 1, 2), text)
        self.assertNotRegex(text, CONTROLS, words)
        return text

    def compare(self, *words: Word) -> str:
        """What is printed has the lines and columns that it has for the same names with question marks."""
        hostile, tame = (self.printed(*words, within=twin) for twin in ("evil", "tame"))
        tabs = [[line.count("\t") for line in text.split("\n")] for text in (hostile, tame)]
        self.assertEqual(*tabs, words)
        return hostile

    def twins(self) -> list[tuple[Path, str]]:
        pairs = [(self.folder / "evil", HOSTILE), (self.folder / "tame", tamed(HOSTILE))]
        for folder, _ in pairs:
            folder.mkdir()
        return pairs

    def plant(self) -> set[str]:
        for folder, text in self.twins():
            (planter := Planter(text)).plant(folder)
        return planter.places

    def test_every_place_in_every_view(self) -> None:
        places = self.plant()
        printed = "".join(self.compare(*words) for words in VIEWS)
        printed += self.compare("diff", *NAMES, "perf.data", "perf.data")
        self.assertEqual({place for place in places if f"{place}?" not in printed}, set())
        self.assertIn("Fn??;", self.compare("report", "-i", "kept.data"))

    def test_separators(self) -> None:
        self.plant()
        self.compare("flame", *NAMES, "--no-inline", "-o", "out.folded")
        for line in (self.folder / "evil/out.folded").read_text().splitlines():
            self.assertRegex(line, r"\A[^;]*a_thread[^;]*(;[^;]+){6} \d+\Z")
        report = ["report", "--no-children", "-g", "none", "--no-group"]
        for words in (report, ["diff", "perf.data", "perf.data"]):
            rows = self.compare(*words, *NAMES, "-t", "|", "--sort", "comm,dso,symbol").splitlines()
            self.assertEqual(len({row.count("|") for row in rows if "a_thread" in row}), 1, rows)
        chains = self.compare("report", *NAMES, "--no-children", "--no-inline", "-g", "folded").splitlines()
        self.assertEqual({line.count(";") for line in chains if re.match(r"[\d.]+% .*a_method", line)}, {5})

    def test_tracepoints(self) -> None:
        for folder, text in self.twins():
            kernel, literal = Kernel("<", 8), text[:4] + text[7:]
            print_format = f'"{literal} %s %c %s", REC->name, REC->name[0], REC->where'
            fields = [TraceField("char name[32]", "32s"), TraceField("const char * where", "Q")]
            formats = kernel.tracing_data([format_file(1, fields, print_format)], f'0x10 : "{literal}"\n')
            sample = (1, kernel.pack("32sQ", text.encode(), 16))
            (folder / "perf.data").write_bytes(kernel.recording([sample], formats))
        self.assertIn(tamed(HOSTILE), self.compare("script"))
        self.assertIn(tamed(HOSTILE), self.compare("report", "--sort", "trace"))
        # These show such a field as bytes.
        self.compare("report", "--sort", "name")
        self.compare("report", "--raw-trace", "--sort", "trace")

    def test_jitdumps(self) -> None:
        for folder, text in self.twins():
            dump, out = jitdump.Dump(pid=PID), FieldWriter(Form(), Event(FIELDS))
            dump.lines(1, JIT, (0, f"a_script{text}".encode(), 3))
            dump.load(1, JIT, f"a_method{text}")
            (folder / "tmp").mkdir()
            (folder / f"tmp/jit-{PID}.dump").write_bytes(dump.data)
            out.map(PID, 0x1000, 0x1000, f"/tmp/jit-{PID}.dump")
            out.map(PID, JIT, 0x1000, "//anon")
            out.sample(PID, 5, Entry(JIT), [perfdata.USER, Entry(JIT)])
            (folder / "perf.data").write_bytes(bytes(out))
        for words in (["script", "-F", "+srcline"], ["report", "--sort", "symbol,srcline"]):
            self.assertRegex(self.compare(*words, "--symfs", "."), r"(?s)a_method\?.*a_script\?")

    def test_counts(self) -> None:
        original = (FIXTURES / "counts-1/intervals.data").read_bytes()
        for folder, text in self.twins():
            short = (text[0] + text[4]).encode()
            planted = re.sub(rb"(task-cl|ms|fau|sle)..", lambda found: found[1] + short, original)
            (folder / "perf.data").write_bytes(planted)
        self.assertIn("task-cl??", self.compare("stat", "report"))
        self.compare("script", "--header")
        self.compare("script", "-D")

    def test_archives_and_the_store(self) -> None:
        binary = describe(build("shares.c"))
        image, identity = binary.path.read_bytes(), binary.build_id.hex()
        (self.folder / "outside").mkdir()
        for folder, text in self.twins():
            (folder / "store").mkdir()
            (folder / "store/door").symlink_to(self.folder / "outside")
            with tarfile.open(folder / "odd.tar.bz2", "w:bz2") as archive:
                for path in (text, "door", "../../outside", str(self.folder / "outside"), "long" * 3000):
                    for name in (f"{path}/{identity}/elf", f"{path}/{'ab' * 20}/elf"):
                        member = tarfile.TarInfo(name)
                        member.size = len(image)
                        archive.addfile(member, io.BytesIO(image))
        self.compare("--buildid-dir", "store", "archive", "--unpack", "odd.tar.bz2")
        self.assertIn(tamed(HOSTILE), self.compare("--buildid-dir", "store", "buildid-cache", "-lv"))
        self.assertEqual(list((self.folder / "outside").iterdir()), [])

    def test_the_name_of_the_recording(self) -> None:
        self.plant()
        (self.folder / "evil/perf.data").rename(self.folder / HOSTILE)
        for command, *words in VIEWS:
            naming = [HOSTILE] if command == "archive" else ["-i", HOSTILE]
            others = [word for word in words if word not in (*NAMES, "-i", "perf.data")]
            self.printed(command, *others, *naming)


class Traps(Case):
    """A path in a recording leads to something that has no end, or that blocks whoever opens it."""

    def lay(self, kind: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "fifo":
            os.mkfifo(path)
        elif kind == "device":
            path.symlink_to("/dev/zero")
        else:
            path.touch()
            os.truncate(path, 1 << 36)

    def test_views_go_on_without_names(self) -> None:
        for kind in ("fifo", "device", "huge"):
            folder = self.folder / kind
            for name in ("binary", f"tmp/perf-{PID}.map", f"tmp/jit-{PID}.dump", "module.ko"):
                self.lay(kind, folder / name)
            for name in ("kallsyms", "modules", "kcore"):
                self.lay(kind, folder / "recording/kcore_dir" / name)
            out = FieldWriter(Form(), Event(FIELDS))
            out.map_kernel()
            out.map(PID, 0x1000, 0x1000, "/binary", b"\1" * 20)
            out.map(PID, 0x2000, 0x1000, "/binary")
            out.map(PID, 0x3000, 0x1000, f"/tmp/jit-{PID}.dump")
            out.map(PID, JIT, 0x1000, "//anon")
            out.add(perfdata.MMAP, 1, out.pack("iI3Q", -1, 0, BPF, 0x1000, 0) + padded(b"/module.ko\0"), 0, 0)
            for time, address in enumerate((0x1000, 0x2000, JIT, perfdata.KERNEL_TEXT + 1, BPF), 1):
                out.sample(PID, time, Entry(address), [])
            (folder / "recording/data").write_bytes(bytes(out))
            for words in (["report"], ["script", "-F", "ip,sym,insn"], ["inject", "-b", "-o", "-"]):
                with self.subTest(kind=kind, command=words):
                    self.wick(*words, "--symfs", folder, "-i", folder / "recording")
