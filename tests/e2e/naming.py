"""Asks perfwick and llvm-symbolizer what is at given places of a binary, which need not run."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import perfdata
import readelf
from harness import Case, Word, tool
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer
from programs import SOURCES, need_32_bit_compiler

PIECES = SOURCES / "pieces"
BASE = 0x10000000
NO_LINE = "?"
OWN_FUNCTIONS = re.compile(r"(main|gather|give_up|\w+_hidden|hidden_caller)\b")
LINKERS = ("bfd", "gold", "lld", "mold")
ARM = "arm-linux-gnueabihf-gcc"

# Commands for run_all.
SPLIT_OFF = "objcopy --only-keep-debug pieces names; objcopy -S --add-gnu-debuglink=names pieces"
SHARE = "cp pieces copy; dwz {} -m common pieces copy"

Chain = list[tuple[str, str]]  # functions and lines, innermost first


class Answers(NamedTuple):
    chains: list[Chain]
    notices: str


def describe(path: Path) -> readelf.Binary:
    """As the file is now."""
    return readelf.describe.__wrapped__(path)


def own_offsets(binary: readelf.Binary) -> list[int]:
    names = sorted(name for name in binary.functions if OWN_FUNCTIONS.match(name))
    return [offset for name in names for offset in binary.functions[name]]


def write_recording(path: Path, binary: readelf.Binary, offsets: Sequence[int], tid: int = 1) -> None:
    """One sample at each offset, all of one weight."""
    out = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME | Field.CALLCHAIN))
    out.name(tid, "pieces")
    out.map(tid, BASE * tid, BASE, str(binary.path), binary.build_id)
    for time, offset in enumerate(offsets, 1):
        out.sample(tid, time, Entry(BASE * tid + offset), [perfdata.USER, Entry(BASE * tid + offset)])
    path.write_bytes(bytes(out))


def without_line_zero(line: str) -> str:
    """Tools disagree on whether code that has no line has a file."""
    return line if re.search(r".:[1-9]\d*$", line) else NO_LINE


class NamingCase(Case):
    def build(self, flags: str = "", name: str = "pieces", compiler: str = "gcc") -> Path:
        """Flags for the linker alone start with -Wl, -fuse-ld, -static, -shared, -rdynamic or -no-pie."""
        words = ["-O2", "-g", "-Wl,--build-id", *flags.split()]
        if "-m32" in words:
            need_32_bit_compiler()
        compiling = [w for w in words if not re.match("-(Wl,|fuse-ld|static|shared|rdynamic|no-pie)", w)]
        objects = [f"{name}-{unit}.o" for unit in ("first", "second")]
        for unit, output in zip(("first", "second"), objects):
            self.call(tool(compiler), *compiling, "-c", PIECES / f"{unit}.c", "-o", output)
        for linker in re.findall(r"-fuse-ld=(\w+)", flags):
            tool(f"ld.{linker}")
        self.call(compiler, *words, *objects, "-o", name)
        return self.folder / name

    def ask(self, binary: readelf.Binary, offsets: Sequence[int], *options: Word, **more: object) -> Answers:
        write_recording(self.folder / "perf.data", binary, offsets)
        return self.read(*options, *(() if binary.build_id else ("--symfs", "/")), **more)

    def read(self, *options: Word, **more: object) -> Answers:
        fields = ("-F", "ip,sym,srcline", "--full-source-path", "--no-demangle", "--max-stack", 2000)
        result = self.wick("script", *fields, *options, **more)
        frame = re.compile(r"^\t *[0-9a-f]+ (.*?)(?: \(inlined\))?$(?:\n  (\S+))?", re.MULTILINE)
        samples = [frame.findall(text) for text in result.out.split("\n\n") if text.strip()]
        chains = [[(name, without_line_zero(line)) for name, line in sample] for sample in samples]
        # The made-up chains have no callers.
        return Answers(chains, re.sub(r".*of the stacks miss callers.*\n", "", result.err))

    def judge(self, binary: readelf.Binary, offsets: Sequence[int]) -> list[Chain]:
        with open(self.folder / "addresses", "w+", encoding="ascii") as addresses:
            addresses.writelines(f"{binary.address_of(offset):#x}\n" for offset in offsets)
            addresses.seek(0)
            words = ("--output-style=JSON", "--no-demangle", f"--obj={binary.path}")
            text = self.call(tool("llvm-symbolizer"), *words, stdin=addresses).out
        return [
            [
                (frame["FunctionName"], without_line_zero(f"{frame['FileName']}:{frame['Line']}"))
                for frame in json.loads(line)["Symbol"]
            ]
            for line in text.splitlines()
        ]

    def run_all(self, commands: str) -> None:
        for command in filter(None, commands.split("; ")):
            name, *words = command.split()
            self.call(tool(name), *words)

    def assert_agree(
        self, binary: readelf.Binary, offsets: list[int], ours: Answers, theirs: list[Chain]
    ) -> None:
        """Of several names for one function, each tool has its own choice."""
        self.assertEqual(ours.notices, "")
        self.assertEqual(len(ours.chains), len(theirs))
        for offset, found, wanted in zip(offsets, ours.chains, theirs):
            self.assertIn(offset, binary.functions.get(found[-1][0], ()), found)
            self.assertEqual(found, [*wanted[:-1], (found[-1][0], wanted[-1][1])], hex(offset))
        self.assertGreater(max(map(len, ours.chains)), 1)
