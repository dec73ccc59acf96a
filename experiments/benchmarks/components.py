"""Single components against scikit-image and scikit-learn, on one thread."""

from functools import partial
from pathlib import Path

import numpy as np
from attrs import evolve
from skimage.feature import hog, local_binary_pattern
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import header, photo, race, row

import slidebox
from slidebox import Descriptor, Lattice, Rows, Suppressor, Window
from slidebox_plugins.classifiers.rbf_svm import Gaussians, KernelExpansion

RGB = photo(640, 480)
GREY = RGB[..., 1].copy()


def our_features(name, image):
    """Every value of the image, copied out into one vector as scikit-image's are."""
    window = Window((640, 480))
    descriptor = slidebox.structure(name, Descriptor, Window((64, 128)))
    lattice, margin = Lattice(window, descriptor.step, 1, 1), descriptor.margin
    planes = slidebox.Picture(image).sample((-margin, -margin), (1, 1), lattice.extent(margin))
    return descriptor.describe(planes, lattice).matrix()


def their_lbp(image):
    codes = local_binary_pattern(image, 8, 1, "nri_uniform").astype(np.int64)
    cells = np.arange(480)[:, None] // 16 * 40 + np.arange(640) // 16
    return np.sqrt(np.bincount((cells * 59 + codes).ravel()) / 256)


def descriptors():
    their_hog = partial(hog, cells_per_block=(2, 2), transform_sqrt=True)
    for task, ours, theirs in [
        (
            "`hog`, colour",
            partial(our_features, "hog", RGB),
            partial(their_hog, RGB, channel_axis=2),
        ),
        ("`hog`, grey", partial(our_features, "hog", GREY), partial(their_hog, GREY)),
        ("`lbp`", partial(our_features, "lbp", GREY), partial(their_lbp, GREY)),
    ]:
        row(f"{task}: 640x480, against scikit-image", *race(ours, theirs))


def trained(**overrides):
    spec = slidebox.load_spec(
        {
            "window": {"size": [64, 128], "object": [64, 64]},
            "data": {"train": [{"format": "composed-faces", "split": "train"}]},
            "training": {"random_negatives": 1500, "rounds": 0},
        },
        overrides,
    )
    return slidebox.fit(spec, slidebox.read_sources(spec.data.train, Path()), jobs=1)


def classifiers(examples):
    svc = SVC(C=4).fit(examples.rows, examples.positive)
    gaussians = Gaussians(svc.support_vectors_.astype(np.float32), svc._gamma)
    ours = KernelExpansion(gaussians, svc.dual_coef_[0], svc.intercept_[0])
    rows = examples.rows
    difference = np.abs(ours.score(Rows(rows)) - svc.decision_function(rows)).max()
    times = race(lambda: ours.score(Rows(rows)), lambda: svc.decision_function(rows))
    row(f"`rbf-svm` scores of {len(rows)} windows, within {difference:.0e} of `SVC`'s", *times)

    rbf = slidebox.structure("rbf-svm", slidebox.Classifier)
    times = race(lambda: rbf.fit(examples), lambda: SVC(C=4).fit(rows, examples.positive))
    row("`rbf-svm` fit, against `SVC`", *times)
    pls = slidebox.structure({"name": "pls", "components": 12}, slidebox.Reducer)
    times = race(lambda: pls.fit(examples), lambda: PLSRegression(12).fit(rows, examples.positive))
    row("`pls` fit, 12 variables, against `PLSRegression`", *times)


def boosters(examples):
    ours = slidebox.structure(
        {"name": "boosted-trees", "trees": 128, "depth": 3}, slidebox.Classifier
    )
    theirs = HistGradientBoostingClassifier(
        max_iter=128, max_depth=3, max_features=1 / 16, early_stopping=False
    )
    times = race(
        lambda: ours.fit(examples), lambda: theirs.fit(examples.rows, examples.positive), least=1
    )
    row("`boosted-trees` fit, 128 trees, against `HistGradientBoostingClassifier`", *times)


def reducers(plain):
    for name in ("pls", "pca"):
        reduced = evolve(trained(reducer=name).detector, threshold=plain.threshold)
        scans = [partial(detector.scan, RGB, np.inf, threads=1) for detector in (reduced, plain)]
        row(f"Scan of 640x480 with `{name}`, against ours without a reducer", *race(*scans))


def suppressors():
    rng = np.random.default_rng(0)
    for spread in (640, 4000, 100_000):
        sizes = np.exp(rng.uniform(np.log(20), np.log(200), (100_000, 1)))
        boxes = slidebox.boxes_around(rng.uniform(0, spread, (100_000, 2)), sizes)
        scores = rng.normal(size=100_000)
        for name in ("greedy", "distance", "mean-shift"):
            suppress = partial(slidebox.structure(name, Suppressor).suppress, boxes, scores)
            row(f"`{name}`: 100,000 boxes in a square of {spread:,} px", *race(suppress, seconds=1))


def main():
    header()
    with threadpool_limits(1):
        descriptors()
        plain = trained()
        classifiers(plain.examples)
        boosters(plain.examples)
        reducers(plain.detector)
        suppressors()


if __name__ == "__main__":
    main()
