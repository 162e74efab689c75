"""Compiles and samples a model's text."""

from explorer.core.execution import run_inline
from explorer.core.query import Query, build_link
from explorer.modeling.compiler import compile_model
from explorer.modeling.model import ModelSource
from explorer.topics.model.topic import TOPIC


def compile_text(code):
    return compile_model(ModelSource("code", code, {}))


def build_model_link(code, **keys):
    return build_link("model", {"code": code, **keys})


def sample_text(code, **keys):
    return TOPIC.compute_result(TOPIC.parse_config(Query({"code": code, **keys}), None), run_inline).posterior
