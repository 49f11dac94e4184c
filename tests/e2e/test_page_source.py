"""Which source code a page holds, and which it must not."""

import os
from pathlib import Path

import perfdata
from graphs import HOSTILE, PageCase
from harness import Case, Word, tool
from page_data import everything, json_column
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer
from programs import need_sampling
from readelf import describe

BASE = 0x40_0000
FAR = "/* far from anything hot */"
HOT = f"volatile int n; void hot(void) {{ while (++n % 100000000); }} // {HOSTILE}"
PROGRAM = f"{FAR}\n" + "\n" * 8 + f"/* near */\n{HOT}\n" + "\n" * 8 + "int main(void) { hot(); }\n"


class ProgramCase(Case):
    def make(self, name: str = "hot.c", text: str = PROGRAM, sampled: str = "hot hot hot hot") -> Path:
        """Builds the program in the folder "src", and makes a recording with a sample in each function named."""
        source = self.folder / "src" / name
        source.parent.mkdir(exist_ok=True)
        source.write_text(text)
        self.call(tool("cc"), "-g", "-Wl,--build-id", "-x", "c", source, "-o", "program")
        binary = describe.__wrapped__(self.folder / "program")  # not from the cache: it may be rebuilt
        out = Writer(Form(), Event(Field.IP | Field.TID | Field.TIME))
        out.name(1, "program")
        out.map(1, BASE, 0x10000, str(binary.path), binary.build_id)
        for time, function in enumerate(sampled.split(), 1):
            out.sample(1, time, Entry(BASE + binary.within(function).value), [perfdata.USER])
        (self.folder / "perf.data").write_bytes(bytes(out))
        return source


class Contents(ProgramCase):
    def quoted(self, *options: Word) -> tuple[list[int], str]:
        """The numbers of the lines, and the remark on their file."""
        self.wick("flame", *options)
        sources = json_column(self.folder / "perf.html", "sources")
        numbers = [number for _, number, _ in sources["quotations"]]
        self.assertEqual(b"while (++n" in everything(self.folder / "perf.html"), bool(numbers))
        return numbers, sources["files"][0][1]

    def test_only_hot_lines_and_their_neighbours(self) -> None:
        self.make()
        self.assertEqual(self.quoted(), (list(range(8, 15)), ""))
        self.assertNotIn(FAR.encode(), everything(self.folder / "perf.html"))
        self.assertEqual(self.quoted("--no-source"), ([], ""))

    def test_a_file_that_has_moved(self) -> None:
        self.make().parent.rename(self.folder / "moved")
        self.assertIn("was not found; if it is elsewhere, give --source-map", self.quoted()[1])
        self.assertIn(11, self.quoted("--source-map", f"{self.folder}/src=moved")[0])

    def test_a_file_that_has_changed(self) -> None:
        source = self.make()
        os.utime(source, (2**32, 2**32))
        numbers, remark = self.quoted()
        self.assertTrue(numbers and "is newer than" in remark, remark)
        source.write_text(HOT)
        numbers, remark = self.quoted()
        self.assertTrue(not numbers and "has changed" in remark, remark)

    def test_a_file_that_is_no_source_code(self) -> None:
        for name in ("id_ed25519", "token.json", ".c"):
            self.make(name)
            self.assertEqual(
                self.quoted(), ([], "this file is not quoted, since its name is not that of source code")
            )

    def test_a_file_that_only_the_recording_names(self) -> None:
        self.make()
        self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "sent.data")
        self.assertIn(11, self.quoted("-i", "sent.data")[0])
        (self.folder / "program").unlink()
        for options in ([], ["--source-map", f"{self.folder}/sr=other"]):
            numbers, remark = self.quoted("-i", "sent.data", *options)
            self.assertTrue(not numbers and "only the recording names it" in remark, remark)
        self.assertIn(11, self.quoted("-i", "sent.data", "--source-map", f"{self.folder}={self.folder}")[0])

    def test_profile_quotes_too(self) -> None:
        need_sampling()
        self.make()
        self.wick("profile", "--", "./program")
        self.assertIn(b"while (++n", everything(self.folder / "perf.html"))
        self.wick("profile", "--no-source", "--", "./program")
        self.assertNotIn(b"while (++n", everything(self.folder / "perf.html"))

    def test_paths_that_would_do_nothing(self) -> None:
        for words in (["-o", "a.svg"], ["--no-source"], ["--diff", "perf.data"]):
            self.assert_refused(self.attempt("flame", "--source-map", "a=b", *words), "would do nothing")


class View(PageCase, ProgramCase):
    def test_from_a_function_to_its_line(self) -> None:
        self.make("<b>';.c")
        self.show("--symfs", "/")
        self.browser.press("3")
        self.assertEqual(self.rows("own-lines"), [["100.00%", "<b>';.c:11", HOT]])
        self.browser.click(*self.middle(HOT, "#own-lines .code"))
        self.assertEqual([text for text, *_ in self.boxes(".line.current span")], ["100.00%", "11", HOT])
        self.assertIn("/* near */", self.text("excerpt"))
        self.assert_no_markup()
        self.browser.press("5")
        self.assertIn("Source code in this page\n7 lines of 1 file", self.text("facts"))

    def test_a_line_of_several_functions_goes_by_the_heaviest(self) -> None:
        text = "volatile int n; void a(void) { n++; } void b(void) { n--; } int main(void) { a(); b(); }\n"
        for heaviest in ("a", "b", "main"):
            self.make(text=text, sampled=f"a b main {heaviest}")
            self.show("--symfs", "/")
            self.browser.press("4")
            self.assertEqual(self.rows("line-table"), [["100.00%", "100.00%", "4", "hot.c:1", f"{heaviest} and 2 more"]])

    def test_a_library_s_time_counts_for_the_line_that_calls_it(self) -> None:
        need_sampling("user")
        source = """#include <algorithm>
#include <cstring>
int numbers[1 << 18];
int main(int count, char **) {
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 200; i++) memset(numbers, count, sizeof(numbers));
        for (int &number : numbers) number = count = count * 69069u + 1;
        std::sort(numbers, numbers + (1 << 18)); } }
"""
        (self.folder / "calls.cc").write_text(source)
        self.call(tool("c++"), "-O2", "-g", "-fno-builtin", "calls.cc", "-o", "calls")
        self.attempt("record", "-N", "-e", "cpu-clock:u", "--call-graph", "live", "./calls")
        self.show("--symfs", "/")
        self.browser.press("4")
        samples = self.wick("script", "-F", "ip,sym", "--inline").out.strip().split("\n\n")
        in_sort = sum("sort" in stack for stack in samples)
        rows = {row[3]: row for row in self.rows("line-table")}
        self.assertAlmostEqual(float(rows["calls.cc:8"][0][:-1]), 100 * in_sort / len(samples), delta=2)
        self.assertEqual((list(rows)[0], rows["calls.cc:8"][4]), ("calls.cc:8", "main"))
        self.assertIn("std::sort(", self.text("excerpt"))
        in_memset = sum("memset" in stack for stack in samples)
        self.assertGreaterEqual(float(rows["calls.cc:6"][0][:-1]) + 0.01, 100 * in_memset / len(samples))

    def test_without_source(self) -> None:
        self.make()
        self.show("--symfs", "/", "--no-source")
        self.browser.press("4")
        self.assertEqual(self.rows("line-table"), [["100.00%", "100.00%", "4", "hot.c:11", "hot"]])
        self.assertIn("made with --no-source", self.text("file-remark"))
