"""Writes recordings of made-up tracepoints, in either byte order and word size."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

COMMON_FIELDS = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
# IDENTIFIER, IP, TID, TIME, CPU and RAW
SAMPLE_TYPE = 1 << 16 | 1 | 2 | 4 | 1 << 7 | 1 << 10
ATTR_SIZE, HEADER_SIZE = 128, 104


class Field(NamedTuple):
    declaration: str
    code: str  # the struct module's


def format_file(number: int, fields: Sequence[Field], print_format: str) -> str:
    """The fields follow each other from offset 8 on."""
    text, offset = f"name: event{number}\nID: {number}\nformat:\n{COMMON_FIELDS}", 8
    for declaration, code in fields:
        size, is_signed = struct.calcsize(f"<{code}"), code[-1] in "bhiq"
        text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{is_signed:d};\n"
        offset += size
    return f"{text}\nprint fmt: {print_format}\n"


class Kernel(NamedTuple):
    order: str = "<"
    long_size: int = 8

    def pack(self, codes: str, *values: object) -> bytes:
        return struct.pack(self.order + codes, *values)

    def file(self, text: str, size_code: str = "Q") -> bytes:
        return self.pack(size_code, len(text.encode())) + text.encode()

    def tracing_data(self, formats: Sequence[str], strings: str = "") -> bytes:
        page = (
            "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
            f"\tfield: local_t commit;\toffset:8;\tsize:{self.long_size};\tsigned:1;\n"
            "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n"
        )
        # The recorder is a 32-bit program, whatever the kernel.
        data = b"\x17\x08\x44tracing0.6\0" + self.pack("?BI", self.order == ">", 4, 4096)
        data += b"header_page\0" + self.file(page) + b"header_event\0" + self.file("")
        data += self.pack("II", 0, 1) + b"test\0" + self.pack("I", len(formats))
        data += b"".join(map(self.file, formats))
        return data + self.file("", "I") + self.file(strings, "I") + self.file("")

    def sample(self, time: int, number: int, fields: bytes) -> bytes:
        raw = self.pack("H6x", number) + fields
        raw += bytes(-(len(raw) + 4) % 8)
        body = self.pack("QQIIQI4xI", number, 0, 1, 1, time, 0, len(raw)) + raw
        return self.pack("IHH", 9, 1, 8 + len(body)) + body

    def recording(self, samples: Sequence[tuple[int, bytes]], tracing_data: bytes | None) -> bytes:
        """A sample is a tracepoint's number, and its raw data from offset 8 on."""
        numbers = sorted({number for number, _ in samples})
        ids = self.pack(f"{len(numbers)}Q", *numbers)
        attrs = b"".join(
            self.pack("IIQQQ96xQQ", 2, ATTR_SIZE, number, 1, SAMPLE_TYPE, HEADER_SIZE + 8 * i, 8)
            for i, number in enumerate(numbers)
        )
        data = b"".join(self.sample(1000 * (i + 1), *sample) for i, sample in enumerate(samples))
        attrs_at = HEADER_SIZE + len(ids)
        data_at = attrs_at + len(attrs)
        sections = (attrs_at, len(attrs), data_at, len(data), 0, 0)
        features = 0 if tracing_data is None else 2
        header = self.pack("10Q24x", 0x32454C4946524550, HEADER_SIZE, ATTR_SIZE + 16, *sections, features)
        if tracing_data is None:
            return header + ids + attrs + data
        table = self.pack("QQ", data_at + len(data) + 16, len(tracing_data))
        return header + ids + attrs + data + table + tracing_data
