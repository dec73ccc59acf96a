"""The one exception that users see, and help in wording it."""

import difflib
from collections.abc import Iterable


class SlideboxError(Exception):
    """A problem with the user's input. The message names the cause."""


class NotExportable(SlideboxError):
    """A component has no ONNX form."""


def suggest(typed: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest valid choice, or all of them if none is near."""
    valid = sorted(choices)
    lowered = {choice.lower(): choice for choice in valid}
    if nearest := difflib.get_close_matches(typed.lower(), lowered, n=1):
        return f"Did you mean '{lowered[nearest[0]]}'?"
    return f"Choose from: {', '.join(valid)}." if valid else "There is nothing to choose from."
