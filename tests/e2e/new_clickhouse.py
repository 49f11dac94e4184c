"""The engine of a current ClickHouse, which chDB holds, behind as much of the HTTP interface as perfwick uses.

usage: new_clickhouse.py LIBRARY FOLDER PORT
"""

import ctypes
import gzip
import re
import sys
import urllib.parse
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

library, folder, port = ctypes.CDLL(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
# Two shards that are both this engine would show every row twice, so there is one.
CONFIG = """<clickhouse><tcp_port>9000</tcp_port><remote_servers><main><shard><replica>
<host>localhost</host><port>9000</port></replica></shard></main></remote_servers></clickhouse>"""


def function(name, result, *arguments):
    found = getattr(library, f"chdb_{name}")
    found.restype, found.argtypes = result, arguments
    return found


pointer, size, text = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p
connect = function("connect", ctypes.POINTER(pointer), ctypes.c_int, ctypes.POINTER(text))
query = function("query_n", pointer, pointer, text, size, text, size)
error_of, length_of = function("result_error", text, pointer), function("result_length", size, pointer)
bytes_of, destroy = function("result_buffer", pointer, pointer), function("destroy_query_result", None, pointer)

folder.mkdir(exist_ok=True)
(folder / "config.xml").write_text(CONFIG)
words = [b"clickhouse", f"--path={folder}/data".encode(), f"--config-file={folder}/config.xml".encode()]
engine = connect(len(words), (text * len(words))(*words))[0]


class Refusal(Exception):
    pass


def run(sql: str) -> bytes:
    result = query(engine, sql.encode(), len(sql.encode()), b"TSV", 3)
    error, answer = error_of(result), ctypes.string_at(bytes_of(result), length_of(result))
    destroy(result)
    if error:
        raise Refusal(error)
    return answer


def insert(head: str, rows: bytes) -> None:
    (folder / "rows").write_bytes(rows)
    run(f"{head} FROM INFILE '{folder}/rows' FORMAT RowBinary")


def parts_of(body: bytes, kind: str) -> dict[str, bytes]:
    pieces = (b"\r\n" + body).split(b"\r\n--" + kind.partition("boundary=")[2].encode())[1:-1]
    found = (piece.partition(b"\r\n\r\n") for piece in pieces)
    return {re.search(rb' name="(\w+)"', head)[1].decode(): rows for head, _, rows in found}


def serve(fields: dict[str, str], body: bytes, kind: str) -> bytes:
    sql, tables = fields.pop("query"), parts_of(body, kind) if "multipart" in kind else {}
    fields.pop("wait_end_of_query", None)
    run(f"USE `{fields.pop('database', 'default')}`")
    for name, rows in tables.items():
        assert fields.pop(f"{name}_format") == "RowBinary"
        run(f"DROP TEMPORARY TABLE IF EXISTS {name}")
        run(f"CREATE TEMPORARY TABLE {name} ({fields.pop(f'{name}_structure')})")
        insert(f"INSERT INTO {name}", rows)
    for name, value in fields.items():
        run(f"SET {name} = '{value}'")
    if sql.startswith("INSERT") and sql.endswith(" FORMAT RowBinary"):
        insert(sql.removesuffix(" FORMAT RowBinary"), body)
        return b""
    return run(sql)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        body = gzip.decompress(body) if self.headers["Content-Encoding"] else body
        fields = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
        try:
            status, answer = 200, serve(fields, body, self.headers["Content-Type"])
        except Refusal as refusal:
            status, answer = 500, refusal.args[0]
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_: object) -> None:
        pass


HTTPServer(("127.0.0.1", port), Handler).serve_forever()
