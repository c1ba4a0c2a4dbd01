import re

from msgspec.structs import replace

from hyst_models.inference.tracker import Tracker

FOOD = "I am looking for an italian restaurant."


def run_chat(run_hyst, *lines):
    """Return the output that follows each line."""
    return run_hyst("chat", stdin="\n".join(lines)).stdout.split("user> ")[1:]


def test_the_table_follows_the_dialogue_through_undo_and_reset(run_hyst):
    first, _, second, undone, reset = run_chat(
        run_hyst,
        FOOD,
        "/system What area would you like?",
        "In the north, please.",
        "/undo",
        "/reset",
    )
    assert re.search(r"restaurant-food +italian .* new", first)
    assert re.search(r"restaurant-area +north .* new", second)
    assert "italian" in undone
    assert re.search(r"restaurant-area +cleared, was north", undone)
    assert "No slot is set" in reset


def test_an_error_does_not_end_the_chat(run_hyst):
    undo, unknown, bare, long, turn, _ = run_chat(
        run_hyst, "/undo", "", "/sistem Hi", "/system", "a" * 4001, FOOD, "/quit", FOOD
    )
    assert "nothing to undo" in undo
    assert "no command /sistem" in unknown
    assert "Add the assistant's text" in bare
    assert "at most 4,000 characters" in long
    assert "italian" in turn


def test_input_is_not_interpreted_by_the_terminal(run_hyst):
    output = run_hyst("chat", stdin=b"[/bold] :smile: \x1b[2J \xff").stdout
    assert r"[/bold] :smile: \x1b[2J" in output
    assert "\x1b" not in output


def test_the_intent_the_missing_slots_and_the_acts_are_shown(run_hyst, schema_file, monkeypatch):
    step = Tracker.step

    def step_with_intent(*arguments):
        memory, belief = step(*arguments)
        return memory, replace(belief, intent="book_room", intent_confidence=0.8, acts=("thank",))

    monkeypatch.setattr(Tracker, "step", step_with_intent)
    output = run_hyst("chat", "--model", schema_file, stdin="Thanks, I need a room.").stdout
    assert output.startswith("inn: ")
    assert "Intent: book_room (80%)\nMissing: check_in\nActs: thank\n" in output
