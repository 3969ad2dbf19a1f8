"""Loading a catalog's graph into Neo4j. Predicted edges are left as they are until the next publish."""

from tcpl.artifacts import digest
from tcpl.errors import TcplError
from tcpl.graph import schema
from tcpl.graph.database import Cypher
from tcpl.graph.mirror import mirror_links, mirror_nodes, remove_dropped
from tcpl.graph.records import Graph, Label
from tcpl.ingest.catalog import Text

SAMPLE = 100  # digests of texts, by which a catalog is known again after it moves


def claim_name(cypher: Cypher, name: str, address: str, texts: list[Text], name_was_chosen: bool) -> None:
    """Stop one catalog from replacing another merely because their folders have the same name."""
    digests = {digest(text.text or text.resource) for text in texts}
    for source, sample in cypher("MATCH (c:Catalog {catalog: $catalog}) RETURN c.source, c.sample"):
        if source != address and digests.isdisjoint(sample or []) and not name_was_chosen:
            raise TcplError(
                f"The graph already has a catalog named {name!r}, read from {source}, and {address} shares no text "
                f"with it. Give this one its own name with --name, or pass --name {name!r} to replace that one."
            )
    schema.create_constraints(cypher)
    cypher(
        "MERGE (c:Catalog {catalog: $catalog, id: $catalog}) SET c += $properties",
        properties={"source": address, "sample": sorted(digests)[:SAMPLE], "format": schema.FORMAT},
    )


def load_graph(cypher: Cypher, graph: Graph) -> None:
    """Everything but the labels. Safe to repeat after a fault at any point."""
    cypher("MATCH (c:Concept {catalog: $catalog}) WHERE c.id IS NULL SET c.id = randomUUID()")  # made in Cypher
    mirror_nodes(cypher, "Course", {c.id: {"title": c.title, "description": c.description} for c in graph.courses})
    mirror_nodes(cypher, "Resource", {r.id: {"title": r.title, "kind": r.kind, "uri": r.uri} for r in graph.resources})
    mirror_nodes(cypher, "Concept", {c.id: {"name": c.name, "aliases": c.aliases} for c in graph.concepts})
    members = {(r.course, r.id): {"position": r.position} for r in graph.resources if r.course}
    mirror_links(cypher, schema.HAS_RESOURCE, members)
    for link, order in ((schema.PRECEDES, graph.resource_order), (schema.REQUIRED_FOR, graph.course_order)):
        mirror_links(cypher, link, {(earlier, later): {"from_files": True} for earlier, later in order})
    mirror_links(cypher, schema.SIMILAR_TO, {(s.resource, s.other): {"score": s.score} for s in graph.similarities})
    mentions = {
        (m.resource, m.concept): {"count": m.times, "first_seconds": m.first_seconds, "teaches": m.teaches}
        for m in graph.mentions
    }
    mirror_links(cypher, schema.MENTIONS, mentions)
    remove_dropped(cypher, "Resource")
    remove_dropped(cypher, "Course")


def load_labels(cypher: Cypher, labels: list[Label], stranded: list[Label]) -> None:
    """Make the edges that came from prerequisites.csv match it. Those made in Cypher are not touched."""
    for link, holds, properties in (
        (schema.KNOWN, True, {"score": 1.0, "evidence": "Listed in prerequisites.csv."}),
        (schema.REJECTED, False, {}),
    ):
        query = f"MATCH {link.pattern} WHERE r.from_files IS NULL AND {schema.IS_CURATED} RETURN a.id, b.id"
        made_in_cypher = set(map(tuple, cypher(query)))
        pairs = [label[:2] for label in labels if label.holds == holds and label[:2] not in made_in_cypher]
        wanted = {pair: {**properties, "source": "curated", "from_files": True} for pair in pairs}
        mirror_links(cypher, link, wanted, keep={label[:2] for label in stranded if label.holds == holds})
