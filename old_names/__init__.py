"""Keeps the import paths of earlier releases working. `table.txt` says where each one went.

A moved module is the very module under its new name, and a renamed or moved member is looked up
when it is first asked for.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

_MODULES: dict[str, str] = {}
_MEMBERS: dict[str, dict[str, str]] = defaultdict(dict)
for _line in Path(__file__).with_name("table.txt").read_text(encoding="utf-8").splitlines():
    if _line and not _line.startswith("#"):
        _old, _new = _line.split(" -> ")
        _module, _, _member = _old.partition(":")
        if _member:
            _MEMBERS[_module][_member] = _new
        else:
            _MODULES[_module] = _new
_PACKAGES = {name.rpartition(".")[0] for name in (*_MODULES, *_MEMBERS)}


def _add_old_members(module: ModuleType) -> None:
    def look_up(name: str) -> Any:
        if new := _MEMBERS.get(module.__name__, {}).get(name):
            return resolve_name(new)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = look_up
    if module.__name__ in _PACKAGES:
        vars(module).setdefault("__path__", [])


class _Gone(Loader):
    def exec_module(self, module: ModuleType) -> None:
        if new := _MODULES.get(module.__name__):
            sys.modules[module.__name__] = import_module(new)
        else:
            _add_old_members(module)


class _StillThere(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_old_members(module)


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (name in _MODULES or name in _MEMBERS or name in _PACKAGES) or path is None:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # without an origin, it is a leftover folder
            return ModuleSpec(name, _Gone())
        spec.loader = _StillThere(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())
