"""Ordinary standard-library work: parsing, compiling, serialising, matching.

usage: mixed.py MILLISECONDS_OF_CPU_TIME
"""

import argparse
import ast
import decimal
import difflib
import json
import pickle
import re
import sys
import time
import zlib
from collections.abc import Callable

with open(argparse.__file__, encoding="utf-8") as file:
    text = file.read()
lines = text.splitlines()
rows = [{"id": i, "words": line.split(), "at": [i / 7, {"n": len(line)}]} for i, line in enumerate(lines)]
tasks: list[Callable[[], object]] = [
    lambda: compile(ast.parse(text), "text", "exec"),
    lambda: json.loads(json.dumps(rows, indent=1)),
    lambda: pickle.loads(zlib.decompress(zlib.compress(pickle.dumps(rows)))),
    lambda: sorted(re.findall(r"\b\w+\b", text), key=str.lower),
    lambda: list(difflib.unified_diff(lines, lines[::2])),
    lambda: sum(decimal.Decimal(i).sqrt() for i in range(2000)),
]
while time.process_time() * 1000 < int(sys.argv[1]):
    tasks[0]()
    tasks.append(tasks.pop(0))
