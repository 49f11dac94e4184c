"""The libperf library as it is installed, judged by programs of our own."""

import functools
import re
from pathlib import Path

from harness import Case, Word, tool
from installed import PROJECT, build_against, check_exports, library_of, pkg_config, prefix_of
from programs import SamplingCase

PACKAGE = "perfwick-libperf"
SKIPPED = 77


@functools.cache
def cmocka_program(*names: str) -> Path:
    sources = [PROJECT / "tests/libperf" / name for name in names]
    return build_against(PACKAGE, "-g", "-D_GNU_SOURCE", *sources, "-lcmocka")


class Installation(Case):
    def test_exports_match_the_headers(self) -> None:
        check_exports(PACKAGE, "perf")

    def test_nothing_can_clobber_a_real_libperf(self) -> None:
        prefix = prefix_of(PACKAGE)
        files = [str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()]
        self.assertIn(f"include/{PACKAGE}/perf/evsel.h", files)
        self.assertEqual([name for name in files if PACKAGE not in name], [])

    def test_needs_only_the_c_library(self) -> None:
        needed = re.findall(r"NEEDED.*\[(\w+)", self.call(tool("readelf"), "-d", library_of(PACKAGE)).out)
        if any("sanitize" in flag for flag in pkg_config(PACKAGE, "--libs")):
            self.skipTest("the sanitizers bring libraries of their own")
        self.assertEqual([name for name in needed if name != "ld"], ["libc"])

    def test_each_header_stands_alone_in_strict_c99(self) -> None:
        strict = ("-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only")
        for header in sorted((PROJECT / "include/perf").glob("*.h")):
            if not header.name.startswith("event_"):  # those are parts of event.h
                (self.folder / "user.c").write_text(f"#include <perf/{header.name}>\n")
                self.call(tool("cc"), *strict, "-I", PROJECT / "include", "user.c")

    def test_macros_work_in_cxx(self) -> None:
        source = PROJECT / "tests/libperf/macros.cc"
        self.call(build_against(PACKAGE, "-Wall", "-Wextra", "-Wpedantic", "-Werror", source, compiler="c++"))

    def test_maps_lists_and_attrs(self) -> None:
        self.call(cmocka_program("maps.c"))


class Events(SamplingCase):
    def example(self, name: str, *words: Word) -> str:
        return self.call(build_against(PACKAGE, PROJECT / "examples/libperf" / name), *words).out

    def test_counting_and_sampling(self) -> None:
        self.call(cmocka_program("events.c"))

    def test_counting_example(self) -> None:
        self.assertRegex(self.example("count_group.c"), r"\A[1-9]\d* page faults in [1-9]\d* ns\n\Z")

    def test_sampling_example(self) -> None:
        self.assertRegex(self.example("limit_samples.c", "true"), r"\A(page fault at 0x\w+\n){5}\Z")


class Limits(SamplingCase):
    def check(self, kind: str) -> None:
        result = self.start(cmocka_program("limits.c", "subject.c"), kind).finish()
        if result.status == SKIPPED:
            self.skipTest(result.err.strip())
        self.assertEqual(result.status, 0, result.err)

    def test_page_faults(self) -> None:
        self.check("faults")

    def test_breakpoint(self) -> None:
        self.check("breakpoint")

    def test_tracepoint(self) -> None:
        self.check("tracepoint")

    def test_uprobe(self) -> None:
        self.check("uprobe")

    def test_clock_with_a_period(self) -> None:
        self.check("cpu-clock")

    def test_clock_with_a_frequency(self) -> None:
        self.check("task-clock")
