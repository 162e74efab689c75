"""Links as strangers might write them: a page's preset, with some of the keys that it reads set at random."""

from contextlib import suppress
from functools import cache

from hypothesis import strategies as st

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.formula import FormulaParameter
from explorer.core.parameters import Choice, Number
from explorer.core.query import Query, build_link
from explorer.topics.registry import get_topic

_ORDINARY = st.sampled_from(["1", "2", "3", "0.5", "0.3", "7", "40", "0.01", "1000"])
_EXTREME = st.sampled_from(
    ["0", "-1", "1e-9", "1e-29", "1e6", "1e11", "1e29", "-1e29", "0.999999999", "", "x", "1e999"]
)
NUMBERS = st.one_of(_ORDINARY, _ORDINARY, _EXTREME)
LISTS = st.one_of(
    st.lists(NUMBERS, max_size=5).map(",".join), st.sampled_from(["H", "HHTT", "0,0,0", "1,1"]), st.text(max_size=5)
)
# Sizes that keep a run short.
_SIZES = {"steps": st.sampled_from(["2", "30"]), "draws": st.sampled_from(["0", "1", "300"])}


def generate_formulas(names):
    def combine(parts):
        return st.one_of(
            st.builds("({}{}{})".format, parts, st.sampled_from(["+", "-", "*", "/", "^", ">"]), parts),
            st.builds("{}({})".format, st.sampled_from(["exp", "log", "abs", "sqrt", "sin", "-"]), parts),
        )

    return st.recursive(st.one_of(st.sampled_from(names), st.sampled_from(names), NUMBERS), combine, max_leaves=4)


def _generate_texts(parameter):
    if parameter.name in _SIZES:
        return _SIZES[parameter.name]
    if isinstance(parameter, Choice):
        return st.sampled_from(parameter.options)
    if isinstance(parameter, FormulaParameter):
        return generate_formulas(parameter.variables)
    return NUMBERS if isinstance(parameter, Number) else LISTS


@cache
def _list_parameters(slug, items):
    query = Query(dict(items))
    with suppress(InputError), suppress_float_warnings():
        get_topic(slug).parse_config(query, None)
    return query.parameters


@st.composite
def generate_links(draw, slug):
    keys = dict(draw(st.sampled_from([{}, *(preset.keys for preset in get_topic(slug).presets)])))
    # A choice goes first, because it decides which other keys are read.
    for is_choice, max_count in ((True, 2), (False, 3)):
        parameters = _list_parameters(slug, tuple(keys.items()))
        if names := [name for name, one in parameters.items() if isinstance(one, Choice) == is_choice]:
            for name in draw(st.lists(st.sampled_from(names), max_size=max_count, unique=True)):
                keys[name] = draw(_generate_texts(parameters[name]))
    if "steps" in parameters or slug == "model":
        keys |= {"steps": draw(_SIZES["steps"]), "burn": ""}
    return build_link(slug, keys)
