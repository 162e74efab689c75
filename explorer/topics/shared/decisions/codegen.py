"""The lines of a script that turn a posterior into a decision."""

import math

from explorer.topics.shared.decisions.config import Costs


def generate_decision_lines(costs: Costs, names: str) -> str:
    """Return lines that add `risk` and `decision` to the script's `numbers`. `names` is its list of classes."""
    reject = "np.inf" if math.isnan(costs.matrix.reject) else repr(float(costs.matrix.reject))
    return f"""
# A row is the true class and a column the decision. Choose the least conditional risk.
loss = np.array({costs.matrix.losses.tolist()!r})
reject = {reject}  # the cost of abstaining


def find_decision(risk):
    \"\"\"Return the index of the least risk, or -1 to abstain. A tie goes to the earlier class.\"\"\"
    least = risk.min(axis=-1)
    tolerance = 1e-12 * np.abs(least)
    return np.where(reject < least - tolerance, -1, (risk.T <= least + tolerance).argmax(axis=0))


risk = posterior @ loss
numbers["risk"] = dict(zip({names}, risk))
numbers["decision"] = [*{names}, None][find_decision(risk)]
"""
