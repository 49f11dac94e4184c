"""Tests of recordings that the tests' own writer makes up, with frames in two real binaries."""

import shutil
from collections.abc import Sequence
from typing import NamedTuple

import perfdata
from harness import Case, Word
from perfdata import DeferredIp, Entry, Event, Field
from perfdata_writer import Form, Writer
from programs import FRAME_POINTERS, build
from readelf import describe
from samples import Sample, read_samples

USUAL = Field.IDENTIFIER | Field.TID | Field.TIME | Field.CPU | Field.PERIOD
CLASSIC = Event(USUAL | perfdata.ADDRESS_FIELDS, ids=(11, 12, 13))
BY_ID = CLASSIC._replace(fields=USUAL | perfdata.BUILD_ID_FIELDS)
KERNEL_FUNCTIONS = {"entry": perfdata.KERNEL_TEXT + 0x100, "fault": perfdata.KERNEL_TEXT + 0x200}
SHORT_ID = "-Wl,--build-id=0x0102030405060708"
SPAN = 0x10000


class Stack(NamedTuple):
    kernel: list[str]  # innermost first
    user: list[str]

    @property
    def functions(self) -> list[str]:
        return self.kernel + self.user


STACKS = [
    Stack([], ["heavy", "work", "main"]),
    Stack(["fault", "entry"], ["plugin_work", "plugin_entry", "light", "main"]),
    Stack(["fault", "entry"], []),
    Stack([], ["plugin_work"]),
    Stack(["entry"], ["light", "work", "main"]),
]


def with_every_field(event: Event) -> Event:
    """WEIGHT_STRUCT would take the place of WEIGHT."""
    others = Field((1 << 24) - 1) & ~perfdata.ADDRESS_FIELDS
    return event._replace(fields=event.fields | others, read_format=7, registers=7)


def deferring(event: Event) -> Event:
    return event._replace(flags=event.flags | perfdata.DEFERS)


class WrittenCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.binaries = [
            describe(build("shares.c", *FRAME_POINTERS)),
            describe(build("plugin.c", "-shared", "-fPIC", SHORT_ID, *FRAME_POINTERS)),
        ]
        (self.folder / "tree").mkdir()
        for binary in self.binaries:
            shutil.copy(binary.path, self.folder / "tree")
        symbols = {"_text": perfdata.KERNEL_TEXT, **KERNEL_FUNCTIONS, "_etext": perfdata.KERNEL_TEXT + 0x300}
        (self.folder / "kallsyms").write_text("".join(f"{at:x} T {name}\n" for name, at in symbols.items()))

    def base(self, tid: int, number: int) -> int:
        return 0x7F00_0000_0000 + (tid << 24) + number * SPAN

    def begin(self, form: Form, *events: Event, tids: Sequence[int] = (7,), maps: bool = False) -> Writer:
        writer = Writer(form, *events)
        writer.map_kernel()
        for tid in tids:
            writer.name(tid, f"task{tid}")
            for number, binary in enumerate(self.binaries if maps else []):
                writer.map(tid, self.base(tid, number), SPAN, str(binary.path), binary.build_id)
        return writer

    def user_frames(self, stack: Stack, tid: int | None = None) -> list[Entry]:
        """Addresses if a thread is given, and else build IDs and offsets."""
        frames = []
        for name in stack.user:
            number = int(name.startswith("plugin"))
            entry = self.binaries[number].within(name)
            frames.append(entry if tid is None else Entry(self.base(tid, number) + entry.value))
        return frames

    def kernel_part(self, stack: Stack) -> list[Entry]:
        frames = [Entry(KERNEL_FUNCTIONS[name] + 2) for name in stack.kernel]
        return [perfdata.KERNEL, *frames] if frames else []

    def chain(self, stack: Stack, tid: int | None = None) -> list[Entry]:
        return self.kernel_part(stack) + (
            [perfdata.USER, *self.user_frames(stack, tid)] if stack.user else []
        )

    def add_stacks(self, writer: Writer, tid: int = 7) -> Writer:
        fields, classic = writer.events[0].fields, (Field.IP, Field.CALLCHAIN)
        for time, stack in enumerate(STACKS, 100):
            ip, chain = (self.chain(stack, tid if field in fields else None) for field in classic)
            writer.sample(tid, time, ip[1], chain)
        return writer

    def add_waiting(
        self, writer: Writer, stack: Stack, time: int, cookie: int, tid: int = 7, cpu: int = 0, event: int = 0
    ) -> None:
        """Adds a sample whose user part is left to a record."""
        chain = [*self.kernel_part(stack), perfdata.USER_DEFERRED, Entry(cookie)]
        ip: Entry | DeferredIp = chain[1] if stack.kernel else self.user_frames(stack, tid)[0]
        if not stack.kernel and Field.ID_IP in writer.events[event].fields:
            ip = DeferredIp(cookie, self.user_frames(stack, tid)[0].value)
        writer.sample(tid, time, ip, chain, cpu, event)

    def save(self, writer: Writer, name: str = "perf.data") -> None:
        (self.folder / name).write_bytes(bytes(writer))

    def read(self, *options: Word) -> list[Sample]:
        return read_samples(self, "--symbol-path", "tree", "--kallsyms", "kallsyms", *options)

    def functions(self, *options: Word) -> list[list[str]]:
        return [sample.functions for sample in self.read(*options)]
