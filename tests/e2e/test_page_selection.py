"""The page's timeline and tables, against a recording whose every sample is known, and against `report`."""

import shutil
import struct
from collections import Counter

import perfdata
from browser import SHIFT
from graphs import PageCase
from harness import FIXTURES, Word
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer
from programs import build
from readelf import describe

BASE, START, MILLISECOND = 0x40_0000, 5000 * 10**9, 10**6
FIELDS = Field.IP | Field.TID | Field.TIME | Field.CALLCHAIN
# By thread: its name, and what it does in which part of two seconds. Samples are 5 ms apart.
PLOT = {
    1: ("boss", [(0, 800, "main work heavy"), (1200, 2000, "main work light")]),
    2: ("hand", [(0, 400, "main work work light"), (1600, 2000, "main heavy")]),
    3: ("hand", [(1200, 1400, "main work")]),
}


class KnownCase(PageCase):
    def writer(self, fields: Field = FIELDS) -> Writer:
        self.binary = describe(build("shares.c"))
        out = Writer(Form(), Event(fields))
        for tid, (name, _) in PLOT.items():
            out.name(tid, name)
            out.map(tid, BASE, 0x10000, str(self.binary.path), self.binary.build_id)
        return out

    def entry(self, function: str) -> Entry:
        return Entry(BASE + self.binary.within(function).value)

    def record(self, fields: Field = FIELDS, start: int = START, name: str = "perf.data") -> None:
        out = self.writer(fields)
        for time, tid, stack in sorted(
            (time, tid, stack)
            for tid, (_, acts) in PLOT.items()
            for first, end, stack in acts
            for time in range(first, end, 5)
        ):
            chain = [self.entry(function) for function in reversed(stack.split())]
            out.sample(tid, start + time * MILLISECOND, chain[0], [perfdata.USER, *chain])
        (self.folder / name).write_bytes(bytes(out))

    def look(self, *options: Word) -> None:
        self.show("--symfs", "/", "--no-inline", *options)

    def select(self, first: float, last: float) -> None:
        """In parts of the whole recording."""
        ((_, left, top, width),) = self.boxes(".lane:first-child .track")
        self.browser.drag(left + 1 + first * (width - 2), top + 8, left + 1 + last * (width - 2))

    def counts(self) -> dict[str, int]:
        """The samples that were taken in each function, as the table has them."""
        self.browser.press("3")
        rows = self.rows("function-table")
        return {name: int(count.replace(",", "")) for _, _, count, name, _ in rows if count != "0"}


class Selection(KnownCase):
    def setUp(self) -> None:
        super().setUp()
        self.record()
        self.look()

    def test_time(self) -> None:
        self.assertEqual(self.counts(), {"heavy": 240, "light": 240, "work": 40})
        self.select(0, 0.5)
        self.assertEqual(self.counts(), {"heavy": 160, "light": 80})
        self.assertRegex(self.text("choice-text"), r"^0.000 s to [01].\d+ s · 240 samples, 46.15% of all")
        self.select(1, 0.5)
        self.assertEqual(self.counts(), {"heavy": 80, "light": 160, "work": 40})
        self.select(0.45, 0.55)
        self.assertEqual((self.counts(), self.text("function")), ({}, None))
        self.select(0.5, 0.5)
        self.assertEqual((sum(self.counts().values()), self.text("choice")), (520, None))

    def test_both_graphs_follow(self) -> None:
        self.select(0, 0.5)
        upright = {"all boss main work heavy": 2 / 3, "all hand main work work light": 1 / 3}
        inverted = {"all heavy work main boss": 2 / 3, "all light work work main hand": 1 / 3}
        for key, stacks in (("1", upright), ("2", inverted)):
            self.browser.press(key)
            expected: Counter[tuple[str, ...]] = Counter()
            for stack, share in stacks.items():
                for depth in range(len(stack.split())):
                    expected[tuple(stack.split()[: depth + 1])] += share
            boxes = [
                (name, left, top if key == "1" else -top, width) for name, left, top, width in self.boxes()
            ]
            self.assert_boxes(boxes, dict(expected))

    def test_the_zoom_and_the_search_outlast_a_selection(self) -> None:
        self.browser.click(*self.middle("boss"))
        self.browser.press("/", *"light")
        self.assertEqual(self.text("matched"), "46.15% match")
        self.select(0.45, 0.55)
        self.assertEqual([name for name, *_ in self.boxes()], ["all"])
        self.select(0, 0.5)
        self.assertEqual([name for name, *_ in self.boxes()], ["all", "boss", "main", "work", "heavy"])
        self.assertEqual(self.text("matched"), "33.33% match")

    def test_threads(self) -> None:
        names = [name for name, *_ in self.boxes(".thread")]
        self.assertEqual(
            names, ["All threads100.0%", "boss161.5%", "▾hand×238.5%", "hand230.8%", "hand37.7%"]
        )
        self.browser.click(*self.middle(names[2], ".thread"))
        self.assertEqual(self.counts(), {"heavy": 80, "light": 80, "work": 40})
        self.browser.click(*self.middle(names[4], ".thread"))
        self.assertEqual(self.counts(), {"work": 40})
        self.browser.click(*self.middle(names[1], ".thread"), modifiers=SHIFT)
        self.select(0.5, 1)
        self.assertEqual(self.counts(), {"light": 160, "work": 40})
        self.browser.click(*self.middle("×", "#choose-all"))
        self.assertEqual(sum(self.counts().values()), 520)
        self.browser.click(*self.middle("▾", ".twist"))
        self.assertEqual(len(self.boxes(".thread")), 3)

    def test_a_lane_shows_when_its_thread_ran(self) -> None:
        painted = """[...document.querySelectorAll(".track canvas")].map((canvas) => {
            const { data } = canvas.getContext("2d").getImageData(0, canvas.height - 1, canvas.width, 1);
            const near = (x) => data.slice(4 * x * canvas.width, 4 * (x + 0.02) * canvas.width);
            return [0.1, 0.3, 0.5, 0.65, 0.9].map((x) => (near(x).some(Boolean) ? "#" : ".")).join("");
        })"""
        self.assertEqual(self.browser.evaluate(painted), ["##.##", "##.##", "#..##", "#...#", "...#."])
        ((_, left, top, width),) = self.boxes(".lane:nth-child(2) .track")
        tips = ""
        for x in range(0, 8, 2):
            self.browser.point(left + 0.9 * width + x, top + 8)
            tips += self.text("tip")
        self.assertRegex(tips, r"boss at 1.\d+ s\n100%\nlight\n")

    def test_keys_alone(self) -> None:
        self.browser.press("t", "ArrowRight")
        self.browser.press(*["ArrowRight"] * 9, modifiers=SHIFT)
        self.assertEqual(self.counts(), {"heavy": 160, "light": 80})
        self.browser.press("t", *["ArrowRight"] * 10, "ArrowDown", "Enter")
        self.assertEqual(self.counts(), {"light": 160})
        self.browser.press("t", "End", " ")
        self.assertEqual(self.counts(), {"light": 160, "work": 40})
        self.browser.press("Escape")
        self.assertEqual(sum(self.counts().values()), 520)

    def test_callers_and_callees(self) -> None:
        self.browser.press("3")
        self.browser.click(*self.middle("work", "#function-table .name"))
        # Each sample counts once, though work() calls itself.
        self.assertIn(["7.69%", "84.62%", "40", "work", "shares"], self.rows("function-table"))
        self.assertEqual(self.rows("callers"), [["84.62%", "main"], ["15.38%", "work"]])
        self.assertEqual(self.rows("callees"), [["46.15%", "light"], ["30.77%", "heavy"], ["15.38%", "work"]])
        self.browser.click(*self.middle("heavy", "#callees .name"))
        self.assertEqual(self.rows("callers"), [["30.77%", "work"], ["15.38%", "main"]])
        self.assertEqual(self.rows("callees"), [])

    def test_all_paths_to_a_function(self) -> None:
        self.browser.press("3")
        self.browser.click(*self.middle("work", "#function-table .name"))
        self.browser.click(*self.middle("All paths to it", "button"))
        shares = {
            "all": 1,
            "all work": 1,
            "all work main": 1,
            "all work main boss": 8 / 11,
            "all work main hand": 3 / 11,
        }
        boxes = [(name, left, -top, width) for name, left, top, width in self.boxes()]
        self.assert_boxes(boxes, {tuple(stack.split()): share for stack, share in shares.items()})
        self.browser.point(*self.middle("work"))
        self.assertIn("84.62% of all", self.text("tip"))
        self.browser.press("Escape")
        self.assertEqual({name for name, *_ in self.boxes()[1:4]}, {"heavy", "light", "work"})

    def test_sorting_and_searching_the_table(self) -> None:
        def names() -> str:
            return " ".join(row[3] for row in self.rows("function-table"))

        self.browser.press("3", "s")
        self.assertEqual(names()[:9], "main work")
        self.browser.click(*self.middle("Function", "#function-table button"))
        self.assertEqual(names(), "heavy light main work")
        self.browser.click(*self.middle("Function", "#function-table button"))
        self.assertEqual(names(), "work main light heavy")
        self.browser.press("/", "h", "Enter", "End")
        self.assertEqual((names(), self.text("function-name")), ("light heavy", "heavy"))
        self.browser.press("Enter")
        self.assertEqual([name for name, *_ in self.boxes(".match")], ["heavy", "heavy"])


class Timelines(KnownCase):
    def test_recordings_follow_each_other(self) -> None:
        self.record(name="late.data", start=9 * START), self.record()
        self.look("-i", "late.data", "perf.data")
        self.select(0.25, 0.75)
        self.assertEqual(self.counts(), {"heavy": 240, "light": 240, "work": 40})
        self.assertEqual(self.text("choice-option"), "")

    def test_samples_without_times(self) -> None:
        self.record(FIELDS & ~Field.TIME)
        self.look()
        self.select(0, 0.5)
        self.assertEqual((self.text("axis"), sum(self.counts().values())), ("The samples have no times", 520))

    def test_times_at_both_ends_of_the_clock(self) -> None:
        out = self.writer()
        for time, function in ((1, "heavy"), (2**63, "light"), (2**64 - 2, "work")):
            out.sample(1, time, self.entry(function), [])
        (self.folder / "perf.data").write_bytes(bytes(out))
        self.look()
        self.select(0.25, 0.75)
        self.assertEqual(self.counts(), {"light": 1})

    def test_a_sample_outside_its_chain_counts_as_in_report(self) -> None:
        out = self.writer()
        out.sample(1, START, self.entry("heavy"), [perfdata.USER, self.entry("light"), self.entry("main")])
        (self.folder / "perf.data").write_bytes(bytes(out))
        self.look()
        self.assertEqual(self.counts(), {"heavy": 1})
        self.assertEqual({row[1] for row in self.rows("function-table")}, {"100.00%"})

    def test_slices_widen_before_memory_grows(self) -> None:
        """Every sample is at another address than the thousand before it, so few cells can be merged."""
        out = self.writer(FIELDS & ~Field.CALLCHAIN)
        out.map(1, 0x9000, 0x1000, "/absent")
        pack, head = struct.Struct("<IHHQIIQ").pack, (perfdata.SAMPLE, perfdata.IN_USER, 32)
        out.records += [pack(*head, 0x9000 + n % 1000, 1, 1, START + n * 1000) for n in range(600_000)]
        out.sample(1, START + 1000 * MILLISECOND, self.entry("heavy"), [])
        (self.folder / "perf.data").write_bytes(bytes(out))
        self.look()
        self.select(0, 0.9)
        self.assertEqual(self.counts(), {"[absent]": 600_000})

    def test_waits_are_spread_over_their_time(self) -> None:
        shutil.copyfile(FIXTURES / "waiting-1/sampled.data", self.folder / "perf.data")
        self.show("--wall")
        self.assertIn("of running and waiting", self.text("heading"))
        self.assertEqual({name for name, *_ in self.boxes(".box.kind-waiting")}, {"[blocked]", "[preempted]"})
        # The one thread runs or waits all the time, so any tenth of the time weighs about a tenth.
        for tenth in range(1, 9):
            self.select(tenth / 10, (tenth + 1) / 10)
            self.assertAlmostEqual(float(self.text("choice-text").split()[-3][:-1]), 10, delta=4)


class Totals(KnownCase):
    def assert_as_report(self, *options: Word) -> None:
        """An inlined function has a row for each host in `report`, and only one in the page."""
        words = "report -q -g none -n --children -s dso,sym -t |".split()
        expected: dict[tuple[str, str], list[float]] = {}
        for line in self.wick(*words, *options).out.strip().splitlines():
            *numbers, binary, name = (cell.strip(" %") for cell in line.split("|"))
            sums = expected.setdefault((name[4:].removesuffix(" (inlined)"), binary), [0, 0, 0])
            for at, figure in zip((1, 0, 2), numbers):
                sums[at] += float(figure)
        # With --tid, report's shares are still of all threads.
        scale = 100 / sum(own for own, _, _ in expected.values()) if "--tid" in options else 1
        self.browser.resize(1280, 2000)
        self.browser.press("3")
        rows = self.rows("function-table")
        self.assertEqual(sorted((name, binary) for *_, name, binary in rows), sorted(expected))
        for *figures, name, binary in rows:
            own, total, count = expected[name, binary]
            for shown, wanted in zip(figures, (own * scale, total * scale, count)):
                self.assertAlmostEqual(float(shown.rstrip("%")), wanted, delta=0.021, msg=name)

    def test_a_real_recording(self) -> None:
        self.show()
        self.assert_as_report("--symfs", "root")
        self.select(0.2, 0.6)
        self.assertLess(sum(self.counts().values()), 30)
        self.assert_as_report("--symfs", "root", *self.text("choice-option").split())

    def test_periods_that_differ(self) -> None:
        self.record(FIELDS | Field.PERIOD, start=1)
        self.look()
        self.assert_as_report("--no-inline")
        self.select(0.1, 0.9)
        self.browser.press("t", "ArrowDown", "Enter")
        self.assert_as_report("--no-inline", "--tid", 1, *self.text("choice-option").split())

    def test_waiting(self) -> None:
        shutil.copyfile(FIXTURES / "waiting-1/sampled.data", self.folder / "perf.data")
        self.show("--wall")
        self.assert_as_report("--wall")

    def test_lines(self) -> None:
        self.show()
        self.browser.press("4")
        report = self.wick(*"report --symfs root -q -g none -n --no-children -s srcline -t |".split()).out
        expected = [[cell.strip() for cell in line.split("|")] for line in report.strip().splitlines()]
        self.assertEqual([row[1:4] for row in self.rows("line-table")], expected)
