"""The flame graph's page, as a person uses it in a browser."""

import os
import re
import shutil
import struct

import shapes
from browser import CONTROL
from graphs import HOSTILE, PageCase
from harness import FIXTURES
from page_data import everything
from perfdata import IN_KERNEL, KERNEL, KERNEL_TEXT, SAMPLE, USER, Entry, Event, Field
from perfdata_writer import Form, Writer
from programs import build
from readelf import describe
from test_hostile_names import PID, Planter, tamed

CUT_SHORT = 0x0530  # in a sample's misc word


class Page(PageCase):
    def test_widths(self) -> None:
        self.show()
        self.assert_boxes(self.boxes(), self.shares())
        self.assertIn("48 samples of cpu-clock:u", self.text("heading"))

    def test_a_recording_without_samples(self) -> None:
        out = Writer(Form(), Event(Field.IP | Field.TID))
        out.name(1, "idle")
        (self.folder / "perf.data").write_bytes(bytes(out))
        self.assertIn("no samples, so the graph is empty", self.wick("flame", "-o", "empty.svg").err)
        self.show()
        self.assertIn("0 samples of", self.text("heading"))
        self.assertLessEqual({name for name, *_ in self.boxes()}, {"all"})

    def test_widths_follow_the_window(self) -> None:
        self.show()
        before = self.boxes()[0][3]
        self.browser.resize(1600, 720)
        self.assertEqual(self.boxes()[0][3], before + 320)
        self.assert_boxes(self.boxes(), self.shares())

    def test_zoom_and_reset(self) -> None:
        self.show()
        whole = self.boxes()
        zoomed = self.shares("--comms", "child")
        for button in (("Reset zoom", "button"), ("all", ".box"), None):
            self.browser.click(*self.middle("child"))
            self.assert_boxes(self.boxes(), zoomed)
            if button:
                self.browser.click(*self.middle(*button))
            else:
                self.browser.press("Escape")
            self.assertEqual(self.boxes(), whole)

    def test_zoom_scrolls_to_the_callees(self) -> None:
        self.show()
        self.browser.resize(1280, 380)
        self.assertLess(self.middle("descend")[1] - 3 * 18, self.boxes("main")[0][2])
        self.browser.click(*self.middle("both"))
        self.assertGreater(self.middle("descend")[1] - 3 * 18, self.boxes("main")[0][2])

    def test_hover(self) -> None:
        self.show()
        self.assertIsNone(self.text("tip"))
        self.browser.point(*self.middle("parent"))
        self.assertIn("parent\n70.83% of all · 34.0 ms · 34 samples\n0.00% in itself", self.text("tip"))
        self.browser.point(*self.middle("both"))
        self.assertIn("inlined, in parent", self.text("tip"))
        self.browser.point(5, 5)
        self.assertIsNone(self.text("tip"))

    def test_search(self) -> None:
        self.show()
        # A sample counts once although descend() calls itself. The shares are those in perf's report.
        for text, names, share in (
            ("descend", "descend", "43.75"),
            ("^(heavy|light)$", "heavy light", "85.42"),
            ("Heavy", "", "0.00"),
            ("(", "", "0.00"),
        ):
            self.browser.press("/", *text)
            self.assertEqual(self.boxes(".match"), [box for box in self.boxes() if box[0] in names.split()])
            self.assertEqual(self.text("matched"), f"{share}% match")
            self.browser.press("Escape", "Escape")
            self.assertEqual((self.boxes(".match"), self.text("matched")), ([], ""))

    def test_a_name_in_brackets_is_no_class_of_characters(self) -> None:
        (self.folder / "root/tmp/fixture/child").unlink()
        self.show()
        name = next(box[0] for box in self.boxes() if box[0].startswith("[child"))
        self.browser.press("/", *name)
        self.assertEqual({box[0] for box in self.boxes(".match")}, {name})

    def test_matches_stand_out_and_outlast_a_zoom(self) -> None:
        self.show()
        self.browser.press("f", modifiers=CONTROL)
        self.browser.press(*"light")
        self.browser.click(*self.middle("child"))
        self.assertEqual([name for name, *_ in self.boxes(".match")], ["light"])
        colours = "[...document.querySelectorAll('.box')].map((box) => getComputedStyle(box).backgroundColor)"
        self.assertEqual(self.browser.evaluate(colours).count("rgb(233, 140, 247)"), 1)

    def test_long_names(self) -> None:
        name = "void outer::inner<int>::method(long) const"
        self.rename(work=name)
        self.show()
        self.browser.point(*self.middle("outer::inner::method"))
        self.assertIn(name, self.text("tip"))
        self.browser.press("/", *"inner::method")
        self.assertEqual(self.text("matched"), "70.83% match")

    def test_boxes_too_narrow_to_draw_still_show_and_match(self) -> None:
        out = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME))
        for tid, samples in enumerate([1000, *[1] * 200, 10], 1):
            out.name(tid, {1000: "wide", 1: f"{tid:03}crumb", 10: "slim"}[samples])
            for _ in range(samples):
                out.sample(tid, 1, Entry(1), [])
        (self.folder / "perf.data").write_bytes(bytes(out))
        self.show()
        self.browser.resize(800, 720)
        ((_, left, top, width),) = self.boxes(".crumbs")
        self.assertAlmostEqual(width / self.boxes()[0][3], 200 / 1210, delta=0.001)
        self.browser.press("/", *"077crumb")
        self.assertEqual((len(self.boxes(".crumbs.match")), self.text("matched")), (1, "0.08% match"))
        # The next box is painted, and no element.
        self.browser.point(left + width + 3, top + 8)
        self.assertIn("slim\n0.83% of all", self.text("tip"))
        painted = """(canvas => canvas.getContext("2d").getImageData(%d, canvas.height - 30, 1, 1).data[3])(
            document.querySelector("#flame canvas"))"""
        self.assertGreater(self.browser.evaluate(painted % (width + 3)), 0)

    def test_keys_alone(self) -> None:
        self.show()
        whole = self.boxes()
        for key, name in (("ArrowUp", "parent"), ("ArrowLeft", "child"), ("ArrowUp", "_start")):
            self.browser.press(key)
            self.assertEqual(self.text("tip").split()[0], name)
        self.browser.press("Enter")
        self.assert_boxes(self.boxes(), self.shares("--comms", "child"))
        self.browser.press("Backspace", "Backspace")
        self.assertEqual(self.boxes(), whole)
        self.browser.press("/", *"light", "Enter", "n", "f")
        self.assertEqual(self.text("function-name"), "light")
        self.browser.press("Tab", "Tab", "Tab", "Enter")
        self.assertEqual(self.text("function-name"), "both")
        self.browser.press("?")
        self.assertIn("sort by the next column", self.text("help"))
        self.browser.press("Escape")
        self.assertFalse(self.browser.evaluate("document.getElementById('help').open"))

    def test_the_deepest_stack(self) -> None:
        (self.folder / "perf.data").write_bytes(bytes(shapes.deep_chains(8180)))
        self.show()
        for key in "12":
            self.browser.press(key)
            self.assertIn(len(self.boxes()), range(3, 200))

    def test_light_and_dark(self) -> None:
        def is_dark() -> list[bool]:
            colours = self.browser.evaluate(
                """["body", ".box"].map(
                (each) => getComputedStyle(document.querySelector(each)).backgroundColor)"""
            )
            return [sum(map(int, re.findall(r"\d+", colour))) < 384 for colour in colours]

        self.addCleanup(self.browser.prefer, "light")
        self.show()
        self.assertEqual(is_dark(), [False, False])
        self.browser.prefer("dark")
        self.assertEqual(is_dark(), [True, True])
        self.browser.press("d")
        self.assertEqual(is_dark(), [False, False])

    def test_nothing_overflows_a_narrow_window(self) -> None:
        self.show()
        self.browser.resize(360, 720)
        self.browser.press("t", "ArrowRight", "ArrowDown", "Enter")
        for key in "12345":
            self.browser.press(key)
            self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)

    def test_kinds_have_marks_beside_their_colours(self) -> None:
        binary = describe(build("shares.c"))
        out = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME | Field.CALLCHAIN))
        out.name(PID, "mixed")
        out.map_kernel()
        out.map(PID, 0x10000, 0x10000, "/shares", binary.build_id)
        out.map(PID, 0x20000, 0x1000, "//anon")
        out.map(PID, 0x30000, 0x1000, "/absent")
        user = [Entry(0x10000 + binary.within("heavy").value), Entry(0x20001), Entry(0x30001)]
        out.sample(PID, 1, Entry(KERNEL_TEXT + 1), [KERNEL, Entry(KERNEL_TEXT + 1), USER, *user])
        out.records[-1] = out.framed(SAMPLE, IN_KERNEL | CUT_SHORT, out.records[-1][8:])
        (self.folder / "perf.data").write_bytes(bytes(out))
        shutil.copy(binary.path, self.folder / "root/shares")
        (self.folder / f"root/tmp/perf-{PID}.map").write_text("20000 100 compiled\n")
        names = {0: "_text", 1: "routine", 0x100: "_etext"}
        (self.folder / "kallsyms").write_text(
            "".join(f"{KERNEL_TEXT + at:x} T {names[at]}\n" for at in names)
        )
        marks = """Object.fromEntries([...document.querySelectorAll(".box")].map(
            (box) => [box.textContent, getComputedStyle(box, "::before").content.replaceAll('"', "")]))"""
        self.show("--kallsyms", "kallsyms", "--no-inline")
        expected = {"[cut]": "×", "[absent]": "?", "compiled": "J", "routine": "K"}
        self.assertEqual(
            self.browser.evaluate(marks), expected | dict.fromkeys(("all", "mixed", "heavy"), "none")
        )
        self.assertEqual(
            self.text("legend").split("\n")[2:], ["JIT code", "kernel", "no symbol", "cut stack"]
        )
        self.show("-i", FIXTURES / "x86_64/fp.data", "--force")
        self.assertEqual(self.browser.evaluate(marks)["both"], "i")

    def test_health(self) -> None:
        self.show()
        self.assertEqual(self.text("pulse"), "0 samples lost · stacks not checked · 100.0% of the time named")
        self.assertIsNone(self.text("warning"))
        (self.folder / "root/tmp/fixture/child").unlink()
        told = self.wick("flame", "--symfs", "root", "--time", "0%-100%").err
        self.assertEqual(told.count("no names for 14 samples"), 1)
        self.browser.open(self.folder / "perf.html")
        self.browser.click(*self.middle(self.text("warning"), "button"))
        self.assertRegex(self.text("health"), r"(?s)70.8%.of the time named.*No names for 14 samples.*--time")

    def test_a_damaged_recording_says_so(self) -> None:
        recording = self.folder / "perf.data"
        start, size = struct.unpack_from("<QQ", recording.read_bytes(), 40)
        os.truncate(recording, start + size - 500)
        self.assertEqual(self.attempt("flame", "--symfs", "root").status, 1)
        self.browser.open(self.folder / "perf.html")
        self.assertIn("perf.data", self.text("warning"))
        self.browser.press("5")
        self.assertIn("This page shows what could be read", self.text("findings"))

    def test_a_page_that_was_cut_short_says_so(self) -> None:
        self.wick("flame", "--symfs", "root")
        page = self.folder / "perf.html"
        os.truncate(page, page.stat().st_size - 300)
        self.browser.open(page)
        self.assertIn("may have been cut short", self.text("status"))
        self.browser.events.clear()

    def test_hostile_names_in_every_place(self) -> None:
        text = "</script><b>\"';\n\x1b\u202e"
        shutil.rmtree(self.folder / "root")
        (self.folder / "root/a_binary<").mkdir(parents=True)
        Planter(text).plant(self.folder)
        planted = (self.folder / "perf.data").read_bytes().replace(b"a_thread", b"a_\xff\xc3read")
        (self.folder / "perf.data").write_bytes(planted)
        self.show("--kallsyms", "kallsyms")
        seen = ""
        for key in "12345":
            self.browser.press(key)
            seen += self.browser.evaluate(
                "[...document.body.children].map((each) => each.textContent).join()"
            )
            self.assert_no_markup()
        for place in ("a_\ufffd\ufffdread", "an_absent_file", "a_word", "a_release", "a_cpu"):
            self.assertIn(place + tamed(text), seen)
        self.assertNotRegex(seen, "[\x1b\u202e]")
        self.assertNotIn(b"a_host", everything(self.folder / "perf.html"))

    def test_names_stay_text(self) -> None:
        self.rename(work=HOSTILE)
        # Without a command in the recording, the title is its name.
        recording = (self.folder / "perf.data").read_bytes().replace(b"--\0", b"-x\0")
        (self.folder / "<b>&amp;{{data}}").write_bytes(recording)
        self.show("-i", "<b>&amp;{{data}}")
        self.assertEqual(self.browser.evaluate("document.title"), "<b>&amp;{{data}} · perfwick")
        row = self.middle("work")[1] - 8
        _, left, top, width = max((box for box in self.boxes() if box[2] == row), key=lambda box: box[3])
        self.browser.point(left + width / 2, top + 8)
        self.assertIn(HOSTILE, self.text("tip"))
        self.browser.click(left + width / 2, top + 8)
        self.browser.press("f")
        self.assertEqual(self.text("function-signature"), HOSTILE)
        self.browser.press("Enter")
        self.assertEqual(self.text("matched"), "70.83% match")
        self.assert_no_markup()

    def test_names_stay_text_in_the_picture(self) -> None:
        self.rename(work=HOSTILE)
        self.wick("flame", "--symfs", "root", "-o", "perf.svg")
        self.browser.open(self.folder / "perf.svg")
        self.assertEqual(self.boxes("b, script, parsererror"), [])
        self.assertEqual(sum(text.startswith(HOSTILE) for text, *_ in self.boxes("title")), 1)
