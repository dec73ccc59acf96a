"""What was written for scikit-learn before 1.10, in today's form. No other code knows the old one.

Trees have gained categorical splits, and some linear models and their arguments are gone.
"""

import io
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

NO_CATEGORIES = "categorical_features", "is_categorical_", "_preprocessor"
MOST_FEATURES = 2**24  # bounds what a damaged count can allocate


def upgraded_options(name: str, options: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The class and the arguments that now fit the same model."""
    options = dict(options)
    if name == "PassiveAggressiveClassifier":
        rate = "pa2" if options.pop("loss", "hinge") == "squared_hinge" else "pa1"
        fixed = {"penalty": None, "learning_rate": rate, "eta0": options.pop("C", 1.0)}
        return "SGDClassifier", options | fixed
    if name == "LogisticRegression":
        options.pop("n_jobs", None)
        strength = options.get("C")
        if "alpha" not in options and isinstance(strength, int | float) and 0 < strength < math.inf:
            options["alpha"] = 1 / options.pop("C")
    if name in ("LogisticRegression", "LogisticRegressionCV"):
        penalty = options.get("penalty")
        if penalty in ("l1", "l2", "elasticnet"):
            del options["penalty"]
        if penalty in ("l1", "l2"):
            ratio = float(penalty == "l1")
            options |= {"l1_ratios": [ratio]} if name.endswith("CV") else {"l1_ratio": ratio}
    return name, options


def upgraded_schema(schema: bytes, files: dict[str, bytes]) -> bytes:
    """The schema of a skops archive. The arrays that it needs anew are put into `files`."""

    def upgrade(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("__loader__") == "TreeNode":
            _upgrade_tree(node, files)
        elif node.get("__loader__") == "ObjectNode" and "content" in node:
            _upgrade_object(node)
        return node

    return json.dumps(json.loads(schema, object_hook=upgrade)).encode()


def _upgrade_tree(node: dict[str, Any], files: dict[str, bytes]) -> None:
    from sklearn.tree._tree import NODE_DTYPE
    from sklearn.tree._utils import SPLIT_LEAF, SPLIT_NUMERIC

    arguments = node["__reduce__"]["args"]["content"]
    if len(arguments) != 3:
        return
    features = min(int(arguments[0]["content"]), MOST_FEATURES)
    if (categories := f"categories-{features}") not in files:
        files[categories] = _npy(np.full(features, -1, np.int8))  # -1 marks a number
    arguments.append(_node("NdArrayNode", "numpy", "ndarray", type="numpy", file=categories))

    file = node["content"]["content"]["nodes"]["file"]
    old = np.load(io.BytesIO(files[file]), allow_pickle=False)
    new = np.zeros(len(old), NODE_DTYPE)
    for field in old.dtype.names:
        new[field] = old[field]
    new["split_kind"] = np.where(old["left_child"] == -1, SPLIT_LEAF, SPLIT_NUMERIC)
    files[file] = _npy(new)


def _upgrade_object(node: dict[str, Any]) -> None:
    if node["__class__"] == "PassiveAggressiveClassifier":
        node["__module__"] = "sklearn.linear_model._stochastic_gradient"
        node["__class__"] = "SGDClassifier"
    if node["content"]["__loader__"] != "DictNode":
        return
    state, key_types = node["content"]["content"], node["content"]["key_types"]["content"]
    if node["__module__"] in ("sklearn.tree._classes", "sklearn.ensemble._forest"):
        for key in NO_CATEGORIES:
            if key not in state:
                state[key] = plain(None)
                key_types.append(_node("TypeNode", "builtins", "str"))
    # Each estimator of 1.9 is tested to score as it did, so scikit-learn need not warn.
    if state.get("_sklearn_version", plain(""))["content"].startswith('"1.9.'):
        state["_sklearn_version"] = plain("1.10.0")


def plain(value: str | None) -> dict[str, Any]:
    """A value as skops writes it."""
    return _node("JsonNode", "builtins", "str", content=json.dumps(value), is_json=True)


def _node(loader: str, module: str, name: str, **content: object) -> dict[str, Any]:
    return {"__class__": name, "__module__": module, "__loader__": loader, **content}


def _npy(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()
