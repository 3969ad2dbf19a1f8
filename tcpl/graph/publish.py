"""Replacing a catalog's predicted edges, in one transaction."""

import json
from typing import Any, NamedTuple

from tcpl.graph import schema
from tcpl.graph.database import Cypher, Database
from tcpl.graph.evidence import Evidence
from tcpl.graph.mirror import Change, in_batches, mirror_links, remove_dropped
from tcpl.graph.options import PublishOptions
from tcpl.graph.records import Graph, Prediction
from tcpl.graph.selection import select
from tcpl.graph.snapshot import read_labels


class Run(NamedTuple):
    id: str
    catalog: str
    model: str  # the address of its weights
    metrics: dict[str, Any]


class Edge(NamedTuple):
    """A published edge, with its concepts' names."""

    prerequisite: str
    concept: str
    score: float
    direct: bool
    evidence: str


class Publication(NamedTuple):
    edges: list[Edge]  # best first
    change: Change
    curated_cycles: list[list[str]]  # names


def publish(
    database: Database, run: Run, graph: Graph, predictions: list[Prediction], options: PublishOptions
) -> Publication:
    evidence = Evidence(graph)
    names = evidence.names

    def work(cypher: Cypher) -> Publication:
        # The labels are read again: users may have curated since the snapshot.
        selection = select(predictions, read_labels(cypher), options)
        edges = {
            (p, c): Edge(names[p], names[c], round(score, 4), (p, c) in selection.direct, evidence.describe(p, c))
            for p, c, score in selection.edges
        }
        wanted = {
            pair: {"source": "predicted", "score": e.score, "direct": e.direct, "evidence": e.evidence, "run": run.id}
            for pair, e in edges.items()
        }
        change = mirror_links(cypher, schema.PREDICTED, wanted)
        curated = cypher(f"MATCH {schema.KNOWN.pattern} WHERE {schema.IS_CURATED} RETURN a.id, b.id, elementId(r)")
        marks = [[element, (prerequisite, concept) in selection.direct] for prerequisite, concept, element in curated]
        in_batches(cypher, "MATCH ()-[r]->() WHERE elementId(r) = row[0] SET r.direct = row[1]", marks)
        remove_dropped(cypher, "Concept")
        cypher(
            "MERGE (r:Run {catalog: $catalog, id: $id}) SET r += $properties, r.published_at = datetime()",
            id=run.id,
            properties={"model": run.model, "metrics": json.dumps(run.metrics)},
        )
        cycles = [[names.get(concept, concept) for concept in cycle] for cycle in selection.curated_cycles]
        return Publication(list(edges.values()), change, cycles)

    return database.transaction(run.catalog, work)
