#!/usr/bin/env python3
"""Makes up recordings of a generated program. With one compiler, each run makes the same.

usage: crowd.py FOLDER SAMPLES

It writes flat.data with that many samples, fp.data and dwarf.data with fewer, the binaries below symfs, and kallsyms.
"""

import struct
import subprocess
import sys
from pathlib import Path
from random import Random

import perfdata
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer

BINARIES, FUNCTIONS, KERNEL_FUNCTIONS, PROCESSES, ROUND = 3, 100, 20_000, 12, 2_000
BASE, SPAN, STACK, FRAME_SIZE = 0x7F00_0000_0000, 1 << 20, 0x7FFF_0000_0000, 96
FLAT = Event(Field.IP | Field.TID | Field.TIME | Field.PERIOD)
FP = FLAT._replace(fields=FLAT.fields | Field.CALLCHAIN)
# The registers are x86-64's frame pointer, stack pointer and instruction pointer.
NO_USER_CHAIN = 1 << 22
DWARF = Event(FP.fields | Field.REGS_USER | Field.STACK_USER, FP.flags | NO_USER_CHAIN, registers=7 << 6)
OPTIONS = ["--symfs", "symfs", "--kallsyms", "kallsyms"]

PRELUDE = """unsigned elsewhere(unsigned);
static inline __attribute__((always_inline)) unsigned stir(unsigned x) { return elsewhere(x * 31 + (x >> 7)); }
static inline __attribute__((always_inline)) unsigned churn(unsigned x) { return stir(x) ^ stir(x + 1); }
"""


def compile_binary(folder: Path, number: int) -> list[range]:
    """Returns the offsets in each function at which its frame is set up."""
    lines = (
        f"unsigned step{number}_{i}(unsigned x) {{ return churn(churn(x) + {i}) + 1; }}\n"
        for i in range(FUNCTIONS)
    )
    (folder / "crowd.c").write_text(PRELUDE + "".join(lines))
    flags = (
        f"-O1 -g -fno-omit-frame-pointer -shared -fPIC -nostdlib -Wl,--build-id=0x{number + 1:040x}".split()
    )
    binary = f"symfs/crowd{number}.so"
    subprocess.run(
        ["cc", *flags, f"-fdebug-prefix-map={folder}=.", "-o", binary, "crowd.c"], cwd=folder, check=True
    )
    listed = subprocess.check_output(["nm", "-nS", binary], cwd=folder, text=True).splitlines()
    sizes = [[int(word, 16) for word in line.split()[:2]] for line in listed if " T step" in line]
    return [range(start + 16, start + size - 16) for start, size in sizes]


class CrowdWriter(Writer):
    user: list[int] = []  # the next sample's stack

    def plain_field(self, field: Field, event: Event, tid: int, time: int, cpu: int) -> bytes:
        if field == Field.PERIOD:
            return self.words(1000)
        if field == Field.REGS_USER:
            return self.words(2, STACK + FRAME_SIZE - 16, STACK, self.user[0])
        if field == Field.STACK_USER:
            frames = enumerate([*self.user[1:], 0], 2)
            layout = f"<{FRAME_SIZE - 16}xQQ"
            stack = b"".join(struct.pack(layout, STACK + i * FRAME_SIZE - 16, caller) for i, caller in frames)
            return self.words(len(stack)) + stack + self.words(len(stack))
        return super().plain_field(field, event, tid, time, cpu)


class Crowd:
    def __init__(self, folder: Path) -> None:
        self.random = Random(1)
        self.code = [
            range(BASE + number * SPAN + body.start, BASE + number * SPAN + body.stop)
            for number in range(BINARIES)
            for body in compile_binary(folder, number)
        ]
        self.random.shuffle(self.code)

    def skewed(self, count: int) -> int:
        return int(count * self.random.random() ** 4)

    def user_stack(self, depth: int) -> list[int]:
        """Innermost first. Each function has a few callees, and a favourite."""
        stack, at = [], 0
        for _ in range(depth):
            callee = self.skewed(4)
            stack.append(self.code[at][callee * 5])
            at = (at * 7 + callee + 1) % len(self.code)
        return [
            self.random.choice(self.code[(at + self.skewed(len(self.code))) % len(self.code)]),
            *reversed(stack),
        ]

    def add_sample(self, writer: CrowdWriter, time: int) -> None:
        event = writer.events[0]
        writer.user = self.user_stack(0 if event == FLAT else self.random.randrange(4, 16))
        in_kernel = self.random.random() < 0.1
        kernel = [perfdata.KERNEL, Entry(perfdata.KERNEL_TEXT + 64 * self.skewed(KERNEL_FUNCTIONS) + 8)]
        user = [perfdata.USER, *map(Entry, writer.user)]
        chain = kernel * in_kernel + user * (event != DWARF)
        writer.sample(100 + self.skewed(PROCESSES), time, (kernel if in_kernel else user)[1], chain)

    def record(self, event: Event, samples: int) -> bytes:
        writer = CrowdWriter(Form(), event)
        writer.features[6] = writer.counted(b"x86_64")
        writer.map_kernel()
        for tid in range(100, 100 + PROCESSES):
            writer.name(tid, f"task{tid % 3}")
            for number in range(BINARIES):
                writer.map(
                    tid, BASE + number * SPAN, SPAN, f"/crowd{number}.so", (number + 1).to_bytes(20, "big")
                )
        for start in range(0, samples, ROUND):
            ticks = range(start, min(start + ROUND, samples))
            for tick in [*ticks[::2], *ticks[1::2]]:  # as from two rings
                self.add_sample(writer, 10**9 + 50_000 * tick)
            writer.end_round()
        return bytes(writer)


def make(folder: Path, samples: int) -> None:
    (folder / "symfs").mkdir(parents=True)
    names = ["_text", *(f"kernel_step{i}" for i in range(1, KERNEL_FUNCTIONS)), "_etext"]
    lines = (f"{perfdata.KERNEL_TEXT + 64 * i:x} T {name}\n" for i, name in enumerate(names))
    (folder / "kallsyms").write_text("".join(lines))
    crowd = Crowd(folder)
    for name, event, count in (
        ("flat", FLAT, samples),
        ("fp", FP, samples // 4),
        ("dwarf", DWARF, samples // 8),
    ):
        (folder / f"{name}.data").write_bytes(crowd.record(event, count))


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
