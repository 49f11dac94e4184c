"""Traces of stepped programs give back the steps, to perfwick as to the judges of the encoder."""

import collections
import re

from harness import old_perf
from pt.recording import Recording
from pt.settings import ALDER_LAKE_N, Settings, Switches, draw
from stepped import LOST, OVERFLOW, Instructions, SteppedCase, listing_words, read_listing, workshop


def without_kernel_threads(instructions: Instructions) -> Instructions:
    """When perf lists instructions, it changes threads at the record and not at __switch_to."""
    return {key: [(0 if ip >> 63 else tid, ip) for tid, ip in pairs] for key, pairs in instructions.items()}


def perf_can_read(settings: Settings) -> bool:
    """Without time, perf finds no overlap of padded snapshots. Pipes are for perf 7.3 alone."""
    has_blind_overlaps = settings.snapshots and not settings.tsc
    # It adds cycles to the TSC in a double, whose rounding makes its clock run away.
    runs_away = settings.cyc_threshold is not None and settings.first_tsc >> 53
    is_too_hard = settings.cuts_packets or settings.hides_switch_time or settings.pipe
    return not (is_too_hard or has_blind_overlaps or runs_away)


def libipt_can_read(recording: Recording) -> bool:
    """It lacks PEBS and events, keeps a return address that did not match, and is given one image."""
    settings, mappings = recording.settings, set(recording.machine.mappings)
    has_one_image = not recording.machine.pokes and len({m.start for m in mappings}) == len(mappings)
    has_new_packets = settings.event_trace or "pebs" in settings.incidents
    return has_one_image and not (has_new_packets or settings.trusts_stack or settings.snapshots)


class Stepped(SteppedCase):
    def check(self, program: str, settings: Settings) -> list[str]:
        """Returns the judges that could read the recording."""
        recording, path = self.record(program, settings)
        truth, words, judges = recording.truth(), [*listing_words(settings), "-i", path], []
        if perf_can_read(settings):
            theirs, _ = read_listing(self.call(old_perf(), *words).out)
            self.assert_instructions(without_kernel_threads(theirs), without_kernel_threads(truth), "perf")
            judges.append("perf")
        if libipt_can_read(recording):
            for tracer in recording.machine.tracers:
                arguments = recording.libipt_arguments(tracer, self.folder / "bare.pt")
                listed = self.call(workshop().libipt(), "list", *arguments).out.splitlines()
                self.assert_same(listed, [f"{ip:x}" for _, ips in tracer.truth for ip in ips], "libipt")
            judges.append("libipt")

        ours, errors = read_listing(self.wick(*words).out)
        self.assert_instructions(ours, truth, "perfwick")
        overflows = sum(tracer.overflows for tracer in recording.machine.tracers)
        if settings.snapshots:  # some are in no snapshot
            overflows = min(overflows, errors[OVERFLOW])
        expected = {OVERFLOW: overflows, LOST: recording.machine.truncations}
        self.assertEqual(errors, collections.Counter(expected))
        return judges

    def check_seeds(self, program: str, seeds: range, **fixed: object) -> set[str]:
        judges = set()
        for seed in seeds:
            with self.seeded(program, seed, **fixed):
                judges.update(self.check(program, draw(seed, **fixed)))
        return judges

    def test_every_kind_of_branch(self) -> None:
        self.assertEqual(self.check_seeds("bare", range(1, 41)), {"perf", "libipt"})

    def test_32_bits(self) -> None:
        if not workshop().runs_32_bits():
            self.skipTest("32-bit programs cannot be built or run here")
        self.assertEqual(self.check_seeds("bare32", range(101, 113)), {"perf", "libipt"})

    def test_static_glibc(self) -> None:
        self.assertEqual(self.check_seeds("static", range(201, 207), copies=1), {"perf", "libipt"})

    def test_dynamic_glibc(self) -> None:
        self.assertEqual(self.check("dynamic", Settings(seed=1, incident_distance=1000)), ["perf", "libipt"])
        self.check_seeds("dynamic", range(301, 304), copies=1)

    def test_threads_fork_exec_and_dlopen(self) -> None:
        """Without time, nothing tells which library was at an address."""
        fixed = {"kernel": False, "tsc": True, "copies": 1}
        for seed, switches in enumerate(Switches, 401):
            self.check_seeds("family", range(seed, seed + 1), switches=switches, **fixed)
        self.check_seeds("family", range(405, 406), kernel=True, copies=1)

    def test_patched_kernel(self) -> None:
        fixed = {"kernel": True, "incidents": ("interrupt", "preemption"), "incident_distance": 15}
        self.assertGreater(len(self.record("bare", draw(501, **fixed))[0].machine.pokes), 2)
        self.check_seeds("bare", range(501, 506), **fixed)

    def test_pebs_registers(self) -> None:
        """perf prints stale memory for the registers that a record lacks."""
        fixed = {"model": ALDER_LAKE_N, "incidents": ("pebs", "preemption"), "incident_distance": 100}
        fixed |= {"snapshots": False}
        for program, seed in [("bare", 701), ("bare", 702), *[("bare32", 703)] * workshop().runs_32_bits()]:
            with self.seeded(program, seed, **fixed):
                recording, path = self.record(program, draw(seed, **fixed))
                text = self.wick("script", "--itrace=o", "-F", "raw:tid,event,ip,iregs", "-i", path).out
                rows = re.findall(r"(\d+) +r\w+:pp: +(\w+)(?:.*? AX:(\w+).*? XMM0:(\w+))?", text)
                found = [(int(tid), *(int(number or "0", 16) for number in rest)) for tid, *rest in rows]
                expected = [sample for tracer in recording.machine.tracers for sample in tracer.samples]
                self.assertGreater(len(expected), 10)
                self.assert_same(sorted(found), sorted(expected), "PEBS samples")

    def test_cycles_after_a_long_uptime(self) -> None:
        fixed = {"first_tsc": 3 << 56, "cyc_threshold": 1, "defers_tips": False, "mtc_period": 0}
        self.check_seeds("bare", range(1135, 1136), **fixed, kernel=True)

    def test_splits_near_switches(self) -> None:
        for seed in (1018, 1129, 1180):
            self.check_seeds("bare", range(seed, seed + 1))

    def test_many_splits(self) -> None:
        """The decoder shares out a buffer in parts of 16 KiB or so."""
        fixed = {"cpus": 1, "copies": 12, "pads": True, "mtc_period": 0, "tsc": True, "filtered": False}
        fixed |= {"switches": Switches.CPU_WIDE, "incident_distance": 15, "cycles_per_instruction": 9}
        self.assertGreater(len(self.record("bare", draw(601, **fixed))[0].machine.tracers[0].data), 8 << 14)
        self.check_seeds("bare", range(601, 605), **fixed)
