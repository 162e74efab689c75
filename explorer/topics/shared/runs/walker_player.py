"""The player of a sampler's run on two of its parameters, with diagnostics that follow the playhead."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer.core.arrays import Values
from explorer.core.execution import Executor, run_inline
from explorer.core.shared_results import get_cached
from explorer.i18n.translator import Translator
from explorer.sampling.diagnostics import MAX_RHAT, MIN_ESS, is_measurable
from explorer.sampling.runner import Run
from explorer.topics.shared.runs.assessment import Assessment, DrawFilter, Moments, assess_checkpoints
from explorer.topics.shared.runs.charts import sample_autocorrelation
from explorer.topics.shared.runs.verdicts import (
    describe_assessment,
    format_ess,
    format_rhat,
    get_max_rhat,
    get_min_ess,
)
from explorer.topics.shared.runs.walker_lanes import annotate_lane, build_lane, make_ladder_labels
from explorer.topics.shared.runs.walker_layout import (
    STAGE_HEIGHT,
    Landscape,
    LanePanels,
    Plane,
    WalkerLayout,
    estimate_landscape,
)
from explorer.views.elements import Note, Player
from explorer.views.figure import Figure, Mark, Scene, make_label, vectorize_draw
from explorer.views.player import (
    Checkpoint,
    PackedPhase,
    Playback,
    build_multilane_player,
    pack_checkpoint,
    pack_run,
)

_PARAMETER_ROLES = ("class-1", "class-0")
_NUMBER_ROW_COUNT = 5


@dataclass(frozen=True)
class WalkerOptions:
    """How a page shows its runs.

    Attributes:
        build_landscape: Returns the background. It is called only when the runs are packed.
        landscape_key: Identifies that background among those of the same runs.
        states_verdict: Whether each checkpoint has a verdict, which compares the draws with `exact_moments` if given.
        executor: Runs the diagnostics at the checkpoints.
    """

    build_landscape: Callable[[], Landscape]
    landscape_key: Hashable = None
    states_verdict: bool = False
    exact_moments: Moments | None = None
    executor: Executor = run_inline


@dataclass(frozen=True)
class _PackedRuns:
    layout: WalkerLayout
    figure: Figure
    content: bytes


def _pack_runs(
    runs: Sequence[Run], plane: Plane, landscape: Landscape, run_id: str, translate: Translator
) -> _PackedRuns:
    layout = WalkerLayout(runs, plane, landscape, translate)
    fixed_marks: list[Mark] = []
    for run, lane in zip(runs, layout.lanes, strict=True):
        fixed_marks.append(Mark("line", "guide", np.array([0, layout.max_lag]), np.zeros(2), lane.autocorrelation))
        fixed_marks += [
            make_label(role, layout.max_lag, height, f"— {name}", lane.autocorrelation, "small middle before fixed")
            for role, name, height in zip(_PARAMETER_ROLES, plane.names, (0.88, 0.66), strict=True)
        ]
        if lane.ladder is not None:
            fixed_marks += make_ladder_labels(run, lane.ladder)
    fixed_marks = [replace(mark, reveals=False) for mark in fixed_marks]

    def draw(values: Values) -> Scene:
        marks = [mark for lane in layout.lanes for mark in landscape.draw(values, lane, layout.panels)]
        return Scene(marks + fixed_marks)

    figure = Figure(
        layout.panels, vectorize_draw(draw), landscape.values, STAGE_HEIGHT, layout.phone_height, is_costly=True
    )
    lanes = [
        build_lane(run, plane, landscape, indices, layout.panels, translate)
        for run, indices in zip(runs, layout.lanes, strict=True)
    ]
    return _PackedRuns(layout, figure, pack_run(figure, lanes, runs[0].step_count, run_id, translate))


def _make_autocorrelation_marks(assessment: Assessment, panel: int, max_lag: int) -> list[Mark]:
    return [
        Mark("line", role, *sample_autocorrelation(chains, max_lag), panel, style="thin")
        for role, chains in zip(_PARAMETER_ROLES, assessment.chains, strict=True)
        if is_measurable(chains)
    ]


def _make_text_rows(rows: Sequence[tuple[str, str]], panel: int) -> list[Mark]:
    """Return a label for each (role, text), from the top of `panel` down."""
    return [
        make_label(role, 0, 1 - (row + 0.5) / _NUMBER_ROW_COUNT, text, panel, "middle after fixed")
        for row, (role, text) in enumerate(rows)
    ]


def _make_number_marks(assessment: Assessment, panel: int, translate: Translator) -> list[Mark]:
    rhat, ess = get_max_rhat(assessment.diagnoses), get_min_ess(assessment.diagnoses)
    rows = [
        ("plain", translate("runs.numbers.step", step=f"{assessment.step_count:,}")),
        ("posterior" if rhat < MAX_RHAT else "rejected", translate("runs.numbers.rhat", value=format_rhat(rhat))),
        ("posterior" if ess > MIN_ESS else "rejected", translate("runs.numbers.ess", value=format_ess(ess))),
    ]
    if assessment.run.sampler.can_reject:
        rows.append(("plain", translate("runs.numbers.acceptance", value=f"{assessment.acceptance_rate:.0%}")))
    if assessment.divergence_count:
        rows.append(("rejected", translate("runs.numbers.divergences", value=f"{assessment.divergence_count:,}")))
    return _make_text_rows(rows, panel)


def _describe_checkpoint(assessment: Assessment, is_race: bool, translate: Translator) -> Note:
    note = describe_assessment(assessment, translate)
    name = translate(f"samplers.{assessment.run.sampler.name}.name")
    key = "runs.race_lead" if is_race else "runs.lead"
    return replace(note, lead=translate(key, name=name, step=f"{assessment.step_count:,}", verdict=note.lead))


def _build_checkpoints(
    runs: Sequence[Run],
    draw_filter: DrawFilter,
    plane: Plane,
    layout: WalkerLayout,
    options: WalkerOptions,
    translate: Translator,
) -> list[dict[str, Any]]:
    def build_checkpoint(lanes: Sequence[tuple[Assessment, LanePanels]]) -> Checkpoint:
        marks, number_marks, notes = list[Mark](), list[Mark](), list[Note]()
        for assessment, lane in lanes:
            marks += _make_autocorrelation_marks(assessment, lane.autocorrelation, layout.max_lag)
            number_marks += _make_number_marks(assessment, lane.numbers, translate)
            if options.states_verdict:
                notes.append(_describe_checkpoint(assessment, len(runs) > 1, translate))
        return Checkpoint(lanes[0][0].step_count, marks, number_marks, notes)

    waiting_rows = [("muted", translate("runs.numbers.waiting"))]
    waiting_note = Note(
        translate("runs.waiting", burn=f"{draw_filter.burn:,}"), "muted", translate("runs.waiting_lead")
    )
    first = Checkpoint(
        0,
        number_marks=[mark for lane in layout.lanes for mark in _make_text_rows(waiting_rows, lane.numbers)],
        notes=[waiting_note] if options.states_verdict else [],
    )
    histories = [
        assess_checkpoints(run, draw_filter, plane.axes, options.executor, options.exact_moments) for run in runs
    ]
    later = [build_checkpoint(list(zip(row, layout.lanes, strict=True))) for row in zip(*histories, strict=True)]
    return [pack_checkpoint(checkpoint, layout.panels) for checkpoint in (first, *later)]


def build_race_player(
    runs: Sequence[Run],
    draw_filter: DrawFilter,
    plane: Plane,
    playback: Playback,
    translate: Translator,
    run_id: str,
    options: WalkerOptions,
) -> Player:
    """Return the player of one run, or of two equally long ones side by side. `run_id` identifies all of `runs`.

    The packed draws, the checkpoints and the annotations are each cached for as long as the first run lives.
    """
    owner, key = runs[0], (run_id, plane, options.landscape_key, translate)
    packed = get_cached(
        owner, ("packed", key), lambda: _pack_runs(runs, plane, options.build_landscape(), run_id, translate)
    )
    layout = packed.layout
    checkpoints = get_cached(
        owner,
        ("checkpoints", key, draw_filter),
        lambda: _build_checkpoints(runs, draw_filter, plane, layout, options, translate),
    )

    def annotate_lanes(steps: range) -> list[list[list[PackedPhase]]]:
        lanes = [
            annotate_lane(run, steps, plane, lane.map, layout.panels, translate)
            for run, lane in zip(runs, layout.lanes, strict=True)
        ]
        return [list(phases_by_lane) for phases_by_lane in zip(*lanes, strict=True)]

    cue_entries = {
        "burn": draw_filter.burn,
        "thin": draw_filter.thin,
        "drops_rejections": draw_filter.drops_rejections,
        "checkpoints": checkpoints,
    }
    return build_multilane_player(
        packed.content,
        playback,
        owner.step_count,
        lambda steps: get_cached(owner, ("annotations", key, steps), lambda: annotate_lanes(steps)),
        cue_entries,
        packed.figure if packed.figure.values else None,
    )


def build_walker_player(
    run: Run,
    draw_filter: DrawFilter,
    plane: Plane,
    playback: Playback,
    translate: Translator,
    *,
    run_id: str,
    executor: Executor = run_inline,
) -> Player:
    """Return the player of `run` on `plane`, over contours that are estimated from its draws."""
    options = WalkerOptions(lambda: estimate_landscape(run, plane), executor=executor)
    return build_race_player([run], draw_filter, plane, playback, translate, run_id, options)
