"""A formula's frames, beside each frame laid out in full."""

import re

import pytest

from explorer.views.formulas import render_display_formula, render_formula_frames


def join_frame(parts, frame):
    return "".join(part if isinstance(part, str) else part[frame] for part in parts)


def list_tokens(html):
    return re.findall(r"<(m[ion]|mtext)[^>]*>([^<]*)<", html)


@pytest.mark.parametrize(
    ("parts", "is_laid_out_once"),
    [
        ([r"\text{Beta}(", ["0.1", "20"], r",\ ", "8", ")"], True),
        (["x^{", ["1", "2.5"], "}_{", ["3", "4"], "} = ", ["-1.5", r"2{\times}10^{-7}"]], True),
        (["9703 + ", ["1", "2"]], False),
        (["1", ["1", "2"]], False),
        ([r"\text{", ["1", "2"], "}"], False),
        (["x = ", ["1", r"\infty"]], False),
    ],
)
def test_each_frame_has_the_tokens_of_its_own_formula(parts, is_laid_out_once):
    html_parts = render_formula_frames(parts)
    assert (len(html_parts) > 1) == is_laid_out_once
    for frame in range(2):
        expected = list_tokens(render_display_formula(join_frame(parts, frame)))
        assert list_tokens(join_frame(html_parts, frame)) == expected
