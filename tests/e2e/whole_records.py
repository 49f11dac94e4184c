"""Finds the whole records in any part of a recording, with libzstd and nothing of perfwick's."""

import ctypes
import struct
from collections import Counter
from typing import NamedTuple

SAMPLE, TRACING_DATA, AUXTRACE, COMPRESSED, COMPRESSED2 = 9, 66, 71, 81, 83


class Buffer(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_void_p), ("size", ctypes.c_size_t), ("used", ctypes.c_size_t))


def inflate(stream: bytes) -> bytes:
    """All that can be had of a stream that need not end."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_createDStream.restype = ctypes.c_void_p
    context = ctypes.c_void_p(zstd.ZSTD_createDStream())
    source, room = ctypes.create_string_buffer(stream), ctypes.create_string_buffer(1 << 20)
    given, inflated = Buffer(ctypes.addressof(source), len(stream)), b""
    while True:
        taken, before = Buffer(ctypes.addressof(room), len(room)), given.used
        zstd.ZSTD_decompressStream(context, ctypes.byref(taken), ctypes.byref(given))
        inflated += ctypes.string_at(room, taken.used)
        if not taken.used and given.used == before:
            zstd.ZSTD_freeDStream(context)
            return inflated


class Span(NamedTuple):
    kind: int
    start: int
    end: int


class Layout:
    """Is made from a whole recording, or from one that states no size."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.order = "<" if data.startswith(b"PERFILE2") else ">"
        self.is_pipe = struct.unpack_from(self.order + "Q", data, 8) == (16,)
        self.start, size = (16, 0) if self.is_pipe else struct.unpack_from(self.order + "QQ", data, 40)
        self.end = self.start + size if size else len(data)
        self.spans = self.walk(data[: self.end], self.start)

    def walk(self, data: bytes, at: int) -> list[Span]:
        spans = []
        while at + 8 <= len(data):
            kind, _, size = struct.unpack_from(self.order + "IHH", data, at)
            assert size >= 8 and kind != AUXTRACE
            if kind == TRACING_DATA:
                size += struct.unpack_from(self.order + "I", data, at + 8)[0]
            spans.append(Span(kind, at, at + size))
            at += size
        return spans

    def payload(self, span: Span, cut: int) -> bytes:
        if span.kind == COMPRESSED:
            return self.data[span.start + 8 : min(span.end, cut)]
        (size,) = struct.unpack_from(self.order + "Q", self.data, span.start + 8)
        return self.data[span.start + 16 : min(span.start + 16 + size, cut)]

    def count(self, cut: int) -> Counter[int]:
        """By their kind, the records that the first `cut` bytes hold whole."""
        inner = inflate(
            b"".join(self.payload(span, cut) for span in self.spans if span.kind in (COMPRESSED, COMPRESSED2))
        )
        whole = [span for span in self.spans if span.end <= cut]
        return Counter(span.kind for span in whole + [s for s in self.walk(inner, 0) if s.end <= len(inner)])
