"""What stages hand each other: sets of files, addressed by a hash of all that went into them."""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tcpl.errors import TcplError
from tcpl.records import Files
from tcpl.storage import open_store

log = logging.getLogger(__name__)
FORMAT = 1
INDEX = "index.json"


def digest(*parts: bytes | str) -> str:
    hashes = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:20]


def json_file(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode()


@cache
def _code_version() -> str:
    """Changes with the source, so that an upgrade never reuses what older code worked out."""
    return digest(*(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))


class Artifacts:
    """One catalog's part of the artifact store."""

    def __init__(self, address: str, catalog: str) -> None:
        self.store = open_store(f"{address}/{quote(catalog, safe='')}")

    def check_writable(self) -> None:
        self.store.write("format.json", json_file({"format": FORMAT}))

    def produce(self, stage: str, inputs: Sequence[bytes | str], make: Callable[[], Files]) -> str:
        """Return the key of the stage's output, calling `make` unless a whole copy is already stored."""
        key = f"{stage}/{digest(_code_version(), *inputs)}"
        if self._is_whole(key):
            log.info("Reusing %s: its inputs have not changed", key)
        else:
            self.write(key, make())
        return key

    def keep(self, stage: str, files: Files) -> str:
        """Store files under the hash of their own content, and return the key."""
        key = f"{stage}/{digest(*files.values())}"
        if not self._is_whole(key):
            self.write(key, files)
        return key

    def write(self, key: str, files: Files) -> None:
        for name, data in files.items():
            self.store.write(f"{key}/{name}", data)
        # The index goes last: without it, the files count as absent.
        checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        self.store.write(f"{key}/{INDEX}", json_file({"format": FORMAT, "sha256": checksums}))

    def read(self, key: str, *only: str) -> Files:
        """The files named, or else all of them."""
        damaged = DamagedArtifact(f"{self.store.uri(key)} is damaged. Run again to rebuild it.")
        try:
            index = json.loads(self.store.read(f"{key}/{INDEX}"))
        except ValueError:
            raise damaged from None
        if index["format"] > FORMAT:
            raise TcplError(f"{self.store.uri(key)} was written by a newer tcpl. Upgrade to read it.")
        files = {name: self.store.read(f"{key}/{name}") for name in only or index["sha256"]}
        if any(hashlib.sha256(data).hexdigest() != index["sha256"][name] for name, data in files.items()):
            raise damaged
        return files

    def _is_whole(self, key: str) -> bool:
        try:
            self.read(key)
        except (FileNotFoundError, DamagedArtifact):
            return False
        return True


class DamagedArtifact(TcplError):
    """A stored file does not match its checksum."""
