"""Checks that perfwick and the newest perf read the same from a recording."""

from bench.differences import INTENDED, Tally
from bench.process import Command, Failure, output_of, streaming
from bench.profilers import Lineup
from bench.recordings import SAMPLING, Recordings
from bench.report_diff import compare_reports
from bench.script_diff import compare_scripts, split_samples

REFERENCE_VERSION = (7, 3)  # older versions of perf print addresses and names differently
EXAMPLE_WIDTH = 100

# perf 7.3 needs many minutes to look for inline frames in these. The others cover inlining.
WITHOUT_INLINES = {"fp", "dwarf"}


def print_tally(title: str, unit: str, tally: Tally) -> None:
    share = tally.equal / (tally.total or 1)
    print(f"  {title}: {tally.equal:,} of {tally.total:,} {unit} equal ({share:.3%})")
    for kind, count in tally.unequal.most_common():
        print(f"  {count:>10,}  {kind.value}{' (intended)' if kind in INTENDED else ''}")
        if kind not in INTENDED:
            for who, example in zip(("perfwick:", "perf:"), tally.examples[kind]):
                print(f"{'':16}{who:10}{example[:EXAMPLE_WIDTH] or 'nothing'}")
    for fault in tally.faults:
        print(f"    differs: {fault}")


def run(name: str, lineup: Lineup, recordings: Recordings) -> None:
    perfwick, perf = lineup.perfwick, lineup.newest_perf
    inlines = ["--no-inline"] if name in WITHOUT_INLINES else []
    options: Command = [*inlines, "-i", recordings.get(name)]
    call_graph = SAMPLING[name].call_graph

    with streaming([perfwick.path, "script", *options]) as ours:
        with streaming([perf.path, "script", *options]) as theirs:
            script = compare_scripts(
                split_samples(ours, has_chains=bool(call_graph)),
                split_samples(theirs, has_chains=bool(call_graph)),
                frame_pointers=call_graph == "fp",
            )
    print_tally(f"{' '.join(['script', *inlines])}, {script.samples:,} samples", "frames", script)

    arguments: Command = ["report", "--stdio", "-n", "-g", "none", *options]
    our_report, their_report = output_of([perfwick.path, *arguments]), output_of([perf.path, *arguments])
    report = compare_reports(our_report, their_report, script)
    print_tally(" ".join(["report", *inlines]), "lines", report)

    if not script.faults and not report.faults:
        print(f"  agrees with {perf.label}")
    elif perf.version >= REFERENCE_VERSION:
        raise Failure(f"does not agree with {perf.label}")
    else:
        reference = ".".join(map(str, REFERENCE_VERSION))
        print(f"  not enforced: perfwick prints what perf {reference} does, and this is {perf.label}")
