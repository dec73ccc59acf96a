"""Fitted estimators as a model file's arrays, by way of skops.

skops' own archive is kept unpacked, so that the model file's size limit covers it. It trusts more
types than we need, and looks at no content: the types are narrowed here, and bounds.py does the
rest.
"""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from slidebox import Array, SlideboxError
from slidebox.components import stored_array
from slidebox_plugins.estimators.bounds import check_bounds
from slidebox_plugins.estimators.catalogue import estimators
from slidebox_plugins.estimators.migration import plain, upgraded_schema

SCHEMA = "schema.json"
NUMBERS = [f"numpy.{name}" for name in ("bool", "float32", "float64", "int32", "int64", "uint64")]
PARTS = [
    "sklearn._loss.link.HalfLogitLink",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogitLink",
    "sklearn._loss.loss.ExponentialLoss",
    "sklearn._loss.loss.HalfBinomialLoss",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.multiclass._ConstantPredictor",
    "sklearn.neighbors._unsupervised.NearestNeighbors",
    "sklearn.tree._classes.DecisionTreeRegressor",
    "sklearn.tree._classes.ExtraTreeRegressor",
]
ONLY_FOR_FITTING = (
    "numpy.random.",
    "sklearn._loss._loss.",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.linear_model._sgd_fast.",
    "sklearn.neural_network._stochastic_optimizers.",
)


def to_arrays(estimator: Any) -> dict[str, Array]:
    """The same estimator always gives the same arrays."""
    import skops.io

    archive = zipfile.ZipFile(io.BytesIO(skops.io.dumps(estimator)))
    # skops names objects and files by their addresses in memory; count them instead.
    numbers: dict[int, int] = {}
    files: dict[bytes, str] = {}  # by content, since every tree repeats a row as long as a window's

    def settle(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" not in node:
            return node
        if _type_of(node).startswith(ONLY_FOR_FITTING):
            return plain(None)
        if node["__loader__"] == "JsonNode":  # whether equal values share an address is chance
            node.pop("__id__", None)
        elif "__id__" in node:
            node["__id__"] = numbers.setdefault(node["__id__"], len(numbers) + 1)
        return node

    def name_file(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node and "file" in node:
            node["file"] = files.setdefault(archive.read(node["file"]), f"part-{node['__id__']}")
        return node

    # Two passes, so that what was dropped leaves no files behind.
    settled = json.dumps(json.loads(archive.read(SCHEMA), object_hook=settle))
    files[json.dumps(json.loads(settled, object_hook=name_file)).encode()] = SCHEMA
    return {name: np.frombuffer(content, np.uint8) for content, name in files.items()}


def from_arrays(
    arrays: Mapping[str, Array], name: str, width: int, use: Callable[[Any, Array], Array]
) -> tuple[Any, Array]:
    """The checked estimator of this class, and what `use` makes of it and one row."""
    import skops.io

    files = {
        key: stored_array(arrays, key, (None,), np.uint8).tobytes() for key in {SCHEMA, *arrays}
    }
    try:
        files[SCHEMA] = upgraded_schema(files[SCHEMA], files)
        schema = json.loads(files[SCHEMA], object_hook=_require_allowed)
        if schema["protocol"] < 2:  # older ones name functions in other places
            raise SlideboxError("the estimator is in an old skops format")
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for key, content in files.items():
                archive.writestr(key, content)
        trusted = [name for names in _allowed().values() for name in names]
        estimator = skops.io.loads(file.getvalue(), trusted=trusted)
        if type(estimator).__name__ != name or getattr(estimator, "n_features_in_", 0) != width:
            raise SlideboxError(f"the estimator is not a {name} of {width} features")
        check_bounds(estimator, width)
        return estimator, use(estimator, np.zeros((1, width), np.float32))
    except SlideboxError:
        raise
    except Exception as error:  # damaged state can make scikit-learn raise anything
        raise SlideboxError(
            f"the stored {name} does not work: {error!r}. It is damaged, or was saved by another "
            f"version of scikit-learn than this one, {version('scikit-learn')}"
        ) from None


def _type_of(node: Mapping[str, Any]) -> str:
    return f"{node['__module__']}.{node['__class__']}"


def _require_allowed(node: dict[str, Any]) -> dict[str, Any]:
    if "__loader__" in node and _type_of(node) not in _allowed().get(node["__loader__"], ()):
        raise SlideboxError(f"the estimator holds a {_type_of(node)!r}, which is not allowed")
    return node


@cache
def _allowed() -> dict[str, list[str]]:
    """For each of skops' loaders, the types that it may make."""
    classes = estimators("classifier") | estimators("transformer")
    return {
        "DictNode": ["builtins.dict", "sklearn.utils._bunch.Bunch"],
        "DTypeNode": ["numpy.dtype"],
        "FunctionNode": ["numpy.mean"],
        "JsonNode": ["builtins.str"],
        "ListNode": ["builtins.list"],
        "NdArrayNode": ["numpy.ndarray", *NUMBERS],
        "ObjectNode": [*PARTS, *(f"{c.__module__}.{name}" for name, c in classes.items())],
        "SparseMatrixNode": ["scipy.sparse._csr.csr_array", "scipy.sparse._csr.csr_matrix"],
        "TreeNode": ["sklearn.tree._tree.Tree"],
        "TupleNode": ["builtins.tuple"],
        "TypeNode": ["builtins.int", "builtins.str", *NUMBERS],
    }
