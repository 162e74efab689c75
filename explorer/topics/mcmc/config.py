"""The link keys of the MCMC page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from explorer.core.errors import InputError
from explorer.core.number_text import normalize_text, parse_number
from explorer.core.parameters import LEVEL, Choice, Number, Text, define_count, define_positive, parse_numbers
from explorer.core.query import HOST_KEYS, Changes, Query
from explorer.data.tables import Table
from explorer.sampling.cost import MAX_RUN_SECONDS, estimate_step_seconds
from explorer.sampling.plan import RunPlan, Start, check_start, get_default_step_count
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.topics.shared.runs.assessment import DrawFilter
from explorer.topics.shared.runs.sizes import MAX_DRAWS, SPEED, STEPS, THIN, WALKERS, RunSizes, read_sizes
from explorer.topics.shared.targets.config import read_target_spec
from explorer.topics.shared.targets.spec import TargetSpec
from explorer.views.player import Playback, read_playback

SAMPLER = Choice("sampler", tuple(SAMPLERS))
RIVAL = Choice("rival", ("none", *SAMPLERS))
STEP = define_positive("step", math.nan, (0.01, 10))
STEP_FACTOR = define_positive("step_factor", 1, (0.02, 30), high=1e6)
START = Text("start", "spread")
START_MODES = ("spread", "far", "map")
REJECTIONS = Choice("rejections", ("repeat", "drop"))
VIEW = Choice("view", ("map", "surface"))
LAPLACE = Choice("laplace", ("off", "on"))
TAB = Choice("tab", ("autocorrelation", "ranks", "means", "tuning"))
# The key that a click on the landscape sends, with the point.
PICK_KEY = "start_point"

# A link with no keys opens on this run, whose walk in from the start is long enough to matter.
OPENING_KEYS = {"rho": "0.5", "start": "far", "steps": "3000", "burn": "100", "seed": "2", "at": "1000"}
# R-hat compares few halves when there are few chains, so their default run is longer.
_FEW_CHAIN_COUNT = 4


@dataclass(frozen=True)
class McmcConfig:
    """The runs of a link, and how they are shown.

    Attributes:
        plans: The run, and in a race that of the rival.
        step_parameter: `step` or `step_factor`, whichever sets the step size, or None if the sampler has none.
        start_text: The text of `start`, as the link spells it.
    """

    spec: TargetSpec
    plans: tuple[RunPlan, ...]
    draw_filter: DrawFilter
    sizes: RunSizes
    step_parameter: Number | None
    start_text: str
    playback: Playback
    view: str
    shows_laplace: bool
    level: float
    tab: str


def _read_start(query: Query) -> Start:
    text = normalize_text(query.read(START)).lower()
    if text in START_MODES:
        return text
    try:
        return parse_numbers(START.name, text, 2)
    except InputError as error:
        raise InputError("bad_start", key=START.name, value=error.details["value"]) from error


def _read_step_size(query: Query, plan: RunPlan) -> tuple[RunPlan, Number | None]:
    """Return `plan` with the link's step size, and the parameter that gives it."""
    if plan.sampler.default_step_size is None:
        for parameter in (STEP, STEP_FACTOR):
            query.peek(parameter)
        return plan, None
    if query.has(STEP.name):
        return replace(plan, step_size=query.read(STEP)), STEP
    return replace(plan, step_size_factor=query.read(STEP_FACTOR)), STEP_FACTOR


def _compute_max_steps(plans: Sequence[RunPlan], chain_count: int) -> int:
    """Return the greatest number of steps for which each of `plans` stays within the limits on cost and draws."""
    step_seconds = max(
        estimate_step_seconds(plan.target, plan.sampler, chain_count, plan.step_size, plan.step_size_factor)
        for plan in plans
    )
    return max(min(MAX_DRAWS // chain_count, int(MAX_RUN_SECONDS / step_seconds)), int(STEPS.low))


def _read_run_sizes(query: Query, plans: Sequence[RunPlan]) -> RunSizes:
    min_chains = max(plan.sampler.min_chain_count for plan in plans)
    default_chains = max(plan.sampler.default_chain_count for plan in plans)
    default_steps = min(get_default_step_count(plan.target, plan.sampler) for plan in plans)
    has_burn = bool(query.peek(define_count("burn", 0, (0, 1))))

    def get_default_steps(chain_count: int) -> int:
        return 2 * default_steps if chain_count < _FEW_CHAIN_COUNT and not has_burn else default_steps

    walkers = replace(WALKERS, default=default_chains, low=min_chains).with_slider(min_chains, WALKERS.high)
    return read_sizes(
        query, walkers, STEPS.with_slider(100, 30_000), get_default_steps, partial(_compute_max_steps, plans)
    )


def _read_config(query: Query, table: Table | None) -> McmcConfig:
    spec = read_target_spec(query, table)
    samplers = [SAMPLERS[name] for name in (query.read(SAMPLER), query.read(RIVAL)) if name in SAMPLERS]
    start = _read_start(query)
    check_start(spec.target, start)

    # A rival always runs with its own tuned step size.
    first_plan, *rival_plans = (RunPlan(spec.target, sampler, 0, 0, start=start) for sampler in samplers)
    first_plan, step_parameter = _read_step_size(query, first_plan)
    sizes = _read_run_sizes(query, [first_plan, *rival_plans])
    plans = tuple(
        replace(
            plan,
            chain_count=sizes.chain_count,
            step_count=sizes.step_count,
            seed=sizes.seed,
            adaptation_step_count=sizes.burn if plan.sampler.adapt else 0,
        )
        for plan in (first_plan, *rival_plans)
    )

    # Where no proposal is ever rejected, `rejections` has no effect.
    query.peek(REJECTIONS)
    drops_rejections = any(sampler.can_reject for sampler in samplers) and query.read(REJECTIONS) == "drop"
    return McmcConfig(
        spec,
        plans,
        DrawFilter(sizes.burn, int(query.read(THIN)), drops_rejections),
        sizes,
        step_parameter,
        query.get_text(START.name),
        read_playback(query, SPEED, sizes.step_count),
        query.read(VIEW),
        query.read(LAPLACE) == "on",
        query.read(LEVEL),
        query.read(TAB),
    )


def parse_config(query: Query, table: Table | None) -> McmcConfig:
    """Read every key of the page. A link without keys stands for OPENING_KEYS."""
    if not query.keys.keys() <= HOST_KEYS:
        return _read_config(query, table)
    opening = Query(OPENING_KEYS)
    config = _read_config(opening, table)
    # Recording them as this query's defaults writes them into the address.
    for key, text in opening.used_keys.items():
        query.read(Text(key, text))
    query.parameters |= opening.parameters
    return config


def fit_sizes_to_edit(config: McmcConfig, changes: Changes, is_drag: bool) -> Changes:
    """Return `changes` with the least change of sizes that a new rival, or a dragged step size, needs to be valid."""
    plan, sizes = config.plans[0], config.sizes
    if rival := SAMPLERS.get(changes.get(RIVAL.name) or ""):
        plans = [plan, replace(plan, sampler=rival, step_size=None, step_size_factor=1)]
    elif is_drag and (step_size := parse_number(changes.get(STEP.name) or "")) > 0:
        plans = [replace(plan, step_size=step_size), *config.plans[1:]]
    elif is_drag and (factor := parse_number(changes.get(STEP_FACTOR.name) or "")) > 0:
        plans = [replace(plan, step_size_factor=factor), *config.plans[1:]]
    else:
        return changes
    chain_count = max(sizes.chain_count, *(plan.sampler.min_chain_count for plan in plans))
    step_count = min(sizes.step_count, _compute_max_steps(plans, chain_count))
    fitted_sizes = {"walkers": chain_count, "steps": step_count}
    return {key: str(size) for key, size in fitted_sizes.items() if size != sizes.values[key]} | dict(changes)
