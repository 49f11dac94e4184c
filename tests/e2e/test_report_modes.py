"""`report` on recordings that the test writes, so that the right answer is known."""

import struct
from collections.abc import Sequence

import perfdata
from perfdata import Entry, Event, Field
from perfdata_writer import ORDERS, Form, Writer
from written import CLASSIC, USUAL, Stack, WrittenCase

MISPREDICTED, PREDICTED, CYCLES, CONDITIONAL, CALL = 1, 2, 1 << 4, 1 << 20, 4 << 20
CALL_STACK = 1 << 11
L1_HIT, L3_HIT = (2 | 8) << 5, (2 | 64) << 5


class Filler(Writer):
    """The next sample has these words as its fields."""

    given: dict[Field, Sequence[int]]
    branch_kinds = 0

    def plain_field(self, field: Field, event: Event, tid: int, time: int, cpu: int) -> bytes:
        if field in getattr(self, "given", {}):
            return self.words(*self.given[field])
        return super().plain_field(field, event, tid, time, cpu)

    def attr(self, event: Event) -> bytes:
        attr = super().attr(event)
        return attr[:72] + self.words(self.branch_kinds) + attr[80:]

    def fork(self, parent: int, child: int, time: int) -> None:
        self.add(7, 0, self.pack("4IQ", child, parent, child, parent, time), child, time)


class Modes(WrittenCase):
    def filler(self, form: Form, *events: Event) -> Filler:
        writer = Filler(form, *events)
        writer.records = self.begin(form, *events, maps=True).records
        return writer

    def at(self, function: str) -> int:
        return self.user_frames(Stack([], [function]), 7)[0].value

    def text(self, line: str) -> str:
        return self.wick("report", "--no-inline", "--kallsyms", "kallsyms", *line.split()).out

    def rows(self, line: str) -> list[list[str]]:
        lines = self.text(f"-q -t | {line}").splitlines()
        return [[cell.strip() for cell in row.split("|")] for row in lines if "|" in row]

    def write_branches(self, kinds: int = 0) -> None:
        writer = self.filler(Form(), Event(USUAL | perfdata.ADDRESS_FIELDS | Field.BRANCH_STACK))
        writer.branch_kinds = kinds
        into_heavy = (self.at("work"), self.at("heavy"), MISPREDICTED | 5 * CYCLES | CALL)
        into_work = (self.at("main"), self.at("work"), PREDICTED | 40000 * CYCLES | CALL)
        loop = (self.at("heavy") + 1, self.at("heavy"), CONDITIONAL)
        for time, branches in enumerate(([into_heavy, into_work], [] if kinds else [loop, into_heavy]), 100):
            writer.given = {Field.BRANCH_STACK: [len(branches), *(word for one in branches for word in one)]}
            ip = Entry(self.at("heavy"))
            writer.sample(7, time, ip, [perfdata.USER, ip, Entry(self.at("light"))])
        self.save(writer)

    def test_branches(self) -> None:
        self.write_branches()
        self.assertEqual(
            self.rows("-b -s symbol_from,symbol_to,mispredict,cycles"),
            [
                ["50.00%", "[.] work", "[.] heavy", "Y", "5"],
                ["25.00%", "[.] heavy", "[.] heavy", "N/A", "-"],
                ["25.00%", "[.] main", "[.] work", "N", "40000"],
            ],
        )
        by_address = self.rows("-b -F sample,addr_from")
        self.assertEqual(by_address[:2], [["2", "[.] work+0x2"], ["1", "[.] heavy+0x3"]])
        self.assertEqual(self.rows("-b -n -s comm"), [["100.00%", "4", "task7"]])
        binary = self.binaries[0]
        address = binary.address_of(binary.within("heavy").value)
        line = self.call("addr2line", "-s", "-e", binary.path, hex(address)).out.split()[0]
        self.assertEqual(self.rows("-b -s srcline_to")[0], ["75.00%", line])
        text = self.text("-b")
        self.assertRegex(text, r"# Samples: 2  of event .*\n# Event count \(approx.\): 4\n")
        self.assertRegex(text, r"COND_BWD:  25.0%\n(.*CROSS.*\n)*    COND:  25.0%\n    CALL:  75.0%\n\Z")

    def test_recorded_calls_make_the_chain(self) -> None:
        self.write_branches(CALL_STACK)
        chains = self.text("-q --no-children -s comm -g folded,0,caller,count").splitlines()
        self.assertEqual(sorted(chains[1:3]), ["1 heavy", "1 main;work;heavy"])

    def test_memory(self) -> None:
        fields = USUAL | Field.IP | Field.ADDR | Field.WEIGHT | Field.DATA_SRC | Field.DATA_PAGE_SIZE
        for form in ORDERS:
            writer = self.filler(form, Event(fields))
            accesses = ((0x5008, 10, L1_HIT), (0x5038, 10, L1_HIT), (0x5040, 79, L3_HIT), (0x5040, 0, L3_HIT))
            for time, (address, weight, source) in enumerate(accesses, 100):
                writer.given = {Field.ADDR: [address], Field.WEIGHT: [weight], Field.DATA_SRC: [source]}
                writer.given[Field.DATA_PAGE_SIZE] = [2 << 20]
                writer.sample(7, time, Entry(self.at("heavy")), [])
            self.save(writer)
            self.assertEqual(
                self.rows("--mem-mode -s mem,dcacheline,data_page_size"),
                [
                    ["80.00%", "L3 hit", "[X] 0x0000000000005040", "2M"],
                    ["20.00%", "L1 hit", "[X] 0x0000000000005000", "2M"],
                ],
            )
            self.assertEqual(self.rows("--mem-mode -s local_weight,weight")[1], ["20.00%", "10", "20"])
            self.assertEqual(self.rows("-F weight1,sym"), [["24.8", "[.] heavy"]])

    def write_stacks(self, *events: Event) -> None:
        """A sample's period is its time."""
        writer = self.begin(Form(), *events, maps=True)
        stacks = {60: ["heavy", "work", "main"], 30: ["plugin_work", "plugin_entry", "main"], 10: ["light"]}
        for period, names in sorted(stacks.items()):
            chain = self.chain(Stack([], names), 7)
            writer.sample(7, period, chain[1], chain, event=len(events) - 1)
        self.save(writer)

    def test_a_sample_counts_once_at_each_level(self) -> None:
        self.write_stacks(CLASSIC)
        self.assertEqual(
            [line.split() for line in self.text("-q -H -g none -s dso,sym --percent-limit 20").splitlines()],
            [
                ["100.00%", "70.00%", "shares"],
                ["90.00%", "0.00%", "[.]", "main"],
                ["60.00%", "60.00%", "[.]", "heavy"],
                ["60.00%", "0.00%", "[.]", "work"],
                ["30.00%", "30.00%", "plugin"],
                ["30.00%", "30.00%", "[.]", "plugin_work"],
                ["30.00%", "0.00%", "[.]", "plugin_entry"],
                [],
                [],
            ],
        )

    def test_a_hierarchy_has_the_graphs_of_the_table(self) -> None:
        self.write_stacks(CLASSIC)
        flat, tree = (
            [line for line in self.text(f"-q --no-children {option}").splitlines() if "%  " not in line]
            for option in ("", "-H")
        )
        self.assertIn("            ---heavy", tree)
        self.assertEqual(sorted(flat), sorted(tree))

    def test_a_group_whose_leader_has_no_samples(self) -> None:
        self.write_stacks(CLASSIC, CLASSIC._replace(config=2, ids=(21,)))
        rows = self.rows("--group --no-children -s dso")
        self.assertEqual(rows, [["70.00%", "shares"], ["30.00%", "plugin"]])

    def test_threads_that_descend_from_each_other(self) -> None:
        writer = self.filler(Form(), CLASSIC)
        for time, (parent, child) in enumerate(((7, 9), (9, 8), (20, 21), (21, 20)), 1):
            writer.fork(parent, child, time)
        self.save(writer)
        listed = [(line.split()[1], line.split("|")[1]) for line in self.text("--tasks").splitlines()[1:]]
        names = ["swapper", " task7", "  task7", "   task7", " :20", "  :21"]
        self.assertEqual(listed, list(zip("0 7 9 8 20 21".split(), names)))

    def test_a_short_record_is_named_with_its_place(self) -> None:
        writer = self.filler(Form(), CLASSIC)
        writer.records.append(short := struct.pack("<IHHQ", perfdata.MMAP2, 0, 16, 0))
        self.save(writer)
        offset = bytes(writer).index(short)
        self.assert_refused(self.attempt("report"), rf"at offset {offset:#x}: MMAP2 \(10\)")

    def test_refusals(self) -> None:
        self.save(self.add_stacks(self.begin(Form(), Event(USUAL | Field.IP))))
        for line, cause in (
            ("-b", "no branch stacks"),
            ("--mem-mode", "record with -d"),
            ("-s cycles", "needs -b"),
            ("-s tlb", "needs --mem-mode"),
            ("-s parent", "no call chains"),
            ("-s +", "empty"),
            ("-F ,", "empty"),
            ("-F type", "'type' is not supported"),
            ("-H -F overhead", "needs a key"),
            ("--latency", "--switch-events"),
            ("--group-sort-idx 1", "needs a group"),
            ("--tasks --stats", "neither"),
            ("--disable-order", "needs -D"),
            ("-w 1,x", "'x'"),
            ("-t .", "cannot separate"),
            ("--time-quantum 0ms", "'0ms'"),
        ):
            with self.subTest(line):
                result = self.attempt("report", *line.split())
                self.assert_refused(result, cause)
                self.assertEqual(result.out, "")
