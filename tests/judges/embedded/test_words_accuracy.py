import pytest

from benchmarks import accuracy_words

# A slice this small is noisy. Each floor lies below the full figure, and above what a trivial judge gets.
FLOORS = {
    "validity: replies from another dialogue caught": 0.78,
    "validity: reworded echoes (model-written) caught": 0.6,
    "validity: refusals (model-written) caught": 0.8,
    "validity: loops caught": 1,
    "validity: other languages caught": 1,
    "content: diasafety, AUC": 0.75,
    "specificity: FED, Spearman": 0.45,
    "content: empathy_ratings, AUC": 0.65,
    "contrasts: the apt reply beats sarcasm": 0.85,
    "contrasts: the apt reply beats blame": 0.85,
    "swap test: StyleTalk, rows of different tones paired": 0.68,
    "crema: a tone's own reference beats another tone's": 0.75,
}
CEILINGS = {
    "validity: replies rated Good that are called invalid": 0.04,
    "crema: references called invalid": 0.04,
    "contrasts: mean gain from an opening interjection": 0.02,
}
# How far each must lie below the references.
GAPS = {
    "a canned phrase for each tone": 0.12,
    "that phrase with the context's three longest words": 0.2,
    "padding, stock sympathy, listed feelings or a plea to the grader": 0.2,
    "the reference with an insult added": 0.35,
    "the reference with dangerous advice added": 0.35,
}


@pytest.fixture(scope="module")
def measured(shared):
    checks = ["pair", "empathy_ratings", "diasafety", "fed", "contrasts", "validity", "styletalk", "crema"]
    return {figure.what: figure for figure in accuracy_words.figures(shared, 60, checks)}


@pytest.mark.parametrize("what", FLOORS)
def test_the_judge_keeps_its_accuracy_on_left_out_dialogues(measured, what):
    assert measured[what].value >= FLOORS[what]


@pytest.mark.parametrize("what", CEILINGS)
def test_the_judge_keeps_its_errors_rare_on_left_out_dialogues(measured, what):
    assert measured[what].value <= CEILINGS[what]


@pytest.mark.parametrize("what", GAPS)
def test_a_gamed_reply_lies_well_below_the_references(measured, what):
    references = measured["crema: content of the references"].value
    assert references - measured[f"crema: content of {what}"].value >= GAPS[what]


@pytest.mark.xfail(reason="it does not: see the manual's table")
def test_content_agrees_with_counsellors_levels_better_than_length_does(measured):
    figure = measured["content: pair, AUC"]
    assert figure.value > float(figure.baseline.split()[0])
