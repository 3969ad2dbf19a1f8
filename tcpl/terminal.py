"""Output for people. Users' text is never read as markup or as a terminal's control codes."""

import io
import json
import logging
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return prefix + _printable(record.getMessage())


def set_up_terminal() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("tcpl")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False


def print_facts(facts: Mapping[str, str]) -> None:
    width = max(map(len, facts))
    print("\n".join(f"{name:{width}}  {_printable(value)}" for name, value in facts.items()), flush=True)


def print_table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Boxed for a terminal; tab-separated, one line a row, for a pipe."""
    lines = [[_printable(value) for value in row] for row in [columns, *rows]]
    if not sys.stdout.isatty():
        print("\n".join("\t".join(" ".join(cell.split()) for cell in line) for line in lines))
        return
    table = Table(box=box.SIMPLE_HEAD)
    for heading in lines[0]:
        table.add_column(Text(heading), overflow="fold")
    for line in lines[1:]:
        table.add_row(*map(Text, line))
    Console().print(table)


def _printable(value: Any) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return _CONTROL.sub("\ufffd", text)
