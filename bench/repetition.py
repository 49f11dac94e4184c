"""Makes a long recording of a short: its records over again, later, by other processes and commands."""

import struct
from array import array
from pathlib import Path

from bench.process import Failure

ATTRS_AT, DATA_AT, DATA_SIZE_AT, FEATURE_BITS = 24, 40, 48, slice(72, 104)
MMAP, COMM, EXIT, FORK, SAMPLE, MMAP2, FIRST_FROM_TOOL, FINISHED_ROUND = 1, 3, 4, 7, 9, 10, 64, 68
IP, TID, TIME, ID, CPU, STREAM_ID, IDENTIFIER = 1, 2, 4, 1 << 6, 1 << 7, 1 << 9, 1 << 16
SAMPLE_TYPE_AT = 24
# Beyond any real pid, in both halves of a word.
PID_STEP = (1 << 22) * (1 << 32 | 1)
NO_PROCESS = (0, 0xFFFFFFFF)
SUBJECTS = {MMAP: (1,), MMAP2: (1,), COMM: (1,), FORK: (1, 2), EXIT: (1, 2)}  # the words that name threads


def word_at(data: bytes | bytearray, offset: int) -> int:
    return int(struct.unpack_from("=Q", data, offset)[0])


class Records:
    """The records that can be repeated, and which of their words have to change."""

    def __init__(self, data: bytes, fields: int, keeps_rounds: bool) -> None:
        if fields & (TID | TIME) != TID | TIME:
            raise Failure("only samples with threads and times can be repeated")
        self.once, self.words = array("Q"), array("Q")
        self.pids: list[int] = []
        self.times: list[int] = []
        self.names: list[int] = []
        self.in_sample = 1 + (fields & (IDENTIFIER | IP)).bit_count()
        self.in_trailer = -2 - (fields & (ID | STREAM_ID | CPU | IDENTIFIER)).bit_count()
        words, at = array("Q", data), 0
        while at < len(words):
            kind, _, size = struct.unpack_from("=IHH", data, 8 * at)
            record = words[at : at + size // 8]
            if kind == FINISHED_ROUND:
                self.words += record if keeps_rounds else record[:0]
            elif kind >= FIRST_FROM_TOOL or (kind in (MMAP, MMAP2) and record[1] & 0xFFFFFFFF in NO_PROCESS):
                self.once += record
            else:
                self.add(kind, record)
            at += size // 8

    def add(self, kind: int, record: "array[int]") -> None:
        own = self.in_sample if kind == SAMPLE else len(record) + self.in_trailer
        subjects = SUBJECTS.get(kind, ())
        start = len(self.words)
        self.pids += [start + at for at in (own, *subjects) if record[at] & 0xFFFFFFFF not in NO_PROCESS]
        self.times += [start + own + 1] if record[own + 1] else []
        self.names += [start + 2] if kind == COMM else []
        self.words += record

    def move_on(self, copy: int) -> None:
        words = self.words
        times = [words[at] for at in self.times]
        span = max(times) - min(times) + 1
        for at in self.times:
            words[at] += span
        for at in self.pids:
            words[at] += PID_STEP
        for at in self.names:
            memoryview(words).cast("B")[8 * at] = ord("A") + copy


def repeat(source: Path, target: Path, copies: int, keeps_rounds: bool = True) -> None:
    """The source is an uncompressed file of this machine's, with one event."""
    whole = source.read_bytes()
    start, size = word_at(whole, DATA_AT), word_at(whole, DATA_SIZE_AT)
    fields = word_at(whole, word_at(whole, ATTRS_AT) + SAMPLE_TYPE_AT)
    records = Records(whole[start : start + size], fields, keeps_rounds)
    growth = 8 * (len(records.once) + copies * len(records.words)) - size

    head, features = bytearray(whole[:start]), bytearray(whole[start + size :])
    struct.pack_into("=Q", head, DATA_SIZE_AT, size + growth)
    for entry in range(int.from_bytes(whole[FEATURE_BITS], "little").bit_count()):
        struct.pack_into("=Q", features, 16 * entry, word_at(features, 16 * entry) + growth)
    with target.open("wb") as out:
        out.write(head + records.once.tobytes())
        for copy in range(copies):
            if copy:
                records.move_on(copy)
            out.write(records.words)
        out.write(features)
