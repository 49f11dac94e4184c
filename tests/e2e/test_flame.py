"""`flame` draws what the samples say, here as SVG."""

import re
import shutil
from collections import Counter
from xml.etree import ElementTree

from graphs import HOSTILE, Box, GraphCase
from dialects import CODE, PLAIN, Dialect
from harness import FIXTURES, Word
from perfdata import Entry
from perfdata_writer import Form
from programs import build, need_sampling
from samples import read_samples

SVG = "{http://www.w3.org/2000/svg}"
CMDLINE = 11


class Svg(GraphCase):
    def draw(self, *options: Word) -> ElementTree.Element:
        return ElementTree.fromstring(self.wick("flame", "--symfs", "root", "-o", "-", *options).data)

    def boxes(self, *options: Word) -> list[Box]:
        boxes = []
        for title, rectangle, *_ in self.draw(*options).iter(f"{SVG}g"):
            left, top, width = (float(rectangle.attrib[key]) for key in ("x", "y", "width"))
            boxes.append(((title.text or "").rpartition(" (")[0], left, top, width))
        return boxes

    def test_many_numbered_threads_share_a_box(self) -> None:
        need_sampling("user")
        names = [f"job-{number} (of ten jobs)" for number in range(5, 15)] + ["io-1", "io-2"]
        script = 'for name; do (printf %s "$name" >/proc/self/comm; all=$(seq 9999)); done'
        self.wick("record", "-N", "-e", "page-faults:u", "-c", 1, "--", "sh", "-c", script, "sh", *names)
        shown = [box[0] for box in self.boxes() if box[0].startswith(("job-", "io-"))]
        self.assertEqual(shown, ["io-1", "io-2", "job-*"])
        self.wick("flame", "-o", "all.folded")
        self.assertIn("job-14", (self.folder / "all.folded").read_text())

    def test_widths(self) -> None:
        for option in ("--inline", "--comms=child", "--time=0%-50%", "--max-stack=3"):
            with self.subTest(option):
                self.assert_boxes(self.boxes(option), self.shares(option))

    def test_the_title_is_the_command_that_ran(self) -> None:
        for options, title in (
            ("-g -- ./app -t 4", "./app -t 4"),
            ("./app -t 4", "./app -t 4"),
            ("./app -- x", "./app -- x"),
            ("-gF 99 -o app ./app", "./app"),
            ("-ecpu-clock -Iax -z ./app", "./app"),
            ("--call-graph dwarf --overwrite ./app", "./app"),
            ("--output app -- ./app", "./app"),
            ("-e cycles -gp 7 sleep 1", "app: record -gp 7 sleep 1"),
            ("--tid=7,8", "app: record --tid=7,8"),
            ("-p9", "record -p9"),
            ("-C 7", "record -C 7"),
            ("-ag", "record -ag"),
            ("-g", "perf.data"),
        ):
            writer, words = Dialect(Form(), PLAIN), ["/bin/perf", "record", *options.split()]
            writer.features[CMDLINE] = writer.pack("I", len(words))
            writer.features[CMDLINE] += b"".join(writer.counted(word.encode()) for word in words)
            writer.name(7, "app")
            writer.sample(7, 1, Entry(CODE), [])
            (self.folder / "perf.data").write_bytes(bytes(writer))
            self.wick("flame")
            self.assertEqual(re.findall("<title>(.*) · ", (self.folder / "perf.html").read_text()), [title])

    def test_samples_weigh_as_much_as_their_periods(self) -> None:
        need_sampling()
        # The kernel keeps changing the period of an event that is no clock, to hold the frequency.
        self.wick("record", "-e", "page-faults:u", "-F", 2000, "--", build("stacks.c"), "faults", 5000)
        periods = [line.split() for line in self.wick("script", "-F", "period,ip,sym").out.splitlines()]
        whole = sum(int(period) for period, *_ in periods)
        part = sum(int(period) for period, _, name in periods if name == "scene_faults")
        self.assertGreater(len({period for period, *_ in periods}), 1)
        widths = {name: width for name, _, _, width in self.boxes("--symfs", "/")}
        self.assertAlmostEqual(widths.get("scene_faults", 0) / widths["all"], part / whole, delta=0.001)

    def test_one_event_of_several(self) -> None:
        shutil.copyfile(FIXTURES / "x86_64/fields.data", self.folder / "perf.data")
        self.assertIn("--event picks another", self.wick("flame", "--symfs", "root").err)
        for event in ("cpu-clock", "page-faults"):
            self.assertIn(f"samples of {event}", "".join(self.draw("-e", event).itertext()))

    def test_a_few_of_many_events_are_listed(self) -> None:
        writer = Dialect(Form(), *(PLAIN._replace(ids=(11 + index,)) for index in range(100)))
        for index in range(100):
            writer.hit(1 + index, CODE, event=index)
        (self.folder / "perf.data").write_bytes(bytes(writer))
        for words in ([], ["-e", "cycles"]):
            self.assertRegex(self.attempt("flame", *words).err, r"of (cpu-clock, ){7}cpu-clock and 92 more\n")

    def test_names_stay_text(self) -> None:
        self.rename(work=HOSTILE)
        (self.folder / "perf.data").write_bytes(
            (self.folder / "perf.data").read_bytes().replace(b"child\0\0\0", b"<\x01\xff&>\0\0\0")
        )
        self.assertIn(HOSTILE, [name for name, *_ in self.boxes()])
        tags = {element.tag.removeprefix(SVG) for element in self.draw().iter()}
        self.assertEqual(tags, {"svg", "style", "rect", "text", "g", "title"})

    def test_long_names_keep_their_telling_part(self) -> None:
        for name, caption in (
            ("void a::b<c<int, 2>, d (*)(e)>::f<g>(h const&) const [clone .cold]", "a::b::f"),
            ("(anonymous namespace)::a[abi:cxx11](int)", "a"),
            ("a::(anonymous namespace)::b()", "a::b"),
            ("a<b>& a<b>::operator<< <int>(int) &&", "a::operator<<"),
            ("bool operator><a>(a, a)", "operator>"),
            ("a::operator->() const", "a::operator->"),
            ("operator new[](unsigned long)", "operator new[]"),
            ("a::operators<b>(c)", "a::operators"),
            (
                "a::b() const::{lambda(int, int)#1}::operator()(int, int) const",
                "a::b::{lambda#1}::operator()",
            ),
            ("<a::B<C> as d::E<fn() -> F>>::g::<H>", "a::B::g"),
            ("main.(*Tree).walk", "main.(*Tree).walk"),
            ("void a.Matcher.<init>(a.Pattern, int)", "a.Matcher.<init>"),
            ("py::<module>:/a.py", "py::<module>:/a.py"),
            ("py::f.<locals>.<lambda>:/a.py", "py::f.<locals>.<lambda>:/a.py"),
            ("un<balanced", "un<balanced"),
            ("outer_scope::" * 20 + "last", "outer_scope::" * 9 + "last"),
        ):
            with self.subTest(name):
                self.rename(work=name)
                boxes = [box for box in self.draw().iter(f"{SVG}g") if (box[0].text or "").startswith(name)]
                self.assertEqual([box[2].text for box in boxes], [caption])

    def test_folded_stacks(self) -> None:
        self.rename(work="a;b 12")
        self.wick("flame", "--symfs", "root", "-o", "perf.folded")
        expected: Counter[str] = Counter()
        for sample in read_samples(self, "--symfs", "root", inline=True):
            stack = ";".join([sample.comm, *reversed(sample.functions)])
            expected[stack.replace("a;b 12", "a:b_12")] += sample.period
        lines = (self.folder / "perf.folded").read_text().splitlines()
        self.assertCountEqual(lines, [f"{stack} {period}" for stack, period in expected.items()])
        self.assertIn(";a:b_12;", "".join(lines))

    def test_files(self) -> None:
        self.assertEqual(self.wick("flame", "--symfs", "root").err, "perfwick: wrote perf.html\n")
        for _ in range(2):
            self.assertEqual(self.wick("flame", "-q", "-o", "a.svg").err, "")
        self.assertEqual(self.files(), ["a.svg", "a.svg.old", "perf.data", "perf.html", "root"])
        self.assertEqual((self.folder / "a.svg").read_bytes(), self.wick("flame", "-o", "-").data)
        self.assert_refused(self.attempt("flame", "-q", "-o", "none/a.svg"), "cannot write none/a.svg")
