"""script's fields for instructions, branches and what a decoder adds, on recorded samples."""

import random
import re
import struct

import perfdata
from harness import FIXTURES, Case, Word, new_perf, tool
from perfdata import Entry, Event, Field
from perfdata_writer import ORDERS, Form
from records import Branch, FieldWriter, add_decoder_error

FOLDER = FIXTURES / "intel-pt"
SYMFS = ["--symfs", FOLDER / "symfs"]
STEPS = [int(line, 16) for line in (FOLDER / "truth/work.ips").read_text().split()]
PAIRS = re.findall(r"(\w+) \S+ => +(\w+)", (FOLDER / "expected/basic.branches.txt").read_text())
TAKEN = {(int(source, 16), int(target, 16)) for source, target in PAIRS}
FIELDS = Field.IDENTIFIER | Field.IP | Field.TID | Field.TIME | Field.CPU
HARDWARE, SOFTWARE, SYNTH = 0, 1, 1 << 31
BRANCHES, ANY_BRANCH, ANY_CALL = 4, 1 << 3, 1 << 4
PTWRITE, MWAIT, PWRE, EXSTOP, PWRX, CBR, PSB, EVT, IFLAG = range(9)


class CodeWriter(FieldWriter):
    """Its events are of one type and have a period of 1. Thread 7 runs the fixture's program."""

    def __init__(self, kind: int, *events: Event, form: Form = Form(), branches: int = ANY_BRANCH) -> None:
        super().__init__(form, *events)
        self.kind, self.branch_kinds, self.raw = kind, branches, b""
        self.name(7, "work")
        self.map(7, 0x400000, 0x1000, "/bin/work")

    def attr(self, event: Event) -> bytes:
        attr = bytearray(super().attr(event))
        attr[:4], attr[16:24] = self.pack("I", self.kind), self.words(1)
        attr[72:80] = self.words(self.branch_kinds if Field.BRANCH_STACK in event.fields else 0)
        return bytes(attr)

    def plain_field(self, field: Field, event: Event, tid: int, time: int, cpu: int) -> bytes:
        if field == Field.RAW:
            return self.pack("I", len(self.raw)) + self.raw
        return super().plain_field(field, event, tid, time, cpu)


def branches_before(step: int) -> list[Branch]:
    pairs = [pair for pair in zip(STEPS[:step], STEPS[1:]) if pair in TAKEN]
    taken = [Branch(*pair, n % 2, n % 3 == 0, n % 5 == 0, cycles=n % 7) for n, pair in enumerate(pairs)]
    return taken[:-9:-1]


class Code(Case):
    def save(self, out: CodeWriter) -> None:
        (self.folder / "perf.data").write_bytes(bytes(out))

    def script(self, *words: Word) -> str:
        return self.wick("script", *SYMFS, *words).out

    def assert_as_perf(self, *lines: str) -> None:
        for line in lines:
            theirs = self.call(new_perf(), "script", *SYMFS, *line.split()).out
            self.assertTrue(theirs, line)
            self.assertEqual(self.script(*line.split()).split("\n"), theirs.split("\n"), line)

    def save_each_instruction(self) -> list[int]:
        out = CodeWriter(SOFTWARE, Event(FIELDS))
        for time, address in enumerate(addresses := sorted(set(STEPS)), 1):
            out.sample(7, time, Entry(address), [])
        self.save(out)
        return addresses

    def test_instructions_are_those_that_objdump_finds(self) -> None:
        addresses = self.save_each_instruction()
        listing = self.call(tool("objdump"), "-dw", FOLDER / "symfs/bin/work").out
        known = {int(a, 16): (b.strip(), text) for a, b, text in re.findall(r"(\w+):\t(.*)\t(.*)", listing)}
        lines = self.script("-F", "ip,insnlen,insn,disasm")
        rows = re.findall(r"(\w+) ilen: (\d+) insn: (.*)\t\t(.*)", lines)
        self.assertEqual([int(row[0], 16) for row in rows], addresses)
        for address, size, code, text in rows:
            their_code, theirs = known[int(address, 16)]
            self.assertEqual((int(size), code), (len(their_code.split()), their_code))
            if branch := re.fullmatch(r"(j\w+|call|loop) +(?:\w+ <(\w+)(\+\w+)?>|(\*\S+))", theirs):
                name, function, offset, indirect = branch.groups()
                self.assertEqual(text, f"{name} {indirect or function + (offset or '+0x0')}")
            elif not re.search("%rip|%es", theirs):
                self.assertEqual(re.findall(r"%\w+", text), re.findall(r"%\w+", theirs), text)
        self.assertEqual(self.script("-F", "ip,insn", "--xed"), self.script("-F", "ip,disasm"))

    def test_instructions_and_addresses_as_perf(self) -> None:
        self.save_each_instruction()
        self.assert_as_perf(
            "-F +insn,+insnlen,+flags,+ipc", "-S 0x400344", "-S deep,0x400151 --addr-range 20 --dsos work"
        )

    def test_missing_code_is_told(self) -> None:
        self.save_each_instruction()
        result = self.wick("script", "-F", "insnlen,insn", "--symfs", ".")
        self.assertEqual(set(result.out.splitlines()), {" ilen: 0"})
        self.assertIn("no instructions in /bin/work: ", result.err)
        self.assertIn("no calls are printed", self.wick("script", "--call-trace").err)

    def test_what_cannot_be_shown_is_refused(self) -> None:
        out = CodeWriter(SOFTWARE, Event(FIELDS), form=Form(is_pipe=True))
        out.records.clear()
        out.machine(183)
        out.sample(7, 1, Entry(STEPS[0]), [])
        self.save(out)
        self.assert_refused(self.attempt("script", "-F", "+insn"), "only those of x86")
        misuse = self.attempt("script", "--addr-range", "4", "-i", "absent")
        self.assert_refused(misuse, "needs addresses in -S")
        self.assertEqual(misuse.status, 129)
        self.assert_refused(self.attempt("script", "--insn-trace=hex"), "neither raw nor disasm")
        self.save(CodeWriter(HARDWARE, Event(FIELDS | Field.BRANCH_STACK), branches=ANY_CALL))
        self.assert_refused(self.attempt("script", "-F", "+brstackinsn"), "record with -b")

    def test_blocks_are_the_instructions_that_ran(self) -> None:
        out, steps = CodeWriter(HARDWARE, Event(FIELDS | Field.BRANCH_STACK)), range(100, 900, 37)
        for step in steps:
            out.branches = branches_before(step)
            out.sample(7, step, Entry(STEPS[step]), [])
        self.save(out)
        for field in "brstackinsn", "brstackdisasm":
            samples = self.script("-F", f"time,{field}").split("\n\n")[:-1]
            for step, text in zip(steps, samples, strict=True):
                listed = [int(address, 16) for address in re.findall(r"^\t(0\w{15})\t", text, re.M)]
                # A sample at the latest branch is taken to be of that very moment.
                is_at_branch = branches_before(step)[0].source == STEPS[step]
                end = step + 1 - (STEPS[step - 1 :: -1].index(STEPS[step]) + 1 if is_at_branch else 0)
                self.assertEqual((listed, text.count("#")), (STEPS[end - len(listed) : end], 8))
                self.assertEqual("insn:" in text, field == "brstackinsn")

    def test_blocks_as_perf(self) -> None:
        """Some branches are lost, as where the kernel is filtered out or the sample is late."""
        out, source = CodeWriter(HARDWARE, Event(FIELDS | Field.BRANCH_STACK)), random.Random(5)
        for step in range(0, len(STEPS) - 10, 13):
            out.branches = branches = branches_before(step)
            if branches and source.random() < 0.3:
                del branches[source.randrange(len(branches))]
            if branches and source.random() < 0.2:
                branches.insert(source.randrange(len(branches)), Branch(perfdata.KERNEL_TEXT, STEPS[step]))
            out.sample(7, step + 1, Entry(STEPS[step]), [])
        self.save(out)
        self.assert_as_perf("-F ip,brstackinsn", "-F +brstackinsnlen,+srcline,+insn --max-blocks 3")

    def save_branches(self, fields: Field = Field(0)) -> None:
        out = CodeWriter(HARDWARE, Event(FIELDS | Field.ADDR | fields, config=BRANCHES))
        for time, (source, target) in enumerate(sorted(TAKEN), 1):
            out.values[Field.ADDR] = target
            out.sample(7, time, Entry(source), [perfdata.USER, *map(Entry, (source, 0x4002D5, 0x400349))])
        add_decoder_error(out)
        self.save(out)

    def test_recorded_branches(self) -> None:
        self.save_branches()
        error, *lines = (" ".join(line.split()) for line in self.script().splitlines())
        place = "time 1.000000005 cpu 1 pid 7 tid 7 ip 0x400"
        self.assertEqual(error, f"instruction trace error type 1 {place} code 5: lost")
        self.assertEqual(len(lines), len(TAKEN))
        self.assertIn(" 400344 _start+0x4 (/bin/work) => 4002c5 run+0x0 (/bin/work)\n", "\n".join(lines))
        self.assertNotIn("error", self.script("--no-itrace"))

    def test_recorded_branches_as_perf(self) -> None:
        for fields in Field(0), Field.CALLCHAIN:
            self.save_branches(fields)
            self.assert_as_perf("", "-F +pid", "-F +flags", "-F addr")
            self.assert_as_perf("-F +addr,+srcline,+insn", "--stop-bt run")

    def save_payloads(self, payloads: list[tuple[int, str, tuple[int, ...]]], form: Form = Form()) -> None:
        events = (Event(FIELDS | Field.RAW, config=kind, ids=(11 + kind,)) for kind in range(IFLAG + 1))
        out = CodeWriter(SYNTH, *events, form=form)
        for time, (kind, layout, values) in enumerate(payloads, 1):
            out.raw = out.pack(layout, *values)
            out.sample(7, time, Entry(STEPS[time]), [], event=kind)
        self.save(out)

    def test_payloads(self) -> None:
        word = struct.unpack("<Q", b"hello\0\0\0")[0]
        cases = {
            (PTWRITE, "IQ", (1, word)): "IP: 1 payload: 0x6f6c6c6568 hello",
            (PTWRITE, "IQ", (0, word | 65 << 56)): "IP: 0 payload: 0x4100006f6c6c6568",
            (MWAIT, "IQ", (0, 1 << 32 | 0x60)): "hints: 0x60 extensions: 0x1",
            (PWRE, "IQ", (0, 0x2180)): "hw: 1 cstate: 2 sub-cstate: 1",
            (EXSTOP, "I", (1,)): "IP: 1",
            (PWRX, "IQ", (0, 0x426)): "deepest cstate: 6 last cstate: 2 wake reason: 0x4",
            (CBR, "III", (20 << 16 | 30, 2_999_600, 0)): "cbr: 30 freq: 3000 MHz (150%)",
            (PSB, "IQ", (0, 0x80)): "psb offs: 0x80",
            (EVT, "I4Q", (0x20E81, 0, 0x1000, 9, 1)): "cfe: INTR IP: 1 vector: 14 PFA: 0x1000 EVD_9: 0x1",
            (IFLAG, "IQ", (3, 0)): "IFLAG: 0->1 via branch",
        }
        for form in ORDERS:
            self.save_payloads(list(cases), form)
            lines = self.script("-F", "synth").splitlines()
            self.assertEqual([line.strip() for line in lines], list(cases.values()))

    def test_payloads_as_perf(self) -> None:
        source = random.Random(3)
        payloads: list[tuple[int, str, tuple[int, ...]]] = []
        for kind in [*range(IFLAG + 1)] * 60:
            head = source.getrandbits(18 if kind == EVT else source.choice((8, 32)))
            words = [source.getrandbits(source.choice((0, 7, 15, 31, 64))) for _ in range(6)]
            payloads.append((kind, "I6Q", (head, *words)))
        self.save_payloads(payloads)
        self.assert_as_perf("-F -event", "-F synth:synth,ip", "-F -event,-synth")

    def test_short_payloads_are_damage(self) -> None:
        self.save_payloads([(PSB, "I", (0,)), (EVT, "I2Q", (2 << 16, 0, 0)), (EXSTOP, "I", (0,))])
        result = self.attempt("script", "-F", "synth")
        self.assertEqual([line.strip() for line in result.out.splitlines()], ["", "", "IP: 0"])
        self.assertEqual(result.status, 1)
        self.assertRegex(result.err, "2 records.* too short")
