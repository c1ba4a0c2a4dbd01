"""Whole runs of GLAD and the published HyST, on small networks."""

import json

import numpy as np
import pytest

from hyst_models.backends.baselines.lstm import compute_vote_shares
from hyst_models.backends.baselines.vocabulary import WORDS
from hyst_models.backends.loader import load_tracker
from hyst_models.corpus.io import read_corpus
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import Turn
from hyst_models.errors import HystError
from hyst_models.scoring.scorer import evaluate
from hyst_training.backends.baselines.vectors import create_vector_files
from hyst_training.data.splits import Sources
from hyst_training.fit import fit
from hyst_training.recipe import RECIPES, GladRecipe, LstmRecipe, load_recipe

GLAD_SETTINGS = {"width": 24, "word_width": 32, "batch_turns": 8, "rate": 0.01}


def create_sources(cafe):
    """The schema lists the times, since most are in too few dialogues to enter an ontology."""
    times = [f"{hour}:{minute}" for hour in range(10, 19) for minute in ("00", "15", "40")]
    slots = [{"name": name} for name in ("cups", "drink", "size")]
    schema_path = cafe / "listed-times.json"
    schema_path.write_text(json.dumps({"slots": [*slots, {"name": "pickup", "values": times}]}))
    return Sources([cafe / "train.jsonl"], cafe / "dev.jsonl", None, schema_path)


@pytest.mark.parametrize("name", [path.stem for path in RECIPES.glob("*.toml")])
def test_every_recipe_that_comes_with_hyst_loads(name):
    recipe = load_recipe(name)
    assert recipe.schema_file is None or recipe.schema_file.is_file()


def test_glad_learns_a_new_domain(cafe, tmp_path):
    tracker = load_tracker(
        fit(create_sources(cafe), GladRecipe(**GLAD_SETTINGS, epochs=16), tmp_path / "m")
    )
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    report = evaluate(tracker, read_corpus(cafe / "dev.jsonl"))
    assert report.joint_goal >= 0.6
    assert report.requests == 1
    assert report.joint_goal == pytest.approx(tracker.metadata.scores["joint_goal"], abs=1e-4)


@pytest.mark.parametrize("without", ["global", "local", "self-attention", "lstm"])
def test_each_ablation_exports_and_serves(cafe, tmp_path, without):
    (glove := tmp_path / "glove.txt").write_text("latte 1 0 2\nlarge 0 1 -1\nprice 3 1 0\n")
    recipe = GladRecipe(**GLAD_SETTINGS, epochs=1, without=without, glove=glove)
    artifact = fit(create_sources(cafe), recipe, tmp_path / "m")
    [belief] = load_tracker(artifact).track([Turn(user="A large latte.")])
    assert belief.turn == 1
    assert belief.state.keys() <= artifact.schema.by_name.keys()
    assert artifact.metadata.recipe["without"] == without
    assert [credit.name for credit in artifact.metadata.credits] == ["glove.txt"]


def test_a_glove_file_reads_the_same_however_it_was_saved(tmp_path):
    def read_vectors(content):
        (path := tmp_path / "glove.txt").write_bytes(content)
        return create_vector_files(GladRecipe(glove=path), {"tea"})

    clean = read_vectors(b"the 1 0\ntea 0 2\n")
    assert json.loads(clean[WORDS]) == ["the", "tea"]
    assert (
        read_vectors(b"\xef\xbb\xbf\r\nThe 1 0 \r\n\r\nthe 5 5\r\ntea time 3 3\r\nTEA 0 2") == clean
    )
    for content in (b"the 1 0\ntea 0\n", b"the 1 0\ntea 0 x\n", b"the 1 0\ntea nan 0\n"):
        with pytest.raises(HystError, match="line 2"):
            read_vectors(content)


def test_only_the_default_method_takes_tune(cafe, tmp_path):
    with pytest.raises(HystError, match="Leave out --tune"):
        fit(create_sources(cafe)._replace(tune=cafe / "tune.jsonl"), GladRecipe(), tmp_path / "m")


@pytest.fixture(scope="module")
def ensemble(cafe, tmp_path_factory):
    sizes = ("word_width", "jst_utterance", "jst_dialogue", "ovst_utterance", "ovst_dialogue")
    recipe = LstmRecipe(
        **dict.fromkeys((*sizes, "feed_forward"), 40),
        members=3,
        epochs=30,
        ovst_epochs=8,
        batch_turns=12,
        jst_rate=0.015,
        ovst_rate=0.01,
    )
    return load_tracker(fit(create_sources(cafe), recipe, tmp_path_factory.mktemp("lstm") / "m"))


@pytest.fixture(params=["jst", "ovst"])
def routed_tracker(ensemble, request):
    routes = ensemble.routes
    ensemble.configure(ensemble.settings, dict.fromkeys(routes, request.param))
    yield ensemble
    ensemble.configure(ensemble.settings, routes)


def test_the_ensemble_routes_each_slot_to_its_better_tracker(ensemble, cafe):
    scores = ensemble.metadata.scores
    assert ensemble.members == [0, 1, 2]
    assert set(ensemble.routes.values()) <= {"jst", "ovst"}
    assert scores["joint_goal"] >= max(0.8, scores["joint_goal_jst_only"])
    report = evaluate(ensemble, read_corpus(cafe / "dev.jsonl"))
    assert report.joint_goal == pytest.approx(scores["joint_goal"], abs=1e-4)


@pytest.mark.parametrize("value", [None, "cocoa"])
def test_an_edit_persists_on_either_route(routed_tracker, value):
    memory, belief = routed_tracker.step(b"", Belief(), Turn(user="A large latte, please."))
    assert belief.state.keys() == {"size", "drink"}
    belief = belief.edit({"drink": value})
    for system, user in [("How many cups?", "3"), ("When will you collect?", "At 14:15.")]:
        memory, belief = routed_tracker.step(memory, belief, Turn(system=system, user=user))
        assert belief.state.get("drink") == value


def test_rebuild_memory_equals_stepwise_memory(ensemble):
    turns = [Turn(user="A small chai."), Turn(user=" "), Turn(system="How many cups?", user="2")]
    memory, belief = b"", Belief()
    for turn in turns:
        memory, belief = ensemble.step(memory, belief, turn)
    assert ensemble.rebuild_memory(turns, belief) == memory


def test_the_majority_outvotes_one_confident_member():
    shares = compute_vote_shares(np.array([[0.51, 0.49, 0], [0.51, 0.49, 0], [0, 1, 0]]))
    assert shares.argmax() == 0
    assert shares.sum() == pytest.approx(1)
    assert (
        compute_vote_shares(np.array([[0.6, 0.4, 0], [0, 0.9, 0.1], [0.3, 0.3, 0.4]])).argmax() == 1
    )
