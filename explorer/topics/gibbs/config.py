"""The link keys of the Gibbs page."""

from dataclasses import dataclass

from explorer.core.parameters import Choice, Text
from explorer.core.query import Query
from explorer.data.tables import Table
from explorer.topics.gibbs.changepoint.config import ChangepointConfig, parse_changepoint_config
from explorer.topics.gibbs.model_graph import GRAPHS
from explorer.views.player import Playback, define_speeds, read_playback
lazy from explorer.topics.gibbs.documents.config import DocumentsConfig, parse_documents_config

MODEL = Choice("model", ("changepoint", "documents"))
SPEED = define_speeds("15", "slow", "4", "60", "300")
TABS = {
    "changepoint": Choice("tab", ("means", "autocorrelation", "ranks")),
    "documents": Choice("tab", ("means", "autocorrelation", "mixing")),
}
VARIABLES = {name: Choice("variable", graph.variables) for name, graph in GRAPHS.items()}
WATCH = Text("watch")


@dataclass(frozen=True)
class GibbsConfig:
    """One model's config, and what the page shows of its run.

    Attributes:
        variable: The variable whose full conditional is derived.
        quantity_name: The quantity of the diagnostic chart, or "" for the default.
    """

    model_name: str
    sampling: ChangepointConfig | DocumentsConfig
    playback: Playback
    tab: str
    variable: str
    quantity_name: str


def parse_config(query: Query, table: Table | None) -> GibbsConfig:
    """Read every key of the page."""
    name = query.read(MODEL)
    sampling = parse_changepoint_config(query, table) if name == "changepoint" else parse_documents_config(query, table)
    playback = read_playback(query, SPEED, sampling.sizes.step_count)
    return GibbsConfig(name, sampling, playback, query.read(TABS[name]), query.read(VARIABLES[name]), query.read(WATCH))
