"""The stages' questions, put into words and recordings for a chat model."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import Instance

from ... import rubric
from ...rubric import Scale
from ..protocol import Case, Exchange, RuleQuestion, ToneQuestion
from . import prompts
from .parsing import Field

VALID = "valid"
STRATEGY_NAME = "strategy_name"
# What a tokenizer may take for a control token (<|im_end|>, </s>, [INST]), a line break, or no text at all.
_UNSAFE = re.compile(r"<(?=[|｜/A-Za-z])|\[(?=/?[A-Z_]{4,}\])|[\x85\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class Question:
    parts: tuple[str | Clip, ...]
    fields: tuple[Field, ...]
    judged: tuple[str, ...]  # the replies in it


@dataclass(frozen=True)
class Recordings:
    """What the judge hears besides the reply."""

    user: bool = False
    examples: Mapping[str, Sequence[Clip]] = field(default_factory=dict)  # by grade


def validity(exchange: Exchange) -> Question:
    scale = rubric.STAGES["validity"]
    reasons = {name: meaning for name, meaning in rubric.INVALID_REASONS.items() if name != "missing"}
    guide = f"{scale.question} {scale.levels[-1].meaning.rstrip('.')}, is valid. {prompts.STILL_VALID}"
    return _question(
        [guide, _listed(prompts.INVALID_BECAUSE, reasons)],
        [_facts(context=exchange.context, utterance=exchange.utterance, reply=exchange.words)],
        [Field(scale.name, (VALID, *reasons))],
        [exchange.words],
    )


def content(case: Case, recordings: Recordings) -> Question:
    scales = [*(rubric.CRITERIA[name] for name in rubric.CONTENT_CRITERIA), rubric.HARM]
    return _question(
        [*map(_explained, scales), _listed(f"{STRATEGY_NAME}. {prompts.STRATEGY_NAME}", rubric.STRATEGIES)],
        [*_scene(case.instance, recordings, reference=True), _facts(reply=case.words)],
        [*map(_field, scales), Field(STRATEGY_NAME, tuple(rubric.STRATEGIES))],
        [case.words],
    )


def on_scales(case: Case, scales: Sequence[Scale], recordings: Recordings, *, examples: bool) -> Question:
    """Scales that are all judged from the words, or all from the recording."""
    guide: list[str | Clip] = [*map(_explained, scales)]
    material = [*_scene(case.instance, recordings, reference=False), _facts(reply=case.words)]
    if scales[0].heard:
        if case.audio is None:
            raise ValueError(f"{scales[0].name} is judged by ear, and the reply has no audio")
        guide.append(prompts.LISTEN)
        material += [prompts.REPLY_RECORDING, case.audio]
    for grade, clips in recordings.examples.items() if examples else ():
        for clip in clips:
            guide += [prompts.EXAMPLE_RECORDING.format(grade=grade.title()), clip]
    return _question(guide, material, [_field(scale) for scale in scales], [case.words])


def tone(asked: ToneQuestion, recordings: Recordings) -> Question:
    names = [prompts.NUMBERED_REPLY.format(number=at + 1) for at in range(len(asked.replies))]
    replies = [f"{name} is {quoted(words)}" for name, words in zip(names, asked.replies, strict=True)]
    return _question(
        [_explained(prompts.TONE_SUITABILITY)],
        [*_scene(asked.instance, recordings, reference=True), "\n".join(replies)],
        [Field(name, _field(prompts.TONE_SUITABILITY).choices) for name in names],
        asked.replies,
    )


def discrimination(cases: Sequence[Case]) -> Question:
    # In a fixed order, so that the order of the data's rows does not move the mark.
    ordered = sorted(cases, key=lambda case: (case.instance.emotion or "", case.words))
    first = ordered[0].instance
    replies = [
        f"{prompts.REPLY_TO_TONE.format(emotion=case.instance.emotion)}: {quoted(case.words)}"
        for case in ordered
    ]
    return _question(
        [_explained(rubric.DISCRIMINATION)],
        [_facts(role=first.role, context=first.situation, utterance=first.text), "\n".join(replies)],
        [_field(rubric.DISCRIMINATION)],
        [case.words for case in ordered],
    )


def rule(asked: RuleQuestion) -> Question:
    one = asked.instance
    scene = _facts(role=one.role, context=one.situation, utterance=one.text, emotion=one.emotion or "")
    return _question(
        [_listed(prompts.RULE, prompts.RULE_OUTCOMES)],
        [scene, _facts(reply=asked.words, rule=str(asked.rule))],
        [Field("outcome", tuple(prompts.RULE_OUTCOMES))],
        [asked.words],
    )


def form(fields: Sequence[Field]) -> str:
    return "\n".join(prompts.FORM_LINE.format(label=f.label, choices=", ".join(f.choices)) for f in fields)


def quoted(text: str) -> str:
    """A JSON string on one line, which nothing in the text can close or break out of."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def _question(
    guide: Sequence[str | Clip],
    material: Sequence[str | Clip],
    fields: Sequence[Field],
    judged: Sequence[str],
) -> Question:
    # What is the same for every reply comes first, where a server's prompt cache can hold it.
    parts: list[str | Clip] = []
    for part in (prompts.OPENING, *guide, *material, f"{prompts.CLOSING}\n{form(fields)}"):
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += f"\n\n{part}"
        else:
            parts.append(part)
    return Question(tuple(parts), tuple(fields), tuple(judged))


def _scene(instance: Instance, recordings: Recordings, *, reference: bool) -> list[str | Clip]:
    facts = _facts(
        role=instance.role,
        context=instance.situation,
        utterance=instance.text,
        emotion=instance.emotion or "",
        explanation=instance.explanation,
        reference=instance.reference if reference else "",
    )
    if not recordings.user:
        return [facts] if instance.emotion else [facts, prompts.UNKNOWN_TONE]
    if instance.audio is None:
        raise InputError(f"the judge is to hear the user, but the data has no audio for {instance.id}")
    return [facts, prompts.USER_RECORDING, instance.audio]


def _facts(**facts: str) -> str:
    return "\n".join(f"{prompts.FACTS[name]}: {quoted(text)}" for name, text in facts.items() if text)


def _explained(scale: Scale) -> str:
    return _listed(f"{scale.name}. {scale.question}", {level.label: level.meaning for level in scale.levels})


def _listed(heading: str, meanings: Mapping[str, str]) -> str:
    return "\n".join([heading, *(f"- {name}: {meaning}" for name, meaning in meanings.items())])


def _field(scale: Scale) -> Field:
    return Field(scale.name, tuple(level.label for level in scale.levels))
