"""Starts servers on loopback, and runs audits against them in a cleared environment."""

import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
SERVERS = Path(os.environ.get("SERVERS_DIR", PROJECT / "target/servers")).absolute()
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target"))
BINARY = Path(os.environ.get("AUDIT_CODE_BINARY", TARGET / "debug/audit-code")).absolute()
KEY = "sk-made-up-for-this-test"
START_SECONDS = 120


def environment(home: Path, more: Mapping[str, str]) -> dict[str, str]:
    return {"HOME": str(home), "PATH": "/usr/bin:/bin", **more}


@dataclass
class Server:
    url: str
    log: Path

    def get(self, path: str) -> str:
        request = urllib.request.Request(
            self.url + path, headers={"Authorization": f"Bearer {KEY}"}
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=30) as response:
            return str(response.read().decode())

    def answers(self, path: str) -> bool:
        try:
            self.get(path)
        except OSError:
            return False
        return True


@contextmanager
def serve(command: Sequence[str | Path], health: str, env: Mapping[str, str]) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        server = Server(f"http://127.0.0.1:{port}", Path(home, "server.log"))
        with server.log.open("wb") as log:
            process = subprocess.Popen(
                [*command, "--host", "127.0.0.1", "--port", str(port)],
                cwd=home,
                env=environment(Path(home), env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not server.answers(health):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{server.log.read_text()}")
                time.sleep(0.2)
            yield server
        finally:
            process.kill()
            process.wait()


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def summary(self) -> Any:
        return json.loads(self.stdout)["summary"]

    def __str__(self) -> str:
        return f"exit {self.code}\n{self.stderr}\n{self.stdout[:1500]}"


class Sandbox:
    """A repository in which each file is a packet, with a home of its own."""

    def __init__(self, home: Path, files: Mapping[str, str], config: Mapping[str, object]) -> None:
        self.home, self.root, self.config = home, home / "repo", home / "config.json"
        self.root.mkdir()
        for name, text in files.items():
            (self.root / name).write_text(text)
        small = {"packet_target_lines": 1, "verify": "none", "passes": [], "rules_first": False}
        self.config.write_text(json.dumps({**small, **config}))

    def run(self, server: Server, *arguments: str, key: str = KEY) -> Run:
        env = {
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "OPENAI_API_KEY": key,
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": key,
        }
        done = subprocess.run(
            [BINARY, *arguments, "--config", self.config],
            cwd=self.root,
            env=environment(self.home, env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        return Run(done.returncode, done.stdout, done.stderr)


@contextmanager
def sandbox(files: Mapping[str, str], **config: object) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory() as home:
        yield Sandbox(Path(home), files, config)


def small_files(count: int) -> dict[str, str]:
    return {f"m{number}.py": f"value_{number} = 1 / 0\n" for number in range(count)}
