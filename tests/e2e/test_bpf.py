"""Names of BPF programs: real socket filters, and made-up records."""

import re
from pathlib import Path

import perfdata
from harness import PERFWICK, Case, new_perf, old_perf
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer, padded
from programs import SamplingCase, build, need_sampling
from samples import read_samples

KSYMBOL, BPF = 17, 1
# Some of the kernel's own functions start with bpf_prog_ too.
PROGRAM = re.compile(r"bpf_prog_[0-9a-f]{16}_")


class Filters(SamplingCase):
    def setUp(self) -> None:
        super().setUp()
        need_sampling("kernel")
        self.program = build("socket_filter.c")
        if self.start(self.program, "trial").finish().status:
            self.skipTest("BPF programs may not be loaded, or are not compiled")

    def found(self, reader: str | Path = PERFWICK) -> set[tuple[str, str]]:
        samples = read_samples(self, reader=reader)
        return {(s.comm, s.functions[0]) for s in samples if PROGRAM.match(s.functions[0])}

    def expected(self, tags: str, *names: str) -> set[tuple[str, str]]:
        return {(name, f"bpf_prog_{tag}_{name}") for name, tag in zip(names, tags.split(), strict=True)}

    def test_programs_that_come_and_go(self) -> None:
        names = ("first", "second", "third")
        tags = self.wick("record", "-N", "-e", "cpu-clock", "--", self.program, *names).out
        self.assertEqual(self.found(), self.expected(tags, *names))
        # A later program may get the address of an earlier one, whose name perf then keeps.
        first = {found for found in self.expected(tags, *names) if found[0] == "first"}
        for perf in (old_perf, new_perf):
            self.assertEqual({found for found in self.found(perf()) if found[0] == "first"}, first)

    def test_perf_s_recording(self) -> None:
        words = ["record", "-N", "-e", "cpu-clock", "--", self.program, "first", "second"]
        tags = self.call(old_perf(), *words).out
        self.assertEqual(self.found(), self.expected(tags, "first", "second"))

    def test_a_program_that_was_there_before(self) -> None:
        job = self.start(self.program, "endless")
        job.wait_for("\n")
        tags = job.printed()[0].decode()
        words = ["-N", "-e", "cpu-clock", "-p", job.pid, "--", build("shares.c"), 200]
        self.wick("record", "-o", "without.data", "--no-bpf-event", *words)
        self.wick("record", *words)
        job.close()
        self.assertEqual(self.found(), self.expected(tags, "endless"))
        self.assertNotIn("_endless", self.wick("script", "--show-bpf-events", "-i", "without.data").out)


class MadeUp(Case):
    def test_an_address_is_reused_within_a_mapping_that_reaches_too_far(self) -> None:
        writer = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME | Field.PERIOD))
        writer.map_kernel()
        module = 0xFFFF_FFFF_C000_0000
        place = writer.pack("iI3Q", -1, 0, module, 1 << 20, 0)
        writer.add(perfdata.MMAP, perfdata.IN_KERNEL, place + padded(b"[large]\0"), 0, 0)
        steps = [(0, "a", 0), (0, "a", 1), (0, "b", 0), (0x100, "a", 0)]
        for time, (offset, name, is_removal) in enumerate(steps, 1):
            start = module + 0x8000 + offset
            body = writer.pack("QIHH", start, 64, BPF, is_removal) + padded(f"bpf_prog_{name}\0".encode())
            writer.add(KSYMBOL, 0, body, 7, 10 * time)
            writer.sample(7, 10 * time + 1, Entry(start + 8), [])
        (self.folder / "perf.data").write_bytes(bytes(writer))
        names = re.findall(r"bpf_prog_\w|unknown", self.wick("script", "-F", "ip,sym").out)
        self.assertEqual(names, ["bpf_prog_a", "unknown", "bpf_prog_b", "bpf_prog_a"])
        rows = re.findall(r"% +(\d+) +\[k\] (bpf\w+)", self.wick("report", "-n", "-s", "sym").out)
        self.assertEqual(sorted(rows), [("1", "bpf_prog_b"), ("2", "bpf_prog_a")])
