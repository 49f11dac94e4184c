"""What the tests of the flame graph share: a recording whose graph is known, and a browser to show it."""

import atexit
import functools
import json
import shutil
from collections import Counter
from typing import Any

from browser import Browser
from harness import FIXTURES, Case, Word, tool
from samples import read_samples

HOSTILE = "</script><b>&\"'<!--]]>\\{{data}}é"
# The name, left edge, top edge and width.
Box = tuple[str, float, float, float]
BOXES = """[...document.querySelectorAll(%s)].filter((box) => !box.closest("[hidden]")).map((box) => {
    const { left, top, width } = box.getBoundingClientRect();
    return [box.textContent, left, top, width];
})"""


class GraphCase(Case):
    """perf.data is the stored recording of family.c, and `--symfs root` finds its binaries."""

    def setUp(self) -> None:
        super().setUp()
        shutil.copyfile(FIXTURES / "x86_64/fp.data", self.folder / "perf.data")
        shutil.copytree(FIXTURES / "x86_64/symfs", self.folder / "root")

    def rename(self, **names: str) -> None:
        """Gives functions of the program "parent" other names."""
        words = [f"--redefine-sym={old}={new}" for old, new in names.items()]
        original = FIXTURES / "x86_64/symfs/tmp/fixture/parent"
        # The generic format, because the binary need not be for this machine.
        self.call(tool("objcopy"), "-I", "elf64-little", "-g", *words, original, "root/tmp/fixture/parent")

    def shares(self, *options: str) -> dict[tuple[str, ...], float]:
        """Each stack's part of the whole period, with its callees, as `script` has it."""
        periods: Counter[tuple[str, ...]] = Counter()
        for sample in read_samples(self, "--symfs", "root", *options, inline=True):
            stack = ("all", sample.comm, *reversed(sample.functions))
            for depth in range(len(stack)):
                periods[stack[: depth + 1]] += sample.period
        return {stack: period / periods["all",] for stack, period in periods.items()}

    def assert_boxes(self, boxes: list[Box], expected: dict[tuple[str, ...], float]) -> None:
        """A box's stack is what it stands on."""
        stacks: list[tuple[tuple[str, ...], float, float]] = []
        tops = sorted({top for _, _, top, _ in boxes}, reverse=True)
        for depth, row in enumerate(tops):
            end = 0.0
            for name, left, _, width in sorted(
                (box for box in boxes if box[2] == row), key=lambda box: box[1]
            ):
                self.assertGreater(left, end - 0.1, f"{name} overlaps its neighbour")
                end = left + width
                below = [s for s, x, w in stacks if len(s) == depth and x - 0.1 < left and end < x + w + 0.1]
                self.assertEqual(len(below), min(depth, 1), f"{name} does not stand on one box")
                stacks.append(((*below[0], name) if depth else (name,), left, width))
        self.assertEqual(sorted(stack for stack, _, _ in stacks), sorted(expected))
        for stack, _, width in stacks:
            self.assertAlmostEqual(width / stacks[0][2], expected[stack], delta=0.001, msg=stack)


@functools.cache
def shared_browser() -> Browser:
    browser = Browser()
    atexit.register(browser.close)
    return browser


class PageCase(GraphCase):
    """Fails if a page causes an error in the browser, or asks for any other file."""

    def setUp(self) -> None:
        self.browser = shared_browser()
        self.browser.events.clear()
        super().setUp()

    def tearDown(self) -> None:
        self.assertEqual(
            self.browser.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"), []
        )
        addresses = {sent["request"]["url"] for sent in self.browser.seen("Network.requestWillBeSent")}
        self.assertLessEqual(addresses, {(self.folder / name).as_uri() for name in ("perf.html", "perf.svg")})

    def show(self, *options: Word) -> None:
        self.wick("flame", "--symfs", "root", *options)
        self.browser.open(self.folder / "perf.html")

    def boxes(self, selector: str = ".box") -> list[Box]:
        return list(self.browser.evaluate(BOXES % json.dumps(selector)))

    def middle(self, text: str, selector: str = ".box") -> tuple[float, float]:
        """Of the widest element that says this."""
        _, left, top, width = max(
            (box for box in self.boxes(selector) if box[0] == text), key=lambda box: box[3]
        )
        return left + width / 2, top + 8

    def rows(self, table: str) -> list[list[str]]:
        """The cells of those that are in view."""
        cells = "(row) => [...row.children].map((cell) => cell.textContent)"
        return list(self.browser.evaluate(f"[...document.querySelectorAll('#{table} .row')].map({cells})"))

    def assert_no_markup(self) -> None:
        """No name has become an element, or a script beside the page's own."""
        found = "document.querySelectorAll('b, script:not([data-column])').length"
        self.assertEqual(self.browser.evaluate(found), 1)

    def text(self, identifier: str) -> Any:
        return self.browser.evaluate(
            f"(e => e.hidden ? null : e.innerText)(document.getElementById('{identifier}'))"
        )
