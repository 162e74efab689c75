"""The PyMC script of a model. A user's text enters it only through repr(), or as a checked identifier."""

import keyword
import re
from dataclasses import replace
from functools import reduce

import numpy as np

from explorer.core.arrays import Array
from explorer.core.number_text import serialize_number
from explorer.modeling.expressions import CONSTANTS, make_expression_compiler
from explorer.modeling.families import FAMILIES
from explorer.modeling.model import Model, RandomVariable, Variable
from explorer.modeling.parameterization import find_data_bounds
from explorer.modeling.parser import NEGATION_PRECEDENCE, PRECEDENCE, Expression, Statement
from explorer.modeling.posterior import Posterior
from explorer.topics.shared.codegen import generate_literal

MAX_SCRIPT_CELLS = 400_000

# The PyMC class and the keyword of each argument, where they differ from the family's name and argument names.
_KEYWORDS = {
    "Normal": "mu sigma", "StudentT": "nu mu sigma", "Cauchy": "alpha beta", "Laplace": "mu b", "HalfNormal": "sigma",
    "HalfCauchy": "beta", "LogNormal": "mu sigma", "Exponential": "lam", "Gamma": "alpha beta",
    "InverseGamma": "alpha beta", "Weibull": "alpha beta", "Pareto": "m alpha", "Beta": "alpha beta",
    "Uniform": "lower upper", "Poisson": "mu", "NegativeBinomial": "n p", "BetaBinomial": "n alpha beta",
    "Hypergeometric": "N k n", "DiscreteUniform": "lower upper",
}  # fmt: skip
_CLASSES = {"Hypergeometric": "HyperGeometric", "Geometric": "NegativeBinomial"}
_COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "neq"}
_RESERVED = {"np", "pm", "pt", "json", "special", "model", "trace", "labels", "summary", "draws", "standardize"}
_BUILTINS = {"print", "float", "int", "zip", "len", "dict"}
_ATOM_PRECEDENCE = 9

_HEADER = (
    "import json\n\nimport numpy as np\nimport pymc as pm\nimport pytensor.tensor as pt\nfrom scipy import special\n\n"
)
_STANDARDIZE = "\ndef standardize(values):\n    return (values - values.mean()) / values.std(ddof=1)\n\n\n"
_SUMMARY = """
summary = {}
for name, elements in labels.items():
    values = np.asarray(draws[name], float).reshape(-1, len(elements))
    for element, column in zip(elements, values.T):
        summary[element] = {"mean": column.mean(), "sd": column.std(ddof=1)}
print(json.dumps({"posterior": summary}, indent=2))
"""


class _ScriptWriter:
    def __init__(self, model: Model) -> None:
        self.model, self.compiler = model, make_expression_compiler(model)
        self.identifiers: dict[object, str] = {}
        self.data_lines: list[str] = []
        self.cell_count = 0

    def get_identifier(self, key: object, name: str) -> str:
        if key not in self.identifiers:
            identifier = re.sub(r"[^\w]", "_", name)
            identifier = identifier if identifier.isidentifier() and identifier[0] != "_" else "value"
            while keyword.iskeyword(identifier) or identifier in {*_RESERVED, *_BUILTINS, *self.identifiers.values()}:
                identifier += "_"
            self.identifiers[key] = identifier
        return self.identifiers[key]

    def add_array(self, key: object, name: str, values: Array, *, is_index: bool = False) -> str:
        if key not in self.identifiers:
            self.cell_count += values.size
            literal = generate_literal(values.ravel() if self.cell_count <= MAX_SCRIPT_CELLS else ())
            literal = literal.removesuffix("float)") + "int)" if is_index else literal
            self.data_lines.append(f"{self.get_identifier(key, name)} = {literal}\n")
        return self.identifiers[key]

    def add_indices(self, name: str, indices: Array) -> str:
        return self.add_array(indices.astype(int).tobytes(), name, indices, is_index=True)

    def write_reference(self, variable: Variable, index: Expression | None) -> str:
        name = self.get_identifier(variable.name, variable.name)
        if index:
            positions = replace(variable, node=variable.node.graph.make_constant(np.arange(variable.size)))
            node = self.compiler.compile_index(positions, index)
            indices, column = node.payload.ravel(), index.text if index.kind == "name" else "element"
            if not node.size:
                return f"{name}[{int(node.payload)}]"
        elif variable.groups and variable.statement:
            indices, column = variable.groups.codes, variable.statement.index
        else:
            return name
        is_identity = np.array_equal(indices, np.arange(variable.size))
        return name if is_identity else f"{name}[{self.add_indices(f'{column}_index', indices)}]"

    def write_call(self, name: str, arguments: list[str], is_data: bool) -> str:
        module, joined = "np" if is_data else "pt", ", ".join(arguments)
        match name:
            case "min" | "max" if len(arguments) > 1:
                return reduce(lambda left, right: f"{module}.{name}imum({left}, {right})", arguments)
            case "inv_logit":
                return f"special.expit({joined})" if is_data else f"pm.math.invlogit({joined})"
            case "logit":
                return f"special.logit({joined})" if is_data else f"pm.math.logit({joined})"
            case "sd":
                return f"np.std({joined}, ddof=1)"
            case "standardize":
                return f"standardize({joined})"
        return f"{module}.{name}({joined})"

    def write_test(self, expression: Expression, is_data: bool) -> str:
        """Return a comparison or a logical operation, as 0.0 or 1.0."""
        operator, children = expression.text, expression.children
        if any(child.kind == "text" for child in children):
            values = self.compiler.compile(expression).payload
            return self.add_array(values.tobytes(), "is_" + "_".join(child.text for child in children), values)

        def compare(comparison: str, left: Expression, right: str) -> str:
            if is_data:
                return f"({self.write(left, PRECEDENCE['+'])} {comparison} {right})"
            return f"pt.{_COMPARISONS[comparison]}({self.write(left)}, {right})"

        if operator in ("and", "or"):
            left, right = (compare("!=", child, "0") for child in children)
            test = f"({left} {'&' if operator == 'and' else '|'} {right})"
        elif operator == "not":
            test = compare("==", children[0], "0")
        else:
            test = compare(operator, children[0], self.write(children[1], PRECEDENCE["+"]))
        return f"(1.0 * {test})"

    def write(self, expression: Expression, min_precedence: int = 0) -> str:
        """Return `expression` as Python with one element for each row, in brackets if it binds too weakly."""
        kind, text, children = expression.kind, expression.text, expression.children
        if kind == "number":
            number = serialize_number(float(text))
            return f"({number})" if number.startswith("-") and min_precedence >= NEGATION_PRECEDENCE else number
        if kind == "list":
            values = self.compiler.compile(expression).payload
            return self.add_array(values.tobytes(), "values", values)
        if kind in ("name", "index"):
            if text in CONSTANTS and text not in self.model.variables:
                return "np.pi"
            return self.write_reference(self.model.variables[text], children[0] if children else None)
        is_data = all(self.compiler.resolve(name).node.is_constant for name in expression.list_names())
        if kind == "call":
            return self.write_call(text, [self.write(child) for child in children], is_data)
        if PRECEDENCE[text] < PRECEDENCE["+"]:
            return self.write_test(expression, is_data)
        precedence = PRECEDENCE[text] if len(children) == 2 else NEGATION_PRECEDENCE
        if len(children) == 1:
            code = f"-{self.write(children[0], precedence)}"
        else:
            left = self.write(children[0], _ATOM_PRECEDENCE if text == "^" else precedence)
            code = f"{left} {'**' if text == '^' else text} {self.write(children[1], precedence + 1)}"
        return f"({code})" if precedence < min_precedence else code

    def write_for_groups(self, expression: Expression, variable: Variable) -> str:
        """Return `expression` with one element for each group of `variable`, if it has groups."""
        if not variable.groups or not self.compiler.compile(expression).size:
            return self.write(expression)
        rows = np.unique(variable.groups.codes, return_index=True)[1]
        if np.array_equal(rows, np.arange(len(variable.groups.codes))):
            return self.write(expression)
        return f"{self.write(expression, _ATOM_PRECEDENCE)}[{self.add_indices('first_rows', rows)}]"

    def write_law(self, call: Expression, variable: Variable) -> tuple[str, list[str]]:
        """Return the PyMC class of the law `call`, and its keyword arguments."""
        if not (family := FAMILIES.get(call.text.lower())):
            weight = self.write_for_groups(call.children[0], variable)
            laws = (self.write_law(child, variable) for child in call.children[1:])
            components = ", ".join(f"{name}.dist({', '.join(arguments)})" for name, arguments in laws)
            return "pm.Mixture", [f"w=pt.stack([{weight}, 1 - ({weight})], axis=-1)", f"comp_dists=[{components}]"]
        keywords = _KEYWORDS[family.name].split() if family.name in _KEYWORDS else family.domains
        arguments = [
            f"{key}={self.write_for_groups(one, variable)}" for key, one in zip(keywords, call.children, strict=True)
        ]
        return f"pm.{_CLASSES.get(family.name, family.name)}", arguments + (
            ["n=1"] if family.name == "Geometric" else []
        )

    def write_data(self, variable: Variable, definition: Statement | None) -> None:
        if not definition or variable.column or definition.expression.kind == "list":
            self.add_array(variable.name, variable.name, variable.node.payload)
            return
        code = self.write_for_groups(definition.expression, variable)
        code = f"np.broadcast_to({code}, {variable.size})" if variable.groups else code
        self.data_lines.append(f"{self.get_identifier(variable.name, variable.name)} = {code}\n")

    def write_random_variable(self, variable: RandomVariable, initial_value: float | None) -> str:
        name, arguments = self.write_law(variable.statement.expression, variable)
        identifier = self.get_identifier(variable.name, variable.name)
        if variable.role == "observed":
            return f"{name}({', '.join([repr(variable.name), *arguments, f'observed={identifier}'])})"
        arguments += [f"shape={variable.size}"] if variable.size else []
        arguments += [] if initial_value is None else [f"initval={initial_value:.12g}"]
        return f"{identifier} = {name}({', '.join([repr(variable.name), *arguments])})"

    def write_derived(self, variable: Variable, is_reported: bool) -> str:
        assert variable.statement
        code = self.write_for_groups(variable.statement.expression, variable)
        if variable.groups and not self.compiler.compile(variable.statement.expression).size:
            code = f"pt.broadcast_to({code}, {variable.size})"
        code = f"pm.Deterministic({variable.name!r}, {code})" if is_reported else code
        return f"{self.get_identifier(variable.name, variable.name)} = {code}"


def generate_script(posterior: Posterior) -> str | None:
    """Return a script that samples the model with PyMC and prints each mean and sd, or None for too many data."""
    model, writer = posterior.model, _ScriptWriter(posterior.model)
    definitions = {statement.name: statement for statement in model.statements if not statement.is_stochastic}
    reported = {variable.name: variable.element_names for variable in posterior.variables}
    predicted = {variable.name for variable in model.predictions}
    lines: list[str] = []
    forward_lines: list[str] = []
    forward_names = []
    for variable in model.variables.values():
        if variable.node.is_constant:
            writer.write_data(variable, definitions.get(variable.name))
            continue
        if isinstance(variable, RandomVariable):
            # PyMC's default start may have zero density where the data bound a parameter.
            needs_start = variable.role == "parameter" and (
                variable.law.is_discrete or any(find_data_bounds(model, variable))
            )
            start = posterior.summarize(variable.name, 0.5).median if needs_start else None
            line = writer.write_random_variable(variable, start)
        else:
            line = writer.write_derived(variable, variable.name in reported)
        (forward_lines if variable.node.inputs & predicted else lines).append(line)
        forward_names += [variable.name] if variable.node.inputs & predicted and variable.name in reported else []
    if model.parameters:
        lines += [writer.write_random_variable(observation, None) for observation in model.observations]
        lines += ["trace = pm.sample(chains=4, cores=1, random_seed=1)", "draws = dict(trace.posterior.data_vars)"]
    if forward_names:
        # Predictions are declared after sampling, so that they are simulated forward from each draw.
        call = "posterior_predictive(trace, " if model.parameters else "prior_predictive(4000, "
        group = "posterior_predictive" if model.parameters else "prior"
        lines += [*forward_lines, f"forward = pm.sample_{call}var_names={forward_names!r}, random_seed=1)"]
        lines.append(f"draws {'|=' if model.parameters else '='} dict(forward.{group}.data_vars)")
    if writer.cell_count > MAX_SCRIPT_CELLS or not reported:
        return None
    body = "".join(writer.data_lines) + "\nwith pm.Model() as model:\n" + "".join(f"    {line}\n" for line in lines)
    return _HEADER + (_STANDARDIZE if "standardize(" in body else "") + body + f"\nlabels = {reported!r}" + _SUMMARY
