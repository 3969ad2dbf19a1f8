"""A user's own Cypher, with its answer as plain values."""

import math
from typing import Any, NamedTuple

from neo4j.graph import Entity, Path

from tcpl.graph.database import Database


class Answer(NamedTuple):
    columns: list[str]
    rows: list[dict[str, Any]]  # fit for JSON
    changes: dict[str, int]  # such as relationships_created


def run_query(database: Database, cypher: str, parameters: dict[str, Any]) -> Answer:
    result = database.session.run(cypher, parameters)
    columns = list(result.keys())
    rows = [{column: _plain(value) for column, value in record.items()} for record in result]
    counters = vars(result.consume().counters)
    return Answer(columns, rows, {name: count for name, count in counters.items() if count and name[0] != "_"})


def _plain(value: Any) -> Any:
    """A node or relationship becomes its properties, a path its nodes and relationships in turn, a time ISO 8601."""
    if isinstance(value, Entity | dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, Path):
        steps = [part for step in zip(value.relationships, value.nodes[1:], strict=True) for part in step]
        return _plain([value.start_node, *steps])
    if hasattr(value, "iso_format"):
        return value.iso_format()
    if isinstance(value, list | tuple | bytes | bytearray):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
