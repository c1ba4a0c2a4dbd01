"""Targets, batches, the loss and the export."""

from random import Random

import numpy as np
import pytest
import torch

from hyst_models.backends.hyst.features import CLEAR, KEEP, REVERT
from hyst_models.corpus.dialogue import Dialogue
from hyst_training.backends.hyst.batches import collate
from hyst_training.backends.hyst.examples import ExampleFactory
from hyst_training.backends.hyst.export import import_network
from hyst_training.backends.hyst.layers import Linear
from hyst_training.backends.hyst.pruning import select_units
from hyst_training.backends.hyst.targets import (
    FIXED,
    IGNORED_GROUP,
    MAIN_GROUP,
    MENTION,
    SPAN,
    SpanFinder,
    TargetBuilder,
)
from hyst_training.backends.hyst.training import compute_mean_losses, interpolate_weights
from hyst_training.generation.generator import LibraryGenerator
from hyst_training.optimizer import orthogonalize


@pytest.fixture
def build_targets(binding, prepare_turn):
    """Return the (section, group) of each target, and its option where that is a fixed one."""

    def build(user, slot, label, **fields):
        text, mentions, features, belief = prepare_turn(user, **fields)
        builder = TargetBuilder(binding, SpanFinder(text.tokens), mentions, features, belief)
        return {
            (section, group, *[option] * (section == FIXED))
            for _, section, option, group in builder.build(
                binding.queries.rows[slot], belief.state.get(slot), label
            )
        }

    return build


def test_every_option_that_gives_the_label_is_correct(build_targets):
    assert build_targets("the Wye", "river", ["wye"]) == {(MENTION, MAIN_GROUP), (SPAN, MAIN_GROUP)}


def test_a_label_that_no_option_gives_is_left_out(build_targets):
    assert build_targets("the usual", "river", ["Usk"]) == set()


def test_clearing_and_reverting(build_targets):
    fields = {"state": {"river": "Wye"}, "previous": {"river": "Usk"}}
    assert build_targets("undo", "river", ["Usk"], **fields) == {(FIXED, MAIN_GROUP, REVERT)}
    assert build_targets("undo", "river", [], **fields) == {(FIXED, MAIN_GROUP, CLEAR)}


def test_each_operation_on_a_list_has_its_own_group(build_targets):
    targets = build_targets("rope, not a map", "gear", ["oar|rope"], state={"gear": "oar|map"})
    assert targets == {
        (SPAN, IGNORED_GROUP),
        (FIXED, MAIN_GROUP, KEEP),
        (SPAN, MAIN_GROUP + 1),
        (MENTION, MAIN_GROUP + 2),
    }


@pytest.fixture(scope="module")
def network(artifact):
    return import_network(artifact)


def test_the_loss_does_not_depend_on_padding_or_grouping(network, tokenizer, settings):
    factory, generator, random = ExampleFactory(tokenizer, settings), LibraryGenerator(), Random(0)
    examples = [
        factory.create_example(factory.bind_schema(schema), dialogue, random)
        for schema, dialogue in (generator.generate(random) for _ in range(3))
    ]
    separate = np.average(
        [compute_mean_losses(network, [collate([example])]) for example in examples],
        0,
        [len(example.turns) for example in examples],
    )
    assert compute_mean_losses(network, [collate(examples, 3)]) == pytest.approx(separate, abs=1e-3)


def test_imported_weights_prefer_the_correct_labels(network, tokenizer, settings, binding):
    factory = ExampleFactory(tokenizer, settings)

    def compute_loss(level):
        turns = [{"user": "I am a beginner.", "state": {"level": level}}]
        example = factory.create_example(binding, Dialogue(id="a", turns=turns), None)
        return compute_mean_losses(network, [collate([example])])[0]

    assert compute_loss("beginner") < 1 < 3 < compute_loss("expert")


@pytest.mark.parametrize("shape", [(2, 16, 48), (2, 48, 16)])
def test_an_orthogonalized_matrix_has_singular_values_near_one(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    assert torch.linalg.svdvals(orthogonalize(matrices)).numpy() == pytest.approx(0.95, abs=0.3)


def test_bfloat16_training_gives_nearly_the_served_products_and_gradients(monkeypatch):
    monkeypatch.setattr("hyst_training.backends.hyst.layers._USE_BFLOAT16", True)
    torch.manual_seed(0)
    layer, x = Linear(128, 128), torch.randn(3, 50, 128, requires_grad=True)

    def compute_results(is_training):
        output = layer.train(is_training)(x)
        return output, *torch.autograd.grad(output.square().sum(), [x, *layer.parameters()])

    for fast, exact in zip(compute_results(True), compute_results(False), strict=True):
        assert 0 < (fast - exact).norm() < 0.01 * exact.norm()


def test_pruning_removes_unused_and_redundant_units_and_keeps_the_output():
    generator = torch.Generator().manual_seed(0)
    activations = torch.randn(500, 6, generator=generator, dtype=torch.float64)
    # Unit 1 is never active, unit 4 repeats unit 3, and the last is the constant.
    activations[:, 1], activations[:, 4], activations[:, 5] = 0, 0.5 * activations[:, 3], 1
    weights = torch.ones(2, 6, dtype=torch.float64)
    units, pruned = select_units(activations.T @ activations, weights, 3)
    assert units.tolist() == [0, 2, 3]
    expected = activations @ weights.T
    torch.testing.assert_close(activations[:, [0, 2, 3, 5]] @ pruned.T, expected, atol=0.05, rtol=0)


def test_weights_are_interpolated_in_place():
    layer = Linear(1, 1)
    layer.load_state_dict({"weight": torch.tensor([[4.0]]), "bias": torch.tensor([0.0])})
    interpolate_weights(layer, {"weight": torch.zeros(1, 1), "bias": torch.ones(1)}, 0.25)
    assert (layer.weight.item(), layer.bias.item()) == (3, 0.25)
