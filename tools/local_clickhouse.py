#!/usr/bin/env python3
"""Runs a ClickHouse server for a first try of `perfwick fleet`: as you, on loopback, and until Ctrl-C.

The tests and the benchmark start their servers through this module too.
"""

import argparse
import contextlib
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from xml.sax.saxutils import escape

LOOPBACK = "127.0.0.1"
PATIENCE = 120


class Failure(Exception):
    pass


def find_program() -> str | None:
    return shutil.which("clickhouse-server", path=f"{os.environ.get('PATH', '')}:/usr/sbin")


def free_ports(count: int) -> list[int]:
    """Below those that clients get, so that none takes a server's port while that is restarted."""
    ports: list[int] = []
    for port in random.SystemRandom().sample(range(10000, 32000), 1000):
        with contextlib.suppress(OSError), socket.create_server((LOOPBACK, port)):
            ports.append(port)
        if len(ports) == count:
            return ports
    raise Failure("there is no free port")


def user(name: str, password: str = "", profile: str = "default") -> str:
    return (
        f"<{name}><password>{escape(password)}</password><networks><ip>{LOOPBACK}</ip></networks>"
        f"<profile>{profile}</profile><quota>default</quota></{name}>"
    )


class Server:
    """It keeps all that it has in a folder. The other three attributes take more XML, before the start."""

    def __init__(self, folder: Path, port: int = 0) -> None:
        self.folder = folder.resolve()
        self.http_port, self.native_port, self.replica_port = free_ports(3)
        self.http_port = port or self.http_port
        self.settings, self.profiles, self.users = "", "", ""
        self.process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.http_port}"

    def configure(self) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        home = escape(str(self.folder))
        (self.folder / "users.xml").write_text(
            f"<yandex><profiles><default/>{self.profiles}</profiles><quotas><default/></quotas>"
            f"<users>{user('default')}{self.users}</users></yandex>"
        )
        (self.folder / "config.xml").write_text(
            f"<yandex><listen_host>{LOOPBACK}</listen_host><http_port>{self.http_port}</http_port>"
            f"<tcp_port>{self.native_port}</tcp_port><interserver_http_port>{self.replica_port}</interserver_http_port>"
            f"<interserver_http_host>{LOOPBACK}</interserver_http_host>"
            f"<path>{home}/data/</path><tmp_path>{home}/tmp/</tmp_path><users_config>users.xml</users_config>"
            "<logger><level>warning</level><console>1</console></logger>"
            f"<mark_cache_size>{5 << 30}</mark_cache_size>{self.settings}</yandex>"
        )
        return self.folder / "config.xml"

    def launch(self) -> None:
        program = find_program()
        if not program:
            raise Failure("there is no clickhouse-server; on Debian, install the package of that name")
        try:
            socket.create_server((LOOPBACK, self.http_port)).close()
        except OSError as error:
            raise Failure(f"cannot listen on port {self.http_port}: {error.strerror}; --port names another") from None
        words = [program, f"--config-file={self.configure()}"]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(words, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while self.process and self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.ask("SELECT 1")
                socket.create_connection((LOOPBACK, self.native_port)).close()
                return
            except OSError:
                time.sleep(0.02)
        self.stop(signal.SIGKILL)
        raise Failure("ClickHouse did not start:\n" + (self.folder / "log").read_text(errors="replace")[-2000:])

    def start(self) -> None:
        self.launch()
        self.wait_until_ready()

    def stop(self, number: int = signal.SIGTERM) -> None:
        if self.process:
            self.process.send_signal(number)
            self.process.wait()
        self.process = None

    def ask(self, sql: str, data: bytes = b"") -> bytes:
        request = urllib.request.Request(f"{self.url}/?query={urllib.parse.quote(sql)}", data, method="POST")
        request.add_header("Content-Type", "application/octet-stream")
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=600) as answer:
                return bytes(answer.read())
        except urllib.error.HTTPError as error:
            with error:
                raise Failure(error.read().decode(errors="replace")) from None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="where it keeps its data, from one start to the next")
    parser.add_argument("--port", type=int, default=18123, help="for HTTP (18123)")
    arguments = parser.parse_args()
    server = Server(arguments.folder, arguments.port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server.start()
        print(f"ClickHouse is ready, until Ctrl-C. Go on with:\n  perfwick fleet init --url {server.url}", flush=True)
        if server.process:
            server.process.wait()
        raise Failure(f"ClickHouse has ended; see {server.folder}/log")
    except KeyboardInterrupt:
        return 0
    except (Failure, OSError) as failure:
        print(f"{parser.prog}: {failure}", file=sys.stderr)
        return 1
    finally:
        server.stop()


if __name__ == "__main__":
    sys.exit(main())
