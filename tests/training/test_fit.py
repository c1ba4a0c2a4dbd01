"""Whole runs, of a few steps each, from the bundled base model."""

import json
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
import torch

import hyst
from hyst_models.artifacts.artifact import BASE_MODEL, BUNDLED, Artifact
from hyst_models.artifacts.settings import HEADS
from hyst_models.backends.loader import load_tracker
from hyst_models.corpus.io import read_corpus, write_corpus
from hyst_models.dialogue.turn import Turn
from hyst_models.schema_file import read_schema
from hyst_models.scoring.scorer import evaluate
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_testing.servers import HYST, create_environment
from hyst_training.backends.hyst.export import import_network
from hyst_training.backends.hyst.finetuning import FineTuningRun
from hyst_training.data.splits import Sources, read_corpora
from hyst_training.fit import fit, fit_base_model
from hyst_training.generation.generator import SchemaGenerator
from hyst_training.recipe import BaseRecipe, Pruning, Recipe
from hyst_training.trainer import Trainer

SHORT = {"turn_count": 24, "batch_turns": 8, "frozen_layers": 6}


def run_fit(*arguments):
    program = Path(sys.executable).with_name("hyst-train")
    return subprocess.run([program, "fit", *map(str, arguments)], capture_output=True, text=True)


def write_recipe(path, **settings):
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    return path


def test_one_command_learns_a_new_domain(cafe, tmp_path):
    recipe = write_recipe(tmp_path / "short.toml", **SHORT | {"turn_count": 320})
    train, dev, output = cafe / "train.jsonl", cafe / "dev.jsonl", tmp_path / "barista"
    result = run_fit("--train", train, "--dev", dev, "--out", output, "--recipe", recipe)
    assert result.returncode == 0, result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["barista", "short.toml"]

    tracker = load_tracker(output)
    assert tracker.name == "barista"
    types = {slot.name: slot.type for slot in tracker.schema.slots}
    assert types == {"cups": "count", "drink": "text", "pickup": "time", "size": "category"}
    report = evaluate(tracker, read_corpus(dev))
    assert report.joint_goal >= 0.8
    assert report.joint_goal == pytest.approx(tracker.metadata.scores["joint_goal"], abs=1e-4)
    [belief] = tracker.track([Turn(user="A large affogato, please.")])
    assert belief.state == {"size": "large", "drink": "affogato"}
    assert ["size", "category", "40"] in [line.split()[:3] for line in result.stdout.splitlines()]


def test_a_corpus_with_every_type_trains_serves_undoes_exports_and_trains_again(
    tmp_path, start_server
):
    slots = [{"name": f"order_{name}", "type": name} for name in SLOT_TYPES if name != "category"]
    slots += [
        {"name": "size", "type": "category", "values": ["small", "large"]},
        {"name": "extras", "type": "text", "multiple": True, "examples": ["ribbon", "card"]},
    ]
    schema = {"locale": "en-GB", "timezone": "Europe/London", "intents": [{"name": "order"}]}
    (schema_path := tmp_path / "shop.json").write_text(json.dumps(schema | {"slots": slots}))
    generator, random = SchemaGenerator(read_schema(schema_path)), Random(0)
    dialogues = [generator.generate(random) for _ in range(30)]
    for index, dialogue in enumerate(dialogues):
        dialogue.id = str(index)
    labelled = {slot for each in dialogues for turn in each.turns for slot in turn.state}
    assert labelled == {slot["name"] for slot in slots}
    write_corpus(corpus := tmp_path / "train.jsonl", dialogues)
    output = tmp_path / "shop"
    first = fit(Sources([corpus], None, None, schema_path), Recipe(**SHORT), output)
    personal = [slot for slot in first.schema.slots if SLOT_TYPES[slot.type].is_personal]
    assert [slot.values for slot in personal] == [[]] * 5

    server = start_server("--model", output)
    session = hyst.Client(server.url).session("a")
    session.turn("Hello", now="2027-01-12T09:00:00+00:00")
    state = session.edit({"order_date": "13 Jan 2027", "extras": "card|ribbon"}).state
    session.turn("My email is ada@example.org")
    assert session.undo().state == state
    assert (state["order_date"], state["extras"]) == ("2027-01-13", "card|ribbon")
    exported = tmp_path / "exported.jsonl"
    command = [*HYST, "export", "--store", f"sqlite://{server.database}", "--out", exported]
    subprocess.run(command, check=True, env=create_environment())
    assert read_corpus(exported, first.schema)[0].turns[-1].state == state

    second = fit(
        Sources([corpus, exported], None, None, schema_path), Recipe(**SHORT, seed=2), output
    )
    previous = Artifact(tmp_path / "shop.previous")
    assert previous.metadata.version == first.metadata.version != second.metadata.version


def test_the_base_weights_are_kept_if_training_makes_dev_worse(cafe, tmp_path, capsys):
    sources = Sources([cafe / "train.jsonl"], cafe / "dev.jsonl", None, None)
    artifact = fit(sources, Recipe(**SHORT, head_rate=0.2), tmp_path / "model")
    assert artifact.read(HEADS) == Artifact(BUNDLED / BASE_MODEL).read(HEADS)
    assert "so the base model's weights are kept" in capsys.readouterr().err


def test_a_noisy_corpus_is_repaired_relabelled_and_cross_validated(cafe, tmp_path, capsys):
    settings = {"repair": True, "relabel_after": [1], "tune_epochs": 1, "folds": 2, "layers": 1}
    sources = Sources([cafe / "train.jsonl"], cafe / "dev.jsonl", cafe / "tune.jsonl", None)
    artifact = fit(sources, Recipe(**SHORT | settings), tmp_path / "model")
    assert artifact.routes == {"cups": "ovst", "drink": "ovst", "pickup": "ovst", "size": "both"}
    log = capsys.readouterr().err
    assert "Relabelling" in log
    # Four of the six tuning dialogues are dev dialogues too, and each fold holds two of them out.
    assert log.count("Tuning on 4 dialogues") == 2


def test_a_stopped_run_resumes_to_the_same_weights(cafe, tmp_path, monkeypatch, capsys):
    corpora = read_corpora(Sources([cafe / "tune.jsonl"], None, None, None), noisy=False)

    def train(name):
        (tmp_path / name).mkdir(exist_ok=True)
        recipe = Recipe(**SHORT | {"batch_turns": 6, "layers": 1})
        return FineTuningRun(corpora, recipe, tmp_path / name).train().state_dict()

    expected = train("whole")
    save = Trainer.save
    save_count = 0

    def save_and_stop(trainer):
        nonlocal save_count
        save(trainer)
        if (save_count := save_count + 1) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "save", save_and_stop)
        patch.setattr("hyst_training.trainer._SAVE_SECONDS", -1)
        with pytest.raises(KeyboardInterrupt):
            train("stopped")
    torch.testing.assert_close(train("stopped"), expected)
    assert "Resuming after 0 of 1 epochs" in capsys.readouterr().err


def test_a_pretrained_base_model_can_be_fine_tuned_on_a_schema_alone(tmp_path):
    definition = {"description": "Find a town", "slots": [{"name": "town"}]}
    turns = [{"user": "Near Ely", "state": {"town": "Ely"}}]
    lines = [
        {"id": "towns", "definition": definition},
        {"id": "1", "schema": "towns", "turns": turns},
    ]
    (tmp_path / "towns.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    collections = [{"file": "towns.jsonl", "weight": 1, "merge_schemas": True}]
    recipe = BaseRecipe(layers=1, width=32, turn_count=32, batch_turns=4, collections=collections)
    recipe.pruning = Pruning(unit_count=1400, turn_count=32)
    base = fit_base_model(tmp_path, recipe, tmp_path / "base")
    assert import_network(base).encoder.size.feed_forward_width == 1400

    (schema := tmp_path / "towns.json").write_text(json.dumps(definition))
    recipe = Recipe(**SHORT, base=base.directory)
    artifact = fit(Sources([], None, None, schema), recipe, tmp_path / "model")
    assert artifact.routes == {"town": "ovst"}
    assert len(artifact.read(HEADS)) == pytest.approx(len(base.read(HEADS)), rel=0.01)


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--train", '\n{"id": "a", "turns": [{"usr": "hi"}]}', "bad, line 2"),
        ("--train", '{"id": "a", "turns": [{"user": "hi"}]}', "No training turn has a `state`"),
        ("--dev", '{"id": "a", "turns": [{"user": "hi"}]}', "Give --dev labelled dialogues"),
        ("--recipe", "epoch = 3", "epoch"),
        ("--recipe", "relabel_after = [1]", "Give --tune"),
        ("--recipe", 'method = "bert"', "not one of hyst, hyst-base, glad, hyst-lstm"),
        ("--out", "precious", "Give another --out"),
    ],
)
def test_a_mistake_is_explained_before_any_training(cafe, tmp_path, option, content, message):
    (bad := tmp_path / "bad").write_text(content)
    options = {
        "--train": cafe / "train.jsonl",
        "--dev": cafe / "dev.jsonl",
        "--out": tmp_path / "m",
    }
    result = run_fit(*(word for pair in (options | {option: bad}).items() for word in pair))
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert list(tmp_path.iterdir()) == [bad]
    assert bad.read_text() == content
