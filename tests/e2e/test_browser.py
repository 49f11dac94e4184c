"""The browser of `report`, driven in tmux. The shares are known, since the recording is written here."""

import os
import random
import re
import signal
import unicodedata
from pathlib import Path

import perfdata
from harness import PERFWICK, Case, Word, wait_until
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer
from programs import SamplingCase, build
from terminal import COLOUR, Terminal
from test_hostile_names import HOSTILE, NAMES, Planter

FIELDS = Field.IDENTIFIER | Field.TID | Field.TIME | Field.PERIOD | perfdata.ADDRESS_FIELDS
CODE, LEFT, RIGHT = 0x5000_0000, 2**30 + 1, 2**30 + 2
WIDE = "日本語の名前を持つ関数e\u0301"
# The periods add up to 1000.
STACKS = [
    (LEFT, "main parse lex", 400),
    (LEFT, "main parse", 100),
    (LEFT, "main emit copy", 200),
    (RIGHT, "loop serve send", 150),
    (RIGHT, "loop serve sys_read", 100),
    (RIGHT, f"loop {WIDE}", 50),
]
HINTS = r"^\? help"


def write_recording(folder: Path, stacks: list[tuple[int, str, int]], lost: int = 0) -> None:
    out = Writer(Form(), Event(FIELDS), Event(FIELDS, ids=(12,), config=2))
    names = list(dict.fromkeys(name for _, stack, _ in stacks for name in stack.split()))
    (folder / "root/tmp").mkdir(parents=True, exist_ok=True)
    out.map_kernel()
    for tid, comm in ((LEFT, "left"), (RIGHT, "右right")):
        out.name(tid, comm)
        out.map(tid, CODE, 1 << 20, "//anon")
        lines = (f"{CODE + 16 * at:x} 10 {name}\n" for at, name in enumerate(names))
        (folder / f"root/tmp/perf-{tid}.map").write_text("".join(lines))
    kernel = {0: "_text", 16: "sys_read", 256: "_etext"}
    (folder / "kallsyms").write_text(
        "".join(f"{perfdata.KERNEL_TEXT + at:x} T {n}\n" for at, n in kernel.items())
    )
    for event, (tid, stack, period) in [(0, s) for s in stacks] + [(1, (LEFT, stacks[0][1].split()[0], 7))]:
        user = [
            Entry(CODE + 16 * names.index(name) + 4) for name in stack.split()[::-1] if name != "sys_read"
        ]
        inner = [Entry(perfdata.KERNEL_TEXT + 20)] * ("sys_read" in stack)
        chain = [perfdata.KERNEL] * len(inner) + inner + [perfdata.USER, *user]
        out.sample(tid, period, (inner + user)[0], chain, event=event)
    if lost:
        out.add(2, 0, out.words(11, lost), LEFT, 1)
    (folder / "perf.data").write_bytes(bytes(out))


def columns(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W") for c in text)


class Browsing(Case):
    def setUp(self) -> None:
        super().setUp()
        write_recording(self.folder, STACKS)
        self.terminal = Terminal(self)
        self.press, self.expect = self.terminal.press, self.terminal.expect

    def browse(self, *words: Word, before: str = "") -> str:
        self.terminal.run("report", *NAMES, *words, before=before)
        return self.expect(HINTS)

    def leave(self, status: int = 0) -> str:
        self.press("q")
        return self.terminal.expect_end(status)


class Table(Browsing):
    def test_it_has_the_rows_of_the_text(self) -> None:
        for words in (
            [],
            ["--no-children", "-n", "-s", "pid,symbol"],
            ["-F", "period,symbol", "--comms", "left"],
            ["--percent-limit", 18, "--symbol-filter", "e"],
            ["--group", "-s", "symbol"],
        ):
            text = self.wick("report", *NAMES, "-q", "-g", "none", *words).out.split("\n\n")[0]
            lines = [line.lstrip("+").split() for line in self.browse(*words).splitlines() if line[:1] == "+"]
            self.assertEqual(lines, [line.split() for line in text.splitlines()], words)
            self.leave()

    def test_sorting_by_self(self) -> None:
        self.browse()
        self.press("Down", "S")
        screen = self.expect("sorted by Self")
        self.assertEqual(re.findall(r"(?m)\] (\S+) *$", screen)[:3], ["lex", "copy", "send"])
        self.terminal.expect_cursor(r"\] lex")
        self.press("S")
        self.assertEqual(re.findall(r"(?m)\] (\S+) *$", self.expect("sorted by Children"))[:2], ["main", "parse"])
        self.leave()

    def test_callees_and_callers(self) -> None:
        self.browse()
        self.press("Down", "Enter")
        self.expect(r"^- +50.00% +10.00% .* parse\n +- Callees\n +40.00% lex\n +- Callers\n +50.00% main\n\+")
        self.press("Enter", "Home", "+")
        self.expect(r"main\n +- Callees\n +\+ 50.00% parse\n +\+ 20.00% emit\n\+ +50.00%", absent="Callers")
        self.press("c", "e")
        self.expect(r"- 50.00% parse\n +40.00% lex\n +- 20.00% emit\n +copy\n")
        self.press("C")
        self.expect(WIDE, absent="Callees")
        self.press("E", "End")
        self.expect(rf"{WIDE}\n +- Callers\n +5.00% loop")
        self.leave()

    def test_styles_of_call_graph(self) -> None:
        self.browse("--no-children", "-g", "fractal")
        self.press("Down", "Down", "Down", "Enter", "Up", "e")
        self.expect(r"- Callers\n +- 100.00% serve\n +loop", r"100.00% main\n +- Callees\n +80.00% lex")
        self.leave()
        self.browse("-g", "graph,30,period")
        self.press("Enter")
        self.expect(r"- Callees\n +\+ 500 parse\n\+")
        self.leave()

    def test_light_calls_are_folded(self) -> None:
        write_recording(
            self.folder, [(LEFT, "main big", 997), *((LEFT, f"main small{n}", 1) for n in range(3))]
        )
        self.browse()
        self.press("Enter")
        self.expect(r"99.70% big\n +\+ 0.30% \[3 more\]\n\+")
        self.press("Down", "Down", "Down", "Enter")
        self.expect(r"\[3 more\](\n +0.10% small\d){3}\n\+")

    def test_hierarchy(self) -> None:
        self.browse("-H", "-s", "comm,symbol")
        self.expect(r"Command / Symbol\n\+ +70.00% +70.00% +left\n\+ +30.00% +30.00% +右right")
        self.press("Down", "Enter", "Down", "Enter")
        self.expect(r"右right\n  - +30.00% +0.00% +\[.\] loop\n +- Callees\n +\+ 25.00% serve")

    def test_search_and_zooms_are_undone_in_turn(self) -> None:
        self.browse("--no-children")
        self.press("Down", "Down", "t")
        self.expect("^Command: 右right", r"15.00% .* send", absent="left")
        self.press("F")
        self.expect("shares of these", r"50.00% .* send", r"33.33% .* sys_read")
        self.press("d")
        self.expect(rf"DSO: \[JIT\] tid {RIGHT}", r"75.00% .* send", absent="sys_read")
        self.press("/", "名前x", "BSpace", "Enter")
        self.expect("Symbols with: 名前 ", rf"100.00% .* {WIDE}", absent="send")
        for pattern in ("75.00%", "33.33%", r"40.00% .* lex", "nothing to zoom out of"):
            self.press("Escape")
            self.expect(pattern)
        self.press("k")
        self.expect(r"DSO: \[kernel.kallsyms\]", r"100.00% .* sys_read")
        self.press("k", "/", "nothing", "Enter")
        self.expect("No row is left")
        self.press("a", "m", "Down", "Enter", "q", "/", "Enter", "L", "16", "Enter")
        self.expect("Rows from 16.00%", "copy", absent="send")
        self.leave()

    def test_threads_are_offered_whatever_the_keys(self) -> None:
        self.browse("-s", "symbol")
        self.press("T")
        self.expect(rf"70.00%  left \({LEFT}\)", rf"30.00%  右right \({RIGHT}\)")
        self.press("End", "Enter")
        self.expect(rf"^Thread: 右right \({RIGHT}\)", "serve", absent="parse")
        self.press("P")
        self.expect("Wrote perf.hist.0")
        self.assertEqual(
            re.findall(r"\] (parse|serve)", (self.folder / "perf.hist.0").read_text()), ["serve"]
        )

    def test_events_help_and_header(self) -> None:
        self.browse()
        self.expect("Tab goes through 2 events")
        self.press("Tab")
        self.expect("Samples: 1 +of event 'page-faults.*: 7$", r"100.00% +100.00% .* main", absent="parse")
        self.press("BTab", "?")
        self.expect(r"^a +annotate the function")
        self.press("q", "i")
        self.expect("^Header", "data offset")
        self.press("q", "x")
        self.expect("'cpu-clock.*: 1000$", "'x' does nothing")

    def test_faults_are_shown_and_stay_behind(self) -> None:
        write_recording(self.folder, STACKS, lost=3)
        self.assertRegex(self.browse(), r"(?m)^!.* 3 samples .* were lost")
        self.assertRegex(self.leave(), "perfwick: 3 samples .* were lost")
        whole = (self.folder / "perf.data").read_bytes()
        (self.folder / "perf.data").write_bytes(whole[:-20])
        self.browse()
        self.press("!")
        self.expect("^Notices\ncannot read all of perf.data")
        self.press("q")
        self.assertIn("perfwick: cannot read all of perf.data", self.leave(1))


class Flame(Browsing):
    def boxes(self, *patterns: str) -> list[list[tuple[int, str]]]:
        lines = [line for line in self.expect(*patterns).splitlines() if "▏" in line]
        return [
            [(columns(line[: m.start()]), m[1]) for m in re.finditer(r"▏([^▏ ]*)", line)] for line in lines
        ]

    def test_a_name_is_found_as_its_box_has_it(self) -> None:
        write_recording(self.folder, [(LEFT, "main Index<int>::get", 3), (LEFT, "main other", 1)])
        self.browse()
        self.press("g")
        self.expect("▏Index::get")
        self.press("/", "Index::get", "Enter")
        self.expect("75.00% match")

    def test_widths_zoom_search_and_inverse(self) -> None:
        self.browse()
        self.press("g")
        graph = [
            [(0, "all")],
            [(0, "main"), (70, "loop")],
            [(0, "parse"), (50, "emit"), (70, "serve"), (95, "日本")],
        ]
        self.assertEqual(self.boxes("^Flame graph", "q back")[:3], graph)
        self.press("Down", "Right", "Enter")
        zoomed = self.boxes("^30.00% +3 samples +loop", "^▏loop$", "^▏send.*sys_read")
        self.assertEqual([[x for x, _ in line] for line in zoomed], [[0], [0], [0, 83], [0, 50]])
        self.terminal.expect_cursor("▏loop")
        self.press("Escape")
        self.expect("▏main +▏loop")
        self.press("/", "se", "Enter", "n")
        self.expect("75.00% match 'se'", "^50.00% +2 samples +parse")
        self.press("v")
        self.assertEqual(
            self.boxes("^Inverted", "^▏lex +▏copy")[1][:3], [(0, "lex"), (40, "copy"), (60, "send")]
        )
        self.press("q", "t", "g")
        self.expect("^Command: left", "^▏main$")

    def test_deep_stacks_scroll(self) -> None:
        write_recording(self.folder, [(LEFT, " ".join(f"f{n}" for n in range(3000)), 5)])
        self.browse()
        self.press("g", "End")
        self.terminal.expect_cursor("▏f2999")
        self.press("q", "e", "NPage")
        self.expect(" f40$")


class Screens(Browsing):
    def test_wide_characters_keep_the_columns(self) -> None:
        rows = [line for line in self.browse().splitlines() if "[.]" in line]
        self.assertEqual(len({columns(row.split("[.]")[0]) for row in rows}), 1, rows)
        self.assertTrue(rows[-1].endswith(WIDE))
        self.leave()
        self.assertRegex(self.browse(before="LC_ALL=C"), r"\?right .* \?{11}e\?\n")

    def test_any_size_on_any_page(self) -> None:
        self.browse()
        self.terminal.resize(44, 14)
        self.expect(r"^\+ +70.00% +0.00% +\[.\] main$", r"日本語の.*…$", HINTS, absent="JIT")
        self.press("Right")
        self.expect("JIT")
        self.press("Left")
        for keys, mark in (([], "parse"), (["m"], "Annotate main"), (["g"], "▏emit"), (["?"], "^Enter")):
            self.press(*keys)
            for width, height in ((1, 1), (3, 2), (9, 5), (200, 3)):
                self.terminal.resize(width, height)
                self.press("C-l")
            self.terminal.resize(120, 40)
            self.expect(mark, r"\A(.*\n){39}.*(q quit|back)\Z")
        self.press("q", "q")
        self.leave()

    def test_no_color(self) -> None:
        for before, has_colours in (("", True), ("NO_COLOR=1", False), ("TERM=vt100", False)):
            self.browse(before=before)
            self.terminal.expect_cursor("main")
            self.assertEqual(bool(COLOUR.search(self.terminal.screen("-e"))), has_colours, before)
            self.press("g", "Down")
            self.terminal.expect_cursor("main")
            self.assertEqual(bool(COLOUR.search(self.terminal.screen("-e"))), has_colours, before)
            self.press("q")
            self.leave()

    def test_hostile_names_stay_text(self) -> None:
        """The bytes that reach the terminal are looked at, as well as the screen."""
        folder = self.folder / "evil"
        folder.mkdir()
        Planter(HOSTILE).plant(folder)
        self.terminal.tmux("pipe-pane", f"cat >{self.folder}/bytes")
        self.terminal.resize(220, 60)
        (folder / "command").symlink_to("../command")
        self.terminal.run("report", *NAMES, "-s", "pid,dso,symbol,srcline", before="env -C evil")
        self.expect(r"a_thread\?\[2J\?+;\|", r"a_method\?\[2J", r"Fn\?\?;", HINTS)
        for keys, mark in (
            ("E V", "Callers"),
            ("T", "All threads"),
            ("q g", "a_routine"),
            ("q i", "a_host"),
            ("q !", "absent_file"),
        ):
            self.press(*keys.split())
            self.expect(mark)
        self.press("q", "/", "Fn", "Enter", "a")
        self.expect(r"^Fn\?\?;", r"Src\?\?;")
        self.press("q")
        self.leave()
        wait_until(lambda: b"status 0" in (self.folder / "bytes").read_bytes(), "tmux has passed all on")
        self.assertNotRegex(
            (self.folder / "bytes").read_bytes().decode(), "[\x07\x9b\u202e\u2028]|\\w\x1b\\[2J"
        )

    def test_random_keys(self) -> None:
        keys = [
            *"+eEcCagvntdkTFLVHm/i!?0159x",
            "Up",
            "Down",
            "Down",
            "Left",
            "Right",
            "Enter",
            "Enter",
            "Tab",
        ]
        keys += ["NPage", "PPage", "Home", "End", "Escape", "Escape", "Escape"]
        for seed, words in enumerate(
            ([], ["-H", "--group", "-g", "fractal"], ["-s", "dso", "--no-children"])
        ):
            dice = random.Random(seed)
            self.browse(*words)
            for _ in range(4):
                self.terminal.resize(dice.randint(1, 90), dice.randint(1, 30))
                self.press(*dice.choices(keys, k=150))
            self.terminal.resize(100, 30)
            self.press(*["Escape"] * 200, "Space", "/", "the_end")
            self.expect("symbols with: the_end")
            self.press("Enter")
            self.leave()


class Endings(Browsing):
    def test_signals_leave_the_terminal_as_it_was(self) -> None:
        self.browse()
        self.assertNotEqual(self.terminal.state(), self.terminal.usual_state)
        self.press("C-c")
        self.terminal.expect_end(128 + signal.SIGINT)
        options = "handle_segv=0:handle_sigbus=0"
        for number in (
            signal.SIGTERM,
            signal.SIGQUIT,
            signal.SIGSEGV,
            signal.SIGABRT,
            signal.SIGBUS,
            signal.SIGUSR1,
        ):
            self.browse(before=f"ASAN_OPTIONS={options} TSAN_OPTIONS={options}")
            os.kill(self.terminal.pid(), number)
            self.terminal.expect_end(128 + number)

    def test_suspending_and_going_on(self) -> None:
        self.browse()
        self.press("Down", "Enter", "C-z")
        self.terminal.expect_shell()
        self.terminal.resize(60, 20)
        self.terminal.type("fg")
        self.expect(r"\A(.*\n){19}\? help")
        self.press("Down")
        self.terminal.expect_cursor("[+-] ")
        self.press("g")
        self.expect("^Flame graph")
        self.press("q")
        self.leave()

    def test_under_a_parent_that_goes_first(self) -> None:
        self.browse(before="""sh -c '"$@"; :' parent""")
        self.press("C-z")
        wait_until(lambda: self.terminal.state() == self.terminal.usual_state, "the terminal is given back")
        wait_until(lambda: ") T " in Path(f"/proc/{self.terminal.pid()}/stat").read_text(), "it has stopped")
        self.terminal.type("fg")
        self.expect(HINTS)
        self.press("C-c")
        wait_until(lambda: self.terminal.state() == self.terminal.usual_state, "the terminal is given back")

    def test_it_ends_with_its_terminal(self) -> None:
        self.browse(before="trap '' HUP;")
        pid = self.terminal.pid()
        self.terminal.tmux("respawn-pane", "-k", "sh")
        status = Path(f"/proc/{pid}/cmdline")
        wait_until(lambda: not status.exists() or not status.read_bytes(), "the browser has ended")

    def test_a_recording_on_standard_input(self) -> None:
        self.browse("-i", "-", before="<perf.data")
        self.press("Enter")
        self.expect("Callees")
        self.leave()


class Text(Browsing):
    def test_where_there_is_no_browser(self) -> None:
        for name, reason in (
            ("dumb", "cannot move its cursor"),
            ("nonesuch", "does not know"),
            ("", "not set"),
        ):
            self.terminal.run("report", *NAMES, "-g", "none", "-S", "lex", before=f"TERM={name}")
            self.expect(f"in place of the browser: .*{reason}", "40.00%")
            self.terminal.expect_end()
        self.assertIn("not a terminal", self.wick("report", *NAMES, "--tui").err)
        self.assertNotIn("browser", self.wick("report", *NAMES).err)
        self.assert_refused(self.attempt("report", "--tui", "--stats"), "--tui does not go with --stats")

    def test_text_goes_through_the_pager(self) -> None:
        for words in (["--stdio"], ["-t", ","], ["-g", "folded"]):
            self.terminal.run("report", *NAMES, *words, before="PAGER='cat >paged; echo paged'")
            self.expect("^paged")
            self.terminal.expect_end()
            self.assertIn(self.wick("report", *NAMES, *words).out, (self.folder / "paged").read_text())

    def test_no_samples(self) -> None:
        self.terminal.run("report", *NAMES, "--comms", "nobody")
        self.expect("nothing to browse: perf.data has no samples that pass the filters")
        self.terminal.expect_end()

    def test_progress_is_for_a_terminal_only(self) -> None:
        """Each command takes as long as the test likes, since nobody reads its output yet."""
        for name in ("seen.folded", "unseen.folded"):
            os.mkfifo(self.folder / name)
        unseen = self.start(PERFWICK, "flame", *NAMES, "-o", "unseen.folded", env={"TERM": "xterm"})
        self.terminal.run("flame", *NAMES, "-o", "seen.folded")
        self.expect(r"^perfwick: (reading|naming).* \([1-9]\d* s\)$")
        self.assertEqual(
            (self.folder / "seen.folded").read_text(), (self.folder / "unseen.folded").read_text()
        )
        self.assertNotRegex(self.terminal.expect_end(), r" s\)")
        self.assertNotRegex(unseen.finish().err, r" s\)|\r")


class Annotation(SamplingCase):
    def test_from_a_row_to_the_hottest_instruction(self) -> None:
        self.wick("record", "-e", "cpu-clock:u", "--call-graph", "live", "--", build("shares.c"), 200)
        text = self.wick("annotate", "--stdio", "heavy").out
        shares = sorted(re.findall(r"(?m)^ +(\d+\.\d\d) +: +([0-9a-f]+):", text), key=lambda s: -float(s[0]))
        terminal = Terminal(self)
        terminal.run("report", "--no-children")
        terminal.expect(r"\] heavy", HINTS)
        terminal.press("a")
        terminal.expect(r"\Aheavy +shares", "volatile int count")
        terminal.expect_cursor(rf"{shares[0][0]} .* {shares[0][1]}:")
        terminal.press("Tab")
        terminal.expect_cursor(rf"{shares[1][0]} .* {shares[1][1]}:")
        terminal.press("s", "H", "t", "t")
        terminal.expect(r"\[samples\]", absent="volatile")
        terminal.expect_cursor(rf" {shares[0][1]}:")
        terminal.press("q", "g", "/", "work", "Enter", "n", "a", "/", "<light>", "Enter", "Enter")
        terminal.expect(r"\Alight +shares")
        terminal.press("q", "q", "q", "q")
        terminal.expect_end()
