import json
import random

import pytest

DRINKS = ["latte", "mocha", "flat white", "espresso", "cortado", "green tea", "chai", "cocoa"]


def create_order(number):
    """A model-written dialogue in a domain that hyst knows nothing about."""
    generator = random.Random(number)
    state = {"drink": generator.choice(DRINKS), "size": generator.choice(["small", "large"])}
    time = f"{generator.randint(10, 18)}:{generator.choice(['00', '15', '40'])}"
    cups = str(generator.randint(2, 6))
    turns = [
        {"user": f"A {state['size']} {state['drink']}, please.", "state": state, "requested": []},
        {"system": "How many cups?", "user": cups, "state": (state := state | {"cups": cups})},
        {
            "system": "When will you collect?",
            "user": f"At {time}. What is the price?",
            "state": state | {"pickup": time},
            "requested": ["price"],
        },
    ]
    return {"id": f"order-{number}", "turns": turns}


@pytest.fixture(scope="session")
def cafe(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cafe")
    for name, numbers in {"train": range(40), "dev": range(40, 48), "tune": range(44, 50)}.items():
        lines = (json.dumps(create_order(number)) + "\n" for number in numbers)
        (directory / f"{name}.jsonl").write_text("".join(lines))
    return directory


@pytest.fixture(scope="session")
def tokenizer():
    from hyst_models.artifacts.artifact import find_artifact
    from hyst_models.artifacts.settings import TOKENIZER
    from hyst_models.backends.hyst.tokenizer import TurnTokenizer

    return TurnTokenizer(find_artifact().read(TOKENIZER).decode())
