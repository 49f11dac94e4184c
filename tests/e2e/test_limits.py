"""Past a limit the input is refused. Below it, the work grows with the input and no faster."""

import bz2
import os
import re
import struct
import tarfile

import perfdata
import shapes
from harness import PERFWICK, Case, Word, tool
from perfdata import Event
from perfdata_writer import Form, Writer

FEATURE, EVENT_UPDATE, HOSTNAME, UPDATES_NAME = 80, 78, 3, 2
LONGEST_RECORD = 65528


def packed_zeros(out: Writer, kind: int, start: bytes, count: int) -> bytes:
    """zstd blocks of `count` longest records, which are all zeros after `start`."""
    head = out.pack("IHH", kind, 0, LONGEST_RECORD) + start
    raw, repeated = len(head) << 3, (LONGEST_RECORD - len(head)) << 3 | 2
    return count * (raw.to_bytes(3, "little") + head + repeated.to_bytes(3, "little") + b"\0")


def bomb(kind: int, start: bytes, mebibytes: int) -> bytes:
    out = Writer(Form(is_pipe=True), shapes.EVENT)
    out.records.append(out.framed(perfdata.COMPRESSED, 0, b"\x28\xb5\x2f\xfd\x00\x38"))
    out.records += [out.framed(perfdata.COMPRESSED, 0, packed_zeros(out, kind, start, 16))] * mebibytes
    return bytes(out)


class Refusals(Case):
    def assert_over_limit(self, recording: bytes, limit: str) -> None:
        (self.folder / "large.data").write_bytes(recording)
        self.assert_refused(self.attempt("script", "-F", "time", "-i", "large.data"), f"large.data.*{limit}")

    def test_events(self) -> None:
        out = Writer(Form(is_pipe=True), shapes.EVENT)
        start, attr = bytes(out)[:16], bytes(out)[16:]
        self.assert_over_limit(start + attr * (2**17 + 1), "more events than the limit of 131072")
        out.end_round()
        (self.folder / "perf.data").write_bytes(start + attr * (2**17 - 1) + bytes(out)[16:])
        self.assertEqual(self.wick("evlist").out.count("\n"), 2**17)

    def test_ids(self) -> None:
        recording = bytearray(bytes(Writer(Form(), shapes.EVENT)))
        struct.pack_into("QQ", recording, 104 + 8 + 128, len(recording), 8 * (2**24 + 1))
        (self.folder / "perf.data").write_bytes(recording)
        os.truncate(self.folder / "perf.data", len(recording) + 8 * (2**24 + 1))
        self.assert_refused(self.attempt("evlist"), "perf.data.*more ids than the limit of 16777216")

    def test_the_name_of_an_event(self) -> None:
        out = Writer(Form(is_pipe=True), Event(shapes.FIELDS))
        out.records.append(out.framed(EVENT_UPDATE, 0, out.words(UPDATES_NAME, 11) + b"x" * 4097 + bytes(7)))
        self.assert_over_limit(bytes(out), "longer than the limit of 4096 bytes")

    def test_a_round_that_unpacks_without_end(self) -> None:
        self.assert_over_limit(bomb(perfdata.SAMPLE, b"", 50_000), "unpacks to more than the limit")

    def test_a_description_without_end(self) -> None:
        self.assert_over_limit(bomb(FEATURE, struct.pack("Q", HOSTNAME), 50_000), "limit of 512 MiB")

    def test_archives(self) -> None:
        member = tarfile.TarInfo(f"program/{'ab' * 20}/elf")
        member.size = 2**36
        zeros = bz2.compress(bytes(2**22)) * 1000
        (self.folder / "large").write_bytes(bz2.compress(member.tobuf(tarfile.GNU_FORMAT)) + zeros)
        self.assert_refused(self.attempt("archive", "--unpack", "large"), "large: it unpacks to more than")
        (self.folder / "long").write_bytes(tarfile.TarInfo("x" * 2**20).tobuf())
        self.assert_refused(self.attempt("archive", "--unpack", "long"), "long: .* limit of 1024 KiB")


class Depth(Case):
    def test_the_deepest_chain_that_a_record_holds(self) -> None:
        depth = 8180
        (self.folder / "perf.data").write_bytes(bytes(shapes.deep_chains(depth)))
        self.assertEqual(self.wick("script", "-F", "ip").out.count("\n\t"), 2 * depth)
        for name in ("deep.folded", "deep.svg", "deep.html"):
            self.wick("flame", "-o", name)
        self.assertIn(f"{depth} at most", " ".join(self.attempt("doctor", "perf.data").out.split()))
        for style in ("graph", "fractal", "flat", "folded"):
            self.assertGreater(self.wick("report", "--no-children", "-g", style).out.count("0x"), 2 * depth)

    def test_a_long_line_of_descendants(self) -> None:
        (self.folder / "perf.data").write_bytes(bytes(shapes.chain_of_forks(5000)))
        lines = [line for line in self.wick("report", "--tasks").out.splitlines() if line.endswith("task")]
        self.assertEqual(len(lines), 5001)
        self.assertTrue(lines[-1].endswith(f"5006 |{' ' * 256}task"))


REPORT, SCRIPT, FLAME = ["report"], ["script"], ["flame", "-o", "-"]
DIFF, DIFF_OF_RUNS = ["diff", "perf.data", "perf.data"], ["diff", "perf.data", "--vs", "perf.data"]
# The commands that have most to do with each shape.
COMMANDS: dict[str, list[list[Word]]] = {
    "events": [SCRIPT, DIFF, DIFF_OF_RUNS],
    "events_in_a_pipe": [SCRIPT],
    "groups": [REPORT],
    "ids_and_cpus": [["report", "--sort", "cpu"]],
    "chain_of_forks": [["report", "--sort", "pid"]],
    "names_of_threads": [FLAME],
    "descending_mappings": [SCRIPT],
    "forks_of_a_large_space": [SCRIPT],
    "modules_identified_late": [REPORT],
    "kernel_symbols": [SCRIPT],
    "callers_of_one_function": [REPORT],
    "time_running_backward": [SCRIPT],
    "short_rounds": [SCRIPT],
}


class Growth(Case):
    """Counts instructions, which a busy machine does not change."""

    def instructions(self, words: list[Word]) -> int:
        counter = [tool("valgrind"), "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"]
        self.call(*counter, "--read-inline-info=no", PERFWICK, *words)
        (count,) = re.findall(r"^summary: (\d+)", (self.folder / "counts").read_text(), re.M)
        return int(count)

    def test_eight_times_the_input_is_about_eight_times_the_work(self) -> None:
        if b"__asan_init" in PERFWICK.read_bytes() or b"__tsan_init" in PERFWICK.read_bytes():
            self.skipTest("valgrind cannot run the sanitizers")
        for name, make in shapes.SHAPES.items():
            counts = []
            for size in (400, 3200):
                (self.folder / "perf.data").write_bytes(bytes(make(size)))
                counts.append([self.instructions(words) for words in COMMANDS[name]])
            for words, small, large in zip(COMMANDS[name], *counts):
                with self.subTest(shape=name, command=words):
                    self.assertLess(large / small, 11)
