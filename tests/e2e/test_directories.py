"""Recordings that `perf record --threads` has spread over the files of a directory."""

import itertools
import random
import shutil
import subprocess
from collections.abc import Sequence

from dialects import CODE, DIR_FORMAT, PLAIN, Dialect, DialectCase
from harness import PERFWICK, new_perf, old_perf
from peaks import assert_flat, peak_mib
from perfdata import Field
from perfdata_writer import ORDERS, Form
from programs import build, need_sampling
from readelf import describe

WRITE_BACKWARD = 1 << 27


class Written(DialectCase):
    def spread(self, writer: Dialect, parts: Sequence[Sequence[int]], compresses: bool = False) -> None:
        """Each part is given by the times of its samples."""
        folder = self.folder / "perf.data"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        writer.features[DIR_FORMAT] = writer.words(1)
        writer.name(7, "task")
        self.save(writer, "perf.data/data")
        writer.hit(1, CODE)
        model = writer.records[-1]
        for number, times in enumerate(parts):
            records = [model[:24] + writer.words(time, 11, time) + model[48:] for time in times]
            data = b"".join(writer.compressed(records, 60001) if compresses else records)
            (folder / f"data.{number}").write_bytes(data)

    def test_samples_come_in_order(self) -> None:
        """A ring has a little disorder of its own. One CPU is idle, and one wakes up late."""
        dice = random.Random(1)
        parts: list[list[int]] = [[] for _ in range(13)]
        for time in range(1, 40001):
            parts[dice.randrange(1, 13 if time > 35000 else 12)].append(time)
        for part in parts:
            for at in range(0, len(part) - 1, 3):
                part[at : at + 2] = part[at + 1], part[at]
        for form, compresses in itertools.product(ORDERS, (False, True)):
            with self.subTest(form=form, compresses=compresses):
                self.spread(Dialect(form, PLAIN), parts, compresses)
                self.assertTrue(self.periods() == list(range(1, 40001)))
                counts = self.counts()
                self.assertEqual(counts["TOTAL"], 40001 + counts.get("COMPRESSED", 0))

    def test_rings_that_were_written_backwards(self) -> None:
        event = PLAIN._replace(flags=PLAIN.flags | WRITE_BACKWARD)
        self.spread(Dialect(Form(), event), [range(40000, 0, -2), range(39999, 0, -2)])
        self.assertTrue(self.periods() == list(range(1, 40001)))

    def test_other_records_take_effect_in_their_turn(self) -> None:
        writer = Dialect(Form(), PLAIN)
        self.spread(writer, [[1, 3], []])
        writer.name(7, "renamed", time=2)
        (self.folder / "perf.data/data.1").write_bytes(writer.records[-1])
        self.assertEqual(self.column("comm"), ["task", "renamed"])

    def test_memory_stays_flat(self) -> None:
        event = PLAIN._replace(fields=PLAIN.fields | Field.RAW)

        def peak(count: int, compresses: bool) -> float:
            writer = Dialect(Form(), event)
            self.spread(writer, [range(first, count + 1, 2) for first in (1, 2)], compresses)
            return peak_mib(self, "inject", "-i", "perf.data", "-o", "-", stdout=subprocess.DEVNULL)

        for compresses in False, True:
            assert_flat(self, peak(100_000, compresses), peak(1_000_000, compresses), slack_mib=18)

    def test_a_part_that_is_cut_or_missing(self) -> None:
        self.spread(Dialect(Form(), PLAIN), [[1, 4], [2, 5], [3, 6]])
        part = self.folder / "perf.data/data.1"
        for change, cause, left in (
            (lambda: part.write_bytes(part.read_bytes()[:-3]), "data.1: it is incomplete", "1 2 3 4 6"),
            (part.unlink, "incomplete: data.1 is missing", "1 3 4 6"),
        ):
            change()
            result = self.attempt("script", "-F", "period")
            self.assertEqual(result.out.split(), left.split())
            self.assert_refused(result, cause)

    def test_doctor_does_not_vouch_for_the_ends_of_parts(self) -> None:
        self.spread(Dialect(Form(), PLAIN), [[1, 4], [2, 5]])
        self.assertIn("would not show", self.attempt("doctor", "perf.data").out)
        for name, output in (("file", "file"), ("pipe", "-")):
            piped = self.wick("inject", "-i", "perf.data", "-o", output).data
            (self.folder / "pipe").write_bytes(piped)
            self.assertIn("nothing is damaged or cut off", self.attempt("doctor", name).out)

    def test_the_header_alone_is_refused(self) -> None:
        self.spread(Dialect(Form(), PLAIN), [[1]])
        self.assert_refused(self.attempt("report", "-i", "perf.data/data"), "name its directory")
        (self.folder / "perf.data/data.0").unlink()
        self.assert_refused(self.attempt("report"), "data.0 and the other files .* are missing")

    def test_an_archive_takes_all_files_along(self) -> None:
        binary = describe(build("shares.c"))
        writer = Dialect(Form(), PLAIN)
        writer.map(7, CODE, 0x1000, str(binary.path), binary.build_id)
        self.spread(writer, [[1, 3], [], [2]])
        (self.folder / "perf.data/kcore_dir").mkdir()
        (self.folder / "perf.data/kcore_dir/modules").write_text("none\n")
        (self.folder / "perf.data/notes").write_text("private\n")
        self.wick("archive", "perf.data/")
        (self.folder / "perf.data.tar.bz2").unlink()
        self.wick("archive", "--all", "perf.data/")
        (archive,) = self.folder.glob("perf.all-*")
        self.assertIn("here already", self.attempt("archive", "--unpack", archive).err)
        (self.folder / "perf.data/notes").unlink()
        (self.folder / "perf.data").rename(self.folder / "before")
        self.wick("archive", "--unpack", archive)
        self.call("diff", "-r", "before", "perf.data")

    def test_a_file_may_take_its_place(self) -> None:
        self.spread(Dialect(Form(), PLAIN), [[2], [1]])
        self.wick("inject", "-i", "perf.data", "-o", "perf.data")
        self.assertTrue((self.folder / "perf.data").is_file())
        self.assertEqual(self.periods(), [1, 2])
        self.assertEqual(self.counts("perf.data.old")["SAMPLE"], 2)

    def test_more_parts_than_descriptors(self) -> None:
        self.spread(Dialect(Form(), PLAIN), [[time] * (time % 2) for time in range(300)])
        printed = self.call("sh", "-c", 'ulimit -n 32 && exec "$0" script -F period', PERFWICK)
        self.assertEqual(printed.out.split(), [str(time) for time in range(1, 300, 2)])


class Recorded(DialectCase):
    def compare(self, perf: str, *options: str) -> None:
        need_sampling()
        program = build("shares.c")
        twice = ["sh", "-c", '"$0" 100 & "$0" 100; wait', str(program)]
        options += ("--threads", "--buildid-mmap")
        self.call(perf, "record", *options, "-g", "-e", "cpu-clock:u", "-o", "perf.data", *twice)
        fields = ["-F", "comm,tid,time,ip", "--ns", "-G"]
        theirs = self.call(perf, "script", *fields).out.split()
        self.assertGreater(len(theirs), 80)
        self.assertTrue(self.wick("script", *fields).out.split() == theirs)
        self.wick("inject", "-b", "-i", "perf.data", "-o", "copy.data")
        self.assertTrue(self.call(perf, "script", "-i", "copy.data", *fields).out.split() == theirs)
        self.assertIn("heavy", self.wick("report").out)
        self.assertIn(str(program), self.wick("buildid-list", "--with-hits").out)
        self.assertIn("wrote", self.wick("archive").err)

    def test_old_perf(self) -> None:
        self.compare(old_perf())

    def test_old_perf_compressed(self) -> None:
        self.compare(old_perf(), "-z")

    def test_new_perf_compressed(self) -> None:
        self.compare(new_perf(), "-z")
