"""A form filler for any schema with intents: python fill_form.py SCHEMA_OR_MODEL [URL]"""

import os
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import hyst

CONFIRMATION = "Is that correct?"


def choose_reply(model: hyst.ModelInfo, answer: hyst.Answer, previous: str) -> tuple[str, bool]:
    """Return the reply to a turn, and whether it ends the dialogue."""
    labels = {slot.name: (slot.description or slot.name).lower() for slot in model.slots}
    tasks = {i.name: (i.description or i.name).lower().rstrip(".") for i in model.intents}
    is_confirming = previous.endswith(CONFIRMATION) and not (answer.changed or answer.missing)
    if "handoff" in answer.acts:
        return "I will put you through to a person.", True
    if is_confirming and "negate" in answer.acts:
        return "What should I change?", False
    if is_confirming and "affirm" in answer.acts:
        return f"Done: {answer.intent} {answer.state}", True
    if "goodbye" in answer.acts and not answer.changed:
        return "Goodbye.", True
    if "repeat" in answer.acts and not answer.changed:
        return previous, False
    if answer.intent is None:
        return f"Would you like to {', or '.join(tasks.values())}?", False
    if answer.missing:
        return f"Please tell me {labels[answer.missing[0]]}.", False
    values = "; ".join(f"{labels[slot]} is {value}" for slot, value in answer.state.items())
    return f"You want to {tasks[answer.intent]}: {values}. {CONFIRMATION}", False


def main(source: str, url: str = "http://localhost:8000") -> None:
    with hyst.Client(url, api_key=os.environ.get("HYST_API_KEY")) as client:
        path = Path(source)
        options = {name: os.environ.get(f"HYST_{name.upper()}") for name in ("locale", "timezone")}
        is_file = path.is_file()
        model = client.put_model(path.stem, path, **options) if is_file else client.model(source)
        session = client.session(uuid.uuid4().hex, model=model.name)
        reply, is_finished = "Hello. How can I help?", False
        print(reply)
        with suppress(EOFError, KeyboardInterrupt):
            while not is_finished:
                answer = session.turn(input("> "), system=reply)
                reply, is_finished = choose_reply(model, answer, reply)
                print(reply)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:3]) if sys.argv[1:] else sys.exit(__doc__)
    except hyst.HystError as error:
        sys.exit(str(error))
