"""What a spec has for a table that it leaves out."""

from typing import Any

DEFAULT_TABLES: dict[str, Any] = {
    "descriptor": {"name": "hog"},
    "classifier": {"name": "linear-svm"},
    "scanner": {"name": "pyramid"},
    "suppressor": {"name": "greedy"},
    "evaluation": {"protocols": [{"name": "voc"}]},
}
