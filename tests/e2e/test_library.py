"""libperfwick, installed in a scratch prefix and used through pkg-config. tests/unit has its misuse."""

import csv
import functools
import os
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from dialects import CODE, PLAIN, Dialect
from harness import FIXTURES, PERFWICK, Case, Result, Word, new_perf, old_perf, tool
from installed import PROJECT, build_against, check_exports, pkg_config
from perfdata_writer import Form
from programs import SOURCES, SamplingCase, build, may_sample
from samples import assert_path, read_samples

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
LINES, DATA_ADDRESS, TRACE, NO_INLINE = 1, 2, 4, 8
INLINED, KERNEL, UNNAMED = 1, 2, 4
NOBODY = 65534
X86 = FIXTURES / "x86_64"


@functools.cache
def program(source: Path) -> Path:
    compiler, standard = ("c++", "c++11") if source.suffix == ".cc" else ("cc", "c99")
    flags = [f"-std={standard}", *STRICT, "-O1", "-g", "-fomit-frame-pointer", "-Wl,--build-id"]
    return build_against("perfwick", *flags, source, compiler=compiler)


def example(name: str) -> Path:
    return program(PROJECT / "examples" / name)


class Frame(NamedTuple):
    function: str
    binary: str
    build_id: str
    offset: int
    file: str
    line: int
    flags: int
    id: int


class Sample(NamedTuple):
    comm: str
    pid: int
    tid: int
    cpu: int
    time: int
    period: int
    event: str
    ip: str
    data_address: str
    recording: int
    trace: str
    stack: list[Frame]


def typed(kind: Any, fields: list[str]) -> list[Any]:
    return [convert(field) for convert, field in zip(kind.__annotations__.values(), fields)]


class Dump:
    """What workloads/library_dump.c prints."""

    def __init__(self, case: Case, *paths: Word, flags: int = 0, symfs: Word = "", **options: Any) -> None:
        result = case.call(program(SOURCES / "library_dump.c"), flags, symfs, *paths, **options)
        case.assertEqual(result.err, "")
        self.samples: list[Sample] = []
        self.rest: dict[str, list[list[str]]] = {"event": [], "health": [], "notice": [], "error": []}
        for kind, *fields in (line.split("\t") for line in result.out.split("\n")[:-1]):
            if kind == "sample":
                self.samples.append(Sample(*typed(Sample, fields), []))
            elif kind == "frame":
                self.samples[-1].stack.append(Frame(*typed(Frame, fields)))
            else:
                self.rest[kind].append(fields)
        self.frames = {frame for sample in self.samples for frame in sample.stack}

    def as_script(self) -> list[Any]:
        """In the form of script_reading."""
        return [
            (s.comm, s.pid, s.tid, s.period, s.event)
            + tuple((f.function, "inlined" if f.flags & INLINED else f.binary) for f in s.stack)
            for s in self.samples
        ]


def script_reading(case: Case, *words: Word, **options: Any) -> list[Any]:
    return [
        sample[:5] + tuple((frame.function, frame.binary) for frame in sample.frames)
        for sample in read_samples(case, "-f", *words, **options)
    ]


class Package(Case):
    def test_exports_are_the_declarations(self) -> None:
        check_exports("perfwick", "perfwick")

    def test_version(self) -> None:
        self.assertIn(pkg_config("perfwick", "--modversion")[0], self.wick("--version").out)

    def test_headers_are_clean(self) -> None:
        (self.folder / "empty").write_text("#include <perfwick/perfwick.h>\n")
        for standard in ("c99", "c11", "c++11", "c++20"):
            language = ["c++", "-xc++"] if "+" in standard else ["cc", "-xc"]
            words = [f"-std={standard}", *STRICT, "-fsyntax-only", *pkg_config("perfwick", "--cflags")]
            self.call(tool(language[0]), language[1], *words, "empty")

    def test_the_manual_quotes_the_examples(self) -> None:
        def lines(text: str) -> str:
            return "\n".join(line.strip() for line in text.splitlines())

        examples = lines("".join(path.read_text() for path in (PROJECT / "examples").glob("*.c*")))
        quotes = re.findall(r"```c(?:\+\+)?\n(.*?)```", (PROJECT / "docs/library.md").read_text(), re.DOTALL)
        self.assertGreaterEqual(len(quotes), 4)
        for quote in quotes:
            self.assertTrue(lines(quote) in examples, quote)
        self.assertLessEqual((PROJECT / "examples/print_stacks.c").read_text().count("\n"), 30)


class Reading(Case):
    def test_every_form_reads_as_with_script(self) -> None:
        names = """x86_64/fp x86_64/dwarf-zstd x86_64/flat-zstd-pipe x86_64/fields arm64/dwarf arm64/fp
            s390x/dwarf s390x/zstd buildid-1/defer perfwick-0.1/live-zstd perfwick-0.1/dwarf-pipe
            embedded-1/dwarf-zstd embedded-1/arm64"""
        for name in names.split():
            path = FIXTURES / f"{name}.data"
            own = path.parent / "symfs"
            symfs = self.folder if "embedded" in name else own if own.exists() else X86 / "symfs"
            with self.subTest(name):
                dump = Dump(self, path, symfs=symfs, flags=NO_INLINE)
                self.assertEqual(dump.as_script(), script_reading(self, "-i", path, "--symfs", symfs))
                self.assertTrue(any(not frame.flags & UNNAMED for frame in dump.frames))
                self.assertEqual(dump.rest["error"], [])
                for frame in dump.frames:
                    self.assertEqual(bool(frame.flags & UNNAMED), frame.function == "[unknown]")
                    if frame.binary != "[unknown]":
                        self.assertEqual(bool(frame.flags & KERNEL), frame.binary == "[kernel.kallsyms]")

    def test_frames_are_those_of_addr2line(self) -> None:
        """In these binaries, an address is the file offset plus 4 MiB."""
        for name in ("fp", "dwarf-zstd"):
            dump = Dump(self, X86 / f"{name}.data", symfs=X86 / "symfs", flags=LINES)
            places: dict[tuple[str, int], list[Frame]] = {}
            for frame in sorted(dump.frames, key=lambda frame: frame.id):
                if frame.binary.startswith("/tmp/fixture") and frame.line:
                    places.setdefault((frame.binary, frame.offset), []).append(frame)
            self.assertTrue(any(frames[0].flags & INLINED for frames in places.values()))
            for (binary, offset), frames in places.items():
                path = f"{X86}/symfs{binary}"
                words = self.call(tool("addr2line"), "-fie", path, hex(0x400000 + offset)).out
                expected = re.findall(r"(\w+)\n\S*?([^/\s]+):(\d+)", words)
                found = [(frame.function, Path(frame.file).name, str(frame.line)) for frame in frames]
                self.assertEqual(found, expected * (len(found) // len(expected)))
            self.assertIn(f"Build ID: {frames[0].build_id}\n", self.call(tool("readelf"), "-n", path).out)

    def test_time_cpu_and_addresses(self) -> None:
        def script(name: str, fields: str) -> list[list[str]]:
            words = ["script", "-f", "-G", "--ns", "-F", fields, "-i", X86 / name]
            return [line.split() for line in self.wick(*words).out.splitlines()]

        samples = Dump(self, X86 / "fp.data").samples
        found = [[f"[{s.cpu:03}]", f"{s.time // 10**9}.{s.time % 10**9:09}:", s.ip] for s in samples]
        self.assertEqual(found, script("fp.data", "cpu,time,ip"))
        dump = Dump(self, X86 / "fields.data", flags=DATA_ADDRESS)
        self.assertEqual([[s.data_address] for s in dump.samples], script("fields.data", "addr"))
        names = self.wick("evlist", "-f", "-i", X86 / "fields.data").out.split()
        self.assertEqual([event[0] for event in dump.rest["event"]], names)

    def test_tracepoints_read_as_perf_printed_them(self) -> None:
        for machine in ("arm64", "s390x"):
            printed = (FIXTURES / machine / "tracepoint.txt").read_text().splitlines()
            samples = Dump(self, FIXTURES / machine / "tracepoint.data", flags=TRACE).samples
            self.assertEqual(len(samples), len(printed))
            for sample, line in zip(samples, printed):
                self.assertEqual(sample.trace, line.partition(f"{sample.event}: ")[2])

    def test_several_recordings_and_a_pipe(self) -> None:
        paths = [X86 / "fp.data", FIXTURES / "perfwick-0.1/dwarf-pipe.data"]
        with subprocess.Popen(["cat", paths[1]], stdout=subprocess.PIPE) as cat:
            dump = Dump(self, paths[0], "-", symfs=X86 / "symfs", stdin=cat.stdout)
        words = ["-i", paths[0], "-i", paths[1], "--symfs", X86 / "symfs"]
        self.assertEqual(dump.as_script(), script_reading(self, *words, inline=True))
        sizes = [len(Dump(self, path).samples) for path in paths]
        self.assertEqual([sample.recording for sample in dump.samples], [0] * sizes[0] + [1] * sizes[1])

    def test_a_directory(self) -> None:
        writer = Dialect(Form(), PLAIN)
        writer.end_round()
        (self.folder / "threads").mkdir()
        (self.folder / "threads/data").write_bytes(bytes(writer))
        for time in 1, 3, 2, 4:
            writer.hit(time, CODE)
        for number in 0, 1:
            records = writer.records[1 + 2 * number :][:2]
            (self.folder / f"threads/data.{number}").write_bytes(b"".join(records))
        samples = Dump(self, self.folder / "threads").samples
        self.assertEqual([sample.period for sample in samples], [1, 2, 3, 4])

    def test_damage_comes_after_every_whole_sample(self) -> None:
        whole = (X86 / "fp.data").read_bytes()
        (self.folder / "cut.data").write_bytes(whole[: len(whole) // 2])
        script = self.attempt("script", "-G", "-F", "tid", "-i", "cut.data")
        dump = Dump(self, "cut.data")
        self.assertGreater(len(dump.samples), 10)
        self.assertEqual([str(sample.tid) for sample in dump.samples], script.out.split())
        self.assertEqual(f"perfwick: {dump.rest['error'][0][0]}", script.err.splitlines()[-1])

    def test_health_and_notices(self) -> None:
        words = ["-f", "-i", X86 / "dwarf-zstd.data", "--symfs", self.folder]
        dump = Dump(self, X86 / "dwarf-zstd.data", symfs=self.folder)
        told = "".join(f"perfwick: {line}\n" for (line,) in dump.rest["notice"])
        self.assertEqual(told, self.wick("script", *words).err)
        samples, lost, cut, broken, unnamed = map(int, dump.rest["health"][0])
        self.assertEqual((samples, lost, cut, unnamed), (len(dump.samples), 0, 0, samples))
        self.assertIn(f"{100 * broken / samples:.1f}% of the stacks end early", told)

    def test_public_recordings(self) -> None:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        corpus = Path(os.environ["PERFWICK_CORPUS"]).resolve()
        for row in csv.DictReader((corpus / "manifest.tsv").read_text().splitlines(), delimiter="\t"):
            if int(row["samples"]) < 2000 and "FORMAT_GROUP" not in row["holds"]:
                with self.subTest(row["file"]):
                    dump = Dump(self, corpus / row["file"], flags=LINES | DATA_ADDRESS | TRACE)
                    # The manifest does not count the samples that are made of a trace.
                    own = self.attempt("evlist", "-f", "-i", corpus / row["file"]).out.splitlines()
                    samples = [s for s in dump.samples if "intel_pt" not in row["file"] or s.event in own]
                    self.assertEqual(len(samples), int(row["samples"]))

    def test_a_trace_gives_the_samples_of_a_report(self) -> None:
        path, symfs = FIXTURES / "intel-pt/pebs-two-events.data", FIXTURES / "intel-pt/symfs"
        samples = [sample for sample in Dump(self, path, symfs=symfs).samples if "aux-output" in sample.event]
        words = ["-f", "-i", path, "--symfs", symfs, "--itrace=o", "-F", "event,ip"]
        lines = self.call(old_perf(), "script", *words).out
        self.assertEqual(len(samples), 35)
        self.assertEqual([word for s in samples for word in (f"{s.event}:", s.ip)], lines.split())

    def test_print_stacks(self) -> None:
        path = self.folder / "perf.data"
        path.write_bytes((FIXTURES / "embedded-1/dwarf-zstd.data").read_bytes())
        expected = "".join(
            f"{s.comm} {s.tid} {s.event}\n" + "".join(f"\t{f.function} ({f.binary})\n" for f in s.frames)
            for s in read_samples(self, inline=True)
        )
        self.assertIn("(inlined)", expected)
        self.assertEqual(self.call(example("print_stacks.c")).out, expected)
        missing = self.start(example("print_stacks.c"), "absent").finish()
        self.assertEqual(missing.status, 1)
        self.assertEqual(missing.err, "cannot open absent: No such file or directory\n")

    def test_top_functions(self) -> None:
        (self.folder / "perf.data").write_bytes((FIXTURES / "embedded-1/fp.data").read_bytes())
        expected: Counter[str] = Counter()
        for sample in read_samples(self):
            expected[f"{sample.frames[0].function} ({sample.frames[0].binary})"] += 2 * sample.period
        out = self.call(example("top_functions.cc"), "perf.data", "perf.data").out
        rows = [(name, int(weight)) for weight, name in re.findall(r"(\d+)  (.*)", out)]
        self.assertEqual(dict(rows), expected)
        self.assertEqual(rows, sorted(rows, key=lambda row: -row[1]))


class Writing(Case):
    def check_with(self, reader: Word) -> None:
        binary = build("shares.c")
        offset = int(re.findall(r"(\w+) T heavy", self.call(tool("nm"), binary).out)[0], 16)
        count = 10000
        expected = []
        for i in range(count):
            comm, event = "before" if i < count // 2 else "after", "own" if i % 2 else "cpu-clock"
            place = f"heavy ({binary})" if comm == "before" else "[unknown] (/gone)"
            head = f"{comm} 70/71 [{i % 3 * 100:03}] 0.{1000 + i // 7:09}: {i + 1} {event}:"
            expected += [head] + [place] * (1 + i % 2)
        for output, level in (("plain.data", 0), ("small.data", 3), ("-", 0)):
            written = self.call(program(SOURCES / "library_write.c"), output, level, count, binary, offset)
            if output == "-":
                (self.folder / (output := "pipe.data")).write_bytes(written.data)
            fields = "comm,pid,tid,cpu,time,period,event,ip,sym,dso"
            out = self.call(reader, "script", "--ns", "--no-inline", "-F", fields, "-i", output).out
            lines = [" ".join(line.split()[line[0] == "\t" :]) for line in out.splitlines() if line]
            self.assertEqual(len(lines), len(expected), output)
            self.assertEqual([pair for pair in zip(lines, expected) if pair[0] != pair[1]][:3], [], output)
        sizes = [(self.folder / name).stat().st_size for name in ("plain.data", "small.data")]
        self.assertGreater(sizes[0], 3 * sizes[1])
        self.assertRegex(self.call(reader, "buildid-list", "-i", "plain.data").out, rf"\w{{40}} {binary}\n")

        self.call(example("write_allocations.c"))
        weights: Counter[str] = Counter()
        for sample in read_samples(self, reader=reader):
            self.assertEqual((sample.comm, sample.event), ("allocator", "bytes"))
            self.assertTrue(sample.passes_through("main", "allocate"))
            weights[sample.functions[sample.functions.index("allocate") + 1]] += sample.period
        self.assertEqual(weights, {"load_picture": 30000, "parse_words": 10000})

    def test_perfwick_reads_it(self) -> None:
        self.check_with(PERFWICK)
        samples = Dump(self, "small.data", flags=DATA_ADDRESS).samples
        self.assertEqual([int(s.data_address, 16) for s in samples], [i % 2 * i for i in range(10000)])
        self.assertEqual(samples[-1].stack[0].build_id, "c0ffee11")

    def test_old_perf_reads_it(self) -> None:
        self.check_with(old_perf())

    def test_new_perf_reads_it(self) -> None:
        self.check_with(new_perf())


class Measuring(SamplingCase):
    def as_nobody(self, *words: Word) -> Result:
        if os.geteuid() or not may_sample("user", NOBODY) or may_sample("kernel", NOBODY):
            self.skipTest("there is no user to become who is limited to user space")
        os.chown(self.folder, NOBODY, NOBODY)
        return self.call(*words, user=NOBODY, group=NOBODY, extra_groups=[])

    def check_counts(self, result: Result) -> dict[str, str]:
        counts = {line.split()[0].removesuffix(":u"): line.split()[1] for line in result.out.splitlines()}
        # The address sanitizer's own pages add an eighth.
        self.assertTrue(1000 <= float(counts["page-faults"]) < 1200, counts)
        self.assertGreater(float(counts["task-clock"]), 10000)
        self.assertEqual(counts["cycles"] == "unavailable", not may_sample("hardware"))
        return counts

    def test_count_self(self) -> None:
        counts = self.check_counts(self.call(example("count_self.c")))
        self.assertEqual(counts["context-switches"] == "forbidden", not may_sample("kernel"))

    def test_count_self_without_privilege(self) -> None:
        counts = self.check_counts(self.as_nobody(example("count_self.c")))
        self.assertEqual(counts["context-switches"], "forbidden")

    def check_profile(self, result: Result, reader: Word) -> None:
        samples = read_samples(self, "-f", reader=reader)
        self.assertIn(f"\n{len(samples)} samples\n", result.out)
        assert_path(self, samples, "_start", "main", "count_primes")
        self.assertEqual({sample.tid for sample in samples}, {samples[0].pid})

    def test_sample_self(self) -> None:
        self.check_profile(self.call(example("sample_self.c")), old_perf())

    def test_sample_self_without_privilege(self) -> None:
        result = self.as_nobody(example("sample_self.c"))
        self.assertIn("user space only", result.err)
        self.check_profile(result, PERFWICK)
