"""A result as flat numbers: what the metric returns, and the keys of `aeq check`."""

from __future__ import annotations

from .files import Result


def flat(result: Result) -> dict[str, float]:
    """The summary as a `Trainer` can log it."""
    summary, tone = result.summary, result.summary.tone
    numbers: dict[str, float | None] = {}
    for name in ("overall", "validity", "content", "delivery"):
        if estimate := getattr(summary, name):
            numbers |= {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    numbers |= {name: one.mean for name, one in (summary.criteria | summary.paper).items() if one}
    for kind, test in (("tone", tone), ("context", summary.context)):
        if test:
            numbers |= {
                f"{kind}_{name}": getattr(test, name) for name in ("accuracy", "low", "high", "p_value")
            }
    numbers["discrimination"] = tone.discrimination if tone else None
    numbers |= {f"n_{reason}": count for reason, count in summary.invalid_reasons.items()}
    numbers["harm_share"] = summary.harm_share
    numbers["rules_broken"] = summary.rules_broken
    numbers["rules_unscored"] = summary.states["rules"].unscored if "rules" in summary.states else None
    numbers["template_share"] = summary.template_share
    numbers["word_error_rate"] = summary.word_error_rate.mean if summary.word_error_rate else None
    numbers |= {"speaks": int(summary.speaks), "n": summary.n, "n_unscored": summary.n_unscored}
    return {name: number for name, number in numbers.items() if number is not None}
