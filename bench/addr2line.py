"""Asks addr2line which functions are inlined at an address, where perfwick and perf disagree."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from bench.process import output_of

SEGMENT = re.compile(r"^ +LOAD +(\w+) +(\w+) +\w+ +(\w+)", re.MULTILINE)
ADDRESS_LINE = re.compile(r"^0x[0-9a-f]+\n", re.MULTILINE)
ADDRESSES_AT_ONCE = 10000


class Claim(NamedTuple):
    binary: str
    file_offset: int
    inlined: tuple[str, ...]  # innermost first


def link_addresses(binary: str, file_offsets: list[int]) -> Iterator[int]:
    table = SEGMENT.findall(output_of(["readelf", "--segments", "--wide", binary]))
    segments = [[int(field, 16) for field in fields] for fields in table]
    for offset in file_offsets:
        yield next((offset - start + at for start, at, size in segments if 0 <= offset - start < size), 0)


def inlined_at(binary: str, addresses: Iterator[int]) -> Iterator[list[str]]:
    while some := [hex(address) for address in islice(addresses, ADDRESSES_AT_ONCE)]:
        text = output_of(["addr2line", "-a", "-f", "-i", "-C", "-e", binary, *some])
        for answer in ADDRESS_LINE.split(text)[1:]:
            yield answer.splitlines()[:-2:2]  # a name and a source line each; the last is not inlined


def same_functions(ours: tuple[str, ...], theirs: list[str]) -> bool:
    """addr2line adds scopes and parameters, and spells template arguments its own way."""
    return len(ours) == len(theirs) and all(our.split("<")[0] in their for our, their in zip(ours, theirs))


def confirmed(claims: Iterable[Claim]) -> Iterator[Claim]:
    by_binary = defaultdict(list)
    for claim in claims:
        by_binary[claim.binary].append(claim)
    for binary, own in by_binary.items():
        addresses = link_addresses(binary, [claim.file_offset for claim in own])
        for claim, answer in zip(own, inlined_at(binary, addresses), strict=True):
            if same_functions(claim.inlined, answer):
                yield claim
