"""The figures of annotate: against perf's, and against recordings whose samples are known."""

import re
import shutil

import naming
import perfdata
from harness import FIXTURES, Case, Word, new_perf, tool
from listings import Listing, ListingCase, parse
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer
from programs import build
from terminal import Terminal
from with_perf import PerfCase

BASE = naming.BASE


def compare(case: Case, perf: str, *words: Word, theirs: tuple[Word, ...] = ()) -> list[Listing]:
    """Each instruction of each function has perf's figures, under perf's heading."""
    ours = parse(case.wick("annotate", "--stdio", *words).out)
    wanted = parse(case.call(perf, "annotate", "--stdio", *words, *theirs).out)
    case.assertCountEqual(
        [(one.heading, one.name, one.figures) for one in ours],
        [(one.heading.replace(":HG", ""), one.name, one.figures) for one in wanted],
        words,
    )
    case.assertTrue(ours)
    return ours


class AgainstPerf(PerfCase):
    def test_each_instruction(self) -> None:
        """Faults are sampled at a frequency, so their periods differ."""
        program = build("arithmetic.c")
        self.call(self.perf, "record", "-e", "cpu-clock:u,page-faults:u", "--", program)
        listings = compare(self, self.perf, "-d", program.name)
        busy = next(one for one in listings if one.name == "churn")
        self.assertGreater(sum(figures != ["0.00"] for figures in busy.figures.values()), 3)
        for words in (["-n"], ["--show-total-period"], ["--percent-type", "local-hits"], ["-P"]):
            compare(self, self.perf, "churn", *words)

    def test_groups_of_our_own_recording(self) -> None:
        program = build("arithmetic.c")
        self.wick("record", "-g", "-e", "{cpu-clock:u,task-clock:u}", "--", program)
        (listing,) = compare(self, self.perf, "-s", "churn")
        self.assertEqual({len(figures) for figures in listing.figures.values()}, {2})
        # perf crashes on this flag.
        apart = parse(self.wick("annotate", "-s", "churn", "--no-group").out)
        self.assertEqual(
            {a: apart[0].figures[a] + apart[1].figures[a] for a in listing.figures}, listing.figures
        )

    def test_shares_of_the_whole(self) -> None:
        """Nothing but the program is sampled, since perf's whole is only what passes its filters."""
        binary = naming.describe(build("arithmetic.c"))
        out = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME | Field.PERIOD))
        out.map(1, BASE, BASE, str(binary.path), binary.build_id)
        for time, name in enumerate(["churn", "divide", "churn", "main", "divide", "churn"], 1):
            out.sample(1, time * time, Entry(BASE + binary.functions[name][time]), [])
        (self.folder / "perf.data").write_bytes(bytes(out))
        # For global-hits perf prints only zeros.
        self.assertEqual(len(compare(self, self.perf, "--percent-type", "global-period")), 3)
        self.assertEqual(len(compare(self, self.perf, "--percent-limit", "20")), 2)

    def test_arm64(self) -> None:
        recording = shutil.copy(FIXTURES / "arm64/fp.data", self.folder / "perf.data")
        words = ("-i", recording, "--symfs", FIXTURES / "arm64/symfs", "-d", "chain")
        compare(self, self.perf, *words, theirs=("--objdump", tool("aarch64-linux-gnu-objdump")))


class AgainstNewPerf(AgainstPerf):
    find_perf = staticmethod(new_perf)


class Calls(ListingCase):
    """main calls churn, which calls divide and, in one stack, itself."""

    def setUp(self) -> None:
        super().setUp()
        binary = naming.describe(build("arithmetic.c"))
        listed = self.call(tool("objdump"), "-d", binary.path).out
        self.calls, returns = {}, {}
        shift = BASE + binary.functions["churn"][0] - binary.address_of(binary.functions["churn"][0])
        for name in ("churn", "divide"):
            found = re.search(rf"(?m)^ *(\w+):.*\t(?:call|bl)\s+\w+ <{name}>\n *(\w+):", listed)
            self.calls[name], returns[name] = int(found[1], 16), Entry(int(found[2], 16) + shift)
        churn, divide = (Entry(BASE + binary.functions[name][0]) for name in ("churn", "divide"))
        self.start_of_churn = churn.value - shift
        out = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME | Field.PERIOD | Field.CALLCHAIN))
        out.map(1, BASE, BASE, str(binary.path), binary.build_id)
        for period, stack in [
            (10, [churn]),
            (60, [divide, returns["divide"]]),
            (30, [churn, returns["divide"]]),
        ]:
            out.sample(1, period, stack[0], [perfdata.USER, *stack, returns["churn"]])
        (self.folder / "perf.data").write_bytes(bytes(out))

    def sampled(self, *words: Word) -> dict[int, str]:
        (listing,) = self.annotate("--show-total-period", *words)
        return {address: row[0] for address, row in listing.figures.items() if row != ["0"]}

    def test_a_call_has_the_samples_of_its_callee_once(self) -> None:
        self.assertEqual(self.sampled("churn"), {self.start_of_churn: "40"})
        self.assertEqual(self.sampled("--children", "churn"), {self.start_of_churn: "40", self.calls["divide"]: "60"})
        self.assertEqual(self.sampled("--children", "main"), {self.calls["churn"]: "100"})
        self.assertEqual([one.name for one in self.annotate("--children")], ["churn", "main", "divide"])
        self.assert_refused(self.attempt("annotate", "main"), "called main .--children counts")

    def test_in_the_browser(self) -> None:
        terminal = Terminal(self)
        terminal.run("annotate", "--symfs", "/", "main")
        terminal.expect(r"\Amain .* 3 samples with callees")
        terminal.expect_cursor(r"100\.00 .*<churn>")
        terminal.press("Enter")
        terminal.expect(r"\Achurn .* 2 samples of")
        terminal.press("c", "H")
        terminal.expect_cursor(r"60\.00 .*<divide>")


class KnownSamples(ListingCase):
    def setUp(self) -> None:
        super().setUp()
        self.binary = naming.describe(build("arithmetic.c"))
        self.sample_everywhere(self.binary.path, ["churn"])
        self.addresses = list(self.annotate()[0].figures)

    def save(self, *samples: tuple[int, int, int]) -> None:
        """A sample is an address, a period and an event."""
        fields = Field.IDENTIFIER | Field.IP | Field.TID | Field.TIME | Field.PERIOD
        out = Writer(Form(), Event(fields), Event(fields, config=2, ids=(12,)))
        out.map(1, BASE, BASE, str(self.binary.path), self.binary.build_id)
        out.map_kernel()
        start = self.binary.functions["churn"][0]
        for address, period, event in samples:
            offset = address - self.binary.address_of(start) + start
            out.sample(
                1, period, Entry(address if address >= perfdata.KERNEL_TEXT else BASE + offset), [], 0, event
            )
        (self.folder / "perf.data").write_bytes(bytes(out))

    def sampled(self, *words: Word) -> list[list[list[str]]]:
        listings = self.annotate("churn", *words)
        return [[row for row in one.figures.values() if any(map(float, row))] for one in listings]

    def test_each_kind_of_figure(self) -> None:
        first, second, other = self.addresses[0], self.addresses[5], self.binary.functions["main"][0]
        self.save((first, 10, 0), (second, 20, 0), (second, 50, 0), (self.binary.address_of(other), 120, 0))
        for words, wanted in {
            "": "12.50 87.50",
            "-n": "1 2",
            "--show-total-period": "10 70",
            "--percent-type local-hits": "33.33 66.67",
            "--percent-type global-period": "5.00 35.00",
            "--percent-type global-hits": "25.00 50.00",
            "--time 0.000000015,": "100.00",
        }.items():
            self.assertEqual(self.sampled(*words.split()), [[[f] for f in wanted.split()]], words)
        self.assertEqual([one.name for one in self.annotate()], ["main", "churn"])
        self.assertEqual([one.name for one in self.annotate("--percent-limit", 50)], ["main"])

    def test_events_apart_and_side_by_side(self) -> None:
        self.save((self.addresses[0], 10, 0), (self.addresses[1], 30, 0), (self.addresses[1], 5, 1))
        self.assertEqual(self.sampled(), [[["25.00"], ["75.00"]], [["100.00"]]])
        self.assertEqual(self.sampled("--group"), [[["25.00", "0.00"], ["75.00", "100.00"]]])

    def test_the_summary_by_line_is_that_of_report(self) -> None:
        self.save(*((address, 1 + i % 7, 0) for i, address in enumerate(self.addresses)))
        summary = re.findall(r"(?m)^ +([\d.]+) (\S+:\d+)$", self.wick("annotate", "-l").out)
        rows = re.findall(r"([\d.]+)% +(\S+)", self.wick("report", "-q", "--no-inline", "-s", "srcline").out)
        self.assertCountEqual(summary, [row for row in rows if float(row[0]) > 0.5])
        self.assertGreater(len(summary), 5)
        self.assertEqual(summary, sorted(summary, key=lambda row: -float(row[0])))

    def test_a_sample_within_an_instruction_is_told_of(self) -> None:
        address = next(a for a, following in zip(self.addresses, self.addresses[1:]) if following > a + 1)
        self.save((address + 1, 1, 0))
        result = self.wick("annotate")
        self.assertEqual(parse(result.out)[0].figures[address], ["100.00"])
        self.assertIn("1 of the samples of churn lie within an instruction", result.err)

    def test_colours_only_where_they_are_wanted(self) -> None:
        self.assertNotIn("\x1b", self.wick("annotate").out)
        self.assertIn("\x1b[31m  100.00\x1b[m", self.wick("annotate", "--stdio-color", "always").out)

    def test_what_cannot_be_shown_is_told_and_the_rest_is_shown(self) -> None:
        (self.folder / "kallsyms").write_text("ffffffff81000000 T _text\nffffffff81000010 T work\n")
        self.save((self.addresses[0], 1, 0), (perfdata.KERNEL_TEXT + 0x10, 2, 0))
        words = ("annotate", "--kallsyms", "kallsyms", "--symfs", "/")
        result = self.wick(*words)
        self.assertEqual([one.name for one in parse(result.out)], ["churn"])
        self.assertRegex(result.err, r"cannot annotate work in \[kernel.kallsyms\]: .* record with --kcore")
        self.assertEqual(self.wick(*words, "--skip-missing").err, "")
        self.assert_refused(self.attempt(*words, "work"), "cannot annotate work")

    def test_a_name_without_its_parameters_is_each_overload(self) -> None:
        names = {"churn": "_ZN2ns4workEi", "divide": "_ZN2ns4workEd", "main": "_Z6workerIiEbT_"}
        renaming = (f"--redefine-sym={old}={new}" for old, new in names.items())
        self.call(tool("objcopy"), *renaming, self.binary.path, "renamed")
        self.sample_everywhere(self.folder / "renamed", list(names.values()))
        for symbol, wanted in {
            "ns::work": ["ns::work(double)", "ns::work(int)"],
            "ns::work(int)": ["ns::work(int)"],
            "worker": ["bool worker<int>(int)"],
            "worker<int>": ["bool worker<int>(int)"],
        }.items():
            self.assertCountEqual([one.name for one in self.annotate(symbol)], wanted)
        refusal = "no samples in a function called work.*; did you mean 'ns::work'"
        self.assert_refused(self.attempt("annotate", "work"), refusal)
        terminal = Terminal(self)
        terminal.run("annotate", "--symfs", "/", "worker<int>")
        terminal.expect(r"\Abool worker<int>\(int\)")

    def test_mistakes(self) -> None:
        self.save(*((address, 1, 0) for address in self.addresses))
        for words, cause in {
            "chrun": "no samples in a function called chrun.*churn",
            "mix": "mix has samples only where it was inlined, as in churn",
            "ix": "mix has samples only where it was inlined, as in churn",
            "churn main": "name one function",
            "-d other": "no samples that pass the filters",
            "-n --show-total-period": "does not go with",
            "--percent-type most": "not one of local-period",
            "--children": "has no call chains",
            "-M masm": "neither att nor intel",
            "-k perf.data": "not an ELF file",
            "--prefix-strip 1": "needs --prefix",
            "--source-map /a": "not FROM=TO",
            "--objdump objdump": "perf's option --objdump is not supported",
        }.items():
            self.assert_refused(self.attempt("annotate", *words.split()), cause)
