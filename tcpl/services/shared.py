"""A child server that commands share: the first to need it starts it, and the last to leave stops it."""

import json
import logging
import os
import secrets
import socket
import subprocess
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from filelock import FileLock

from tcpl.errors import TcplError
from tcpl.storage import write_atomically

log = logging.getLogger(__name__)
HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 30


class SharedServer(ABC):
    """Its folder holds `server.json` (process and ports), a file in `users/` for each user, the password and a log."""

    title: str

    def __init__(self, folder: Path, ports: Mapping[str, int | None]) -> None:
        """`ports` maps the name of each port's setting to its value; None takes any free port."""
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise TcplError(f"Cannot create {folder}: {error.strerror}. Set TCPL_HOME to another folder.") from None
        self.folder = folder
        self.wanted_ports = ports
        self.ports: dict[str, int] = {}
        self.password_file = folder / "password"
        self._lock = FileLock(folder / "lock")
        self._state = folder / "server.json"
        self._log = folder / "server.log"

    @abstractmethod
    def prepare(self) -> tuple[list[str], Mapping[str, str]]:
        """Get the folder ready for `self.ports`, and return the command with its environment."""

    @abstractmethod
    def answers(self) -> bool: ...

    @property
    def password(self) -> str:
        with self._lock:
            if not self.password_file.exists():
                write_atomically(self.password_file, secrets.token_hex(16).encode(), mode=0o600)
        return self.password_file.read_text().strip()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the server running. It may still be starting, so that several can start at once: see `wait`."""
        lease = self.folder / "users" / uuid.uuid4().hex
        try:
            with self._lock:
                write_atomically(lease, _identity(psutil.Process()))
                if not self.process():
                    self._start()
                self.ports = json.loads(self._state.read_bytes())["ports"]
            yield
        finally:
            with self._lock:
                lease.unlink(missing_ok=True)
                for other in lease.parent.glob("[!.]*"):
                    if not _process_in(other):  # left by a command that was killed
                        other.unlink()
                if not any(lease.parent.glob("[!.]*")):
                    self._stop()

    def wait(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            if not self.process() or time.monotonic() > deadline:
                raise TcplError(f"{self.title} did not start. Its log is {self._log}.")
            time.sleep(0.1)

    def process(self) -> psutil.Process | None:
        return _process_in(self._state)

    def _start(self) -> None:
        self.ports = {setting: self._free_port(setting, port) for setting, port in self.wanted_ports.items()}
        command, environment = self.prepare()
        log.info("Starting %s", self.title)
        with self._log.open("wb") as output:
            # Its own session, so that Ctrl-C in one terminal spares the other users.
            child = psutil.Popen(
                command,
                env=environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        write_atomically(self._state, _identity(child, ports=self.ports))

    def _stop(self) -> None:
        if process := self.process():
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                deadline = time.monotonic() + STOP_SECONDS
                while self.process() and time.monotonic() < deadline:
                    time.sleep(0.05)
                process.kill()
            with suppress(psutil.Error):
                process.wait(0.2)  # reaps it, if it is this process's child
        self._state.unlink(missing_ok=True)

    def _free_port(self, setting: str, port: int | None) -> int:
        try:
            with socket.create_server((HOST, port or 0)) as probe:
                return probe.getsockname()[1]
        except OSError as error:
            raise TcplError(
                f"{self.title} cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
                f"Free it, or set TCPL_{setting.upper()} to another."
            ) from None


def responds(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def _age_at_start(process: psutil.Process) -> float:
    """Seconds from boot to the start of the process, which setting the clock does not change."""
    return process.create_time() - psutil.boot_time()


def _identity(process: psutil.Process, **more: object) -> bytes:
    return json.dumps({"pid": process.pid, "started": _age_at_start(process), **more}).encode()


def _process_in(path: Path) -> psutil.Process | None:
    """The live process that a file names. The start time tells it from a stranger that was given its id."""
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        named = json.loads(path.read_bytes())
        process = psutil.Process(named["pid"])
        if abs(_age_at_start(process) - named["started"]) < 0.005 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
