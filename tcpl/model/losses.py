"""The objectives that PyTorch does not supply."""

import torch
from torch import Tensor
from torch.nn import functional

MASKED_SHARE = 0.15
TEMPERATURE = 0.05


def mask_tokens(ids: Tensor, maskable: Tensor, mask_id: int, vocabulary_size: int) -> tuple[Tensor, Tensor]:
    """The corrupted ids, and which to predict: 15%, of which 80% are masked, 10% random and 10% left."""
    chosen = maskable & (torch.rand(ids.shape, device=ids.device) < MASKED_SHARE)
    fate = torch.rand(ids.shape, device=ids.device)
    corrupted = torch.where(chosen & (fate < 0.8), mask_id, ids)
    return torch.where(chosen & (fate >= 0.9), torch.randint_like(ids, vocabulary_size), corrupted), chosen


def info_nce(concepts: Tensor, related: Tensor, unrelated: Tensor, also_related: Tensor) -> Tensor:
    """Each concept must pick its own passage from all in the batch. The vectors are [batch, hidden] and unit length.

    `also_related` [batch, 2 * batch] marks other passages that mention the concept, and so are no negatives.
    """
    logits = concepts @ torch.cat([related, unrelated]).T / TEMPERATURE
    own = torch.arange(len(concepts), device=concepts.device)
    return functional.cross_entropy(logits.masked_fill(also_related, -torch.inf), own)


def transe_hinge(heads: Tensor, relations: Tensor, tails: Tensor, corrupt: Tensor, margin: float) -> Tensor:
    """True triples must be closer, in L1, than those with a corrupted end. All are [triples, dimensions].

    `corrupt` replaces the head in even rows and the tail in odd ones.
    """
    even = (torch.arange(len(heads), device=heads.device) % 2 == 0)[:, None]
    true = (heads + relations - tails).abs().sum(-1)
    false = (torch.where(even, corrupt, heads) + relations - torch.where(even, tails, corrupt)).abs().sum(-1)
    return functional.relu(margin + true - false).mean()
