"""The ways in which perfwick's output can differ from perf's, and a count of them."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum


class Kind(Enum):
    RETURN_ADDRESS = "return address named at address-1"
    RETURN_ADDRESS_INLINES = "return address's inline frames taken at address-1"
    UNCUT_CHAIN = "chain not cut at 127 frames"
    MERGED_ADDRESSES = "unnamed addresses merged by binary and file offset"
    KERNEL_MARK = "kernel caller marked [k]"
    USER_MARK = "user-space caller that perf marks [k]"
    CUT_COMMAND = "command that perf cuts to the width of its column"
    VDSO_NAME = "vDSO function that perf leaves unnamed"
    STUB_NAME = "PLT stub that perf names by its offset"
    VDSO_CHAIN = "stack that perf cannot unwind out of the vDSO"
    WHOLE_CHAIN = "stack unwound to its first function where perf gives up"
    LONE_ADDRESS = "user address that perf omits when it cannot unwind from there"
    DROPPED_CHAIN = "chain that perf drops whole"
    UNMAPPED = "address in no current mapping"
    CONFIRMED_INLINES = "inline frames that perf gets wrong and addr2line confirms"
    COMMENT = "comment line"

    LONGER_CHAIN = "chain goes on where perf's stops"
    SHORTER_CHAIN = "chain stops where perf's goes on"
    OTHER_ADDRESS = "another address"
    EXTRA_NAME = "named only by perfwick"
    MISSING_NAME = "named only by perf"
    OTHER_NAME = "another name, offset or binary"
    EXTRA_INLINES = "inline frames that perf lacks"
    MISSING_INLINES = "inline frames that perfwick lacks"
    OTHER_INLINES = "other inline frames"
    OTHER_MARK = "another privilege mark"
    OTHER_ROW = "row or share that no difference in the stacks explains"


# These may change a report. In a script they count as unequal frames like any other, except for
# those that addr2line confirms.
INTENDED = {
    Kind.RETURN_ADDRESS,
    Kind.RETURN_ADDRESS_INLINES,
    Kind.UNCUT_CHAIN,
    Kind.MERGED_ADDRESSES,
    Kind.KERNEL_MARK,
    Kind.USER_MARK,
    Kind.CUT_COMMAND,
    Kind.VDSO_NAME,
    Kind.STUB_NAME,
    Kind.VDSO_CHAIN,
    Kind.WHOLE_CHAIN,
    Kind.LONE_ADDRESS,
    Kind.DROPPED_CHAIN,
    Kind.UNMAPPED,
    Kind.CONFIRMED_INLINES,
    Kind.COMMENT,
}


@dataclass
class Tally:
    """Counts frames or rows."""

    equal: int = 0
    unequal: Counter[Kind] = field(default_factory=Counter)
    examples: dict[Kind, tuple[str, str]] = field(default_factory=dict)  # perfwick's text and perf's
    faults: list[str] = field(default_factory=list)  # why the outputs do not agree; empty if they do

    @property
    def total(self) -> int:
        return self.equal + self.unequal.total()

    def add(self, kind: Kind, count: int, ours: str, theirs: str) -> None:
        self.unequal[kind] += count
        self.examples.setdefault(kind, (ours, theirs))
