"""What a killed recorder or a full disk leaves, and the copy that `repair` makes of it for perf."""

import os
import random
import re
import shutil
import signal
from collections.abc import Callable
from pathlib import Path

from dialects import EVENT_TYPE
from harness import FIXTURES, PERFWICK, Case, Word, new_perf, old_perf, tool, wait_until
from programs import ENDLESS, FRAME_POINTERS, build, need_sampling
from samples import assert_shares, read_samples
from whole_records import SAMPLE, Layout

FILE = (FIXTURES / "x86_64/fp.data").read_bytes()
TIMES = ("script", "-F", "time", "--ns", "-G")


class Repairing(Case):
    find_perf: Callable[[], str] = staticmethod(old_perf)

    def setUp(self) -> None:
        self.perf = self.find_perf()
        super().setUp()
        self.path = self.folder / "perf.data"

    def repair(self, data: bytes, samples: int) -> str:
        """Returns the notices, once perf and perfwick have found that many samples in the copy."""
        self.path.write_bytes(data)
        notices = self.wick("repair", "-o", "copy").err
        self.assertEqual(self.path.read_bytes(), data)
        self.assertIn(f"wrote {samples} samples to copy\n", notices)
        theirs = self.call(self.perf, *TIMES, "-i", "copy").out.split()
        self.assertEqual(len(theirs), samples)
        self.assertEqual(self.wick(*TIMES, "-i", "copy").out.split(), theirs)
        return notices


class Stored(Repairing):
    def test_cuts(self) -> None:
        names = "x86_64/fp x86_64/dwarf-zstd x86_64/flat-zstd-pipe s390x/fp arm64/tracepoint s390x/tracepoint"
        for seed, name in enumerate(names.split()):
            data = (FIXTURES / f"{name}.data").read_bytes()
            layout, chance = Layout(data), random.Random(seed)
            for cut in (chance.randrange((layout.start + layout.end) // 2, layout.end), len(data) - 1):
                with self.subTest(name, cut=cut):
                    self.assertIn("is incomplete", self.repair(data[:cut], layout.count(cut)[SAMPLE]))

    def test_the_features_that_are_left_are_kept(self) -> None:
        self.repair(FILE[:-1], Layout(FILE).count(len(FILE))[SAMPLE])
        self.assertIn("# arch : x86_64", self.call(self.perf, "report", "--header-only", "-i", "copy").out)

    def test_damaged_features_are_left_out(self) -> None:
        for start in (FILE.rindex(b"x86_64") - 300, FILE.rindex(b"software") - 100):
            data = FILE[:start] + b"\xfe" * 200 + FILE[start + 200 :]
            notices = self.repair(data, Layout(FILE).count(len(FILE))[SAMPLE])
            self.assertRegex(notices, r"left out \d+ sections")

    def test_formats_of_another_kernel_are_not_made_up(self) -> None:
        data = (FIXTURES / "arm64/tracepoint.data").read_bytes()
        layout = Layout(data)
        self.assertIn("are lost", self.repair(data[: layout.end], layout.count(layout.end)[SAMPLE]))
        self.assertRegex(self.call(self.perf, "evlist", "-i", "copy").out, r"\Aunknown:tracepoint_\d+\n")

    def test_perf_opens_what_inject_makes_of_a_cut_file(self) -> None:
        data = (FIXTURES / "arm64/tracepoint.data").read_bytes()
        layout = Layout(data)
        self.path.write_bytes(data[: layout.end])
        self.assertEqual(self.attempt("inject", "-i", "perf.data", "-o", "copy").status, 1)
        theirs = self.call(self.perf, *TIMES, "-i", "copy").out.split()
        self.assertEqual(len(theirs), layout.count(layout.end)[SAMPLE])

    def test_perf_passes_over_our_own_records_in_silence(self) -> None:
        data = self.wick("inject", "-i", FIXTURES / "x86_64/fp.data").data
        sizes = [span.end - span.start for span in Layout(data).spans if span.kind == EVENT_TYPE]
        self.assertGreaterEqual(min(sizes), 80)
        self.path.write_bytes(data)
        self.assertEqual(self.call(self.perf, *TIMES).err, "")

    def test_damage_in_the_middle_costs_only_the_records_that_it_may_have_touched(self) -> None:
        layout, chance = Layout(FILE), random.Random(1)
        samples = [span for span in layout.spans if span.kind == SAMPLE]
        first, last = samples[5], samples[8]
        for filler in (bytes, lambda size: b"\xff" * size, chance.randbytes):
            start, end = first.end - 8, last.start + 16
            data = FILE[:start] + filler(end - start) + FILE[end:]
            notices = self.repair(data, len(samples) - 4)
            self.assertRegex(notices, f"skipped {last.end - first.start} .* from byte {first.start} on")
            self.assertIn("LOST_SAMPLES", self.wick("report", "--stats", "-i", "copy").out)
            self.assertRegex(self.wick(*TIMES, "-i", "copy").err, r"\A.* that repair left out\n\Z")
            self.assertRegex(self.attempt(*TIMES).err, "it is damaged.*perfwick repair")

    def test_a_trace_can_still_be_decoded(self) -> None:
        data = (FIXTURES / "intel-pt/basic.data").read_bytes()
        start, size = (int.from_bytes(data[at : at + 8], "little") for at in (40, 48))
        self.path.write_bytes(data[: start + size])
        self.assertIn("wrote a trace", self.wick("repair").err)
        paths = (FIXTURES / "intel-pt/basic.data", "perf.data.repaired")
        dumps = [self.call(self.perf, "script", "-D", "-i", path).out for path in paths]
        packets = [re.findall(r"^\.  [0-9a-f]{8}: .* (?:PSB|TNT|TIP).*", dump, re.M) for dump in dumps]
        self.assertTrue(packets[0])
        self.assertEqual(*packets)

    def test_names_and_streams(self) -> None:
        self.path.write_bytes(FILE[:6000])
        self.assertEqual(self.wick("repair", "-q"), (0, b"", ""))
        self.assertEqual(self.files(), ["perf.data", "perf.data.repaired"])
        expected = self.wick(*TIMES, "-i", "perf.data.repaired").out
        (self.folder / "piped").write_bytes(self.wick("repair", "-o", "-").data)
        theirs = self.call(self.perf, *TIMES, "-i", "piped").out
        self.assertEqual(re.findall(r"\d+\.\d+:", theirs), expected.split())
        self.wick("repair", "-o", "perf.data")
        self.assertEqual((self.folder / "perf.data.old").read_bytes(), FILE[:6000])
        self.assertIn("found nothing wrong", self.wick("repair").err)

    def test_without_its_events_nothing_can_be_done(self) -> None:
        self.path.write_bytes(FILE[:110])
        self.assert_refused(self.attempt("repair"), "perf.data: it is incomplete")
        self.assertEqual(self.files(), ["perf.data"])


class Killed(Repairing):
    """The recorder is killed while the command sleeps, so nothing pushes the last records out."""

    def setUp(self) -> None:
        need_sampling()
        super().setUp()
        self.program = Path(shutil.copy(build("shares.c", *FRAME_POINTERS), self.folder))

    def kill(self, *recorder: Word, ready: Callable[[], object]) -> bytes:
        self.path.unlink(missing_ok=True)
        script = '"$0" 200 >&2; echo $$ waits >&2; exec sleep 300'
        with open(self.folder / "out", "wb") as out:
            job = self.start(*recorder, "--", "sh", "-c", script, self.program, stdout=out)
        job.wait_for("waits")
        if "-" in recorder:
            (self.folder / "out").rename(self.path)
        wait_until(ready, "the samples are in the file")
        os.kill(job.pid, signal.SIGKILL)
        job.process.wait()
        # The command goes on.
        os.kill(int(re.findall(r"(\d+) waits", job.printed()[1])[0]), signal.SIGKILL)
        return self.path.read_bytes()

    def check(self, data: bytes) -> str:
        self.assertIn("it is incomplete: the recorder did not finish it", self.attempt("script").err)
        layout = Layout(data if data[8] == 16 else data[:48] + bytes(8) + data[56:])
        return self.repair(data, layout.count(len(data))[SAMPLE])

    def test_perfwick(self) -> None:
        def has_all() -> bool:
            return "COMM exec: sleep" in self.attempt("script", "--show-task-events").out

        for options in ("-g", "-g -z", "--call-graph live -z", "-g --threads", "-g -o -", "-g -z -o -"):
            with self.subTest(options):
                self.check(self.kill(PERFWICK, "record", *options.split(), ready=has_all))
                assert_shares(self, read_samples(self, "-i", "copy", reader=self.perf))

    def test_names_come_from_the_store(self) -> None:
        def is_stored() -> bool:
            return any(self.folder.glob(".debug/**/shares/*/elf")) and "light" in self.attempt("script").out

        self.kill(PERFWICK, "record", "-e", "cpu-clock/name=ticks/u", ready=is_stored)
        self.program.unlink()
        self.assertRegex(self.attempt("script").out, r" ticks: .* heavy\+")

    def kill_perf(self, *options: str) -> str:
        def has_samples() -> bool:
            return len(self.attempt(*TIMES).out.split()) > 300

        data = self.kill(self.perf, "record", "--no-bpf-event", "-m4", *options, ready=has_samples)
        return self.check(data)

    def test_perf(self) -> None:
        for options in (["-g"], ["-g", "-z"]):
            with self.subTest(options):
                self.kill_perf("-e", "cpu-clock:u", *options)
                assert_shares(self, read_samples(self, "-i", "copy", reader=self.perf))
                self.assertNotIn("missing", self.call(self.perf, "report", "--stdio", "-i", "copy").err)

    def test_perf_with_a_tracepoint(self) -> None:
        if os.geteuid() or not os.access("/sys/kernel/tracing/events/sched/sched_process_exec", os.R_OK):
            self.skipTest("there are no tracepoints to read")
        self.assertIn("from the running kernel", self.kill_perf("-e", "cpu-clock,sched:sched_process_exec"))
        self.assertRegex(self.call(self.perf, "script", "-i", "copy").out, r"_exec: filename=\S+/shares ")

    def test_a_disk_that_fills_up(self) -> None:
        (self.folder / "disk").mkdir()
        unshare = [tool("unshare"), "--map-root-user", "--mount"]
        if self.start(*unshare, "mount", "-t", "tmpfs", "x", "disk").finish().status:
            self.skipTest("no file system can be mounted")
        script = 'mount -t tmpfs -o size=32k x disk; "$@"; status=$?; cp disk/* .; exit $status'
        for options in (["-g"], ["-z", "--call-graph", "live"]):
            words: list[Word] = [PERFWICK, "record", "-q", *options, "-ecpu-clock:u", "-odisk/perf.data"]
            result = self.start(*unshare, "sh", "-c", script, "sh", *words, self.program, ENDLESS).finish()
            self.assert_refused(result, "No space left")
            self.assertEqual(self.path.stat().st_size, 32 * 1024)
            self.check(self.path.read_bytes())


class StoredForNewPerf(Stored):
    find_perf = staticmethod(new_perf)


class KilledForNewPerf(Killed):
    find_perf = staticmethod(new_perf)
