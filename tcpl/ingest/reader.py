"""From a folder or an s3:// prefix to a Catalog."""

import logging
import math
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import PurePosixPath

from tcpl.errors import TcplError
from tcpl.ingest import captions, documents, layout
from tcpl.ingest.catalog import Catalog, Course, Kind, Resource, Skipped, Text
from tcpl.ingest.decoding import Unreadable, decode
from tcpl.ingest.tables import COLUMNS, TableReader
from tcpl.progress import track
from tcpl.storage import Store, full_address, open_store

log = logging.getLogger(__name__)
MAX_FILE_MB = 20
MAX_TABLE_MB = 500
# Where files differ only in extension, the first of these is read.
SUFFIXES = captions.SUFFIXES + documents.SUFFIXES
# English speech has one of these every 20 characters or so; a fifth of that rate is asked for.
_ENGLISH = re.compile(r"\b(?:the|and|of|to|that|this|it|you|we|with|for|what|be|are|have|is)\b", re.IGNORECASE)


def catalog_name(address: str, name: str | None = None) -> str:
    return name or PurePosixPath(full_address(address)).name


def list_catalog(store: Store, address: str) -> dict[str, int]:
    """The size of each visible file, if any is of a kind that tcpl reads."""
    sizes = {path: size for path, size in store.sizes().items() if not layout.is_hidden(path)}
    if not any(path.lower().endswith(SUFFIXES) or path.lower() in COLUMNS for path in sizes):
        raise TcplError(f"{address} holds no course files. tcpl reads {', '.join(SUFFIXES)} and resources.csv.")
    return sizes


def read_catalog(address: str, name: str | None = None) -> Catalog:
    store, name = open_store(address), catalog_name(address, name)
    sizes = list_catalog(store, address)
    catalog = Catalog()
    _read_files(catalog, store, {path: size for path, size in sizes.items() if path.lower() not in COLUMNS}, name)
    tables = TableReader(catalog, name)
    for path in [path for table in COLUMNS for path in sorted(sizes) if path.lower() == table]:
        if sizes[path] > MAX_TABLE_MB * 2**20:
            raise TcplError(f"{path} is larger than {MAX_TABLE_MB} MB. Keep its texts as separate files.")
        try:
            tables.read(path, store.read(path), store.uri(path))
        except OSError as error:
            raise TcplError(f"Cannot read {path}: {error.strerror or error}.") from None
    if not catalog.resources:
        why = f" {catalog.skipped[0].path} was skipped: {catalog.skipped[0].reason}." if catalog.skipped else ""
        raise TcplError(f"{address} holds no readable lecture or description.{why}")
    _arrange(catalog, tables.places)
    return catalog


def warn_of(skipped: list[Skipped]) -> None:
    """Name what was skipped, in a line for each reason."""
    by_reason: dict[str, list[str]] = {}
    for path, reason in skipped:
        by_reason.setdefault(reason, []).append(path)
    for reason, paths in by_reason.items():
        more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
        log.warning("Skipped %s%s: %s", ", ".join(paths[:5]), more, reason)


def _read_files(catalog: Catalog, store: Store, sizes: dict[str, int], name: str) -> None:
    def fetch(path: str) -> bytes | Unreadable:
        if path.endswith("/"):
            return Unreadable("it is a link to a folder, and those are not followed")
        if path != _printable(path):
            return Unreadable("its name is not valid UTF-8")
        if not path.lower().endswith(SUFFIXES):
            return Unreadable("it is not a kind of file that tcpl reads")
        if layout.is_legal(path):
            return Unreadable("it is a licence")
        if sizes[path] > MAX_FILE_MB * 2**20:
            return Unreadable(f"it is larger than {MAX_FILE_MB} MB")
        try:
            return store.read(path)
        except OSError as error:
            return Unreadable(error.strerror or str(error))

    def preference(path: str) -> tuple[object, ...]:
        suffix = PurePosixPath(path).suffix.lower()
        return layout.order_key(layout.without_suffix(path)), SUFFIXES.index(suffix) if suffix in SUFFIXES else 0, path

    paths = sorted(sizes, key=preference)
    read: dict[str, tuple[str | None, Text]] = {}
    with ThreadPoolExecutor(8) as pool:
        for path, data in zip(track(paths, "Reading files"), pool.map(fetch, paths), strict=True):
            try:
                if isinstance(data, Unreadable):
                    raise data
                read[path] = _parse(path, decode(data), catalog.skipped)
            except Unreadable as reason:
                catalog.skipped.append(Skipped(_printable(path), str(reason)))

    first: dict[tuple[str | None, str], str] = {}
    captioned = {layout.without_suffix(path): path for path in reversed(read) if read[path][1].cue_seconds}
    for path, course in layout.courses_of(read, name).items():
        title, text = read[path]
        # Markdown beside a video is notes on it; any other namesake is its transcript again.
        is_notes = path.lower().endswith((".md", ".markdown"))
        original = path if is_notes else captioned.get(layout.without_suffix(path), path)
        if original == path:
            original = first.setdefault((course, text.text), path)
        if original != path:
            catalog.skipped.append(Skipped(path, f"it is a copy of {original}"))
            continue
        kind: Kind = "video" if text.cue_seconds else "description" if layout.is_description(path) else "document"
        catalog.resources.append(Resource(path, course, None, title or layout.title_of(path), kind, store.uri(path)))
        catalog.texts.append(text)


def _printable(path: str) -> str:
    return path.encode(errors="replace").decode()


def _parse(path: str, source: str, skipped: list[Skipped]) -> tuple[str | None, Text]:
    """The file's own title, if it has one, and its text."""
    title, offsets, seconds = None, [], []
    if path.lower().endswith(captions.SUFFIXES):
        cues, damaged_lines = captions.parse_captions(source)
        skipped += [Skipped(f"{path} line {n}", "its time is unreadable; the words were kept") for n in damaged_lines]
        text = " ".join(cue.text for cue in cues)
        offsets = list(accumulate((len(cue.text) + 1 for cue in cues[:-1]), initial=0))
        seconds = [cue.seconds for cue in cues]
        if len(text) > 500 and len(_ENGLISH.findall(text[:20_000])) < len(text[:20_000]) / 100:
            raise Unreadable("its speech is not English")
    elif path.lower().endswith(".txt"):
        text = source.strip()
    else:
        title, text = documents.parse_markdown(source)
    if not text:
        raise Unreadable("it is empty")
    return title, Text(path, text, offsets, seconds)


def _arrange(catalog: Catalog, places: dict[str, float]) -> None:
    """Sort by course, then by the table's positions, then as read; number the lectures; list the courses."""

    def key(entry: tuple[Resource, Text]) -> tuple[object, ...]:
        resource = entry[0]
        course = resource.course or ""
        return layout.order_key(course), course, resource.kind != "description", places.get(resource.id, math.inf)

    entries = sorted(zip(catalog.resources, catalog.texts, strict=True), key=key)
    catalog.resources, catalog.texts = [], [text for _, text in entries]
    lectures: Counter[str] = Counter()
    described: dict[str, tuple[Resource, Text] | None] = {}
    for resource, text in entries:
        if resource.course:
            described.setdefault(resource.course, (resource, text) if resource.kind == "description" else None)
            if resource.kind != "description":
                lectures[resource.course] += 1
                resource = resource._replace(position=lectures[resource.course])
        catalog.resources.append(resource)
    for course, description in described.items():
        has_heading = description and description[0].title != layout.title_of(description[0].id)
        title = description[0].title if description and has_heading else course
        catalog.courses.append(Course(course, title, description[1].text if description else ""))
