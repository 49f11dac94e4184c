"""Writes jitdumps from the description of the format alone, and recordings that go with them."""

import struct
from collections.abc import Sequence
from pathlib import Path

import perfdata
from harness import Case, Word
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer
from samples import read_samples

LOAD, MOVE, LINES, CLOSE, UNWINDING = range(5)
USE_CLOCKID, MONOTONIC = 1 << 25, 1
CODE, PID = 0x7000_0000, 77
SECOND = 10**9


class Dump:
    def __init__(self, order: str = "<", pid: int = PID, flags: int = 0, padding: int = 0) -> None:
        self.order, self.pid, self.count = order, pid, 0
        self.data = bytearray(self.pack("6I2Q", 0x4A695444, 1, 40, 62, padding, pid, 5, flags))

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.order + layout, *values)

    def add(self, kind: int, time: int, body: bytes) -> None:
        self.data += self.pack("IIQ", kind, 16 + len(body), time) + body

    def load(self, time: int, start: int, name: str, size: int = 0x40, pid: int = 0) -> int:
        """Returns the index of the code."""
        self.count += 1
        fields = self.pack("II4Q", pid or self.pid, self.pid, start, start, size, self.count)
        self.add(LOAD, time, fields + name.encode() + b"\0" + b"\x90" * size)
        return self.count

    def move(self, time: int, index: int, old: int, new: int, size: int = 0x40) -> None:
        self.add(MOVE, time, self.pack("II5Q", self.pid, self.pid, new, old, new, size, index))

    def lines(self, time: int, start: int, *entries: tuple[int, bytes, int | tuple[int, int]]) -> None:
        """An entry's last field is its line, or its line and column."""
        body = b""
        for at, file, place in entries:
            body += self.pack("QII", start + at, *(place if isinstance(place, tuple) else (place, 0))) + file + b"\0"
        self.add(LINES, time, self.pack("QQ", start, len(entries)) + body)


class ClockWriter(Writer):
    def attr(self, event: Event) -> bytes:
        plain = super().attr(event)
        return plain[:92] + self.pack("I", MONOTONIC * bool(event.flags & USE_CLOCKID)) + plain[96:]


class GeneratedCase(Case):
    """The runtime's files lie in the test's folder, which stands for the root."""

    def begin(self, is_monotonic: bool = True, has_dump: bool = True, form: Form = Form()) -> Writer:
        fields = Field.IP | Field.TID | Field.TIME | Field.PERIOD | Field.CALLCHAIN
        writer = ClockWriter(form, Event(fields, perfdata.SAMPLE_ID_ALL | USE_CLOCKID * is_monotonic))
        self.run_program(writer, PID, 1, has_dump)
        return writer

    def run_program(self, writer: Writer, pid: int, time: int, has_dump: bool = False) -> None:
        writer.name(pid, "runtime", time, perfdata.BY_EXEC)
        if has_dump:
            writer.map(pid, 0x1000, 0x1000, f"/tmp/jit-{pid}.dump", time=time)
        writer.map(pid, CODE, 1 << 28, "//anon", time=time)

    def fork(self, writer: Writer, child: int, time: int) -> None:
        writer.add(7, 0, writer.pack("4IQ", child, PID, child, PID, time), PID, time)

    def put(self, name: str, data: bytes | bytearray) -> Path:
        path = self.folder / "tmp" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
        return path

    def save(self, writer: Writer, samples: Sequence[tuple[int, ...]]) -> None:
        """A sample is a time, an offset in the code, and perhaps a pid."""
        for time, offset, *pid in samples:
            address = Entry(CODE + offset)
            writer.sample(pid[0] if pid else PID, time, address, [perfdata.USER, address])
        (self.folder / "perf.data").write_bytes(bytes(writer))

    def names(self, *options: Word) -> list[str]:
        found = [sample.functions[0] for sample in read_samples(self, "--symfs", self.folder, *options)]
        return [name.replace("[unknown]", "?") for name in found]

    def notices(self, *options: Word) -> str:
        return self.wick("script", "--symfs", self.folder, *options).err
