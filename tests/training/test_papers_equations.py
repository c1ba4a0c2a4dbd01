"""The published networks against their papers' equations, written out one text at a time."""

import pytest
import torch
from torch.nn.functional import pad

from hyst_training.backends.baselines.glad_network import NO_LSTM_SCALE, Glad
from hyst_training.backends.baselines.lstm_network import Jst, Ovst
from hyst_training.backends.baselines.lstms import BiLstms, TextBatch
from hyst_training.recipe import GladRecipe, LstmRecipe

WORDS = torch.randn(9, 5, generator=torch.Generator().manual_seed(0))
UTTERANCES = [[1, 2], [3, 1, 4, 1, 5], [6]]
ACTS = [[0], [7, 2, 8], [7, 3]]
ACTS_BY_TURN = [[0, 1], [0, 1, 2], [0]]
VALUES = [[[2, 3], [2, 4, 5], [2]], [[8, 1]]]


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def randomize_parameters(network):
    random = torch.Generator().manual_seed(1)
    for parameter in network.parameters():
        parameter.copy_(torch.randn(parameter.shape, generator=random) * 0.6)
    return network.eval()


def create_text_batch(*groups):
    return TextBatch.from_groups(groups, lambda words: WORDS[words])


def test_side_by_side_lstms_equal_torchs_own_on_texts_of_mixed_lengths():
    lstms = randomize_parameters(BiLstms(2, 5, 3))
    for groups in ([UTTERANCES], VALUES):
        outputs = lstms(create_text_batch(*groups))
        for index, lstm in enumerate(lstms.to_torch_lstms()):
            for number, text in enumerate(groups[index % len(groups)]):
                torch.testing.assert_close(
                    outputs[index, number, : len(text)], lstm(WORDS[text])[0]
                )


def compute_reference_encoding(encoder, slot, text, without):
    """H = β biLSTM_s(X) + (1 - β) biLSTM_g(X), and c = β attend_s(H) + (1 - β) attend_g(H)."""
    beta = {"global": 1.0, "local": 0.0}.get(without, encoder.mix[slot].sigmoid().item())
    hidden = WORDS[text] * (NO_LSTM_SCALE if without == "lstm" else 1)
    if without != "lstm":
        local = (
            encoder.local.to_torch_lstms()[slot](hidden)[0] if beta else torch.zeros(len(text), 0)
        )
        shared = encoder.shared.to_torch_lstms()[0](hidden)[0] if beta < 1 else 0
        hidden = beta * pad(local, (0, encoder.width - local.shape[1])) + (1 - beta) * shared
    if without == "self-attention":
        return hidden, hidden.mean(0)
    own, common = (
        (hidden @ w).softmax(0) @ hidden
        for w in (encoder.attend_local[slot, 0], encoder.attend_global[0, 0])
    )
    return hidden, beta * own + (1 - beta) * common


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"local_width": 2},
        *({"without": part} for part in ("global", "local", "self-attention", "lstm")),
    ],
    ids=str,
)
def test_glad_scores_each_pair_as_its_paper_says(options):
    recipe = GladRecipe(width=3, **options)
    glad = randomize_parameters(Glad(recipe, slots=2, inputs=5))
    act_mask = torch.tensor([[0.0 if a in own else -1e4 for a in range(3)] for own in ACTS_BY_TURN])
    logits = glad(
        create_text_batch(UTTERANCES),
        glad.act(create_text_batch(ACTS))[1],
        act_mask,
        glad.value(create_text_batch(*VALUES))[1],
    )
    for slot, values in enumerate(VALUES):
        for turn, utterance in enumerate(UTTERANCES):
            h_utt, c_utt = compute_reference_encoding(
                glad.utterance, slot, utterance, recipe.without
            )
            acts = [
                compute_reference_encoding(glad.act, slot, ACTS[a], recipe.without)[1]
                for a in ACTS_BY_TURN[turn]
            ]
            q_act = (torch.stack(acts) @ c_utt).softmax(0) @ torch.stack(acts)
            for column, value in enumerate(values):
                _, c_val = compute_reference_encoding(glad.value, slot, value, recipe.without)
                y_utt = glad.score((h_utt @ c_val).softmax(0) @ h_utt)[0]
                expected = y_utt + glad.act_weight * (q_act @ c_val)
                torch.testing.assert_close(logits[slot, turn, column], expected)


SMALL_RECIPE = LstmRecipe(
    word_width=5,
    jst_utterance=3,
    jst_dialogue=4,
    ovst_utterance=2,
    ovst_dialogue=3,
    act_width=2,
    act_lstm=3,
    feed_forward=4,
)
# Two dialogues: the first two utterances, and then the third.
LENGTHS = [2, 1]


def compute_reference_contexts(context):
    """E_i from the biLSTM's two final states, and Z_i from an LSTM over E_1 … E_i."""
    [lstm] = context.utterance.to_torch_lstms()
    e = torch.stack([lstm(context.words.weight[text])[1][0].flatten() for text in UTTERANCES])
    return e, torch.cat([context.dialogue(dialogue)[0] for dialogue in e.split(LENGTHS)])


def test_jst_is_a_softmax_over_each_slots_values():
    jst = randomize_parameters(Jst(SMALL_RECIPE, words=9, sizes=[3, 4]))
    probabilities = jst(jst.context(UTTERANCES, LENGTHS)[1]).exp()
    _, z = compute_reference_contexts(jst.context)
    for rows in (slice(0, 3), slice(3, 7)):
        expected = (z @ jst.out.weight[rows].T + jst.out.bias[rows]).softmax(1)
        torch.testing.assert_close(probabilities[:, rows], expected)


def test_a_turn_at_a_time_gives_the_context_of_the_whole_dialogue():
    context, state = (
        randomize_parameters(Jst(SMALL_RECIPE, words=9, sizes=[2])).context,
        torch.zeros(2, 4),
    )
    for text, expected in zip(UTTERANCES[:2], compute_reference_contexts(context)[1], strict=False):
        _, z, state = context.step(state, torch.tensor(text))
        torch.testing.assert_close(z[0], expected)


def test_ovst_is_one_feed_forward_for_each_slot_over_candidate_and_context():
    ovst = randomize_parameters(Ovst(SMALL_RECIPE, words=9, acts=4, slots=2))
    ovst.context.words.weight[0] = 0
    acts, candidates = [[1, 3], [2], [3, 3]], [[4], [2, 7]]
    padded = torch.tensor([[1, 2, 3], [3, 0, 3]])
    features = ovst.compute_features(
        *ovst.context(UTTERANCES, LENGTHS), padded, torch.tensor([2, 1, 2])
    )
    pairs = torch.cartesian_prod(torch.arange(3), torch.arange(2), torch.arange(2))
    logits = ovst(features, torch.tensor([[4, 0], [2, 7]]), *pairs.T)
    e, z = compute_reference_contexts(ovst.context)
    for logit, (turn, candidate, slot) in zip(logits, pairs.tolist(), strict=True):
        a = ovst.act_lstm(ovst.acts.weight[acts[turn]])[0][-1]
        c = ovst.context.words.weight[candidates[candidate]].mean(0)
        own = slice(4 * slot, 4 * slot + 4)
        first = torch.cat([ovst.from_candidate.weight[own], ovst.from_context.weight[own]], 1)
        hidden = first @ torch.cat([c, e[turn], z[turn], a]) + ovst.from_context.bias[own]
        torch.testing.assert_close(logit, hidden.relu() @ ovst.out[slot] + ovst.bias[slot])
