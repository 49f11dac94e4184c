"""Reads the data of a page without a browser."""

import base64
import json
import re
import zlib
from pathlib import Path
from typing import Any


def columns(page: Path) -> dict[str, bytes]:
    found = re.findall(r'<script type="text/plain" data-column="(.*?)">(.*?)</script>', page.read_text())
    return {name: zlib.decompress(base64.b64decode(text, validate=True)) for name, text in found}


def json_column(page: Path, name: str) -> Any:
    return json.loads(columns(page)[name])


def everything(page: Path) -> bytes:
    """All that someone who is sent the page can learn."""
    return page.read_bytes() + b"".join(columns(page).values())
