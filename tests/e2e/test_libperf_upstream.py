"""The installed libperf library, judged by libperf 7.3's own headers, examples and tests."""

import functools
import os
import re
import unittest
from pathlib import Path

from declarations import Declarations
from harness import Case, common_folder, tool
from installed import PROJECT, build_against, pkg_config
from programs import SamplingCase, may_sample, need_sampling

PACKAGE = "perfwick-libperf"
OURS = PROJECT / "tests/libperf"
TRACEFS = Path("/sys/kernel/tracing")
IGNORE_LEAKS = {"ASAN_OPTIONS": "detect_leaks=0"}


def tools() -> Path:
    if not os.environ.get("PERFWICK_PERF_SOURCE"):
        raise unittest.SkipTest("PERFWICK_PERF_SOURCE does not name the source of perf 7.3")
    return Path(os.environ["PERFWICK_PERF_SOURCE"]).resolve() / "tools"


def libperf() -> Path:
    return tools() / "lib/perf"


def build_confined(*words: str | Path) -> Path:
    """Of libperf's own folder of headers, only <internal/tests.h> is reached."""
    search = [f"-I{OURS}/shims", f"-I{tools()}/include", "-idirafter", libperf() / "include"]
    return build_against(PACKAGE, "-w", "-D_GNU_SOURCE", *search, *words, OURS / "confine.c")


@functools.cache
def driver_of(name: str) -> Path:
    """Makes the call that its argument spells, so that a test which cannot run hides no others."""
    source = libperf() / "tests" / name
    calls = re.findall(r"^\t(test_\w+\(\w*\));", source.read_text(), re.M)
    driver = common_folder() / f"driver-{name}"
    driver.write_text(
        f'#include "{source}"\n#include <string.h>\nint tests_failed, tests_verbose;\n'
        "int main(int argc, char **argv) {\nlibperf_init(libperf_print);\n"
        + "".join(f'if (!strcmp(argv[1], "{call}")) return {call} || tests_failed;\n' for call in calls)
        + "return 2;\n}\n"
    )
    return build_confined(driver)


class Headers(Case):
    def test_everything_is_declared_alike(self) -> None:
        theirs = Declarations(libperf() / "include/perf", self.folder)
        installed = Path(pkg_config(PACKAGE, "--variable=includedir")[0]).resolve()
        ours = Declarations(installed / "perf", self.folder)
        for added in ("cpu_map__read", "evsel__refresh", "evsel__period", "evsel__signal", "evsel__fd"):
            del ours.functions[f"perf_{added}"]
        self.assertEqual(ours.functions, theirs.functions)
        self.assertIn("member(ino_generation 16", theirs.types()["perf_event"])
        self.assertEqual(ours.types(), theirs.types())
        self.assertEqual(ours.macros.keys(), theirs.macros.keys())
        for name, text in theirs.macros.items():
            if text != ours.macros[name]:
                self.assertRegex(text, r"\A[\d(<) ]+\Z", name)
                self.assertEqual(eval(text), int(ours.macros[name], 0), name)

    def test_beside_the_headers_of_the_kernels_tools(self) -> None:
        theirs = [f"#include <linux/{name}.h>\n" for name in ("list", "bitops", "limits", "kernel", "types")]
        ours = [f"#include <perf/{header.name}>\n" for header in (PROJECT / "include/perf").iterdir()]
        search = [f"-I{tools()}/include", *pkg_config(PACKAGE, "--cflags")]
        for lines in (theirs + ours, ours + theirs):
            (self.folder / "mixed.c").write_text("".join(lines))
            self.call(tool("cc"), "-fsyntax-only", "-Wall", "-Werror", *search, "mixed.c")

    def test_the_manual_pages_quote_the_examples(self) -> None:
        """So running the examples runs the pages' programs."""
        for name in ("counting", "sampling"):
            page = (libperf() / f"Documentation/libperf-{name}.txt").read_text()
            example = (libperf() / f"Documentation/examples/{name}.c").read_text()
            quoted = re.findall(r"\bperf_\w+__\w+(?=\()", "".join(re.findall(r"^ *\d+ .*", page, re.M)))
            self.assertEqual(set(quoted), set(re.findall(r"\bperf_\w+__\w+(?=\()", example)))


class Programs(SamplingCase):
    def setUp(self) -> None:
        tools()
        need_sampling("kernel")
        super().setUp()

    def cgroup(self) -> dict[str, str]:
        """Whole CPUs are only ever watched through a cgroup that holds nothing but the program."""
        if len(os.sched_getaffinity(0)) != os.cpu_count():
            self.skipTest("the program must be able to run on every CPU")
        mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
        roots = [m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3].split(",")]
        roots += [m[1] for m in mounts if m[2] == "cgroup2"]
        try:
            cgroup = Path(roots[0]) / f"perfwick-test-{self.folder.name}"
            cgroup.mkdir()
        except (IndexError, OSError):
            raise unittest.SkipTest("no cgroup can be made to limit events on whole CPUs to") from None
        self.addCleanup(cgroup.rmdir)
        return {"CGROUP": str(cgroup)}

    def need_tracepoints(self) -> None:
        if not os.access(TRACEFS / "events/syscalls/sys_enter_prctl/id", os.R_OK):
            self.skipTest("the tracepoints of system calls cannot be read")
        (self.folder / "kernel/debug").mkdir(parents=True)
        (self.folder / "kernel/debug/tracing").symlink_to(TRACEFS)

    def check(self, name: str, *calls: str, env: dict[str, str] | None = None) -> None:
        for call in calls:
            self.call(driver_of(name), call, env=env or {})

    def test_counting_example(self) -> None:
        program = build_against(PACKAGE, "-w", libperf() / "Documentation/examples/counting.c")
        self.assertRegex(self.call(program).out, r"\A(count [1-9]\d*, enabled [1-9]\d*, run [1-9]\d*\n){2}\Z")

    def test_sampling_example(self) -> None:
        env = self.cgroup() | ({} if may_sample("hardware") else {"CYCLES_AS_CLOCK": "1"})
        job = self.start(build_confined(libperf() / "Documentation/examples/sampling.c"), env=env)
        result = job.finish()
        self.assertEqual(result.status, 0, result.err)
        line = rf"cpu +\d+, pid +{job.pid}, tid +{job.pid}, ip +\w+, period +\d+\n"
        self.assertRegex(result.out, rf"\A({line})+\Z")

    def test_maps(self) -> None:
        """The whole of libperf's test program links. Without a cgroup, its tests after the maps fail."""
        program = build_confined(*(libperf() / "tests").glob("*.c"))
        result = self.start(program, env=IGNORE_LEAKS).finish()  # its failures leak
        self.assertRegex(result.out, r"test-cpumap.c...OK\n.*test-threadmap.c...OK\n")

    def test_threads(self) -> None:
        for name in ("test-evlist.c", "test-evsel.c"):
            self.check(name, "test_stat_thread()", "test_stat_thread_enable()")

    def test_read_formats(self) -> None:
        self.check("test-evsel.c", "test_stat_read_format()")

    def test_cpus(self) -> None:
        env = self.cgroup()
        self.check("test-evlist.c", "test_stat_cpu()", env=env)
        self.check("test-evsel.c", "test_stat_cpu()", env=env)

    def test_ring_of_a_thread(self) -> None:
        self.need_tracepoints()
        # It counts a child's calls of prctl, and the search for leaks at the child's exit would add some.
        self.check("test-evlist.c", "test_mmap_thread()", env=IGNORE_LEAKS)

    def test_rings_of_cpus(self) -> None:
        self.need_tracepoints()
        self.check("test-evlist.c", "test_mmap_cpus()", env=self.cgroup())

    def test_multiplexing(self) -> None:
        need_sampling("hardware")
        self.check("test-evlist.c", "test_stat_multiplexing()")

    def test_reading_registers(self) -> None:
        need_sampling("hardware")
        for event in ("INSTRUCTIONS", "CPU_CYCLES"):
            self.check("test-evsel.c", f"test_stat_user_read(PERF_COUNT_HW_{event})")
