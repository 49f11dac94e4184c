"""The flame graph's page, as a person uses it in a browser."""

from browser import CONTROL
from graphs import HOSTILE, PageCase
from perfdata import Event, Field
from perfdata_writer import Form, Writer
from programs import build, need_sampling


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
        for button in (self.middle("Reset zoom", "button"), self.middle("all"), None):
            self.browser.click(*self.middle("child"))
            self.assert_boxes(self.boxes(), zoomed)
            if button:
                self.browser.click(*button)
            else:
                self.browser.press("Escape")
            self.assertEqual(self.boxes(), whole)

    def test_zoom_scrolls_to_the_callees(self) -> None:
        self.show()
        self.browser.resize(1280, 280)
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

    def test_matches_stand_out_and_outlast_a_zoom(self) -> None:
        self.show()
        self.browser.press("f", modifiers=CONTROL)
        self.browser.press(*"light")
        self.browser.click(*self.middle("child"))
        self.assertEqual([name for name, *_ in self.boxes(".match")], ["light"])
        colours = "[...document.querySelectorAll('.box')].map((box) => getComputedStyle(box).backgroundColor)"
        self.assertEqual(self.browser.evaluate(colours).count("rgb(232, 121, 249)"), 1)

    def test_long_names(self) -> None:
        name = "void outer::inner<int>::method(long) const"
        self.rename(work=name)
        self.show()
        self.browser.point(*self.middle("outer::inner::method"))
        self.assertIn(name, self.text("tip"))
        self.browser.press("/", *"inner::method")
        self.assertEqual(self.text("matched"), "70.83% match")

    def test_boxes_too_narrow_to_draw_still_show_and_match(self) -> None:
        need_sampling()
        # The loader causes some dozens of faults in many functions, beside all those of the workload.
        self.wick("record", "-e", "page-faults:u", "-c", 1, "-m", 64, "--", build("stacks.c"), "faults", 5000)
        self.show("--symfs", "/")
        self.browser.resize(400, 720)
        self.assertTrue(self.boxes(".crumbs"))
        self.browser.press("/", ".")
        self.assertEqual(self.boxes(".crumbs.match"), self.boxes(".crumbs"))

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
        self.assertEqual((self.boxes("b"), len(self.boxes("script"))), ([], 2))

    def test_names_stay_text_in_the_picture(self) -> None:
        self.rename(work=HOSTILE)
        self.wick("flame", "--symfs", "root", "-o", "perf.svg")
        self.browser.open(self.folder / "perf.svg")
        self.assertEqual(self.boxes("b, script, parsererror"), [])
        self.assertEqual(sum(text.startswith(HOSTILE) for text, *_ in self.boxes("title")), 1)
