"""The renderer's modules as one module, for hosts that cannot resolve relative imports: a local file or a notebook."""

import posixpath
import re
from functools import cache

from explorer.views.assets import list_web_files

_IMPORT = re.compile(r'^import \{([^}]*)\} from "(\.[^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) ([\w$]+))", re.MULTILINE)
_MODULE_STATEMENT = re.compile(r"^(?:import|export) .*", re.MULTILINE)


@cache
def bundle_modules(entry_path: str) -> str:
    """Return the module at `entry_path` under web/, preceded by all that it imports. It keeps its own exports.

    Raise ValueError if the imports form a cycle, or if a module uses any syntax but named imports from relative paths
    and `export` before a function, class or single constant.
    """
    wrapped_modules: dict[str, str] = {}

    def link_imports(path: str, importers: tuple[str, ...]) -> str:
        def replace_import(match: re.Match[str]) -> str:
            imported_path = posixpath.normpath(posixpath.join(posixpath.dirname(path), match[2]))
            wrap_module(imported_path, (*importers, path))
            return f'const {{{match[1].replace(" as ", ": ")}}} = bundledModules["{imported_path}"];'

        return _IMPORT.sub(replace_import, list_web_files()[path].read_text("utf-8"))

    def wrap_module(path: str, importers: tuple[str, ...]) -> None:
        if path in importers:
            raise ValueError(f"Import cycle: {' -> '.join((*importers, path))}")
        if path in wrapped_modules:
            return
        source = link_imports(path, importers)
        body, names = _EXPORT.sub("", source), ", ".join(_EXPORT.findall(source))
        if statement := _MODULE_STATEMENT.search(body):
            raise ValueError(f"Unsupported statement in {path}: {statement.group()}")
        wrapped_modules[path] = f'bundledModules["{path}"] = (() => {{\n{body}\nreturn {{ {names} }};\n}})();'

    entry_source = link_imports(entry_path, ())
    return "\n".join(["const bundledModules = {};", *wrapped_modules.values(), entry_source])
