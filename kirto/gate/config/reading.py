"""From YAML to the typed configuration, remembering the line of every setting."""

import os
import re
from string import Template
from typing import Any
from urllib.parse import urlsplit

import msgspec
import yaml

from kirto.gate.config.schema import Configuration

Where = tuple[str | int, ...]

ADDRESSES = {"url", "base_url", "card_url", "issuer", "jwks_url", "token_url", "public_url"}


class Mistake(Exception):
    """Something wrong at a path in the configuration."""

    def __init__(self, where: Where, message: str) -> None:
        super().__init__(message)
        self.where = where


class ConfigurationError(Exception):
    """Reads `FILE:LINE: what is wrong`."""

    def __init__(self, file: str, line: int, message: str) -> None:
        super().__init__(f"{file}:{line}: {message}")
        self.line = line


class Source:
    def __init__(self, file: str, content: bytes) -> None:
        self.file = file
        try:
            self.root = yaml.compose(content, yaml.SafeLoader)
            self._refuse_repeats(self.root, set())
            self.data = yaml.safe_load(content)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise ConfigurationError(file, line, f"this is not valid YAML: {error.problem}") from None
        except (yaml.YAMLError, ValueError) as error:
            raise ConfigurationError(file, 1, f"this is not valid YAML: {error}") from None

    def configuration(self) -> Configuration:
        try:
            return msgspec.convert(_prepared(self.data or {}, ()), Configuration)
        except msgspec.ValidationError as error:
            raise _located(str(error)) from None

    def error(self, mistake: Mistake) -> ConfigurationError:
        node, line = self.root, 1
        for step in mistake.where:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = node.start_mark.line + 1
            elif isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == step:
                        node, line = value, key.start_mark.line + 1
                        break
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in mistake.where)
        return ConfigurationError(self.file, line, f"{path[1:]}: {mistake}" if path else str(mistake))

    def _refuse_repeats(self, node: yaml.Node | None, above: set[int]) -> None:
        """YAML keeps the last of two equal keys, which would silently drop a list of rules."""
        if node is None or isinstance(node, yaml.ScalarNode):
            return
        if id(node) in above:
            raise ConfigurationError(self.file, node.start_mark.line + 1, "this value contains itself")
        children = node.value
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key, _ in node.value:
                if str(key.value) in seen:
                    raise ConfigurationError(
                        self.file, key.start_mark.line + 1, f"`{key.value}` is given twice"
                    )
                seen.add(str(key.value))
            children = [value for _, value in node.value]
        for child in children:
            self._refuse_repeats(child, above | {id(node)})


def _prepared(data: Any, where: Where) -> Any:
    """Drops keys left empty, and fills in and checks addresses."""
    if isinstance(data, dict):
        return {key: _prepared(value, (*where, key)) for key, value in data.items() if value is not None}
    if isinstance(data, list):
        return [_prepared(value, (*where, index)) for index, value in enumerate(data)]
    if where and where[-1] in ADDRESSES and isinstance(data, str):
        return _address(data, where)
    return data


def _address(text: str, where: Where) -> str:
    try:
        address = Template(text).substitute(os.environ) if "${" in text else text
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except KeyError as error:
        raise Mistake(where, f"the environment variable {error.args[0]} is not set") from None
    except ValueError:
        valid = False
    if not valid:
        raise Mistake(where, f"expected an http or https address, found {text!r}")
    if parts.username is not None:
        raise Mistake(where, "an address may not hold a user name or password; name a credential instead")
    return address


def _located(message: str) -> Mistake:
    message, _, path = message.partition(" - at `$")
    where: Where = tuple(name or int(index) for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", path))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", message):
        known = ", ".join(field.name for field in _type_at(where).fields)
        return Mistake((*where, unknown[1]), f"no such setting; expected one of {known}")
    if invalid := re.fullmatch(r"Invalid enum value (.*)", message):
        return Mistake(where, f"expected one of {', '.join(_type_at(where).values)}, found {invalid[1]}")
    return Mistake(where, message.replace("Object missing required field", "missing the setting"))


def _type_at(where: Where) -> Any:
    info: Any = msgspec.inspect.type_info(Configuration)
    for step in where:
        info = (
            info.item_type if isinstance(step, int) else next(f.type for f in info.fields if f.name == step)
        )
        if isinstance(info, msgspec.inspect.UnionType):
            info = info.types[0]
    return info
