"""Descriptors: from pixels to features."""

from slidebox import Component, hookimpl
from slidebox_plugins.descriptors.channels import Channels
from slidebox_plugins.descriptors.chog import Chog
from slidebox_plugins.descriptors.concat import Concat
from slidebox_plugins.descriptors.convnet import Convnet
from slidebox_plugins.descriptors.fhog import Fhog
from slidebox_plugins.descriptors.haar import Haar
from slidebox_plugins.descriptors.hog import Hog
from slidebox_plugins.descriptors.lbp import Lbp
from slidebox_plugins.descriptors.network import Network
from slidebox_plugins.descriptors.pixels import Pixels


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [Hog, Chog, Fhog, Haar, Lbp, Channels, Concat, Convnet, Network, Pixels]
