"""Stage 2: is there a reply worth judging?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from aeq_bench_dataset.instance import Instance

from ..judges.protocol import Exchange, Judge
from ..rubric import INVALID_REASONS
from ..verdicts import Unscored, Validity
from .progress import Progress, answers
from .words import Said, is_empty


def judge_validity(
    instances: Sequence[Instance], said: Mapping[str, Said], judge: Judge, progress: Progress | None
) -> dict[str, Validity | Unscored]:
    verdicts: dict[str, Validity | Unscored] = {}
    exchanges = {}
    for instance in instances:
        reply = said.get(instance.id)
        if reply is None:
            verdicts[instance.id] = Validity("missing", INVALID_REASONS["missing"])
        elif is_empty(reply.words):
            why = reply.no_speech or "no words were recognised in the audio"
            verdicts[instance.id] = Validity("empty", f"There are no words; {why}.")
        else:
            exchanges[instance.id] = Exchange(instance.context, instance.text, reply.words)
    return verdicts | answers("validity", judge.validity, exchanges, progress)
