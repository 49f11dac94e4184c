"""Writes recordings from the description of the format alone."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import perfdata
from perfdata import DeferredIp, Entry, Event, Field

ATTR_SIZE = 128
PERIOD = 1000


class Form(NamedTuple):
    order: str = "<"  # as struct has it
    is_pipe: bool = False
    revision: int = 2


ORDERS = [Form(order) for order in "<>"]
FORMS = [Form(order, is_pipe, revision) for order in "<>" for is_pipe in (False, True) for revision in (2, 4)]


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def id_slot(build_id: bytes) -> bytes:
    return bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0")


class Writer:
    """Every thread is the only one of its process. A sample's period is its time, which tells it apart."""

    def __init__(self, form: Form, *events: Event) -> None:
        self.form, self.events = form, events
        self.records: list[bytes] = []
        self.features: dict[int, bytes] = {}  # by a number below 64; a pipe leaves them out

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.form.order + layout, *values)

    def words(self, *values: int) -> bytes:
        return self.pack(f"{len(values)}Q", *values)

    def entry(self, entry: Entry | DeferredIp) -> bytes:
        if isinstance(entry, DeferredIp):
            return self.words(0, perfdata.USER_DEFERRED.value, entry.cookie, entry.address)
        return id_slot(entry.build_id) + self.words(entry.value)

    def counted(self, text: bytes) -> bytes:
        return self.pack("I", len(padded(text + b"\0"))) + padded(text + b"\0")

    def addresses(self, chain: Sequence[Entry]) -> bytes:
        assert not any(entry.build_id for entry in chain)
        return self.words(len(chain), *(entry.value for entry in chain))

    def entries(self, chain: Sequence[Entry]) -> bytes:
        if self.form.revision == 2:
            return self.words(len(chain)) + b"".join(map(self.entry, chain))
        table = list(dict.fromkeys(entry.build_id for entry in chain if entry.build_id))
        tags = {b"": 0} | {build_id: number << 56 for number, build_id in enumerate(table, 1)}
        return (
            self.pack("II", len(table), len(chain))
            + padded(b"".join(bytes([len(build_id)]) + build_id for build_id in table))
            + self.words(*(tags[entry.build_id] | entry.value for entry in chain))
        )

    def plain_field(self, field: Field, event: Event, tid: int, time: int, cpu: int) -> bytes:
        """What the caller has no say in is a filler that would pass for a count, if misread as one."""
        if field in Field.IDENTIFIER | Field.ID | Field.STREAM_ID:
            return self.words(event.ids[cpu % len(event.ids)])
        if field in Field.REGS_USER | Field.REGS_INTR:
            return self.words(2, *range(1, event.registers.bit_count() + 1))
        match field:
            case Field.TID:
                return self.pack("II", tid, tid)
            case Field.TIME | Field.PERIOD:
                return self.words(time)
            case Field.CPU:
                return self.pack("II", cpu, 0)
            case Field.READ:  # with both times and the ID
                return self.words(time * PERIOD, 2, 1, event.ids[cpu % len(event.ids)])
            case Field.RAW:
                return self.pack("I", 12) + b"twelve bytes"
            case Field.BRANCH_STACK:
                return self.words(1, 0x1000, 0x2000, 0)
            case Field.STACK_USER:
                return self.words(16, 1, 2, 16)
            case Field.AUX:  # none, or as much as an entry, or something between
                return self.words(size := (0, 32, 8, 40)[time % 4]) + bytes(range(1, size + 1))
        return self.words(field.bit_length())

    def framed(self, kind: int, misc: int, body: bytes) -> bytes:
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(
        self, kind: int, misc: int, body: bytes, tid: int, time: int, cpu: int = 0, event: int = 0
    ) -> None:
        source = self.events[event]
        present = [field for field in perfdata.TRAILER_ORDER if field in source.fields]
        trailer = b"".join(self.plain_field(field, source, tid, time, cpu) for field in present)
        self.records.append(self.framed(kind, misc, body + trailer))

    def name(self, tid: int, name: str, time: int = 0, misc: int = 0) -> None:
        self.add(perfdata.COMM, misc, self.pack("II", tid, tid) + padded(name.encode() + b"\0"), tid, time)

    def map(self, tid: int, start: int, size: int, path: str, build_id: bytes = b"", time: int = 0) -> None:
        """Maps the file from its first byte."""
        place = self.pack("II3Q", tid, tid, start, size, start if path == "//anon" else 0)
        body = place + id_slot(build_id) + self.pack("II", 5, 2) + padded(path.encode() + b"\0")
        self.add(
            perfdata.MMAP2, perfdata.IN_USER | (perfdata.HAS_BUILD_ID if build_id else 0), body, tid, time
        )

    def map_kernel(self) -> None:
        place = self.pack("iI3Q", -1, 0, perfdata.KERNEL_TEXT, 1 << 24, perfdata.KERNEL_TEXT)
        self.add(perfdata.MMAP, perfdata.IN_KERNEL, place + padded(b"[kernel.kallsyms]_text\0"), 0, 0)

    def sample(
        self,
        tid: int,
        time: int,
        ip: Entry | DeferredIp,
        chain: Sequence[Entry],
        cpu: int = 0,
        event: int = 0,
    ) -> None:
        source, body = self.events[event], b""
        address = ip.address if isinstance(ip, DeferredIp) else ip.value
        for field in perfdata.SAMPLE_ORDER[self.form.revision]:
            if field not in source.fields:
                continue
            if field in Field.IP | Field.ID_IP:
                body += self.words(address) if field == Field.IP else self.entry(ip)
            elif field in Field.CALLCHAIN | Field.ID_CHAIN:
                body += self.addresses(chain) if field == Field.CALLCHAIN else self.entries(chain)
            else:
                body += self.plain_field(field, source, tid, time, cpu)
        misc = perfdata.IN_KERNEL if address >= perfdata.KERNEL_TEXT else perfdata.IN_USER
        self.records.append(self.framed(perfdata.SAMPLE, misc, body))

    def deferred(
        self, tid: int, time: int, cookie: int, chain: Sequence[Entry], cpu: int = 0, event: int = 0
    ) -> None:
        """The record holds entries if any frame has an ID, and else addresses."""
        if any(entry.build_id for entry in chain):
            misc, frames = perfdata.IN_USER | perfdata.HAS_BUILD_ID, self.entries(chain)
        else:
            misc, frames = perfdata.IN_USER, self.addresses(chain)
        self.add(perfdata.DEFERRED, misc, self.words(cookie) + frames, tid, time, cpu, event)

    def end_round(self) -> None:
        self.records.append(self.framed(perfdata.FINISHED_ROUND, 0, b""))

    def attr(self, event: Event) -> bytes:
        flags = perfdata.mirrored(event.flags) if self.form.order == ">" else event.flags
        start = self.pack("II5Q", 1, ATTR_SIZE, event.config, PERIOD, event.fields, event.read_format, flags)
        stack = 16 if Field.STACK_USER in event.fields else 0
        registers = self.pack("QIIQ", event.registers, stack, 0, event.registers)
        return (start.ljust(80, b"\0") + registers).ljust(ATTR_SIZE, b"\0")

    def __bytes__(self) -> bytes:
        magic, data = self.words(int.from_bytes(b"PERFILE2", "little")), b"".join(self.records)
        if self.form.is_pipe:
            attrs = (self.framed(perfdata.ATTR, 0, self.attr(e) + self.words(*e.ids)) for e in self.events)
            return magic + self.words(16) + b"".join(attrs) + data
        ids, table = bytearray(), bytearray()
        for event in self.events:
            table += self.attr(event) + self.words(104 + len(ids), 8 * len(event.ids))
            ids += self.words(*event.ids)
        sections = (104 + len(ids), len(table), 104 + len(ids) + len(table), len(data), 0, 0)
        bitmap = self.words(sum(1 << number for number in self.features), 0, 0, 0)
        start = magic + self.words(104, ATTR_SIZE + 16, *sections) + bitmap + ids + table + data
        return start + self.feature_sections(len(start))

    def feature_sections(self, at: int) -> bytes:
        table = sections = b""
        for _, section in sorted(self.features.items()):
            table += self.words(at + 16 * len(self.features) + len(sections), len(section))
            sections += section
        return table + sections
