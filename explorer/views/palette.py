"""One colour and line style for each role, everywhere. Okabe–Ito hues, toned to stand out on light and on dark."""

COLORS = {
    "prior": "#2b83c6",
    "likelihood": "#d18400",
    "posterior": "#009e73",
    "map": "#c4609b",
    "rejected": "#d55e00",
    "muted": "#85929b",
}
COLORS |= {"mle": COLORS["likelihood"], "bayes": COLORS["posterior"]}
COLORS |= {"proposal": COLORS["prior"], "accepted": COLORS["posterior"]}

# Hypotheses and classes. Past the last colour they begin again, with other symbols.
CLASSES = ("#d55e00", "#3f9fd6", "#9a6fd1", "#7a9a2e", "#c4609b", "#b08d00", "#2a9d9a", "#a0765a")
COLORS |= {f"class-{index}": colour for index, colour in enumerate(CLASSES)}

DASHES = {"prior": (9, 6), "likelihood": (1, 7), "mle": (1, 7), "map": (9, 6), "truth": (4, 4), "rejected": (5, 6)}

WALKERS = ("#d55e00", "#2b83c6", "#c4609b", "#d18400", "#56b4e9", "#8a6fd1", "#7a9a2e", "#85929b")


def get_class_role(index: int) -> str:
    """Return the role of the hypothesis or class `index`."""
    return f"class-{index % len(CLASSES)}"


def build_stylesheet() -> str:
    """Return CSS with a custom property and a `.role-*` class for each role."""
    colours = [f"--{role}:{colour}" for role, colour in COLORS.items()]
    colours += [f"--walker-{index}:{colour}" for index, colour in enumerate(WALKERS)]
    inks = [f".role-{role}{{--ink:var(--{role})}}" for role in COLORS]
    dashes = [f"path.role-{role}{{stroke-dasharray:{on} {off}}}" for role, (on, off) in DASHES.items()]
    return "".join([f".be-root{{{';'.join(colours)}}}", *inks, *dashes])
