"""From a catalog and its concepts to the resource-concept graph."""

from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import NearestNeighbors

from tcpl.errors import TcplError
from tcpl.graph.records import Extraction, Graph, Mention, Similarity
from tcpl.ingest.catalog import Catalog, Order

SIMILAR_RESOURCES = 3
MIN_SIMILARITY = 0.3


def build_graph(catalog: Catalog, extraction: Extraction) -> Graph:
    if len(extraction.concepts) < 2:
        raise TcplError(
            f"Found {len(extraction.concepts)} of the two concepts that an edge needs. "
            "Add more English course text, or list the concepts in concepts.csv."
        )
    lectures = [resource for resource in catalog.resources if resource.position]
    sequence = [Order(one.id, following.id) for one, following in pairwise(lectures) if one.course == following.course]
    return Graph(
        courses=catalog.courses,
        resources=catalog.resources,
        concepts=extraction.concepts,
        mentions=extraction.mentions,
        resource_order=sequence + catalog.resource_order,
        course_order=catalog.course_order,
        similarities=_similarities(extraction.mentions),
        labels=extraction.labels,
        passages=extraction.passages,
    ).canonical()


def _similarities(mentions: list[Mention]) -> list[Similarity]:
    """Each resource's nearest few, by the cosine of their concepts' TF-IDF."""
    resources, rows = np.unique([mention.resource for mention in mentions], return_inverse=True)
    if len(resources) < 2:
        return []
    _, columns = np.unique([mention.concept for mention in mentions], return_inverse=True)
    counts = sparse.csr_matrix(([float(mention.times) for mention in mentions], (rows, columns)))
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    search = NearestNeighbors(n_neighbors=min(SIMILAR_RESOURCES, len(resources) - 1), metric="cosine")
    distances, neighbours = search.fit(vectors).kneighbors()
    return [
        Similarity(
            str(resources[row]), str(resources[neighbours[row, rank]]), round(1 - float(distances[row, rank]), 3)
        )
        for row, rank in np.argwhere(distances <= 1 - MIN_SIMILARITY)
    ]
