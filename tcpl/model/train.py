"""Joint training of the text encoder and the R-GCN, on BCE and the TransE hinge."""

import logging
import math
import time
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor
from torch.nn import functional

from tcpl.errors import TcplError
from tcpl.graph.records import Graph
from tcpl.model.device import has_bf16
from tcpl.model.encoder import Encoder
from tcpl.model.episodes import Curriculum, Episode
from tcpl.model.losses import transe_hinge
from tcpl.model.network import Network, Relation
from tcpl.model.options import TrainOptions
from tcpl.model.scorer import Scorer
from tcpl.progress import track

log = logging.getLogger(__name__)
CHECK_EVERY = 25  # steps
PATIENCE = 4  # checks
AVERAGED_STEPS = 50
WEAK_STEPS = 400  # weak labels are slow to learn, and a stop before this would be an accident of a few held-out ones
HINGE_TRIPLES = 256


def train(encoder: Encoder, graph: Graph, options: TrainOptions, seed: int) -> tuple[Scorer, dict[str, Any]]:
    """The model at its best validation loss, and the stage's metrics."""
    start = time.monotonic()
    torch.manual_seed(seed)
    scorer = Scorer(encoder, graph, options.dimensions)
    curriculum = Curriculum(scorer.features, scorer.candidates, np.random.default_rng(seed))
    known, weak = len(scorer.corpus.known), curriculum.weak_labels
    log.info("Training on %d curated and %d weak labels, on %s", known, weak, scorer.device)
    # The scorer's network is a running average of the one that learns. From one step to the next, all scores swing
    # together, which would decide when training stops and how many edges pass the threshold.
    learner = deepcopy(scorer.network).train()
    groups = [
        {"params": encoder.thaw(1), "lr": options.text_learning_rate},
        {"params": list(learner.parameters()), "lr": options.graph_learning_rate},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)

    history = []
    best, best_step, best_weights = math.inf, 0, None
    for step in track(range(1, options.max_steps + 1), "Training"):
        loss = _joint_loss(scorer, learner, curriculum.episodes[step % len(curriculum.episodes)], step, options)
        if not loss.isfinite():
            raise TcplError(f"Training diverged at step {step}. Lower the learning rates in the train settings.")
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        for average, weight in zip(scorer.network.parameters(), learner.parameters(), strict=True):
            average.data.lerp_(weight.data, max(1 / AVERAGED_STEPS, 5 / (step + 4)))
        if curriculum.validation and (step % CHECK_EVERY == 0 or step == options.max_steps):
            history.append(
                {"step": step, "train_loss": round(loss.item(), 4), **_validate(scorer, curriculum.validation)}
            )
            if history[-1]["loss"] < best or step <= WEAK_STEPS * curriculum.weak_weight:
                best, best_step, best_weights = history[-1]["loss"], step, scorer.weights()
            elif step - best_step >= PATIENCE * CHECK_EVERY:
                break
    if best_weights:
        scorer.restore(best_weights)
    log.info("Trained for %d steps in %.0f s", step, time.monotonic() - start)
    return scorer, {
        "supervision": "mixed" if known and weak else "curated" if known else "weak",
        "curated_labels": known,
        "rejections": len(scorer.corpus.rejected),
        "weak_labels": weak,
        "weak_weight": round(curriculum.weak_weight, 3),
        "device": scorer.device.type,
        "bf16": has_bf16(scorer.device),
        "steps": step,
        "validation": next((check for check in history if check["step"] == best_step), None),
        "history": history,
    }


def _joint_loss(scorer: Scorer, network: Network, episode: Episode, step: int, options: TrainOptions) -> Tensor:
    triples = scorer.structure.triples(episode.visible)
    concepts, nodes = network.encode(scorer.tower.step(step), scorer.structure, triples)
    bce = _bce(scorer, episode, _logits(scorer, network, episode, concepts))

    hidden = scorer.structure.as_triples(episode.pairs[episode.target > 0], Relation.PREREQUISITE_OF)
    heads, relations, tails = torch.cat([hidden, triples[torch.randperm(len(triples))[:HINGE_TRIPLES]]]).T
    strangers = torch.randint(len(nodes), heads.shape, device=nodes.device)
    head, tail, corrupt = (nodes.index_select(0, rows) for rows in (heads, tails, strangers))
    hinge = transe_hinge(head, network.relations(relations), tail, corrupt, options.margin)
    return options.eta * bce + (1 - options.eta) * hinge


def _logits(scorer: Scorer, network: Network, episode: Episode, concepts: Tensor) -> Tensor:
    return network(concepts, scorer.tensor(episode.pairs), scorer.tensor(episode.features)) + episode.offset


def _bce(scorer: Scorer, episode: Episode, logits: Tensor) -> Tensor:
    """For each edge rather than each pair, so that it keeps its weight beside the hinge however rare edges are."""
    target, weight = scorer.tensor(episode.target), scorer.tensor(episode.weight)
    total = functional.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")
    return total / weight[target > 0].sum()


@torch.no_grad()
def _validate(scorer: Scorer, episode: Episode) -> dict[str, float]:
    logits = _logits(scorer, scorer.network, episode, scorer.concept_vectors(episode.visible))
    auc = roc_auc_score(episode.target > 0, logits.cpu().numpy())
    return {"loss": round(_bce(scorer, episode, logits).item(), 4), "auc": round(float(auc), 4)}
