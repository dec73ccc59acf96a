"""What the descriptor and the stage share: the network's shape, and the length of its training."""

import math
from importlib.util import find_spec
from itertools import chain, repeat

from attrs import frozen

from slidebox import SlideboxError, parameter
from slidebox.components import Learner, ParameterError, learned
from slidebox_plugins.convnets.fixed_point import MOST_TAPS
from slidebox_plugins.convnets.network import OUTPUTS, Layer, Network

MOST_LAYERS, MOST_WEIGHTS = 16, 2**24


@frozen(kw_only=True)
class ConvnetComponent(Learner):
    """Convolutions of 3x3 (the first is 4x4), one as large as the window, and a linear read-out."""

    filters: tuple[int, ...] = parameter(
        (16, 16, 16, 16),
        "How many each convolution has. Multiples of 16 waste nothing.",
        at_least=1,
        at_most=256,
    )
    strides: tuple[int, ...] = parameter(
        (2, 2), "Of the first convolutions; the others have 1.", at_least=1, at_most=2
    )
    units: int = parameter(16, "Filters that span the whole window.", at_least=1, at_most=1024)
    colour: bool = parameter(False, "Whether it sees colour as well as brightness.")
    steps: int = parameter(3000, "Batches to train on.", at_least=1, at_most=10**7)
    batch: int = parameter(128, "Crops in each.", at_least=8, at_most=8192)
    examples: int = parameter(
        50_000,
        "The most patches of objects, and of background, that are kept in memory.",
        at_least=10,
        at_most=10**7,
    )
    occlusion: float = parameter(
        0.2, "The share of the training crops that are partly covered.", at_least=0, at_most=1
    )

    network: Network | None = learned()

    def fitted_network(self) -> Network:
        if not self.network:
            raise SlideboxError(f"{self.name} has no filters until it is trained, by a spec.")
        return self.network

    def layers(self, field: tuple[int, int]) -> list[Layer]:
        """For a network that sees this width and height."""
        if not 1 <= len(self.filters) <= MOST_LAYERS:
            raise ParameterError("filters", f"must list 1 to {MOST_LAYERS} convolutions.")
        if len(self.strides) > len(self.filters):
            raise ParameterError("strides", "lists more convolutions than filters does.")
        width, height = field
        for layer in self.stack(1, 1)[:-2]:
            width, height = ((side - layer.width) // layer.stride + 1 for side in (width, height))
        if min(width, height) < 1:
            raise ParameterError("filters", f"has too many layers for {field[0]}x{field[1]} px.")
        layers = self.stack(height, width)
        if sum(math.prod(layer[:4]) for layer in layers) > MOST_WEIGHTS:
            raise ParameterError("units", f"makes more than {MOST_WEIGHTS:,} weights.")
        if math.prod(layers[-2][1:4]) > MOST_TAPS:
            raise ParameterError(
                "strides", f"leave more than {MOST_TAPS:,} values in a window. Add one of 2."
            )
        return layers

    def stack(self, rows: int, columns: int) -> list[Layer]:
        """For a window that spans so many cells of the last convolution."""
        channels, layers = 3 if self.colour else 1, list[Layer]()
        for filters, stride in zip(self.filters, chain(self.strides, repeat(1)), strict=False):
            side = 3 if layers else 4  # so that even windows are covered to their edges
            layers.append(Layer(filters, side, side, channels, stride))
            channels = filters
        spanning = Layer(self.units, max(rows, 1), max(columns, 1), channels, 1)
        return [*layers, spanning, Layer(OUTPUTS, 1, 1, self.units, 1)]

    def require_pytorch(self) -> None:
        if not find_spec("torch"):
            raise SlideboxError(
                f"Cannot train {self.name}: install slidebox with its extra `torch`."
            )
