#!/usr/bin/env python3
"""Makes a recording of a stepped program in FOLDER, which also keeps the programs and their steps."""

import argparse
import ast
import json
import shutil
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:1] = [str(TESTS), str(TESTS / "e2e")]
sys.dont_write_bytecode = True

from pt import laps
from pt.kernel import Kernel
from pt.machine import Machine
from pt.recording import Recording
from pt.settings import Settings, draw
from pt.steps import PROGRAMS, Workshop


def make_seeded(workshop: Workshop, arguments: argparse.Namespace) -> None:
    """Writes PROGRAM-SEED.data, and PROGRAM-SEED.truth with a buffer, thread and address on each line."""
    pairs = (word.split("=") for word in arguments.settings)
    settings = draw(arguments.seed, **{name: ast.literal_eval(value) for name, value in pairs})
    recording = Recording(Machine(settings, workshop.life(arguments.program), Kernel(workshop)))
    path = workshop.folder / f"{arguments.program}-{arguments.seed}.data"
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)
    recording.write(path)
    rows = (f"{owner} {tid} {ip:x}\n" for owner, truth in recording.truth().items() for tid, ip in truth)
    path.with_suffix(".truth").write_text("".join(rows))
    print(path, settings)


def make_long(workshop: Workshop, arguments: argparse.Namespace) -> None:
    """Writes long.data, and long.json with each buffer's number of instructions and arguments for ipt.c."""
    life = workshop.life("dynamic", min(100, 1 + arguments.instructions // 10**6))
    machine = Machine(Settings(copies=2), life, Kernel(workshop))
    counts = [sum(len(addresses) for _, addresses in tracer.truth) for tracer in machine.tracers]
    count = -(-arguments.instructions // sum(counts))
    laps.repeat(machine, count)
    laps.end_in_mismatch(machine, life)
    recording = Recording(machine)
    recording.write(workshop.folder / "long.data")
    buffers = []
    for tracer, in_lap in zip(machine.tracers, counts):
        words = recording.libipt_arguments(tracer, workshop.folder / f"long-{tracer.cpu}.pt")
        buffers.append({"instructions": count * in_lap, "libipt": [str(workshop.libipt()), "count", *words]})
    (workshop.folder / "long.json").write_text(json.dumps(buffers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    kinds = parser.add_subparsers(required=True)
    seeded = kinds.add_parser("seeded", help=make_seeded.__doc__)
    seeded.add_argument("program", choices=PROGRAMS)
    seeded.add_argument("seed", type=int)
    seeded.add_argument("settings", nargs="*", metavar="NAME=VALUE", help="settings that are not to be drawn")
    seeded.set_defaults(make=make_seeded)
    long = kinds.add_parser("long", help=make_long.__doc__)
    long.add_argument("instructions", type=int, help="the least number")
    long.set_defaults(make=make_long)
    arguments = parser.parse_args()
    arguments.make(Workshop(arguments.folder), arguments)


if __name__ == "__main__":
    main()
