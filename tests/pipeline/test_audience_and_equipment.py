from stepnote.pipeline.records import Span
from tests.fakes.narrations import heard


def listed(talk, **options):
    return [(item.name, item.quantity, item.steps) for item in heard(talk, **options).equipment]


def one_step_a_line(talk):
    starts = range(0, 4 * len(talk.strip().splitlines()), 4)
    return listed(talk, steps=[Span(start=start, end=start + 4) for start in starts])


def test_a_teachers_action_is_marked_and_never_shares_a_step_with_the_pupils():
    talk = "S [Fill the dish.]\n+! I'll [boil it dry.]\n+ [Weigh it.]"
    assert [(step.instruction, step.audience) for step in heard(talk).steps] == [
        ("Fill the dish.", "everyone"),
        ("Boil it dry.", "teacher"),
        ("Weigh it.", "everyone"),
    ]


def test_a_given_step_that_holds_a_teachers_action_is_the_teachers():
    talk = "S [Fill the dish.]\nS! I'll [boil it dry.]"
    assert heard(talk, steps=[Span(start=0, end=8)]).steps[0].audience == "teacher"


def test_a_limit_that_keeps_a_step_for_the_teacher_marks_it():
    [step] = heard("S [Cut the pipe.]\nL! [That's a job for an adult.]").steps
    assert step.audience == "teacher"


def test_equipment_is_listed_once_with_its_amount_and_the_steps_that_use_it():
    talk = """
    E You'll want [a <beaker>, a <gauze> and twenty millilitres of <vinegar>.]
    S [Pour the <vinegar> into the <beaker>.]
    R [It smells sharp.]
    S [Add 2 g of <salt> to the <beaker>.]
    """
    assert listed(talk) == [
        ("beaker", None, ["s1", "s3"]),
        ("gauze", None, []),
        ("vinegar", "20 mL", ["s1"]),
        ("salt", "2 g", ["s3"]),
    ]


def test_a_short_name_is_the_one_thing_that_it_can_mean():
    talk = "S [Rinse the <conical flask>.]\nS [Swirl the <flask>.]"
    assert one_step_a_line(talk) == [("conical flask", None, ["s1", "s2"])]


def test_a_thing_that_is_measured_out_is_not_taken_for_another():
    talk = "S [Add 50 g of <brown sugar>.]\nS [Add 20 g of <sugar>.]"
    assert one_step_a_line(talk) == [("brown sugar", "50 g", ["s1"]), ("sugar", "20 g", ["s2"])]


def test_a_thing_that_is_measured_twice_is_given_neither_amount():
    talk = "S [Add 5 mL of <milk>.]\nS [Add 5 mL of <milk> again.]"
    assert one_step_a_line(talk) == [("milk", None, ["s1", "s2"])]


def test_the_list_has_the_correction_and_not_the_slip():
    talk = "S [Add] ~5 g,~ no, ^2 g^ [of] ~<salt>,~ sorry, ^<sugar>.^"
    assert listed(talk) == [("sugar", "2 g", ["s1"])]


def test_what_is_only_shown_as_a_mistake_is_not_to_be_fetched():
    assert listed("N Tip in the bleach.\nS [Rinse the <jug>.]") == [("jug", None, ["s1"])]
