"""DETR with ResNet-50 (Carion et al. 2020), for inference, straight from the hub's weights."""

import math

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

BACKBONE = "model.backbone.conv_encoder.model"
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
PERSON, WIDTH, HEADS = 1, 256, 8
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


class Detr:
    """Its backbone, which is most of the work, runs in bfloat16 where the processor has it."""

    def __init__(self):
        self.weights = load_file(hf_hub_download("facebook/detr-resnet-50", "model.safetensors"))
        self.folded = {}

    @torch.inference_mode()
    def people(self, image: Image.Image, area: int):
        """100 boxes in the image's pixels, and how likely each is a person's."""
        zoom = math.sqrt(area / (image.width * image.height))
        size = [32 * max(1, round(side * zoom / 32)) for side in image.size]
        pixels = (
            np.float32(image.resize(size, Image.Resampling.BILINEAR)) / 255 - MEAN
        ) / DEVIATION
        queries = self._transformer(self._backbone(torch.tensor(pixels)[None].permute(0, 3, 1, 2)))
        scores = self._linear(queries, "class_labels_classifier").softmax(-1)[:, PERSON]
        for index in range(2):
            queries = self._linear(queries, f"bbox_predictor.layers.{index}").relu()
        centres, sizes = self._linear(queries, "bbox_predictor.layers.2").sigmoid().split(2, -1)
        boxes = torch.hstack([centres - sizes / 2, centres + sizes / 2]).numpy()
        return boxes * np.tile(image.size, 2), scores.numpy()

    def _convolution(self, x, name, norm, stride=1):
        if name not in self.folded:
            gain, bias, mean, variance = (
                self.weights[f"{BACKBONE}.{norm}.{key}"]
                for key in ("weight", "bias", "running_mean", "running_var")
            )
            gain = gain / (variance + 1e-5).sqrt()
            weight = self.weights[f"{BACKBONE}.{name}.weight"] * gain[:, None, None, None]
            weight = weight.to(PRECISION).contiguous(memory_format=torch.channels_last)
            self.folded[name] = weight, (bias - mean * gain).to(PRECISION)
        weight, bias = self.folded[name]
        return functional.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)

    def _backbone(self, x):
        x = self._convolution(x.to(PRECISION), "conv1", "bn1", 2).relu_()
        x = functional.max_pool2d(x, 3, 2, 1)
        for layer, blocks in enumerate((3, 4, 6, 3), 1):
            for block in range(blocks):
                at, stride = f"layer{layer}.{block}", 2 if layer > 1 and not block else 1
                y = self._convolution(x, f"{at}.conv1", f"{at}.bn1").relu_()
                y = self._convolution(y, f"{at}.conv2", f"{at}.bn2", stride).relu_()
                if not block:
                    x = self._convolution(x, f"{at}.downsample.0", f"{at}.downsample.1", stride)
                x = self._convolution(y, f"{at}.conv3", f"{at}.bn3").add_(x).relu_()
        return self._linear(x[0].permute(1, 2, 0).float(), "model.input_projection")

    def _transformer(self, grid):
        places, memory = _positions(*grid.shape[:2]), grid.flatten(0, 1)
        for index in range(6):
            at, placed = f"model.encoder.layers.{index}", memory + places
            memory = self._attend(f"{at}.self_attn", memory, placed, placed, memory)
            memory = self._feed_forward(at, memory)
        slots = self.weights["model.query_position_embeddings.weight"]
        x = torch.zeros_like(slots)
        for index in range(6):
            at = f"model.decoder.layers.{index}"
            x = self._attend(f"{at}.self_attn", x, x + slots, x + slots, x)
            x = self._attend(f"{at}.encoder_attn", x, x + slots, memory + places, memory)
            x = self._feed_forward(at, x)
        return self._norm(x, "model.decoder.layernorm")

    def _attend(self, name, x, *inputs):
        heads = (
            self._linear(each, f"{name}.{role}_proj").unflatten(1, (HEADS, -1)).transpose(0, 1)
            for role, each in zip("qkv", inputs, strict=True)
        )
        mixed = functional.scaled_dot_product_attention(*heads).transpose(0, 1).flatten(1)
        return self._norm(x + self._linear(mixed, f"{name}.out_proj"), f"{name}_layer_norm")

    def _feed_forward(self, name, x):
        change = self._linear(self._linear(x, f"{name}.fc1").relu_(), f"{name}.fc2")
        return self._norm(x + change, f"{name}.final_layer_norm")

    def _linear(self, x, name):
        weight = self.weights[f"{name}.weight"].flatten(1)
        return functional.linear(x, weight, self.weights[f"{name}.bias"])

    def _norm(self, x, name):
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(x, (WIDTH,), gain, bias)


def _positions(rows, columns):
    """Sines and cosines of each cell's row, and then of its column."""
    periods = 10_000 ** (torch.arange(WIDTH // 4) / (WIDTH // 4))

    def waves(count):
        angles = (torch.arange(1, count + 1) * 2 * math.pi / count)[:, None] / periods
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)

    pair = torch.broadcast_tensors(waves(rows)[:, None], waves(columns)[None])
    return torch.cat(pair, -1).flatten(0, 1)
