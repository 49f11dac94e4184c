"""The events of a recording, and the records that the kernel writes beside the trace."""

import struct
from typing import NamedTuple

import perfdata
from perfdata import Field
from perfdata_writer import padded
from pt.kernel import TEXT
from pt.settings import Settings, Switches
from pt.steps import Mapping

EXIT, FORK, AUX, ITRACE_START, SWITCH, SWITCH_CPU_WIDE, TEXT_POKE, HW_ID = 4, 7, 11, 12, 14, 15, 20, 21
SWITCH_OUT, TRUNCATED = 1 << 13, 1
SOFTWARE, TRACEPOINT, RAW, PT_TYPE = 1, 2, 4, 8
DUMMY, SCHED_SWITCH = 9, 300
# Bits of the PT event's config, and of an event's flags
PT, CYC, POWER, FUP_ON_PTW, MTC, TSC, NORETCOMP, PTW, BRANCH, EVENT = (
    1 << bit for bit in (0, 1, 4, 5, 9, 10, 11, 12, 13, 31)
)
USER_ONLY, PRECISE, SWITCHES, AUX_OUTPUT, POKES = 3 << 5, 2 << 15, 1 << 26, 1 << 31, 1 << 33
TRACKING = sum(1 << bit for bit in (8, 9, 13, 23, 24))
TIME_SHIFT, TIME_MULT, TIME_ZERO = 31, 1 << 30, 10**9
# Flags, the general registers and the IP, and XMM0 and XMM1
SAMPLED_REGISTERS = 0xF_00FF_03FF


class Event(NamedTuple):
    name: str
    type: int
    config: int
    fields: Field
    flags: int
    period: int = 1

    def attr(self) -> bytes:
        start = struct.pack("<II5Q", self.type, 128, self.config, self.period, self.fields, 4, self.flags)
        branches = 8 if Field.BRANCH_STACK in self.fields else 0
        registers = SAMPLED_REGISTERS if Field.REGS_INTR in self.fields else 0
        return start + struct.pack("<24xQ16xQ24x", branches, registers)


class Who(NamedTuple):
    pid: int
    tid: int
    name: str
    cpu: int = 0
    buffer: int = 0
    time: int = 0  # a TSC value


class Record(NamedTuple):
    who: Who
    type: int
    misc: int
    body: bytes
    event: str


def pt_config(settings: Settings) -> int:
    config = PT | BRANCH | TSC * settings.tsc | NORETCOMP * (not settings.compresses_returns)
    config |= max(0, settings.psb_bytes.bit_length() - 12) << 24 | EVENT * settings.event_trace
    config |= PTW * bool(settings.ptwrite) | FUP_ON_PTW * (settings.ptwrite == "fup")
    if settings.mtc_period is not None:
        config |= MTC | settings.mtc_period << 14
    if settings.cyc_threshold is not None:
        config |= CYC | settings.cyc_threshold << 19
    return config | POWER * ("sleep" in settings.incidents)


def events_of(settings: Settings) -> dict[str, Event]:
    fields = Field.IP | Field.TID | Field.IDENTIFIER
    fields |= Field.TIME * settings.tsc | Field.CPU * bool(settings.switches)
    flags = perfdata.SAMPLE_ID_ALL | (0 if settings.kernel else USER_ONLY)
    tracking = flags | TRACKING | SWITCHES * (settings.switches > Switches.TRACEPOINT)
    tracking |= POKES * settings.kernel
    events = {
        "pt": Event("intel_pt//" + "u" * (not settings.kernel), PT_TYPE, pt_config(settings), fields, flags),
        "tracking": Event("dummy:u", SOFTWARE, DUMMY, fields, tracking),
    }
    if settings.switches == Switches.TRACEPOINT:
        traced = fields | Field.PERIOD | Field.RAW
        events["switch"] = Event("sched:sched_switch", TRACEPOINT, SCHED_SWITCH, traced, flags & ~USER_ONLY)
    if "pebs" in settings.incidents:
        flags |= PRECISE | AUX_OUTPUT
        fields |= Field.REGS_INTR
        memory = Field.ADDR | Field.WEIGHT | Field.DATA_SRC
        events["pebs0"] = Event("r3c:pp", RAW, 0x3C, fields | Field.BRANCH_STACK, flags, 1009)
        events["pebs1"] = Event("r5d0:pp", RAW, 0x5D0, fields | memory, flags, 53)
    return events


def string(text: str) -> bytes:
    return padded(text.encode() + b"\0")


class Sideband:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.events = settings, events_of(settings)
        self.records: list[Record] = []

    def id_of(self, event: str, buffer: int) -> int:
        return 100 * (1 + list(self.events).index(event)) + buffer

    def encode(self, record: Record) -> bytes:
        who, fields = record.who, self.events[record.event].fields
        identifier, common = struct.pack("<Q", self.id_of(record.event, who.buffer)), b""
        common += struct.pack("<iI", who.pid, who.tid)
        if Field.TIME in fields:
            common += struct.pack("<Q", who.time and TIME_ZERO + (who.time * TIME_MULT >> TIME_SHIFT))
        if Field.CPU in fields:
            common += struct.pack("<Q", who.cpu)
        if record.type == perfdata.SAMPLE:
            body = identifier + struct.pack("<Q", TEXT) + common + record.body
        else:
            body = record.body + common + identifier
        return struct.pack("<IHH", record.type, record.misc, 8 + len(body)) + body

    def add(self, who: Who, kind: int, misc: int, body: bytes, event: str = "tracking") -> None:
        self.records.append(Record(who, kind, misc, body, event))

    def map_kernel(self, size: int) -> None:
        body = struct.pack("<iI3Q", -1, 0, TEXT, size, TEXT) + string("[kernel.kallsyms]_text")
        self.add(Who(0, 0, ""), perfdata.MMAP, perfdata.IN_KERNEL, body)

    def name(self, who: Who, misc: int = 0) -> None:
        self.add(who, perfdata.COMM, misc, struct.pack("<II", who.pid, who.tid) + string(who.name))

    def map(self, who: Who, mapping: Mapping) -> None:
        start, end, offset, path = mapping
        body = struct.pack("<II3Q24xII", who.pid, who.tid, start, end - start, offset, 5, 2) + string(path)
        self.add(who, perfdata.MMAP2, perfdata.IN_USER, body)

    def fork(self, who: Who, pid: int, tid: int) -> None:
        self.add(who, FORK, 0, struct.pack("<4I8x", pid, who.pid, tid, who.tid))

    def exit(self, who: Who) -> None:
        self.add(who, EXIT, 0, struct.pack("<4I8x", who.pid, 1, who.tid, 1))

    def start_trace(self, who: Who) -> None:
        self.add(who, ITRACE_START, 0, struct.pack("<II", who.pid, who.tid), "pt")

    def truncate(self, who: Who, offset: int) -> None:
        self.add(who, AUX, 0, struct.pack("<3Q", 0, offset, TRUNCATED), "pt")

    def assign_counters(self, who: Who, counters: list[int]) -> None:
        for number, counter in enumerate(counters):
            self.add(who, HW_ID, 0, struct.pack("<Q", counter), f"pebs{number}")

    def poke(self, who: Who, address: int, old: bytes, new: bytes) -> None:
        body = padded(struct.pack("<QHH", address, len(old), len(new)) + old + new)
        self.add(who, TEXT_POKE, perfdata.IN_KERNEL, body)

    def switch_out(self, who: Who, other: Who) -> None:
        if self.settings.switches == Switches.TRACEPOINT:
            raw = struct.pack("<H2xi16siiq", SCHED_SWITCH, who.tid, who.name.encode(), who.tid, 120, 0)
            raw += struct.pack("<16sii4x", other.name.encode(), other.tid, 120)
            body = struct.pack("<QI", 1, len(raw)) + raw
            self.add(who, perfdata.SAMPLE, perfdata.IN_KERNEL, body, "switch")
        else:
            self.switch_in(who, other, SWITCH_OUT)

    def switch_in(self, who: Who, other: Who, misc: int = 0) -> None:
        if self.settings.switches == Switches.CPU_WIDE:
            self.add(who, SWITCH_CPU_WIDE, misc, struct.pack("<II", other.pid, other.tid))
        elif self.settings.switches == Switches.PER_TASK and who.tid:
            self.add(who, SWITCH, misc, b"")
