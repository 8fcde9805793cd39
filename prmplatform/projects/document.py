"""A configuration as nested dicts and lists, addressed by dotted places as its errors are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml
from django.utils.translation import gettext as _

from annotations.schemes import ConfigError, parse_config
from annotations.schemes.parsing import MAX_LENGTH, TextLoader, load_document

ROOT = "annotation_schemes"


class _Dumper(yaml.SafeDumper):
    """Every scalar is text to our loader, so `true` and `0.5` need no quotes."""

    yaml_implicit_resolvers = TextLoader.yaml_implicit_resolvers

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def load(text: str) -> Any:
    """Raises `ConfigError`. Aliases are copied, so that changing one place changes no other."""
    size = 0

    def copied(node: Any) -> Any:
        nonlocal size
        if isinstance(node, dict):
            return {copied(key): copied(value) for key, value in node.items()}
        if isinstance(node, list):
            return [copied(item) for item in node]
        size += len(str(node))
        if size > MAX_LENGTH:
            raise ConfigError({"config": _("With its aliases written out, this is too long.")})
        return None if node is None else str(node)

    return copied(load_document(text))


def dump(document: Any) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def get(node: Any, place: str) -> Any:
    for key in place.split("."):
        if isinstance(node, list) and key in map(str, range(len(node))):
            node = node[int(key)]
        else:
            node = node.get(key) if isinstance(node, dict) else None
    return node


def put(block: dict[str, Any], place: str, value: Any) -> None:
    """Makes the blocks on the way. None removes the key."""
    *parents, last = place.split(".")
    for key in parents:
        if not isinstance(block.get(key), dict):
            block[key] = {}
        block = block[key]
    if value is None:
        block.pop(last, None)
    else:
        block[last] = value


@dataclass
class ConfigProblem:
    place: str
    message: str
    line: int | None

    def __str__(self) -> str:
        if not self.line:
            return self.message if self.place == "config" else f"{self.place}: {self.message}"
        key = next(key for key in reversed(self.place.split(".")) if not key.isdecimal())
        return _("Line %(line)d, %(key)s: %(message)s") % {**vars(self), "key": key}


def _line(root: yaml.Node, place: str) -> int:
    """Of the place or, if it is missing, of the nearest block around it."""
    node, line = root, root.start_mark.line
    for key in place.split("."):
        children = {}
        if isinstance(node, yaml.MappingNode):
            children = {str(name.value): (name, value) for name, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            children = {str(index): (item, item) for index, item in enumerate(node.value)}
        if key not in children:
            break
        start, node = children[key]
        line = start.start_mark.line
    return line + 1


def problems_in(text: str, check: Callable[[str], object] = parse_config) -> list[ConfigProblem]:
    try:
        check(text)
    except ConfigError as error:
        # Only a text that parsed as YAML has errors inside its schemes.
        placed = all(place.startswith(f"{ROOT}.") for place in error.errors)
        root = yaml.compose(text, TextLoader) if placed else None
        return [
            ConfigProblem(place, message, _line(root, place) if root else None)
            for place, message in error.errors.items()
        ]
    return []
