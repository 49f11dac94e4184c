"""Compares the output of `script`, as it streams by: it can run to a gigabyte."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import IO, NamedTuple

from bench import addr2line
from bench.differences import Kind, Tally

REQUIRED_SHARE = 0.99
PERF_MAX_FRAMES = 127
UNNAMED = "[unknown]"
FIRST_FUNCTIONS = {"_start", "_dl_start_user", "clone3", "__clone3"}
SAMPLE = re.compile(r"(.*? \d+\.\d+: +\d+ \S+:)(.*)", re.DOTALL)
LINE = re.compile(r"([0-9a-f]+) (.*?)(\+0x[0-9a-f]+)? \(([^(]*?)(?:\+0x([0-9a-f]+))?\)")
NAMELESS_STUB = re.compile(r"(offset_0x[0-9a-f]+)?@plt")


class Line(NamedTuple):
    address: str
    function: str
    offset: str
    binary: str  # or "inlined"
    file_offset: str = ""

    def __str__(self) -> str:
        return f"{self.address} {self.function}{self.offset} ({self.binary})"

    @property
    def row_name(self) -> str:
        """What a report calls it."""
        return f"{self.function} (inlined)" if self.binary == "inlined" else self.function

    @property
    def identity(self) -> tuple[str, int]:
        """Tells apart static functions of one name, which get a row each."""
        start = int(self.address, 16) - int(self.offset, 16) if self.offset else 0
        return self.row_name, start


Frame = list[Line]  # one address: its inlined functions, then the one that holds them


@dataclass
class ScriptTally(Tally):
    samples: int = 0
    # For each function, in how many samples it is on one side's stack only, and why.
    blame: defaultdict[str, Counter[Kind]] = field(default_factory=lambda: defaultdict(Counter))
    # The unequal lines that addr2line can judge, with the kind and example that they are if it disagrees.
    disputes: Counter[tuple[addr2line.Claim, Kind, tuple[str, str]]] = field(default_factory=Counter)


def split_samples(stream: IO[bytes], has_chains: bool) -> Iterator[bytes]:
    separator = b"\n\n" if has_chains else b"\n"
    rest = b""
    while chunk := stream.read(1 << 20):
        *whole, rest = (rest + chunk).split(separator)
        yield from whole
    if rest:
        yield rest


def parse_sample(sample: bytes) -> tuple[str, list[Frame]]:
    """Returns the heading and the frames, innermost first. Text of any other shape is all heading."""
    text = sample.decode(errors="replace")
    parts = SAMPLE.fullmatch(text)
    if not parts:
        return text, []
    frames: list[Frame] = []
    for raw in parts[2].strip().splitlines():
        fields = LINE.fullmatch(raw.strip())
        line = Line(*fields.groups("")) if fields else Line("", raw, "", "")
        if frames and frames[-1][-1].binary == "inlined" and frames[-1][-1].address == line.address:
            frames[-1].append(line)
        else:
            frames.append([line])
    return parts[1], frames


def classify(ours: Frame, theirs: Frame, is_return_address: bool) -> Kind:
    """Says how two unequal frames at the same depth differ."""
    our, their = ours[-1], theirs[-1]
    if our.address != their.address:
        return Kind.OTHER_ADDRESS
    if our == their:
        if is_return_address:
            return Kind.RETURN_ADDRESS_INLINES
        if set(ours) > set(theirs):
            return Kind.EXTRA_INLINES
        return Kind.MISSING_INLINES if set(ours) < set(theirs) else Kind.OTHER_INLINES
    if is_return_address and their.offset == "+0x0":  # the call was the last of the function before
        return Kind.RETURN_ADDRESS
    if our.binary == UNNAMED:
        return Kind.UNMAPPED
    if our.function.endswith("@plt") and NAMELESS_STUB.fullmatch(their.function):
        return Kind.STUB_NAME
    if their.function == UNNAMED != our.function:
        return Kind.VDSO_NAME if our.binary == "[vdso]" else Kind.EXTRA_NAME
    return Kind.MISSING_NAME if our.function == UNNAMED != their.function else Kind.OTHER_NAME


def classify_extra(ours: list[Frame], theirs: list[Frame], frame_pointers: bool) -> Kind:
    """Says why our chain goes on after perf's has ended."""
    if len(theirs) >= PERF_MAX_FRAMES:
        return Kind.UNCUT_CHAIN
    if frame_pointers:
        return Kind.LONGER_CHAIN if theirs else Kind.DROPPED_CHAIN
    binaries = [frame[-1].binary for frame in ours[len(theirs) :]]
    if len(binaries) == 1 and all(frame[-1].address.startswith("ffff") for frame in theirs):
        return Kind.LONE_ADDRESS
    if binaries[0] == "[vdso]":
        return Kind.VDSO_CHAIN
    return Kind.WHOLE_CHAIN if ours[-1][-1].function in FIRST_FUNCTIONS else Kind.LONGER_CHAIN


def claim_of(frame: Frame, is_return_address: bool) -> addr2line.Claim:
    *inlined, host = frame
    offset = int(host.file_offset, 16) - is_return_address
    return addr2line.Claim(host.binary, offset, tuple(line.function for line in inlined))


def settle_disputes(tally: ScriptTally) -> None:
    confirmed = set(addr2line.confirmed({claim for claim, _, _ in tally.disputes}))
    for (claim, kind, example), count in tally.disputes.items():
        tally.add(Kind.CONFIRMED_INLINES if claim in confirmed else kind, count, *example)


def functions_in(frames: list[Frame]) -> set[tuple[str, int]]:
    return {line.identity for frame in frames for line in frame}


def compare_frames(ours: list[Frame], theirs: list[Frame], frame_pointers: bool, tally: ScriptTally) -> None:
    one_sided = functions_in(ours) ^ functions_in(theirs)
    blamed: dict[tuple[str, int], Kind] = {}
    nothing: Frame = []
    for depth, (our, their) in enumerate(zip_longest(ours, theirs, fillvalue=nothing)):
        if our == their:
            tally.equal += len(our)
            continue
        # When perf unwinds DWARF it subtracts the 1 itself, and prints the address that it looks up.
        is_return_address = frame_pointers and depth > 0
        if not their:
            kind = classify_extra(ours, theirs, frame_pointers)
        elif not our:
            kind = Kind.SHORTER_CHAIN
        else:
            kind = classify(our, their, is_return_address)
        only_ours, only_theirs = Counter(our) - Counter(their), Counter(their) - Counter(our)
        unequal = max(only_ours.total(), only_theirs.total(), 1)
        tally.equal += max(len(our), len(their)) - unequal
        example = str(next(iter(only_ours), "")), str(next(iter(only_theirs), ""))
        if our[-1:] == their[-1:] and our[-1].file_offset:
            tally.disputes[claim_of(our, is_return_address), kind, example] += unequal
        else:
            tally.add(kind, unequal, *example)
        if kind == Kind.VDSO_CHAIN and depth == 0:  # perf's report still has a row for the address
            blamed[UNNAMED, 0] = kind
        for line in only_ours + only_theirs:
            if depth == 0 or line.identity in one_sided:
                blamed.setdefault(line.identity, kind)
    for (name, _), kind in blamed.items():
        tally.blame[name][kind] += 1


def compare_scripts(ours: Iterable[bytes], theirs: Iterable[bytes], frame_pointers: bool) -> ScriptTally:
    """They agree if they have the same samples in the same order, and nearly all frames are equal."""
    tally = ScriptTally()
    strays, first_stray = 0, ""
    for our, their in zip_longest(ours, theirs, fillvalue=b""):
        tally.samples += 1
        if our == their:
            tally.equal += our.count(b"\n") or 1
            continue
        (our_heading, our_frames), (their_heading, their_frames) = parse_sample(our), parse_sample(their)
        if our_heading == their_heading:
            compare_frames(our_frames, their_frames, frame_pointers, tally)
        else:
            strays += 1
            first_stray = first_stray or f"{our_heading[:100]!r} where perf has {their_heading[:100]!r}"
    if strays:
        tally.faults.append(f"{strays:,} samples differ or are out of order, first {first_stray}")
    settle_disputes(tally)
    sound = tally.equal + tally.unequal[Kind.CONFIRMED_INLINES]
    if not tally.total or sound < REQUIRED_SHARE * tally.total:
        tally.faults.append(f"fewer than {REQUIRED_SHARE:.0%} of the frames are equal or confirmed")
    return tally
