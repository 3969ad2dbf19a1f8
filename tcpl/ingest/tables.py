"""The five optional tables at a catalog's root."""

import math
import re
from collections.abc import Callable

from tcpl.errors import TcplError
from tcpl.ingest.catalog import Catalog, GivenCount, Kind, KnownPair, Order, Resource, Skipped, Table, Term, Text
from tcpl.ingest.decoding import Unreadable, decode
from tcpl.ingest.layout import without_suffix
from tcpl.ingest.sheets import parse_sheet

# In the order of reading: (required columns, optional columns).
COLUMNS = {
    "resources.csv": (("id",), ("course", "position", "title", "text")),
    "resource_prerequisites.csv": (("prerequisite", "resource"), ()),
    "concepts.csv": (("name",), ("aliases",)),
    "prerequisites.csv": (("prerequisite", "concept"), ("label",)),
    "mentions.csv": (("resource", "concept"), ("count",)),
}
MAX_NAME_LENGTH = 500  # ids are index keys in Neo4j, and those stop near 8 kB
_LABELS = dict.fromkeys(["", "1", "1.0", "1,0", "yes", "y", "true"], True)
_LABELS |= dict.fromkeys(["0", "0.0", "0,0", "no", "n", "false"], False)
_GROUPED = re.compile(r"\d{1,3}([,.\s']\d{3})+")
Cells = dict[str, str]


class TableReader:
    """Adds tables to a catalog that already holds its files. A bad row is skipped; a bad table stops the run."""

    def __init__(self, catalog: Catalog, name: str) -> None:
        self.catalog = catalog
        self.name = name
        self.places: dict[str, float] = {}  # the positions that resources.csv gives
        self._index = {resource.id: index for index, resource in enumerate(catalog.resources)}
        # A file may be named without its extension.
        self._index = {without_suffix(key): i for key, i in self._index.items()} | self._index
        self._listed: set[int] = set()
        self._courses = {resource.course for resource in catalog.resources}
        self._spelling = {course.casefold(): course for course in self._courses if course}
        self._uri = ""

    def read(self, path: str, data: bytes, uri: str) -> None:
        handlers: dict[str, Callable[[Cells, str], None]] = {
            "resources.csv": self._resource,
            "resource_prerequisites.csv": self._order,
            "concepts.csv": self._term,
            "prerequisites.csv": self._pair,
            "mentions.csv": self._count,
        }
        required, optional = COLUMNS[path.lower()]
        try:
            sheet = parse_sheet(decode(data), required, optional)
        except Unreadable as reason:
            raise TcplError(f"Cannot read {path}: {reason}. Correct it, or move it out of the catalog.") from None
        if sheet.other_columns:
            unused = ", ".join(sheet.other_columns)
            self.catalog.skipped.append(Skipped(f"{path} columns", f"tcpl does not use {unused}"))
        self.catalog.tables.append(Table(path.lower()))
        self._uri = uri
        for row in sheet.rows:
            where = f"{path} row {row.number}"
            try:
                if row.overflows:
                    raise Unreadable("it has more cells than the header; quote a value that holds the separator")
                if empty := [column for column in required if not row.cells[column]]:
                    raise Unreadable(f"its {empty[0]} is empty")
                if long := [c for c in (*required, "course") if len(row.cells.get(c, "")) > MAX_NAME_LENGTH]:
                    raise Unreadable(f"its {long[0]} is longer than {MAX_NAME_LENGTH} characters")
                handlers[path.lower()](row.cells, where)
            except Unreadable as reason:
                self.catalog.skipped.append(Skipped(where, str(reason)))

    def _resource(self, cells: Cells, where: str) -> None:
        place = _number(cells, "position") if cells["position"] else None
        index = self._index.setdefault(cells["id"], len(self.catalog.resources))
        if index in self._listed:
            raise Unreadable(f"the id {cells['id']!r} is on an earlier row")
        self._listed.add(index)
        if index == len(self.catalog.resources):
            placed = bool(cells["course"]) or place is not None
            course = self.name if placed else None
            kind: Kind = "document" if placed else "description"
            self.catalog.resources.append(Resource(cells["id"], course, None, cells["id"], kind, self._uri))
            self.catalog.texts.append(Text(cells["id"], "", [], []))
        resource = self.catalog.resources[index]
        written = self._spelling.setdefault(cells["course"].casefold(), cells["course"])  # "Algebra" is "algebra"
        self.catalog.resources[index] = resource._replace(
            course=written or resource.course, title=cells["title"] or resource.title
        )
        self._courses.add(self.catalog.resources[index].course)
        if cells["text"]:
            self.catalog.texts[index] = Text(resource.id, cells["text"], [], [])
        if place is not None:
            self.places[resource.id] = place

    def _order(self, cells: Cells, where: str) -> None:
        earlier, later = cells["prerequisite"], cells["resource"]
        if earlier.casefold() == later.casefold():
            raise Unreadable(f"{earlier!r} cannot come before itself")
        courses = [self._spelling.get(written.casefold(), written) for written in (earlier, later)]
        if self._courses.issuperset(courses):
            self.catalog.course_order.append(Order(*courses))
        else:
            self.catalog.resource_order.append(Order(self._resource_id(earlier), self._resource_id(later)))

    def _term(self, cells: Cells, where: str) -> None:
        aliases = [alias.strip() for alias in cells["aliases"].split("|") if alias.strip()]
        self.catalog.terms.append(Term(cells["name"], aliases))

    def _pair(self, cells: Cells, where: str) -> None:
        holds = _LABELS.get(cells["label"].casefold())
        if holds is None:
            raise Unreadable(f"its label is {cells['label']!r}, not 1, 0, yes or no")
        self.catalog.known_pairs.append(KnownPair(cells["prerequisite"], cells["concept"], holds, where))

    def _count(self, cells: Cells, where: str) -> None:
        times = _number(cells, "count") if cells["count"] else 1.0
        if not (0 <= times < 1e9 and times.is_integer()):
            raise Unreadable(f"its count is {cells['count']!r}, not a whole number from 0 up")
        if times:
            resource = self._resource_id(cells["resource"])
            self.catalog.given_counts.append(GivenCount(resource, cells["concept"], int(times), where))

    def _resource_id(self, written: str) -> str:
        if written in self._index:
            return self.catalog.resources[self._index[written]].id
        if written in self._courses:
            raise Unreadable(f"{written!r} is a course, and a resource is needed here")
        raise Unreadable(f"no resource or course has the id {written!r}")


def _number(cells: Cells, column: str) -> float:
    written = cells[column]
    if _GROUPED.fullmatch(written):
        # A count is whole, so 1,200 can only be thousands. 1,000 can still be one.
        if column != "count" or written.endswith((",000", ".000")):
            raise Unreadable(f"its {column} {written!r} could be thousands or decimals; write it without a separator")
        written = re.sub(r"\D", "", written)
    try:
        if math.isfinite(number := float(written.replace(",", "."))):
            return number
    except ValueError:
        pass
    raise Unreadable(f"its {column} is {written!r}, not a number")
