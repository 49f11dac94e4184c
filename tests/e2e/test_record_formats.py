"""perf opens what `record` writes, and finds in it what the workload did."""

import re
import subprocess

from harness import PERFWICK, Word, new_perf
from programs import FRAME_POINTERS, build, need_sampling
from samples import Sample, assert_path, assert_shares, inside, read_samples
from with_perf import PerfCase


class ReadByPerf(PerfCase):
    def record(self, *words: Word) -> list[Sample]:
        """Returns perf's reading, once it is known to hold the samples that perfwick wrote and reads."""
        result = self.wick("record", *words)
        _, theirs = self.read_both(result, words)
        self.assertIn(f"wrote {len(theirs)} samples", result.err)
        return theirs

    def test_file(self) -> None:
        assert_shares(self, self.record("--", build("shares.c"), 200))

    def test_pipe(self) -> None:
        assert_shares(self, self.record("-o", "-", "--", build("shares.c"), 200))

    def test_compressed_file(self) -> None:
        samples = self.record("-z", "--", build("shares.c"), 200)
        assert_shares(self, samples)
        self.assertIn("COMPRESSED", self.call(self.perf, "report", "--stats").out)
        self.assertLess((self.folder / "perf.data").stat().st_size, 2000 + 24 * len(samples))

    def test_compressed_pipe(self) -> None:
        assert_shares(self, self.record("--compression-level=9", "-o", "-", "--", build("shares.c"), 200))

    def test_pipe_straight_into_perf(self) -> None:
        words: list[Word] = ["record", "--call-graph", "live", "--", build("shares.c"), 100]
        recorder = self.start(PERFWICK, *words, stdout=subprocess.PIPE)
        words = ["report", "--stdio", "-i", "-", "-g", "folded,caller", "-s", "sym", "--no-inline"]
        report = self.call(self.perf, *words, stdin=recorder.process.stdout)
        self.assertEqual(recorder.finish().status, 0)
        self.assertRegex(report.out, r"\n\d\d\.\d\d% _start;.*;main;work;heavy\n")

    def test_frame_pointers(self) -> None:
        samples = self.record("-g", "--", build("shares.c", *FRAME_POINTERS), 200)
        assert_shares(self, samples)
        assert_path(self, samples, "main", "work", "heavy")

    def test_stack_copies(self) -> None:
        samples = self.record("--call-graph", "dwarf", "-F", 999, "--", build("shares.c"), 200)
        assert_path(self, samples, "main", "work", "heavy")
        assert_path(self, read_samples(self), "_start", "main", "work", "heavy")

    def test_compressed_stack_copies(self) -> None:
        samples = self.record(
            "--call-graph", "dwarf,16384", "-z", "-F", 999, "--", build("stacks.c"), "callback"
        )
        assert_path(self, samples, "main", "scene_callback", "compare", "leaf")

    def test_live(self) -> None:
        samples = self.record("--call-graph", "live", "-z", "--", build("shares.c"), 200)
        assert_shares(self, samples)
        assert_path(self, samples, "_start", "main", "work", "heavy")

    def test_live_through_a_signal_handler(self) -> None:
        samples = self.record("--call-graph", "live", "--", build("stacks.c"), "signal")
        assert_path(self, samples, "main", "scene_signal", "handler", "leaf")

    def test_threads(self) -> None:
        samples = self.record("--call-graph", "live", "--", build("threads.c"), 50)
        for name in ("left", "right"):
            self.assertEqual({sample.comm for sample in inside(samples, f"run_{name}")} - {"threads"}, {name})

    def test_several_events(self) -> None:
        events = ["-e", "cpu-clock:u,page-faults:u", "-e", "task-clock:u"]
        samples = self.record(*events, "--call-graph", "live", "--", build("shares.c"), 200)
        self.assertEqual(
            {sample.event for sample in samples}, {"cpu-clock:u", "page-faults:u", "task-clock:u"}
        )
        for event in ("cpu-clock:u", "task-clock:u"):
            assert_shares(self, [sample for sample in samples if sample.event == event])

    def test_vdso(self) -> None:
        theirs = self.record("-e", "cpu-clock:u", "--", build("stacks.c"), "vdso")
        ours = read_samples(self)
        names = [
            [
                re.sub("^__(vdso|kernel)_", "", s.functions[0])
                for s in samples
                if s.frames[0].binary == "[vdso]"
            ]
            for samples in (ours, theirs)
        ]
        self.assertGreater(len(names[0]), 10)
        self.assertEqual(names[0], names[1])
        self.assertNotEqual(set(names[0]), {"[unknown]"})

    def test_kernel(self) -> None:
        need_sampling("kernel")
        theirs = self.record("-e", "cpu-clock:k", "--", build("stacks.c"), "kernel")
        self.assertGreater(len(theirs), 20)
        # Functions with several names may be given either.
        same = [a.frames == b.frames for a, b in zip(read_samples(self), theirs)]
        self.assertGreater(sum(same), 0.9 * len(same))

    def test_mappings_carry_build_ids(self) -> None:
        program = build("shares.c", "-Wl,--build-id=0x" + "0123456789" * 4)
        self.record("--", program, 20)
        mappings = self.call(self.perf, "script", "--show-mmap-events").out
        self.assertRegex(mappings, rf"PERF_RECORD_MMAP2 .*<(0123456789){{4}}>.* {re.escape(str(program))}\n")

    def test_header(self) -> None:
        self.record("-e", "cpu-clock:u", "-F", 1234, "--", build("shares.c"), 20)
        header = self.call(self.perf, "report", "--header-only").out
        self.assertRegex(header, r"# perf version : perfwick \d")
        self.assertRegex(header, r"# cmdline : \S*perfwick record -e cpu-clock:u -F 1234 -- \S*shares 20")
        self.assertRegex(header, r"# event : name = cpu-clock:u, .* = 1234,")

    def test_processors(self) -> None:
        self.record("-e", "cpu-clock:u", "--", build("shares.c"), 20)
        self.call(self.perf, "record", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "theirs.data", "true")
        ours, theirs = (
            re.findall(
                r"^# (?:cpuid|sibling|CPU \d+: Core ID).*",
                self.call(self.perf, "report", "--header-only", "-I", "-i", name).out,
                re.MULTILINE,
            )
            for name in ("perf.data", "theirs.data")
        )
        self.assertGreater(len(theirs), 2)
        self.assertEqual(ours, theirs)

    def test_closing_lines_under_the_name_perf(self) -> None:
        need_sampling()
        (self.folder / "perf").symlink_to(PERFWICK)
        said = self.call("./perf", "record", "-e", "cpu-clock:u", "--", build("shares.c"), 20).err
        count = len(self.call(self.perf, "script", "-F", "tid").out.splitlines())
        self.assertRegex(
            said,
            r"\[ perf record: Woken up \d+ times to write data \]\n"
            rf"\[ perf record: Captured and wrote [\d.]+ MB perf.data \({count} samples\) \]\n\Z",
        )
        self.assertEqual(self.call("./perf", "record", "-q", "true").err, "")


class ReadByNewPerf(ReadByPerf):
    find_perf = staticmethod(new_perf)
