"""A user's values as text that cannot act on whatever shows it."""

import json
from collections.abc import Mapping
from typing import Any


def printable(text: str) -> str:
    """So that a file name cannot steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def spreadsheet_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else text


def worded(value: Any) -> str:
    """A value, short enough for a table's cell."""
    if isinstance(value, Mapping):
        rest = ", ".join(f"{key}={worded(item)}" for key, item in value.items() if key != "name")
        if "name" in value:
            return f"{value['name']}({rest})" if rest else str(value["name"])
        return f"{{{rest}}}" if rest else "none"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(worded, value))}]"
    return json.dumps(value) if isinstance(value, bool) else str(value)
