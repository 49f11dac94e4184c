"""Tells what kind each instruction is, by objdump's word."""

import enum
import re
import subprocess
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

LONGEST = 15
# Whatever objdump makes of the bytes after an instruction, it is in step again at the next slot.
SLOT = 32
SLOT_LINE = re.compile(r"^ *(0|[0-9a-f]*[02468ace]0):\t([0-9a-f ]+)\t(.*)", re.MULTILINE)
PREFIXES = re.compile(r"((bnd|notrack|repz|addr32|data16|[cd]s|rex\S*) +)*")


class Kind(enum.Enum):
    PLAIN = enum.auto()
    CONDITIONAL = enum.auto()
    JUMP = enum.auto()
    CALL = enum.auto()
    INDIRECT_JUMP = enum.auto()
    INDIRECT_CALL = enum.auto()
    RETURN = enum.auto()
    FAR = enum.auto()
    # These do not branch, but may leave packets. Each is a block of its own.
    PTWRITE = enum.auto()
    XBEGIN = enum.auto()
    XEND = enum.auto()
    CLI = enum.auto()
    STI = enum.auto()


LONERS = (Kind.PTWRITE, Kind.XBEGIN, Kind.XEND, Kind.CLI, Kind.STI)
DIRECT = (Kind.CONDITIONAL, Kind.JUMP, Kind.CALL)
PATTERNS = {
    Kind.INDIRECT_JUMP: r"jmp +\*",
    Kind.INDIRECT_CALL: r"call +\*",
    Kind.JUMP: "jmp",
    Kind.CALL: "call",
    Kind.CONDITIONAL: "j|loop",
    Kind.RETURN: "ret",
    Kind.FAR: "syscall|sysret|iret|int ",
    **{kind: kind.name.lower() for kind in LONERS},
    Kind.PLAIN: "",
}
ANY_PATTERN = re.compile("|".join(f"(?P<{kind.name}>{pattern})" for kind, pattern in PATTERNS.items()))


class Instruction(NamedTuple):
    kind: Kind
    size: int
    reach: int  # from its start to its target, if that is fixed


class Block(NamedTuple):
    """Instructions that run one after another. Only the last may be other than plain."""

    addresses: tuple[int, ...]
    kind: Kind
    end: int
    target: int

    def moved(self, distance: int) -> "Block":
        addresses = tuple(address + distance for address in self.addresses)
        return Block(addresses, self.kind, self.end + distance, self.target + distance)

    def split(self, count: int) -> tuple["Block", "Block"]:
        head = Block(self.addresses[:count], Kind.PLAIN, self.addresses[count], 0)
        return head, self._replace(addresses=self.addresses[count:])


def block_of(addresses: Sequence[int], last: Instruction) -> Block:
    return Block(tuple(addresses), last.kind, addresses[-1] + last.size, addresses[-1] + last.reach)


def classify(codes: Sequence[bytes], bits: int) -> list[Instruction]:
    """Reads the first instruction of each string."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"".join(code[:LONGEST].ljust(SLOT, b"\x90") for code in codes))
        file.flush()
        words = ["objdump", "-Dwz", "-b", "binary", "-m", "i386:x86-64" if bits == 64 else "i386", file.name]
        listing = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    instructions = []
    for place, code, text in SLOT_LINE.findall(listing):
        kind = Kind[ANY_PATTERN.match(text, PREFIXES.match(text).end()).lastgroup]
        reach = (int(text.split()[-1], 16) - int(place, 16) + 2**31) % 2**32 - 2**31 if kind in DIRECT else 0
        instructions.append(Instruction(kind, len(code.split()), reach))
    assert len(instructions) == len(codes)
    return instructions
