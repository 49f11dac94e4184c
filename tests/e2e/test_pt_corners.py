"""Traces of a few packets each, for what no stepped program does. The truth is read off the code below."""

import platform
import struct

from harness import Case, tool
from perfdata_writer import Form, padded
from raw_traces import PSB, PSBEND, TraceWriter

CODE = """
_start: jmp 1f; ud2; .ascii "perf,ptwrite  "; 1: jmp _start
.org 0x40; nop; call *%rax; nop; syscall
.org 0x60; nop; jz 2f; nop; nop; jmp *%rax; 2: nop; syscall
.org 0x80; call 3f; nop; syscall
.org 0xa0; 3: call 4f; nop; ret
.org 0x100; 4: ret
.org 0x120; jmp 5f; ud2; .ascii "perf,ptwrite  "; 5: jz 6f; 6: jmp 5b
"""
TEXT = 0x401000
LOOP = TEXT + 0x132  # it takes any outcomes, with two instructions for each
TAKEN, END, OVERFLOW = b"\x06", b"\x01", b"\x02\xf3"
ITRACE_START, KSYMBOL, TEXT_POKE, FEATURE, CPUID = 12, 17, 20, 80, 9


def with_address(header):
    return lambda address: bytes([0xC0 | header]) + struct.pack("<Q", address)


begin, tip, leave, fup = map(with_address, (0x11, 0x0D, 0x01, 0x1D))


def tsc(time):
    return b"\x19" + time.to_bytes(7, "little")


def start(time=1000):
    return PSB + tsc(time) + PSBEND + b"\x99\x05"


class Corners(Case):
    def setUp(self):
        super().setUp()
        if platform.machine() != "x86_64":
            self.skipTest("the code is assembled for x86-64")
        (self.folder / "code.s").write_text(".globl _start" + CODE)
        self.call(tool("gcc"), "-nostdlib", "-static", "-no-pie", "-o", "code", "code.s")

    def writer(self, filters="", is_snapshot=False):
        writer = TraceWriter(Form(is_pipe=True))
        writer.settings(filters.replace("@", f"@{self.folder}/code").encode(), is_snapshot)
        for tid in (7, 8):
            writer.map(tid, TEXT - 0x1000, 0x2000, str(self.folder / "code"), time=2)
        self.runs(writer, 7, time=3)
        return writer

    def runs(self, writer, tid, time):
        writer.add(ITRACE_START, 0, struct.pack("<II", tid, tid), tid, time)

    def decode(self, writer, *words):
        (self.folder / "trace").write_bytes(bytes(writer))
        return self.wick("script", "-i", "trace", *words).out

    def flow(self, writer, packets):
        """The branches as offsets in the code, and the errors by their codes."""
        writer.piece(start() + packets)
        found = []
        for line in self.decode(writer, "--itrace=be", "-F", "ip,addr").splitlines():
            if "error" in line:
                found.append(int(line.split("code ")[1].split(":")[0]))
            else:
                found.append(tuple(max(int(word, 16) - TEXT, -1) for word in line.split("=>")))
        return found

    def test_a_loop_through_the_mark_of_an_emulated_ptwrite_ends(self):
        self.assertEqual(self.flow(self.writer(), begin(TEXT) + TAKEN)[-1], 10)

    def test_an_emulated_ptwrite_is_spelt_by_branches(self):
        writer, payload = self.writer(), 0x8123456789ABCDEF
        nibbles = bytes(0x20 | (payload >> shift & 15) << 1 for shift in range(60, -4, -4))
        writer.piece(start() + begin(TEXT + 0x120) + nibbles)
        self.assertIn(f"payload: {payload:#x}", self.decode(writer, "--itrace=w"))

    def test_a_long_way_without_a_psb(self):
        writer = self.writer()
        writer.piece(start() + begin(LOOP) + b"\xd4" * 50_000)
        periods = self.decode(writer, "--itrace=i599999i", "-F", "period,ip").split()
        self.assertEqual(periods, ["599999", f"{LOOP:x}"])

    def test_a_range_of_time_has_what_the_whole_has_there(self):
        writer = self.writer()
        lap = begin(LOOP) + b"\xd4" * 7000 + fup(LOOP) + END
        writer.piece(b"".join(start(time) + lap for time in range(1000, 10000, 1000)))
        words = ("--itrace=p", "--ns", "-F", "time,event")
        whole = [line for line in self.decode(writer, *words).splitlines() if "psb" in line]
        part = self.decode(writer, *words, "--time", "0.000004,0.0000071").splitlines()
        self.assertEqual([line for line in part if "psb" in line], whole[3:7])

    def test_a_call_through_a_null_pointer_is_the_last_branch(self):
        found = self.flow(self.writer(), begin(TEXT + 0x40) + tip(0) + fup(0) + END)
        self.assertEqual(found, [(-1, 0x40), (0x41, -1), (-1, -1)])

    def test_a_branch_that_is_not_taken_leaves_a_filter(self):
        found = self.flow(self.writer("filter 0x1060/0x3@"), begin(TEXT + 0x60) + leave(TEXT + 0x63))
        self.assertEqual(found, [(-1, 0x60), (0x61, 0x63)])

    def test_a_call_out_of_a_filter_returns_unseen(self):
        for leaving in (leave(TEXT + 0x100), END):
            packets = begin(TEXT + 0x80) + leaving + begin(TEXT + 0xA5) + TAKEN + END
            found = self.flow(self.writer("filter 0x1080/0x40@"), packets)
            self.assertEqual(found[2:], [(0xA0, 0x100), (-1, 0xA5), (0xA6, 0x85), (0x86, -1)])

    def test_an_overflow_without_its_fup(self):
        found = self.flow(self.writer(), begin(TEXT + 0x40) + OVERFLOW + TAKEN + tip(TEXT + 0x43) + END)
        self.assertEqual(found, [(-1, 0x40), 7, (-1, 0x43), (0x44, -1)])

    def test_an_overflow_inside_a_cyc_on_skylake(self):
        writer = self.writer()
        model = padded(b"GenuineIntel,6,94,3\0")
        feature = writer.words(CPUID) + writer.pack("I", len(model)) + model
        writer.records.insert(0, writer.framed(FEATURE, 0, padded(feature)))
        found = self.flow(writer, begin(TEXT + 0x40) + b"\x0f" + OVERFLOW + fup(TEXT + 0x60) + TAKEN + END)
        self.assertEqual(found, [(-1, 0x40), 7, (-1, 0x60), (0x61, 0x67), (0x68, -1)])

    def test_kernel_code_that_is_replaced_by_other_code(self):
        place, writer = 0xFFFFFFFFC0000000, self.writer()
        for name, code, time in ((b"first\0", b"\x90\x90\xff\xe0", 10), (b"second\0", b"\x90\xff\xe0", 2000)):
            for is_removal in (0, 1):
                body = struct.pack("<QIHH", place, 4096, 2, is_removal) + padded(name)
                writer.add(KSYMBOL, 1, body, 7, time + 1500 * is_removal)
            writer.add(TEXT_POKE, 1, padded(struct.pack("<QHH", place, 0, len(code)) + code), 7, time + 1)
        found = self.flow(writer, begin(place) + END + tsc(3000) + begin(place) + END)
        self.assertEqual(found[1::2], [(place + 2 - TEXT, -1), (place + 1 - TEXT, -1)])

    def test_no_thread_keeps_its_callers_over_a_gap(self):
        writer = self.writer(is_snapshot=True)
        interrupted = begin(TEXT + 0x80) + fup(TEXT + 0xA0) + END
        resumed = begin(TEXT + 0x43) + END
        for time, packets in ((1000, interrupted), (5000, resumed)):
            self.runs(writer, 7, time - 100)
            self.runs(writer, 8, time + 500)
            writer.piece(start(time) + packets + tsc(time + 1000) + packets)
        chains = [chain.split() for chain in self.decode(writer, "--itrace=i1ig", "-F", "ip").split("\n\n")]
        late = [chain for chain in chains if chain and chain[0].endswith("1044")]
        self.assertEqual([len(chain) for chain in late], [1, 1])

    def test_a_psb_mends_a_time_that_damage_has_moved_on(self):
        writer, work = self.writer(), begin(TEXT + 0x43) + END
        self.runs(writer, 8, time=500_000)
        writer.piece(start(1000) + tsc(900_000) + work + start(2000) + work)
        self.assertEqual(self.decode(writer, "--itrace=i1i", "-F", "tid").split(), ["8", "8", "7", "7"])

    def test_letters_that_choose_nothing(self):
        writer = self.writer()
        writer.piece(start() + begin(TEXT + 0x43) + END)
        self.decode(writer)
        self.assertIn("choose no samples", self.wick("script", "-i", "trace", "--itrace=q").err)
        self.assertIn("add nothing to branches", self.wick("script", "-i", "trace", "--itrace=bg").err)
