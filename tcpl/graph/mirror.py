"""Making part of the database equal to a table, by writing only the difference, in batches.

Labels and types come from this package's constants. Users' text travels only as parameters.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from tcpl.graph.database import Cypher

BATCH = 5000
Properties = dict[str, Any]
Ends = tuple[str, str]


class Link(NamedTuple):
    """A kind of relationship. `ours` is a test on `r` that leaves out those the user made."""

    start: str
    type: str
    end: str
    ours: str = "true"

    @property
    def pattern(self) -> str:
        return f"(a:{self.start} {{catalog: $catalog}})-[r:{self.type}]->(b:{self.end} {{catalog: $catalog}})"


class Change(NamedTuple):
    added: int
    removed: int


def in_batches(cypher: Cypher, query: str, rows: Sequence[Any]) -> None:
    for start in range(0, len(rows), BATCH):
        cypher(f"UNWIND $rows AS row {query}", rows=rows[start : start + BATCH])


def mirror_nodes(cypher: Cypher, label: str, wanted: Mapping[str, Properties]) -> None:
    """Wanted nodes get `from_files: true`. Those no longer wanted get false, and stay until `remove_dropped`."""
    stored = dict(map(tuple, cypher(f"MATCH (n:{label} {{catalog: $catalog}}) RETURN n.id, properties(n)")))
    rows = {key: {"from_files": False} for key, node in stored.items() if node.get("from_files")}
    rows |= {key: {**properties, "from_files": True} for key, properties in wanted.items()}
    changed = [[key, properties] for key, properties in rows.items() if _differs(stored.get(key, {}), properties)]
    in_batches(cypher, f"MERGE (n:{label} {{catalog: $catalog, id: row[0]}}) SET n += row[1]", changed)


def remove_dropped(cypher: Cypher, label: str) -> None:
    """A node that still has a relationship stays: by now that can only be one of the user's."""
    cypher(f"MATCH (n:{label} {{catalog: $catalog, from_files: false}}) WHERE NOT (n)--() DELETE n")


def mirror_links(cypher: Cypher, link: Link, wanted: Mapping[Ends, Properties], keep: Collection[Ends] = ()) -> Change:
    missing = dict(wanted)
    changed, unwanted = [], []
    query = f"MATCH {link.pattern} WHERE {link.ours} RETURN a.id, b.id, elementId(r), properties(r)"
    for start, end, element, stored in cypher(query):
        if (start, end) in missing:
            if _differs(stored, properties := missing.pop((start, end))):
                changed.append([element, properties])
        elif (start, end) not in keep:
            unwanted.append([element])
    # `ours` is tested again, since the user may have curated an edge since it was read.
    one = f"MATCH ()-[r:{link.type}]->() WHERE elementId(r) = row[0] AND {link.ours}"
    in_batches(cypher, f"{one} DELETE r", unwanted)
    in_batches(cypher, f"{one} SET r += row[1]", changed)
    create = f"""
        MATCH (a:{link.start} {{catalog: $catalog, id: row[0]}}) MATCH (b:{link.end} {{catalog: $catalog, id: row[1]}})
        CREATE (a)-[r:{link.type}]->(b) SET r = row[2]"""
    in_batches(cypher, create, [[*ends, properties] for ends, properties in missing.items()])
    return Change(len(missing), len(unwanted))


def _differs(stored: Properties, wanted: Properties) -> bool:
    return any(stored.get(name) != value for name, value in wanted.items())
