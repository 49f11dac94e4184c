"""Recordings that hold whatever Intel PT bytes a test gives them, with no code behind those."""

from perfdata import AUXTRACE, IN_USER, SAMPLE, Event, Field
from perfdata_writer import Form, Writer, padded

AUXTRACE_INFO = 70
PMU_TYPE = 8
WITH_TSC, WITH_MTC, MTC_PERIOD = 1 << 10, 1 << 9, 14
TICKS_PER_CRYSTAL = 80
FIELDS = Field.IP | Field.TID | Field.TIME | Field.CPU | Field.IDENTIFIER
PSB, PSBEND = b"\x02\x82" * 8, b"\x02\x23"


class TraceWriter(Writer):
    """A nanosecond is a tick of the time-stamp counter."""

    def __init__(
        self, form: Form = Form(), config: int = WITH_TSC | WITH_MTC | 3 << MTC_PERIOD, fields: Field = FIELDS
    ) -> None:
        super().__init__(form, Event(fields, config=config))

    def attr(self, event: Event) -> bytes:
        return self.pack("I", PMU_TYPE) + super().attr(event)[4:]

    def settings(self, filters: bytes = b"", is_snapshot: bool = False, words: int | None = None) -> None:
        """Old recordings have fewer `words`."""
        clock, masks = (0, 1, 0, 1), (WITH_MTC, 15 << MTC_PERIOD, TICKS_PER_CRYSTAL, 1, 2)
        body = self.words(PMU_TYPE, *clock, WITH_TSC, 1 << 11, 0, is_snapshot, 1, *masks, 20, len(filters))
        body += (padded(filters + b"\0") if filters else b"") + self.words(1)
        body = body[: 8 * words] if words else body
        self.records.append(self.framed(AUXTRACE_INFO, 0, self.pack("II", 1, 0) + body))

    def piece(self, data: bytes, cpu: int = 0, reference: int = 0, offset: int = 0) -> None:
        place = self.words(len(padded(data)), offset, reference) + self.pack("IiiI", cpu, -1, cpu, 0)
        self.records.append(self.framed(AUXTRACE, 0, place) + padded(data))

    def sampled_trace(self, time: int, data: bytes) -> None:
        """The fields must have AUX."""
        head = self.words(11, 0x1000) + self.pack("IIQII", 7, 7, time, 0, 0)
        self.records.append(self.framed(SAMPLE, IN_USER, head + self.words(len(padded(data))) + padded(data)))
