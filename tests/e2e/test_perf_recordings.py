"""What perf records on this machine reads as it does in perf."""

from harness import Word, new_perf
from perf_text import comparable
from programs import FRAME_POINTERS, build
from samples import Sample, assert_path, assert_shares, inside
from with_perf import PerfCase


class RecordedByPerf(PerfCase):
    def record(self, *words: Word) -> list[Sample]:
        # Recent kernels refuse an ordinary user a call chain that does not leave out the kernel.
        common = ["record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "--user-callchains"]
        ours, _ = self.read_both(self.call(self.perf, *common, *words), words)
        return ours

    def test_compressed_frame_pointers(self) -> None:
        samples = self.record("-g", "-z", "--", build("shares.c", *FRAME_POINTERS), 200)
        assert_shares(self, samples)
        assert_path(self, samples, "main", "work", "heavy")

    def test_piped_stack_copies(self) -> None:
        words: list[Word] = ["--call-graph", "dwarf,16384", "-F", 999, "-o", "-"]
        samples = self.record(*words, "--", build("stacks.c"), "signal")
        assert_path(self, samples, "_start", "main", "scene_signal", "handler", "leaf")


class RecordedByNewPerf(RecordedByPerf):
    find_perf = staticmethod(new_perf)

    def test_threads_and_processes_are_told_apart(self) -> None:
        samples = self.record("--", "sh", "-c", '"$0" 50; "$1" 40', build("threads.c"), build("shares.c"))
        left = inside(samples, "run_left")[0]
        for who in (f"--pid={left.pid}", f"--tid={left.tid}", f"--tid={left.pid}", "--comms=right,shares"):
            choice = [who, "--symbols=run_left,run_right,heavy"]
            for view in (["script", "-F", "+pid"], ["report", "--stdio", "-q", "-n", "-s", "comm,sym"]):
                with self.subTest(view + choice):
                    ours, theirs = self.wick(*view, *choice), self.call(self.perf, *view, *choice)
                    self.assertEqual(
                        [line.split() for line in comparable(ours.out)],
                        [line.split() for line in comparable(theirs.out)],
                    )

    def test_a_renamed_thread_keeps_its_row(self) -> None:
        count_and_exec = 'i=0; while [ $((i += 1)) -lt 30000 ]; do :; done; exec "$0" 50'
        self.record("--", "sh", "-c", count_and_exec, build("threads.c"))
        for key in ("pid", "tgid"):
            view = ["report", "--stdio", "-q", "-n", "-s", key]
            ours, theirs = self.wick(*view), self.call(self.perf, *view)
            self.assertCountEqual(ours.out.split(), theirs.out.split())

    def test_offsets_are_shown_for_files_and_not_for_the_kernel(self) -> None:
        copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=300000"]
        self.call(self.perf, "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", "--", *copy)
        view = ["script", "-F", "ip,dso,dsoff"]
        ours = self.wick(*view).out
        if "[kernel.kallsyms]" not in ours:
            self.skipTest("this user may not sample the kernel")
        self.assertEqual(ours.split(), self.call(self.perf, *view).out.split())
