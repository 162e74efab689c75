import re

import pytest

from explorer.views.formulas import render_display_formula, split_formula
from explorer.views.markup import render_code, render_markdown


def strip_tags(html):
    return re.sub(r"<[^>]*>", "", html)


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"p=\frac{a=b}{c}\approx 0.3", [[["p"], [r"{}=\frac{a=b}{c}"], [r"{}\approx 0.3"]]]),
        (r"P(X=1)\propto\left[a=b\right]", [[["P(X=1)"], [r"{}\propto\left[a=b\right]"]]]),
        (r"a=1,\quad b=2", [[["a"], [r"{}=1,\quad"]], [[" b"], ["{}=2"]]]),
        (r"\textstyle\sum_i x=\sum_j y", [[[r"\textstyle\sum_i x"], [r"\textstyle {}=\sum_j y"]]]),
        (r"\begin{cases}a=1\\b=2\end{cases}", [[[r"\begin{cases}a=1\\b=2\end{cases}"]]]),
        (
            r"\text{Beta}(1234.5+6789.5,\ 1{\times}10^{+5})",
            [[[r"\text{Beta}(1234.5", "{}+6789.5,\\ ", r"1{\times}10^{+5})"]]],
        ),
    ],
)
def test_a_formula_is_split_only_at_the_top_level(latex, expected):
    assert split_formula(latex) == expected


def test_aligned_rows_become_cells_that_can_wrap():
    html = render_display_formula(r"\begin{aligned}a&=1=2\\[2pt]&=\boxed{\text{后验}}\end{aligned}")
    assert [strip_tags(row) for row in html.split('<span class="be-formula-row">')[1:]] == ["a=1=2", "=后验"]
    assert html.count("<math") == 4
    assert '<mrow class="be-boxed">' in html


@pytest.mark.parametrize("colour", ["posterior", "#009e73"])
def test_a_color_is_a_role_or_a_hex_code(colour):
    assert "color:#009E73" in render_display_formula(rf"\textcolor{{{colour}}}{{x}}")


@pytest.mark.parametrize("latex", [r"\text{<script>}", r"\unknown{<script>}", r"\frac{<script>"])
def test_a_formula_cannot_inject_markup(latex):
    html = render_display_formula(latex)
    assert "<script" not in html
    assert "&lt;script" in html


def test_markdown_has_formulas_tables_and_inline_html():
    html = render_markdown('A <span class="term">prior</span> $a_1 * b_2 * c$\n\n$$x$$\n\n|a|\n|-|\n|1|')
    assert '<span class="term">prior</span>' in html
    assert (html.count("<msub>"), html.count('displaystyle="true"'), html.count("<td>"), html.count("<em>")) == (
        2,
        1,
        1,
        0,
    )


@pytest.mark.parametrize("language", ["python", "text"])
def test_code_is_escaped(language):
    assert strip_tags(render_code("a < b", language)).strip() == "a &lt; b"
