"""The path from a link to its numbers, which the command, the lessons and the pages share."""

import math
from typing import Any

from explorer.core.arrays import suppress_float_warnings
from explorer.core.execution import Executor, run_inline
from explorer.core.parameters import LANGUAGE, LEVEL, SEED
from explorer.core.query import Query
from explorer.data.tables import File, Table
from explorer.topics.base import Report, Topic
from explorer.topics.registry import get_topic
from explorer.topics.shared.tables.link_keys import load_table


def parse_link[Config](topic: Topic[Config, Any], query: Query, table: Table | None) -> Config:
    """Return the topic's config, having also validated the keys that every page accepts and the link as a whole."""
    query.peek(LANGUAGE)
    for parameter in (LEVEL, SEED):
        query.peek(parameter)
    config = topic.parse_config(query, table)
    query.check_link()
    return config


def replace_non_finite(value: Any) -> Any:
    """Return nested dicts and lists with None for each NaN or infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {key: replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [replace_non_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def compute_report(slug: str, query: Query, file: File | None = None, executor: Executor = run_inline) -> Report:
    """Return the numbers of the page `slug` as JSON values. `file` stands for the user's upload."""
    topic = get_topic(slug)
    with suppress_float_warnings():
        config = parse_link(topic, query, load_table(query, file))
        report = topic.build_report(topic.compute_result(config, executor))
    return replace_non_finite(report) | {"ignored_keys": query.ignored_keys}
