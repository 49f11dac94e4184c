"""`flame --diff` in each of its formats."""

import re
from xml.etree import ElementTree

from graphs import HOSTILE, PageCase
from harness import Word
from runs import REWRITTEN, SLOWER, STAGES, RunsCase, stages

SVG = "{http://www.w3.org/2000/svg}"


class Files(RunsCase):
    def draw(self, *words: Word) -> tuple[dict[str, tuple[float, float, str, str]], ...]:
        """Before and after, by name: a box's left edge, width, entry in the legend, and tip."""
        picture = ElementTree.fromstring(self.wick("flame", "-o", "-", "--no-inline", *words).data)
        legend: dict[str, str] = {}
        panels: dict[str, dict[str, tuple[float, float, str, str]]] = {}
        for last, element in zip(picture, picture[1:]):
            if element.text in ("Before", "After"):
                boxes = panels[element.text] = {}
            elif element.tag == f"{SVG}text" and last.tag == f"{SVG}rect":
                legend[last.attrib["fill"]] = element.text or ""
            elif element.tag == f"{SVG}g":
                name, _, tip = (element[0].text or "").partition(" (")
                box = element[1].attrib
                boxes[name] = float(box["x"]), float(box["width"]), legend[box["fill"]], tip
        return panels["Before"], panels["After"]

    def test_widths_and_colours(self) -> None:
        words = ["--diff", *self.runs("before", 20), "--vs", *self.runs("after", 10, SLOWER, REWRITTEN)]
        before, after = self.draw(*words, "-S", "scan,parse,check,emit,spool,tidy")
        later = STAGES | {"parse": 2200, "spool": 800, "emit": 0}
        for panel, costs in ((before, STAGES), (after, later)):
            left = panel["main"][0]
            for name in sorted(name for name, cost in costs.items() if cost):
                self.assertAlmostEqual(panel[name][0], left, delta=0.1)
                self.assertAlmostEqual(panel[name][1], after["all"][1] * costs[name] / 8200, delta=0.1)
                left += panel[name][1]
        self.assertFalse("emit" in after or "spool" in before)
        self.assertEqual(
            {name: (before | after)[name][2] for name in later},
            dict.fromkeys(STAGES, "within noise") | {"parse": "5-25% more", "spool": "new", "emit": "gone"},
        )
        tip = r"^2000.0 events before, 2200.0 events after: \+10.0%, net \S+, beyond noise"
        self.assertRegex(after["parse"][3], tip)

    def test_unchanged_runs_are_neutral(self) -> None:
        self.runs("before", 10), self.runs("after", 10, first=10)
        for panel in self.draw("--diff", "before", "-i", "after"):
            self.assertEqual({shade for _, _, shade, _ in panel.values()}, {"within noise"})

    def test_one_run_a_side_is_not_judged(self) -> None:
        self.record("perf.data", stages(SLOWER)), self.record("perf.data", stages())
        _, after = self.draw("--diff", "perf.data.old")
        self.assertEqual((after["parse"][2], after["scan"][2]), ("5-25% less", "within 1%"))
        self.assertIn("any change may be noise", self.wick("flame", "--diff", "perf.data.old", "-o", "-").out)

    def test_folded_stacks_have_two_counts(self) -> None:
        self.runs("before", 4), self.runs("after", 2, SLOWER, REWRITTEN)
        self.wick("flame", "--diff", "before", "-i", "after", "--no-inline", "-o", "a.folded")
        text = (self.folder / "a.folded").read_text()
        self.assertRegex(text, r"\A(\S+ \d+ \d+\n)+\Z")
        self.assertEqual(
            re.findall(r"(?m)^stages;.*;main;(parse|emit|spool) (.*)", text),
            [("emit", "1600 0"), ("parse", "4000 4400"), ("spool", "0 1600")],
        )

    def test_ways_to_name_the_sides(self) -> None:
        before, after = self.runs("before", 2), self.runs("after", 2, SLOWER)
        expected = self.wick("flame", "-o", "-", "--diff", "before", "--vs", "after").out
        for words in (
            ["--diff", *before, "-i", *after],
            ["-i", *after, "--diff", *before],
            ["--diff", before[0], "-i", after[0], "--diff", before[1], "-i", after[1]],
        ):
            self.assertEqual(self.wick("flame", "-o", "-", *words).out, expected)
        for line, cause in (
            ("before", "named with -i"),
            ("--diff before --vs", "--vs needs"),
            ("--vs after", "--vs needs"),
            ("--diff none -i after", "cannot open none"),
            ("--diff before -i after -e cycles", "cycles is not on both sides"),
        ):
            self.assert_refused(self.attempt("flame", *line.split()), cause)

    def test_a_renamed_program_is_matched(self) -> None:
        old = self.record("a", self.copy(stages(), "stages-old"))
        before, after = self.draw("--diff", old, "-i", self.record("b", stages(SLOWER)))
        self.assertEqual((before["stages"][2], after["scan"][2]), ("up to 5% more", "within 1%"))

    def test_chains_on_one_side_only(self) -> None:
        words = ["--diff", self.record("flat", stages()), "-i", *self.runs("after", 1)]
        self.assertIn("there are no call chains in flat", self.wick("flame", *words).err)
        self.assertEqual(self.draw(*words, "--max-stack", 1)[1]["scan"][2], "within 1%")


class Page(PageCase, RunsCase):
    def setUp(self) -> None:
        super().setUp()
        self.runs("before", 20), self.runs("after", 10, SLOWER, REWRITTEN)
        self.show("--symfs", "/", "--no-inline", "--diff", "before", "-i", "after")

    def widths(self) -> dict[str, int]:
        """In hundreds of faults."""
        widths = {name: width for name, _, _, width in self.boxes() if name in (*STAGES, "spool")}
        return {name: round(32 * width / widths["scan"]) for name, width in widths.items()}

    def colours(self, selector: str, part: str = "") -> dict[str, str]:
        return dict(self.browser.evaluate(f"""[...document.querySelectorAll("{selector}")].map(
            (each) => [each.textContent, getComputedStyle(each, "{part}").backgroundColor])"""))

    def test_the_baseline_shows_what_is_gone(self) -> None:
        after = {"scan": 32, "parse": 22, "check": 16, "spool": 8, "tidy": 4}
        self.assertEqual(self.widths(), after)
        self.browser.click(*self.middle("spool"))
        self.browser.press("b")
        self.assertEqual(self.widths(), {name: cost // 100 for name, cost in STAGES.items()})
        self.assertEqual(self.colours(".box")["emit"], self.colours("#legend span", "::before")["gone"])
        self.browser.click(*self.middle("Show before", "button"))
        self.assertEqual(self.middle("spool")[0], self.middle("all")[0])
        self.browser.press("Escape")
        self.assertEqual(self.widths(), after)
        self.browser.press("/", "b")
        self.assertEqual(self.widths(), after)

    def test_colours_are_those_of_the_legend(self) -> None:
        boxes, legend = self.colours(".box"), self.colours("#legend span", "::before")
        self.assertEqual(len(set(legend.values())), len(legend))
        for name, shade in (("scan", "within noise"), ("parse", "5-25% more"), ("spool", "new")):
            self.assertEqual(boxes[name], legend[shade])

    def test_hover(self) -> None:
        self.assertIn("20 and 10 runs: ", self.text("heading"))
        for name, tip in (
            ("parse", r"2,000\S* events ± 0.\d% before · 2,200\S* events ± 0.\d% after\n"),
            ("parse", r"\n\+10.0%, net \S+ · beyond noise\n"),
            ("scan", r"within noise\nin itself: 3,200\S* events before · 3,200\S* events after"),
            ("spool", r"0 events before · 800\S* events ± 0.\d% after\nnew · beyond noise"),
        ):
            self.browser.point(*self.middle(name))
            self.assertRegex(self.text("tip"), tip)

    def test_names_stay_text(self) -> None:
        self.rename(work=HOSTILE)
        self.wick("flame", "--symfs", "root", "--diff", "perf.data", "-o", "perf.svg")
        self.browser.open(self.folder / "perf.svg")
        self.assertEqual(self.boxes("b, script, parsererror"), [])
        self.show("--diff", "perf.data")
        self.browser.point(*self.middle(next(name for name, *_ in self.boxes() if "script" in name)))
        self.assertIn(HOSTILE, self.text("tip"))
        self.assert_no_markup()
