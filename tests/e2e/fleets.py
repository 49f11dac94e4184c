"""Real ClickHouse servers on loopback, a proxy that makes trouble on request, and recordings to push."""

import atexit
import functools
import http.client
import itertools
import signal
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import urllib.parse
from collections import Counter
from collections.abc import Callable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

import perfdata
from harness import FIXTURES, Case, Word, common_folder, tool, wait_until
from perfdata import Entry, Event, Field
from perfdata_writer import Form
from pinned import from_npm
from programs import build
from readelf import describe
from records import FieldWriter

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools"))
from local_clickhouse import LOOPBACK, Failure, Server, find_program, free_ports, user  # noqa: E402

PASSWORD = "pass:w0rd <&>"
SECOND = 10**9
ZOOKEEPER = Path("/usr/share/java/zookeeper.jar")
BASE = 0x7F00_0000_0000
FIELDS = Field.IDENTIFIER | Field.TID | Field.TIME | Field.PERIOD | perfdata.ADDRESS_FIELDS
HOSTNAME, SAMPLE_TIME, CLOCK_DATA = 3, 21, 29
# These would each turn a limit or a missing shard into a smaller result.
CARELESS = (
    "<careless><skip_unavailable_shards>1</skip_unavailable_shards></careless>"
    # The limit is for each thread, and two could each stay within it.
    "<stingy><max_threads>1</max_threads>"
    "<max_rows_to_group_by>2</max_rows_to_group_by><group_by_overflow_mode>any</group_by_overflow_mode></stingy>"
    "<reader><readonly>2</readonly></reader><strict><readonly>1</readonly></strict>"
)
database_numbers = itertools.count()


def new_server() -> Server:
    if not find_program():
        raise unittest.SkipTest("clickhouse-server is not installed")
    server = Server(Path(tempfile.mkdtemp(dir=common_folder())))
    server.profiles = CARELESS
    server.users = user("writer", PASSWORD) + "".join(user(n, "", n) for n in ("careless", "stingy", "reader", "strict"))
    atexit.register(server.stop, signal.SIGKILL)
    return server


def revive(servers: Sequence[Server]) -> None:
    stopped = [server for server in servers if not server.process]
    for server in stopped:
        server.launch()
    for server in stopped:
        server.wait_until_ready()


def join(shards: Sequence[Sequence[Server]], settings: str = "") -> list[Server]:
    """Makes them the cluster "main"."""
    replica = f"<replica><host>{LOOPBACK}</host><port>{{0.native_port}}</port></replica>"
    listed = "".join(
        f"<shard><internal_replication>true</internal_replication>{''.join(map(replica.format, shard))}</shard>"
        for shard in shards
    )
    for number, shard in enumerate(shards):
        for server in shard:
            server.settings = (
                f"<remote_servers><main>{listed}</main></remote_servers>{settings}"
                f"<macros><shard>{number}</shard><replica>{server.native_port}</replica></macros>"
            )
    return [server for shard in shards for server in shard]


@functools.cache
def one_server() -> list[Server]:
    return [new_server()]


@functools.cache
def two_shards() -> list[Server]:
    return join([[new_server()], [new_server()]])


def answers(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def start_helper(words: Sequence[Word], port: int, folder: Path) -> subprocess.Popen[bytes]:
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(list(map(str, words)), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    atexit.register(lambda: (process.kill(), process.wait()))
    wait_until(lambda: answers(port) or process.poll() is not None, f"{words[0]} listens")
    assert process.poll() is None, (folder / "log").read_text()
    return process


@functools.cache
def replicated() -> list[Server]:
    """Two shards with ZooKeeper. The first two servers are replicas of the first shard."""
    if not ZOOKEEPER.exists():
        raise unittest.SkipTest("libzookeeper-java is not installed")
    shards = [[new_server(), new_server()], [new_server()]]
    folder, (port,) = Path(tempfile.mkdtemp(dir=common_folder())), free_ports(1)
    (folder / "zoo.cfg").write_text(
        f"dataDir={folder}\nclientPort={port}\nclientPortAddress={LOOPBACK}\nadmin.enableServer=false\n"
        "forceSync=no\npreAllocSize=1024\ntickTime=2000\n"
    )
    main = "org.apache.zookeeper.server.ZooKeeperServerMain"
    start_helper([tool("java"), "-XX:-UsePerfData", "-cp", ZOOKEEPER, main, folder / "zoo.cfg"], port, folder)
    zookeeper = f"<zookeeper><node><host>{LOOPBACK}</host><port>{port}</port></node></zookeeper>"
    servers = join(shards, zookeeper + "<distributed_ddl><path>/ddl</path></distributed_ddl>")

    def has_queue() -> bool:
        try:
            return b"ddl" in servers[0].ask("SELECT name FROM system.zookeeper WHERE path = '/'")
        except Failure:
            return False

    # 18.16 crashes on ON CLUSTER before it has made its queue, which it does once ZooKeeper serves.
    servers[0].start()
    wait_until(has_queue, "the first server has reached ZooKeeper")
    return servers


@functools.cache
def new_engine() -> list[Server]:
    found = list(from_npm("@chdb").glob("lib-*/libchdb.so"))
    if not found:
        raise unittest.SkipTest("chDB has no library for this machine")
    server = Server(Path(tempfile.mkdtemp(dir=common_folder())))
    words = [sys.executable, Path(__file__).with_name("new_clickhouse.py"), found[0], server.folder, server.http_port]
    server.process = start_helper(words, server.http_port, server.folder)
    return [server]


class Request(NamedTuple):
    number: int  # from 0
    sql: str
    path: str
    headers: dict[str, str]
    body: bytes


class Answer(NamedTuple):
    status: int
    body: bytes
    size: int | None = None  # what is promised, if that is not the truth


class Proxy:
    """`handle` answers each request, or returns None to hang up. It can `forward` the request, or not."""

    def __init__(self, target: Server, certificate: Path | None = None) -> None:
        self.target, self.requests = target, list[Request]()
        self.handle: Callable[[Request], Answer | None] = self.forward
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                sql = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))["query"]
                body = self.rfile.read(int(self.headers["Content-Length"]))
                proxy.requests.append(request := Request(len(proxy.requests), sql, self.path, dict(self.headers), body))
                if answer := proxy.handle(request):
                    self.send_response(answer.status)
                    self.send_header("Content-Length", str(answer.size or len(answer.body)))
                    self.end_headers()
                    self.wfile.write(answer.body)

            def log_message(self, *_: object) -> None:
                pass

        class Listener(ThreadingHTTPServer):
            def handle_error(self, *_: Any) -> None:
                if not isinstance(sys.exc_info()[1], OSError):  # clients are killed, and refuse certificates
                    super().handle_error(*_)

        self.listener = Listener((LOOPBACK, 0), Handler)
        self.url = f"http{'s' if certificate else ''}://{LOOPBACK}:{self.listener.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.listener.socket = context.wrap_socket(self.listener.socket, server_side=True)
        threading.Thread(target=self.listener.serve_forever, args=(0.01,), daemon=True).start()

    def forward(self, request: Request) -> Answer | None:
        """A body that is shorter than its header says is sent as far as it goes."""
        connection = http.client.HTTPConnection(LOOPBACK, self.target.http_port)
        try:
            connection.request("POST", request.path, request.body, request.headers)
            if len(request.body) < int(request.headers["Content-Length"]):
                connection.sock.shutdown(socket.SHUT_WR)
            answer = connection.getresponse()
            return Answer(answer.status, answer.read())
        except (OSError, http.client.HTTPException):
            return None
        finally:
            connection.close()

    def close(self) -> None:
        self.listener.shutdown()
        self.listener.server_close()


def stored(name: str) -> list[Word]:
    """A fixture's file may be of any age."""
    return ["-f", "--symfs", FIXTURES / name.split("/")[0] / "symfs", "-i", FIXTURES / f"{name}.data"]


def read_folded(text: str) -> Counter[str]:
    lines = [line.rpartition(" ") for line in text.splitlines()]
    return Counter({stack: int(period) for stack, _, period in lines})


class Script(FieldWriter):
    """A recording of shares.c whose clock is tied to the time of day: it starts at `start`."""

    made = itertools.count(1)

    def __init__(self, start: float, host: str = "one", program: Path | None = None, comm: str = "seven", events: int = 1) -> None:
        super().__init__(Form(), *(Event(FIELDS, config=2 * number, ids=(10 + number,)) for number in range(events)))
        whole = describe(build("shares.c"))
        self.origin = 1000 * SECOND + next(self.made)
        self.name(7, comm)
        self.map(7, BASE, 0x10000, str(program or whole.path), whole.build_id)
        self.at = {name: Entry(BASE + offsets[2]) for name, offsets in whole.functions.items() if len(offsets) > 2}
        self.features[HOSTNAME] = self.counted(host.encode())
        self.features[CLOCK_DATA] = struct.pack("<IIQQ", 1, 1, int(start * SECOND), self.origin)

    def ran(self, second: float, period: int, *path: str, event: int = 0) -> "Script":
        self.values[Field.PERIOD] = period
        chain = [self.at[name] for name in reversed(path)]
        self.sample(7, self.origin + int(second * SECOND), chain[0], [perfdata.USER, *chain], event=event)
        return self

    def save(self, path: Path) -> Path:
        path.write_bytes(bytes(self))
        return path


def minutes_ago(count: int) -> int:
    return (int(time.time()) // 60 - count) * 60


class FleetCase(Case):
    """Each test has a database of its own, on servers that all tests share."""

    find_servers = staticmethod(one_server)
    init_options: Sequence[Word] = ()

    def setUp(self) -> None:
        self.servers = self.find_servers()
        revive(self.servers)
        super().setUp()
        self.new_database()

    def new_database(self) -> None:
        self.database = f"fleet-{next(database_numbers)}"
        self.url = self.at(self.servers[0])
        self.addCleanup(self.drop, self.database)
        self.init()

    def drop(self, database: str) -> None:
        """A server that is started again would load them all."""
        revive(self.servers)
        for server in self.servers:
            server.ask(f"DROP DATABASE IF EXISTS `{database}`")

    def at(self, server: Server | Proxy) -> list[Word]:
        return ["--url", f"{server.url}?database={self.database}"]

    def init(self, *words: Word) -> str:
        return self.wick("fleet", "init", *self.url, *self.init_options, *words).err

    def proxy(self, certificate: Path | None = None) -> Proxy:
        proxy = Proxy(self.servers[0], certificate)
        self.addCleanup(proxy.close)
        return proxy

    def push(self, *words: Word, **options: Any) -> str:
        return self.wick("fleet", "push", *self.url, *words, **options).err

    def script(self, name: str = "perf.data", host: str = "one", period: int = 1) -> Path:
        script = Script(minutes_ago(10), host).ran(1, 3 * period, "main", "heavy").ran(70, period, "main", "light")
        return script.save(self.folder / name)

    def folded(self, *words: Word, **options: Any) -> Counter[str]:
        return read_folded(self.wick("export", "--format", "folded", *words, **options).out)

    def in_fleet(self, *words: Word, **options: Any) -> Counter[str]:
        return self.folded(*self.url, *words, **options)

    def is_empty(self) -> bool:
        result = self.attempt("report", *self.url)
        self.assertTrue(not result.status or "has no samples" in result.err, result.err)
        return bool(result.status)

    def count(self, table: str, server: Server | None = None, where: str = "1") -> int:
        return int((server or self.servers[0]).ask(f"SELECT count() FROM `{self.database}`.{table} WHERE {where}"))
