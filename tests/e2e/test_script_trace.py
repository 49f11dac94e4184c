"""script on the recordings with Intel PT, against what ran and against perf."""

import re

from harness import FIXTURES, Case, Word, new_perf

FOLDER = FIXTURES / "intel-pt"
GUEST = "-i guest-injected --guestmount guest/mnt"
BRANCHES = "--itrace=be --ns -F time,flags,ip,sym,symoff,addr"
PEBS = "--itrace=oe --ns -F hw:time,period,event,ip,iregs"
EXPECTED = {
    "basic.branches": BRANCHES,
    "timing.branches": BRANCHES,
    "overflow.branches": BRANCHES,
    "timing.ipc": "--itrace=b --ns -F time,ip,ipc",
    "basic.calls": "--call-trace",
    "event-trace": "--itrace=Ie --ns",
    "pebs-only": "--itrace=oe --ns -F time,period,event,ip,iregs,brstack",
    "pebs-two-events": f"{PEBS} -F raw:time,period,event,ip,iregs,addr,weight,data_src",
}
EXACT = "basic noretcomp defer timing timeless event-trace ret-mismatch pebs-two-events"
AS_PERF = {
    "basic": (
        "",
        "-F +flags",
        "-F +pid,+dsoff",
        "-F flags",
        "-F synth:event,synth",
        "--itrace=bi50i -F addr,ip,sym",
        "--itrace=bi50i -F hw:addr,ip",
        "--itrace=i50i -F hw:addr,ip",
        "--itrace=i50i -F +addr,+weight,+iregs,+phys_addr",
        "--itrace=i50ig -F +flags",
        "--itrace=b -F +addr,+srcline",
        "--itrace=c -F +addr,+insn,+insnlen",
        "--itrace=cr -F +callindent",
        "--itrace=i41il8 -F ip,brstackinsn",
        "--call-ret-trace",
        "--call-trace -F +ip",
        "--call-trace --graph-function deep,pick",
        "--call-ret-trace --graph-function run",
        "--insn-trace",
        "-S fib,odd --dsos work",
        "--deltatime --ns -L",
    ),
    "timing": ("-F +ipc,+flags,+insn", "--itrace=i1i -F +ipc,+flags,+insnlen", "--call-ret-trace"),
    "timeless": ("", "-F +cpu,+addr", "--call-trace"),
    "overflow": ("", "--call-ret-trace", "--insn-trace", "--itrace=b"),
    "event-trace": ("", "--itrace=bI -F +flags"),
    "pebs-two-events": ("", "-F +addr,+weight,+flags"),
}


class Trace(Case):
    def words(self, line: str) -> list[Word]:
        """Names of fixtures become their paths."""
        return [FOLDER / w if re.match("guest|symfs|.*[.]data", w) else w for w in f"-f {line}".split()]

    def script(self, line: str) -> list[str]:
        return self.wick("script", *self.words(line)).out.split("\n")

    def assert_as_perf(self, line: str) -> None:
        theirs = self.call(new_perf(), "script", *self.words(line)).out
        # perf leaves out the letters of a branch's state.
        ours = [re.sub(r"\([xDt]+\)", lambda m: "()".rjust(len(m[0])), text) for text in self.script(line)]
        self.assertEqual(ours, theirs.split("\n"), line)

    def test_expected_output(self) -> None:
        for name, options in EXPECTED.items():
            with self.subTest(name):
                lines = self.script(f"-i {name.split('.')[0]}.data --symfs symfs {options}")
                self.assertEqual(lines, (FOLDER / f"expected/{name}.txt").read_text().split("\n"))

    def test_instructions_are_those_that_were_stepped(self) -> None:
        for name in EXACT.split():
            lines = self.script(f"-i {name}.data --symfs symfs --itrace=i1ie -F ip")
            self.assertEqual("".join(lines).split(), (FOLDER / "truth/work.ips").read_text().split(), name)

    def test_fields_as_perf(self) -> None:
        for name, lines in AS_PERF.items():
            for line in lines:
                with self.subTest(f"{name} {line}"):
                    self.assert_as_perf(f"-i {name}.data --symfs symfs {line}")

    def test_state_of_interrupts(self) -> None:
        lines = self.script("-i event-trace.data --symfs symfs --itrace=b -F ip,flags")
        self.assertIn("call (D) 400344", [" ".join(line.split()) for line in lines])

    def test_disassembly(self) -> None:
        lines = self.script("-i basic.data --symfs symfs --insn-trace=disasm")
        self.assertTrue(lines[1].endswith(" 400344 _start+0x4 (/bin/work)\t\tcall run+0x0"), lines[1])
        self.assertEqual(self.script("-i basic.data --symfs symfs --xed --insn-trace"), lines)

    def test_a_trace_without_times_has_none_to_print(self) -> None:
        result = self.attempt("script", *self.words("-i timeless.data --symfs symfs -F time,ip"))
        self.assert_refused(result, "cannot print the field 'time'")

    def test_branches_of_guests(self) -> None:
        fields = "+machine_pid,+vcpu,+addr,+pid,+flags,-period,-event"
        expected = (FOLDER / "expected/guest.branches.txt").read_text().split("\n")
        self.assertEqual(self.script(f"{GUEST} --itrace=be --ns -F {fields}"), expected)

    def test_instructions_of_guests(self) -> None:
        rows = []
        for cpu in 0, 1:
            for line in self.script(f"{GUEST} --itrace=i1ie -C {cpu} -F machine_pid,vcpu,tid,ip")[:-1]:
                *guest, tid, address = re.sub("VM:|VCPU:", "", line).split()
                machine, vcpu = map(int, guest or (0, -1))
                rows.append(f"{cpu} {machine} {vcpu} {tid} {address}")
        self.assertEqual(rows, (FOLDER / "truth/guest.ips").read_text().splitlines())

    def test_records_of_guests_as_perf(self) -> None:
        shown = "--show-task-events --show-mmap-events --show-switch-events"
        self.assert_as_perf(f"{GUEST} --no-itrace {shown} -F +machine_pid,+vcpu,+pid")
