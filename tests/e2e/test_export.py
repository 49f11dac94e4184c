"""Every export holds the samples that `report` counts, whatever the recording."""

import gzip
import os
import pty
import re
import shutil
import subprocess
from collections import Counter

import exports
import perfdata
from exports import READERS, Stacks, reported_totals, stacks_in
from harness import FIXTURES, Case, Word
from installed import PROJECT
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer
from plugins import plugin
from programs import build
from readelf import describe
from records import FieldWriter
from test_hostile_names import CONTROLS, HOSTILE, NAMES, Planter

X86, PT = FIXTURES / "x86_64", FIXTURES / "intel-pt"
BASE = 0x7F00_0000_0000
FIELDS = Field.IDENTIFIER | Field.TID | Field.TIME | Field.PERIOD | perfdata.ADDRESS_FIELDS


def fixture(*names: str) -> list[Word]:
    return [
        "--symfs",
        FIXTURES / names[0].split("/")[0] / "symfs",
        "-i",
        *(FIXTURES / f"{n}.data" for n in names),
    ]


def by_leaf(stacks: Stacks) -> Counter[str]:
    leaves = Counter[str]()
    for stack, period in stacks.items():
        leaves[stack[-1]] += period
    return leaves


class Exporting(Case):
    def export(self, name: str, *words: Word, **options: object) -> bytes:
        return self.wick("export", "--format", name, *words, **options).data

    def writer(self, *events: Event) -> FieldWriter:
        """Thread 7 runs shares.c, and `self.at` has an address in each of its functions."""
        binary, out = describe(build("shares.c")), FieldWriter(Form(), *(events or [Event(FIELDS)]))
        out.name(7, "seven")
        out.map(7, BASE, 0x10000, str(binary.path), binary.build_id)
        self.at = {
            name: Entry(BASE + offsets[2]) for name, offsets in binary.functions.items() if len(offsets) > 2
        }
        return out

    def sample(self, out: Writer, time: int, *path: str, tid: int = 7, event: int = 0) -> None:
        chain = [self.at[name] for name in reversed(path)]
        out.sample(tid, time, chain[0], [perfdata.USER, *chain], event=event)

    def save(self, out: Writer) -> None:
        (self.folder / "perf.data").write_bytes(bytes(out))


class Totals(Exporting):
    def check(self, *words: Word) -> None:
        """Each function has the period that the report gives it."""
        columns = ["--no-children", "-g", "none", "-F", "period,sym", "-t", "\t", "--no-group"]
        expected = Counter[str]()
        for period, name in re.findall(
            r"^ *(\d+) *\t\[.\] (.*?) *$", self.wick("report", *columns, *words).out, re.M
        ):
            expected[name if not name.startswith("0x") else ""] += int(period)
        self.assertTrue(expected)
        for name in READERS:
            with self.subTest(name, words=words):
                found = Counter[str]()
                for leaf, period in by_leaf(
                    stacks_in(name, self.export(name, "--no-inline", *words))
                ).items():
                    found[leaf if not leaf.startswith("[") else ""] += period
                self.assertEqual(found, expected)

    def test_recordings_of_all_kinds(self) -> None:
        for name in "x86_64/fp x86_64/dwarf-zstd x86_64/flat-zstd-pipe s390x/dwarf".split():
            self.check(*fixture(name))
        self.check(*fixture("x86_64/fp", "x86_64/dwarf-zstd"))
        self.check(*fixture("intel-pt/timing"), "--itrace=i10ig")
        self.check("-i", PT / "guest-injected", "--guestmount", PT / "guest/mnt", "--itrace=i10ig")

    def test_tracepoints_are_instants(self) -> None:
        events = exports.parse(self.export("trace", *fixture("arm64/tracepoint")))["traceEvents"]
        lines = self.wick("script", "-G", "--ns", "-F", "time,event", *fixture("arm64/tracepoint")).out
        instants = sorted((event["ts"] / 10**6, event["name"]) for event in events if event["ph"] != "M")
        self.assertEqual(" ".join(f"{time:.9f}: {name}:" for time, name in instants).split(), lines.split())

    def test_filters(self) -> None:
        for words in (["--comms", "child"], ["-S", "light"], ["--dsos", "parent"], ["--time", "0%-40%"]):
            self.check(*fixture("x86_64/fp"), *words)

    def test_a_function_without_a_name_can_be_chosen_by_its_label(self) -> None:
        out, binary = self.writer(), describe(build("shares.c"))
        for time, name in enumerate(("heavy", "light", "heavy"), 1):
            self.sample(out, time, name)
        self.save(out)
        stripped = self.folder / "root" / binary.path.relative_to("/")
        stripped.parent.mkdir(parents=True)
        self.call("strip", "-o", stripped, binary.path)
        label = by_leaf(stacks_in("folded", self.export("folded", "--symfs", "root"))).most_common()[0][0]
        for name in READERS.keys() - {"jsonl"}:
            found = stacks_in(name, self.export(name, "--symfs", "root", "-S", label))
            self.assertEqual(found, {(label,): 4}, name)

    def test_from_a_pipe(self) -> None:
        words = fixture("x86_64/flat-zstd-pipe")
        for name in READERS:
            source = self.start("cat", words[-1], stdout=subprocess.PIPE).process.stdout
            piped = self.export(name, *words[:2], stdin=source)
            self.assertEqual(stacks_in(name, piped), stacks_in(name, self.export(name, *words)))

    def test_a_plug_in_chooses_and_prints_elsewhere(self) -> None:
        (self.folder / "odd.c").write_text(
            "#include <perf/perf_dlfilter.h>\n#include <stdio.h>\n"
            "int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *context)\n"
            '{ puts("asked"); return sample->time % 2 == 0; }\n'
        )
        out = self.writer()
        for time in range(1, 6):
            self.sample(out, time, "heavy")
        self.save(out)
        for name in READERS:
            result = self.wick("export", "--format", name, "--dlfilter", plugin(self.folder / "odd.c"))
            self.assertEqual((stacks_in(name, result.data).total(), result.err), (9, "asked\n" * 5), name)


class Contents(Exporting):
    def assert_everywhere(self, expected: dict[tuple[str, ...], int], *words: Word) -> None:
        for name in READERS:
            self.assertEqual(stacks_in(name, self.export(name, "--no-inline", *words)), expected, name)

    def test_stacks_are_those_that_were_written(self) -> None:
        out, expected = self.writer(), Stacks()
        paths = [
            "main heavy",
            "main light",
            "main heavy",
            "main",
            "light",
            "main main heavy",
            "main light heavy",
        ]
        for time, path in enumerate(paths * 2, 1):
            self.sample(out, time * 1000, *path.split())
            expected[tuple(path.split())] += time * 1000
        self.save(out)
        self.assert_everywhere(expected)

    def test_inlined_functions_are_those_of_script(self) -> None:
        words, expected = fixture("x86_64/dwarf-zstd"), Stacks()
        for block in self.wick("script", "-F", "period,ip,sym", *words).out.strip().split("\n\n"):
            period, *frames = block.strip().splitlines()
            expected[tuple(frame.split()[1] for frame in reversed(frames))] += int(period)
        self.assertIn("spin", by_leaf(expected))
        for name in READERS:
            self.assertEqual(stacks_in(name, self.export(name, *words)), expected, name)

    def test_waiting_time(self) -> None:
        for recording in ("sampled", "seen"):
            words: list[Word] = ["-f", "-i", FIXTURES / f"waiting-1/{recording}.data", "--wall"]
            expected = stacks_in("folded", self.export("folded", *words))
            self.assertIn("[blocked]", by_leaf(expected))
            self.assertEqual([expected.total()], reported_totals(self.wick("report", *words).out))
            for name in READERS:
                found = stacks_in(name, self.export(name, *words))
                self.assertEqual(found.total(), expected.total(), name)
                self.assertLessEqual(
                    {item for item in expected.items() if item[0][-1] == "[blocked]"}, set(found.items())
                )
            profiles = exports.parse(self.export("speedscope", *words[:-1]))["profiles"]
            self.assertEqual({profile["unit"] for profile in profiles}, {"nanoseconds"})
            self.assertIn("[cpu-clock", profiles[0]["name"])

    def test_short_waits_end_no_span(self) -> None:
        words = ["-f", "-i", FIXTURES / "waiting-1/sampled.data", "--wall"]
        events = exports.parse(self.export("trace", *words))["traceEvents"]
        begun = [event["tid"] for event in events if event["ph"] == "B" and event["name"] == "live"]
        self.assertTrue(begun)
        self.assertCountEqual(begun, set(begun))

    def test_a_chain_that_lacks_the_place_of_its_sample(self) -> None:
        out = self.writer()
        out.sample(7, 5, self.at["heavy"], [perfdata.USER, self.at["main"]])
        self.save(out)
        for name in READERS.keys() - {"folded"}:
            self.assertEqual(stacks_in(name, self.export(name, "--no-inline")), {("main", "heavy"): 5}, name)

    def test_no_name_breaks_a_file(self) -> None:
        Planter(f'{HOSTILE}"\\').plant(self.folder)
        (self.folder / "perf.data").rename(self.folder / HOSTILE)
        for name in READERS:
            data = self.export(name, *NAMES, "-i", HOSTILE, HOSTILE)
            self.assertEqual(stacks_in(name, data).total(), 24 if name == "folded" else 42, name)
            text = b"".join(exports.message(gzip.decompress(data))[6]) if name == "pprof" else data
            self.assertNotRegex(text.decode(), CONTROLS, name)
            self.assertIn(b"a_method", text)

    def test_several_events(self) -> None:
        out = self.writer(Event(FIELDS), Event(FIELDS, ids=(12,), config=2))
        for time, event in ((1, 0), (20, 1), (300, 1)):
            self.sample(out, time, "heavy", event=event)
        self.save(out)
        self.assertEqual(sum(reported_totals(self.wick("report").out)), 321)
        for name in READERS:
            result = self.wick("export", "--format", name)
            self.assertEqual(stacks_in(name, result.data).total(), 320 if name == "folded" else 321, name)
            self.assertEqual("it is page-faults" in result.err, name == "folded", result.err)
        self.assert_everywhere({("heavy",): 1}, "-e", "cpu-clock")
        self.assert_refused(
            self.attempt("export", "--format", "jsonl", "-e", "cpu"), "only cpu-clock.*page-faults"
        )

    def test_no_times_threads_or_chains(self) -> None:
        out = self.writer(Event(Field.IP))
        for _ in range(3):
            out.sample(7, 0, Entry(5), [])
        self.save(out)
        self.assert_everywhere({("[unknown]",): 3000})
        result = self.wick("export", "--format", "trace")
        self.assertIn("have no times", result.err)
        self.assertEqual([(span.start, span.end) for span in exports.spans(result.data)], [(0, 3000)])
        first = exports.objects(self.export("jsonl"))[0]
        self.assertEqual([first[key] for key in ("time", "pid", "tid", "cpu", "function")], [None] * 5)

    def test_no_samples(self) -> None:
        self.save(self.writer())
        for words, cause in (([], "samples,"), ([*fixture("x86_64/fp"), "--tid", 1], "pass the filters")):
            for name in READERS:
                result = self.wick("export", "--format", name, *words)
                self.assertEqual(stacks_in(name, result.data), {})
                self.assertIn(cause, result.err)

    def test_spans_end_where_a_thread_stops_running(self) -> None:
        out = self.writer()
        out.values[Field.PERIOD] = 100
        for time, leaf in ((1000, "heavy"), (1110, "heavy"), (1200, "light"), (5000, "light")):
            self.sample(out, time, "main", leaf)
        self.save(out)
        found = [(s.path[-1], s.start, s.end) for s in exports.spans(self.export("trace", "--no-inline"))]
        first, second = [("light", 1110, 1200), ("main", 900, 1200)], [
            ("light", 4900, 5000),
            ("main", 4900, 5000),
        ]
        self.assertEqual(found, [("heavy", 900, 1110), *first, *second])

    def test_threads_of_merged_recordings_stay_apart(self) -> None:
        words = fixture("x86_64/fp", "x86_64/fp")
        threads = exports.parse(self.export("firefox", *words))["threads"]
        self.assertEqual(len({thread["tid"] for thread in threads}), 4)
        self.assertEqual(len({span.thread for span in exports.spans(self.export("trace", *words))}), 4)

    def test_each_object_is_a_line_of_script_and_as_documented(self) -> None:
        words = fixture("x86_64/fields")
        lines = self.wick("script", "-G", "--ns", "-F", "comm,pid,tid,time,period,event,ip,sym", *words).out
        found = exports.objects(self.export("jsonl", *words))
        layout = "{comm} {pid}/{tid} {0}.{1:09}: {period} {event}: {2} {3}"
        ours = [
            layout.format(*divmod(o["time"], 10**9), o["ip"][2:], o["function"] or "[unknown]", **o)
            for o in found
        ]
        self.assertEqual(" ".join(ours).split(), lines.split())
        manual = (PROJECT / "docs/exporting.md").read_text().partition("## jsonl")[2]
        documented = [
            key for row in re.findall(r"^\| (`.*?) \|", manual, re.M) for key in re.findall(r"\w+", row)
        ]
        self.assertEqual(documented, [*found[0], *found[0]["stack"][0]])


class Outputs(Exporting):
    def test_mistakes(self) -> None:
        shutil.copy(X86 / "fp.data", self.folder / "perf.data")
        for words, cause in (
            ([], "needs --format: folded"),
            (["--format", "pprf"], "did you mean 'pprof'"),
            (["--format", "svg"], "choose folded"),
            (["--format", "jsonl", "-o", "perf.data"], "the place of the input"),
            (["--format", "jsonl", "-o", "no/such"], "cannot write no/such"),
            (["--format", "jsonl", "-i", "absent", "-o", "out"], "absent"),
            *((["--format", name, "-q", "-o", "/dev/full"], "No space left") for name in READERS),
        ):
            self.assert_refused(self.attempt("export", *words), cause)
        self.assertEqual(self.files(), ["perf.data"])

    def test_pprof_is_kept_from_a_terminal(self) -> None:
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        self.assert_refused(
            self.attempt("export", "--format", "pprof", *fixture("x86_64/fp"), stdout=ends[1]), "-o"
        )

    def test_a_partial_export_displaces_nothing(self) -> None:
        (self.folder / "perf.data").write_bytes((X86 / "fp.data").read_bytes()[:6000])
        (self.folder / "cpu.pb.gz").write_text("earlier")
        result = self.attempt("export", "--format", "pprof", "-q", "-o", "cpu.pb.gz")
        self.assert_refused(result, "wrote a partial result to cpu.partial.pb.gz")
        self.assertEqual((self.folder / "cpu.pb.gz").read_text(), "earlier")
        self.assertTrue(stacks_in("pprof", (self.folder / "cpu.partial.pb.gz").read_bytes()))
