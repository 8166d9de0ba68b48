"""From YAML to the typed configuration, remembering the line of every setting."""

import os
import re
from string import Template
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from kirto.engine import yaml
from kirto.engine.documents import Unreadable
from kirto.engine.unknown_names import path_text, unknown_fields
from kirto.gate.config.schema import Configuration, Controls

Where = tuple[str | int, ...]
File = TypeVar("File", bound=Controls)

ADDRESSES = {"url", "base_url", "card_url", "issuer", "jwks_url", "token_url", "public_url"}
SURROGATE = re.compile(r"[\ud800-\udfff]")


class Mistake(Exception):
    """Something wrong at a path in the configuration."""

    def __init__(self, where: Where, message: str) -> None:
        super().__init__(message)
        self.where = where


class ConfigurationError(Exception):
    """Reads `FILE:LINE: what is wrong`."""

    def __init__(self, file: str, line: int, message: str) -> None:
        super().__init__(f"{file}:{line}: {message}")
        self.line, self.message = line, message


class Source:
    def __init__(self, file: str, content: bytes) -> None:
        self.file = file
        try:
            self.document = yaml.read(content)
        except Unreadable as error:
            raise ConfigurationError(file, error.line or 1, str(error)) from None

    def settings(self, shape: type[File]) -> File:
        data = self.document.data or {}
        for unknown in unknown_fields(data, shape):
            raise Mistake((*unknown.within, unknown.name), f"no such setting; {unknown.advice}")
        try:
            return msgspec.convert(_prepared(data, ()), shape)
        except msgspec.ValidationError as error:
            raise _located(str(error)) from None

    def error(self, mistake: Mistake) -> ConfigurationError:
        message = f"{path_text(mistake.where)}: {mistake}" if mistake.where else str(mistake)
        return ConfigurationError(self.file, self.document.line_of(mistake.where), message)


def _prepared(data: Any, where: Where) -> Any:
    """Drops keys left empty, and fills in and checks addresses."""
    if isinstance(data, dict):
        return {key: _prepared(value, (*where, key)) for key, value in data.items() if value is not None}
    if isinstance(data, list):
        return [_prepared(value, (*where, index)) for index, value in enumerate(data)]
    if where and where[-1] in ADDRESSES and isinstance(data, str):
        return _address(data, where)
    if isinstance(data, str) and SURROGATE.search(data):
        # The trail could not be written with it.
        raise Mistake(where, r"this text has half of a character; write one past \uFFFF as \U0001F600")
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
    if message == "Expected `bool`, got `str`":
        return Mistake(where, "expected true or false; in YAML 1.2, yes, no, on and off are text")
    if message == "Expected `str` of length >= 1":
        return Mistake(where, f"`{path_text(where[-1:])}` may not be empty")
    if re.fullmatch(r"Invalid decimal string|Expected `int( \| null)?`, got `str`", message):
        return Mistake(where, "expected a number such as 1500, with no unit and no separator of thousands")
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
