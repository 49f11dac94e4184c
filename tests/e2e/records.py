"""Writes the records and sample fields that the machines of the tests seldom or never produce."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import perfdata
from perfdata import Event, Field
from perfdata_writer import Form, Writer, padded

SWITCH_OUT, PREEMPTED = 1 << 13, 1 << 14


class Branch(NamedTuple):
    source: int
    target: int
    # The kernel's bit fields, in its order.
    mispredicted: int = 0
    predicted: int = 0
    in_transaction: int = 0
    abort: int = 0
    cycles: int = 0
    kind: int = 0
    speculation: int = 0
    new_kind: int = 0

    def flags(self, order: str) -> int:
        word = used = 0
        for value, width in zip(self[2:], (1, 1, 1, 1, 16, 4, 2, 4)):
            word |= value << (used if order == "<" else 64 - used - width)
            used += width
        return word


class FieldWriter(Writer):
    """The next samples have these values."""

    def __init__(self, form: Form, *events: Event) -> None:
        super().__init__(form, *events)
        self.values: dict[Field, int] = {}
        self.branches: Sequence[Branch] = ()

    def plain_field(self, field: Field, event: Event, tid: int, time: int, cpu: int) -> bytes:
        if field in self.values:
            return self.words(self.values[field])
        if field == Field.BRANCH_STACK:
            entries = (self.words(*branch[:2], branch.flags(self.form.order)) for branch in self.branches)
            return self.words(len(self.branches)) + b"".join(entries)
        return super().plain_field(field, event, tid, time, cpu)

    def cgroup(self, number: int, path: str, time: int = 0) -> None:
        self.add(19, 0, self.words(number) + padded(path.encode() + b"\0"), 7, time)

    def tool_record(self, kind: int, body: bytes) -> None:
        self.records.append(self.framed(kind, 0, padded(body)))

    def machine(self, number: int) -> None:
        """Only a pipe can be told so."""
        self.tool_record(80, self.words(33) + self.pack("II", number, 0))


def add_kernel_records(out: FieldWriter) -> None:
    """They are thread 7's, a microsecond apart from one second on, but written in the opposite order."""
    spaces = [word for number in range(7) for word in (4, 0xF000_0000 + number)]
    shared = out.pack("II3QIIQQII", 7, 7, 0x4000, 4096, 8192, 8, 17, 99, 5, 3, 1) + b"/shared\0"
    records = [
        (perfdata.COMM, perfdata.BY_EXEC, out.pack("II", 7, 7) + padded(b"renamed\0")),
        (7, 0, out.pack("4IQ", 8, 7, 8, 7, 0)),
        (perfdata.MMAP, 2 | 1 << 13, out.pack("II3Q", 7, 7, 0x1000, 0x2000, 0) + padded(b"/data\0")),
        (perfdata.MMAP2, 2, shared),
        (14, SWITCH_OUT | PREEMPTED, b""),
        (14, 0, b""),
        (15, SWITCH_OUT, out.pack("II", 12, 13)),
        (16, 0, out.pack("II", 7, 7) + out.words(7, *spaces)),
        (19, 0, out.words(42) + padded(b"/some/group\0")),
        (2, 0, out.words(11, 25)),
        (17, 0, out.pack("QIHH", 0xFFFF_FFFF_C000_0000, 64, 1, 0) + padded(b"bpf_prog_seven\0")),
        (18, 0, out.pack("HHI", 2, 0, 31) + bytes(8)),
        (20, 1, padded(out.pack("QHH", 0x10, 2, 17) + bytes(range(19)))),
        (5, 0, out.words(1, 11, 11)),
        (6, 0, out.words(1, 11, 11)),
        (8, 0, out.pack("II", 7, 7) + out.words(1234, 2, 1, 11)),
        (11, 0, out.words(0, 0x800, 5)),
        (12, 0, out.pack("II", 7, 7)),
        (13, 0, out.words(3)),
        (21, 0, out.words(0x1F)),
        (4, 0, out.pack("4IQ", 8, 7, 8, 7, 0)),
    ]
    for number, (kind, misc, body) in reversed(list(enumerate(records))):
        out.add(kind, misc, body, 7, 10**9 + 1000 * number, cpu=number % 2)


def add_tool_records(out: FieldWriter) -> None:
    entry = b"author".ljust(64, b"\0") + b"somebody".ljust(256, b"\0")
    for kind, body in (
        (69, out.words(1, 11, 0, 1, 7)),
        (69, out.words(1, 12, 1, 2**64 - 1, 7, 0, 0)),
        (73, out.words(2, 7) + bytes(16) + out.words(8) + bytes(16)),
        (74, out.pack("6H", 0, 4, 0, 1, 2, 5)),
        (78, out.words(0, 11) + b"Joules\0"),
        (78, out.words(1, 11) + struct.pack(out.form.order + "d", 0.25)),
        (78, out.words(3, 11) + out.pack("3H2I", 1, 2, 4, 0x8000_000D, 1)),
        (78, out.words(3, 11) + out.pack("3HIQ", 1, 1, 8, 0, 1 << 40 | 6)),
        (78, out.words(3, 11) + out.pack("HBBHH", 2, 0, 0, 2, 9)),
        (79, out.words(31, 1000, 5, 6, 0xFF) + bytes([1, 0])),
        (84, b"seven".ljust(512, b"\0") + out.words(1) + entry),
        (82, b""),
    ):
        out.tool_record(kind, body)


def add_decoder_error(out: FieldWriter) -> None:
    out.tool_record(72, out.pack("6IQQ", 1, 5, 1, 7, 7, 1, 0x400, 10**9 + 5) + b"lost".ljust(72, b"\0"))
