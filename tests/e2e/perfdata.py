"""The terms of perf.data that the tests' own writer and reader share. None of it comes from perfwick."""

import enum
from typing import NamedTuple


class Field(enum.IntFlag):
    IP = 1 << 0
    TID = 1 << 1
    TIME = 1 << 2
    ADDR = 1 << 3
    READ = 1 << 4
    CALLCHAIN = 1 << 5
    ID = 1 << 6
    CPU = 1 << 7
    PERIOD = 1 << 8
    STREAM_ID = 1 << 9
    RAW = 1 << 10
    BRANCH_STACK = 1 << 11
    REGS_USER = 1 << 12
    STACK_USER = 1 << 13
    WEIGHT = 1 << 14
    DATA_SRC = 1 << 15
    IDENTIFIER = 1 << 16
    TRANSACTION = 1 << 17
    REGS_INTR = 1 << 18
    PHYS_ADDR = 1 << 19
    AUX = 1 << 20
    CGROUP = 1 << 21
    DATA_PAGE_SIZE = 1 << 22
    CODE_PAGE_SIZE = 1 << 23
    WEIGHT_STRUCT = 1 << 24
    ID_IP = 1 << 25
    ID_CHAIN = 1 << 26


def fields(names: str) -> list[Field]:
    return [Field[name] for name in names.split()]


LEADING_FIELDS = fields(
    "IDENTIFIER IP TID TIME ADDR ID STREAM_ID CPU PERIOD READ CALLCHAIN RAW BRANCH_STACK REGS_USER "
    "STACK_USER WEIGHT WEIGHT_STRUCT DATA_SRC TRANSACTION REGS_INTR PHYS_ADDR CGROUP DATA_PAGE_SIZE "
    "CODE_PAGE_SIZE"
)
# By the revision of the proposal. From v3 on, a chain is a table of IDs and a word for each entry.
SAMPLE_ORDER = {
    2: LEADING_FIELDS + fields("AUX ID_IP ID_CHAIN"),
    3: LEADING_FIELDS + fields("AUX ID_IP ID_CHAIN"),
    4: LEADING_FIELDS + fields("ID_IP ID_CHAIN AUX"),
}
TRAILER_ORDER = fields("TID TIME ID STREAM_ID CPU IDENTIFIER")
ADDRESS_FIELDS = Field.IP | Field.CALLCHAIN
BUILD_ID_FIELDS = Field.ID_IP | Field.ID_CHAIN

# Record types
MMAP, COMM, SAMPLE, MMAP2, DEFERRED = 1, 3, 9, 10, 22
ATTR, FINISHED_ROUND, AUXTRACE, COMPRESSED = 64, 68, 71, 81
# A record's misc word
IN_KERNEL, IN_USER, BY_EXEC, HAS_BUILD_ID = 1, 2, 1 << 13, 1 << 14
# An event's flags
SAMPLE_ID_ALL, DEFER_CALLCHAIN, DEFER_OUTPUT = 1 << 18, 1 << 38, 1 << 39
DEFERS = DEFER_CALLCHAIN | DEFER_OUTPUT

KERNEL_TEXT = 0xFFFFFFFF81000000


class Entry(NamedTuple):
    """A file offset in a binary, or without an ID an address, a marker or a cookie."""

    value: int
    build_id: bytes = b""

    @property
    def is_marker(self) -> bool:
        return not self.build_id and self.value >= 2**64 - 4095


KERNEL, USER, USER_DEFERRED = (Entry(2**64 - number) for number in (128, 512, 640))


class DeferredIp(NamedTuple):
    cookie: int
    address: int


class Event(NamedTuple):
    fields: Field
    flags: int = SAMPLE_ID_ALL
    config: int = 0  # of a software event: cpu-clock, task-clock, page-faults
    ids: tuple[int, ...] = (11,)
    read_format: int = 0
    registers: int = 0  # the mask of both sets


def mirrored(flags: int) -> int:
    """A big-endian compiler gives the first bit-field the top bit."""
    return int(f"{flags:064b}"[::-1], 2)
