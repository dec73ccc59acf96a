"""The named backbones, and where their weights come from."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from attrs import frozen

from slidebox import SlideboxError
from slidebox.components import log, read_bytes
from slidebox_plugins.networks.mobilenet import MobileNet

if TYPE_CHECKING:
    from onnx import ModelProto

FOLDER_SETTING = "SLIDEBOX_WEIGHTS"
FILE = "model.safetensors"
TIMEOUT = 5.0

type BackboneName = Literal["mobilenetv3-small", "mobilenetv3-large"]


class NoWeightsError(SlideboxError):
    """The hub does not give a backbone's weights, and no folder was named."""


@frozen
class Backbone:
    """An architecture, and its weights on the Hugging Face hub."""

    architecture: MobileNet
    stride_8: str
    """Its last tensor of that stride."""
    repository: str
    revision: str
    sha256: str


BACKBONES: dict[str, Backbone] = {
    "mobilenetv3-small": Backbone(
        MobileNet(strides=(2, 2, 2, 1, 2), relu_stages=2),
        "blocks.1.1",
        "timm/mobilenetv3_small_100.lamb_in1k",
        "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
        "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697",
    ),
    "mobilenetv3-large": Backbone(
        MobileNet(strides=(1, 2, 2, 2, 1, 2), relu_stages=3),
        "blocks.2.2",
        "timm/mobilenetv3_large_100.ra_in1k",
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
    ),
}


def backbone_model(name: str, folder: str | None = None) -> ModelProto:
    """The whole backbone as ONNX. It is shared, so do not change it."""
    return _built(name, weights_file(name, folder))


def weights_file(name: str, folder: str | None = None) -> Path:
    """In `folder` or in that of `SLIDEBOX_WEIGHTS`; else in the hub's cache, downloaded once."""
    backbone = BACKBONES[name]
    if not (folder := folder or os.environ.get(FOLDER_SETTING)):
        return _from_hub(backbone)
    own = Path(folder, backbone.repository.partition("/")[2], FILE)
    for path in own, Path(folder, FILE):
        if path.is_file():
            return path
    raise SlideboxError(f"There is no {own}. It is the file of that name in {backbone.repository}.")


@cache
def _built(name: str, path: Path) -> ModelProto:
    from safetensors.numpy import load

    backbone, content = BACKBONES[name], read_bytes(path)
    if hashlib.sha256(content).hexdigest() != backbone.sha256:
        raise SlideboxError(
            f"{path} is damaged, or is not the file of {backbone.repository}. Delete or replace it."
        )
    return backbone.architecture.model(load(content))


def _from_hub(backbone: Backbone) -> Path:
    import huggingface_hub as hub

    repository, revision = backbone.repository, backbone.revision
    if isinstance(cached := hub.try_to_load_from_cache(repository, FILE, revision=revision), str):
        return Path(cached)
    try:
        # Asked first, since a download tries again for half a minute where there is no network.
        url = hub.hf_hub_url(repository, FILE, revision=revision)
        hub.get_hf_file_metadata(url, token=False, timeout=TIMEOUT)
        log.info("Downloading %s. Later runs reuse it.", repository)
        return Path(hub.hf_hub_download(repository, FILE, revision=revision, token=False))
    except Exception as error:  # the hub's HTTP library, and so its errors, vary by version
        raise NoWeightsError(
            f"Cannot download {repository} ({type(error).__name__}); "
            f"{FOLDER_SETTING} can name a folder that holds it."
        ) from None
