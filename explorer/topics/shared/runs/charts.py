"""The Altair charts of a run's diagnostics. Chains are (chains, draws)."""

import numpy as np
lazy import altair as alt

from explorer.core.arrays import Array
from explorer.i18n.translator import Translator
from explorer.sampling.diagnostics import compute_autocorrelation, compute_rank_histogram, compute_running_means
from explorer.sampling.plan import TuningCurve
from explorer.views.charts import Chart, build_rows, cache_spec
from explorer.views.palette import COLORS, WALKERS

_RANK_BIN_COUNT = 20
_MAX_RANKED_CHAINS = 8
_MAX_LAG_COUNT = 60
_LAG_RANGE = (20, 600)


def choose_max_lag(chains: Array) -> int:
    """Return a lag that shows the autocorrelation of `chains` falling to zero, within a fixed range."""
    lowest, highest = _LAG_RANGE
    if chains.shape[1] < 2 or not np.ptp(chains):
        return lowest
    autocorrelation = compute_autocorrelation(chains, min(highest, chains.shape[1] - 1))
    first_small_lag = np.argmax(np.append(autocorrelation < 0.05, True))
    return int(np.clip(2 * first_small_lag, lowest, highest))


def sample_autocorrelation(chains: Array, max_lag: int) -> tuple[Array, Array]:
    """Return evenly spaced lags up to `max_lag`, and the autocorrelation at each."""
    available_lag = min(max_lag, chains.shape[1] - 1)
    lags = np.arange(0, available_lag + 1, (max_lag - 1) // _MAX_LAG_COUNT + 1)
    return lags, compute_autocorrelation(chains, available_lag)[lags]


def _make_base_chart(height: int = 250) -> alt.Chart:
    return alt.Chart(alt.NamedData("rows"), height=height)


@cache_spec
def _build_autocorrelation_spec(translate: Translator, name: str) -> alt.Chart:
    lag = alt.X("lag:Q", title=translate("runs.axis.lag"), scale=alt.Scale(nice=False, padding=4)).axis(format="d")
    value = alt.Y("value:Q", title=translate("runs.axis.autocorrelation", name=name)).scale(domainMax=1)
    rules = _make_base_chart().mark_rule(color=COLORS["posterior"], strokeWidth=4)
    return rules.encode(x=lag, y=value, y2=alt.datum(0))


def build_autocorrelation_chart(chains: Array, name: str, translate: Translator, max_lag: int | None = None) -> Chart:
    """Return the autocorrelation of `chains` against the lag."""
    lags, values = sample_autocorrelation(chains, max_lag or choose_max_lag(chains))
    return Chart(_build_autocorrelation_spec(translate, name), {"rows": build_rows(lag=lags, value=values)})


@cache_spec
def _build_rank_spec(translate: Translator, name: str) -> alt.LayerChart:
    rank = alt.X("low:Q", title=translate("runs.axis.rank", name=name)).axis(format="%")
    base = _make_base_chart(300).encode(x=rank, x2="high:Q")
    chain = alt.Y("top:Q", title=translate("runs.axis.chain"), scale=alt.Scale(zero=False, nice=False))
    bars = base.mark_rect().encode(
        y=chain.axis(values=list(range(1, _MAX_RANKED_CHAINS + 1)), format="d", grid=False),
        y2="chain:Q",
        color=alt.Color("chain:N", scale=alt.Scale(range=list(WALKERS)), legend=None),
    )
    return bars + base.mark_rule(color="gray").encode(y="uniform:Q")


def build_rank_chart(chains: Array, name: str, translate: Translator) -> Chart:
    """Return a histogram of each chain's ranks among all draws."""
    heights = compute_rank_histogram(chains, _RANK_BIN_COUNT)[:_MAX_RANKED_CHAINS]
    chain_indices, bin_indices = (indices.ravel() for indices in np.indices(heights.shape))
    unit_height, baselines = 0.9 / max(heights.max(), 1.6), chain_indices + 1
    rows = build_rows(
        low=bin_indices / _RANK_BIN_COUNT,
        high=(bin_indices + 0.94) / _RANK_BIN_COUNT,
        chain=baselines,
        top=baselines + unit_height * heights.ravel(),
        uniform=baselines + unit_height,
    )
    return Chart(_build_rank_spec(translate, name), {"rows": rows})


@cache_spec
def _build_running_mean_spec(translate: Translator, title: str) -> alt.LayerChart:
    draws = alt.X("draws:Q", title=translate("runs.axis.draws")).scale(type="log", nice=False).axis(grid=False)
    base, exact = _make_base_chart().encode(x=draws), alt.Chart(alt.NamedData("exact")).encode(y="value:Q")
    band = base.mark_area(color=COLORS["prior"], opacity=0.2)
    return (
        band.encode(y=alt.Y("low:Q", title=title).scale(zero=False), y2="high:Q")
        + base.mark_line(color=COLORS["prior"], strokeWidth=3).encode(y="mean:Q")
        + exact.mark_rule(color=COLORS["posterior"], strokeWidth=2)
        + exact.mark_text(
            text=translate("runs.exact"), color=COLORS["posterior"], x="width", align="right", dy=-9, fontSize=14
        )
    )


def build_running_mean_chart(chains: Array, exact_mean: float, title: str, translate: Translator) -> Chart:
    """Return the mean of the draws so far, with a band of two Monte Carlo standard errors."""
    draw_counts, means, errors = compute_running_means(chains)
    rows = build_rows(draws=draw_counts, mean=means, low=means - 2 * errors, high=means + 2 * errors)
    return Chart(_build_running_mean_spec(translate, title), {"rows": rows, "exact": build_rows(value=[exact_mean])})


@cache_spec
def _build_tuning_spec(translate: Translator, quantity: str) -> alt.LayerChart:
    factor = alt.X("factor:Q", title=translate("runs.axis.factor")).scale(type="log", nice=False)
    curve = _make_base_chart().encode(
        x=factor.axis(values=[0.1, 0.3, 1, 3, 10], format="~g", grid=False),
        y=alt.Y("value:Q", title=translate(f"runs.axis.{quantity}")).axis(format="~%"),
    )
    colour = COLORS["posterior" if quantity == "ess" else "prior"]
    current = alt.Chart(alt.NamedData("current")).mark_rule(color="gray").encode(x="factor:Q")
    return curve.mark_line(color=colour, strokeWidth=3, point=alt.OverlayMarkDef(color=colour, size=50)) + current


def build_tuning_charts(curve: TuningCurve, translate: Translator) -> list[Chart]:
    """Return the ESS per draw and the acceptance rate against the step size."""
    return [
        Chart(
            _build_tuning_spec(translate, quantity),
            {"rows": build_rows(factor=curve.factors, value=values), "current": [{"factor": 1}]},
        )
        for quantity, values in (("ess", curve.ess_fractions), ("acceptance", curve.acceptance_rates))
    ]
