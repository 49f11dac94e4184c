"""Chains that this kernel defers read as perf 7.3 reads them."""

import re

import perfdata
from forms import FormsCase
from harness import PERFWICK, Word, new_perf
from perfdata_reader import Recording
from programs import FRAME_POINTERS, build, may_sample, need_sampling
from samples import assert_path, read_samples

FIELDS = "comm,tid,time,period,event,ip,sym,dso"


class Deferring(FormsCase):
    def setUp(self) -> None:
        need_sampling("deferred")
        super().setUp()

    def blocks(self, reader: Word, *options: Word) -> list[list[str]]:
        """Kernel functions with several names may be given either."""
        text = self.call(reader, "script", "--ns", "--no-inline", "-F", FIELDS, *options).out
        text = re.sub(r"\S+ (\(\[kernel.kallsyms\]\))", r"\1", text)
        return [block.splitlines() for block in text.split("\n\n") if block]

    def compare(self, recorder: Word) -> None:
        perf = new_perf()
        event = "cpu-clock" if may_sample("kernel") else "cpu-clock:u"
        program = build("stacks.c", *FRAME_POINTERS, "-static")
        self.record(recorder, "-e", event, "--call-graph", "fp,defer", "--", program, "faults", 20000)
        apart = self.blocks(PERFWICK, "--no-merge-callchains")
        self.assertEqual(apart, self.blocks(perf, "--no-merge-callchains"))
        self.assertIn("(cookie)", "".join(apart[len(apart) // 2] + apart[len(apart) // 2 + 1]))
        # perf prints a sample when its record comes, under the name that the thread has by then.
        ours, theirs = (
            {block[0].split(None, 1)[1]: block[1:] for block in self.blocks(reader)}
            for reader in (str(PERFWICK), perf)
        )
        self.assertEqual(ours.keys(), theirs.keys())
        self.assertEqual(list(ours), sorted(ours, key=lambda head: float(head.split()[1][:-1])))
        for head, frames in theirs.items():
            # It leaves a sample that follows its record without the user's part.
            in_kernel = [frame for frame in frames if "(cookie)" not in frame]
            is_merged = frames == in_kernel and frames and "kallsyms" not in frames[-1]
            self.assertEqual(ours[head] if is_merged else ours[head][: len(in_kernel)], in_kernel, head)
        self.assertTrue(any("scene_faults" in "".join(frames) for frames in theirs.values()))

    def test_our_recording(self) -> None:
        self.compare(PERFWICK)

    def test_perf_s_recording(self) -> None:
        self.compare(new_perf())

    def test_two_events_and_two_threads(self) -> None:
        events = "cpu-clock:u,page-faults:u"
        self.wick(
            "record", "-e", events, "--call-graph", "fp,defer", "--", build("threads.c", *FRAME_POINTERS), 30
        )
        recording = Recording(self.folder / "perf.data")
        self.assertEqual({sample.chain[0] for sample in recording.samples()}, {perfdata.USER_DEFERRED})
        samples = read_samples(self)
        self.assertEqual(len(samples), len(recording.samples()))
        self.assertEqual({sample.event for sample in samples if sample.frames}, set(events.split(",")))
        for function in ("run_left", "run_right"):
            assert_path(self, samples, "start_thread", function)
