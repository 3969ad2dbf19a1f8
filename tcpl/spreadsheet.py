"""CSV output in which a name stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tcpl.errors import TcplError

_FORMULA = re.compile(r"'*[=+\-@]")


def protect(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unprotect(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def check_destination(path: Path) -> None:
    """Refuse now what would fail after minutes of work."""
    if path.is_dir() or not path.parent.is_dir():
        raise TcplError(f"Cannot write {path}. Name a file in a folder that exists.")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([protect(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    try:
        path.write_text(text.getvalue(), encoding="utf-8", newline="")
    except OSError as error:
        raise TcplError(f"Cannot write {path}: {error.strerror}.") from None
