"""
Descriptor: a network's feature maps
====================================

`network` takes its features from a neural network: a pretrained MobileNetV3 by default, or any
ONNX file. To download nothing, this example writes a network of one layer, with four Gabor
filters.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from plots import show_features
from skimage import data
from skimage.filters import gabor_kernel

import slidebox

TEXT = """<ir_version: 9, opset_import: ["": 18]>
gabor (float[N, 3, H, W] image) => (float[N, 4, h, w] maps) {
    stripes = Conv<kernel_shape = [7, 7], strides = [2, 2], pads = [3, 3, 3, 3]>(image, filters)
    maps = Relu(stripes)
}"""
angles = np.arange(4) * np.pi / 4
kernels = [gabor_kernel(0.15, angle, sigma_x=2, sigma_y=2).imag for angle in angles]
middles = [kernel[len(kernel) // 2 - 3 :, len(kernel) // 2 - 3 :][:7, :7] for kernel in kernels]
filters = np.array(middles, np.float32)[:, None].repeat(3, axis=1)
model = onnx.parser.parse_model(TEXT)
model.graph.initializer.append(onnx.numpy_helper.from_array(filters, "filters"))

with TemporaryDirectory() as folder:
    onnx.save(model, file := Path(folder, "gabor.onnx"))
    image = data.astronaut()[32:224, 128:320]
    descriptor = slidebox.structure({"name": "network", "file": str(file)}, slidebox.Descriptor)
    show_features(image, descriptor, slidebox.features(image, descriptor))
