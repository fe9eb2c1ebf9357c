"""Helpers for the tests of the command line. Each test runs in an empty directory of its own."""

import os
import pty
import re
import select
import subprocess
import termios
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WS_BUILD", ROOT / "build"))
PROGRAM = str(BUILD / "wholestage")
JOB_MARKER = ".wholestage-job-*"
ENDLESS = "SELECT id FROM range(9000000000000000000) WHERE xxhash64(id) = 1"

is_sanitized = bool(
    re.search(r"^SANITIZE:STRING=.", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
)
needs_arrow = pytest.mark.skipif(
    not (BUILD / "wholestage-arrow.so").exists(), reason="built without Arrow C++"
)


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def run(*arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[bytes]:  # noqa: ANN401
    options.setdefault("input", b"")
    return subprocess.run([PROGRAM, *arguments], capture_output=True, timeout=120, **options)


def get_output(*arguments: str | Path) -> str:
    """The standard output of a run that must succeed."""
    result = run(*arguments)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout.decode()


def get_error(*arguments: str | Path, status: int = 1) -> str:
    """The standard error of a run that must exit with `status`."""
    result = run(*arguments)
    assert result.returncode == status, result.stderr
    return result.stderr.decode()


def list_files() -> list[str]:
    """Everything under the test's directory, hidden files included, except the markers of jobs."""
    return sorted(str(path) for path in Path().rglob("*") if not path.match(JOB_MARKER))


class Terminal:
    """The program on a terminal."""

    def __init__(self) -> None:
        self._unread = b""
        self._master, self._slave = pty.openpty()
        self.process: subprocess.Popen[bytes]

    def start(self, *arguments: str, width: int = 80) -> None:
        slave = self._slave
        termios.tcsetwinsize(slave, (24, width))
        environment = os.environ | {"HOME": os.getcwd(), "TERM": "xterm"}
        command = ["setsid", "--ctty", PROGRAM, *arguments]
        self.process = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, env=environment
        )

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def expect(self, text: str) -> str:
        """Waits for the text, and returns what came up to its end."""
        deadline = time.monotonic() + 60
        while text.encode() not in self._unread:
            assert time.monotonic() < deadline, self._unread
            if select.select([self._master], [], [], 0.1)[0]:
                self._unread += os.read(self._master, 65536)
        before, _, self._unread = self._unread.partition(text.encode())
        return before.decode() + text

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)


@pytest.fixture
def terminal() -> Iterator[Terminal]:
    opened = Terminal()
    yield opened
    opened.close()
