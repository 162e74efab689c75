"""The link keys that size and play a run, with their controls and the rules for editing them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from explorer.core.errors import InputError
from explorer.core.number_text import parse_number, serialize_number
from explorer.core.parameters import SEED, Number, define_count, serialize_next_seed
from explorer.core.query import Changes, Query
from explorer.i18n.translator import Translator
from explorer.views.player import Playback, define_speeds
lazy from explorer.views.controls import Button, Slider, make_slider

# The player holds every draw in the browser, so draws are limited even where steps are cheap.
MAX_DRAWS = 600_000

WALKERS = define_count("walkers", 8, (1, 64), low=1, high=64)
STEPS = replace(define_count("steps", 6000, (100, 10_000), low=2, high=MAX_DRAWS), logarithmic=True)
THIN = define_count("thin", 1, (1, 50), low=1, high=MAX_DRAWS)
SPEED = define_speeds("60", "slow", "4", "15", "300", "1500")
_BURN = define_count("burn", 0, (0, 1), high=MAX_DRAWS - 1)
_STEPS_PER_DEFAULT_BURN = 10


@dataclass(frozen=True)
class RunSizes:
    """The sizes of a run. `parameters` are those of `walkers`, `steps` and `burn`."""

    chain_count: int
    step_count: int
    burn: int
    seed: int
    parameters: tuple[Number, ...]
    get_max_steps: Callable[[int], int]

    @property
    def values(self) -> dict[str, float]:
        """The values of `parameters`, by key."""
        return {"walkers": self.chain_count, "steps": self.step_count, "burn": self.burn}


def read_sizes(
    query: Query,
    walkers_parameter: Number,
    steps_parameter: Number,
    get_default_steps: Callable[[int], float],
    get_max_steps: Callable[[int], int],
) -> RunSizes:
    """Read `walkers`, `steps`, `burn` and `seed`. Both functions take the number of chains.

    A default never makes a link invalid: it adapts to the sizes that the link names.
    """
    min_chains, default_chains = int(walkers_parameter.low), int(walkers_parameter.default)
    requested_steps, requested_burn = query.peek(STEPS.with_default(2)), query.peek(_BURN)
    affordable_counts = (
        count for count in range(default_chains, min_chains, -1) if get_max_steps(count) >= requested_steps
    )
    walkers_parameter = walkers_parameter.with_default(next(affordable_counts, min_chains))
    chain_count = int(query.read(walkers_parameter))

    max_steps = get_max_steps(chain_count)
    default_steps = min(max(get_default_steps(chain_count), 2 * requested_burn), max_steps)
    steps_parameter = steps_parameter.with_default(default_steps)
    steps_parameter = steps_parameter.with_slider(*(min(end, max_steps) for end in steps_parameter.slider))
    step_count = int(query.read(steps_parameter))
    if step_count > max_steps:
        raise InputError(
            "run_too_long", key="steps", other="walkers", steps=step_count, walkers=chain_count, limit=max_steps
        )

    burn_parameter = _BURN.with_default(step_count // _STEPS_PER_DEFAULT_BURN).with_slider(0, 0.9 * step_count)
    burn = int(query.read(burn_parameter))
    if burn >= step_count:
        raise InputError("burn_too_long", key="burn", other="steps", burn=burn, steps=step_count)
    parameters = walkers_parameter, steps_parameter, burn_parameter
    return RunSizes(chain_count, step_count, burn, int(query.read(SEED)), parameters, get_max_steps)


def build_run_sliders(sizes: RunSizes, translate: Translator) -> list[Slider]:
    """Return the sliders of `walkers`, `steps` and `burn`."""
    return [
        make_slider(parameter, sizes.values[parameter.name], translate, is_steady=False)
        for parameter in sizes.parameters
    ]


def apply_run_edit(sizes: RunSizes, changes: Changes, is_drag: bool) -> Changes:
    """Return `changes` with those that keep the sizes valid, and that reset the playhead of a resized run.

    A drag of `walkers` shortens the run to its limit. When `steps` changes, `burn` keeps its fraction if it is the
    default or would leave no draws.
    """
    chain_count, step_count = (parse_number(changes.get(key) or str(sizes.values[key])) for key in ("walkers", "steps"))
    if not (WALKERS.low <= chain_count <= WALKERS.high and step_count >= STEPS.low and step_count.is_integer()):
        return changes
    max_steps = sizes.get_max_steps(int(chain_count))
    if is_drag:
        step_count = min(step_count, max_steps)
    if step_count == sizes.step_count and "steps" not in changes:
        return changes
    adjusted: dict[str, str | None] = {"at": None, **changes, "steps": serialize_number(step_count)}
    if "burn" not in changes and step_count <= max_steps:
        if sizes.burn == sizes.step_count // _STEPS_PER_DEFAULT_BURN:
            adjusted["burn"] = serialize_number(step_count // _STEPS_PER_DEFAULT_BURN)
        elif sizes.burn >= step_count:
            adjusted["burn"] = serialize_number(sizes.burn * step_count // sizes.step_count)
    return adjusted


def apply_playhead_rule(changes: Changes, playback: Playback, restart_keys: Collection[str]) -> Changes:
    """Return `changes` with the playhead: a change of one of `restart_keys` plays the new run from its start.

    After any other change the playhead stays, so that two settings can be compared at the same step.
    """
    if changes.keys().isdisjoint(restart_keys):
        return {"at": str(playback.step), **changes} if changes else changes
    return {"at": None, **changes}


def build_rerun_button(sizes: RunSizes, translate: Translator) -> Button:
    """Return the button that runs again with the next seed."""
    next_seed = serialize_next_seed(sizes.seed)
    return Button(translate("runs.again"), {"seed": next_seed, "at": None}, icon="shuffle", name="rerun")
