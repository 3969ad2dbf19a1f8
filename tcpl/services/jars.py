"""Neo4j's jars, fetched from a Maven repository and checked against the committed list."""

import hashlib
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import httpx

from tcpl.errors import TcplError, Unavailable
from tcpl.progress import track
from tcpl.storage import write_atomically

log = logging.getLogger(__name__)
LIST = Path(__file__).with_name("neo4j-jars.txt")


class Jar(NamedTuple):
    coordinates: str  # group:artifact:version, then :classifier if it has one
    sha256: str

    @property
    def path(self) -> str:
        """Its place in a Maven repository."""
        group, artifact, version, *classifier = self.coordinates.split(":")
        return f"{group.replace('.', '/')}/{artifact}/{version}/{'-'.join([artifact, version, *classifier])}.jar"

    def matches(self, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.sha256


def neo4j_jars() -> list[Jar]:
    return [Jar(*line.split()) for line in LIST.read_text().splitlines() if not line.startswith("#")]


def fetch(jars: list[Jar], folder: Path, repository: str | None = None) -> list[Path]:
    """Return the jars' files, downloading those that are absent or damaged."""
    paths = [folder / jar.path for jar in jars]
    missing = [
        jar for jar, path in zip(jars, paths, strict=True) if not (path.exists() and jar.matches(path.read_bytes()))
    ]
    if missing:
        from jgo.constants import MAVEN_CENTRAL_URL  # its own downloader only warns of a bad checksum

        log.info("Downloading %d of Neo4j's jars to %s", len(missing), folder)
        with httpx.Client(base_url=repository or MAVEN_CENTRAL_URL, follow_redirects=True, timeout=120) as client:
            pool = ThreadPoolExecutor(8)
            try:
                for download in track([pool.submit(_download, client, jar, folder) for jar in missing], "Downloading"):
                    download.result()
            finally:
                pool.shutdown(cancel_futures=True)
    return paths


def _download(client: httpx.Client, jar: Jar, folder: Path, attempts: int = 3) -> None:
    # The repository's address stays out of messages: a mirror's may hold a login.
    advice = "Check the network, or set TCPL_MAVEN_REPOSITORY to a mirror."
    try:
        data = client.get(jar.path).raise_for_status().content
    except httpx.HTTPError as error:
        if attempts > 1:
            return _download(client, jar, folder, attempts - 1)
        reason = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
        raise Unavailable(f"Cannot download {jar.coordinates} ({reason}). {advice}") from None
    if not jar.matches(data):
        raise TcplError(f"The download of {jar.coordinates} has the wrong SHA-256, and was thrown away. {advice}")
    write_atomically(folder / jar.path, data)
