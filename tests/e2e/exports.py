"""Reads each export by its format's own definition, and holds it to the rules of that."""

import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

Stacks = Counter[tuple[str, ...]]  # periods; outermost first


def parse(data: bytes) -> Any:
    return json.loads(data.decode(), parse_float=Decimal)


def folded(data: bytes) -> Stacks:
    stacks = Stacks()
    for line in data.decode().split("\n")[:-1]:
        names, period = line.rsplit(" ", 1)
        stacks[tuple(names.split(";")[1:])] += int(period)
    return stacks


def take_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 128:
        value, at, shift = value | (data[at] & 127) << shift, at + 1, shift + 7
    return value | data[at] << shift, at + 1


def packed(data: bytes, at: int = 0) -> Iterator[int]:
    while at < len(data):
        value, at = take_varint(data, at)
        yield value


def message(data: bytes) -> defaultdict[int, list[Any]]:
    """The values of a protocol buffer, by field."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        tag, at = take_varint(data, at)
        value, at = take_varint(data, at)
        assert tag & 7 in (0, 2) and (not tag & 7 or at + value <= len(data))
        fields[tag >> 3].append(data[at : at + value] if tag & 7 else value)
        at += value if tag & 7 else 0
    return fields


def pprof(data: bytes) -> Stacks:
    profile = message(gzip.decompress(data))
    strings = [text.decode() for text in profile[6]]
    assert strings[0] == ""
    mappings, locations, functions = ({m[1][0]: m for m in map(message, profile[n])} for n in (3, 4, 5))
    assert [len(profile[n]) for n in (3, 4, 5)] == [len(mappings), len(locations), len(functions)]
    names = {}
    for number, location in locations.items():
        mapping = mappings[location[2][0]]
        assert sum(mapping[2]) <= sum(location[3]) < sum(mapping[3]) or sum(mapping[3]) == 2**64 - 1
        lines = [strings[functions[message(line)[1][0]][2][0]] for line in location[4]]
        names[number] = lines or [unnamed(strings[sum(mapping[5])].rsplit("/")[-1])]
    stacks = Stacks()
    for sample in map(message, profile[2]):
        values = list(packed(sample[2][0]))
        assert len(values) == len(profile[1])
        stacks[tuple(name for n in packed(sample[1][0]) for name in names[n])[::-1]] += sum(values[1::2])
    return stacks


def unnamed(binary: str) -> str:
    return binary if binary.startswith("[") else f"[{binary}]"


# The columns of version 60's tables, and the tables that their numbers refer to.
FIREFOX_TABLES = {
    "stackTable": "frame:frameTable prefix:stackTable",
    "frameTable": "address inlineDepth category:categories subcategory func:funcTable "
    "nativeSymbol:nativeSymbols innerWindowID line column",
    "funcTable": "name:stringArray isJS relevantForJS resource:resourceTable source:sources "
    "lineNumber columnNumber",
    "resourceTable": "lib:libs name:stringArray host type",
    "nativeSymbols": "libIndex:libs address name:stringArray functionSize",
    "sources": "uuid filename:stringArray",
}


def check_firefox_tables(profile: Any) -> None:
    shared = profile["shared"]
    lists = dict(
        libs=profile["libs"], categories=profile["meta"]["categories"], stringArray=shared["stringArray"]
    )
    sizes = {name: shared[name]["length"] for name in FIREFOX_TABLES} | {k: len(v) for k, v in lists.items()}
    for name, description in FIREFOX_TABLES.items():
        columns = dict(word.partition(":")[::2] for word in description.split())
        assert shared[name].keys() == {"length", *columns}, name
        for column, target in columns.items():
            values = shared[name][column]
            assert len(values) == sizes[name], (name, column)
            assert not target or all(v is None or 0 <= v < sizes[target] for v in values), (name, column)
    rows = list(zip(shared["stackTable"]["prefix"], shared["stackTable"]["frame"]))
    assert len(set(rows)) == len(rows) and all(up is None or up < row for row, (up, _) in enumerate(rows))


def firefox(data: bytes) -> Stacks:
    profile = parse(data)
    check_firefox_tables(profile)
    shared, paths, stacks = profile["shared"], {None: ()}, Stacks()
    for row, (prefix, frame) in enumerate(zip(shared["stackTable"]["prefix"], shared["stackTable"]["frame"])):
        name = shared["funcTable"]["name"][shared["frameTable"]["func"][frame]]
        paths[row] = (*paths[prefix], shared["stringArray"][name])
    assert profile["threads"]
    main_threads = [thread["pid"] for thread in profile["threads"] if thread["isMainThread"]]
    assert len(main_threads) == len(set(main_threads))
    for samples in (thread["samples"] for thread in profile["threads"]):
        assert all(
            len(column) == samples["length"] for column in samples.values() if isinstance(column, list)
        )
        assert all(delta >= 0 for delta in samples["timeDeltas"])
        for stack, weight in zip(samples["stack"], samples["weight"]):
            stacks[paths[stack]] += int(weight * {"tracing-ms": 10**6, "samples": 1}[samples["weightType"]])
    return stacks


def speedscope(data: bytes) -> Stacks:
    file, stacks = parse(data), Stacks()
    assert file["profiles"]
    for profile in file["profiles"]:
        assert profile["endValue"] == sum(profile["weights"])
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[tuple(file["shared"]["frames"][frame]["name"] for frame in stack)] += weight
    return stacks


class Span(NamedTuple):
    thread: tuple[int, int]
    path: tuple[str, ...]
    start: int  # in nanoseconds
    end: int
    args: dict[str, Any]


def spans(data: bytes) -> list[Span]:
    """In the order in which they end. Of events at one time the ends come first, as in Perfetto."""
    events, found = parse(data)["traceEvents"], []
    named = {(event["pid"], event["tid"]) for event in events if event["name"] == "thread_name"}
    opened: dict[tuple[int, int], list[Any]] = {thread: [] for thread in named}
    for event in sorted(events, key=lambda event: (event["ts"], event["ph"] != "E")):
        stack = opened[thread := (event["pid"], event["tid"])]
        if event["ph"] == "B":
            stack.append(event)
        elif event["ph"] == "E":
            path, begin = tuple(each["name"] for each in stack), stack.pop()
            assert (begin["name"], begin["cat"]) == (event["name"], event["cat"]), (begin, event)
            found.append(
                Span(thread, path, int(begin["ts"] * 1000), int(event["ts"] * 1000), event.get("args", {}))
            )
    assert not any(opened.values())
    return found


def trace(data: bytes) -> Stacks:
    stacks = Stacks()
    for span in spans(data):
        stacks[span.path] += span.args.get("period", 0)
        stacks[span.path[:-1]] -= span.args.get("period", 0)
    del stacks[()]
    for event in parse(data)["traceEvents"]:
        if event.get("cat") == "sample":
            stacks[tuple(event["args"]["stack"][::-1])] += event["args"]["period"]
    return stacks


def objects(data: bytes) -> list[Any]:
    return [parse(line) for line in data.split(b"\n")[:-1]]


def jsonl(data: bytes) -> Stacks:
    stacks = Stacks()
    for sample in objects(data):
        names = (frame["function"] or unnamed(frame["binary"]) for frame in sample["stack"])
        stacks[tuple(names)[::-1]] += sample["period"]
    return stacks


READERS: dict[str, Callable[[bytes], Stacks]] = {
    reader.__name__: reader for reader in (folded, pprof, firefox, speedscope, trace, jsonl)
}


def stacks_in(format_name: str, data: bytes) -> Stacks:
    return +READERS[format_name](data)


def reported_totals(text: str) -> list[int]:
    """The period of each event that has a table in the text of `report`."""
    return [int(total) for total in re.findall(r"^# Event count \(approx.\): (\d+)", text, re.MULTILINE)]
