"""inject's plain chains, lists of build IDs and embedded symbols."""

import itertools
import re
import shutil
from pathlib import Path

import perfdata
from forms import FormsCase, family, perfs
from harness import FIXTURES, PERFWICK, Word, old_perf
from perfdata import Field
from perfdata_reader import Recording
from programs import build, need_sampling
from readelf import describe
from samples import assert_path, inside, read_samples

SYMFS = FIXTURES / "x86_64/symfs"
COPIES = FIXTURES / "x86_64/dwarf-zstd.data"


class PlainChains(FormsCase):
    def functions(self, name: Word, *options: Word) -> list[tuple[str, int, list[str]]]:
        samples = read_samples(self, "-f", "-i", name, *options, inline=True)
        return [(sample.comm, sample.period, sample.functions) for sample in samples]

    def test_stack_copies(self) -> None:
        need_sampling()
        for recorder in (str(PERFWICK), old_perf()):
            self.record(recorder, "--call-graph", "dwarf", "--", build("stacks.c"), "signal")
            self.inject("perf.data", "plain.data", "--convert-callchain", piped=recorder != old_perf())
            self.assertEqual(self.functions("plain.data"), self.functions("perf.data"))
            for event in Recording(self.folder / "plain.data").events:
                self.assertFalse(event.fields & (Field.REGS_USER | Field.STACK_USER))
            for perf in perfs():
                samples = read_samples(self, "-i", "plain.data", reader=perf)
                assert_path(self, samples, "_start", "main", "scene_signal", "handler", "leaf")

    def test_of_another_architecture(self) -> None:
        symfs = ("--symfs", FIXTURES / "arm64/symfs")
        for name, flags in itertools.product(("dwarf", "fp"), ((), ("--sample-buildids",))):
            source = FIXTURES / f"arm64/{name}.data"
            self.inject(source, "plain.data", "--convert-callchain", *flags, *symfs)
            self.assertEqual(self.functions("plain.data", *symfs), self.functions(source, *symfs))

    def test_deferred_chains(self) -> None:
        need_sampling("deferred")
        self.record(PERFWICK, "--call-graph", "fp,defer", "--", *family())
        self.inject("perf.data", "plain.data", "--convert-callchain")
        self.assertCountEqual(self.functions("plain.data"), self.functions("perf.data"))
        plain = Recording(self.folder / "plain.data")
        self.assertEqual((plain.of_kind(perfdata.DEFERRED), plain.events[0].flags & perfdata.DEFERS), ([], 0))
        for perf in perfs():
            assert_path(self, read_samples(self, "-i", "plain.data", reader=perf), "main", "work", "heavy")


class Lists(FormsCase):
    def listed(self, perf: str, name: str) -> set[tuple[str, ...]]:
        lines = self.call(perf, "buildid-list", "-i", name).out.splitlines()
        return {tuple(line.split()) for line in lines if "/" in line and not line.startswith(" ")}

    def test_against_perf(self) -> None:
        need_sampling()
        perf, program = old_perf(), build("threads.c", "-Wl,--no-as-needed,-lm")
        self.record(perf, "--no-buildid", "-e", "cpu-clock:u", "--", program, 20)
        self.call(perf, "inject", "-b", "-i", "perf.data", "-o", "theirs.data")
        sampled = self.listed(perf, "theirs.data")
        # perf's own --buildid-all leaves out what was not sampled, when it writes a file.
        paths = re.findall(r"MMAP2 .* r-xp (/.*)", self.call(perf, "script", "--show-mmap-events").out)
        mapped = {(describe(Path(path)).build_id.hex(), path) for path in paths}
        self.assertIn((describe(program).build_id.hex(), str(program)), sampled)
        self.assertLess(sampled, mapped)
        for flag, expected in (("-b", sampled), ("--buildid-all", mapped)):
            for judge in perfs():
                self.assertEqual(self.listed(judge, self.inject("perf.data", "ours.data", flag)), expected)
            # A pipe's records become the list of the file that is made of it.
            self.inject(self.inject("perf.data", "pipe.data", flag, piped=True), "ours.data")
            self.assertEqual(self.listed(perf, "ours.data"), expected)

    def test_in_the_mappings(self) -> None:
        need_sampling()
        perf, program = old_perf(), build("threads.c", "-Wl,--no-as-needed,-lm")
        command = ("sh", "-c", '"$0" 20; "$@"', program, *family())
        self.record(perf, "--no-buildid", "-g", "-e", "cpu-clock:u", "--", *command)
        for flag, has_all in (("-B", False), ("--mmap2-buildid-all", True)):
            self.inject("perf.data", "ours.data", flag)
            text = self.call(perf, "script", "-i", "ours.data", "--show-mmap-events").out
            self.assertRegex(text, rf"<{describe(program).build_id.hex()}>\]: r-xp {program}\n")
            self.assertEqual("/libm." in text, has_all)
            for reader in (PERFWICK, perf):
                expected = read_samples(self, reader=reader)
                self.assertEqual(read_samples(self, "-i", "ours.data", reader=reader), expected)


class Symbols(FormsCase):
    def views(self, name: Word, *options: Word) -> list[str]:
        """Without addresses, which a conversion changes."""
        fields = ("-F", "comm,tid,time,ip,sym,dso,srcline")
        script = self.wick("script", "-f", "-i", name, *fields, *options).out
        return [self.report(name, *options), re.sub(r"(?m)^\t *\w+|\[[0-9a-f]+\]$", "", script)]

    def test_before_and_after_each_conversion(self) -> None:
        embed, to_ids, back = "--embed-symbols", "--sample-buildids", "--sample-addresses"
        routes = [
            (embed, embed),
            (embed, to_ids),
            (embed, to_ids, back, embed),
            (to_ids, embed),
            (f"{to_ids} {embed}", back),
            (to_ids, f"{back} {embed}"),
        ]
        for source in (FIXTURES / "x86_64/fp.data", COPIES):
            expected = self.views(source, "--symfs", SYMFS)
            self.assertIn("family.c:", expected[1])
            for number, route in enumerate(routes, source == COPIES):
                with self.subTest(source=source.name, route=route):
                    name: Word = source
                    for step, flags in enumerate(route):
                        # Once the symbols are in, no step sees the binaries.
                        symfs = () if embed in " ".join(route[:step]) else ("--symfs", str(SYMFS))
                        name = self.inject(
                            name, f"{step}.data", *flags.split(), *symfs, piped=number % 2 == 1
                        )
                    self.assertEqual(self.views(name), expected)

    def test_unwinding_without_the_binaries(self) -> None:
        self.inject(COPIES, "expected.data", "--convert-callchain", "--symfs", SYMFS)
        expected = self.views("expected.data", "--symfs", SYMFS)
        self.assertEqual(expected, self.views(COPIES, "--symfs", SYMFS))
        for piped, flags in ((False, ()), (True, ("--sample-buildids",))):
            self.inject(COPIES, "embedded.data", "--embed-symbols", "--symfs", SYMFS, piped=piped)
            self.inject("embedded.data", "plain.data", "--convert-callchain", *flags, piped=piped)
            self.assertEqual(self.views("plain.data"), expected)

    def test_after_the_binaries_and_home_are_deleted(self) -> None:
        need_sampling()
        program = self.folder / "stacks"
        shutil.copy(build("stacks.c"), program)
        self.wick("record", "--call-graph", "dwarf", "-F", 999, "--", program, "callback")
        expected = self.report("perf.data")
        self.inject("perf.data", "file.data", "--embed-symbols")
        self.inject("perf.data", "pipe.data", "--embed-symbols", piped=True)
        self.inject("pipe.data", "plain.data", "--convert-callchain", "--sample-buildids")
        for perf in perfs():
            self.assertEqual(self.names("pipe.data", perf), self.names("perf.data", perf))
            self.assertTrue(inside(read_samples(self, "-i", "pipe.data", reader=perf), "leaf"))
        program.unlink()
        shutil.rmtree(self.folder / ".debug")
        (self.folder / "nothing").mkdir()
        for name in ("file.data", "pipe.data", "plain.data"):
            self.assertEqual(self.report(name, "--symfs", "nothing"), expected, name)
