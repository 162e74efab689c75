"""A run's verdict as a note, with advice that suits its sampler."""

import math
from collections.abc import Sequence

import numpy as np

from explorer.i18n.number_format import format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.sampling.diagnostics import MAX_RHAT, MIN_ESS, Diagnosis
from explorer.sampling.verdict import Verdict
from explorer.topics.shared.runs.assessment import Assessment
from explorer.views.elements import Note

# Chains are taken to be in separate regions if R-hat is above this after that many steps.
SEPARATED_RHAT = 1.2
_SEPARATED_STEP_COUNT = 500
# The acceptance rate to aim for with a sampler that declares none.
_FALLBACK_ACCEPTANCE_RATE = 0.2


def get_max_rhat(diagnoses: Sequence[Diagnosis]) -> float:
    """Return the greatest R-hat, or NaN if any is undefined."""
    return float(np.max([diagnosis.rhat for diagnosis in diagnoses]))


def get_min_ess(diagnoses: Sequence[Diagnosis]) -> float:
    """Return the least bulk or tail ESS, or NaN if any is undefined."""
    return float(np.min([[diagnosis.ess_bulk, diagnosis.ess_tail] for diagnosis in diagnoses]))


def format_ess(ess: float) -> str:
    """Format an effective sample size as a whole number, rounded down."""
    return f"{math.floor(ess):,}" if math.isfinite(ess) else format_number(ess)


def format_rhat(rhat: float) -> str:
    """Format R-hat to four digits, or five where four would round it to the limit."""
    return format_number(rhat, digits=5 if abs(rhat - MAX_RHAT) < 5e-4 else 4)


def count_transient_steps(assessment: Assessment) -> int:
    """Return the last step at which a chain is still on its way from the start, or 0 if none is after burn-in.

    A chain is on its way until it first comes within the range of the second half of the assessed steps.
    """
    path = assessment.run.path[:, : assessment.step_count + 1]
    settled = path[:, (assessment.draw_filter.burn + assessment.step_count + 1) // 2 :]
    low, high = settled.min(axis=(1, 2), keepdims=True), settled.max(axis=(1, 2), keepdims=True)
    arrival_step = int(((path >= low) & (path <= high)).all(axis=0).argmax(axis=0).max())
    margin = (high - low)[:, 0] / 2
    first_draws = path[:, assessment.draw_filter.burn + 1]
    is_distant = ((first_draws < low[:, 0] - margin) | (first_draws > high[:, 0] + margin)).any()
    return arrival_step if is_distant and arrival_step > assessment.draw_filter.burn else 0


def choose_advice(assessment: Assessment) -> str:
    """Return the code, under `verdicts.advice`, of the most likely cure. It never names a setting the sampler lacks."""
    sampler, draw_filter, verdict = assessment.run.sampler, assessment.draw_filter, assessment.verdict
    if verdict.reason == "misses_exact" and draw_filter.drops_rejections and sampler.can_reject:
        return "dropped"
    if assessment.is_trusted:
        return "more_chains" if verdict.reason == "single_chain" else "trust"
    if count_transient_steps(assessment):
        return "burn"
    if verdict.code == "ok":
        return "longer" if sampler.name == "tempering" else "missed"
    if verdict.code == "divergent":
        return "divergent"
    if verdict.reason == "tails":
        return "longer" if sampler.name == "gibbs" else "tails"
    if sampler.default_step_size is not None:
        target_rate = sampler.target_acceptance_rate
        if assessment.acceptance_rate < (target_rate or _FALLBACK_ACCEPTANCE_RATE) / 2:
            return "smaller"
        if target_rate and target_rate < 0.8 and assessment.acceptance_rate > (1 + target_rate) / 2 + 0.05:
            return "larger"
    if verdict.code == "stuck":
        return "other_sampler" if sampler.default_step_size is None else "smaller"
    is_long = assessment.step_count - draw_filter.burn >= _SEPARATED_STEP_COUNT
    is_comparable = verdict.reason != "single_chain" and sampler.name != "tempering"
    if is_long and is_comparable and get_max_rhat(assessment.diagnoses) > SEPARATED_RHAT:
        return "apart"
    return "thinned" if draw_filter.thin > 1 else "longer"


def build_verdict_note(
    verdict: Verdict,
    diagnoses: Sequence[Diagnosis],
    advice: str,
    translate: Translator,
    *,
    divergence_count: int = 0,
    acceptance_rate: float = math.nan,
) -> Note:
    """Return the verdict, its reason with the numbers, and the translated `advice`."""
    rhat, ess = get_max_rhat(diagnoses), get_min_ess(diagnoses)
    reason_key = f"verdicts.{verdict.code}.{verdict.reason or 'why'}"
    if verdict.code == "too-short" and math.isnan(ess):
        reason_key = "verdicts.too-short.no_draws"
    reason = translate(
        reason_key,
        rhat=format_rhat(rhat),
        ess=format_ess(ess),
        max_rhat=MAX_RHAT,
        min_ess=MIN_ESS,
        divergences=f"{divergence_count:,}",
        acceptance=format_percent(acceptance_rate),
    )
    if verdict.code == "ok" and verdict.reason != "misses_exact":
        role = "posterior"
    else:
        role = "likelihood" if verdict.code in ("ok", "too-short") else "rejected"
    text = translate("common.space").join(filter(None, (reason, advice)))
    return Note(text, role, translate(f"verdicts.{verdict.code}.name"), name="verdict", reveals=True)


def describe_assessment(assessment: Assessment, translate: Translator) -> Note:
    """Return the verdict note of `assessment`, with the advice that `choose_advice` gives."""
    advice = choose_advice(assessment)
    return build_verdict_note(
        assessment.verdict,
        assessment.diagnoses,
        "" if advice == "trust" else translate(f"verdicts.advice.{advice}"),
        translate,
        divergence_count=assessment.divergence_count,
        acceptance_rate=assessment.acceptance_rate,
    )
