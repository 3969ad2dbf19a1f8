import math
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load, save
from scipy import sparse

from rig import EXAMPLE, graph_of, write
from tcpl.errors import TcplError
from tcpl.graph.records import Label
from tcpl.model import corpus, device, matrices
from tcpl.model.encoder import Encoder, NameTower
from tcpl.model.episodes import Curriculum
from tcpl.model.losses import info_nce, mask_tokens, transe_hinge
from tcpl.model.matrices import codes
from tcpl.model.options import PretrainOptions, TrainOptions
from tcpl.model.pretrain import Triples, pretrain
from tcpl.model.scorer import Scorer
from tcpl.model.train import train

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def graph():
    return graph_of(EXAMPLE)


@pytest.fixture
def encoder(tiny_encoder):
    return Encoder(tiny_encoder, CPU)


def with_hubs(graph):
    """Labels that only the labels can teach: the last two concepts come before all the others."""
    ids = [concept.id for concept in graph.concepts]
    return replace(graph, labels=[Label(hub, other, True) for hub in ids[-2:] for other in ids[2:-2]]), ids


def test_masking_rates():
    torch.manual_seed(0)
    ids = torch.full((400, 500), 7)
    maskable = torch.arange(500).expand(400, -1) > 0
    corrupted, chosen = mask_tokens(ids, maskable, mask_id=4, vocabulary_size=100_000)
    assert not chosen[:, 0].any()
    assert (corrupted[~chosen] == 7).all()
    shares = [chosen.float().mean(), (corrupted[chosen] == 4).float().mean(), (corrupted[chosen] == 7).float().mean()]
    assert shares == pytest.approx([0.15, 0.8, 0.1], abs=0.01)


def test_info_nce_on_a_worked_case():
    concepts, unrelated = torch.eye(2), torch.tensor([[0.96, 0.28], [-1.0, 0.0]])
    rows = [(1, 0, 0.96, -1), (1, 0, 0.28, 0)]  # each concept's cosines, its own passage first
    expected = sum(math.log(sum(math.exp((cosine - 1) / 0.05) for cosine in row)) for row in rows) / 2
    mask = torch.zeros(2, 4, dtype=torch.bool)
    assert info_nce(concepts, concepts, unrelated, mask).item() == pytest.approx(expected, rel=1e-4)
    mask[0, 2] = True
    assert info_nce(concepts, concepts, unrelated, mask).item() == pytest.approx(0, abs=1e-4)


def test_the_hinge_wants_true_triples_closer():
    heads, relations, tails = torch.zeros(2, 1), torch.ones(2, 1), torch.tensor([[1.0], [3.0]])
    # Row 0: true 0, corrupt head 5, no loss. Row 1: true 2, corrupt tail 0.5, loss 1 + 2 - 0.5.
    assert transe_hinge(heads, relations, tails, torch.tensor([[5.0], [1.5]]), margin=1).item() == 2.5 / 2


def test_blockwise_sums_equal_dense_ones(monkeypatch):
    monkeypatch.setattr(matrices, "BLOCK", 4)
    rng = np.random.default_rng(0)
    left, right, pairs = rng.random((11, 6)), rng.random((11, 6)), rng.integers(11, size=(50, 2))
    whole = left @ right.T
    assert matrices.dots(sparse.csr_array(left), sparse.csr_array(right), pairs) == pytest.approx(whole[*pairs.T])
    np.fill_diagonal(whole, 0)
    assert matrices.nearest(left, right, 1)[0][:, 1].tolist() == whole.argmax(1).tolist()


def test_negatives_come_from_another_course_or_from_far_away(graph):
    triples = Triples(graph, graph.passages, random.Random(0))
    related = triples.places["nullhypothesis"][0]
    assert {triples.course[triples.unrelated("nullhypothesis", related)] for _ in range(20)} == {"probability"}
    single = graph_of(EXAMPLE / "probability")
    triples = Triples(single, single.passages, random.Random(0))
    assert np.mean([triples.unrelated("outcome", 1) for _ in range(20)]) > 0.7 * len(single.passages)


def test_pretraining_learns_within_its_budget_and_reloads(tiny_encoder, encoder, graph):
    repeated = replace(graph, passages=graph.passages * 20)
    metrics = pretrain(encoder, repeated, PretrainOptions(tokens=200_000, learning_rate=3e-3), seed=0)
    assert 120_000 < metrics["tokens"] <= 200_000
    assert metrics["head_only_steps"] > 0
    for losses in metrics["loss"].values():
        assert np.mean(losses[-10:]) < np.mean(losses[:10])
    assert set(metrics["loss"]) == {"masked_lm", "discrimination"}
    texts = ["sample space", "the expected value"]
    reloaded = Encoder(tiny_encoder, CPU, load(save(encoder.changes())))
    assert torch.equal(reloaded.embed_all(texts, 16), encoder.embed_all(texts, 16))
    assert not torch.equal(Encoder(tiny_encoder, CPU).embed_all(texts, 16), encoder.embed_all(texts, 16))


def test_an_untrained_head_sends_no_gradient_into_the_encoder(tiny_encoder, encoder, graph):
    no_concepts = replace(graph, passages=[passage._replace(concepts=[]) for passage in graph.passages])
    assert pretrain(encoder, no_concepts, PretrainOptions(tokens=4000), seed=0)["head_only_steps"] == 1
    original = Encoder(tiny_encoder, CPU).model.state_dict()
    assert all(torch.equal(weight, original[name]) for name, weight in encoder.changes().items())


def test_replaying_the_top_layer_equals_the_whole_encoder(encoder):
    names = ["event", "central limit theorem", "sample mean"] * 30
    assert torch.allclose(NameTower(encoder, names).vectors, encoder.embed_all(names, 24), atol=1e-3)


def test_joint_training_finds_withheld_edges_and_reloads(tiny_encoder, encoder, graph):
    labelled, ids = with_hubs(graph)
    before = encoder.layers[-1].output.dense.weight.clone()
    scorer, metrics = train(encoder, labelled, TrainOptions(max_steps=5000), seed=0)
    predictions = scorer.predict()
    new = [prediction for prediction in predictions if prediction.score < 1]
    assert {prediction.prerequisite for prediction in new[:4]} == set(ids[-2:])
    assert len(predictions) == len(ids) * (len(ids) - 1)
    assert metrics["supervision"] == "curated"
    assert metrics["validation"]["step"] < metrics["steps"] < 5000
    assert not torch.equal(encoder.layers[-1].output.dense.weight, before)
    assert Scorer(Encoder(tiny_encoder, CPU), labelled, 64, load(save(scorer.weights()))).predict() == predictions


def test_no_episode_shows_the_edges_it_asks_for(encoder, graph):
    scorer = Scorer(encoder, with_hubs(graph)[0], 8)
    curriculum = Curriculum(scorer.features, scorer.candidates, np.random.default_rng(0))
    held_out = codes(curriculum.validation.pairs[curriculum.validation.target > 0])
    for episode in [*curriculum.episodes, curriculum.validation]:
        assert len(episode.visible)
        assert not np.isin(codes(episode.pairs), codes(episode.visible)).any()
    for episode in curriculum.episodes:
        assert not np.isin(held_out, codes(np.concatenate([episode.pairs, episode.visible]))).any()


def test_without_labels_the_corpus_teaches_and_the_seed_decides(tiny_encoder, graph):
    def scores(seed):
        scorer, metrics = train(Encoder(tiny_encoder, CPU), graph, TrainOptions(max_steps=100), seed)
        assert metrics["supervision"] == "weak"
        return {prediction[:2]: prediction.score for prediction in scorer.predict()}

    first = scores(0)
    for pair in [
        ("randomvariable", "expectedvalue"),
        ("probability", "conditionalprobability"),
        ("samplemean", "standarderror"),
    ]:
        assert first[pair] > 10 * first[pair[::-1]]
    assert scores(0) == first != scores(1)


def test_a_large_vocabulary_scores_candidates_only(encoder, graph, monkeypatch):
    monkeypatch.setattr(corpus, "ALL_PAIRS_UP_TO", 10)
    monkeypatch.setattr(corpus, "CANDIDATES_FROM_EACH_SOURCE", 2)
    pairs = {p[:2] for p in train(encoder, graph, TrainOptions(max_steps=5), 0)[0].predict()}
    assert ("probability", "conditionalprobability") in pairs
    assert len(pairs) <= 12 * len(graph.concepts)


def test_two_concepts_and_one_label_are_enough(encoder, tmp_path):
    files = {"resources.csv": "id\nx", "prerequisites.csv": "prerequisite,concept\na,b"}
    tiny = graph_of(write(tmp_path, files))
    assert pretrain(encoder, tiny, PretrainOptions(), 0)["steps"] == 0
    assert train(encoder, tiny, TrainOptions(max_steps=3), 0)[0].predict()[0] == ("a", "b", 1)
    with pytest.raises(TcplError, match="nothing to learn from"):
        train(encoder, replace(tiny, labels=[]), TrainOptions(), 0)


@pytest.mark.parametrize(("cuda", "mps", "picked"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_the_best_device_is_picked(monkeypatch, cuda, mps, picked):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert device.pick_device().type == picked
