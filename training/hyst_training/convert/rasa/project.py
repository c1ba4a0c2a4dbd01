"""A Rasa project as a version 2 schema, and a corpus with one dialogue for each NLU example."""

from datetime import UTC, datetime

from hyst_models.dialogue.labels import Label, normalize_value
from hyst_models.errors import CorpusError
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_models.text.words import split_words
from hyst_training.convert.conversion import UNSPLIT, Conversion, Fields, convert_user_acts
from hyst_training.convert.rasa.documents import (
    Document,
    Example,
    SlotMapping,
    iterate_examples,
    list_names,
    read_project,
)
from hyst_training.convert.rasa.domain import DomainConverter
from hyst_training.convert.source import File, Source

DOMAIN_PATTERN = r"domain\.ya?ml|domain/(?:[^/]+/)?[^/]+\.ya?ml"


def convert_files(source: Source, files: list[File], conversion: Conversion) -> None:
    project = read_project(_list_project_files(source, files))
    examples = list(iterate_examples(project))
    try:
        domain = DomainConverter(project, examples)
    except ValueError as error:
        raise CorpusError(f"{source.display_name} has an invalid value: {error}.") from error
    if not domain.slots:
        raise CorpusError(
            f"{source.display_name} has no slot that the user fills, and a schema needs one. "
            "Add a slot to its domain."
        )
    for name, slot in domain.slots.items():
        settings = SLOT_TYPES[slot["type"]].required_settings
        if missing := [f"--{each}" for each in settings if not getattr(conversion.options, each)]:
            raise CorpusError(
                f"{name!r} in {source.display_name} is a {slot['type']} slot. "
                f"Pass {' and '.join(missing)}, as in --locale en-GB --timezone Europe/London."
            )
    fields = {"version": 2, "intents": [*domain.intents.values()], **conversion.options._asdict()}
    conversion.set_schema(domain.slots.values(), [], source.display_name, **fields)
    assert conversion.schema
    for index, example in enumerate(examples, 1):
        turn: Fields = {"user": example.text, "acts": convert_user_acts([example.intent])}
        if example.intent in domain.intents:
            turn["intent"] = example.intent
        if (state := _build_state(example, conversion.schema, domain.mappings)) is None:
            conversion.omitted["states of examples with an ambiguous or unannotated value"] += 1
        else:
            turn["state"] = state
        conversion.add_dialogue(UNSPLIT, f"{example.intent}-{index}", [turn], source.display_name)
    for description, names in (domain.unmapped | _list_unmapped(project, examples, domain)).items():
        if names:
            conversion.notes.append(
                f"Not mapped: {description}: {', '.join(dict.fromkeys(names))}."
            )
    for section in ("rules", "stories"):
        if count := len(getattr(project, section)):
            conversion.omitted[f"{section}, except for the forms that they start"] = count


def _list_project_files(source: Source, domain_files: list[File]) -> list[File]:
    """Return `domain_files`, and the YAML files in the `data` directory of their project."""
    roots = {
        next(
            path.parent for path in (file.path, *file.path.parents) if path.stem.lower() == "domain"
        )
        for file in domain_files
    }
    if len(roots) > 1:
        names = ", ".join(sorted(root.name for root in roots))
        raise CorpusError(f"{source.display_name} holds several Rasa projects ({names}). Pass one.")
    if source.is_single_file:
        raise CorpusError(f"{source.display_name} is a Rasa domain. Pass its project's directory.")
    directories = [root / name for root in roots for name in ("domain", "data")]
    return [
        file
        for file in source.match_paths(r"[^/]+\.ya?ml")
        if file in domain_files or any(map(file.path.is_relative_to, directories))
    ]


def _build_state(
    example: Example, schema: Schema, mappings: dict[str, list[SlotMapping]]
) -> dict[str, Label] | None:
    """Return the slots that Rasa would fill from `example`, or None if they are uncertain."""
    applicable = [
        (slot, mapping)
        for slot in schema.by_name
        for mapping in mappings[slot]
        if mapping.accepts_intent(example.intent)
    ]
    values: dict[str, list[object]] = {
        slot: [mapping.value]
        for slot, mapping in applicable
        if mapping.type == "from_intent" and not mapping.conditions
    }
    for entity in example.entities:
        slots = {
            slot
            for slot, each in applicable
            if (each.entity, each.role, each.group) == (entity.entity, entity.role, entity.group)
        }
        if len(slots) > 1:
            return None
        for slot in slots:
            values.setdefault(slot, []).append(
                entity.text if entity.value is None else entity.value
            )
    # Projects seldom annotate the entities of a pretrained extractor, such as numbers.
    words, context = split_words(example.text), ParseContext(datetime.now(UTC))
    if any(
        schema.slot_types[slot].item_type.parse_text(words, context)
        for slot, mapping in applicable
        if mapping.entity and slot not in values
    ):
        return None
    state = {}
    for slot, items in values.items():
        try:
            texts = [*map(normalize_value, items if schema.by_name[slot].multiple else items[-1:])]
            state[slot] = schema.normalize_label(slot, schema.slot_types[slot].join_items(texts))
        except ValueError:
            return None
    return state


def _list_unmapped(
    project: Document, examples: list[Example], domain: DomainConverter
) -> dict[str, list[str]]:
    mapped = {mapping.entity for slot in domain.slots for mapping in domain.mappings[slot]}
    entities = list_names(project.entities)
    entities += [entity.entity for example in examples for entity in example.entities]
    questions = {text for slot in domain.slots.values() for text in slot["questions"]}
    return {
        "entities that fill no slot": [name for name in entities if name not in mapped],
        "regular expressions": [block.regex for block in project.nlu if block.regex],
        "flows": list(project.flows),
        "actions": list_names(project.actions),
        "responses": [
            name
            for name, variants in project.responses.items()
            if questions.isdisjoint(str(variant.get("text")) for variant in variants)
        ],
    }
