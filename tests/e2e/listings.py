"""Reads what `annotate --stdio` prints, be it perfwick's or perf's."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import naming
from harness import Case, Word

INSTRUCTION = re.compile(r"^((?: +[\d.]+)+) : +([0-9a-f]+):\s+(.*)$", re.MULTILINE)
OTHER_ROW = re.compile(r"^ +: (\d*) *(.*)$", re.MULTILINE)


class Listing(NamedTuple):
    heading: str
    name: str
    figures: dict[int, list[str]]  # by address
    instructions: dict[int, str]
    lines: list[tuple[int, str]]
    scopes: list[str]


def parse(text: str) -> list[Listing]:
    listings = []
    for part in re.split(r"(?m)^(?= (?:Percent|Samples|Period) *\|)", text)[1:]:
        heading, name = part.split("\n")[0], re.search(r"[0-9a-f]{16} <(.*)>:", part)
        assert name, part
        rows, others = INSTRUCTION.findall(part), OTHER_ROW.findall(part)[1:]
        figures = {int(address, 16): numbers.split() for numbers, address, _ in rows}
        texts = {int(address, 16): text for _, address, text in rows}
        lines = [(int(number), text) for number, text in others if number]
        listings.append(Listing(heading, name[1], figures, texts, lines, [t for n, t in others if not n]))
    return listings


class ListingCase(Case):
    def sample_everywhere(self, path: Path, functions: Sequence[str] = ()) -> None:
        """Makes up a recording with one sample at the start of each function."""
        binary = naming.describe(path)
        starts = [
            offsets[0]
            for name, offsets in binary.functions.items()
            if offsets and name in (functions or [name])
        ]
        naming.write_recording(self.folder / "perf.data", binary, starts)

    def annotate(self, *words: Word) -> list[Listing]:
        return parse(self.wick("annotate", *words).out)
