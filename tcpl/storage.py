"""One small interface over a folder or an s3:// prefix, for catalogs and artifacts alike."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from tcpl.errors import TcplError, Unavailable


class Denied(TcplError, OSError):
    """S3 refuses one key. In a catalog, that costs only the one file."""


class Store(Protocol):
    """Keys are relative paths with forward slashes. A fault of one key is an OSError."""

    def sizes(self) -> dict[str, int]:
        """Every key, with its size in bytes. A link to a folder is not entered; its key ends in a slash."""

    def read(self, key: str) -> bytes: ...

    def write(self, key: str, data: bytes) -> None:
        """Readers see all of the data or none of it."""

    def uri(self, key: str) -> str: ...


def full_address(address: str) -> str:
    """The form of an address that means the same from any working directory."""
    if "://" not in address:
        return os.path.abspath(Path(address).expanduser())  # noqa: PTH100 (a link keeps its own name)
    scheme, rest = address.split("://", 1)
    if "@" in rest.split("/")[0] or ":" in rest.split("/")[0]:
        raise TcplError("An address must not hold a login or a port. Use the AWS_* variables for both.")
    if scheme.lower() != "s3":
        raise TcplError(f"Cannot open a {scheme}:// address. Give a folder or an s3:// prefix.")
    return f"s3://{rest.rstrip('/')}"


def open_store(address: str) -> Store:
    address = full_address(address)
    return Bucket(address) if address.startswith("s3://") else Folder(Path(address))


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.touch(mode)
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def sizes(self) -> dict[str, int]:
        if not self.root.is_dir():
            problem = "is a file" if self.root.exists() else "does not exist"
            raise TcplError(f"{self.root} {problem}. Give the folder that holds the course files.")

        def refuse(error: OSError) -> None:
            raise TcplError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")

        found = {}
        for parent, folders, files in os.walk(self.root, onerror=refuse):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for path in (Path(parent, name) for name in files + folders):
                key = path.relative_to(self.root).as_posix()
                if not path.is_dir():
                    found[key] = path.stat().st_size if path.is_file() else 0
                elif path.is_symlink():
                    found[f"{key}/"] = 0
        return found

    def read(self, key: str) -> bytes:
        path = self.root / key
        if not Path(os.path.realpath(path)).is_relative_to(self.root.resolve()):
            raise OSError(f"it is a link that leads out of {self.root.name}")
        if path.exists() and not path.is_file():
            raise OSError("it is not a regular file")
        return path.read_bytes()

    def write(self, key: str, data: bytes) -> None:
        try:
            write_atomically(self.root / key, data)
        except OSError as error:
            raise TcplError(f"Cannot write to {self.root}: {error.strerror}.") from error

    def uri(self, key: str) -> str:
        return (self.root / key).as_uri()


class Bucket:
    """Credentials, region and endpoint come from boto3's own settings, such as AWS_ENDPOINT_URL."""

    def __init__(self, address: str) -> None:
        import boto3
        from botocore.config import Config

        self.address = address
        self.bucket, _, prefix = address.removeprefix("s3://").partition("/")
        self.prefix = f"{prefix}/" if prefix else ""
        config = Config(
            connect_timeout=5,
            retries={"mode": "standard", "total_max_attempts": 3},
            # Some S3-compatible servers reject the checksums that boto3 adds by default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._explained():
            self.client = boto3.Session().client("s3", config=config)

    def sizes(self) -> dict[str, int]:
        with self._explained():
            pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self.prefix)
            return {
                item["Key"].removeprefix(self.prefix): item["Size"]
                for page in pages
                for item in page.get("Contents", [])
                if not item["Key"].endswith("/")
            }

    def read(self, key: str) -> bytes:
        with self._explained():
            try:
                return self.client.get_object(Bucket=self.bucket, Key=self.prefix + key)["Body"].read()
            except self.client.exceptions.NoSuchKey:
                raise FileNotFoundError(f"{self.uri(key)} does not exist") from None

    def write(self, key: str, data: bytes) -> None:
        with self._explained():
            self.client.put_object(Bucket=self.bucket, Key=self.prefix + key, Body=data)

    def uri(self, key: str) -> str:
        return f"{self.address}/{key}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        # The causes are cut off: a server's reply can repeat the access key.
        from botocore import exceptions

        try:
            yield
        except exceptions.ClientError as error:
            code = error.response["Error"]["Code"]
            passing = error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500
            of_one_key = code in ("AccessDenied", "InvalidObjectState")
            raise (Unavailable if passing else Denied if of_one_key else TcplError)(
                f"S3 answered {code} for {self.address}. Check that the bucket exists and your AWS keys may use it."
            ) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError):
            raise Unavailable(f"Cannot reach {self.address}. Check the network and AWS_ENDPOINT_URL.") from None
        except (exceptions.BotoCoreError, ValueError) as error:
            reason = " ".join(str(error).split())
            raise TcplError(f"Cannot use {self.address}: {reason}. Check the address and AWS_* variables.") from None
