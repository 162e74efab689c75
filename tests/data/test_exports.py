import csv
import io
import math

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from explorer.data.exports import to_csv, write_draws_csv, write_summary_csv


def parse_rows(content, separator=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=separator))


def test_a_summary_has_a_row_for_each_number():
    content = write_summary_csv({"posterior": {"是": 0.25, "eti": [-1.5, math.inf]}, "decision": "=1+1", "sd": None})
    assert content.startswith(b"\xef\xbb\xbf")
    assert parse_rows(content) == [
        ["quantity", "value"],
        ["posterior/是", "0.25"],
        ["posterior/eti/1", "-1.5"],
        ["posterior/eti/2", ""],
        ["decision", "'=1+1"],
        ["sd", ""],
    ]


@given(st.text('=+-@＝ \t\r\n;,"a(', max_size=8), st.sampled_from(",;"))
def test_no_cell_runs_as_a_formula(text, separator):
    cells = [cell for row in parse_rows(to_csv([text, "b"], [["a", text]]), separator) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))] == []


def test_draws_keep_their_chain_their_order_and_every_digit():
    draws = dict(zip(("mu", "tau"), np.random.default_rng(1).normal(size=(2, 3, 5)), strict=True))
    frame = pd.read_csv(io.BytesIO(b"".join(write_draws_csv(draws))), index_col=["chain", "draw"])
    for name, values in draws.items():
        assert np.allclose(frame[name].unstack(), values, rtol=1e-14, atol=0)


def test_many_draws_come_in_blocks_of_bounded_size():
    draws = {"x": np.arange(400_000.0).reshape(2, -1)}
    draws["x"][0, 1] = np.nan
    blocks = list(write_draws_csv(draws))
    lines = b"".join(blocks).splitlines()
    assert max(map(len, blocks)) < 2_000_000 < sum(map(len, blocks))
    assert (len(lines), lines[2], lines[-1]) == (400_001, b"0,1,", b"1,199999,399999")


def test_later_draws_continue_the_numbering_without_a_header():
    assert b"".join(write_draws_csv({"x": np.array([[0.5, 2.5]])}, 7)) == b"0,7,0.5\n0,8,2.5\n"
