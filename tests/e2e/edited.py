"""Takes a little-endian recording apart, with the data of its hardware trace, and puts it together again."""

import struct
from pathlib import Path
from typing import NamedTuple

import perfdata

TRACE_INDEX = 18


class Whole(NamedTuple):
    kind: int
    misc: int
    body: bytes
    trace: bytes = b""

    def __bytes__(self) -> bytes:
        return struct.pack("<IHH", self.kind, self.misc, 8 + len(self.body)) + self.body + self.trace


def split_records(data: bytes) -> list[Whole]:
    records, at = [], 0
    while at < len(data):
        kind, misc, size = struct.unpack_from("<IHH", data, at)
        after = struct.unpack_from("<Q", data, at + 8)[0] if kind == perfdata.AUXTRACE else 0
        records.append(Whole(kind, misc, data[at + 8 : at + size], data[at + size : at + size + after]))
        at += size + after
    return records


class Edited:
    """A pipe can only be read."""

    def __init__(self, path: Path) -> None:
        self.path = path / "data" if path.is_dir() else path
        data = self.path.read_bytes()
        self.features: dict[int, bytes] = {}
        if struct.unpack_from("<Q", data, 8)[0] == 16:
            self.start, self.records = data[:16], split_records(data[16:])
            return
        at, size = struct.unpack_from("<2Q", data, 40)
        self.start, self.records = data[:at], split_records(data[at : at + size])
        present = [bit for bit in range(256) if int.from_bytes(data[72:104], "little") >> bit & 1]
        for number, feature in enumerate(present):
            offset, length = struct.unpack_from("<2Q", data, at + size + 16 * number)
            self.features[feature] = data[offset : offset + length]

    def of_kind(self, *kinds: int) -> list[Whole]:
        return [record for record in self.records if record.kind in kinds]

    def without(self, *kinds: int) -> "Edited":
        assert self.of_kind(*kinds)
        self.records = [record for record in self.records if record.kind not in kinds]
        return self

    def true_index(self) -> bytes:
        entries, at = [], len(self.start)
        for record in self.records:
            if record.kind == perfdata.AUXTRACE:
                entries.append(struct.pack("<2Q", at, 48))
            at += len(bytes(record))
        return struct.pack("<Q", len(entries)) + b"".join(entries)

    def save(self, path: Path | None = None) -> None:
        if TRACE_INDEX in self.features:
            self.features[TRACE_INDEX] = self.true_index()
        data, start = b"".join(map(bytes, self.records)), bytearray(self.start)
        start[48:56] = struct.pack("<Q", len(data))
        start[72:104] = sum(1 << feature for feature in self.features).to_bytes(32, "little")
        table, sections = b"", b""
        for _, section in sorted(self.features.items()):
            at = len(start) + len(data) + 16 * len(self.features) + len(sections)
            table += struct.pack("<2Q", at, len(section))
            sections += section
        (path or self.path).write_bytes(start + data + table + sections)
