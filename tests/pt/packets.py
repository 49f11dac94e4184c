"""Writes packets, and keeps the state that their encoding depends on: the last IP, waiting bits, clocks."""

import random
import struct

from pt.settings import BASE_RATIO, Settings

PSB, PSBEND, OVF = b"\x02\x82" * 8, b"\x02\x23", b"\x02\xf3"
TIP, TIP_PGE, TIP_PGD, FUP = 0x0D, 0x11, 0x01, 0x1D
# The code in a header's top bits, and how many bytes of the address follow.
IP_FORMS = {1: 2, 2: 4, 3: 6, 4: 6, 6: 8}


def little(value: int, size: int) -> bytes:
    return (value % (1 << 8 * size)).to_bytes(size, "little")


def cyc(count: int) -> bytes:
    data, count = [(count & 31) << 3 | (count > 31) << 2 | 3], count >> 5
    while count:
        data.append((count & 127) << 1 | (count > 127))
        count >>= 7
    return bytes(data)


class Stream:
    def __init__(self, settings: Settings, dice: random.Random) -> None:
        self.settings, self.dice = settings, dice
        self.data = bytearray()
        self.is_muted = False  # time passes, but nothing is written
        self.last_ip: int | None = 0
        self.bits = 1  # the branches that wait for a TNT, below its stop bit
        self.deferred: list[int] = []
        self.now = self.next_mtc = 0  # TSC values
        self.ratio = BASE_RATIO
        self.cycles = 0.0  # since the last CYC
        self.stamps: list[tuple[int, int]] = []  # the offset and time of each TSC packet

    def put(self, packet: bytes) -> None:
        if not self.is_muted:
            self.data += packet
            if self.settings.pads and self.dice.random() < 0.1:
                self.data += bytes(self.dice.randrange(1, 9))

    def put_cycles(self, is_due: bool = False) -> None:
        threshold = self.settings.cyc_threshold
        if threshold is not None and (is_due or self.cycles >= (1 << threshold) // 2):
            self.put(cyc(int(self.cycles)))
            self.cycles %= 1

    def begin(self, packet: bytes = b"") -> None:
        """Writes a packet that comes after all earlier branches, and may have a CYC before it."""
        self.flush()
        self.put_cycles()
        self.put(packet)

    def ip(self, header: int, address: int | None) -> bytes:
        if address is None:
            return bytes([header])
        same = 8 if self.last_ip is None else ((address ^ self.last_ip).bit_length() + 7) // 8
        forms = [code for code, size in IP_FORMS.items() if code == 3 or size >= same]
        code = self.dice.choice(forms) if self.settings.loose_ips else forms[0]
        self.last_ip = address
        return bytes([code << 5 | header]) + little(address, IP_FORMS[code])

    def fup(self, address: int) -> None:
        self.put(self.ip(FUP, address))

    def bit(self, is_taken: bool) -> None:
        self.bits = self.bits << 1 | is_taken
        if self.bits >> (47 if self.settings.long_tnt else 6):
            self.flush()

    def near_tip(self, address: int) -> None:
        if self.settings.defers_tips and self.bits > 1 and len(self.deferred) < 4:
            self.deferred.append(address)
        else:
            self.begin()
            self.put(self.ip(TIP, address))

    def flush(self) -> None:
        if self.bits > 1:
            self.put_cycles()
            self.put(bytes([self.bits << 1]) if self.bits < 128 else b"\x02\xa3" + little(self.bits, 6))
            for address in self.deferred:
                self.put(self.ip(TIP, address))
            self.bits, self.deferred = 1, []

    def crystal_at(self, time: int) -> int:
        return time * self.settings.crystal[1] // self.settings.crystal[0]

    def time_at(self, crystal: int) -> int:
        return -(-crystal * self.settings.crystal[0] // self.settings.crystal[1])

    def set_clock(self, time: int) -> None:
        self.now, period = time, self.settings.mtc_period
        if period is None:
            self.next_mtc = 1 << 64
        else:
            self.next_mtc = self.time_at(((self.crystal_at(time) >> period) + 1) << period)

    def wait(self, ticks: int) -> None:
        end = self.now + ticks
        while self.next_mtc <= end:
            if self.settings.mtc_flushes or self.settings.cyc_threshold is not None:
                self.flush()
            self.cycles += (self.next_mtc - self.now) * self.ratio / BASE_RATIO
            self.set_clock(self.next_mtc)
            self.put_cycles()
            self.put(bytes([0x59, self.crystal_at(self.now) >> self.settings.mtc_period & 0xFF]))
        self.cycles += (end - self.now) * self.ratio / BASE_RATIO
        self.now = end

    def stamp_of(self, time: int) -> bytes:
        crystal = self.crystal_at(time)
        tma = b"\x02\x73" + struct.pack("<HxH", crystal & 0xFFFF, time - self.time_at(crystal))
        return b"\x19" + little(time, 7) + (b"" if self.settings.mtc_period is None else tma)

    def stamp(self) -> None:
        if self.settings.tsc and not self.is_muted:
            self.flush()
            self.put_cycles(is_due=True)
            self.stamps.append((len(self.data), self.now))
            self.put(self.stamp_of(self.now))

    def cbr(self) -> bytes:
        return bytes([0x02, 0x03, self.ratio, 0])
