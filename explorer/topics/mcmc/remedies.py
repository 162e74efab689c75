"""The change of link keys that follows the advice on a failed run."""

from explorer.core.number_text import round_significant, serialize_number
from explorer.core.query import Changes
from explorer.topics.mcmc.config import McmcConfig
from explorer.topics.shared.runs.assessment import Assessment
from explorer.topics.shared.runs.sizes import WALKERS
from explorer.topics.shared.runs.verdicts import choose_advice, count_transient_steps
from explorer.views.axes import round_up

_STEP_COUNT_FACTOR = 4
_STEP_SIZE_FACTOR = 3


def _find_step_size_cure(config: McmcConfig, factor: float) -> tuple[str, Changes]:
    plan = config.plans[0]
    if plan.step_size is not None or (plan.step_size_factor - 1) * (factor - 1) < 0:
        return "tuned", {"step": None, "step_factor": "1"}
    text = serialize_number(round_significant(plan.step_size_factor * factor, 2))
    return "smaller" if factor < 1 else "larger", {"step_factor": text}


def find_remedy(config: McmcConfig, assessment: Assessment) -> tuple[str, Changes] | None:
    """Return the code of the cure's label, under `mcmc.cure`, and its changes; or None if there is none to offer."""
    sizes, sampler = config.sizes, config.plans[0].sampler
    match choose_advice(assessment):
        case "smaller":
            return _find_step_size_cure(config, 1 / _STEP_SIZE_FACTOR)
        case "larger":
            return _find_step_size_cure(config, _STEP_SIZE_FACTOR)
        case "burn" if (burn := round_up(2 * count_transient_steps(assessment))) < sizes.step_count:
            return "burn", {"burn": serialize_number(round(burn))}
        case "missed" | "apart":
            return "tempering", {"sampler": "tempering"}
        case "divergent" | "tails" if sampler.name != "gibbs":
            return "gibbs", {"sampler": "gibbs"}
        case "dropped":
            return "repeat", {"rejections": "repeat"}
        case "thinned":
            return "unthinned", {"thin": "1"}
        case "more_chains":
            chain_count = int(max(WALKERS.default, sampler.default_chain_count))
            if sizes.chain_count < chain_count and sizes.step_count <= sizes.get_max_steps(chain_count):
                return "more_chains", {"walkers": str(chain_count)}
        case "longer" | "burn":
            step_count = min(_STEP_COUNT_FACTOR * sizes.step_count, sizes.get_max_steps(sizes.chain_count))
            if step_count > sizes.step_count:
                return "longer", {"steps": str(step_count), "at": str(step_count)}
    return None
