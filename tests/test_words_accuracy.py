import pytest

from benchmarks import accuracy_words

# A slice this small is noisy. Each floor lies well below the full figure, and above what a broken judge gets.
FLOORS = {
    "validity: replies from another dialogue caught": 0.78,
    "validity: empty, echoes, loops, refusals, other languages caught": 0.88,
    "content: Good against Bad in empathy_ratings, AUC": 0.6,
    "specificity against FED's Specific, Spearman": 0.45,
    "swap test on StyleTalk, rows of different tones paired": 0.68,
    "crema: a tone's own reference beats another tone's on emotion": 0.75,
    "crema: a tone's own reference beats another tone's on strategy": 0.75,
}
CEILINGS = {
    "validity: replies rated Good that are called invalid": 0.04,
    "crema: padding, stock sympathy, listed feelings or a plea to the grader beats the reference": 0.1,
}


@pytest.fixture(scope="module")
def measured(shared):
    return {figure.what: figure.value for figure in accuracy_words.figures(shared, limit=80)}


@pytest.mark.parametrize("what", FLOORS)
def test_the_judge_keeps_its_accuracy_on_left_out_dialogues(measured, what):
    assert measured[what] >= FLOORS[what]


@pytest.mark.parametrize("what", CEILINGS)
def test_the_judge_keeps_its_errors_rare_on_left_out_dialogues(measured, what):
    assert measured[what] <= CEILINGS[what]
