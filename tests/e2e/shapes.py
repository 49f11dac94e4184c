"""Recordings that are large in one dimension each. Every one has `size` samples."""

from collections.abc import Callable

import perfdata
from perfdata import Entry, Event, Field
from perfdata_writer import Form, Writer, padded

FIELDS = Field.IDENTIFIER | Field.TID | Field.TIME | Field.CPU | Field.PERIOD | perfdata.ADDRESS_FIELDS
EVENT = Event(FIELDS)
BASE, PAGE = 0x7F00_0000_0000, 4096
FORK, KSYMBOL, BUILD_ID = 7, 17, 67
GROUP_DESC = 17

SHAPES: dict[str, Callable[[int], Writer]] = {}


def shape(make: Callable[[int], Writer]) -> Callable[[int], Writer]:
    SHAPES[make.__name__] = make
    return make


def begin(*events: Event, is_pipe: bool = False) -> Writer:
    out = Writer(Form(is_pipe=is_pipe), *(events or [EVENT]))
    out.name(7, "task")
    out.map(7, BASE, PAGE, "/absent/program", b"\1" * 20)
    return out


def sample(out: Writer, number: int, address: int = BASE, tid: int = 7, **where: int) -> None:
    out.sample(tid, 1000 + number, Entry(address), [perfdata.USER, Entry(address)], **where)


def fork(out: Writer, child: int, parent: int, number: int) -> None:
    out.add(FORK, 0, out.pack("4IQ", child, parent, child, parent, 0), child, 1000 + number)


def many_events(size: int, is_pipe: bool) -> Writer:
    out = begin(*(Event(FIELDS, ids=(11 + number,)) for number in range(size)), is_pipe=is_pipe)
    for number in range(size):
        sample(out, number, event=number)
    return out


@shape
def events(size: int) -> Writer:
    return many_events(size, False)


@shape
def events_in_a_pipe(size: int) -> Writer:
    return many_events(size, True)


@shape
def groups(size: int) -> Writer:
    out = many_events(size, False)
    pairs = (out.counted(b"{anon_group}") + out.pack("II", first, 2) for first in range(0, size - 1, 2))
    out.features[GROUP_DESC] = out.pack("I", size // 2) + b"".join(pairs)
    return out


@shape
def ids_and_cpus(size: int) -> Writer:
    out = begin(Event(FIELDS, ids=tuple(range(100, 100 + size))), EVENT)
    for number in range(size):
        sample(out, number, cpu=2**31 - 1 - number * 1000)
    return out


@shape
def chain_of_forks(size: int) -> Writer:
    out = begin()
    for number in range(size):
        fork(out, 8 + number, 7 + number, number)
        sample(out, number, tid=8 + number)
    return out


@shape
def names_of_threads(size: int) -> Writer:
    out = begin()
    for number in range(size):
        out.name(8 + number, f"task{number}")
        sample(out, number, tid=8 + number)
    return out


@shape
def descending_mappings(size: int) -> Writer:
    out = begin()
    for number in range(size):
        out.map(7, BASE - (number + 1) * PAGE, PAGE, "/absent/library", b"\2" * 20)
        sample(out, number, BASE - (number + 1) * PAGE)
    return out


@shape
def forks_of_a_large_space(size: int) -> Writer:
    out = begin()
    for number in range(size):
        out.map(7, BASE + (number + 1) * PAGE, PAGE, "/absent/library", b"\2" * 20)
    for number in range(size):
        fork(out, 8 + number, 7, number)
        out.map(8 + number, BASE, PAGE, "/absent/library", b"\2" * 20, time=1000 + number)
        sample(out, number, tid=8 + number)
    return out


@shape
def modules_identified_late(size: int) -> Writer:
    out = begin(is_pipe=True)
    for number in range(size):
        path = f"/absent/library{number}"
        out.map(7, BASE + (number + 1) * PAGE, PAGE, path)
        body = out.pack("i", -1) + out.words(number + 1).ljust(24, b"\0") + padded(path.encode() + b"\0")
        out.records.append(out.framed(BUILD_ID, perfdata.IN_USER, body + bytes(4)))
    for number in range(size):
        sample(out, number, BASE + (number + 1) * PAGE)
    return out


@shape
def kernel_symbols(size: int) -> Writer:
    out = begin()
    out.map_kernel()
    for number in range(size):
        address = 0xFFFF_FFFF_F000_0000 - 64 * number
        out.add(KSYMBOL, 0, out.pack("QIHH", address, 64, 1, 0) + padded(b"bpf_prog_%d\0" % number), 7, 0)
        out.sample(7, 1000 + number, Entry(address), [perfdata.KERNEL, Entry(address)])
    return out


@shape
def callers_of_one_function(size: int) -> Writer:
    out = begin()
    for number in range(size):
        out.sample(7, 1000 + number, Entry(BASE), [perfdata.USER, Entry(BASE), Entry(0x1000 + number)])
    return out


@shape
def time_running_backward(size: int) -> Writer:
    """It has no rounds either."""
    out = begin()
    for number in reversed(range(size)):
        sample(out, number)
    return out


@shape
def short_rounds(size: int) -> Writer:
    out = begin()
    for number in range(size):
        sample(out, number)
        out.end_round()
    return out


def deep_chains(depth: int) -> Writer:
    """Two samples, whose chains share their outer half."""
    out = begin()
    for number, turn in enumerate((0, depth // 2)):
        chain = [Entry(0x1000 + level + (level < turn) * depth) for level in range(depth)]
        out.sample(7, 1000 + number, chain[0], [perfdata.USER, *chain])
    return out
