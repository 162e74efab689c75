"""The posterior of a list of hypotheses, and the decision that it leads to."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.stats.hypotheses import update_sequentially
from explorer.topics.base import Report
from explorer.topics.bayes_rule.config import RESULTS, EvidenceConfig
from explorer.topics.shared.decisions.config import Decision, make_decision, map_by_name


@dataclass(frozen=True, eq=False)
class EvidenceResult:
    """`history` has a column of probabilities before any test, and one after each."""

    config: EvidenceConfig
    history: Array
    log_evidence: float
    decision: Decision

    @property
    def posterior(self) -> Array:
        """The probabilities after the last test."""
        return self.history[:, -1]

    @property
    def last_prior(self) -> Array:
        """The probabilities before the last test."""
        return self.history[:, -2]

    @property
    def last_likelihood(self) -> Array:
        """The probability of the last test's result under each hypothesis."""
        return self.config.likelihood if self.config.outcomes[-1] else 1 - self.config.likelihood


def compute_result(config: EvidenceConfig) -> EvidenceResult:
    """Apply each result in turn. Raise InputError if one is impossible under every remaining hypothesis."""
    history, log_evidences = update_sequentially(config.prior, config.likelihood, config.outcomes)
    if np.isnan(log_evidences[-1]):
        row = int(np.isnan(log_evidences).argmax())
        if row > 1 or not config.outcomes[0]:
            raise InputError("result_impossible", key=RESULTS.name, row=row)
        names = truncate_text(", ".join(np.array(config.names)[config.prior > 0]))
        raise InputError("evidence_impossible", key="likelihood", names=names)
    decision = make_decision(config.costs, config.names, history[:, -1])
    return EvidenceResult(config, history, float(log_evidences[-1]), decision)


def build_report(result: EvidenceResult) -> Report:
    """Return the page's numbers."""
    names = result.config.names
    return {
        "prior": map_by_name(names, result.config.prior),
        "posterior": map_by_name(names, result.posterior),
        "evidence": float(np.exp(result.log_evidence)),
        "log_evidence": result.log_evidence,
        "history": [map_by_name(names, posterior) for posterior in result.history.T[1:]],
    } | (result.decision.to_report() if result.config.has_decision else {})
