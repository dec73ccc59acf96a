import copy
import io
import json
import lzma
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import all_estimators

import slidebox
from slidebox import Rows, SlideboxError
from slidebox.components import StagedDetector, from_folder
from slidebox.testing import conformance
from slidebox_plugins.classifiers.sklearn_classifier import SklearnClassifier
from slidebox_plugins.estimators.storage import SCHEMA, to_arrays
from slidebox_plugins.reducers.sklearn_reducer import SklearnReducer

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

WIDTH = 12
POSITIVE = np.arange(60) % 2 == 0
ROWS = np.random.default_rng(0).random((60, WIDTH), np.float32) + POSITIVE[:, None] / np.float32(4)
EXAMPLES = slidebox.TrainingSet(ROWS, POSITIVE, np.arange(60), seed=3)

CLASSIFIERS = {
    "AdaBoostClassifier": {"n_estimators": 3},
    "BaggingClassifier": {"n_estimators": 3, "max_features": 0.5},
    "CalibratedClassifierCV": {"cv": 2},
    "DecisionTreeClassifier": {},
    "GaussianNB": {},
    "GradientBoostingClassifier": {"n_estimators": 3},
    "HistGradientBoostingClassifier": {"max_iter": 3},
    "KNeighborsClassifier": {},
    "LogisticRegression": {"alpha": 0.3},
    "MLPClassifier": {"hidden_layer_sizes": [4], "max_iter": 5},
    "RandomForestClassifier": {"n_estimators": 3},
    "SVC": {},
}

test_laws = conformance(
    SklearnClassifier(estimator="SVC"),
    SklearnClassifier(estimator="RandomForestClassifier", options={"n_estimators": 5}),
    SklearnReducer(estimator="PCA", options={"n_components": 5, "copy": False}),
    examples=1,
)


def reference(name, options):
    estimator = dict(all_estimators())[name](**options)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=EXAMPLES.seed)
    return estimator.fit(ROWS, POSITIVE.astype(int))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_loaded_classifier_scores_as_scikit_learn_does(name):
    classifier = SklearnClassifier(estimator=name, options=CLASSIFIERS[name])
    scores = classifier.restore(classifier.fit(EXAMPLES).arrays(), WIDTH).score(Rows(ROWS))
    model = reference(name, CLASSIFIERS[name])
    if hasattr(model, "decision_function"):
        np.testing.assert_allclose(scores, model.decision_function(ROWS), atol=1e-4)
    else:
        chances = 1 / (1 + np.exp(-scores))
        np.testing.assert_allclose(chances, model.predict_proba(ROWS)[:, 1], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("KernelPCA", {"n_components": 3, "kernel": "rbf"}),
        ("KMeans", {"n_clusters": 3}),
        ("LinearDiscriminantAnalysis", {}),
        ("Nystroem", {"n_components": 5}),
        ("SelectKBest", {"k": 4}),
        ("SparseRandomProjection", {"n_components": 4}),
    ],
)
def test_a_loaded_transformer_reduces_as_scikit_learn_does(name, options):
    reducer = SklearnReducer(estimator=name, options=options)
    reduced = reducer.restore(reducer.fit(EXAMPLES).arrays(), WIDTH).apply(ROWS)
    np.testing.assert_allclose(reduced, reference(name, options).transform(ROWS), atol=1e-4)


def test_a_linear_classifier_scans_as_a_filter():
    assert isinstance(SklearnClassifier(estimator="LinearSVC").fit(EXAMPLES), slidebox.LinearScorer)


def test_estimators_nest():
    members = [
        ["tree", {"estimator": "DecisionTreeClassifier"}],
        ["nb", {"estimator": "GaussianNB"}],
    ]
    vote = SklearnClassifier(
        estimator="VotingClassifier", options={"estimators": members, "voting": "soft"}
    )
    assert ((vote.fit(EXAMPLES).score(Rows(ROWS)) > 0) == POSITIVE).all()


def test_the_same_fit_is_stored_as_the_same_bytes():
    forest = SklearnClassifier(estimator="RandomForestClassifier", options={"n_estimators": 2})
    first, second = (forest.fit(EXAMPLES).arrays() for _ in range(2))
    assert {k: v.tobytes() for k, v in first.items()} == {k: v.tobytes() for k, v in second.items()}


def test_trees_do_not_each_store_a_row_of_their_own():
    wide = np.tile(ROWS, 400)
    examples = slidebox.TrainingSet(wide, POSITIVE, EXAMPLES.groups)
    forest = SklearnClassifier(estimator="RandomForestClassifier", options={"n_estimators": 10})
    assert sum(len(part) > wide.shape[1] * 8 for part in forest.fit(examples).arrays().values()) < 3


@pytest.fixture(scope="module")
def released():
    """Every estimator that the first release could fit on EXAMPLES, with scikit-learn 1.9.1.

    For each: its component, its stored arrays, some rows and what it made of them.
    """
    file = Path(__file__).parents[1] / "fixtures" / "release-1" / "estimators.npz.xz"
    stored = dict(np.load(io.BytesIO(lzma.decompress(file.read_bytes()))))
    kinds = {"classifier": SklearnClassifier, "transformer": SklearnReducer}
    return [
        (kinds[role](**table), from_folder(stored, str(n)), stored["rows"], stored[f"results/{n}"])
        for n, (role, table) in enumerate(json.loads(stored["tables"].item()))
    ]


@pytest.mark.filterwarnings("error::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_what_the_release_stored_scores_as_it_did(released):
    assert len(released) > 100
    for component, arrays, rows, wanted in released:
        part = component.restore(arrays, WIDTH)
        got = part.score(Rows(rows)) if component.kind == "classifier" else part.apply(rows)
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4, err_msg=str(component))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_names_and_arguments_that_were_dropped_fit_the_same_model(released):
    old = [
        (component, rows, wanted)
        for component, _, rows, wanted in released
        if "penalty" in component.options or "PassiveAggressive" in component.estimator
    ]
    assert len(old) == 5
    for component, rows, wanted in old:
        if component.estimator == "LogisticRegression":  # the release stopped saga this early
            component = evolve(component, options={"max_iter": 100, **component.options})
        got = component.fit(EXAMPLES).score(Rows(rows))
        np.testing.assert_allclose(got, wanted, atol=1e-3, err_msg=str(component))


def test_a_model_file_keeps_both_parts(tmp_path):
    spec = slidebox.load_spec(
        {
            "window": {"size": [16, 16]},
            "descriptor": {"name": "hog", "cell": 8, "bins": 3},
            "reducer": {"name": "sklearn", "estimator": "PCA", "options": {"n_components": 4}},
            "classifier": {"name": "sklearn", "estimator": "SVC"},
        }
    )
    projection = spec.reducer.fit(EXAMPLES)
    reduced = slidebox.TrainingSet(projection.apply(ROWS), POSITIVE, EXAMPLES.groups)
    detector = StagedDetector(
        pipeline=spec.pipeline, projection=projection, scorer=spec.classifier.fit(reduced)
    )
    detector.save(tmp_path / "model.slidebox")
    image = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)
    _, scores = slidebox.load(tmp_path / "model.slidebox").scan(image, threshold=-99)
    assert len(scores)
    np.testing.assert_array_equal(scores, detector.scan(image, threshold=-99)[1])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"estimator": "RandomForest"}, "estimator: .*Did you mean 'RandomForestClassifier'"),
        ({"estimator": "os.system"}, "is no classifier"),
        ({"estimator": "PCA"}, "is no classifier"),
        ({"estimator": "SVC", "options": {"gama": 1}}, "options.gama: .*Did you mean 'gamma'"),
        ({"estimator": "SVC", "options": {"C": -1}}, "options: The 'C' parameter"),
        ({"estimator": "VotingClassifier"}, "options: .*'estimators'"),
    ],
)
def test_a_mistake_in_the_spec_is_named_before_any_work(table, message):
    with pytest.raises(SlideboxError, match=message):
        slidebox.structure({"name": "sklearn", **table}, slidebox.Classifier)


def test_a_fit_that_fails_or_could_not_be_loaded_is_an_error():
    with pytest.raises(SlideboxError, match="PCA cannot be fitted"):
        SklearnReducer(estimator="PCA", options={"n_components": 99}).fit(EXAMPLES)
    neighbours = SklearnClassifier(
        estimator="KNeighborsClassifier", options={"algorithm": "kd_tree"}
    )
    with pytest.raises(SlideboxError, match="not allowed"):
        neighbours.fit(EXAMPLES)


@pytest.mark.parametrize(
    ("loader", "module", "name"),
    [
        ("ObjectNode", "this", "anything"),
        ("FunctionNode", "this", "anything"),
        ("ObjectNode", "sklearn.pipeline", "Pipeline"),
        ("ConstructorFromReduceNode", "sklearn.svm._classes", "SVC"),
    ],
)
def test_a_file_that_names_another_type_imports_nothing(loader, module, name):
    arrays = to_arrays(reference("SVC", {}))
    schema = json.loads(arrays[SCHEMA].tobytes())
    node = {"__loader__": loader, "__module__": module, "__class__": name}
    schema["content"]["content"]["kernel"] = node
    arrays[SCHEMA] = np.frombuffer(json.dumps(schema).encode(), np.uint8)
    with pytest.raises(SlideboxError, match="not allowed"):
        SklearnClassifier(estimator="SVC").restore(arrays, WIDTH)
    assert "this" not in sys.modules


def with_root(tree, **fields):
    state = copy.deepcopy(tree.__getstate__())
    for field, value in fields.items():
        state["nodes"][field][0] = value
    tree.__setstate__(state)


def widen_member(forest):
    member = clone(forest.estimators_[1]).fit(np.eye(4, 99), [0, 1, 0, 1])
    with_root(member.tree_, feature=98)
    forest.estimators_[1] = member


def state(**values):
    return lambda model: vars(model).update(values)


DAMAGE = [
    ("DecisionTreeClassifier", lambda m: with_root(m.tree_, left_child=10**6)),
    ("DecisionTreeClassifier", lambda m: with_root(m.tree_, right_child=-5)),
    ("DecisionTreeClassifier", lambda m: with_root(m.tree_, left_child=0)),
    ("DecisionTreeClassifier", lambda m: with_root(m.tree_, feature=WIDTH)),
    ("RandomForestClassifier", widen_member),
    ("BaggingClassifier", lambda m: vars(m.estimators_[0]).pop("n_features_in_")),
    ("GradientBoostingClassifier", lambda m: with_root(m.estimators_[2, 0].tree_, feature=-1)),
    ("GradientBoostingClassifier", lambda m: setattr(m, "estimators_", m.estimators_.T)),
    ("HistGradientBoostingClassifier", lambda m: m._predictors[0][0].nodes["left"].fill(999)),
    ("HistGradientBoostingClassifier", lambda m: m._predictors[1][0].nodes["feature_idx"].fill(99)),
    ("HistGradientBoostingClassifier", state(_in_fit=True)),
    ("SVC", lambda m: m._n_support.fill(10**6)),
    ("SVC", state(_dual_coef_=np.ones((1, 1)))),
    ("SVC", lambda m: setattr(m, "support_vectors_", m.support_vectors_[:, :2].copy())),
    ("SVC", state(kernel="precomputed")),
    ("SVC", state(_impl="one_class")),
    ("KNeighborsClassifier", lambda m: m._y.fill(7)),
    ("KNeighborsClassifier", state(n_neighbors=999)),
]


@pytest.mark.parametrize(("name", "damage"), DAMAGE)
def test_state_that_native_code_would_trust_is_refused(name, damage):
    classifier = SklearnClassifier(estimator=name, options=CLASSIFIERS[name])
    model = classifier.fit(EXAMPLES).model
    damage(model)
    with pytest.raises(SlideboxError, match="not safe to run"):
        classifier.restore(to_arrays(model), WIDTH)


def test_a_sparse_index_out_of_bounds_is_refused():
    reducer = SklearnReducer(estimator="SparseRandomProjection", options={"n_components": 4})
    model = reducer.fit(EXAMPLES).model
    model.components_.indices[0] = WIDTH
    with pytest.raises(SlideboxError, match="indices must be"):
        reducer.restore(to_arrays(model), WIDTH)


def test_the_default_classifier_converges_on_features_of_unlike_scales():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 40)) * np.geomspace(0.3, 30, 40)
    positive = rows[:, :5].sum(axis=1) + rng.normal(size=300) > 0
    examples = slidebox.TrainingSet(rows.astype(np.float32), positive, np.arange(300))
    with pytest.warns(ConvergenceWarning):
        SklearnClassifier(options={"max_iter": 100}).fit(examples)
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        SklearnClassifier().fit(examples)
