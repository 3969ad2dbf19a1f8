"""The language model: text in, vectors out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForMaskedLM, AutoTokenizer

from tcpl.errors import TcplError
from tcpl.model.device import mixed_precision
from tcpl.progress import track

BATCH = 64
Batch = Mapping[str, Tensor]  # input_ids and attention_mask, each [texts, tokens]


class Encoder:
    """A BERT-like checkpoint. Everything starts frozen; each stage thaws the layers that it trains."""

    def __init__(self, folder: Path, device: torch.device, changes: Mapping[str, Tensor] | None = None) -> None:
        """`changes` are weights from an earlier stage, to lay over the checkpoint's."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.manual_seed(0)  # a head that the checkpoint lacks is drawn at random as it loads
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(folder)
            loaded: Any = AutoModelForMaskedLM.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
        except (OSError, ValueError) as error:
            raise TcplError(f"{folder} is not a BERT-like model: {str(error).splitlines()[0]}") from None
        self.model, loading = loaded
        self.device = device
        self.model.load_state_dict(changes or {}, strict=False)
        self.model.to(device).eval().requires_grad_(False)
        self._changed = set(changes or {})
        depth = self.model.config.num_hidden_layers
        stacks = [m for m in self.model.base_model.modules() if isinstance(m, nn.ModuleList) and len(m) == depth]
        if not stacks or self.tokenizer.mask_token_id is None:
            raise TcplError(f"{folder} is not a BERT-like model: it needs a mask token and a stack of layers.")
        self.layers = stacks[0]
        body = set(self.model.base_model.parameters())
        self.head = [weight for weight in self.model.parameters() if weight not in body]
        # Sentence-embedding checkpoints come without the masked-LM head.
        self.head_is_trained = not loading["missing_keys"]

    def thaw(self, layers: int) -> list[nn.Parameter]:
        """Let the top layers learn, and return their weights."""
        top = self.layers[-layers:].requires_grad_(True)
        weights = set(top.parameters())
        self._changed |= {name for name, weight in self.model.named_parameters() if weight in weights}
        return list(top.parameters())

    def changes(self) -> dict[str, Tensor]:
        """The weights that may differ from the checkpoint's."""
        weights = self.model.state_dict()
        return {name: weights[name].detach().cpu().clone() for name in sorted(self._changed)}

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> Batch:
        batch = self.tokenizer(list(texts), padding=True, truncation=True, max_length=max_tokens, return_tensors="pt")
        return {name: batch[name].to(self.device) for name in ("input_ids", "attention_mask")}

    def embed(self, batch: Batch) -> Tensor:
        """[texts, hidden] unit vectors."""
        with mixed_precision(self.device):
            return pool(self.model.base_model(**batch).last_hidden_state, batch["attention_mask"])

    @torch.no_grad()
    def embed_all(self, texts: Sequence[str], max_tokens: int) -> Tensor:
        vectors = torch.empty(len(texts), self.model.config.hidden_size, device=self.device)
        for rows in track(batches_by_length(texts), "Encoding passages"):
            vectors[rows] = self.embed(self.tokenize([texts[row] for row in rows], max_tokens))
        return vectors


class NameTower:
    """Concept names through the encoder while its top layer learns.

    The frozen layers run once: what they hand to the top layer is recorded, and replayed at every step.
    A step sends gradients through one batch of names, and takes the rest from the last time they ran.
    """

    def __init__(self, encoder: Encoder, names: Sequence[str]) -> None:
        self.layer = encoder.layers[-1]
        self.device = encoder.device
        self._batches: list[tuple[Tensor, Tensor, tuple[Any, ...], dict[str, Any]]] = []
        calls: list[tuple[tuple[Any, ...], dict[str, Any]]] = []
        hook = self.layer.register_forward_pre_hook(lambda _, *call: calls.append(call), with_kwargs=True)
        with hook, torch.no_grad():
            for rows in track(batches_by_length(names), "Encoding names"):
                batch = encoder.tokenize([names[row] for row in rows], max_tokens=24)
                encoder.embed(batch)
                self._batches.append((torch.tensor(rows, device=self.device), batch["attention_mask"], *calls.pop()))
        self.vectors = torch.zeros(len(names), encoder.model.config.hidden_size, device=self.device)
        self.refresh()

    def step(self, number: int) -> Tensor:
        """[concepts, hidden], of which one batch is fresh and carries gradients."""
        rows, mask, args, kwargs = self._batches[number % len(self._batches)]
        with mixed_precision(self.device):
            output = self.layer(*args, **kwargs)
        vectors = self.vectors.index_copy(0, rows, pool(output[0] if isinstance(output, tuple) else output, mask))
        self.vectors = vectors.detach()
        return vectors

    @torch.no_grad()
    def refresh(self) -> Tensor:
        for number in range(len(self._batches)):
            self.step(number)
        return self.vectors


def pool(states: Tensor, mask: Tensor) -> Tensor:
    """[texts, tokens, hidden] to the direction of each text's mean."""
    return functional.normalize((states.float() * mask[..., None]).sum(1), dim=-1)


def batches_by_length(texts: Sequence[str]) -> list[list[int]]:
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    return [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
