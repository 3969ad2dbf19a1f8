"""The R-GCN over resources and concepts, and the head that scores a pair."""

import warnings
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tcpl.model.corpus import Corpus
from tcpl.model.matrices import Pairs, as_pairs, best_in_group, scale_rows

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
    from torch_geometric.nn import RGCNConv

RESOURCES_PER_CONCEPT = 12  # the R-GCN hears from those that dwell on it most
HEAD_WIDTH = 128


class Relation(IntEnum):
    MENTIONS = 0
    PRECEDES = 1
    SIMILAR_TO = 2
    PREREQUISITE_OF = 3


class Structure:
    """The graph as (head, relation, tail) triples. Nodes are the concepts, then the resources."""

    def __init__(self, corpus: Corpus, contexts: Tensor) -> None:
        self.device = contexts.device
        home, number = corpus.home.tocoo(), corpus.resource_number
        kept = best_in_group(home.row, home.data, RESOURCES_PER_CONCEPT)
        similar = as_pairs([(number[one], number[other]) for one, other, _ in corpus.graph.similarities])
        fixed = {
            Relation.MENTIONS: np.column_stack([home.col[kept] + corpus.size, home.row[kept]]),
            Relation.PRECEDES: corpus.order + corpus.size,
            Relation.SIMILAR_TO: similar + corpus.size,
        }
        self._fixed = torch.cat([self.as_triples(pairs, relation) for relation, pairs in fixed.items()])
        self.contexts = contexts
        # A resource starts as the concepts that it deals with, which also serves those that have no text.
        resources = scale_rows(corpus.home.T) @ contexts.cpu().numpy()
        self.resources = functional.normalize(torch.as_tensor(resources, device=self.device), dim=-1)

    def triples(self, prerequisites: Pairs) -> Tensor:
        """[triples, 3], with these prerequisite edges and no others."""
        return torch.cat([self._fixed, self.as_triples(prerequisites, Relation.PREREQUISITE_OF)])

    def as_triples(self, pairs: Pairs, relation: Relation) -> Tensor:
        return torch.as_tensor(np.insert(pairs, 1, relation, axis=1), dtype=torch.long, device=self.device)


class Network(nn.Module):
    def __init__(self, hidden: int, dimensions: int, features: int) -> None:
        super().__init__()
        self.concept_in = nn.Linear(2 * hidden, dimensions)
        self.resource_in = nn.Linear(hidden, dimensions)
        self.convolutions = nn.ModuleList(RGCNConv(dimensions, dimensions, 2 * len(Relation)) for _ in range(2))
        self.relations = nn.Embedding(len(Relation), dimensions)
        nn.init.normal_(self.relations.weight, std=dimensions**-0.5)
        self.as_prerequisite = nn.Linear(2 * dimensions, dimensions)
        self.as_concept = nn.Linear(2 * dimensions, dimensions)
        output = nn.Linear(HEAD_WIDTH, 1)
        self.head = nn.Sequential(nn.Linear(3 * dimensions + features, HEAD_WIDTH), nn.GELU(), nn.Dropout(0.1), output)
        nn.init.constant_(output.bias, -4)  # edges are rare
        self.dropout = nn.Dropout(0.4)

    def encode(self, names: Tensor, structure: Structure, triples: Tensor) -> tuple[Tensor, Tensor]:
        """Each concept's text and graph vectors joined [concepts, 2 * dimensions], and every node's graph vector."""
        text = self.concept_in(self.dropout(torch.cat([names, structure.contexts], dim=-1)))
        nodes = torch.cat([text, self.resource_in(self.dropout(structure.resources))])
        heads, relations, tails = triples.T
        # Messages flow both ways, each way as a relation of its own.
        edges = torch.stack([torch.cat([heads, tails]), torch.cat([tails, heads])])
        kinds = torch.cat([relations, relations + len(Relation)])
        nodes = functional.gelu(self.convolutions[0](nodes, edges, kinds))
        nodes = functional.normalize(self.convolutions[1](nodes, edges, kinds), dim=-1)
        return torch.cat([text, nodes[: len(text)]], dim=-1), nodes

    def forward(self, concepts: Tensor, pairs: Tensor, features: Tensor) -> Tensor:
        """[pairs] log-odds that the first of each pair is a prerequisite of the second."""
        first = self.as_prerequisite(self.dropout(concepts)).index_select(0, pairs[:, 0])
        second = self.as_concept(self.dropout(concepts)).index_select(0, pairs[:, 1])
        return self.head(torch.cat([first, second, first * second, features], dim=-1)).squeeze(-1)
