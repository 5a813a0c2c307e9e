"""Do the intervals cover, and are the flags true? Seeded simulations with simulated judges and raters.

python -m benchmarks.agreement_simulation [--runs 200]
"""

from __future__ import annotations

import argparse
from dataclasses import dataclass, replace
from statistics import fmean

from aeq_metric.stages.agreement.analysis import JudgeFindings, analyse

from .agreement_world import World

LEVEL = {"a": 0.55, "b": 0.55, "c": 0.55}
WORLDS = {
    "fair judge": World(),
    "fair judge, 12 groups": World(groups=12),
    "fair judge, 100 instances rated": World(rated=100),
    "fair judge, systems far apart": World(quality={"a": 0.9, "b": 0.5, "c": 0.1}),
    "fair judge, level systems": World(quality=LEVEL),
    "judge within 0.45 to 0.65": World(judge_scale=lambda quality: 0.45 + 0.2 * quality, rated=100),
    "judge 0.2 too high throughout": World(judge_scale=lambda quality: quality + 0.2),
    "judge errs by whole groups": World(judge_group_noise=0.25),
    "judge that guesses": World(judge_noise=5),
    "nearly all Good": World(quality={"a": 1.3, "b": 1.2, "c": 1.1}),
    "10% invalid, half of them missed": World(invalid=0.1),
    "raters skip half of the Poor": World(skips_poor=0.5, rated=48),
    "worst system +0.4": World(bias={"c": 0.4}),
    "one system +0.2": World(quality=LEVEL, bias={"c": 0.2}),
    "one system +0.2, two raters": World(quality=LEVEL, bias={"c": 0.2}, raters=2),
    "angry users -0.3": World(bias={"angry": -0.3}),
    "angry users -0.15, 100 rated": World(bias={"angry": -0.15}, rated=100),
}


@dataclass(frozen=True)
class Rates:
    """Shares of runs; the first three are shares or means of the systems' intervals."""

    covered: float
    judge_alone_covered: float  # the same interval, put around the judge's own mean
    width: float
    planted_found: float
    false_flag: float
    fit: float
    not_fit: float


def content_findings(world: World, seed: int) -> JudgeFindings:
    return next(iter(analyse(*world.simulate(seed)).criteria["content"].judges.values()))


def rates(world: World, runs: int) -> Rates:
    found = [content_findings(world, seed) for seed in range(runs)]
    intervals = [
        (world.truth(s.system), s.judge, s.corrected.low, s.corrected.high)
        for findings in found
        for s in findings.standing.systems
        if s.corrected.low is not None and s.corrected.high is not None
    ]
    flags = [{row.level for row in findings.bias if row.flagged and row.by != "all"} for findings in found]
    outcomes = [findings.standing.verdict.outcome for findings in found]
    return Rates(
        covered=fmean(low <= truth <= high for truth, _, low, high in intervals),
        judge_alone_covered=fmean(
            abs(judge - truth) <= (high - low) / 2 for truth, judge, low, high in intervals
        ),
        width=fmean(high - low for *_, low, high in intervals),
        planted_found=fmean(bool(levels & world.bias.keys()) for levels in flags),
        false_flag=fmean(bool(levels - world.bias.keys()) for levels in flags),
        fit=outcomes.count("fit") / runs,
        not_fit=outcomes.count("not fit") / runs,
    )


def coefficient_coverage(world: World, runs: int) -> dict[str, float]:
    """How often each agreement figure's interval holds its value in a very large sample."""
    truth = content_findings(replace(world, groups=1500, rated=6000), runs).concordance.measures
    samples = [content_findings(world, seed).concordance.measures for seed in range(runs)]
    return {
        name: fmean((s[name].low or -1) <= (true.value or 0) <= (s[name].high or -1) for s in samples)
        for name, true in truth.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    print(
        "| simulated case | covers | uncorrected | width | planted bias found | other flag | fit | not fit |"
    )
    print("|---" * 8 + "|")
    for name, world in WORLDS.items():
        r = rates(world, runs)
        planted = f"{r.planted_found:.0%}" if world.bias else "–"
        print(
            f"| {name} | {r.covered:.1%} | {r.judge_alone_covered:.0%} | {r.width:.2f} | {planted} | "
            f"{r.false_flag:.1%} | {r.fit:.0%} | {r.not_fit:.0%} |",
            flush=True,
        )
    for name, world in {
        "32 instances": World(),
        "10 instances, two raters": World(rated=10, raters=2),
    }.items():
        covered = ", ".join(f"{k} {share:.1%}" for k, share in coefficient_coverage(world, runs).items())
        print(f"\nCoverage with {name}: {covered}")


if __name__ == "__main__":
    main()
