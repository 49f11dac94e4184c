"""What readelf says about a binary."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from harness import common_folder, succeed, tool
from perfdata import Entry

SEGMENT = re.compile(r"^ *LOAD +(\w+) (\w+) \w+ (\w+)", re.MULTILINE)
FUNCTION = re.compile(r"^ *\d+: (\w+) +(\w+) FUNC +\w+ +\w+ +\d+ (.+?)(?: \(\d+\))?$", re.MULTILINE)


class Binary(NamedTuple):
    path: Path
    build_id: bytes
    segments: list[tuple[int, int, int]]  # file offset, address and size
    functions: dict[str, range]  # of file offsets

    def address_of(self, offset: int) -> int:
        return next(offset - at + address for at, address, size in self.segments if 0 <= offset - at < size)

    def function_at(self, offset: int) -> str:
        return next((name for name, offsets in self.functions.items() if offset in offsets), "")

    def within(self, function: str) -> Entry:
        return Entry(self.functions[function][2], self.build_id)


@functools.cache
def describe(path: Path) -> Binary:
    text = succeed([tool("readelf"), "-Whlsn", path], common_folder()).out
    segments = [(int(at, 16), int(address, 16), int(size, 16)) for at, address, size in SEGMENT.findall(text)]
    functions = {}
    mask = ~1 if re.search(r"Machine: +ARM", text) else ~0  # the lowest bit selects the instruction set
    for value, length, name in FUNCTION.findall(text):
        for at, address, size in segments:
            if 0 <= (start := (int(value, 16) & mask) - address) < size:
                functions[name] = range(at + start, at + start + int(length, 0))
    build_id = re.search(r"Build ID: (\w+)", text)
    return Binary(path, bytes.fromhex(build_id[1] if build_id else ""), segments, functions)
