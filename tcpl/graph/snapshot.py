"""Reading a catalog's graph back out of Neo4j, with whatever users have curated there."""

from tcpl.graph import schema
from tcpl.graph.database import Cypher
from tcpl.graph.mirror import Link
from tcpl.graph.records import Concept, Graph, Label, Mention, Passage, Similarity
from tcpl.ingest.catalog import Course, Order, Resource


def read_labels(cypher: Cypher) -> list[Label]:
    return [
        Label(prerequisite, concept, holds)
        for link, holds, test in ((schema.KNOWN, True, schema.IS_CURATED), (schema.REJECTED, False, "true"))
        for prerequisite, concept in cypher(f"MATCH {link.pattern} WHERE {test} AND a.id <> b.id RETURN a.id, b.id")
    ]


def read_snapshot(cypher: Cypher, passages: list[Passage]) -> Graph:
    """`passages` come from the artifact store: Neo4j holds no lecture's text."""

    def between_current(link: Link, properties: str = "") -> list:
        return cypher(f"MATCH {link.pattern} WHERE a.from_files AND b.from_files RETURN a.id, b.id{properties}")

    labels = read_labels(cypher)
    concepts = cypher(
        """MATCH (c:Concept {catalog: $catalog}) WHERE c.from_files OR c.id IN $labelled
        RETURN c.id, coalesce(c.name, c.id), coalesce(c.aliases, [])""",
        labelled=list({concept for label in labels for concept in label[:2]}),
    )
    courses = cypher("MATCH (c:Course {catalog: $catalog, from_files: true}) RETURN c.id, c.title, c.description")
    resources = cypher(
        """MATCH (r:Resource {catalog: $catalog, from_files: true})
        OPTIONAL MATCH (c:Course {catalog: $catalog})-[h:HAS_RESOURCE]->(r)
        RETURN r.id, c.id, h.position, r.title, r.kind, r.uri"""
    )
    return Graph(
        courses=[Course(*row) for row in courses],
        resources=[Resource(*row) for row in resources],
        concepts=[Concept(*row) for row in concepts],
        mentions=[Mention(*row) for row in between_current(schema.MENTIONS, ", r.count, r.first_seconds, r.teaches")],
        resource_order=[Order(*row) for row in between_current(schema.PRECEDES)],
        course_order=[Order(*row) for row in between_current(schema.REQUIRED_FOR)],
        similarities=[Similarity(*row) for row in between_current(schema.SIMILAR_TO, ", r.score")],
        labels=labels,
        passages=passages,
    ).canonical()
