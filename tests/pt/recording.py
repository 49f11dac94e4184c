"""Cuts a machine's traces into pieces, and writes them with its records as perf record would."""

import bisect
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import perfdata
from perfdata_writer import padded
from pt import sideband
from pt.machine import FIRST_PID, Machine
from pt.settings import BASE_RATIO, Switches
from pt.sideband import TIME_MULT, TIME_SHIFT, TIME_ZERO, string
from pt.tracer import Tracer

ID_INDEX, AUXTRACE_INFO, TIME_CONV, FEATURE, FINISHED_INIT = 69, 70, 79, 80, 82
TRACING_DATA, OS_RELEASE, ARCH, CPUS, CPUID, EVENT_DESC, PMUS, AUX_INDEX = 1, 4, 6, 7, 9, 12, 16, 18
SWITCH_FIELDS = (
    ("unsigned short common_type", 2),
    ("unsigned char common_flags", 1),
    ("unsigned char common_preempt_count", 1),
    ("int common_pid", 4),
    ("char prev_comm[16]", 16),
    ("pid_t prev_pid", 4),
    ("int prev_prio", 4),
    ("long prev_state", 8),
    ("char next_comm[16]", 16),
    ("pid_t next_pid", 4),
    ("int next_prio", 4),
)


class Piece(NamedTuple):
    time: int  # of the round in which the recorder read it
    reference: int  # no earlier than its last packet
    tracer: Tracer
    start: int
    end: int


def framed(kind: int, body: bytes = b"") -> bytes:
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *(value % 2**64 for value in values))


def counted(text: str) -> bytes:
    return struct.pack("<I", len(string(text))) + string(text)


def tracing_data() -> bytes:
    def sized(text: str) -> bytes:
        return words(len(text)) + text.encode()

    text, offset = f"name: sched_switch\nID: {sideband.SCHED_SWITCH}\nformat:\n", 0
    for field, size in SWITCH_FIELDS:
        text += f"\tfield:{field};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
        text += "\n" * ("common_pid" in field)
        offset += size
    text += '\nprint fmt: "next=%d", REC->next_pid\n'
    start = b"\x17\x08Dtracing0.6\0" + struct.pack("<BBI", 0, 8, 4096)
    page = "".join(
        f"\tfield: u64 {name};\toffset:{8 * n};\tsize:8;\tsigned:0;\n"
        for n, name in enumerate(("timestamp", "commit", "overwrite", "data"))
    )
    headers = b"header_page\0" + sized(page) + b"header_event\0" + sized("")
    return start + headers + struct.pack("<II6sI", 0, 1, b"sched", 1) + sized(text) + bytes(16)


class Recording:
    def __init__(self, machine: Machine) -> None:
        self.machine, self.settings, self.sideband = machine, machine.settings, machine.sideband
        self.end = max(tracer.now for tracer in machine.tracers) + 1000
        self.truths = {tracer: tracer.truth for tracer in machine.tracers}
        cut = self.take_snapshots if self.settings.snapshots else self.drain
        self.pieces = sorted((p for tracer in machine.tracers for p in cut(tracer)), key=lambda p: p.time)
        self.buffers = range(self.settings.cpus if self.settings.switches else len(machine.tracers))
        self.offsets: dict[Piece, int] = {}  # of the trace's bytes in the file

    def truth(self) -> dict[int, list[tuple[int, int]]]:
        """The thread and address of each instruction in the file, by its buffer's CPU or thread."""
        lists = {
            max(tracer.cpu, tracer.tid): [(tid, address) for tid, addresses in runs for address in addresses]
            for tracer, runs in self.truths.items()
        }
        return {owner: instructions for owner, instructions in lists.items() if instructions}

    def drain(self, tracer: Tracer) -> Iterator[Piece]:
        """All buffers are read at the same times."""
        rounds = 1 + max(len(other.data) for other in self.machine.tracers) // self.settings.piece_bytes
        first, start = self.settings.first_tsc, 0
        places = sorted(tracer.places + tracer.rests + tracer.psbs)
        for number in range(1, rounds + 1):
            time = first + (self.end - first) * number // rounds
            index = bisect.bisect(places, (time,))
            reference, end, _ = places[index] if index < len(places) else (time, len(tracer.data), 0)
            if self.settings.cuts_packets:  # where no padding is needed, which would land inside the packet
                end = min(end + -end % 8, len(tracer.data))
            if end > start:
                yield Piece(time, reference + 1, tracer, start, end)
                start = end

    def take_snapshots(self, tracer: Tracer) -> Iterator[Piece]:
        """A snapshot begins at any byte. What lies between the one before and its first PSB is lost."""
        dice, kept = self.machine.dice, []
        size = max(3 * self.settings.psb_bytes, len(tracer.data) // 3)
        offset = runs = 0
        for end in sorted(dice.sample(tracer.rests, min(5, len(tracer.rests)))):
            start = max(0, end.offset - size)
            psb = next((psb for psb in tracer.psbs if start <= psb.offset < end.offset), None)
            if psb:
                kept += tracer.truth[runs if psb.offset < offset else psb.runs : end.runs]
                offset, runs = end.offset, end.runs
                yield Piece(end.time + 1, end.time + 1, tracer, start, end.offset)
        self.truths[tracer] = kept

    def info(self) -> bytes:
        settings, chosen = self.settings, self.machine.filter
        text = f"filter {chosen.offset:#x}/{chosen.end - chosen.start:#x}@{chosen.path}" if chosen else ""
        body = words(1, sideband.PT_TYPE, TIME_SHIFT, TIME_MULT, TIME_ZERO, 1)
        body += words(sideband.TSC, sideband.NORETCOMP)
        body += words(settings.switches, settings.snapshots, settings.switches != Switches.NONE)
        body += words(sideband.MTC, 15 << 14, *settings.crystal, sideband.CYC, BASE_RATIO, len(text))
        return framed(AUXTRACE_INFO, body + (string(text) if text else b"") + words(settings.event_trace))

    def ids(self, event: str) -> list[int]:
        return [self.sideband.id_of(event, buffer) for buffer in self.buffers]

    def opening(self) -> bytes:
        owners = [(n, -1) if self.settings.switches else (-1, FIRST_PID + 1 + n) for n in self.buffers]
        rows = [words(self.ids(key)[n], n, *owners[n]) for key in self.sideband.events for n in self.buffers]
        index = framed(ID_INDEX, words(len(rows)) + b"".join(rows))
        clock = framed(TIME_CONV, words(TIME_SHIFT, TIME_MULT, TIME_ZERO, 0, 0, 1))
        return clock + index + self.info() + framed(FINISHED_INIT)

    def data(self, base: int) -> bytes:
        """A round holds the records up to its time, one ring after the other, and then the pieces."""
        data = bytearray(self.opening())
        records = sorted(self.sideband.records, key=lambda record: record.who.time)
        done = 0
        for time in sorted({piece.time for piece in self.pieces} | {self.end}):
            end = bisect.bisect(records, time, key=lambda record: record.who.time)
            ring = (lambda record: record.who.buffer) if self.settings.tsc else (lambda record: 0)
            data += b"".join(map(self.sideband.encode, sorted(records[done:end], key=ring)))
            done = end
            for piece in (piece for piece in self.pieces if piece.time == time):
                tracer, content = piece.tracer, padded(piece.tracer.data[piece.start : piece.end])
                buffer = tracer.cpu if self.settings.switches else tracer.tid - FIRST_PID - 1
                owner = struct.pack("<Iii4x", buffer, tracer.tid, tracer.cpu)
                data += framed(perfdata.AUXTRACE, words(len(content), piece.start, piece.reference) + owner)
                self.offsets[piece] = base + len(data)
                data += content
            data += framed(perfdata.FINISHED_ROUND)
        return data

    def features(self) -> dict[int, bytes]:
        events = self.sideband.events
        described = (
            event.attr() + struct.pack("<I", len(self.buffers)) + counted(event.name) + words(*self.ids(key))
            for key, event in events.items()
        )
        pmus = {sideband.RAW: "cpu", sideband.PT_TYPE: "intel_pt"}
        features = {
            OS_RELEASE: counted("6.1.0-synthetic"),
            ARCH: counted("x86_64"),
            CPUS: struct.pack("<II", self.settings.cpus, self.settings.cpus),
            CPUID: counted(f"GenuineIntel,6,{self.settings.model},0"),
            EVENT_DESC: struct.pack("<II", len(events), 128) + b"".join(described),
            PMUS: struct.pack("<I", 2) + b"".join(struct.pack("<I", n) + counted(pmus[n]) for n in pmus),
        }
        if not self.settings.pipe:
            index = (words(offset - 48, 48) for offset in self.offsets.values())
            features[AUX_INDEX] = words(len(self.offsets)) + b"".join(index)
        if "switch" in events:
            features[TRACING_DATA] = tracing_data()
        return dict(sorted(features.items()))

    def as_pipe(self) -> bytes:
        head = b"PERFILE2" + words(16)
        for key, event in self.sideband.events.items():
            head += framed(perfdata.ATTR, event.attr() + words(*self.ids(key)))
        for number, content in self.features().items():
            head += framed(FEATURE, words(number) + padded(content))
        return head + self.data(len(head))

    def as_file(self) -> bytes:
        ids = table = b""
        for key, event in self.sideband.events.items():
            table += event.attr() + words(104 + len(ids), 8 * len(self.buffers))
            ids += words(*self.ids(key))
        start = 104 + len(ids) + len(table)
        data, features = self.data(start), self.features()
        sections, offset = b"", start + len(data) + 16 * len(features)
        for content in features.values():
            sections += words(offset, len(content))
            offset += len(content)
        header = b"PERFILE2" + words(104, 144, 104 + len(ids), len(table), start, len(data), 0, 0)
        header += words(sum(1 << number for number in features), 0, 0, 0)
        return header + ids + table + data + sections + b"".join(features.values())

    def write(self, path: Path) -> None:
        """With the kernel traced, the recording is a folder."""
        if self.settings.kernel:
            path.mkdir()
            self.machine.kernel.write_kcore_dir(path / "kcore_dir")
            path /= "data"
        path.write_bytes(self.as_pipe() if self.settings.pipe else self.as_file())

    def libipt_arguments(self, tracer: Tracer, path: Path) -> list[str]:
        """Writes the buffer's bare trace there. The arguments are those of ipt.c after its first."""
        path.write_bytes(tracer.data)
        kernel, mappings = self.machine.kernel, dict.fromkeys(self.machine.mappings)
        sections = [(m.path, m.offset, m.end - m.start, m.start) for m in mappings]
        sections += [(kernel.text_path, 0, len(kernel.text), kernel.labels["_text"])] * self.settings.kernel
        return [str(self.settings.model), str(path), *(str(word) for section in sections for word in section)]
