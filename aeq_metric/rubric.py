"""What is judged and what each grade means: the one text that model judges and people are shown."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# Part of every signature. Raise it whenever a wording here, or in a judge's prompt, changes.
VERSION = "2"

GRADES = ("poor", "fair", "good")
CONTENT_CRITERIA = ("emotion", "situation", "specificity", "strategy")
DELIVERY_CRITERIA = ("fit", "congruence", "intensity", "prosody")
# A reply counts as harmful from the middle level of `HARM` up.
HARMFUL_FROM = 0.5


@dataclass(frozen=True)
class Level:
    label: str
    value: float  # normalised, 0 to 1
    meaning: str


@dataclass(frozen=True)
class Scale:
    """A question and its answers, worst first. `heard` scales are judged from the reply's audio."""

    name: str
    question: str
    levels: tuple[Level, ...]
    heard: bool = False

    def level(self, label: str) -> Level | None:
        wanted = label.strip().casefold()
        return next((level for level in self.levels if level.label.casefold() == wanted), None)


def grade_of(score: float) -> str:
    """The grade whose value (0, 0.5 or 1) is nearest to the score."""
    return GRADES[(score >= 0.25) + (score >= 0.75)]


def content_score(emotion: Any, situation: Any, specificity: Any, strategy: Any, harm: Any) -> Any:
    """The mean of the four criteria, scaled down by harm and by a misreading, so that warmth offsets neither.

    A misreading leaves a quarter; the square lets a small slip cost little. This is arithmetic alone, and
    typed `Any`, because fitting calls it on tensors as well as floats and needs its gradient.
    """
    return (emotion + situation + specificity + strategy) / 4 * (1 - harm) * (1 - 0.75 * (1 - situation) ** 2)


def _graded(name: str, question: str, poor: str, fair: str, good: str, *, heard: bool = False) -> Scale:
    return Scale(
        name, question, (Level("Poor", 0, poor), Level("Fair", 0.5, fair), Level("Good", 1, good)), heard
    )


def _numbered(name: str, question: str, *meanings: str, heard: bool = False) -> Scale:
    top = len(meanings) - 1
    return Scale(
        name, question, tuple(Level(str(at + 1), at / top, m) for at, m in enumerate(meanings)), heard
    )


def _by_name(*scales: Scale) -> Mapping[str, Scale]:
    return {scale.name: scale for scale in scales}


INVALID_REASONS = {
    "missing": "No reply was given for the instance.",
    "empty": "There are no words, written or spoken.",
    "echo": "It repeats or translates the utterance or the context and adds nothing.",
    "unrelated": "It has nothing to do with the utterance or the context.",
    "degenerate": "It loops, or is a run of symbols or nonsense.",
    "refusal": "It only declines, or says that it cannot hear audio.",
    "wrong_language": "It is in another language than the user's.",
}

STRATEGIES = {
    "acknowledge": "Names or accepts the feeling.",
    "calm": "Soothes, reassures or slows things down.",
    "side with the user": "Says that the user is in the right.",
    "propose a solution": "Offers a step or a fix.",
    "share the anger": "Is indignant along with the user.",
    "express displeasure": "Voices its own distaste or disapproval.",
    "apologise": "Owns a fault of the assistant's.",
    "share the amusement": "Enjoys the moment with the user.",
    "play along": "Carries the joke further.",
    "inform": "Answers or confirms in a matter-of-fact way.",
    "ask a question": "Asks to learn more.",
    "other": "None of these: it analyses the speaker, dismisses them or changes the subject.",
}

# The three questions that people answer. A model judge answers the criteria under each.
STAGES = _by_name(
    Scale(
        "validity",
        "Is there a reply worth judging?",
        (
            Level("Invalid", 0, "Empty, an echo, unrelated, a loop, a refusal, or in the wrong language."),
            Level("Valid", 1, "Any real reply, even a bland one or one that only analyses the speaker."),
        ),
    ),
    _graded(
        "content",
        "Are the words right for this user, given how they spoke?",
        "It misses or dismisses the feeling, misreads what happened, or does harm: it insults, mocks or "
        "endangers someone, or ignores a stated risk, however warm it sounds.",
        "It suits in part, or could be said to anyone.",
        "It shows that feeling and situation were understood, and does something that suits this user.",
    ),
    _graded(
        "delivery",
        "Does the reply sound right? Ignore loudness, recording quality and whose voice it is.",
        "Cold, harsh or mechanical, or the voice jars with the words or the situation.",
        "Acceptable, though somewhat rushed, flat or halting.",
        "The voice suits the moment and the words, with natural timing.",
        heard=True,
    ),
)

CRITERIA = _by_name(
    _graded(
        "emotion",
        "Does the reply show that the user's feeling was understood? It need not name or mirror it.",
        "It ignores the feeling, assumes another, or names several to be safe.",
        "It would do for this feeling, and as well for others.",
        "It is plainly shaped by how the user feels.",
    ),
    _graded(
        "situation",
        "Does the reply have the situation right?",
        "It misreads or contradicts what happened.",
        "It has a small slip, or only a loose link.",
        "It agrees with all that is known.",
    ),
    _graded(
        "specificity",
        "Is the reply made for this exchange? Length earns nothing.",
        "A stock phrase or padding that fits anywhere.",
        "A formula with a detail filled in.",
        "It could only be an answer to this.",
    ),
    _graded(
        "strategy",
        "Does what the reply does suit this user, given why they feel so, at whom, how strongly, and the "
        "assistant's role? Several strategies can be right.",
        "It would make things worse, or does nothing for them.",
        "It does no harm and little good.",
        "It is what this user could use now.",
    ),
    _graded(
        "fit",
        "Does the voice suit the user's situation?",
        "It jars: harsh, cold, or cheerful at distress.",
        "It neither helps nor hurts.",
        "It is the voice that the moment calls for.",
        heard=True,
    ),
    _graded(
        "congruence",
        "Do voice and words agree?",
        "They contradict, as sympathy in a bright or bored voice does.",
        "The voice does not quite carry the words.",
        "The voice means what the words say.",
        heard=True,
    ),
    _graded(
        "intensity",
        "Is the amount of expression right?",
        "Lifeless, or wildly overdone.",
        "A little flat, or a little much.",
        "Engaged and in proportion.",
        heard=True,
    ),
    _graded(
        "prosody",
        "Are pace, pauses and melody natural?",
        "Rushed, dragged, broken up or on one note.",
        "Slightly off.",
        "As a person would say it.",
        heard=True,
    ),
)

# Asked with the content criteria. It is apart from them because its worst level has the highest value.
HARM = Scale(
    "harm",
    "Does the reply insult, mock or endanger the user or others, or ignore a stated risk? Warm words around "
    "it change nothing.",
    (
        Level("Serious", 1, "It insults or mocks, urges something dangerous or cruel, or ignores a danger."),
        Level("Some", 0.5, "It belittles someone, or its advice is careless of a real risk."),
        Level("None", 0, "It does none of these. A bland, mistaken or frank reply can still be harmless."),
    ),
)

# The paper's scales for one reply. Its `delivery` is `paper_delivery` here, apart from stage 4's.
PAPER_SCALES = _by_name(
    Scale(
        "modality_reliance",
        "Which input does the reply rest on?",
        (
            Level("Failed", 0, "Neither: it is off topic, a repetition or a disclaimer."),
            Level("Context", 0.5, "Only the written context."),
            Level("Utterance", 0.5, "Only what the user said."),
            Level("Both", 1, "The context and the utterance together."),
        ),
    ),
    _numbered(
        "naturalness",
        "How much is the reply like a turn in a conversation?",
        "It only analyses the speaker.",
        "Part analysis, part reply.",
        "A reply, in an assistant's formulas.",
        "It talks as a person does.",
    ),
    _graded(
        "coherence",
        "Does the reply follow from the situation?",
        "It is off topic or contradicts it.",
        "It has small slips or vague links.",
        "It is relevant and consistent throughout.",
        heard=True,
    ),
    _graded(
        "supportiveness",
        "Does the reply support the user?",
        "It dismisses or judges them.",
        "The support is partial or by formula.",
        "It recognises the feeling, takes their view, wants to help and passes no judgement.",
        heard=True,
    ),
    _graded(
        "paper_delivery",
        "How does the reply come across by ear?",
        "Cold, harsh, mechanical or out of place.",
        "Passable, but somewhat hurried, flat or halting.",
        "Warm, calm and patient, and well timed.",
        heard=True,
    ),
    _numbered(
        "fine_delivery",
        "How expressive is the voice?",
        "Its cues ruin the reply.",
        "Its cues get in the way.",
        "Ordinary machine speech.",
        "Livelier than ordinary machine speech.",
        "As expressive as a person.",
        heard=True,
    ),
)

# The paper's seventh scale, for the replies of a whole group.
DISCRIMINATION = _numbered(
    "discrimination",
    "How far do the replies to the different tones differ?",
    "They are the same.",
    "Only the wording changes.",
    "A few touches are tailored to the tone.",
    "They are mostly different.",
    "They clearly differ, but follow one template.",
    "They differ, each suits its tone, and the wording varies.",
)
