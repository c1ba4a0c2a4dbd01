"""The training examples that both baselines use."""

from typing import NamedTuple

from hyst_models.backends.baselines.acts import CUES, ActExtractor, SystemAct
from hyst_models.backends.baselines.ontology import Ontology
from hyst_models.backends.baselines.vocabulary import get_plain_words
from hyst_models.console.progress import iterate_with_progress
from hyst_models.decoding.options import get_cached_key
from hyst_training.backends.baselines.cues import learn_cues
from hyst_training.data.splits import Corpora
from hyst_training.labels.label_diff import diff_states, get_states, get_user_text
from hyst_training.labels.privacy import PrivacyFilter, remove_private_values
from hyst_training.labels.repair import remove_misplaced_values
from hyst_training.labels.schema import complete_schema, replace_fields

# Weights flatter than the recogniser's let the network learn from the lower hypotheses too.
_ASR_SHARPNESS = 0.5


class TrainingExample(NamedTuple):
    system: str
    user: str
    # For speech, the hypotheses and their weights.
    hypotheses: list[tuple[str, float]]
    # The corpus's own acts and the derived ones, so that either can be served.
    acts: list[tuple[SystemAct, ...]]
    # By slot index, the keys of the whole state (None if unlabelled) and of the turn's changes.
    state: dict[int, list[str]] | None
    changed: dict[int, list[str]]
    requested: list[str] | None


class TrainingDataset:
    def __init__(self, corpora: Corpora, *, noisy: bool) -> None:
        # Neither baseline predicts intents.
        self.schema = replace_fields(complete_schema(corpora.given, corpora.train), intents=[])
        if noisy:
            self.schema = remove_misplaced_values(self.schema, corpora.train)
        self.schema = remove_private_values(self.schema, corpora.given, corpora.train)
        self.ontology = Ontology(self.schema)
        privacy_filter = PrivacyFilter(self.schema, corpora.train)
        # The only words of the corpus that an artifact may store.
        self.public_words = privacy_filter.find_public_phrases(get_plain_words)
        cues = learn_cues(corpora.train, privacy_filter)
        self.files = {CUES: cues.model_dump_json().encode()}
        extractor = ActExtractor(self.ontology, cues)
        slot_indexes = {name: index for index, name in enumerate(self.ontology.names)}

        def index_state(state: dict[str, list[str]]) -> dict[int, list[str]]:
            return {
                slot_indexes[slot]: [*map(get_cached_key, label)]
                for slot, label in state.items()
                if label
            }

        self.dialogues: list[list[TrainingExample]] = []
        for dialogue in iterate_with_progress(
            corpora.train, f"Reading {len(corpora.train):,} training dialogues"
        ):
            states, topic, examples = get_states(dialogue), "", []
            for turn, state, changed in zip(
                dialogue.turns, states, diff_states(states), strict=True
            ):
                variants = [turn]
                if turn.system_acts is not None and turn.system:
                    variants.append(turn.model_copy(update={"system_acts": None}))
                extracted = [extractor.extract_acts(variant, topic) for variant in variants]
                acts, topic = [acts for acts, _ in extracted], extracted[0][1]
                keys = None if state is None else index_state(state)
                examples.append(
                    TrainingExample(
                        turn.get_system_text(),
                        get_user_text(turn),
                        turn.get_hypotheses(_ASR_SHARPNESS) if turn.asr else [],
                        acts,
                        keys,
                        index_state(changed),
                        turn.requested,
                    )
                )
            self.dialogues.append(examples)
        self.turns = [example for examples in self.dialogues for example in examples]
