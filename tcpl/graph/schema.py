"""The graph's kinds of node and relationship, and its format version."""

from tcpl.errors import TcplError
from tcpl.graph.database import Cypher
from tcpl.graph.mirror import Link

FORMAT = 1
LABELS = ("Catalog", "Course", "Resource", "Concept", "Run")

HAS_RESOURCE = Link("Course", "HAS_RESOURCE", "Resource")
MENTIONS = Link("Resource", "MENTIONS", "Concept")
SIMILAR_TO = Link("Resource", "SIMILAR_TO", "Resource")
PRECEDES = Link("Resource", "PRECEDES", "Resource", "r.from_files")
REQUIRED_FOR = Link("Course", "REQUIRED_FOR", "Course", "r.from_files")
KNOWN = Link("Concept", "PREREQUISITE_OF", "Concept", "r.from_files")
REJECTED = Link("Concept", "NOT_PREREQUISITE_OF", "Concept", "r.from_files")
PREDICTED = Link("Concept", "PREREQUISITE_OF", "Concept", "r.source = 'predicted'")
IS_CURATED = "coalesce(r.source, 'curated') <> 'predicted'"


def check_format(cypher: Cypher) -> None:
    if cypher("MATCH (c:Catalog {catalog: $catalog}) WHERE c.format > $format RETURN 1", format=FORMAT):
        raise TcplError("This catalog's graph was written by a newer tcpl. Upgrade before running on it.")


def create_constraints(cypher: Cypher) -> None:
    for label in LABELS:
        name = f"tcpl_{label.lower()}"
        cypher(f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:{label}) REQUIRE (n.catalog, n.id) IS UNIQUE")
    cypher("CREATE INDEX tcpl_concept_name IF NOT EXISTS FOR (n:Concept) ON (n.name)")
