"""Cascades in OpenCV's XML: its own, and small random ones."""

from pathlib import Path

import cv2
import numpy as np
import skimage.data

SHIPPED = sorted(Path(cv2.data.haarcascades).glob("*.xml"))
FACES = Path(cv2.data.haarcascades, "haarcascade_frontalface_default.xml")


def lbp_faces(folder):
    """scikit-image's copy of OpenCV's LBP cascade, without a typo that OpenCV stops at."""
    text = Path(skimage.data.lbp_frontal_face_cascade_filename()).read_text()
    (path := folder / "lbp.xml").write_text(text.replace("featuhre", "feature"))
    return path


def random_cascade(kind, seed=0, size=(15, 12)):
    """Three stages of stumps and of trees with three nodes, which pass a few windows in 100."""
    rng, features, stages = np.random.default_rng(seed), [], []

    def node(left, right):
        x, y = rng.integers(0, 4, 2)
        if kind == "LBP":
            features.append(f"<rect>{x} {y} {rng.integers(1, 4)} {rng.integers(1, 3)}</rect>")
            test = " ".join(map(str, rng.integers(-(2**31), 2**31, 8)))
        else:
            tilted, test = rng.integers(2), rng.normal(0, 0.01)
            parts = [f"{x + 4} {y} 4 4 -1.", f"{x + 4} {y} 2 2 2.", f"{x + 4} {y + 1} 2 2 2."]
            parts = [parts[0], f"{x + 4} {y} 2 4 2."] if rng.integers(2) else parts
            features.append(f"<rects>{items(parts)}</rects><tilted>{tilted}</tilted>")
        return f"{left} {right} {len(features) - 1} {test}"

    for _ in range(3):
        trees = [
            f"<internalNodes>{' '.join(node(*pair) for pair in links)}</internalNodes>"
            f"<leafValues>{' '.join(map(str, rng.permutation(values)))}</leafValues>"
            for links, values in [
                ([(1, 2), (0, -1), (-2, -3)], [-1.0, -0.3, 0.4, 0.9]),
                ([(0, 1), (-1, -2)], [-0.7, 0.1, 0.6]),
                ([(0, -1)], [-0.5, 0.5]),
            ]
        ]
        stages.append(
            f"<stageThreshold>0.25</stageThreshold><weakClassifiers>{items(trees)}</weakClassifiers>"
        )
    return (
        '<?xml version="1.0"?>\n<opencv_storage><cascade type_id="opencv-cascade-classifier">'
        f"<stageType>BOOST</stageType><featureType>{kind}</featureType>"
        f"<height>{size[1]}</height><width>{size[0]}</width>"
        f"<featureParams><maxCatCount>{256 * (kind == 'LBP')}</maxCatCount></featureParams>"
        f"<stages>{items(stages)}</stages><features>{items(features)}</features>"
        "</cascade></opencv_storage>\n"
    )


def items(texts):
    return "".join(f"<_>{text}</_>\n" for text in texts)
