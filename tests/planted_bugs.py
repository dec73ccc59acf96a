"""Plugins as a researcher would write them, and the same with one common mistake each."""

import json

import numpy as np
from attrs import evolve, frozen
from scipy.special import expit

import slidebox
from slidebox import AffineMap, Grid, LinearScorer, Picture, Windows, best_first, iou
from slidebox.components import stored_array
from slidebox_plugins.scanners.pyramid import Pyramid

BUGS = {}
"""By its description: a faulty component, and the law that catches it."""


def variant(base, **methods):
    return frozen(type("Faulty", (base,), methods))


def plant(base, bug, law, **methods):
    BUGS[f"{base.kind} {bug}"] = variant(base, **methods), law


@frozen
class Greedy(slidebox.Suppressor):
    name = "greedy-by-hand"
    order, overlap = staticmethod(best_first), staticmethod(iou)

    def rivals(self, kept):
        return kept

    def chosen(self, boxes, scores):
        kept = []
        for index in self.order(boxes, scores):
            if not (self.overlap(boxes[[index]], boxes[self.rivals(kept)]) > 0.3).any():
                kept.append(index)
        return kept

    def suppress(self, boxes, scores):
        kept = self.chosen(boxes, scores)
        return boxes[kept], scores[kept]


@frozen
class SoftNms(slidebox.Suppressor):
    name = "soft-nms-by-hand"

    def lowered(self, scores, decay):
        return scores + np.log(decay)

    def suppress(self, boxes, scores):
        scores, waiting = scores.copy(), np.arange(len(boxes))
        while len(waiting):
            best, *waiting = np.array(waiting)[best_first(boxes[waiting], scores[waiting])]
            decay = np.exp(-(iou(boxes[[best]], boxes[waiting])[0] ** 2) / 0.5)
            scores[waiting] = self.lowered(scores[waiting], decay)
        return boxes, scores


def unclipped_iou(_, first, second):
    (low, high), (other_low, other_high) = np.hsplit(first, 2), np.hsplit(second, 2)
    shared = (np.minimum(high, other_high) - np.maximum(low, other_low)).prod(axis=1)
    return shared / ((high - low).prod() + (other_high - other_low).prod(axis=1) - shared + 1e-9)


plant(Greedy, "keeps the worst box", "best-wins", order=lambda _, b, s: best_first(b, -s))
plant(Greedy, "removes nothing", "one-for-each-object", rivals=lambda *_: [])
plant(Greedy, "sorts by position", "best-wins", order=lambda _, b, s: np.lexsort([-s, *b.T]))
plant(Greedy, "looks at the last box kept", "one-for-each-object", rivals=lambda _, k: k[-1:])
plant(Greedy, "lets an intersection be negative", "one-for-each-object", overlap=unclipped_iou)
plant(
    Greedy,
    "pairs boxes with others' scores",
    "order",
    suppress=lambda self, b, s: (b[sorted(self.chosen(b, s))], s[self.chosen(b, s)]),
)
plant(SoftNms, "decays negative scores upwards", "best-wins", lowered=lambda _, s, decay: s * decay)


@frozen
class CellMeans(slidebox.Descriptor):
    name = "cell-means"
    step, uses_colour = 4, False

    def length(self, window):
        return window.size[0] * window.size[1] // 16

    def cells(self, image):
        return image.reshape(1, len(image[0]) // 4, 4, -1, 4).mean(axis=(2, 4)) / 255

    def span(self, window):
        return window.size[0] // 4, window.size[1] // 4

    def describe(self, image, lattice):
        return Grid(self.cells(image), 4, self.span(lattice.window), lattice)


class Transposed(Grid):
    def addressed(self):
        table = super().addressed()
        return table._replace(offsets=np.sort(table.offsets)[::-1].copy())


plant(CellMeans, "is constant", "sees-the-object", cells=lambda _, x: np.ones(x[:, ::4, ::4].shape))
plant(CellMeans, "divides as integers", "sees-the-object", cells=lambda _, x: x[:, ::4, ::4] // 255)
plant(
    CellMeans,
    "counts its span in the wrong unit",
    "sees-the-object",
    span=lambda _, window: (window.size[0] // 16, window.size[1] // 16),
    length=lambda _, window: (window.size[0] // 16) * (window.size[1] // 16),
)
plant(
    CellMeans,
    "normalises by the whole image",
    "shift",
    cells=lambda self, x: CellMeans.cells(self, x) / (x.mean() + 1),
)
plant(CellMeans, "draws square windows only", "drawing", draw=lambda _, v, w: v.reshape(8, 8))
plant(
    CellMeans,
    "addresses its features in another order",
    "fast-path",
    describe=lambda self, x, at: Transposed(self.cells(x), 4, self.span(at.window), at),
)


@frozen
class Pca(slidebox.Reducer):
    name = "pca-by-hand"
    kept = slice(-5, None)

    def scales(self, rows):
        return np.ones(rows.shape[1])

    def fit(self, examples):
        scales = self.scales(examples.rows)
        axes = np.linalg.eigh(np.cov(examples.rows.T))[1][:, self.kept] / scales[:, None]
        return AffineMap(axes.astype(np.float32), np.zeros(5, np.float32))

    def restore(self, arrays, width):
        return AffineMap.restore(arrays, width)


plant(Pca, "keeps the least variance", "keeps-the-signal", kept=slice(5))
plant(Pca, "divides by a deviation of zero", "awkward-rows", scales=lambda _, r: r.std(axis=0))


@frozen
class Lda(slidebox.Classifier):
    name = "lda-by-hand"
    shrinkage = 0.1

    def scorer(self, weights, bias):
        return LinearScorer(weights, bias)

    def fit(self, examples):
        rows, positive = examples.rows, examples.positive
        means = rows[positive].mean(axis=0), rows[~positive].mean(axis=0)
        scatter = np.cov(rows.T) + self.shrinkage * np.eye(rows.shape[1])
        weights = np.linalg.solve(scatter, means[0] - means[1]).astype(np.float32)
        return self.scorer(weights, -float(sum(means) @ weights) / 2)

    def restore(self, arrays, width):
        plain = LinearScorer.restore(arrays, width)
        return self.scorer(plain.weights, plain.bias)


def scoring(change):
    def score(self, features):
        return change(LinearScorer.score(self, features)).astype(np.float32)

    kind = variant(LinearScorer, score=score, fold=lambda *_: None, to_onnx=slidebox.Scorer.to_onnx)
    return lambda _, *fitted: kind(*fitted)


@frozen(eq=False)
class Neighbours(slidebox.Scorer):
    rows: np.ndarray
    signs: np.ndarray

    def distances(self, rows):
        return ((rows[:, None] - self.rows) ** 2).sum(axis=2)

    def score(self, features):
        distances = self.distances(features.matrix())
        far, near = (distances[:, self.signs == sign].min(axis=1) for sign in (-1, 1))
        return far - near

    def arrays(self):
        return {"rows": self.rows, "signs": self.signs}


@frozen
class Nearest(slidebox.Classifier):
    name = "nearest"
    scorer, kept = Neighbours, staticmethod(np.copy)

    def fit(self, examples):
        return self.scorer(self.kept(examples.rows), np.where(examples.positive, 1, -1))

    def restore(self, arrays, width):
        rows = stored_array(arrays, "rows", (None, width))
        return self.scorer(rows, stored_array(arrays, "signs", (len(rows),), np.int64))


def hellinger(self, rows):
    return ((np.sqrt(rows[:, None]) - np.sqrt(self.rows)) ** 2).sum(axis=2)


plant(Lda, "inverts a singular covariance", "awkward-rows", shrinkage=0)
plant(Lda, "predicts labels, not scores", "graded-scores", scorer=scoring(np.sign))
plant(Lda, "gives probabilities with a boundary of 0", "boundary", scorer=scoring(expit))
plant(Nearest, "keeps the rows without a copy", "input-untouched", kept=staticmethod(np.asarray))
plant(
    Nearest,
    "takes roots of negative features",
    "awkward-rows",
    scorer=type("Hellinger", (Neighbours,), {"distances": hellinger}),
)


@frozen
class Wrapper(slidebox.Scene):
    scene: slidebox.Scene

    def regions(self, *limits):
        return self.scene.regions(*limits)

    def rows(self, boxes, mirror=False):
        return self.scene.rows(boxes, mirror)

    def random_boxes(self, count, rng):
        return self.scene.random_boxes(count, rng)


@frozen
class Scales(slidebox.Scanner):
    name = "scales"
    scene = Wrapper

    def pixels(self, image):
        return image

    def open(self, image, window, descriptor):
        return self.scene(Pyramid(scale_step=1.2).open(self.pixels(image), window, descriptor))


def scene_with(**methods):
    return type("Scene", (Wrapper,), methods)


def last_level_only(self, *limits):
    return [lambda: region() for region in self.scene.regions(*limits)]  # noqa: B023  (the bug)


def square_of(_, image):
    pixels = slidebox.images.read_image(image)
    return pixels[:, : len(pixels)]


def with_sizes(self, *limits):
    def changed(windows):
        return Windows(windows.features, lambda i: windows.boxes(i) @ (np.eye(4) - np.eye(4, k=2)))

    return [lambda each=each: changed(each()) for each in self.scene.regions(*limits)]


plant(Scales, "ignores mirror", "mirror", scene=scene_with(rows=lambda s, b, *_: s.scene.rows(b)))
plant(Scales, "takes the height for the width", "planted-object", pixels=square_of)
plant(Scales, "takes arrays but no paths", "files", pixels=lambda _, image: image.astype(np.uint8))
plant(Scales, "binds its level late", "planted-object", scene=scene_with(regions=last_level_only))
plant(Scales, "gives x y w h", "planted-object", scene=scene_with(regions=with_sizes))
plant(
    Scales,
    "seeds its own random boxes",
    "random-boxes",
    scene=scene_with(
        random_boxes=lambda s, n, _: s.scene.random_boxes(n, np.random.default_rng(0))
    ),
)
plant(
    Scales,
    "stacks the rows of no boxes",
    "any-boxes",
    scene=scene_with(rows=lambda s, b, *m: np.vstack([s.scene.rows(x[None], *m) for x in b])),
)


@frozen
class Redness(slidebox.Stage):
    name = "redness"

    def picture(self, scanned):
        return scanned.picture

    def evidence(self, redness):
        return redness / 100

    def apply(self, found, scanned):
        places = np.hstack([found.boxes[:, :2], (found.boxes[:, 2:] - found.boxes[:, :2]) / 8])
        means = self.picture(scanned).samples(places, (8, 8)).mean(axis=(2, 3))
        return evolve(found, scores=self.evidence(means[:, 0] - means[:, -1]))


plant(Redness, "ranks backwards", "keeps-the-object", evidence=lambda _, red: -red / 1000)
plant(Redness, "scores under the floor", "keeps-the-object", evidence=lambda _, red: red / 100 - 9)
plant(Redness, "squeezes a lone box", "sound-detections", evidence=lambda _, r: r.squeeze() / 100)
plant(Redness, "takes arrays but no paths", "files", picture=lambda _, s: Picture(s.image[:]))


@frozen
class Shapes(slidebox.DataFormat):
    name = "shapes"

    @classmethod
    def recognises(cls, path):
        try:
            return path.suffix == ".json" and cls.is_ours(json.loads(path.read_bytes()))
        except ValueError:
            return False

    @staticmethod
    def is_ours(content):
        return isinstance(content, dict) and "my_shapes" in content

    def read(self, path, split, problems):
        return []


plant(Shapes, "claims any JSON", "foreign-files", is_ours=staticmethod(lambda _: True))
plant(
    Shapes, "expects a table", "foreign-files", is_ours=staticmethod(lambda c: c.get("my_shapes"))
)

SOUND = Greedy, SoftNms, CellMeans, Pca, Lda, Nearest, Scales, Redness, Shapes
