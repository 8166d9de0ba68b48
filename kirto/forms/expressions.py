"""Where a form's settings hold FEEL: after a leading `=`, and between `{{` and `}}` in other text."""

import re
from collections.abc import Iterator

from kirto.engine.values import Value

_PLACEHOLDER = re.compile(r"\{\{(?!\s*/)\s*(?:#if|#loop|=)?(.*?)\}\}", re.DOTALL)


def expressions_in(setting: Value) -> Iterator[tuple[str, str]]:
    """Each expression at any depth of a setting, after the text that holds it."""
    if isinstance(setting, dict | list):
        for each in setting.values() if isinstance(setting, dict) else setting:
            yield from expressions_in(each)
    elif isinstance(setting, str):
        for code in [setting[1:]] if setting.startswith("=") else _PLACEHOLDER.findall(setting):
            yield setting, code
