"""The summaries of distributions as a table."""

from collections.abc import Mapping, Sequence
from itertools import batched

from explorer.i18n.number_format import format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.stats.summaries import Summary
from explorer.views.elements import DataTable, Element, Text

_STATISTICS = ("mean", "sd", "median", "modes", "eti", "hdi")
# More columns do not fit on a phone, and continue in another table.
_MAX_COLUMN_COUNT = 3


def format_modes(modes: Sequence[float], spread: float, translate: Translator) -> str:
    """Format `modes` precisely enough to resolve `spread`. No mode means a flat density."""
    return translate("common.and").join(format_number(mode, spread) for mode in modes) or translate("common.flat")


def _format_cells(summary: Summary, translate: Translator, *, is_integer: bool) -> list[str]:
    spread = (summary.eti[1] - summary.eti[0]) / 4

    def format_value(value: float) -> str:
        text = format_number(value, spread, 4)
        return f"{value:.0f}".replace("-", "−") if is_integer and abs(value) < 1e15 else text

    def format_interval(ends: Sequence[float]) -> str:
        return translate("common.span", low=format_value(ends[0]), high=format_value(ends[1]))

    return [
        format_number(summary.mean, spread, 4),
        format_number(summary.sd, digits=4),
        format_value(summary.median),
        translate("common.and").join(map(format_value, summary.modes)) or translate("common.flat"),
        format_interval(summary.eti),
        translate("common.or").join(map(format_interval, summary.hdi)) or "—",
    ]


def build_summary_table(
    columns: Mapping[str, Summary],
    level: float,
    translate: Translator,
    *,
    name: str = "summary",
    label_pattern: str = "common.summary.{}",
    is_integer: bool = False,
    reveals: bool = True,
) -> list[Element]:
    """Return a table of the summaries in `columns`, by heading, with a note if one of its numbers does not exist.

    `label_pattern` is the string key of each interval's label, with {} for "eti" or "hdi". With `is_integer`, quantiles
    and modes have no decimals.
    """
    patterns = (label_pattern if statistic in ("eti", "hdi") else "common.summary.{}" for statistic in _STATISTICS)
    labels = [
        translate(pattern.format(statistic), level=format_percent(level))
        for pattern, statistic in zip(patterns, _STATISTICS, strict=True)
    ]
    cells = [_format_cells(summary, translate, is_integer=is_integer) for summary in columns.values()]
    elements: list[Element] = []
    for index, batch in enumerate(batched(zip(columns, cells, strict=True), _MAX_COLUMN_COUNT, strict=False)):
        headings, batch_cells = zip(*batch, strict=True)
        rows = list(zip(labels, *batch_cells, strict=True))
        elements.append(
            DataTable(["", *headings], rows, name=f"{name}-{index + 1}" if index else name, reveals=reveals)
        )
    if any("—" in cell or "∞" in cell for column in cells for cell in column):
        elements.append(Text(translate("common.no_such_number"), "aside", reveals=reveals))
    return elements
