"""CSV as spreadsheets save it: any usual separator, any header case, a title above and blank rows between."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tcpl.ingest.decoding import Unreadable
from tcpl.spreadsheet import unprotect

SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 30


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]  # every wanted column; "" where it is absent
    overflows: bool  # it has values to the right of the last heading


class Sheet(NamedTuple):
    rows: list[Row]
    other_columns: list[str]


def parse_sheet(text: str, required: tuple[str, ...], optional: tuple[str, ...]) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a cell may hold a whole transcript
    wanted = required + optional
    separator, header_number, header = _find_header(text, required)
    if twice := [column for column in wanted if header.count(column) > 1]:
        raise Unreadable(f"its header has the column {twice[0]!r} twice")
    rows = []
    number = header_number
    try:
        for record in islice(_records(text, separator, strict=True), header_number, None):
            number += 1
            cells = [unprotect(cell.strip()) for cell in record]
            if any(cells) and _headings(cells) != header:
                named = dict(zip(header, cells, strict=False))
                rows.append(Row(number, {name: named.get(name, "") for name in wanted}, any(cells[len(header) :])))
    except csv.Error:
        raise Unreadable(f"row {number + 1} has a quote mark that is not closed, or text after one") from None
    return Sheet(rows, [column for column in header if column and column not in wanted])


def _find_header(text: str, required: tuple[str, ...]) -> tuple[str, int, list[str]]:
    # A header of one column fits every separator; the first of equals, the comma, then wins.
    found = [
        (separator, number, header)
        for separator in SEPARATORS
        for number, header in enumerate(map(_headings, islice(_records(text, separator), HEADER_WITHIN_ROWS)), 1)
        if set(required) <= set(header)
    ]
    if not found:
        raise Unreadable(f"it has no header row with {' and '.join(map(repr, required))}")
    return min(found, key=lambda choice: choice[1])


def _records(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _headings(cells: list[str]) -> list[str]:
    headings = [cell.strip().casefold() for cell in cells]
    while headings and not headings[-1]:
        headings.pop()
    return headings
