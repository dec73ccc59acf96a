"""Descriptors: from pixels to features."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "channels": ".channels:Channels",
    "chog": ".chog:Chog",
    "concat": ".concat:Concat",
    "convnet": ".convnet:Convnet",
    "fhog": ".fhog:Fhog",
    "haar": ".haar:Haar",
    "hog": ".hog:Hog",
    "lbp": ".lbp:Lbp",
    "network": ".network:Network",
    "pixels": ".pixels:Pixels",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("descriptor", __name__, CLASSES)
