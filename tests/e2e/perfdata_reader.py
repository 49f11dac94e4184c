"""Reads uncompressed recordings, and accepts build-ID samples only in the exact layout of v2."""

import struct
from pathlib import Path
from typing import NamedTuple

import perfdata
from perfdata import DeferredIp, Entry, Event, Field


class Record(NamedTuple):
    kind: int
    misc: int
    body: bytes


class Stored(NamedTuple):
    event: Event
    ip: Entry | DeferredIp
    chain: list[Entry]
    others: dict[Field, bytes]

    @property
    def frames(self) -> list[Entry]:
        """Without markers; a cookie is not expected."""
        assert isinstance(self.ip, Entry) and perfdata.USER_DEFERRED not in self.chain
        return [entry for entry in self.chain if not entry.is_marker] or [self.ip]


class Cursor:
    def __init__(self, order: str, data: bytes, at: int = 0) -> None:
        self.order, self.data, self.at = order, data, at

    def take(self, size: int) -> bytes:
        assert self.at + size <= len(self.data), "a field overruns its record"
        self.at += size
        return self.data[self.at - size : self.at]

    def unpack(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(self.order + layout, self.take(struct.calcsize(self.order + layout)))

    def word(self) -> int:
        return self.unpack("Q")[0]

    def entry(self) -> Entry:
        slot = self.take(24)
        assert slot[0] <= 20 and not any(slot[1:4] + slot[4 + slot[0] :]), f"not an ID: {slot.hex()}"
        return Entry(self.word(), slot[4 : 4 + slot[0]])

    def ip(self) -> Entry | DeferredIp:
        zero, context, cookie, address = Cursor(self.order, self.data, self.at).unpack("4Q")
        if (zero, context) != (0, perfdata.USER_DEFERRED.value):
            return self.entry()
        self.take(32)
        return DeferredIp(cookie, address)

    def chain(self, has_ids: bool) -> list[Entry]:
        return [self.entry() if has_ids else Entry(self.word()) for _ in range(self.word())]

    def skip(self, field: Field, event: Event) -> None:
        match field:
            case Field.READ:  # not of a group
                self.take(8 + 8 * event.read_format.bit_count())
            case Field.RAW:
                self.take(self.unpack("I")[0])
            case Field.BRANCH_STACK:
                self.take(24 * self.word())
            case Field.REGS_USER | Field.REGS_INTR:
                self.take(8 * event.registers.bit_count() if self.word() else 0)
            case Field.STACK_USER:
                self.take(size + 8 if (size := self.word()) else 0)
            case Field.AUX:
                self.take(self.word())
            case _:
                self.take(8)


class Recording:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        self.order = {b"PERFILE2": "<", b"2ELIFREP": ">"}[data[:8]]
        self.events: list[Event] = []
        self.records: list[Record] = []
        header = Cursor(self.order, data, 8)
        self.is_pipe = header.word() == 16
        if self.is_pipe:
            self.read_records(data[16:])
            return
        entry_size, attrs_at, attrs_size, data_at, data_size = header.unpack("5Q")
        for at in range(attrs_at, attrs_at + attrs_size, entry_size):
            ids_at, ids_size = Cursor(self.order, data, at + entry_size - 16).unpack("2Q")
            self.add_event(data[at : at + entry_size], data[ids_at : ids_at + ids_size])
        self.read_records(data[data_at : data_at + data_size])

    def add_event(self, attr: bytes, ids: bytes) -> None:
        config, _, fields, read_format, flags = Cursor(self.order, attr, 8).unpack("5Q")
        flags = perfdata.mirrored(flags) if self.order == ">" else flags
        numbers = Cursor(self.order, ids).unpack(f"{len(ids) // 8}Q")
        registers = Cursor(self.order, attr, 80).word()
        self.events.append(Event(Field(fields), flags, config, numbers, read_format, registers))

    def read_records(self, data: bytes) -> None:
        cursor = Cursor(self.order, data)
        while cursor.at < len(data):
            kind, misc, size = cursor.unpack("IHH")
            assert kind != perfdata.COMPRESSED and (kind >= perfdata.ATTR or size % 8 == 0), (kind, size)
            body = cursor.take(size - 8)
            self.records.append(Record(kind, misc, body))
            if kind == perfdata.ATTR:
                attr_size = Cursor(self.order, body).unpack("II")[1]
                self.add_event(body[:attr_size], body[attr_size:])

    def of_kind(self, *kinds: int) -> list[Record]:
        return [record for record in self.records if record.kind in kinds]

    def event_of(self, body: bytes) -> Event:
        fields = self.events[0].fields
        if len(self.events) == 1:
            return self.events[0]
        earlier = fields & (Field.IP | Field.TID | Field.TIME | Field.ADDR)
        at = 0 if Field.IDENTIFIER in fields else 8 * earlier.value.bit_count()
        return next(event for event in self.events if Cursor(self.order, body, at).word() in event.ids)

    def sample(self, record: Record) -> Stored:
        cursor, event = Cursor(self.order, record.body), self.event_of(record.body)
        ip: Entry | DeferredIp = Entry(0)
        chain, others = [], {}
        for field in perfdata.SAMPLE_ORDER[2]:
            if field not in event.fields:
                continue
            if field in Field.IP | Field.ID_IP:
                ip = Entry(cursor.word()) if field == Field.IP else cursor.ip()
            elif field in Field.CALLCHAIN | Field.ID_CHAIN:
                chain = cursor.chain(field == Field.ID_CHAIN)
            else:
                start = cursor.at
                cursor.skip(field, event)
                others[field] = record.body[start : cursor.at]
        assert cursor.at == len(record.body), "a sample is longer than its fields"
        return Stored(event, ip, chain, others)

    def samples(self) -> list[Stored]:
        return [self.sample(record) for record in self.of_kind(perfdata.SAMPLE)]

    def user_mappings(self) -> set[str]:
        """The paths of those that are executable."""
        mappings = [
            record.body for record in self.of_kind(perfdata.MMAP2) if record.misc & 7 == perfdata.IN_USER
        ]
        code = [body for body in mappings if Cursor(self.order, body, 56).unpack("I")[0] & 4]
        return {body[64:].partition(b"\0")[0].decode() for body in code}
