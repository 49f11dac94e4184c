"""Plug-ins on Intel PT: branches, PEBS and guests."""

import collections
import itertools
import re
from pathlib import Path

from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf
from plugins import debians, plugin, told
from readelf import describe

TRACES = FIXTURES / "intel-pt"
GUESTS: list[Word] = ["-f", "-i", TRACES / "guest-injected", "--guestmount", TRACES / "guest/mnt"]
HOST, VM = 0, 7000


def trace(name: str) -> list[Word]:
    return ["-f", "-i", TRACES / f"{name}.data", "--symfs", TRACES / "symfs"]


def stepped_in_guests() -> collections.Counter[tuple[int, int]]:
    """Instructions by machine_pid and vCPU."""
    rows = [line.split() for line in (TRACES / "truth/guest.ips").read_text().splitlines()]
    return collections.Counter((int(row[1]), int(row[2])) for row in rows)


def comparable(output: str) -> list[str]:
    """Leaves out what docs/coming-from-perf.md says of traces."""
    output = re.sub(r"(attr=128:.{8})..", r"\1", output)
    output = re.sub(r"(event=evt .* raw=)\d+:(.{32})\w*", r"\1\2", output)
    output = re.sub(r"( ip=0 (.*\n){5}rest:.* insn=)\S+", r"\1", output)
    return re.sub(r" (addr|sym_start|sym_end)=\w+(?=.* dso=\[(guest\.)?kernel)", "", output).splitlines()


class AsUnderPerf(Case):
    def assert_same(self, perf: str, *words: Word) -> str:
        theirs = self.call(perf, "script", *words).out
        for pair in itertools.zip_longest(*map(comparable, (self.wick("script", *words).out, theirs))):
            self.assertEqual(*pair)
        return theirs

    def test_debians_plug_in_shows_cycles(self) -> None:
        words: list[Word] = ["--dlfilter", debians("dlfilter-show-cycles.so")]
        fields = ["-F", "time,event,ip,sym,ipc"]
        out = self.assert_same(old_perf(), *trace("timing"), "--itrace=bi1i", *fields, *words)
        self.assertRegex(out, r"\n +[1-9]\d* +[1-9]\d* ")
        for name in ("timing", "basic", "timeless", "overflow"):
            for choice in ([], ["--itrace=be"], ["--itrace=i1ib", "-S", "main"], ["--call-trace"]):
                with self.subTest(name=name, choice=choice):
                    self.assert_same(new_perf(), *trace(name), *choice, *words)

    def test_every_answer(self) -> None:
        for name, letters in (
            ("timing", "bi7iy"),
            ("timing", "i50ig4l4p"),
            ("timeless", "bi9i"),
            ("event-trace", "cI"),
            ("pebs-only", "ol"),
            ("pebs-two-events", "o"),
        ):
            with self.subTest(name=name, letters=letters):
                words = [*trace(name), f"--itrace={letters}", "--dlfilter", plugin("tell_all.c")]
                self.assertTrue(told(self.assert_same(new_perf(), *words), "sample"))

    def test_every_answer_in_guests(self) -> None:
        """perf finds a guest's binaries only in its cache."""
        for binary in (TRACES / "guest/mnt/7000/bin").iterdir():
            self.call(new_perf(), "buildid-cache", "--add", binary)
        out = self.assert_same(new_perf(), *GUESTS, "--itrace=b", "--dlfilter", plugin("tell_all.c"))
        self.assertEqual({sample["machine_pid"] for sample in told(out, "sample")}, {"0", f"{VM:x}"})


class Guests(Case):
    def test_instructions_by_vcpu(self) -> None:
        out = self.wick("script", *GUESTS, "--itrace=i1i", "--dlfilter", plugin("tell_all.c")).out
        places = [(int(sample["machine_pid"], 16), int(sample["vcpu"], 16)) for sample in told(out, "sample")]
        counted = collections.Counter(place if place[0] else (HOST, -1) for place in places)
        self.assertEqual(counted, stepped_in_guests())
        # The host and the guest have their kernels at one address.
        for own, asked in zip(told(out, "ip")[1:-1], told(out, "at_ip"), strict=True):
            self.assertEqual((own["sym"], own["dso"]), (asked["sym"], asked["dso"]))

    def test_selecting(self) -> None:
        stepped = stepped_in_guests()
        for arguments, places in (
            ([], [(VM, 0), (VM, 1)]),
            (["host"], [(HOST, -1)]),
            (["7000"], [(VM, 0), (VM, 1)]),
            (["7000:0"], [(VM, 0)]),
            (["guest:1", "host"], [(VM, 1), (HOST, -1)]),
        ):
            words = [*GUESTS, "--itrace=i1i", "--dlfilter=select-guest.so"]
            words += [f"--dlarg={argument}" for argument in arguments]
            expected = sum(stepped[place] for place in places)
            self.assertEqual(len(self.wick("script", *words, "-F", "ip").out.splitlines()), expected)
            rows = self.wick("report", *words, "-q", "-F", "sample,vcpu").out.splitlines()
            self.assertEqual(sum(int(row.split()[0]) for row in rows if row), expected)

    def test_selecting_nothing(self) -> None:
        words = ["script", *GUESTS, "--itrace=b", "--dlfilter=select-guest.so", "--dlarg"]
        result = self.wick(*words, "7001")
        self.assertEqual(result.out, "")
        self.assertIn("no sample matches", result.err)
        for wrong in ("", "0", "7000:", "guests", "7000:1x", "-1", "99999999999"):
            result = self.attempt(*words, wrong)
            self.assertEqual(result.status, 1)
            self.assertIn(f"'{wrong}' is none of", result.err)


class Calls(Case):
    def test_they_are_those_that_were_stepped(self) -> None:
        """The program has no tail calls, so a function's first instruction runs once for each call."""
        words = ["script", *trace("basic"), "--itrace=c", "--dlfilter"]
        out = self.wick(*words, "count-calls.so").out
        counted = {name: int(calls) for calls, name in re.findall(r"(\d+)  (\S+) \(", out)}
        binary = describe(TRACES / "symfs/bin/work")
        addresses = (TRACES / "truth/work.ips").read_text().split()
        stepped = collections.Counter(int(address, 16) for address in addresses)
        entered = {name: stepped[binary.address_of(at.start)] for name, at in binary.functions.items()}
        # The program is entered without a call, and two functions call a label inside themselves.
        entered |= {"_start": 0, "odd": entered["odd"] + 1, "thunk": entered["thunk"] + 1}
        self.assertEqual(counted, {name: calls for name, calls in entered.items() if calls})
        self.assertEqual(list(counted.values()), sorted(counted.values(), reverse=True))
        built: Path = PERFWICK.parent / "dlfilters/count-calls.so"
        self.assertEqual(self.call(old_perf(), *words, built).out, out)
