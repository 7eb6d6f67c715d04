"""Where the steps of a narrated video begin and end."""

from tests.fakes.ports import FakeFootage, document_of, make_job, make_settings, transcript_of

RULES_ALONE = make_settings(tuning={"gist_threshold": 99})


def steps_of(*cues, duration=30, cuts=()):
    given = {"title": "A lesson", "notes": False, "transcript": transcript_of(*cues)}
    job = make_job(FakeFootage(duration, cuts=cuts), settings=RULES_ALONE, **given)
    return document_of(job).steps


def test_an_introduction_is_a_gap_and_a_step_starts_just_before_its_words():
    steps = steps_of(
        (0, 8, "My uncle was a baker for thirty years."),
        (10, 13, "Sieve the flour."),
        (13.2, 17, "Next, crack the eggs into a bowl."),
    )
    assert [(step.start, step.instruction) for step in steps] == [
        (9.5, "Sieve the flour."),
        (13, "Crack the eggs into a bowl."),
    ]


def test_a_result_that_takes_some_telling_is_a_step_of_its_own():
    steps = steps_of((1, 4, "Add the starch."), (4.2, 8, "The mixture turns dark blue."))
    assert [step.kind for step in steps] == ["action", "observation"]


def test_a_result_is_not_replaced_by_a_reason_that_points_back_at_it():
    *_, result = steps_of(
        (1, 4, "Add the iodine."),
        (4.2, 8, "The mixture turns dark blue."),
        (8.2, 12, "This is because the potato contains starch."),
    )
    assert result.instruction == "The mixture turns dark blue."


def test_a_brief_order_about_the_same_thing_shares_its_step():
    steps = steps_of((1, 2, "Insert the bolt."), (3.5, 4, "Tighten it."), cuts=[3])
    assert [step.instruction for step in steps] == ["Insert the bolt; tighten it."]


def test_no_steps_are_guessed_from_the_picture_during_a_wait():
    def count(order):
        return len(steps_of((1, 4, order), (80, 84, "Rinse the jug."), duration=90, cuts=[30, 55]))

    assert (count("Leave the jug for one minute."), count("Decorate the jug.")) == (2, 4)


def test_an_order_without_a_verb_is_flagged_and_not_lost():
    steps = steps_of((1, 4, "Lift the lid."), (8, 12, "Ball of your foot on the pedal."))
    assert "foot on the pedal" in steps[-1].instruction and steps[-1].flags


def test_a_statement_that_names_a_place_is_no_order():
    steps = steps_of((1, 4, "Lift the lid."), (4.2, 8, "The film on the glass turns white."))
    assert [step.flags for step in steps] == [[], []]
