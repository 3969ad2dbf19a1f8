"""Finding the language model's files, by hub name or folder."""

from pathlib import Path

from huggingface_hub import snapshot_download

from tcpl.errors import TcplError, Unavailable

# No pickled weights, and no exports for other runtimes.
_FILES = ["*.json", "*.safetensors", "*.txt", "*.model"]


def locate(encoder: str) -> Path:
    """The model's folder. A hub model is downloaded once; later runs keep that revision and need no network."""
    folder = Path(encoder).expanduser()
    if not folder.is_dir():
        folder = _cached(encoder) or _download(encoder)
    if not _is_model(folder):
        raise TcplError(f"The encoder {encoder} lacks config.json or .safetensors weights. Name another.")
    return folder


def fingerprint(folder: Path) -> str:
    """Changes when the model does."""
    return repr([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(folder.iterdir())])


def _is_model(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


def _snapshot(name: str, offline: bool) -> Path:
    return Path(snapshot_download(name, allow_patterns=_FILES, ignore_patterns="*/*", local_files_only=offline))


def _cached(name: str) -> Path | None:
    try:
        folder = _snapshot(name, offline=True)
    except (OSError, ValueError):
        return None
    return folder if _is_model(folder) else None


def _download(name: str) -> Path:
    advice = "Check the name and the network, or set TCPL_ENCODER to a model's folder."
    try:
        return _snapshot(name, offline=False)
    except ValueError:
        raise TcplError(f"The encoder {name!r} is neither a folder nor a hub name. {advice}") from None
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise Unavailable(f"Cannot download the encoder {name!r} ({type(error).__name__}). {advice}") from None
