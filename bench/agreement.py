"""Checks that perfwick and the newest perf read the same from a recording."""

from bench.differences import INTENDED, Tally
from bench.process import Command, Failure, output_of, streaming
from bench.profilers import Lineup
from bench.recordings import SAMPLING, Recordings
from bench.report_diff import compare_reports
from bench.script_diff import ScriptTally, compare_scripts, split_samples

REFERENCE_VERSION = (7, 3)  # older versions of perf print addresses and names differently
EXAMPLE_WIDTH = 100

# perf 7.3 needs many minutes to look for inline frames in fp and dwarf, and flat has no stacks.
WITH_INLINES = {"build", "cxx"}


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


def diff_scripts(ours: Command, theirs: Command, call_graph: str | None) -> ScriptTally:
    with streaming(ours) as our_stream, streaming(theirs) as their_stream:
        return compare_scripts(
            split_samples(our_stream, has_chains=bool(call_graph)),
            split_samples(their_stream, has_chains=bool(call_graph)),
            frame_pointers=call_graph == "fp",
        )


def run(name: str, lineup: Lineup, recordings: Recordings) -> None:
    perfwick, perf = lineup.perfwick, lineup.newest_perf
    path, call_graph = recordings.get(name), SAMPLING[name].call_graph

    arguments: Command = ["script", "--no-inline", "-i", path]
    script = diff_scripts([perfwick.path, *arguments], [perf.path, *arguments], call_graph)
    print_tally(f"script --no-inline, {script.samples:,} samples", "frames", script)

    # With inline frames, perf's report counts some samples twice and so differs from its own script.
    arguments = ["report", "--stdio", "-n", "-g", "none", "--no-inline", "-i", path]
    our_report, their_report = output_of([perfwick.path, *arguments]), output_of([perf.path, *arguments])
    report = compare_reports(our_report, their_report, script)
    print_tally("report --no-inline", "lines", report)
    faults = script.faults + report.faults

    if name in WITH_INLINES and perf.version >= REFERENCE_VERSION:
        arguments = ["script", "-F", "+dsoff", "-i", path]  # addr2line needs the file offsets
        script = diff_scripts([perfwick.path, *arguments], [perf.path, *arguments], call_graph)
        print_tally("script", "frames", script)
        faults += script.faults

    if not faults:
        print(f"  agrees with {perf.label}")
    elif perf.version >= REFERENCE_VERSION:
        raise Failure(f"does not agree with {perf.label}")
    else:
        reference = ".".join(map(str, REFERENCE_VERSION))
        print(f"  not enforced: perfwick prints what perf {reference} does, and this is {perf.label}")
