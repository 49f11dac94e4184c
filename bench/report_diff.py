"""Compares the output of `report --stdio -n -g none`.

Where stacks differ the shares must too. So each unequal row is put down to a kind of difference that the
comparison of `script` found, but only if that touched the row's function in enough samples.
"""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from bench.differences import INTENDED, Kind, Tally
from bench.script_diff import UNNAMED, ScriptTally

ROW = re.compile(r" *([\d.]+)% +(?:([\d.]+)% +)?(\d+)  (.+?)  +(.+?) +\[(.)\] (.*)")
ADDRESS = re.compile(r"0x[0-9a-f]+|0+|\[.+\+0x[0-9a-f]+\]")  # or the label of an unnamed function
TOTALS = re.compile(r"# (Total Lost Samples|Samples|Event count)")
ROUNDING = 0.005  # of a percentage


class Row(NamedTuple):
    share: float  # with children, if the recording has stacks
    own_share: float
    own_samples: int
    symbol: str
    mark: str

    def __str__(self) -> str:
        return f"{self.share:.2f}% {self.own_share:.2f}% {self.own_samples} [{self.mark}] {self.symbol}"


class Place(NamedTuple):
    command: str
    binary: str
    function: str  # UNNAMED for all bare addresses


class Report(NamedTuple):
    rows: defaultdict[Place, list[Row]]
    totals: list[str]
    comments: set[str]
    faults: list[str]


def parse_report(text: str) -> Report:
    report = Report(defaultdict(list), [], set(), [])
    shares = []
    for line in filter(None, map(str.rstrip, text.splitlines())):
        if TOTALS.match(line):
            report.totals.append(line)
        elif line.startswith("#"):
            report.comments.add(line)
        elif fields := ROW.fullmatch(line):
            share, own_share, samples, command, binary, mark, symbol = fields.groups()
            place = Place(command, binary, UNNAMED if ADDRESS.fullmatch(symbol) else symbol)
            row = Row(float(share), float(own_share or share), int(samples), symbol, mark)
            report.rows[place].append(row)
            shares.append(row.share)
        elif not report.faults:
            report.faults.append(f"has a line that is no row: {line[:100]!r}")
    if not shares:
        report.faults.append("has no rows")
    if shares != sorted(shares, reverse=True):
        report.faults.append("is not in order of share")
    return report


def samples_apart(ours: list[Row], theirs: list[Row], samples: int, with_children: bool) -> float:
    """The fewest samples that would have to differ to give these rows. All samples have the same period."""
    own = abs(sum(row.own_samples for row in ours) - sum(row.own_samples for row in theirs))
    if not with_children:
        return own
    percent = abs(sum(row.share for row in ours) - sum(row.share for row in theirs))
    return max(own, (percent - ROUNDING * (len(ours) + len(theirs))) / 100 * samples)


def cause(apart: float, blame: Counter[Kind]) -> Kind:
    intended = Counter({kind: count for kind, count in blame.items() if kind in INTENDED})
    if intended and apart <= intended.total():
        return intended.most_common(1)[0][0]
    if blame and apart <= blame.total():
        return (blame - intended).most_common(1)[0][0]
    return Kind.OTHER_ROW


def classify_mark(place: Place, our_marks: set[str]) -> Kind:
    in_kernel = place.binary.startswith("[") and place.binary not in ("[vdso]", UNNAMED)
    if our_marks == {"k"} and in_kernel:
        return Kind.KERNEL_MARK
    return Kind.USER_MARK if our_marks == {"."} and not in_kernel else Kind.OTHER_MARK


def classify(place: Place, ours: list[Row], theirs: list[Row], script: ScriptTally) -> Kind:
    """Says how the unequal rows of one place differ."""
    if sorted(row._replace(mark="") for row in ours) == sorted(row._replace(mark="") for row in theirs):
        return classify_mark(place, {row.mark for row in ours})
    # One stack can hold many bare addresses, so only their own samples add up to something comparable.
    is_named = place.function != UNNAMED
    apart = samples_apart(ours, theirs, script.samples, with_children=is_named)
    if not is_named and not apart:
        return Kind.MERGED_ADDRESSES
    return cause(apart, script.blame[place.function])


def restore_commands(ours: Report, theirs: Report) -> dict[Place, str]:
    """Moves rows whose command perf cut short to the whole name. Returns what it printed for each."""
    commands = {place.command for place in ours.rows}
    cut = {}
    for place in [place for place in theirs.rows if place.command not in commands]:
        longer = [command for command in commands if command.startswith(place.command)]
        if len(longer) == 1:
            whole = place._replace(command=longer[0])
            theirs.rows[whole] += theirs.rows.pop(place)
            cut[whole] = place.command
    return cut


def compare_reports(our_text: str, their_text: str, script: ScriptTally) -> Tally:
    """They agree if all differences are intended. Rows with equal shares may come in any order."""
    ours, theirs = parse_report(our_text), parse_report(their_text)
    tally = Tally()
    tally.faults += [f"perfwick's report {fault}" for fault in ours.faults]
    tally.faults += [f"perf's report {fault}" for fault in theirs.faults]
    if ours.totals != theirs.totals:
        tally.faults.append(f"the totals are {ours.totals} where perf has {theirs.totals}")
    if comments := max(len(ours.comments - theirs.comments), len(theirs.comments - ours.comments)):
        tally.add(Kind.COMMENT, comments, "", "")

    cut_commands = restore_commands(ours, theirs)
    for place in theirs.rows | ours.rows:
        our, their = Counter(ours.rows[place]), Counter(theirs.rows[place])
        equal = (our & their).total()
        if equal and place in cut_commands:
            tally.add(Kind.CUT_COMMAND, equal, place.command, cut_commands[place])
        else:
            tally.equal += equal
        only_ours, only_theirs = list((our - their).elements()), list((their - our).elements())
        if only_ours or only_theirs:
            kind = classify(place, only_ours, only_theirs, script)
            our_example, their_example = (str(rows[0]) if rows else "" for rows in (only_ours, only_theirs))
            tally.add(kind, max(len(only_ours), len(only_theirs)), our_example, their_example)
    if unintended := sum(count for kind, count in tally.unequal.items() if kind not in INTENDED):
        tally.faults.append(f"{unintended:,} rows differ in ways that are not intended")
    return tally
