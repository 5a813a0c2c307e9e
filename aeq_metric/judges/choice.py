"""From the user's options to one judge."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field, replace
from functools import cache as once
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError

from ..backends import connect
from ..backends.protocol import Connection
from ..rubric import PAPER_SCALES
from ..runtime.cache import Cache
from .by_stage import ByStage
from .custom import CustomJudge
from .model.examples import read_examples
from .model.judge import MAX_TOKENS, ModelJudge
from .model.questions import Recordings
from .panel import Panel
from .protocol import CHECK_RULES, Judge

# A spec, or a judge that was handed over as an object.
Choice = str | CustomJudge

EMBEDDED, LOCAL = "embedded", "local"
FINE_DELIVERY_WARNING = (
    "on the five-point delivery scale, the paper's agreement between judge and people fell to 43%; "
    "rank systems by Good, Fair and Poor"
)


@dataclass(frozen=True)
class JudgeOptions:
    """Several specs for one stage sit as a panel."""

    judges: tuple[Choice, ...] = (EMBEDDED,)
    validity: tuple[str, ...] = ()
    content: tuple[str, ...] = ()
    delivery: tuple[str, ...] = ()  # by default those of `judges` that can hear, or else the embedded judge
    tone: tuple[str, ...] = ()  # by default content's
    rules: tuple[Choice, ...] = ()  # by default those of `judges` that check rules, if any do
    connection: Connection = field(default_factory=Connection)
    paper: bool = False  # model judges also mark the paper's scales, at a call each
    fine_delivery: bool = False
    examples: Path | None = None  # a folder of example clips for each grade of delivery
    hear_user: bool = False  # model judges that can hear also get the user's recording
    max_tokens: int = MAX_TOKENS
    dry_run: bool = False


def choose_judge(options: JudgeOptions, cache: Cache) -> ByStage:
    if options.max_tokens < 1:
        raise InputError(f"a judge's limit of {options.max_tokens} tokens must be at least 1")
    recordings = Recordings(options.hear_user, read_examples(options.examples) if options.examples else {})
    scales = [s for s in PAPER_SCALES if (options.fine_delivery if s == "fine_delivery" else options.paper)]
    deaf: set[str] = set()

    @once
    def member(spec: Choice) -> Judge:
        if isinstance(spec, CustomJudge):
            return spec
        local = spec.partition(":")[0] == LOCAL
        if options.dry_run and (local or spec.startswith("python:")):
            raise InputError(f"--dry-run cannot count what {spec} would do; leave that judge out")
        if spec.startswith("python:"):
            return CustomJudge(spec)
        if local:
            from .local.judge import LocalJudge

            return LocalJudge(spec, cache, options.connection.trust_remote_code)
        if spec == EMBEDDED:
            from .embedded.judge import EmbeddedJudge

            return EmbeddedJudge(cache, fine_delivery=options.fine_delivery)
        if not spec.startswith(("openai:", "hf:")):
            raise InputError(
                f"unknown judge {spec!r}; use {EMBEDDED}, openai:MODEL or hf:REPO_OR_FOLDER, "
                f"or python:module:name, {LOCAL} or {LOCAL}:REPO"
            )
        model = connect(spec, replace(options.connection, voice=None))
        if model.hears is False:
            deaf.add(spec)
        return ModelJudge(
            model,
            cache,
            scales=[scale for scale in scales if not (spec in deaf and PAPER_SCALES[scale].heard)],
            recordings=Recordings() if spec in deaf else recordings,
            max_tokens=options.max_tokens,
            dry_run=options.dry_run,
        )

    @once
    def bench(specs: tuple[Choice, ...]) -> Judge:
        if len(set(specs)) < len(specs):
            raise InputError("a judge is named twice in one panel; name each once")
        return member(specs[0]) if len(specs) == 1 else Panel([member(spec) for spec in specs])

    def able(stage: str, specs: tuple[Choice, ...]) -> tuple[Choice, ...]:
        return tuple(
            s for s in specs if hasattr(member(s), stage) and not (stage == "delivery" and s in deaf)
        )

    def seated(stage: str, named: tuple[Choice, ...]) -> tuple[Choice, ...]:
        """Those named for the stage, else those of `judges` that do it, else the embedded judge."""
        for spec in named:
            if not hasattr(member(spec), stage):
                raise InputError(
                    f"{member(spec).name} has no method {stage}; choose another judge for that stage"
                )
            if not able(stage, (spec,)):
                raise InputError(
                    f"{member(spec).name} is text-only, and delivery is judged by ear; choose another for it"
                )
        return tuple(named) or able(stage, tuple(options.judges)) or (EMBEDDED,)

    def checker(spec: Choice) -> Any:
        """Who checks rules for the spec, if anyone does."""
        if isinstance(spec, str) and spec.partition(":")[0] == LOCAL and not options.dry_run:
            from .local.rules import LocalRulesJudge

            return LocalRulesJudge(spec, cache, options.connection.trust_remote_code)
        return member(spec) if hasattr(member(spec), "rules") else None

    checkers = []
    for spec in dict.fromkeys(options.rules or options.judges):
        if found := checker(spec):
            checkers.append(found)
        elif options.rules:
            raise InputError(f"{member(spec).name} does not check rules; use {CHECK_RULES}")

    listeners = seated("delivery", options.delivery)
    if listeners == (EMBEDDED,) and options.examples:
        raise InputError("example clips need a model that hears to judge delivery")
    if options.fine_delivery:
        warnings.warn(FINE_DELIVERY_WARNING, stacklevel=2)

    judges = {
        "tone": bench(seated("tone", options.tone or able("tone", options.content))),
        "validity": bench(seated("validity", options.validity)),
        "content": bench(seated("content", options.content)),
        "delivery": bench(listeners),
    }
    return ByStage(judges, Panel(checkers) if len(checkers) > 1 else next(iter(checkers), None))
