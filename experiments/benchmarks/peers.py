"""YuNet and FastestDet, each from an RGB array to boxes and scores."""

import os

import cv2
import numpy as np
from timing import data_folder

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

cv2.setNumThreads(1)


def session(name, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Or its idle threads would spin, and slow the side that is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(data_folder() / "peers" / name, options)


def as_bgr(image, size):
    small = cv2.resize(image, size)
    return cv2.cvtColor(small, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR)


def suppressed(centres, sizes, scores, overlap):
    kept = cv2.dnn.NMSBoxes(np.hstack([centres - sizes / 2, sizes]), scores, 0, overlap)
    kept = np.array(kept, int)
    return np.hstack([centres - sizes / 2, centres + sizes / 2])[kept], scores[kept]


class YuNet:
    """At half size, through `cv2.FaceDetectorYN`."""

    def __init__(self, threshold=0.6):
        file = str(data_folder() / "peers/yunet_n_640_640.onnx")
        self.network = cv2.FaceDetectorYN.create(file, "", (320, 240), threshold)
        self.threshold = threshold

    def __call__(self, image):
        size = image.shape[1] // 2, image.shape[0] // 2
        if tuple(self.network.getInputSize()) != size:
            self.network.setInputSize(size)
        rows = self.network.detect(as_bgr(image, size))[1]
        rows = np.empty((0, 15)) if rows is None else rows
        return 2 * np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]]), rows[:, -1]


class YuNetInOnnxRuntime:
    """At half size."""

    def __init__(self, threshold=0.6, threads=1):
        self.session, self.threshold = session("yunet_n_dynamic.onnx", threads), threshold
        self.names = [f"{kind}_{s}" for s in (8, 16, 32) for kind in ("cls", "obj", "bbox")]

    def __call__(self, image):
        width, height = image.shape[1] // 2, image.shape[0] // 2
        blob = np.zeros((1, 3, height + -height % 32, width + -width % 32), np.float32)
        blob[0, :, :height, :width] = as_bgr(image, (width, height)).transpose(2, 0, 1)
        outputs, parts = iter(self.session.run(self.names, {"input": blob})), []
        for stride, kind, objectness, box in zip((8, 16, 32), *[outputs] * 3, strict=True):
            scores = np.sqrt(kind * objectness).ravel()
            hits = np.flatnonzero(scores > self.threshold)
            cells = np.column_stack(np.divmod(hits, blob.shape[3] // stride)[::-1])
            centres, sizes = cells + box[0, hits, :2], np.exp(box[0, hits, 2:])
            parts.append((2 * stride * centres, 2 * stride * sizes, scores[hits]))
        return suppressed(*map(np.concatenate, zip(*parts, strict=True)), 0.3)


class FastestDet:
    """Its people alone, in ONNX Runtime."""

    def __init__(self, threshold=0.65, threads=1):
        self.session, self.threshold = session("FastestDet.onnx", threads), threshold
        self.input = self.session.get_inputs()[0].name

    def __call__(self, image):
        blob = as_bgr(image, (352, 352)).transpose(2, 0, 1)[None].astype(np.float32, order="C")
        blob *= 1 / 255
        grid = self.session.run(None, {self.input: blob})[0][0]
        scores = grid[0] ** 0.6 * grid[5] ** 0.4
        rows, columns = np.nonzero(scores > self.threshold)
        values, extent = grid[1:5, rows, columns].T, np.array(image.shape[1::-1])
        centres = (np.column_stack([columns, rows]) + np.tanh(values[:, :2])) / 22 * extent
        return suppressed(
            centres, extent / (1 + np.exp(-values[:, 2:])), scores[rows, columns], 0.45
        )
