"""Altair charts as a cached specification and the data that change."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from explorer.views.palette import COLORS, DASHES

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite specification as JSON, and the rows of its named datasets."""

    template: str
    datasets: dict[str, Rows]


def cache_spec[**P](build: Callable[P, Any]) -> Callable[P, str]:
    """Decorate a builder of an Altair chart to return its JSON, cached by arguments: validation is slow."""

    def build_json(*args: P.args, **kwargs: P.kwargs) -> str:
        chart = build(*args, **kwargs).configure_axis(labelFontSize=13, titleFontSize=14, tickCount=6)
        spec = chart.configure_legend(labelFontSize=14, orient="top", title=None, symbolStrokeWidth=3).to_dict()
        spec["config"].pop("view", None)
        return json.dumps(spec)

    return lru_cache(maxsize=64)(build_json)  # type: ignore[return-value]


def build_rows(**columns: Any) -> Rows:
    """Return broadcast `columns` as rows, without any row that has a non-finite number."""
    table = zip(*(column.tolist() for column in np.broadcast_arrays(*columns.values())), strict=True)
    return [
        dict(zip(columns, values, strict=True))
        for values in table
        if all(isinstance(value, str) or np.isfinite(value) for value in values)
    ]


def build_role_encodings(names: dict[str, str]) -> dict[str, Any]:
    """Return colour and dash encodings of the field `role`. `names` maps each palette role to that field's value."""
    ranges = {"color": [COLORS[role] for role in names], "strokeDash": [DASHES.get(role, (1, 0)) for role in names]}
    return {
        channel: {"field": "role", "type": "nominal", "scale": {"domain": list(names.values()), "range": scale_range}}
        for channel, scale_range in ranges.items()
    }
