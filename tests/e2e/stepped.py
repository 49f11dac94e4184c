"""Tests on recordings that tests/pt makes of stepped programs."""

import collections
import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import Case, common_folder, tool
from programs import need_x86
from pt.kernel import Kernel
from pt.machine import Machine
from pt.recording import Recording
from pt.settings import Settings, draw
from pt.steps import Workshop

OVERFLOW, LOST = 7, 8
Instructions = dict[int, list[tuple[int, int]]]  # as Recording.truth has them


@functools.cache
def workshop() -> Workshop:
    need_x86()
    tool("objdump")
    return Workshop(common_folder() / "stepped")


@functools.cache
def kernel() -> Kernel:
    return Kernel(workshop())


def listing_words(settings: Settings) -> list[str]:
    return ["script", "--itrace=i1ie", "-F", "tid,event,ip" + ",cpu" * bool(settings.switches)]


def read_listing(text: str) -> tuple[Instructions, collections.Counter[int]]:
    """Also counts the errors by their codes."""
    instructions, errors = collections.defaultdict(list), collections.Counter()
    for line in text.splitlines():
        words = line.split()
        if words[0] == "instruction":
            errors[int(words[words.index("code") + 1].rstrip(":"))] += 1
        elif words[-2].startswith("instructions"):
            owner = int(words[-3].strip("[]"))
            instructions[owner].append((int(words[0]), int(words[-1], 16)))
    return dict(instructions), errors


class SteppedCase(Case):
    def setUp(self) -> None:
        need_x86()
        super().setUp()

    def record(self, program: str, settings: Settings) -> tuple[Recording, Path]:
        recording = Recording(Machine(settings, workshop().life(program), kernel()))
        path = self.folder / f"{program}-{len(self.files())}.data"
        recording.write(path)
        return recording, path

    @contextmanager
    def seeded(self, program: str, seed: int, **fixed: object) -> Iterator[None]:
        """A failure within says how to make its recording again."""
        words = " ".join(f'"{name}={value!r}"' for name, value in fixed.items())
        with self.subTest(f"tests/pt/make.py FOLDER seeded {program} {seed} {words}\n{draw(seed, **fixed)}"):
            yield

    def assert_same(self, found: Sequence[object], expected: Sequence[object], what: str) -> None:
        """unittest would need minutes to describe how lists this long differ."""
        if found != expected:
            pairs = enumerate(zip(found, expected))
            index = next((n for n, (a, b) in pairs if a != b), min(len(found), len(expected)))
            around = slice(max(0, index - 1), index + 2)
            self.fail(
                f"{what}: {len(found)} found and {len(expected)} expected, of which number {index} differs:\n"
                f"{found[around]}\n{expected[around]}"
            )

    def assert_instructions(self, found: Instructions, expected: Instructions, who: str) -> None:
        for owner in sorted(found.keys() | expected.keys()):
            self.assert_same(found.get(owner, []), expected.get(owner, []), f"{who}, buffer {owner}")
