"""Builds the programs, steps them, and reads the steps as blocks."""

import functools
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pt.code import DIRECT, LONERS, LONGEST, Block, Instruction, Kind, block_of, classify

HERE = Path(__file__).resolve().parent
STAND_IN = ".stepped"
BARE = "-O1 -static -nostdlib -fno-pie -no-pie -fno-stack-protector".split()
PROGRAMS = ("bare", "bare32", "static", "dynamic", "family")


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    path: str


class Stretch(NamedTuple):
    """What the kernel does for a task, and what the task then runs, up to its next system call."""

    is_exec: bool
    mappings: list[Mapping]  # the new ones
    children: list[tuple[bool, list["Stretch"]]]  # whether it is a thread, and its life
    blocks: list[Block]


Life = list[Stretch]


def stretches_of(life: Life) -> Iterator[Stretch]:
    """With those of all descendants."""
    for stretch in life:
        yield stretch
        for _, child in stretch.children:
            yield from stretches_of(child)


@functools.cache
def contents(path: str) -> bytes:
    return Path(path).read_bytes()


def bits_of(path: str) -> int:
    return 32 * contents(path)[4]


def instructions_at(addresses: set[int], mappings: list[Mapping]) -> dict[int, Instruction]:
    def code(address: int) -> bytes:
        (mapping,) = (mapping for mapping in mappings if mapping.start <= address < mapping.end)
        offset = address - mapping.start + mapping.offset
        return contents(mapping.path)[offset : offset + LONGEST]

    return dict(zip(addresses, classify([code(address) for address in addresses], bits_of(mappings[0].path))))


def cut_stretches(addresses: list[int], mappings: list[Mapping]) -> Iterator[list[Block]]:
    """Also checks each step against objdump's idea of the instruction before it."""
    instructions = instructions_at(set(addresses), mappings)
    blocks, pending = [], []
    for address, following in zip(addresses, [*addresses[1:], None]):
        kind, size, reach = instruction = instructions[address]
        if kind is Kind.PLAIN and following == address:  # a round of rep
            continue
        if kind in DIRECT:
            assert following == address + reach or kind is Kind.CONDITIONAL and following == address + size
        elif kind is Kind.PLAIN or kind in LONERS:
            assert following == address + size, f"{address:x} is followed by {following:x}"
        pending.append(address)
        if kind is not Kind.PLAIN or instructions[following].kind in LONERS:
            blocks.append(block_of(pending, instruction))
            pending = []
        if kind is Kind.FAR:
            yield blocks
            blocks = []
    assert not blocks and not pending


def read_life(lines: Iterator[str], mappings: list[Mapping]) -> Life:
    life, addresses, listed = [], [], []
    coming = Stretch(False, [], [], [])
    for line in lines:
        word, *rest = line.rstrip("\n").split(" ", 4)
        if word not in ("map", "exec", "thread", "fork", "exit"):
            if listed:
                listed = list(dict.fromkeys(listed))  # a 32-bit execve has the number of munmap
                coming.mappings.extend(mapping for mapping in listed if mapping not in mappings)
                mappings, listed = listed, []
            addresses.append(int(word, 16))
            continue
        if addresses:
            first, *others = cut_stretches(addresses, mappings)
            life += [coming._replace(blocks=first), *(Stretch(False, [], [], blocks) for blocks in others)]
            addresses, coming = [], Stretch(False, [], [], [])
        if word == "map":
            listed.append(Mapping(*(int(number, 16) for number in rest[:3]), rest[3].removesuffix(STAND_IN)))
        elif word == "exec":
            coming, mappings = coming._replace(is_exec=True), []
        elif word == "exit":
            return life
        else:
            coming.children.append((word == "thread", read_life(lines, mappings)))
    raise ValueError("the steps are cut short")


class Workshop:
    """A folder of programs and their steps. What is there already is used again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.lives: dict[str, Life] = {}

    def compile(self, name: str, source: str, *flags: str) -> Path:
        path = self.folder / name
        if not path.exists():
            subprocess.run(["cc", "-D_GNU_SOURCE", HERE / source, *flags, "-o", path], check=True)
        return path

    def libipt(self) -> Path:
        return self.compile("ipt", "ipt.c", "-O2", "-lipt")

    def command(self, name: str, size: int) -> list[str | Path]:
        match name:
            case "bare" | "bare32":
                flags = [*BARE, *(["-m32"] if name == "bare32" else ["-mno-red-zone"])]
                self.compile(name, "programs/bare.c", *flags)
                return [self.compile(name + STAND_IN, "programs/bare.c", *flags, "-DSTEPPED")]
            case "static":
                return [self.compile(name, "programs/words.c", "-O2", "-static"), str(size)]
            case "dynamic":
                return [self.compile(name, "programs/words.c", "-O2", "-fpie", "-pie"), str(size)]
            case "family":
                source = "programs/library.c"
                libraries = (self.compile(f"lib{n}.so", source, f"-O{n}", "-shared") for n in "02")
                program = self.compile(name, "programs/family.c", "-O2", "-fpie", "-pie", "-pthread")
                return [program, *libraries, *self.command("bare", size)]
        raise KeyError(name)

    def runs_32_bits(self) -> bool:
        try:
            return subprocess.run(self.command("bare32", 0), check=False).returncode == 0
        except (OSError, subprocess.CalledProcessError):
            return False

    def life(self, name: str, size: int = 3) -> Life:
        """`size` is the number of words for the programs that sort some."""
        path = self.folder / f"{name}-{size}.steps"
        if not path.exists():
            unfinished = path.with_suffix(".part")
            stepper = self.compile("step", "step.c", "-O2")
            subprocess.run([stepper, unfinished, *self.command(name, size)], check=True)
            unfinished.rename(path)
        if path.name not in self.lives:
            with path.open() as lines:
                self.lives[path.name] = read_life(lines, [])
        return self.lives[path.name]
