"""Which predictions become edges: a few for each concept, with no cycle."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import rustworkx as rx

from tcpl.graph.options import PublishOptions
from tcpl.graph.records import Label, Prediction

Pair = tuple[str, str]  # (prerequisite, concept)


class Selection(NamedTuple):
    edges: list[Prediction]  # best first
    direct: set[Pair]  # the transitive reduction of the predicted and curated edges together
    curated_cycles: list[list[str]]  # each a group of concepts that the user's own edges join in a circle


def select(predictions: Iterable[Prediction], labels: list[Label], options: PublishOptions) -> Selection:
    """Take the best pairs first, passing over those that the user has decided and those that would close a cycle."""
    graph: rx.PyDiGraph[str, None] = rx.PyDiGraph(multigraph=False)
    nodes: dict[str, int] = {}

    def node(concept: str) -> int:
        if concept not in nodes:
            nodes[concept] = graph.add_node(concept)
        return nodes[concept]

    graph.add_edges_from_no_data(
        [(node(prerequisite), node(concept)) for prerequisite, concept, holds in labels if holds]
    )
    decided = {(label.prerequisite, label.concept) for label in labels}
    edges = []
    taken: Counter[str] = Counter()
    for edge in sorted((p for p in predictions if p.score >= options.min_score), key=lambda p: (-p.score, p)):
        pair = prerequisite, concept = edge.prerequisite, edge.concept
        if pair in decided or prerequisite == concept or taken[concept] >= options.max_prerequisites:
            continue
        if not rx.has_path(graph, node(concept), node(prerequisite)):
            graph.add_edge(node(prerequisite), node(concept), None)
            decided.add(pair)
            taken[concept] += 1
            edges.append(edge)

    # A curated cycle has no reduction of its own, so it counts as one node, and the edges inside it as direct.
    groups = rx.strongly_connected_components(graph)
    group = {member: number for number, members in enumerate(groups) for member in members}
    condensed: rx.PyDiGraph[int, None] = rx.PyDiGraph(multigraph=False)
    condensed.add_nodes_from(range(len(groups)))
    condensed.add_edges_from_no_data([(group[a], group[b]) for a, b in graph.edge_list() if group[a] != group[b]])
    reduced, renumbered = rx.transitive_reduction(condensed)
    direct = {
        (graph[a], graph[b])
        for a, b in graph.edge_list()
        if group[a] == group[b] or reduced.has_edge(renumbered[group[a]], renumbered[group[b]])
    }
    return Selection(edges, direct, sorted(sorted(graph[m] for m in members) for members in groups if len(members) > 1))
