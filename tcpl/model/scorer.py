"""The whole model on one snapshot: text encoder, R-GCN and head."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from tcpl.graph.records import Graph, Prediction
from tcpl.model.corpus import Corpus
from tcpl.model.encoder import Encoder, NameTower
from tcpl.model.features import Features, chunks
from tcpl.model.matrices import Pairs, codes
from tcpl.model.network import Network, Structure
from tcpl.progress import track

CONTEXT_TOKENS = 96
Weights = dict[str, Tensor]


class Scorer:
    def __init__(
        self, encoder: Encoder, graph: Graph, dimensions: int, weights: Mapping[str, Tensor] | None = None
    ) -> None:
        """`encoder` is as pre-training left it. `weights`, from `self.weights()`, restore a trained model."""
        self.device = encoder.device
        self.corpus = Corpus(graph)
        self.tower = NameTower(encoder, [concept.name for concept in graph.concepts])
        names = self.tower.vectors
        contexts = (
            weights["contexts"].to(self.device)
            if weights
            else encoder.embed_all(self.corpus.teaching_texts(), CONTEXT_TOKENS)
        )
        self.structure = Structure(self.corpus, contexts)
        self.features = Features(self.corpus, names.cpu().numpy(), contexts.cpu().numpy())
        self.candidates = self.corpus.candidates(self.features.names)
        width = self._features_of(self.candidates[:1]).shape[1]
        self.network = Network(names.shape[1], dimensions, width).to(self.device).eval()
        self.learned = torch.nn.ModuleDict({"top_layer": self.tower.layer, "network": self.network})
        if weights:
            self.restore(weights)

    def weights(self) -> Weights:
        state = {**self.learned.state_dict(), "contexts": self.structure.contexts}
        return {name: tensor.detach().cpu().clone() for name, tensor in state.items()}

    def restore(self, weights: Mapping[str, Tensor]) -> None:
        self.learned.load_state_dict({name: tensor for name, tensor in weights.items() if name != "contexts"})

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    @torch.no_grad()
    def concept_vectors(self, visible: Pairs) -> Tensor:
        return self.network.encode(self.tower.refresh(), self.structure, self.structure.triples(visible))[0]

    @torch.no_grad()
    def predict(self) -> list[Prediction]:
        """Every candidate pair, best first. A pair that the user has decided scores 1 or 0."""
        vectors = self.concept_vectors(self.corpus.known)
        logits = [
            self.network(vectors, self.tensor(pairs), self.tensor(self._features_of(pairs))).cpu()
            for pairs in track(chunks(self.candidates), "Scoring")
        ]
        scores = torch.cat(logits).double().sigmoid().numpy()
        scores[np.isin(codes(self.candidates), codes(self.corpus.known))] = 1
        scores[np.isin(codes(self.candidates), codes(self.corpus.rejected))] = 0
        order = np.argsort(-scores, kind="stable")
        ids = np.array([concept.id for concept in self.corpus.graph.concepts], dtype=object)
        return list(map(Prediction, *ids[self.candidates[order].T], scores[order].tolist()))

    def _features_of(self, pairs: Pairs) -> np.ndarray:
        return np.hstack([self.features.of_corpus(pairs), self.features.of_edges(pairs, self.corpus.known)])
