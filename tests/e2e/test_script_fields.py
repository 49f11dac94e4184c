"""script's fields for memory, branches, registers, cgroups and times, and its switches."""

import datetime
import random
import re
import time

from harness import Word, new_perf, tool
from perfdata import Entry, Event, Field
from perfdata_writer import ORDERS, Form
from programs import build, need_sampling
from records import Branch, FieldWriter
from written import KERNEL_FUNCTIONS, SPAN, USUAL, WrittenCase

MACHINES = dict(i386=3, mips=8, ppc64=21, s390x=22, arm=40, x86_64=62, arm64=183, riscv=243, loongarch=258)


class Fields(WrittenCase):
    def writer(self, fields: Field, form: Form = Form()) -> FieldWriter:
        return FieldWriter(form, Event(USUAL | Field.IP | fields))

    def lines(self, *words: Word) -> list[str]:
        return [" ".join(line.split()) for line in self.wick("script", *words).out.splitlines()]

    def assert_as_perf(self, *words: Word) -> None:
        self.assertEqual(self.wick("script", *words).out, self.call(new_perf(), "script", *words).out, words)

    def test_branches_are_named_in_the_space_of_their_moment(self) -> None:
        shares, plugin = self.binaries
        start, heavy, work = self.base(7, 0), shares.within("heavy").value, plugin.within("plugin_work").value
        fault = KERNEL_FUNCTIONS["fault"] + 1
        for form in ORDERS:
            out = self.writer(Field.BRANCH_STACK, form)
            out.map_kernel()
            for moment, binary, offset in ((10, shares, heavy), (20, plugin, work)):
                out.branches = [Branch(start + offset, fault, 1, cycles=9, kind=7), Branch(1, 2, 0, 1, 1, 1)]
                out.sample(7, moment + 1, Entry(start), [])
                out.map(7, start, SPAN, str(binary.path), binary.build_id, moment)
            self.save(out)
            flags, rest = "M/-/-/9/SYSCALL/-", "P/X/A/0//-"
            self.assertEqual(
                self.lines("-F", "brstacksym", "--kallsyms", "kallsyms"),
                [f"{f}+0x2/fault+0x1/{flags} [unknown]/[unknown]/{rest}" for f in ("heavy", "plugin_work")],
            )
            self.assertEqual(
                self.lines("-F", "brstack")[0], f"{start + heavy:#x}/{fault:#x}/{flags} 0x1/0x2/{rest}"
            )
            offsets = self.lines("-F", "brstackoff,dso")[1]
            self.assertIn(f"{work:#x} ({plugin.path})/0x201 ([kernel.kallsyms])/M", offsets)

    def test_embedded_symbols_name_branches(self) -> None:
        shares, start = self.binaries[0], self.base(7, 0)
        out = self.writer(Field.BRANCH_STACK)
        out.map(7, start, SPAN, "/gone", shares.build_id)
        out.branches = [Branch(*(start + shares.within(name).value for name in ("work", "light")))]
        out.sample(7, 1, Entry(start), [])
        self.save(out)
        self.wick("inject", "--embed-symbols", "--symbol-path", "tree", "-i", "perf.data", "-o", "whole")
        self.assertEqual(self.lines("-F", "brstacksym", "-i", "whole"), ["work+0x2/light+0x2/-/-/-/0//-"])

    def test_flags_of_branches_as_perf(self) -> None:
        out = self.writer(Field.BRANCH_STACK)
        out.branches = [
            Branch(n, n + 1, n % 3 == 0, n % 3 == 1, n & 1, n >> 1 & 1, 2000 * n, min(n, 15), n % 4, n % 8)
            for n in range(24)
        ]
        out.sample(7, 1, Entry(1), [])
        self.save(out)
        for fields in ("brstack", "brstacksym,dso", "brstackoff,dsoff", "brstackoff,brstack"):
            self.assert_as_perf("-F", fields)

    def test_branches_that_were_not_recorded_are_told(self) -> None:
        self.save_sources([0])
        self.assertIn("without -b or -j", self.wick("script", "-F", "+brstack").err)

    def save_sources(self, sources: list[int]) -> None:
        out = self.writer(Field.DATA_SRC)
        for moment, source in enumerate(sources, 1):
            out.values[Field.DATA_SRC] = source
            out.sample(7, moment, Entry(1), [])
        self.save(out)

    def test_data_source(self) -> None:
        self.save_sources([0x11868100242, 0x1E05080021])
        self.assertEqual(
            self.lines("-F", "data_src"),
            [
                "11868100242 |OP LOAD|LVL LFB/MAB hit|SNP None|TLB L1 or L2 hit|LCK No|BLK N/A",
                "1e05080021 |OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK N/A|BLK N/A",
            ],
        )

    def test_data_sources_as_perf(self) -> None:
        """perf cuts the text at 99 bytes, and has no name for level 0."""
        chance = random.Random(1)
        sources = [sum({1 << chance.randrange(43) for _ in range(n % 5)}) for n in range(600)]
        sources += [level << 33 | hops << 43 | 0x40 for level in range(16) for hops in range(5)]
        self.save_sources([source for source in sources if source >> 33 & 15 != 7])
        words = ["script", "-F", "data_src"]
        ours, theirs = self.wick(*words), self.call(new_perf(), *words)
        self.assertEqual([line[:99] for line in ours.out.splitlines()], theirs.out.splitlines())

    def test_registers_of_each_architecture_as_perf(self) -> None:
        for name, number in MACHINES.items():
            event = Event(USUAL | Field.IP | Field.REGS_USER | Field.REGS_INTR, registers=2**64 - 1)
            out = FieldWriter(Form(is_pipe=True), event)
            out.machine(number)
            out.sample(7, 1, Entry(1), [])
            self.save(out, name)
            self.assert_as_perf("-F", "iregs,uregs", "-i", name)

    def test_cgroups(self) -> None:
        out = self.writer(Field.CGROUP)
        out.cgroup(5, "/early")
        for moment, number in ((1, 5), (2, 6), (4, 6)):
            out.values[Field.CGROUP] = number
            out.sample(7, moment, Entry(1), [])
        out.cgroup(6, "/late", time=3)
        self.save(out)
        self.assertEqual(self.lines("-F", "cgroup"), ["/early", "unknown", "/late"])

    def test_relative_times(self) -> None:
        out = self.writer(Field.ADDR)
        for microseconds in (5_000_000, 5_000_250, 7_000_000):
            out.sample(7, 1000 * microseconds, Entry(1), [])
        self.save(out)
        self.assertEqual(self.lines("-F", "time", "--reltime"), ["0.000000:", "0.000250:", "2.000000:"])
        self.assertEqual(
            self.lines("-F", "time", "--deltatime", "-i", "perf.data", "-i", "perf.data")[:4],
            ["0.000000:", "0.000250:", "1.999750:", "-2.000000:"],
        )
        self.assert_refused(self.attempt("script", "--reltime", "--deltatime"), "exclude each other")
        self.assert_refused(self.attempt("script", "-F", "tod"), "perf.data was recorded without a clock")

    def test_switching_on_and_off(self) -> None:
        out = FieldWriter(Form(), *(Event(USUAL | Field.IP, config=n, ids=(11 + n,)) for n in range(3)))
        for moment, event in enumerate([0, 2, 1, 0, 1, 2, 0, 1, 0], 1):
            out.sample(7, moment, Entry(1), [], event=event)
        self.save(out)
        _, on, off = self.wick("evlist").out.split()
        for words, periods in (
            (["--switch-on", on, "--switch-off", off], "459"),
            (["--switch-on", on, "--switch-off", off, "--show-on-off-events"], "345689"),
            (["--switch-off", off], "1"),
        ):
            self.assertEqual("".join(self.lines("-F", "period", *words)), periods)
        self.assert_refused(self.attempt("script", "--switch-on", "nothing"), "no event named 'nothing'")

    def test_time_of_day_and_variables(self) -> None:
        need_sampling()
        before = time.time()
        self.call(new_perf(), "record", *"-e page-faults:u -c 1 -d -k mono --".split(), build("variable.c"))
        first = self.wick("script", "-F", "tod", env={"TZ": "UTC"}).out.splitlines()[0].strip()
        moment = datetime.datetime.fromisoformat(first + "+00:00").timestamp()
        self.assertTrue(before - 1 < moment < time.time() + 1)
        self.assertIn("table+0x4000", [line.split()[1] for line in self.lines("-F", "addr,sym,symoff")])
        self.assert_as_perf("-F", "tod,time,addr,data_src", "--ns")

    def test_breakpoints_as_perf(self) -> None:
        need_sampling()
        program = build("variable.c", "-no-pie")
        table = re.search(r"(\w+) . table$", self.call(tool("nm"), program).out, re.MULTILINE)
        assert table
        event = f"mem:{int(table[1], 16) + 0x4000:#x}:wu"
        if self.start(new_perf(), "record", "-e", event, "-c", "1", "-d", program).finish().status:
            self.skipTest("there are no hardware breakpoints")
        self.assertEqual(self.lines("-F", "ip,sym")[0].split()[1], "main")
        self.assert_as_perf()
        self.assert_as_perf("-F", "break:+addr")
