"""Prints the named benchmarks, or all of them, as Markdown tables. `controls:mcmc` times only that page's controls."""

import importlib
import pkgutil
import sys
from pathlib import Path

modules = pkgutil.iter_modules([str(Path(__file__).parent)])
benchmark_names = [module.name for module in modules if not (module.ispkg or module.name.startswith("_"))]
for request in sys.argv[1:] or benchmark_names:
    name, *arguments = request.split(":")
    if name not in benchmark_names:
        sys.exit(f"There is no benchmark called {name}. There are: {', '.join(benchmark_names)}.")
    print(f"\n### {name}\n\n| what | ours | baseline | result | target |\n|---|---|---|---|---|")
    for *cells, is_met in importlib.import_module(f"benchmarks.{name}").run_benchmark(*arguments):
        print("|", " | ".join(cells) + ("" if is_met else " (missed)"), "|", flush=True)
