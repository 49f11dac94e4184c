"""Times perfwick beside perf, and checks that they agree. `make bench` sets each option from a variable."""

import argparse
import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import agreement, churn, exports, fleet, forms, generated, growth, live, memory, timing, traces
from bench.process import Failure
from bench.profilers import Lineup, line_up
from bench.recordings import SAMPLING, Recordings

LIVE_CASE, RATE_CASE, JIT_CASE = "record-live", "record-20khz", "jit"
MEMORY_CASES = {f"{name}-memory": name for name in [*SAMPLING, "huge"]}
AGREEMENT_CASES = {f"{name}-agree": name for name in SAMPLING}
FORM_CASES = {f"{name}-forms": name for name in SAMPLING}
CHURN_CASE = "record-churn"
GROWTH_CASES = {f"{name}-growth": name for name in growth.NAMES}
EXPORT_CASES = {f"{name}-export": name for name in exports.NAMES}
FLEET_CASES, AGENT_CASE = {f"{name}-fleet": name for name in fleet.NAMES}, "agent-fleet"
CASES = [*timing.JOBS, LIVE_CASE, CHURN_CASE, *AGREEMENT_CASES, *FORM_CASES, *traces.JOBS, *GROWTH_CASES]
CASES += [*EXPORT_CASES, RATE_CASE, JIT_CASE, *MEMORY_CASES, *FLEET_CASES, AGENT_CASE]
# All that has a target.
TARGET_CASES = [*(case for case, job in timing.JOBS.items() if job.target), RATE_CASE, *MEMORY_CASES]


def selects(word: str, case: str) -> bool:
    return word == case or word in case.split("-") or (word == "targets" and case in TARGET_CASES)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python3 -m bench", description=__doc__)
    parser.epilog = f"cases: {' '.join(CASES)}"
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"), help="the folder that holds perfwick (build)")
    add("--perf", action="append", help="a perf to run beside it; may be repeated (the one on PATH)")
    add(
        "--case",
        action="append",
        dest="cases",
        help="a case, half of its name, or targets; may be repeated (all)",
    )
    add("--scale", type=float, default=1, help="multiplies the length of recordings; 0.05 is quick (1)")
    add("--runs", type=int, default=3, help="how often to time each command (3)")
    add("--recordings", type=Path, help="a ready-made set (made once in BUILD/bench/scale-SCALE)")
    arguments = parser.parse_args()
    if not 0 < arguments.scale < math.inf or arguments.runs < 1:
        parser.error("the scale and the number of runs must be positive")
    words = arguments.cases or CASES
    for word in words:
        if not any(selects(word, case) for case in CASES):
            parser.error(f"no case is called {word}; there are: {' '.join(CASES)}")
    arguments.cases = [case for case in CASES if any(selects(word, case) for word in words)]
    return arguments


def prepare(arguments: argparse.Namespace, lineup: Lineup) -> dict[str, Callable[[], None]]:
    """Returns the function that runs each case."""
    folder = arguments.build.resolve() / "bench"
    folder.mkdir(exist_ok=True)
    if arguments.recordings:
        recordings = Recordings(arguments.recordings.resolve(), arguments.scale, None)
    else:  # every perf can read what the oldest one writes
        recordings = Recordings(folder / f"scale-{arguments.scale:g}", arguments.scale, lineup.oldest_perf)

    cases: dict[str, Callable[[], None]] = {LIVE_CASE: partial(live.run, lineup, arguments.scale, folder)}
    cases[CHURN_CASE] = partial(churn.run, lineup, arguments.scale, folder)
    cases[RATE_CASE] = partial(live.run_at_high_rate, lineup, arguments.scale, folder)
    cases[JIT_CASE] = partial(generated.run, lineup, arguments.scale, arguments.runs, folder)
    for case, name in MEMORY_CASES.items():
        cases[case] = partial(memory.run, name, lineup, recordings, arguments.runs)
    for case, job in timing.JOBS.items():
        cases[case] = partial(timing.run, job, lineup, recordings, arguments.runs)
    for case, name in AGREEMENT_CASES.items():
        cases[case] = partial(agreement.run, name, lineup, recordings)
    for case, name in FORM_CASES.items():
        cases[case] = partial(forms.run, name, lineup, recordings, arguments.runs, folder)
    for case, trace_job in traces.JOBS.items():
        cases[case] = partial(traces.run, trace_job, lineup, recordings, arguments.runs)
    for case, name in GROWTH_CASES.items():
        cases[case] = partial(growth.run, name, lineup, recordings, arguments.runs, folder)
    for case, name in EXPORT_CASES.items():
        cases[case] = partial(exports.run, name, lineup, recordings, arguments.runs)
    for case, name in FLEET_CASES.items():
        cases[case] = partial(fleet.run, name, lineup, recordings, arguments.runs, folder)
    cases[AGENT_CASE] = partial(fleet.run_agents, lineup, arguments.scale, folder)
    return cases


def main() -> int:
    arguments = parse_arguments()
    lineup = line_up(arguments.build / "perfwick", arguments.perf or ["perf"])
    for profiler in lineup.everyone:
        print(f"{profiler.label}: {profiler.path}")
    cases = prepare(arguments, lineup)

    failed = []
    for case in arguments.cases:
        print(f"\n{case}", flush=True)
        try:
            cases[case]()
        except Failure as failure:
            print(f"  FAILED: {failure}")
            failed.append(case)
    if failed:
        print(f"\nfailed: {' '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
