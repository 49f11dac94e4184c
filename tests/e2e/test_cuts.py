"""A recording that ends too soon gives exactly its whole records, and is called incomplete."""

import random
import re
import shutil
import struct
import subprocess
from collections.abc import Callable, Iterator

from exports import READERS, reported_totals, stacks_in
from harness import FIXTURES, PERFWICK, Case, Result, Word, new_perf, old_perf
from programs import FRAME_POINTERS, SamplingCase, build
from whole_records import SAMPLE, Layout

X86 = FIXTURES / "x86_64"
FORMS = (("-o", "whole.data"), ("-z", "-o", "whole.data"), ("-o", "-"), ("-z", "-o", "-"))


def counted(result: Result, kind: str) -> int:
    match = re.search(rf" {kind} events: +(\d+)", result.out)
    return int(match[1]) if match else 0


def points(layout: Layout, seed: int) -> Iterator[int]:
    """In the header, in the features, anywhere among the records, and around their edges."""
    chance, size = random.Random(seed), len(layout.data)
    yield from (chance.randrange(8, layout.start + 1) for _ in range(3))
    yield from (chance.randrange(layout.start, layout.end) for _ in range(20))
    for span in chance.sample(layout.spans[:-1], 3):
        yield from (span.end - 1, span.end, span.end + 7, span.end + 8)
    if not layout.is_pipe:
        yield from (layout.end, layout.end + 8, chance.randrange(layout.end, size))
    yield size - 1


class Cutting(Case):
    def stats(self, data: bytes, through_pipe: bool = False) -> Result:
        (self.folder / "perf.data").write_bytes(data)
        if not through_pipe:
            return self.attempt("report", "--stats")
        source = self.start("cat", "perf.data", stdout=subprocess.PIPE).process.stdout
        return self.attempt("report", "--stats", "-i", "-", stdin=source)

    def check_cuts(self, data: bytes, seed: int, marks_end: bool = False) -> None:
        layout = Layout(data)
        samples = layout.count(len(data))[SAMPLE]
        self.assertGreater(samples, 5)
        for turn, cut in enumerate(points(layout, seed)):
            with self.subTest(seed=seed, cut=cut, size=len(data)):
                result = self.stats(data[:cut], layout.is_pipe and turn % 2 == 0)
                expected = layout.count(cut)
                self.assertEqual(counted(result, "SAMPLE"), expected[SAMPLE])
                self.assertEqual(counted(result, "TOTAL"), expected.total())
                # Nothing tells a pipe that was cut between records from one that ended there.
                # Nor the first byte of an MMAP2 from an empty line.
                edges = (cut, cut - 1) if data[cut - 1] == ord("\n") else (cut,)
                is_at_edge = layout.is_pipe and any(span.end in edges for span in layout.spans)
                if not is_at_edge or marks_end:
                    self.assertEqual(result.status, 1)
                    self.assertRegex(result.err, r"(perf.data|standard input): it is incomplete")


class Fixtures(Cutting):
    def test_cuts(self) -> None:
        names = "x86_64/fp x86_64/dwarf-zstd x86_64/flat-zstd-pipe s390x/fp s390x/zstd perfwick-0.1/live-zstd"
        for seed, name in enumerate(names.split()):
            self.check_cuts((FIXTURES / f"{name}.data").read_bytes(), seed)

    def test_a_tail_of_zeros_is_not_taken_for_records(self) -> None:
        names = "x86_64/fp s390x/fp x86_64/dwarf-zstd perfwick-0.1/dwarf-pipe"
        for seed, name in enumerate(names.split()):
            data, chance = (FIXTURES / f"{name}.data").read_bytes(), random.Random(seed)
            layout = Layout(data)
            blocks = range(-(-layout.spans[1].end // 512) * 512, min(layout.end + 1024, len(data) - 512), 512)
            for cut in chance.sample(blocks, min(len(blocks), 8)):
                with self.subTest(name, cut=cut):
                    result = self.stats(data[:cut].ljust(len(data), b"\0"))
                    self.assertRegex(result.err, "it is incomplete: it ends in zeros")
                    # Zeros that were written cannot be told from the others.
                    written = -(-len(data[:cut].rstrip(b"\0")) // 8) * 8
                    self.assertEqual(counted(result, "TOTAL"), layout.count(written).total())

    def test_a_pipe_of_ours_that_is_cut_between_its_first_records(self) -> None:
        data = self.wick("inject", "-i", X86 / "fp.data").data
        for span in Layout(data).spans[:30]:
            self.assertIn("it is incomplete", self.stats(data[: span.end]).err, span)

    def test_records_beyond_the_stated_size(self) -> None:
        data = (X86 / "fp.data").read_bytes()
        layout = Layout(data)
        for stated in (0, layout.spans[20].end - layout.start):
            result = self.stats(data[:48] + struct.pack("<Q", stated) + data[56 : layout.end])
            self.assertEqual(counted(result, "TOTAL"), len(layout.spans))
            self.assertIn("did not finish", result.err)

    def test_every_command_says_so_and_points_to_repair(self) -> None:
        whole = (X86 / "fp.data").read_bytes()
        search: list[Word] = ["--symfs", X86 / "symfs"]
        commands: list[list[Word]] = [
            ["script", *search],
            ["script", "--header-only"],
            ["report", *search],
            ["report", "--header-only"],
            ["report", "--tasks"],
            ["report", "-D"],
            ["flame", "-o", "-", *search],
            *(["export", "--format", name, *search] for name in READERS),
            ["diff", *search, X86 / "fp.data", "perf.data"],
            ["inject", "-i", "perf.data"],
            ["evlist"],
            ["buildid-list"],
        ]
        for data in (whole[:-1], whole[:6000], (X86 / "flat-zstd-pipe.data").read_bytes()[:-20]):
            (self.folder / "perf.data").write_bytes(data)
            for words in commands:
                with self.subTest(size=len(data), words=words):
                    result = self.attempt(*words)
                    self.assertRegex(result.err, "perf.data: it is incomplete.*perfwick repair")
                    self.assertEqual(result.status, 1)
                    self.assertTrue(result.data or words == ["buildid-list"])

    def test_exports_are_whole_files_of_the_whole_records(self) -> None:
        for name in ("fp", "dwarf-zstd", "flat-zstd-pipe"):
            data = (X86 / f"{name}.data").read_bytes()
            (self.folder / "perf.data").write_bytes(data[: Layout(data).spans[-3].end - 3])
            total = sum(reported_totals(self.attempt("report").out))
            for format_name in READERS:
                with self.subTest(name, format=format_name):
                    result = self.attempt("export", "--format", format_name)
                    self.assertEqual((result.status, stacks_in(format_name, result.data).total()), (1, total))

    def test_archive_packs_what_the_rest_needs(self) -> None:
        (self.folder / "perf.data").write_bytes((X86 / "fp.data").read_bytes()[:-1])
        self.assertRegex(self.attempt("archive", "--symfs", X86 / "symfs").err, "(?s)wrote .*is incomplete")

    def test_counts(self) -> None:
        data = (FIXTURES / "counts-1/intervals.data").read_bytes()
        whole = self.wick("stat", "report", "-x,", "-i", FIXTURES / "counts-1/intervals.data").err
        (self.folder / "perf.data").write_bytes(data[: Layout(data).end])
        *lines, complaint = self.attempt("stat", "report", "-x,").err.splitlines()
        self.assertIn("it is incomplete", complaint)
        times_and_counts = [line.split(",")[:2] for line in whole.splitlines()]
        self.assertEqual([line.split(",")[:2] for line in lines], times_and_counts)

    def test_a_folder(self) -> None:
        (self.folder / "perf.data/kcore_dir").mkdir(parents=True)
        data = (X86 / "fp.data").read_bytes()
        (self.folder / "perf.data/data").write_bytes(data[:6000])
        result = self.attempt("report", "--stats")
        self.assertIn("it is incomplete", result.err)
        self.assertEqual(counted(result, "TOTAL"), Layout(data).count(6000).total())

    def test_the_description_survives_in_our_files(self) -> None:
        """The architecture, the events' names and the tracepoints' formats."""
        for name in ("arm64/tracepoint", "s390x/dwarf"):
            symfs = FIXTURES / name.split("/")[0] / "symfs"
            self.wick("inject", "--mmap2-buildid-all", "-i", FIXTURES / f"{name}.data", "-o", "perf.data")
            expected = self.wick("script", "--symfs", symfs).out
            data = (self.folder / "perf.data").read_bytes()
            (self.folder / "perf.data").write_bytes(data[: Layout(data).end])
            self.assertEqual(self.attempt("script", "--symfs", symfs).out, expected)

    def test_the_architecture_of_perf_s_files_shows_in_their_registers(self) -> None:
        for machine in ("arm64", "s390x"):
            data = (FIXTURES / machine / "dwarf.data").read_bytes()
            (self.folder / "perf.data").write_bytes(data[: Layout(data).end])
            words: list[Word] = ["script", "-F", "time,ip,sym", "--symfs", FIXTURES / machine / "symfs"]
            expected = self.wick(*words, "-i", FIXTURES / machine / "dwarf.data").out
            self.assertEqual(self.attempt(*words).out, expected)

    def test_what_an_earlier_version_left(self) -> None:
        for name in ("file", "pipe"):
            shutil.copy(FIXTURES / "unfinished-1" / name, self.folder / "perf.data")
            result = self.attempt("report", "--header-only")
            self.assertIn("# arch : x86_64\n", result.out)
            self.assertIn("did not finish", result.err)
            self.assertEqual(self.attempt("evlist").out, "ticks\n")


class Fresh(Cutting, SamplingCase):
    def check_recorder(self, *recorder: Word) -> None:
        workload = ["sh", "-c", '"$0" 200 >/dev/null', build("shares.c", *FRAME_POINTERS)]
        for seed, form in enumerate(FORMS):
            result = self.call(*recorder, "-N", "-g", "-m4", "-e", "cpu-clock:u", *form, "--", *workload)
            data = result.data or (self.folder / "whole.data").read_bytes()
            self.check_cuts(data, seed, marks_end=recorder[0] == PERFWICK)

    def check_perf(self, find: Callable[[], str]) -> None:
        self.check_recorder(find(), "record", "--no-bpf-event", "-B")

    def test_ours(self) -> None:
        self.check_recorder(PERFWICK, "record")

    def test_perf_s(self) -> None:
        self.check_perf(old_perf)

    def test_new_perf_s(self) -> None:
        self.check_perf(new_perf)
