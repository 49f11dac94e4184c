"""Recordings as other versions of perf and other recorders lay them out."""

import struct
from collections.abc import Sequence

import perfdata
from harness import PERFWICK, Case, Result, Word
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer, padded

PLAIN = Event(Field.IP | Field.TID | Field.TIME | Field.ID | Field.PERIOD)
HARDWARE, SOFTWARE, TRACEPOINT = 0, 1, 2
EVENT_TYPE, TRACING_DATA = 65, 66
HOSTNAME, ARCH, CMDLINE, EVENT_DESC, DIR_FORMAT = 3, 6, 11, 12, 24
CODE = 0x10000


def stored_zstd(data: bytes, starts: bool) -> bytes:
    """A block that is not compressed, in a frame that never ends, as none of perf's does."""
    frame = struct.pack("<IBB", 0xFD2FB528, 0, 0x38) if starts else b""
    return frame + (len(data) << 3).to_bytes(3, "little") + data


class Dialect(Writer):
    def __init__(self, form: Form, *events: Event) -> None:
        super().__init__(form, *events)
        self.magic = self.words(int.from_bytes(b"PERFILE2", "little"))
        self.header_size, self.attr_size, self.long_size = 104, 128, 8
        self.attr_end = self.event_types = b""
        self.types = [SOFTWARE] * len(events)
        self.features: dict[int, bytes] = {}

    def string(self, text: str) -> bytes:
        data = padded(text.encode() + b"\0")
        return self.pack("I", len(data)) + data

    def name_events(self, *names: str) -> None:
        self.features[EVENT_DESC] = self.pack("II", len(names), self.attr_size) + b"".join(
            self.attr(event) + self.pack("I", len(event.ids)) + self.string(name) + self.words(*event.ids)
            for event, name in zip(self.events, names, strict=True)
        )

    def tracing_data(self, filler: int = 0) -> bytes:
        """Describes game:tick, number 47. The filler makes it longer."""
        text = b"name: tick\nID: 47\nformat:\n\tfield:int turn;\toffset:8;\tsize:4;\tsigned:1;\n\n"
        text += b'print fmt: "turn=%d", REC->turn\n'
        data = b"\x17\x08Dtracing0.5\0" + bytes([self.form.order == ">", 8]) + self.pack("I", 4096)
        data += b"header_page\0" + self.words(0) + b"header_event\0" + self.words(filler) + b"\n" * filler
        return data + self.pack("II", 0, 1) + b"game\0" + self.pack("IQ", 1, len(text)) + text + bytes(8)

    def old_map(self, pid: int, start: int, size: int, offset: int, path: str) -> None:
        body = self.pack("ii3Q", pid, max(pid, 0), start, size, offset) + padded(path.encode() + b"\0")
        self.add(perfdata.MMAP, perfdata.IN_KERNEL if pid < 0 else perfdata.IN_USER, body, 0, 0)

    def hit(self, time: int, address: int, misc: int = perfdata.IN_USER, event: int = 0) -> None:
        """A sample of thread 7, in a mode that the address does not tell."""
        self.sample(7, time, Entry(address), [], event=event)
        self.records[-1] = self.framed(perfdata.SAMPLE, misc, self.records[-1][8:])

    def compressed(self, records: Sequence[bytes], step: int = 1001) -> list[bytes]:
        data = b"".join(records)
        return [
            self.framed(perfdata.COMPRESSED, 0, stored_zstd(data[at : at + step], not at))
            for at in range(0, len(data), step)
        ]

    def attr(self, event: Event) -> bytes:
        start = self.pack("II", self.types[self.events.index(event)], self.attr_size)
        whole = (start + super().attr(event)[8:]).ljust(self.attr_size - len(self.attr_end), b"\0")
        return (whole + self.attr_end)[: self.attr_size]

    def bitmap(self) -> bytes:
        bits, width = sum(1 << feature for feature in self.features), 8 * self.long_size
        longs = [bits >> at & (2**width - 1) for at in range(0, 256, width)]
        return self.pack(("Q" if width == 64 else "I") * len(longs), *longs)

    def __bytes__(self) -> bytes:
        if self.form.is_pipe:
            return self.magic + super().__bytes__()[8:]
        data, ids, table = b"".join(self.records), b"", b""
        for event in self.events:
            table += self.attr(event) + self.words(self.header_size + len(ids), 8 * len(event.ids))
            ids += self.words(*event.ids)
        table_at = self.header_size + len(ids)
        data_at = table_at + len(table) + len(self.event_types)
        places = (table_at, len(table), data_at, len(data), table_at + len(table), len(self.event_types))
        header = self.magic + self.words(self.header_size, self.attr_size + 16, *places) + self.bitmap()
        index = sections = b""
        for _, section in sorted(self.features.items()):
            index += self.words(data_at + len(data) + 16 * len(self.features) + len(sections), len(section))
            sections += section
        return header[: self.header_size] + ids + table + self.event_types + data + index + sections


class DialectCase(Case):
    def stream(self, data: bytes, *words: Word) -> Result:
        """Runs perfwick, which may fail, with the bytes in a pipe to it."""
        (self.folder / "piped").write_bytes(data)
        return self.start("sh", "-c", 'cat piped 2>/dev/null | "$@" -i -', "sh", PERFWICK, *words).finish()

    def save(self, writer: Writer, name: str = "perf.data") -> None:
        (self.folder / name).write_bytes(bytes(writer))

    def column(self, fields: str, *options: Word) -> list[str]:
        """Of perf.data, and the same of its copy by inject."""
        self.wick("inject", "-i", "perf.data", "-o", "copy.data")
        first, second = (
            self.wick("script", "-i", name, "-F", fields, *options).out for name in ("perf.data", "copy.data")
        )
        self.assertEqual(first, second)
        return [" ".join(line.split()) for line in first.splitlines() if line]

    def periods(self) -> list[int]:
        return [int(word) for word in self.column("period")]

    def counts(self, name: str = "perf.data") -> dict[str, int]:
        lines = self.wick("report", "--stats", "-i", name).out.split(" stats:\n")[1].splitlines()
        pairs = (line.split(" events:") for line in lines if " events:" in line)
        return {kind.strip(): int(rest.split()[0]) for kind, rest in pairs}
