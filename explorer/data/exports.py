"""Results as CSV files that a spreadsheet opens safely."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import csv as arrow_csv

from explorer.core.arrays import Array
from explorer.core.number_text import DECIMAL_PATTERN, normalize_text

_BLOCK_CELL_COUNT = 200_000
_FORMULA_START = r"""[\s"]*[=+\-@＝＋－＠−]"""
_MAY_HOLD_FORMULA = re.compile(r"^\W|[;\t\r\n]")


def escape_csv_formula(cell: object) -> object:
    """Return `cell` with an apostrophe before any text that a spreadsheet would run. NaN and infinity become ""."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return ""
    if not isinstance(cell, str) or not _MAY_HOLD_FORMULA.search(cell) or re.fullmatch(DECIMAL_PATTERN, cell):
        return cell
    # Where the list separator is a semicolon, Excel starts a new cell at each one, whatever the quoting.
    cell = re.sub(rf"([;\t\r\n])(?={_FORMULA_START})", r"\1'", cell)
    return "'" + cell if normalize_text(cell).startswith(("=", "+", "-", "@")) else cell


def unescape_csv_formulas(cells: pd.Series) -> pd.Series:
    """Remove the apostrophes that `escape_csv_formula` adds."""
    return cells.str.replace(rf"(^|[;\t\r\n])'({_FORMULA_START})", r"\1\2", regex=True)


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Return a CSV file in UTF-8, with the byte-order mark that Excel needs."""
    text = io.TextIOWrapper(content := io.BytesIO(), "utf-8-sig", errors="replace", newline="")
    writer = csv.writer(text)
    writer.writerow(map(escape_csv_formula, header))
    writer.writerows(map(escape_csv_formula, row) for row in rows)
    text.flush()
    return content.getvalue()


def _iterate_leaves(prefix: str, container: Any) -> Iterator[tuple[str, object]]:
    for name, item in container.items() if isinstance(container, Mapping) else enumerate(container, 1):
        if not isinstance(item, float) and isinstance(item, Mapping | list | tuple):
            yield from _iterate_leaves(f"{prefix}{name}/", item)
        else:
            yield f"{prefix}{name}", item


def write_summary_csv(report: Mapping[str, Any]) -> bytes:
    """Return a CSV file with a row for each value of `report`, named by its path, as in posterior/eti/1."""
    return to_csv(("quantity", "value"), _iterate_leaves("", report))


def write_draws_csv(draws: Mapping[str, Array], first_draw: int = 0) -> Iterator[bytes]:
    """Yield a CSV file in blocks, with a row for each draw of each chain. Each array is (chains, draws).

    The draws are numbered from `first_draw`. Unless that is 0, the header is omitted, to continue an earlier call.
    """
    if first_draw == 0:
        yield to_csv(("chain", "draw", *draws), ()).replace(b"\r\n", b"\n")
    chain_count, draw_count = next(iter(draws.values())).shape
    block_size = max(_BLOCK_CELL_COUNT // (len(draws) + 2), 1)
    for start in range(0, chain_count * draw_count, block_size):
        indices = np.divmod(np.arange(start, min(start + block_size, chain_count * draw_count)), draw_count)
        values = [array[indices] for array in draws.values()]
        columns = [pa.array(indices[0]), pa.array(indices[1] + first_draw)]
        columns += [pa.array(block, mask=~np.isfinite(block)) for block in values]
        sink = io.BytesIO()
        table = pa.table(columns, names=list(map(str, range(len(columns)))))
        arrow_csv.write_csv(table, sink, arrow_csv.WriteOptions(include_header=False))
        yield sink.getvalue()
