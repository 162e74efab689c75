"""The list of topics. Each is imported on first use, so that one report does not load them all."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from explorer.core.errors import InputError, truncate_text
from explorer.topics.base import Topic


class TopicEntry(NamedTuple):
    """A topic's menu group, named by the string `common.group.<group>`, and its `module:attribute` reference."""

    group: str
    reference: str


# By slug, in menu order.
TOPICS = {
    "distributions": TopicEntry("inference", "explorer.topics.distributions.topic:TOPIC"),
    "bayes-rule": TopicEntry("inference", "explorer.topics.bayes_rule.topic:TOPIC"),
    "updating": TopicEntry("inference", "explorer.topics.updating.topic:TOPIC"),
    "priors": TopicEntry("inference", "explorer.topics.priors.topic:TOPIC"),
    "estimates": TopicEntry("decisions", "explorer.topics.estimates.topic:TOPIC"),
    "naive-bayes": TopicEntry("decisions", "explorer.topics.naive_bayes.topic:TOPIC"),
    "monte-carlo": TopicEntry("sampling", "explorer.topics.monte_carlo.topic:TOPIC"),
    "landscape": TopicEntry("sampling", "explorer.topics.landscape.topic:TOPIC"),
    "mcmc": TopicEntry("sampling", "explorer.topics.mcmc.topic:TOPIC"),
    "gibbs": TopicEntry("sampling", "explorer.topics.gibbs.topic:TOPIC"),
    "model": TopicEntry("modelling", "explorer.topics.model.topic:TOPIC"),
}
HOME, COURSE = "home", "course"
PAGES = (HOME, *TOPICS, COURSE)


def get_topic(slug: str) -> Topic[Any, Any]:
    """Return the topic at `slug`. Raise InputError if there is none."""
    if slug not in TOPICS:
        raise InputError("unknown_page", value=truncate_text(slug), options=", ".join(TOPICS))
    return resolve_name(TOPICS[slug].reference)


def get_page_topic(slug: str) -> Topic[Any, Any]:
    """Return the topic of any page but the course. The home page is a topic that has no report."""
    return resolve_name("explorer.topics.home.topic:TOPIC") if slug == HOME else get_topic(slug)
