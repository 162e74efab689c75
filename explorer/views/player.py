"""The Player element: a packed run, and a cue that holds the playhead and the annotations of nearby steps."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from explorer.core.arrays import Array
from explorer.core.parameters import Choice, define_count
from explorer.core.query import Query
from explorer.i18n.translator import Translator
from explorer.views.elements import Note, Player
from explorer.views.figure import Figure, Mark, Panel
from explorer.views.packing import Packer, encode_figure, encode_sweep

type PackedPhase = dict[str, Any]

PLAYHEAD = define_count("at", math.nan, (0, 1))
SLOW_MOTION = "slow"

_ANNOTATED_STEPS_BEHIND = 3
_ANNOTATED_STEPS_AHEAD = 12
# An annotation's coordinates are clipped to this many panel lengths, which is beyond any zoom.
_MAX_FRACTION = 1000
_CONTROL_LABELS = ("play", "pause", "back", "forward", "restart", "scrubber", "speed", "slow", "burn_in")


@dataclass(frozen=True)
class Playback:
    """The playhead and the speed of a link, with the speeds on offer in increasing order.

    With `autoplays`, a run that replaces another plays from its start. The link then names no step.
    """

    step: int
    speed: str
    speeds: tuple[str, ...]
    autoplays: bool = False


def define_speeds(default: str, *others: str) -> Choice:
    """Return the `speed` key. Each option is a number of steps per second, or SLOW_MOTION."""
    return Choice("speed", (default, *others))


def read_playback(query: Query, speeds: Choice, step_count: int, default_step: int | None = None) -> Playback:
    """Read `at` and `speed`. Without `at`, the playhead is at `default_step`, or else a quarter of the way in."""
    step = query.read(PLAYHEAD)
    if autoplays := math.isnan(step):
        step = step_count // 4 if default_step is None else default_step
    ordered = sorted(speeds.options, key=lambda speed: 0 if speed == SLOW_MOTION else int(speed))
    return Playback(int(min(step, step_count)), query.read(speeds), tuple(ordered), autoplays)


@dataclass(frozen=True)
class PlayerLabels:
    """The string keys of the labels that depend on the kind of run."""

    picture: str = "player.picture"
    hint: str = "player.hint"
    count: str = "player.count"
    per_second: str = "player.per_second"


@dataclass(frozen=True)
class Series:
    """One quantity as (steps + 1, chains), packed as fractions of one axis of `panel`.

    Values more than half a panel outside it are clipped, unless `is_unbounded`.
    """

    panel: Panel
    axis: int
    values: Array
    is_unbounded: bool = False


@dataclass(frozen=True)
class Trace:
    """A trace plot of `Lane.series[series]` in the panel with index `panel`. Its x axis fits the steps so far."""

    series: int
    panel: int


@dataclass(frozen=True)
class Histogram:
    """A histogram, along x, of the draws of `Lane.series[series]` that count so far.

    `unit_height` is the height of a bin that holds every draw, as a fraction of the panel.
    """

    series: int
    panel: int
    bin_count: int
    unit_height: float


@dataclass(frozen=True)
class Lane:
    """The chains of one run. A race has two lanes.

    Attributes:
        series: The packed quantities. The first two are the walkers' coordinates in `map_panel`.
        pseudocode: The lines that phases refer to, counted from 1.
        shows_history: Whether the map shows past draws and each walker's recent path.
        zoom_levels: Pairs (step, factor): before that step, the map's ranges are that many times as wide.
        arrays: Further arrays by layer and name: "moves", "divergences", "curves" and "ladder" in web/player.
    """

    series: Sequence[Series]
    pseudocode: Sequence[str]
    map_panel: int | None = None
    traces: Sequence[Trace] = ()
    histograms: Sequence[Histogram] = ()
    shows_history: bool = True
    zoom_levels: Sequence[tuple[int, float]] = ()
    arrays: Mapping[str, Mapping[str, Array | int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoint:
    """The diagnostics of the run up to `step`, shown until the playhead reaches the next checkpoint.

    `marks` are charts; `number_marks` and `notes` state the numbers and the verdict, and can be concealed.
    """

    step: int
    marks: Sequence[Mark] = ()
    number_marks: Sequence[Mark] = ()
    notes: Sequence[Note] = ()


def compute_run_id(*parts: object) -> str:
    """Return a digest of the `repr` of `parts`, or of their content if they are bytes."""
    digest = hashlib.blake2b(digest_size=8)
    for part in parts:
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()


def list_steps_near(step: int, step_count: int) -> range:
    """Return the steps whose annotations are sent when the playhead is at `step`. Step 1 is the first."""
    return range(max(step - _ANNOTATED_STEPS_BEHIND, 0) + 1, min(step + _ANNOTATED_STEPS_AHEAD, step_count) + 1)


def compute_frame_stops(step_count: int, step: int, max_count: int) -> tuple[int, ...]:
    """Return every step, or in a run longer than `max_count` evenly spaced steps and all those near `step`."""
    if step_count <= max_count:
        return tuple(range(step_count + 1))
    near = list_steps_near(step, step_count)
    return tuple(sorted({*range(0, step_count, step_count // max_count + 1), step_count, near.start - 1, *near}))


def _encode_lane(packer: Packer, lane: Lane) -> dict[str, Any]:
    return {
        "series": [
            packer.add_array(series.panel.to_fractions(series.axis, series.values).astype(np.float32))
            if series.is_unbounded
            else packer.add_fractions(series.panel, series.axis, series.values)
            for series in lane.series
        ],
        "pseudocode": list(lane.pseudocode),
        "map_panel": lane.map_panel,
        "traces": [asdict(trace) for trace in lane.traces],
        "histograms": [asdict(histogram) for histogram in lane.histograms],
        "shows_history": lane.shows_history,
        "zoom_levels": list(lane.zoom_levels),
        **{
            layer: {
                name: value if isinstance(value, int) else packer.add_array(value) for name, value in arrays.items()
            }
            for layer, arrays in lane.arrays.items()
        },
    }


def pack_run(
    figure: Figure,
    lanes: Sequence[Lane],
    step_count: int,
    run_id: str,
    translate: Translator,
    *,
    frame_stops: Sequence[int] = (),
    labels: PlayerLabels = PlayerLabels(),
) -> bytes:
    """Return `Player.run`. The playhead sets the figure's value "at" to the nearest of `frame_stops`.

    The browser keeps its playhead while `run_id` is unchanged.
    """
    packer = Packer()
    string_keys = {name: f"player.{name}" for name in _CONTROL_LABELS} | asdict(labels)
    playhead = encode_sweep(packer, figure, "at", {"at": np.array(frame_stops)[:, None]}) if frame_stops else None
    header = {
        "playhead": playhead,
        "lanes": [_encode_lane(packer, lane) for lane in lanes],
        "step_count": step_count,
        "run_id": run_id,
        "labels": {name: translate.get_template(key) for name, key in string_keys.items()},
    }
    return packer.finish(encode_figure(packer, figure) | header)


def _encode_mark(mark: Mark, panels: Sequence[Panel]) -> dict[str, Any]:
    """Return `mark` as JSON values, with fractions of its panel as coordinates and None for NaN."""
    panel = panels[mark.panel]
    x, y = panel.to_fractions(0, mark.x).ravel(), panel.to_fractions(1, mark.y).ravel()
    fractions = np.empty((2, len(y) if len(x) == 1 else len(x)))
    fractions[0], fractions[1] = x, y
    rows = np.rint(np.minimum(np.maximum(fractions, -_MAX_FRACTION), _MAX_FRACTION) * 1e4) / 1e4
    x_values, y_values = ([None if math.isnan(fraction) else fraction for fraction in row] for row in rows.tolist())
    return {
        "shape": mark.shape,
        "role": mark.role,
        "style": mark.style,
        "panel": mark.panel,
        "x": x_values,
        "y": y_values,
        "text": "".join(map(str, mark.text or ())),
    }


def pack_phase(
    line: int, text: str, marks: Sequence[Mark], panels: Sequence[Panel], covers: Sequence[int] = ()
) -> PackedPhase:
    """Return one phase of a step. In the panels listed in `covers`, its marks replace those that the playhead moves."""
    return {"line": line, "text": text, "marks": [_encode_mark(mark, panels) for mark in marks], "covers": list(covers)}


def pack_checkpoint(checkpoint: Checkpoint, panels: Sequence[Panel]) -> dict[str, Any]:
    """Return `checkpoint` as JSON values for a cue."""
    return {
        "step": checkpoint.step,
        "marks": [_encode_mark(mark, panels) for mark in checkpoint.marks],
        "number_marks": [_encode_mark(mark, panels) for mark in checkpoint.number_marks],
        "notes": [{"lead": note.lead, "text": note.text, "role": note.role} for note in checkpoint.notes],
    }


def build_multilane_player(
    run: bytes,
    playback: Playback,
    step_count: int,
    annotate_steps: Callable[[range], Sequence[Sequence[Sequence[PackedPhase]]]],
    cue_entries: Mapping[str, Any],
    figure: Figure | None = None,
) -> Player:
    """Return a Player. `annotate_steps` gives the phases of consecutive steps, indexed by step and then by lane.

    `cue_entries` may set "burn", "thin", "drops_rejections" and "checkpoints".
    """

    def annotate(step: int) -> dict[str, Any]:
        steps = list_steps_near(step, step_count)
        return {"first_step": steps.start, "annotations": annotate_steps(steps)}

    cue = {
        "at": playback.step,
        "speed": playback.speed,
        "speeds": list(playback.speeds),
        "autoplays": playback.autoplays,
        "step_count": step_count,
        "burn": 0,
        "thin": 1,
        "drops_rejections": False,
        "checkpoints": [],
        **cue_entries,
        **annotate(playback.step),
    }
    return Player(run, cue, figure, annotate, name="player")


def build_player(
    run: bytes,
    playback: Playback,
    step_count: int,
    annotate_step: Callable[[int], Sequence[PackedPhase]],
    *,
    burn: int = 0,
    figure: Figure | None = None,
) -> Player:
    """Return a Player with one lane. `figure` is the run's figure, if the view's sliders move it."""
    return build_multilane_player(
        run, playback, step_count, lambda steps: [[annotate_step(step)] for step in steps], {"burn": burn}, figure
    )


def conceal_player(player: Player, prompt: str, keeps_marks: bool = False) -> Player:
    """Return `player` with `prompt` as its sentence, and without its verdict and the numbers of its diagnostics.

    Unless `keeps_marks`, it also hides the revealing marks and axes, and the draws of a lane that has no map.
    """
    checkpoints = [checkpoint | {"number_marks": [], "notes": []} for checkpoint in player.cue["checkpoints"]]
    concealed = {"checkpoints": checkpoints, "prompt": prompt, "hides_revealing": not keeps_marks}
    return replace(player, cue={**player.cue, **concealed})
