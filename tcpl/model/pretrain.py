"""Continual pre-training on the catalog's own text: masked LM and relationship discrimination."""

import logging
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from tcpl.graph.records import Graph, Passage
from tcpl.model.device import mixed_precision
from tcpl.model.encoder import Batch, Encoder
from tcpl.model.losses import info_nce, mask_tokens
from tcpl.model.options import PretrainOptions
from tcpl.progress import track

log = logging.getLogger(__name__)
SEQUENCE = 96  # tokens; about one passage
MLM_BATCH = 16
DISCRIMINATION_BATCH = 8
STEP_TOKENS = (MLM_BATCH + 2 * DISCRIMINATION_BATCH) * SEQUENCE + DISCRIMINATION_BATCH * 16  # at most
MAX_EPOCHS = 3
HEAD_ONLY_SHARE = 0.5  # of the steps, when the checkpoint has no trained masked-LM head
HEAD_LEARNING_RATE = 2e-3


def pretrain(encoder: Encoder, graph: Graph, options: PretrainOptions, seed: int) -> dict[str, Any]:
    """Adapt the encoder in place, and return the stage's metrics."""
    passages = [passage for passage in graph.passages if passage.text]
    steps = min(options.tokens // STEP_TOKENS, -(-MAX_EPOCHS * len(passages) // MLM_BATCH))
    if not steps:
        return {"steps": 0, "tokens": 0}
    start = time.monotonic()
    torch.manual_seed(seed)
    rng = random.Random(seed)
    triples = Triples(graph, passages, rng)
    texts = cycle(passage.text for passage in rng.sample(passages, len(passages)))
    batches = [encoder.tokenize(list(islice(texts, MLM_BATCH)), SEQUENCE) for _ in range(steps)]

    body = encoder.thaw(options.layers)
    top = encoder.layers[-options.layers :]
    for weight in encoder.head:
        weight.requires_grad_(True)
    head_only = 0 if encoder.head_is_trained else _prime_head(encoder, batches)
    head_rate = HEAD_LEARNING_RATE if head_only else options.learning_rate
    groups = [{"params": body, "lr": options.learning_rate}, {"params": encoder.head, "lr": head_rate}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 5, 1 - 0.9 * step / steps))

    history: dict[str, list[float]] = defaultdict(list)
    tokens = 0
    for step in track(range(steps), "Pre-training"):
        tokens += int(batches[step]["attention_mask"].sum())
        top.requires_grad_(step >= head_only)
        losses = {"masked_lm": _masked_lm(encoder, batches[step])}
        top.requires_grad_(True)
        if triples.concepts:
            names, related, also_related = triples.draw()
            name_batch, passage_batch = encoder.tokenize(names, 16), encoder.tokenize(related, SEQUENCE)
            tokens += int(name_batch["attention_mask"].sum() + passage_batch["attention_mask"].sum())
            positive, negative = encoder.embed(passage_batch).chunk(2)
            losses["discrimination"] = info_nce(
                encoder.embed(name_batch), positive, negative, also_related.to(encoder.device)
            )
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(body, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        for name, loss in losses.items():
            history[name].append(round(loss.item(), 3))
    encoder.model.requires_grad_(False)
    log.info("Pre-trained on %d tokens in %.0f s", tokens, time.monotonic() - start)
    return {"steps": steps, "tokens": tokens, "head_only_steps": head_only, "loss": dict(history)}


def _prime_head(encoder: Encoder, batches: list[Batch]) -> int:
    """Start a new head at the words' frequencies, and return how many steps it learns before the encoder listens."""
    bias = encoder.model.get_output_embeddings().bias
    if bias is not None:
        ids = torch.cat([batch["input_ids"][batch["attention_mask"].bool()] for batch in batches])
        bias.data.copy_((torch.bincount(ids, minlength=len(bias)) + 0.05).log())
    return max(1, round(HEAD_ONLY_SHARE * len(batches)))


def _masked_lm(encoder: Encoder, batch: Batch) -> Tensor:
    ids, tokenizer = batch["input_ids"], encoder.tokenizer
    maskable = ~torch.isin(ids, torch.tensor(tokenizer.all_special_ids, device=ids.device))
    corrupted, chosen = mask_tokens(ids, maskable, tokenizer.mask_token_id, len(tokenizer))
    # The projection onto the vocabulary costs as much as the encoder, so only chosen positions go through it.
    output_layer = encoder.model.get_output_embeddings()
    with output_layer.register_forward_pre_hook(lambda _, inputs: inputs[0][chosen]), mixed_precision(encoder.device):
        logits = encoder.model(input_ids=corrupted, attention_mask=batch["attention_mask"]).logits
    return functional.cross_entropy(logits.float(), ids[chosen], reduction="sum") / max(1, len(logits))


class Triples:
    """Draws a concept, a passage that mentions it, and a passage from somewhere unrelated."""

    def __init__(self, graph: Graph, passages: list[Passage], rng: random.Random) -> None:
        self.passages, self.rng = passages, rng
        self.names = {concept.id: concept.name for concept in graph.concepts}
        course_of = {resource.id: resource.course or resource.id for resource in graph.resources}
        self.course = [course_of[passage.resource] for passage in passages]
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, passage in enumerate(passages):
            for concept in passage.concepts:
                self.places[concept].append(place)
        self.courses = {concept: {self.course[place] for place in places} for concept, places in self.places.items()}
        self.concepts = sorted(self.places)
        self._queue = self._endlessly()

    def draw(self) -> tuple[list[str], list[str], Tensor]:
        """Names; their related then their unrelated passages; and the mask that `info_nce` takes."""
        concepts = list(islice(self._queue, min(DISCRIMINATION_BATCH, len(self.concepts))))
        related = [self.rng.choice(self.places[concept]) for concept in concepts]
        places = related + [self.unrelated(*pair) for pair in zip(concepts, related, strict=True)]
        also_related = torch.tensor([[c in self.passages[place].concepts for place in places] for c in concepts])
        return (
            [self.names[c] for c in concepts],
            [self.passages[p].text for p in places],
            also_related.fill_diagonal_(False),
        )

    def unrelated(self, concept: str, related: int) -> int:
        """Of a few passages drawn, one from a course that never mentions the concept, or else the most distant."""

        def remoteness(place: int) -> tuple[bool, bool, int]:
            other_course = self.course[place] not in self.courses[concept]
            return (
                other_course,
                concept not in self.passages[place].concepts,
                0 if other_course else abs(place - related),
            )

        return max(self.rng.choices(range(len(self.passages)), k=8), key=remoteness)

    def _endlessly(self) -> Iterator[str]:
        while True:
            yield from self.rng.sample(self.concepts, len(self.concepts))
