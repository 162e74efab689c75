"""The stated limits of a model."""

MAX_CODE_LENGTH = 20_000
MAX_STATEMENTS = 600
# Levels of operations in one expression, including those of the definitions that it uses.
MAX_DEPTH = 120
MAX_NESTED_BRACKETS = 30
MAX_MIXTURE_COMPONENTS = 8
# Scalar parameters, counting each element of a group.
MAX_PARAMETERS = 1000
# Scalar parameters, predictions and derived quantities that are summarised.
MAX_QUANTITIES = 2500
MAX_ROWS = 200_000
MAX_DISCRETE_VALUES = 100_000
# The size of an expression graph, with its gradient: its nodes, and the elements of all nodes together.
MAX_NODES = 60_000
MAX_CELLS = 60_000_000
