"""What a view prints does not depend on how many threads work on it."""

import os

import crowd
from harness import PERFWICK, Case, Word, tool
from programs import build
from pt.settings import draw
from stepped import SteppedCase

VIEWS = ["script -F+srcline", "report --stdio", "flame -o page.html", "export --format firefox -o -"]


def assert_independent(case: Case, *words: Word) -> bytes:
    """One real CPU orders the threads in another way. Beyond that, pools are only told of more."""
    pretence = {
        "LD_PRELOAD": str(build("many_cpus.c", "-shared", "-fPIC")),
        "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
    }
    ways: list[tuple[list[Word], dict[str, str]]] = [
        ([tool("taskset"), "-c", min(os.sched_getaffinity(0))], {}),
        *(([], pretence | {"CPUS": count}) for count in ("2", "8")),
    ]
    outcomes, page = [], case.folder / "page.html"
    for prefix, environment in ways:
        page.unlink(missing_ok=True)
        result = case.call(*prefix, PERFWICK, *words, env=environment)
        outcomes.append((page.read_bytes() if page.exists() else result.data, result.err))
    case.assertTrue(all(outcome == outcomes[0] for outcome in outcomes), f"{words} differs")
    return outcomes[0][0]


class Samples(Case):
    def test_views(self) -> None:
        crowd.make(self.folder, 8000)
        for name in ("flat", "fp", "dwarf"):
            for view in VIEWS:
                with self.subTest(name=name, view=view):
                    printed = assert_independent(self, *view.split(), *crowd.OPTIONS, "-i", f"{name}.data")
                    for function in (b"step0_", b"step2_", b"kernel_step") if "flame" not in view else ():
                        self.assertIn(function, printed)

    def test_script_with_names_that_come_late(self) -> None:
        """Meanwhile it names the frames that wait, which must change no line."""
        crowd.make(self.folder, 40_000)
        late = '(sleep 0.2; cat kallsyms) | "$@" --symfs symfs --kallsyms /dev/stdin'
        for name in ("flat", "fp", "dwarf"):
            with self.subTest(name):
                words = ["script", "-F+srcline", "-i", f"{name}.data"]
                in_turn = self.wick(*words, *crowd.OPTIONS, "--comms", "task0,task1,task2")
                ahead = self.call("sh", "-c", late, "sh", PERFWICK, *words)
                self.assertIn(b"kernel_step", ahead.data)
                self.assertTrue((ahead.data, ahead.err) == (in_turn.data, in_turn.err))


class Traces(SteppedCase):
    def test_many_stretches(self) -> None:
        fixed = {"cpus": 2, "copies": 12, "pads": True, "mtc_period": 0, "tsc": True, "filtered": False}
        recording, path = self.record("bare", draw(601, **fixed, cycles_per_instruction=9))
        self.assertGreater(sum(len(tracer.data) for tracer in recording.machine.tracers), 4 << 14)
        for view in ("script --itrace=be", "report --stdio --itrace=i100ig"):
            self.assertGreater(len(assert_independent(self, *view.split(), "-i", path)), 1000)
