"""Training a network. Only this module and `muon` import PyTorch.

Half of each batch shows objects. The other half is background, drawn by how much it fooled the
network when it was last seen. The score has the focal loss (Lin et al. 2017), and the shift and
size have the smooth L1 loss.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from slidebox import Array, Indices
from slidebox.components import log, ordered_map, track
from slidebox_plugins.convnets.batches import Batch, batch
from slidebox_plugins.convnets.component import ConvnetComponent
from slidebox_plugins.convnets.fixed_point import UNIT
from slidebox_plugins.convnets.muon import Muon
from slidebox_plugins.convnets.network import Layer, Network
from slidebox_plugins.convnets.patches import Patches
from slidebox_plugins.convnets.targets import NEAR, NEGATIVE, POSITIVE

REDRAW_EVERY, MINE_AT = 50, 0.25
MUON_RATE, ADAM_RATE, DECAY, EPSILON = 0.04, 0.01, 0.03, 1e-5
EASY = 0.02
"""Background that never fools the network is still drawn, with this weight beside 1 at most."""


class _Model:
    """`Network`, with batch normalisation. Weights are matrices, which Muon needs."""

    def __init__(self, layers: Sequence[Layer], rng: np.random.Generator) -> None:
        self.layers = layers
        # Where the processor lacks it, bfloat16 is many times slower and not twice as fast.
        fast = torch.cpu.get_capabilities().get("avx512_bf16")
        self.precision = torch.bfloat16 if fast else torch.float32
        shapes = [(layer.filters, math.prod(layer[1:4])) for layer in layers]
        self.weights = [torch.tensor(rng.normal(0, s[1] ** -0.5, s)).float() for s in shapes]
        self.weights[-1] *= 0.1
        self.biases = [torch.zeros(layer.filters) for layer in layers]
        self.gains, self.means, self.variances = (
            [torch.full((layer.filters,), start) for layer in layers[:-1]]
            for start in (1.0, 0.0, 1.0)
        )
        for tensor in (*self.weights, *self.biases, *self.gains):
            tensor.requires_grad_()

    def __call__(self, images: Tensor) -> Tensor:
        values = images.to(self.precision, memory_format=torch.channels_last) / UNIT
        for index, layer in enumerate(self.layers[:-1]):
            weights = self.weights[index].to(self.precision).view(layer[:4]).permute(0, 3, 1, 2)
            values = functional.batch_norm(
                functional.conv2d(values, weights, stride=layer.stride),
                *(each[index] for each in (self.means, self.variances, self.gains, self.biases)),
                training=True,
                momentum=0.1,
                eps=EPSILON,
            ).relu_()
        values = values.permute(0, 2, 3, 1).float()
        return functional.linear(values, self.weights[-1], self.biases[-1])

    def network(self) -> Network:
        """With the normalisation folded into the weights."""
        weights, biases = list(self.weights), list(self.biases)
        for index, gain in enumerate(self.gains):
            gain = gain / (self.variances[index] + EPSILON).sqrt()
            weights[index] = weights[index] * gain[:, None]
            biases[index] = biases[index] - gain * self.means[index]
        pairs = zip(weights, self.layers, strict=True)
        shaped = [each.view(layer[:4]).numpy(force=True) for each, layer in pairs]
        return Network(self.layers, shaped, [each.numpy(force=True).copy() for each in biases])


def train(
    settings: ConvnetComponent, patches: Patches, mine: Callable[[Network], None] | None = None
) -> Network:
    """`mine` is called once on the way, to add the network's false alarms to the patches."""
    data, steps = patches.data, settings.steps
    model = _Model(settings.layers(patches.task.field), rng := data.generator("network"))
    hardness, losses = np.ones(len(patches.pixels)), list[float]()
    muon = Muon(model.weights[:-1], DECAY)
    adam = torch.optim.Adam([model.weights[-1], *model.biases, *model.gains], fused=True)

    def crops(numbered: tuple[int, Indices]) -> Batch:
        step, chosen = numbered
        return batch(patches, chosen, settings.occlusion, data.generator("batch", step))

    def learn(step: int, chosen: Indices, made: Batch) -> None:
        images, targets = map(torch.from_numpy, made)
        (loss := _loss(outputs := model(images), targets)).backward()
        pace = min((step + 1) / (0.02 * steps), 1 - step / steps)
        muon.step(MUON_RATE * pace)
        adam.param_groups[0]["lr"] = ADAM_RATE * pace
        adam.step()
        adam.zero_grad()
        fooled = outputs.detach()[..., 0].sigmoid() * (targets[..., 0] == NEGATIVE)
        hardness[chosen] = (hardness[chosen] + fooled.amax((1, 2)).numpy() ** 2) / 2
        losses.append(loss.item())

    starts = range(0, steps, REDRAW_EVERY)
    with _one_thread():
        for start in track(starts, "Learning filters", len(starts)):
            if mine and start == starts[int(MINE_AT * len(starts))]:
                mine(model.network())
            own = range(start, min(start + REDRAW_EVERY, steps))
            drawn = _draw(patches.positive, hardness, (len(own), settings.batch // 2), rng)
            batches = ordered_map(crops, enumerate(drawn, start), data.jobs)
            for step, chosen, made in zip(own, drawn, batches, strict=True):
                learn(step, chosen, made)
            if len(losses) >= max(steps / 10, 100) and not data.quiet:
                log.info("Step %d of %d: loss %.4f", own.stop, steps, np.mean(losses))
                losses.clear()
        return model.network()


def _draw(
    positive: Array, hardness: Array, shape: tuple[int, int], rng: np.random.Generator
) -> Indices:
    """The patches of the next batches, a row for each. Each half has this shape."""
    others = np.flatnonzero(~positive)
    chances = hardness[others] + EASY
    background = rng.choice(others, shape, p=chances / chances.sum())
    return np.hstack([rng.choice(np.flatnonzero(positive), shape), background])


def _loss(outputs: Tensor, targets: Tensor) -> Tensor:
    scores, labels = outputs[..., 0], targets[..., 0]
    positive = labels == POSITIVE
    margins = torch.where(positive, scores, -scores)
    focal = -functional.logsigmoid(margins) * torch.sigmoid(-margins)
    errors = functional.smooth_l1_loss(
        outputs[..., 1:], targets[..., 1:], reduction="none", beta=0.2
    )
    placed = positive + 0.3 * (labels == NEAR)
    total = (focal * (labels >= NEGATIVE)).sum() + 0.25 * (errors.sum(-1) * placed).sum()
    return total / positive.sum().clamp(min=1)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Or the order of sums, and so the weights, would depend on the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
