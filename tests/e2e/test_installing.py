"""What `make install` leaves, the man pages, and perfwick under perf's name."""

import os
import re
import shlex
from collections import Counter

import examples
import flame_scripts
from harness import PERFWICK, Case, old_perf, tool
from programs import FRAME_POINTERS, SamplingCase, build

PAGES = PERFWICK.parent / "manual/man1"


class ManPages(Case):
    def read(self, name: str) -> str:
        text = self.call(tool("mandoc"), "-T", "ascii", "-O", "width=999", PAGES / f"{name}.1").out
        return re.sub(".\b", "", text)

    def test_they_are_sound(self) -> None:
        result = self.start(tool("mandoc"), "-T", "lint", "-W", "warning", *PAGES.iterdir()).finish()
        self.assertEqual((result.status, result.out), (0, ""))

    def test_each_says_all_that_help_does(self) -> None:
        names = {f"perfwick-{command.replace(' ', '-')}": command for command in examples.all_commands()}
        self.assertIn("perfwick-stat-report", names)
        self.assertCountEqual([page.stem for page in PAGES.iterdir()], ["perfwick", *names])
        for name, command in names.items():
            page = " ".join(self.read(name).split())
            self.assertIn(f"{name}(1)", self.read("-".join(["perfwick", *command.split()[:-1]])))
            for line in examples.help_of(command).splitlines():
                if line.startswith(" "):
                    self.assertIn(" ".join(line.split()), re.sub(r"(?<=\w)\(1\)", "", page), name)
            for topic in re.findall(r"[\w-]+\.md", page):
                self.assertTrue((examples.PROJECT / "docs" / topic).exists(), topic)

    def test_perfwick_takes_the_options_on_its_own_page(self) -> None:
        section = self.read("perfwick").partition("\nOPTIONS")[2].partition("\nEXAMPLES")[0]
        options = re.findall(r"--[\w-]+(?: DIR)?", section)
        self.assertEqual(len(options), 4)
        for option in options:
            self.wick(*option.split(), *["version"] * (option != "--version"))


class Installed(SamplingCase):
    def test_it_works_after_a_move(self) -> None:
        # By components, which leaves the manifest of the user's own `make install` alone.
        for component in ("Unspecified", "perfwick", "perfwick-libperf"):
            words = ["--install", PERFWICK.parent, "--prefix", "/opt/a", "--component", component]
            self.call(tool("cmake"), *words, env={"DESTDIR": "stage"})
        (self.folder / "stage/opt/a").rename(self.folder / "moved")
        self.assertEqual(list((self.folder / "stage").rglob("*")), [self.folder / "stage/opt"])
        self.assertIn("works in", self.call(examples.PROJECT / "tools/try-installed", "moved").out)
        pages = list((self.folder / "moved/share/doc").rglob("*.md"))
        links = [page.parent / link for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
        self.assertGreater(len(links), 100)
        self.assertEqual([link for link in links if not link.exists()], [])


class UnderTheNamePerf(SamplingCase):
    def pipe(self, line: str) -> str:
        return self.call(tool("bash"), "-o", "pipefail", "-c", line, env={"PATH": self.path}).out

    def test_the_classic_flame_graph(self) -> None:
        (self.folder / "perf").symlink_to(PERFWICK)
        self.path = f"{self.folder}:{os.environ['PATH']}"
        collapse = shlex.join(map(str, flame_scripts.stackcollapse()))
        draw = shlex.join(map(str, flame_scripts.flamegraph()))
        self.assertIn("perfwick", self.pipe("perf version"))
        self.pipe(f"perf record -e cpu-clock:u -F 999 -g -- {build('stand_in.c', *FRAME_POINTERS)}")
        picture = self.pipe(f"perf script | {collapse} | {draw}")

        total = len(self.pipe("perf script -F tid").split())
        self.assertIn(f"<title>all ({total} samples, 100%)", picture)
        self.assertRegex(" ".join(re.findall("<title>(.*?)<", picture)), r"count_visitors\S* \(\d+ samples")
        # This collapser keeps the offsets, so the two must agree on each frame's address too.
        ours, theirs = (self.pipe(f"{perf} script --no-inline | {collapse}") for perf in ("perf", old_perf()))
        self.assertIn("count_visitors+0x", str(self.own_frames(ours)))
        self.assertEqual(self.own_frames(ours), self.own_frames(theirs))

    @staticmethod
    def own_frames(folded: str) -> Counter[tuple[str, ...]]:
        """The program's own, since perf 6.1 picks other aliases in the C library."""
        counts: Counter[tuple[str, ...]] = Counter()
        for stack, count in re.findall(r"(.*) (\d+)", folded):
            frames = re.findall(r"\b(?:main|count_visitors|churn|parse_line)\+\w+", stack)
            counts[tuple(frames)] += int(count)
        return counts
