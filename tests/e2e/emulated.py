"""Steps a 32-bit program under qemu, and keeps each instruction's registers, stack and true callers."""

import socket
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import Case, tool, wait_until
from readelf import describe

SIGTRAP = 5  # as gdb numbers it
SIGUSR1 = 10  # as Linux does
ARM_SP, ARM_LR, ARM_PC = 13, 14, 15
X86_SP, X86_PC = 4, 8


class Moment(NamedTuple):
    registers: tuple[int, ...]  # by their DWARF numbers
    stack: bytes
    truth: list[int]  # the instruction's address, and then where each caller goes on, up to main's


class Debugger:
    """Speaks gdb's remote protocol."""

    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        wait_until(lambda: not self.socket.connect_ex(str(path)), "qemu listens")

    def ask(self, command: str) -> str:
        self.socket.sendall(f"${command}#{sum(command.encode()) % 256:02x}".encode())
        answer = b""
        while answer[-3:-2] != b"#":
            piece = self.socket.recv(65536)
            assert piece, "qemu has ended"
            answer += piece
        self.socket.sendall(b"+")
        return answer[answer.index(b"$") + 1 : -3].decode()

    def registers(self) -> tuple[int, ...]:
        return struct.unpack_from("<16I", bytes.fromhex(self.ask("g")[:128]))

    def read(self, start: int, end: int) -> bytes:
        pieces = (self.ask(f"m{at:x},{min(end - at, 2048):x}") for at in range(start, end, 2048))
        return bytes.fromhex("".join(pieces))


def moments_of(debugger: Debugger, main: int, is_arm: bool) -> Iterator[Moment]:
    sp_at, pc_at = (ARM_SP, ARM_PC) if is_arm else (X86_SP, X86_PC)
    top = debugger.registers()[sp_at]
    for command in (f"Z0,{main:x},2", "c", f"z0,{main:x},2"):
        debugger.ask(command)
    callers: list[int] = []
    pc, trampoline, signal_number = 0, 0, SIGTRAP
    while True:
        registers = debugger.registers()
        stack, before, pc = debugger.read(registers[sp_at], top), pc, registers[pc_at]
        link = registers[ARM_LR] & ~1 if is_arm else int.from_bytes(stack[:4], "little")
        if callers and pc == callers[-1] and before != pc:
            callers.pop()
        elif trampoline and trampoline not in callers and abs(pc - trampoline) > 16:
            return
        elif signal_number != SIGTRAP:
            # The handler's first instruction has run. On x86 its argument follows its return address.
            words = struct.unpack_from("<32I", stack)
            trampoline = link if is_arm else words[words.index(SIGUSR1, 1) - 1]
            callers += [before, trampoline]
        elif not callers or (0 < link - before <= (4 if is_arm else 7) and link not in (pc, callers[-1])):
            callers.append(link)
        yield Moment(registers, stack, [pc, *reversed(callers)])
        # qemu stops once more, without a step, to tell of a signal.
        if (signal_number := int(debugger.ask("s")[1:3], 16)) != SIGTRAP:
            pc = debugger.registers()[pc_at]
            debugger.ask(f"vCont;S{signal_number:02x}")


def step_through(case: Case, program: Path, is_arm: bool) -> list[Moment]:
    """The program must be static. Gives each instruction from main's first until a signal is handled."""
    path = case.folder / "debugger"
    qemu = case.start(tool("qemu-arm" if is_arm else "qemu-i386"), "-g", path, program)
    binary, debugger = describe(program), Debugger(path)
    with debugger.socket:
        moments = list(moments_of(debugger, binary.address_of(binary.functions["main"].start) & ~1, is_arm))
    qemu.close()
    path.unlink(missing_ok=True)
    return moments
