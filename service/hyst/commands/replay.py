"""`hyst evaluate --url`: a corpus replayed against a running service."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import cast

from hyst.client import AccessDenied, Answer, Client, ClientError, ModelInfo
from hyst.commands.evaluation import Evaluation, read_labelled_corpus
from hyst_models.console.progress import Progress
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.dialogue.belief import Belief, SlotValue, Source, UserAct
from hyst_models.errors import HystError
from hyst_models.schema import Intent, Schema, Slot
from hyst_models.scoring.scorer import score_beliefs
from hyst_models.slot_types.registry import SLOT_TYPES


def evaluate_over_http(corpus: Path, name: str | None, url: str, api_key: str | None) -> Evaluation:
    with Client(url, api_key=api_key) as client:
        try:
            model = client.model(name or client.models()[0].name)
        except AccessDenied as error:
            raise HystError(f"{error} Give a key with --api-key or HYST_API_KEY.") from error
        schema = _reconstruct_schema(model)
        dialogues = read_labelled_corpus(corpus, schema, model.name)
        with Progress("Replaying dialogues", len(dialogues)) as progress:
            beliefs = []
            for dialogue in dialogues:
                beliefs.append(_replay_dialogue(client, model, dialogue))
                progress.advance()
    return Evaluation(model.name, model.version, score_beliefs(dialogues, beliefs, schema))


def _reconstruct_schema(model: ModelInfo) -> Schema:
    """The service reports no locale, so a slot whose type needs one is treated as text."""
    types = {name for name, each in SLOT_TYPES.items() if not each.required_settings}
    slots = [
        Slot(
            name=slot.name,
            type=slot.type if slot.type in types else None,
            multiple=slot.multiple,
            values=(model.values or {}).get(slot.name, []),
        )
        for slot in model.slots
    ]
    intents = [Intent(name=intent.name) for intent in model.intents]
    return Schema(slots=slots, intents=intents, requestable=model.requestable)


def _replay_dialogue(client: Client, model: ModelInfo, dialogue: Dialogue) -> list[Belief]:
    # Never the dialogue's own id: a corpus exported from this service would name live sessions.
    session = client.session(f"evaluate-{secrets.token_hex(16)}", model=model.name)
    beliefs = []
    try:
        for turn in dialogue.turns:
            response = session.turn(**turn.remove_labels().model_dump(exclude_none=True))
            if response.model.version != model.version:
                raise HystError(
                    f"the model's version changed from {model.version} to "
                    f"{response.model.version}. Evaluate again once every replica serves one."
                )
            beliefs.append(_convert_response(response))
    except BaseException as error:
        # The first error is the one to report. A session that is not deleted still expires.
        with suppress(ClientError):
            session.delete()
        if isinstance(error, HystError):
            location = f"Dialogue {dialogue.id!r}, turn {len(beliefs) + 1}"
            raise HystError(f"{location}: {error}") from error
        raise
    session.delete()
    return beliefs


def _convert_response(response: Answer) -> Belief:
    slots = {
        name: SlotValue(response.state[name], slot.confidence, cast(Source, slot.source), slot.turn)
        for name, slot in response.slots.items()
    }
    acts = cast(list[UserAct], response.acts)
    return Belief(
        response.turn, slots, tuple(response.requested), intent=response.intent, acts=tuple(acts)
    )
