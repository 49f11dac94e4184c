"""Go's runtime does much of a goroutine's work on other stacks."""

import platform

from harness import Word, common_folder, tool
from pinned import TOOLS
from programs import SOURCES, SamplingCase
from samples import Sample, read_samples

ROOTS = {f"runtime.{name}" for name in ("goexit", "mcall", "morestack", "mstart", "rt0_go", "sigtramp")}


def names(sample: Sample) -> list[str]:
    """Without what differs between Go's releases."""
    return [name.removesuffix(".abi0").replace("gowrap", "func") for name in sample.functions]


class Goroutines(SamplingCase):
    def go(self) -> Word:
        return tool("go")

    def build(self, program: str, *flags: str) -> None:
        if platform.machine() != "x86_64":
            self.skipTest("only x86-64 is followed across the runtime's stacks")
        settings = {"GOCACHE": str(common_folder() / "go")}
        self.call(self.go(), "build", *flags, SOURCES / f"{program}.go", env=settings)

    def record(self, method: str, *flags: str, program: str = "goroutines") -> list[list[str]]:
        self.build(program, *flags)
        self.wick("record", "-N", "-e", "cpu-clock:u", "--call-graph", method, f"./{program}")
        return [names(sample) for sample in read_samples(self, "--no-inline", "--cut-stacks", "mark")]

    def assert_mostly(self, stacks: list[list[str]], inner: str, outer: list[str]) -> None:
        found = [stack for stack in stacks if inner in stack]
        self.assertGreater(len(found), 10, inner)
        self.assertGreater(sum(stack[-len(outer) :] == outer for stack in found), 0.9 * len(found), found[:5])

    def test_live_finds_the_goroutine(self) -> None:
        for flags in ((), ("-ldflags=-s -w",)):
            with self.subTest(flags):
                stacks = self.record("live", *flags)
                work = ["main.work", "main.main.func1", "runtime.goexit"]
                self.assert_mostly(stacks, "main.leaf", ["main.leaf", "main.count", *work])
                self.assert_mostly(stacks, "time.now", ["main.tellTime", *work])
                self.assert_mostly(stacks, "runtime.(*mheap).alloc.func1", ["main.allocate", *work])
                self.assertEqual("go test -c" in self.wick("annotate", "main.leaf").err, bool(flags))
                self.assertGreater(sum(stack[-1] in ROOTS for stack in stacks), 0.98 * len(stacks))

    def test_the_write_barrier_leads_back_too(self) -> None:
        stacks = self.record("live", program="barrier")
        outer = ["main.link", "main.relink", "main.main", "runtime.main", "runtime.goexit"]
        self.assert_mostly(stacks, "runtime.wbBufFlush1", outer)

    def test_time_in_the_standard_library_is_laid_to_its_caller(self) -> None:
        self.build("patterns")
        told = self.wick("profile", "-N", "-e", "cpu-clock:u", "./patterns").err
        self.assertRegex(told, r"reached from\n +[\d.]+%  main.validate\n")

    def test_parked_goroutines_are_said_to_be_unseen(self) -> None:
        self.build("goroutines")
        told = self.wick("profile", "-N", "--off-cpu", "./goroutines").err
        self.assertIn("Not shown:   goroutines", told)
        self.assertIn("blocked    [the runtime's own threads]\n\nHealth", told)

    def test_so_is_that_in_its_assembly(self) -> None:
        self.build("counts")
        told = self.wick("profile", "-N", "-e", "cpu-clock:u", "./counts").err
        self.assertRegex(told, r"reached from\n +([6-9]\d|100)\.\d%  main.locate\n")

    def test_a_copy_alone_invents_no_caller(self) -> None:
        stacks = self.record("dwarf")
        switched = [stack for stack in stacks if "runtime.systemstack" in stack]
        self.assertGreater(len(switched), 10)
        self.assertLessEqual({stack[-1] for stack in switched}, ROOTS | {"[cut]"})
        self.assertRegex(self.attempt("doctor", "perf.data").out, "changed to a stack of its own")
        self.wick("inject", "--embed-symbols", "-i", "perf.data", "-o", "whole.data")
        (self.folder / "goroutines").unlink()
        embedded = read_samples(self, "-i", "whole.data", "--no-inline", "--cut-stacks", "mark")
        self.assertEqual([names(sample) for sample in embedded], stacks)


class NewGoroutines(Goroutines):
    def go(self) -> Word:
        if not (TOOLS / "conda/bin/go").exists():
            self.skipTest("`tools/install-packages new-go` has not been run")
        return TOOLS / "conda/bin/go"
