"""The simulator: a weighted random sequence of scenarios."""

from collections.abc import Callable
from itertools import accumulate

from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import acknowledge, greet
from hyst_training.generation.scenarios import (
    answers,
    booleans,
    distractors,
    domains,
    intervals,
    lists,
    offers,
    revisions,
    shifts,
    tasks,
)

type Scenario = Callable[[GenerationContext], bool]

# A scenario that seldom applies has a high weight, so that it is chosen when it does.
SCENARIO_WEIGHTS: dict[Scenario, float] = {
    answers.answer_question: 24,
    answers.answer_other_question: 2.5,
    answers.answer_two_questions: 3,
    answers.volunteer_values: 4,
    answers.answer_dontcare: 3,
    answers.withhold_answer: 3.5,
    answers.dictate_in_parts: 1.5,
    answers.choose_listed_category: 1.5,
    answers.answer_zero: 2,
    answers.answer_with_negation: 2,
    intervals.state_interval: 50,
    booleans.answer_boolean: 19,
    booleans.name_booleans: 7,
    booleans.answer_two_booleans: 0.8,
    booleans.contrast_booleans: 2,
    booleans.evade_boolean: 3.5,
    booleans.flip_boolean: 4,
    offers.offer_value: 7,
    offers.offer_two_slots: 1.5,
    offers.offer_choice: 3,
    offers.confirm_values: 6,
    offers.confirm_record: 1.2,
    offers.inform_of_value: 1.8,
    revisions.change_value: 9,
    revisions.clear_slot: 3.5,
    revisions.keep_value: 1,
    revisions.revert_change: 3,
    revisions.swap_values: 20,
    revisions.copy_value: 3.5,
    shifts.revise_value: 8,
    lists.edit_list: 38,
    lists.suggest_item: 10,
    distractors.ask_about_business: 2.5,
    distractors.mention_value: 7,
    distractors.make_aside: 3,
    distractors.give_unlisted_detail: 2,
    distractors.request_out_of_domain: 2,
    distractors.control_conversation: 4,
    domains.drop_domain: 2,
    domains.change_other_domain: 6,
    tasks.change_intent: 4,
    tasks.offer_intent: 2,
    tasks.start_second_task: 1.5,
    tasks.start_over: 0.8,
    tasks.answer_anything_else: 2,
}
_SCENARIOS = list(SCENARIO_WEIGHTS)
_CUMULATIVE_WEIGHTS = list(accumulate(SCENARIO_WEIGHTS.values()))


def simulate_dialogue(context: GenerationContext) -> None:
    turn_count = context.random.randint(2, 7)
    if context.chance(0.04) and distractors.request_out_of_domain(context):
        acknowledge(context)
    else:
        greet(context)
    tasks.open_dialogue(context)
    continue_dialogue(context, turn_count)


def simulate_questionnaire(context: GenerationContext) -> None:
    """The assistant asks for one boolean after another."""
    greet(context)
    tasks.open_dialogue(context)
    for _ in context.slots:
        scenario = context.random.choices(
            (booleans.answer_boolean, booleans.name_booleans, booleans.evade_boolean), (16, 2, 1)
        )[0]
        scenario(context)


def continue_dialogue(context: GenerationContext, turn_count: int) -> None:
    """Append turns until there are at least `turn_count`."""
    has_closing = context.chance(0.25)
    while len(context.turns) < turn_count - has_closing:
        # Topic changes are the point of a schema with several domains.
        if context.business.domains and context.chance(0.15) and tasks.change_intent(context):
            continue
        context.random.choices(_SCENARIOS, cum_weights=_CUMULATIVE_WEIGHTS)[0](context)
    if has_closing:
        tasks.close_dialogue(context)
