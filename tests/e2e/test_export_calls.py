"""The spans that `export --format trace` makes of Intel PT are the calls that were stepped."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

import exports
from harness import FIXTURES, Word, tool
from pt.settings import Settings, draw
from readelf import describe
from stepped import SteppedCase

PT = FIXTURES / "intel-pt"
WORK, START = PT / "symfs/bin/work", 0x400000


def fixture(name: str) -> list[Word]:
    return ["-i", PT / f"{name}.data", "--symfs", PT / "symfs"]


def calls(data: bytes) -> list[exports.Span]:
    return [span for span in exports.spans(data) if span.path[-1] != "[not traced]"]


def innermost(data: bytes) -> Iterator[tuple[int, str]]:
    """Each thread's innermost span, whenever that is another."""
    events = [
        event
        for event in exports.parse(data)["traceEvents"]
        if event["ph"] in "BE" and event["cat"] != "trace"
    ]
    stacks: dict[int, list[str]] = {}
    for (tid, _), at_once in itertools.groupby(events, lambda event: (event["tid"], event["ts"])):
        stack = stacks.setdefault(tid, [])
        for event in at_once:
            stack.append(event["name"]) if event["ph"] == "B" else stack.pop()
        yield from ((tid, name) for name in stack[-1:])


def visits(pairs: Any) -> list[tuple[int, str]]:
    """Thread by thread, and without repetitions. One thread enters __switch_to, and another runs it."""
    named = ((tid, "[unknown]" if "+0x" in name else name) for tid, name in pairs if name != "__switch_to")
    return [pair for pair, _ in itertools.groupby(sorted(named, key=lambda pair: pair[0]))]


class Calls(SteppedCase):
    def export(self, *words: Word) -> bytes:
        return self.wick("export", "--format", "trace", *words).data

    def stepped_calls(self) -> list[tuple[str, ...]]:
        """The stack of each call as it ends, from the stepper's addresses and objdump's listing."""
        listing = self.call(tool("objdump"), "-d", "--no-show-raw-insn", WORK).out
        kinds = {
            int(at, 16): kind for at, kind in re.findall(r"^ *(\w+):\t(?:rep\w* )?(call|ret)", listing, re.M)
        }
        addresses = [int(word, 16) for word in (PT / "truth/work.ips").read_text().split()]
        stack, ended = [describe(WORK).function_at(addresses[0] - START)], []
        for address, following in itertools.pairwise(addresses):
            function, kind = describe(WORK).function_at(following - START), kinds.get(address)
            if kind == "call" and following == address + 5:  # it only fetches its own address
                continue
            if kind == "ret" or (kind != "call" and function != stack[-1]):
                ended.append(tuple(stack))
                stack.pop()
            if kind == "call" or stack[-1] != function:
                stack.append(function)
        return ended + [tuple(stack[:depth]) for depth in range(len(stack), 0, -1)]

    def test_every_call_with_its_callers(self) -> None:
        expected = self.stepped_calls()
        self.assertGreater(len(expected), 50)
        for name in ("basic", "timing", "noretcomp", "timeless"):
            found = calls(self.export(*fixture(name)))
            self.assert_same([span.path for span in found], expected, name)
            self.assertTrue(all(span.start < span.end for span in found))

    def test_calls_and_returns_alone_miss_only_tail_calls(self) -> None:
        found = calls(self.export(*fixture("timing"), "--itrace=cr"))
        expected = [path for path in self.stepped_calls() if "fib" in path]
        self.assertEqual([span.path for span in found if "fib" in span.path], expected)

    def test_times_are_those_of_the_branches(self) -> None:
        lines = self.wick(
            "script", *fixture("timing"), "--itrace=cr", "--ns", "-F", "time,flags,addr,sym"
        ).out
        times = [int(a + b) for a, b in re.findall(r"(\d+)\.(\d+): +call +.* fib$", lines, re.M)]
        starts = sorted(
            span.start for span in calls(self.export(*fixture("timing"))) if span.path[-1] == "fib"
        )
        self.assertLessEqual(
            {start - time for start, time in zip(starts, times, strict=True)}, set(range(40))
        )

    def test_the_innermost_span_is_the_function_that_runs(self) -> None:
        """Through PLTs, tail calls, retpolines, interrupts, threads and exec."""
        for program, seed, kernel in (("bare", 1, False), ("bare", 2, True), ("family", 3, False)):
            # An interrupt that is traced may come between a call and the first instruction of its function.
            incidents = () if kernel else ("interrupt", "preemption")
            fixed = {"kernel": kernel, "incidents": incidents, "snapshots": False, "filtered": False}
            with self.seeded(program, seed, **fixed):
                path = self.record(program, draw(seed, **fixed))[1]
                listing = self.wick("script", "-i", path, "--itrace=i1i", "-F", "tid,ip,sym").out
                ran = re.findall(r"^ *([1-9]\d*) +(?:[0-7]\w+|\w+(?= \w)) (.*)", listing, re.M)
                found = visits(pair for pair in innermost(self.export("-i", path)) if pair[0] < 10**7)
                self.assert_same(found, visits((int(tid), name) for tid, name in ran), "functions")

    def test_no_span_crosses_a_gap(self) -> None:
        lossy = Settings(incidents=("overflow", "truncation"), incident_distance=100)
        for words in (fixture("overflow"), ["-i", self.record("bare", lossy)[1]]):
            data = self.export(*words)
            gaps = [int(e["ts"] * 1000) for e in exports.parse(data)["traceEvents"] if e["name"] == "[gap]"]
            self.assertTrue(gaps)
            self.assertEqual([s for s in exports.spans(data) for gap in gaps if s.start < gap < s.end], [])

    def test_filters(self) -> None:
        everything = calls(self.export(*fixture("timing")))
        chosen = calls(self.export(*fixture("timing"), "-S", "fib"))
        self.assertEqual(
            [span.path for span in chosen], [s.path[2:] for s in everything if s.path[-1] == "fib"]
        )
        first, last = everything[10].start, everything[-20].end
        part = calls(self.export(*fixture("timing"), "--time", f"{first / 1e9:.9f},{last / 1e9:.9f}"))
        self.assertTrue(10 < len(part) < len(everything))
        self.assertTrue(all(first <= span.start and span.end < last + 40 for span in part))

    def test_guests_have_threads_of_their_own(self) -> None:
        data = self.export("-i", PT / "guest-injected", "--guestmount", PT / "guest/mnt")
        names = {
            e["pid"]: e["args"]["name"]
            for e in exports.parse(data)["traceEvents"]
            if e["name"] == "process_name"
        }
        self.assertEqual(names.keys(), {span.thread[0] for span in exports.spans(data)})
        self.assertRegex(" ".join(names.values()), r"\(guest \d+\)")
