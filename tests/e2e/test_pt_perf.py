"""Each kind of sample that --itrace makes is printed as perf 7.3 prints it."""

import os
import re
from pathlib import Path

from harness import new_perf
from pt.settings import ALDER_LAKE_N, Switches, draw
from stepped import SteppedCase

FLOW = "+pid,+flags,+addr,+ipc"
# What perf cannot read, or reads wrongly. It measures the pace of cycles only within a piece, and rounds a
# large TSC.
READABLE = dict.fromkeys(("cuts_packets", "hides_switch_time", "pipe", "snapshots"), False)
READABLE |= {"piece_bytes": 1 << 20, "first_tsc": 1 << 40}
# perf 7.3 drops the letters for a transaction and for interrupts that are off.
STATE = re.compile(r"\([xDt]*\)|(?<= )[xDt]+(?= )")
NO_TIME = "18446744073.709551615"
OWNER = re.compile(r"\[\d+\]|cpu \d+|\d+/\d+|tid \d+|$")


def lines_of(text: str) -> list[str]:
    return [" ".join(line.split()) for line in STATE.sub("", text).replace(NO_TIME, "0").splitlines()]


class Letters(SteppedCase):
    def compare(self, seeds: range, modes: dict[str, str], shown: str = "", **fixed: object) -> None:
        """`modes` has the fields for each value of --itrace. Each must print `shown` for some seed."""
        perf, fixed, printed = new_perf(), READABLE | fixed, dict.fromkeys(modes, "")
        for seed in seeds:
            _, path = self.record("bare", draw(seed, **fixed))
            for letters, fields in modes.items():
                with self.seeded("bare", seed, **fixed):
                    words = ["script", "-i", path, f"--itrace={letters}e", "--ns", "-F", fields]
                    ours, theirs = (lines_of(r.out) for r in (self.wick(*words), self.call(perf, *words)))
                    printed[letters] += "\n".join(ours)
                    if "g" not in letters:  # samples of one time may come from their buffers in any order
                        ours, theirs = (sorted(s, key=lambda x: OWNER.search(x)[0]) for s in (ours, theirs))
                    self.assert_same(ours, theirs, " ".join(words[3:]))
        for letters, text in printed.items():
            self.assertTrue(re.search(shown, text), f"--itrace={letters} never printed {shown}")

    def test_branches(self) -> None:
        self.compare(range(1, 9), {"b": FLOW, "cr": FLOW + ",+callindent", "bs100": FLOW, "bA": FLOW}, "IPC")

    def test_periods(self) -> None:
        modes = {"i100i": FLOW, "i1us": FLOW, "i100iA": FLOW}
        self.compare(range(11, 17), modes, "IPC", kernel=False)

    def test_short_periods_of_time(self) -> None:
        """Few seeds: where tracing resumes at an event, perf's count of ticks may be one sample off ours."""
        self.compare(range(11, 15), {"i7t": FLOW}, "IPC", kernel=False)

    def test_cycles(self) -> None:
        modes = dict.fromkeys(("y100i", "y1us"), "+pid,+ipc")
        self.compare(range(21, 24), modes, "cycles", cyc_threshold=0, defers_tips=False)

    def test_transactions_and_ptwrites(self) -> None:
        self.compare(range(31, 35), {"x": FLOW, "w": "+pid"}, "transactions|ptwrite", filtered=False)

    def test_power(self) -> None:
        """Outside a filter's range a PWRE has no MWAIT, and perf then prints the payload before."""
        fixed = {"incidents": ("sleep", "frequency", "preemption"), "filtered": False}
        self.compare(range(41, 46), {"p": "+pid"}, "mwait", **fixed)

    def test_interrupts(self) -> None:
        fixed = {"model": ALDER_LAKE_N, "event_trace": True}
        self.compare(range(51, 55), {"I": "+pid"}, "cfe: INTR", **fixed)
        self.compare(range(57, 59), {"I": "+pid"}, "cfe: IRET", **fixed, kernel=True)

    def test_pebs(self) -> None:
        fixed = {"model": ALDER_LAKE_N, "incidents": ("pebs", "preemption"), "switches": Switches.CPU_WIDE}
        self.compare(range(61, 65), {"o": "+pid"}, "r5d0", **fixed)

    def test_callers_and_last_branches(self) -> None:
        """perf keeps these for each CPU, and through a loss, after which they are stale."""
        fixed = {"cpus": 1, "kernel": False, "incidents": ("interrupt", "preemption", "sleep")}
        self.compare(range(71, 76), {"i50ig": "+pid", "i50il8": "+pid,+brstack"}, "fibonacci", **fixed)

    def test_quick(self) -> None:
        self.compare(range(81, 87), {"qi": FLOW, "qqi": FLOW, "qb": FLOW}, "bare", kernel=False)

    def test_ignoring_time(self) -> None:
        self.compare(range(91, 94), {"bZ": FLOW}, "branches", switches=Switches.NONE, kernel=False)


class RealHardware(SteppedCase):
    """A Skylake's recording of kernel and user space. Its binaries are lost, so no code can be walked."""

    def script(self, program: str | None, name: str) -> list[str]:
        if not os.environ.get("PERFWICK_CORPUS"):
            self.skipTest("PERFWICK_CORPUS does not name a folder of public recordings")
        path = Path(os.environ["PERFWICK_CORPUS"]).resolve() / "quipper" / name
        fields = "comm,pid,tid,cpu,time,event,ip,dso"
        words = ["script", "-f", "-i", path, "--itrace=qie", "--ns", "-F", fields]
        return lines_of((self.call(program, *words) if program else self.wick(*words)).out)

    def test_file(self) -> None:
        ours = self.script(None, "perf.data.intel_pt-4.14")
        self.assert_same(ours, self.script(new_perf(), "perf.data.intel_pt-4.14"), "--itrace=qi")
        self.assertGreater(sum("instructions" in line for line in ours), 10_000)

    def test_pipe(self) -> None:
        lines = self.script(None, "perf.data.piped.intel_pt-4.14")
        self.assertGreater(sum("instructions" in line and "kernel" in line for line in lines), 1000)
        self.assertEqual([line for line in lines if "trace error" in line], [])
