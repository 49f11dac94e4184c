"""Does what a CPU's trace unit does, and notes which instructions a decoder can know of."""

import collections
import random
import struct
from typing import NamedTuple

from pt.code import Block, Kind
from pt.kernel import TEXT
from pt.packets import FUP, OVF, PSB, PSBEND, TIP, TIP_PGD, TIP_PGE, Stream, little
from pt.settings import BASE_RATIO, BROADWELL, Settings

EVERYWHERE = range(1 << 64)
CFE_INTERRUPT, CFE_IRET, PAGE_FAULT = 1, 2, 14
BASIC, REGISTERS, MEMORY, BRANCHES, XMM = 4, 1, 5, 8, 16


class Place(NamedTuple):
    """Between two packets."""

    time: int
    offset: int
    runs: int  # how many entries the truth has by then


class Tracer(Stream):
    def __init__(self, settings: Settings, dice: random.Random, cpu: int, tid: int) -> None:
        super().__init__(settings, dice)
        self.cpu, self.tid = cpu, tid  # whose buffer this is; one of them is -1
        self.running = 0
        self.window = EVERYWHERE  # of the address filter
        self.is_on = self.in_transaction = False
        self.is_placed = False  # the packets so far take a decoder right up to the next instruction
        self.returns: collections.deque[int] = collections.deque(maxlen=64)
        self.mode = self.told_mode = 0
        self.next_psb = self.next_place = self.overflows = 0
        self.truth: list[tuple[int, tuple[int, ...]]] = []  # a thread and addresses
        self.samples: list[tuple[int, int, int, int]] = []  # of PEBS: thread, address, AX, half of XMM0
        self.places: list[Place] = []
        self.psbs: list[Place] = []
        self.rests: list[Place] = []  # where tracing is off

    def place(self) -> Place:
        return Place(self.now, len(self.data), len(self.truth))

    def covers(self, address: int) -> bool:
        return not self.is_muted and (self.settings.kernel if address >= TEXT else address in self.window)

    def set_mode(self, bits: int, interrupts: bool) -> None:
        self.mode = (1 if bits == 64 else 2) | (interrupts and self.settings.event_trace) << 2

    def tell_mode(self) -> None:
        if self.mode != self.told_mode:
            self.put(bytes([0x99, self.mode]))
            self.told_mode = self.mode

    def psb(self, address: int | None) -> None:
        self.flush()
        self.psbs.append(self.place())
        self.put(PSB)
        self.last_ip = self.told_mode = 0
        self.returns.clear()
        self.stamp()
        self.put(self.cbr())
        if address is not None:
            self.put(bytes([0x99, 0x20 | self.in_transaction]))
            self.tell_mode()
            self.fup(address)
        self.put(PSBEND)
        self.next_psb = len(self.data) + self.settings.psb_bytes

    def start(self, time: int) -> None:
        """Tracing is enabled, after a time in which not even the clocks were traced."""
        self.set_clock(time)
        self.is_muted, self.cycles = False, 0
        self.psb(None)

    def stop(self, address: int) -> None:
        if self.is_on:
            self.begin()
            self.fup(address)
            self.put(self.ip(TIP_PGD, None))

    def make_time_known(self) -> None:
        """Puts all that follows after the present, also for a decoder."""
        self.flush()
        self.wait(40)
        if self.next_mtc - self.now < 1000:
            self.wait(self.next_mtc - self.now)
        else:
            self.stamp()

    def arrive(self, address: int) -> None:
        """Control goes there in a way that the code does not tell, or tracing begins or ends by it."""
        is_covered = self.covers(address)
        if is_covered:
            if not self.is_on and len(self.data) >= self.next_psb:
                self.psb(address if self.settings.model == BROADWELL else None)
                if self.settings.model == BROADWELL:  # libipt does not take the stray FUP for the last IP
                    self.last_ip = None
            self.begin()
            self.tell_mode()
            self.put(self.ip(TIP if self.is_on else TIP_PGE, address))
        elif self.is_on:
            self.begin()
            self.put(self.ip(TIP_PGD, None if address >= TEXT else address))
            self.rests.append(self.place())
            if address < TEXT:  # decoders differ on calls and returns that leave a filter's range
                self.returns.clear()
        self.is_on, self.is_placed = is_covered, True

    def execute(self, block: Block) -> None:
        if self.is_on:
            if len(self.data) >= self.next_place:
                self.places.append(self.place())
                self.next_place = len(self.data) + 40
            if len(self.data) >= self.next_psb:
                if count := self.dice.randrange(len(block.addresses)):
                    head, block = block.split(count)
                    self.truth.append((self.running, head.addresses))
                self.psb(block.addresses[0])
            self.truth.append((self.running, block.addresses))
        cycles = len(block.addresses) * self.settings.cycles_per_instruction
        self.wait(int(cycles * BASE_RATIO / self.ratio) + 1)

    def run(self, block: Block, following: int) -> None:
        self.execute(block)
        if self.is_on and self.covers(following):
            self.follow(block, following)
        else:
            self.arrive(following)

    def follow(self, block: Block, following: int) -> None:
        kind, self.is_placed = block.kind, True
        if kind is Kind.CONDITIONAL:
            self.bit(following != block.end)
        elif kind is Kind.RETURN:
            if self.returns and self.returns.pop() == following and self.settings.compresses_returns:
                self.bit(True)
            else:  # never deferred, since the next bit would be taken for this return's
                self.arrive(following)
                if not self.settings.trusts_stack:
                    self.returns.clear()
        elif kind is Kind.INDIRECT_JUMP or kind is Kind.INDIRECT_CALL:
            if kind is Kind.INDIRECT_CALL:
                self.returns.append(block.end)
            self.near_tip(following)
        else:
            self.is_placed = False
            if kind is Kind.CALL and following != block.end:
                self.returns.append(block.end)
            elif kind is not Kind.JUMP and kind is not Kind.PLAIN:
                self.note_instruction(kind, block.addresses[0])

    def note_instruction(self, kind: Kind, address: int) -> None:
        if kind is Kind.PTWRITE and self.settings.ptwrite:
            is_wide, has_fup = self.dice.getrandbits(1), self.settings.ptwrite == "fup"
            self.begin(bytes([0x02, has_fup << 7 | is_wide << 5 | 0x12]) + self.dice.randbytes(4 << is_wide))
            if has_fup:
                self.fup(address)
        elif kind in (Kind.XBEGIN, Kind.XEND):
            self.in_transaction = kind is Kind.XBEGIN
            self.begin(bytes([0x99, 0x20 | self.in_transaction]))
            self.fup(address)
        elif kind in (Kind.CLI, Kind.STI) and self.settings.event_trace:
            self.set_mode(64, kind is Kind.STI)
            self.begin()
            self.tell_mode()
            self.fup(address)

    def abort(self, address: int, handler: int) -> None:
        if self.is_on:
            self.begin(b"\x99\x22")
            self.fup(address)
        self.in_transaction = False
        self.arrive(handler)

    def interrupt(self, address: int, handler: int) -> None:
        if self.is_on:
            self.begin()
            if self.settings.event_trace:
                vector = self.dice.choice((PAGE_FAULT, 236))
                if vector == PAGE_FAULT:
                    self.put(b"\x02\x53\x00" + self.dice.randbytes(8))
                self.put(bytes([0x02, 0x13, CFE_INTERRUPT, vector]))
            self.fup(address)
        self.set_mode(64, False)
        self.arrive(handler)

    def note_iret(self, address: int) -> None:
        if self.is_on and self.settings.event_trace:
            self.begin(bytes([0x02, 0x13, 0x80 | CFE_IRET, 0]))
            self.fup(address)

    def overflow(self, ticks: int, resumption: int) -> None:
        """Packets are lost for so long. Nothing may be compressed against them."""
        self.flush()
        self.is_muted = True
        self.wait(ticks)
        self.is_muted, self.last_ip = False, None
        self.returns.clear()
        self.overflows += 1
        self.begin(OVF)
        self.is_on = self.covers(resumption)
        if self.is_on:
            self.fup(resumption)

    def change_frequency(self) -> None:
        self.begin()
        self.ratio = self.dice.choice((8, 20, 27, 36))
        self.put(self.cbr())

    def sleep(self, address: int) -> None:
        state = self.dice.randrange(1, 7)
        self.begin()
        if self.is_on:
            self.put(b"\x02\xc2" + struct.pack("<II", state << 4, 1))
        self.put(bytes([0x02, 0x22, self.dice.choice((0, 0x80)), state << 4]))
        self.put(b"\x02\xe2" + self.ip(FUP, address) if self.is_on else b"\x02\x62")
        self.set_clock(self.now + self.dice.randrange(5000))
        self.stamp()
        self.put(self.cbr())
        self.put(bytes([0x02, 0xA2, state << 4 | state, self.dice.choice((1, 4, 8)), 0, 0, 0]))

    def pebs(self, address: int, counters: int) -> None:
        def values(count: int, bits: int = 64) -> list[int]:
            return [self.dice.getrandbits(bits) for _ in range(count)]

        is_narrow = self.mode & 3 == 2
        groups = {
            REGISTERS: [0x246, address, *values(8 if is_narrow else 16)],
            MEMORY: [*values(1, 47), *values(1, 4), *values(1, self.dice.choice((10, 48))), *values(1, 8)],
            BRANCHES: [n for _ in range(self.dice.randint(1, 8)) for n in (address - 9, address, *values(1))],
            XMM: values(32),
        }
        chosen = {kind: items for kind, items in groups.items() if self.dice.random() < 0.6}
        if not self.is_muted:
            registers, xmm = chosen.get(REGISTERS, [0] * 3), chosen.get(XMM, [0])
            sample = (self.running, address, registers[2] % 2 ** (32 if is_narrow else 64), xmm[0])
            self.samples += [sample] * counters.bit_count()
        self.begin()
        for kind, items in {BASIC: [address, counters, self.now], **chosen}.items():
            size = 4 if is_narrow and kind == REGISTERS else 8
            self.put(bytes([0x02, 0x63, (size == 4) << 7 | kind]))
            for number, item in enumerate(items):
                self.put(bytes([number << 3 | 4]) + little(item, size))
        has_fup = self.is_on and self.dice.random() < 0.7
        self.put(b"\x02\xb3" + self.ip(FUP, address) if has_fup else b"\x02\x33")
