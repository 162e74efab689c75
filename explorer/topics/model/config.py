"""The link keys of the Model page."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from explorer.core.errors import InputError, truncate_text
from explorer.core.lists import split_entries
from explorer.core.parameters import LEVEL, SEED, Choice, Number, Text, define_count
from explorer.core.query import MAX_LINK_LENGTH, Query
from explorer.core.shared_results import get_or_compute
from explorer.data.tables import Table
from explorer.modeling.checks import STATISTICS
from explorer.modeling.compiler import compile_model
from explorer.modeling.curves import list_predictors
from explorer.modeling.dataset import FILTER_KEY, Dataset, select_dataset
from explorer.modeling.fitting import AUTO, FitSettings, choose_chain_count
from explorer.modeling.limits import MAX_CODE_LENGTH
from explorer.modeling.loo import sort_observations
from explorer.modeling.model import Model
from explorer.modeling.parameterization import Parameterization, list_hierarchical_parameters
from explorer.modeling.simulation import list_reported_variables
from explorer.modeling.target import ModelTarget
from explorer.modeling.tokens import locate_errors
from explorer.sampling.auto_run import MAX_DRAW_COUNT
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.topics.model.examples import EXAMPLES, OWN, generate_example_code
from explorer.topics.shared.model_links import EXACT_KEY, ExactDensities, decode_exact_densities
from explorer.topics.shared.runs.diagnostics import TAB
from explorer.topics.shared.runs.sizes import STEPS, WALKERS
from explorer.topics.shared.tables.link_keys import FILE, build_missing_file_error
lazy from explorer.topics.shared.runs.sizes import SPEED
lazy from explorer.views.player import Playback, read_playback

EXAMPLE = Choice("example", tuple(EXAMPLES))
CODE, SECOND_CODE = Text("code", max_length=MAX_CODE_LENGTH), Text("code2", max_length=MAX_CODE_LENGTH)
SOURCE, FILTER = Choice("source", ("typed", "file")), Text(FILTER_KEY, max_length=300)
SAMPLER = Choice("sampler", (AUTO, *SAMPLERS))
PARAMETERIZATION = Choice("parameterization", (AUTO, "centered", "noncentered"))
STEP_COUNT = replace(STEPS, default=math.nan)
BURN = define_count("burn", 0, (0, 100), high=MAX_DRAW_COUNT // 2)
VIEW = Choice("view", ("posterior", "groups", "fit", "walkers", "conditional", "check"))
STATISTIC, CURVES = Choice("statistic", tuple(STATISTICS)), Choice("curves", ("posterior", "prior"))
SHOW, EXACT = Text("show", max_length=2000), Text(EXACT_KEY, max_length=MAX_LINK_LENGTH)

# The action that starts the second model from the first.
COPY_ACTION = "copy-model"
MAX_PANEL_COUNT = 9
_ADAPTIVE_BURN = 300
# These samplers move every coordinate, and so cannot leave a discrete one to its own update.
_CONTINUOUS_SAMPLERS = ("adaptive", "ensemble", "tempering")


@dataclass(frozen=True, eq=False)
class CompiledModels:
    """The one or two models of a link, and their data. `identity` determines them."""

    identity: tuple[str, ...]
    dataset: Dataset
    models: Mapping[str, Model]

    @cached_property
    def targets(self) -> dict[str, ModelTarget]:
        """The centred target of each model with parameters, which gives the cost of its log density."""
        targets = {}
        for key, model in self.models.items():
            with locate_errors(key, 0):
                if model.parameters:
                    targets[key] = ModelTarget(Parameterization(model, {}))
                    # This builds the graph, so that a model past the size limit is refused under its own key.
                    choose_chain_count(targets[key], AUTO)
        return targets


@dataclass(frozen=True)
class Selection:
    """A display key that names part of the model: its value, and the names on offer."""

    value: str
    options: Sequence[str]


@dataclass(frozen=True, eq=False)
class ModelConfig:
    """The validated keys of the page.

    Attributes:
        run_parameters: The parameters of the keys that size the run, as they were read.
        views: The views that the model allows.
        shown_names: The elements that the view "posterior" shows.
        selections: By link key.
    """

    example: str
    source: str
    table: Table | None
    compiled: CompiledModels
    settings: FitSettings
    run_parameters: Mapping[str, Number]
    has_parameterization: bool
    level: float
    exact: ExactDensities
    view: str
    views: Sequence[str]
    shown_names: Sequence[str]
    selections: Mapping[str, Selection]
    statistic: str
    curves: str
    tab: str
    playback: Playback | None

    @property
    def model(self) -> Model:
        """The model of the key `code`."""
        return self.compiled.models[CODE.name]


def _compile_models(codes: Mapping[str, str], filter_text: str, table: Table | None) -> CompiledModels:
    identity = (table.fingerprint if table else "", filter_text, *codes.values())

    def compile_all() -> CompiledModels:
        dataset = select_dataset(codes, filter_text, table)
        models = {key: compile_model(source, table.columns if table else ()) for key, source in dataset.sources.items()}
        observed = {tuple(one.node.payload.tobytes() for one in sort_observations(model)) for model in models.values()}
        if len(models) > 1 and (len(observed) > 1 or () in observed):
            raise InputError("model_key", key=SECOND_CODE.name, reason=InputError("model_other_observations"))
        return CompiledModels(identity, dataset, models)

    return get_or_compute(("compiled models", identity), compile_all)


def _read_settings(query: Query, target: ModelTarget | None) -> tuple[FitSettings, dict[str, Number], bool]:
    """Return the settings, the parameters that size the run, and whether `parameterization` has an effect."""
    seed = int(query.read(SEED))
    if not target:
        return FitSettings(1, seed=seed), {}, False
    sampler = query.read(SAMPLER)
    if sampler in _CONTINUOUS_SAMPLERS and target.discrete_ranges:
        name = truncate_text(target.parameter_names[next(iter(target.discrete_ranges))])
        raise InputError("model_sampler_discrete", key=SAMPLER.name, name=name)
    walkers = WALKERS.with_default(choose_chain_count(target, sampler))
    if sampler == "ensemble":
        if target.dimension > WALKERS.high // 2:
            raise InputError("model_sampler_dimension", key=SAMPLER.name, limit=int(WALKERS.high // 2))
        walkers = replace(walkers, low=max(2 * target.dimension, 4)).with_slider(min(2 * target.dimension + 2, 62), 64)
    # The default follows the model, so it is not written into the address.
    chain_count = query.read(walkers) if query.has(walkers.name) else walkers.default
    step_count = query.read(STEP_COUNT)
    step_count = 0 if math.isnan(step_count) else int(step_count)
    default_burn = min(_ADAPTIVE_BURN, (step_count or MAX_DRAW_COUNT) // 2) if sampler == "adaptive" else 0
    burn = int(query.read(BURN)) if query.has(BURN.name) else default_burn
    if 0 < step_count <= burn:
        raise InputError("burn_too_long", key=BURN.name, other=STEP_COUNT.name, burn=burn, steps=step_count)
    has_parameterization = sampler != "gibbs" and bool(list_hierarchical_parameters(target.model))
    parameterization = query.read(PARAMETERIZATION) if has_parameterization else AUTO
    query.peek(PARAMETERIZATION)
    settings = FitSettings(int(chain_count), sampler, parameterization, step_count, burn, seed)
    return settings, {walkers.name: walkers, BURN.name: BURN}, has_parameterization


def _read_selection(query: Query, key: str, options: Sequence[str], default: str = "") -> Selection:
    """Read a key that names part of the model. A name that an edit has removed has no effect."""
    parameter = Text(key)
    return Selection(query.read(parameter) if query.peek(parameter) in options else default or options[0], options)


def _read_selections(query: Query, model: Model, view: str) -> dict[str, Selection]:
    selections = {}

    def select(key: str, options: Sequence[str], default: str = "") -> str:
        selections[key] = _read_selection(query, key, options, default)
        return selections[key].value

    if view == "groups":
        groups = [one for one in list_reported_variables(model) if one.groups]
        # Derived groups are what a non-centred model is about.
        select("group", [one.name for one in groups], next((one.name for one in groups if one.role == "derived"), ""))
    elif view == "fit":
        predictors = {one.name: list_predictors(model, one) for one in model.observations}
        select("predictor", predictors[select("observed", [name for name in predictors if predictors[name]])])
    elif view == "walkers":
        names = [name for one in model.parameters for name in one.element_names]
        scalars = [one.name for one in model.parameters if not one.size]
        elements = [one.element_names[0] for one in model.parameters if one.size]
        # A group's element against the last scalar, which is usually the groups' scale, shows the funnel.
        first, second = (
            (elements[0], scalars[-1]) if elements and scalars else (names[0], names[min(1, len(names) - 1)])
        )
        select("x_axis", names, first)
        select("y_axis", names, second)
    elif view == "conditional":
        select("node", [one.name for one in model.parameters])
    if view != "fit" and model.observations:
        select("observed", [one.name for one in model.observations])
    return selections


def _list_views(model: Model) -> list[str]:
    is_available = {
        "groups": any(one.groups for one in list_reported_variables(model)),
        "fit": any(list_predictors(model, one) for one in model.observations),
        "walkers": bool(model.parameters),
        "conditional": bool(model.parameters),
        "check": bool(model.observations),
    }
    return [view for view in VIEW.options if is_available.get(view, True)]


def _read_shown_names(query: Query, model: Model) -> list[str]:
    variables = list_reported_variables(model)
    names = {name for variable in variables for name in variable.element_names}
    if shown := [name for name in split_entries(query.peek(SHOW)) if name in names]:
        query.read(SHOW)
        return list(dict.fromkeys(shown))[:MAX_PANEL_COUNT]
    scalars = [variable.name for variable in variables if not variable.size]
    elements = [name for variable in variables if variable.size for name in variable.element_names]
    return (scalars + elements if len(names) <= MAX_PANEL_COUNT else scalars or elements)[:MAX_PANEL_COUNT]


def parse_config(query: Query, table: Table | None) -> ModelConfig:
    """Validate the link and compile its models."""
    example = query.read(EXAMPLE.with_default(OWN) if query.has(CODE.name) else EXAMPLE)
    codes = {CODE.name: query.read(replace(CODE, default=generate_example_code(example)))}
    if second_code := query.read(SECOND_CODE):
        codes[SECOND_CODE.name] = second_code
    source = query.read(SOURCE.with_default("file") if table or query.has(FILE.name) else SOURCE)
    if source == "file" and not table:
        raise build_missing_file_error(query)
    table = table if source == "file" else None
    compiled = _compile_models(codes, query.read(FILTER), table)
    model = compiled.models[CODE.name]
    settings, run_parameters, has_parameterization = _read_settings(query, compiled.targets.get(CODE.name))
    views = _list_views(model)
    view = query.read(VIEW.with_default(EXAMPLES[example].view))
    view = view if view in views else VIEW.default
    if exact := decode_exact_densities(codes[CODE.name], query.peek(EXACT)):
        query.read(EXACT)
    return ModelConfig(
        example,
        source,
        table,
        compiled,
        settings,
        run_parameters,
        has_parameterization,
        query.read(LEVEL),
        exact,
        view,
        views,
        _read_shown_names(query, model) if view == "posterior" else (),
        _read_selections(query, model, view),
        query.read(STATISTIC) if view == "check" or query.has(STATISTIC.name) else STATISTIC.default,
        query.read(CURVES) if view == "fit" else CURVES.default,
        query.read(TAB) if view == "walkers" else TAB.default,
        # The length of the run is not known yet; the view limits the playhead to it.
        read_playback(query, SPEED, MAX_DRAW_COUNT, MAX_DRAW_COUNT) if view == "walkers" else None,
    )
