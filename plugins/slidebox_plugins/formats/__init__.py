"""Data formats."""

from slidebox import Component, hookimpl
from slidebox_plugins.formats.box_lines import BoxLines
from slidebox_plugins.formats.composed_faces import ComposedFaces
from slidebox_plugins.formats.crops import Crops
from slidebox_plugins.formats.generated_room import GeneratedRoom
from slidebox_plugins.formats.negatives import Negatives
from slidebox_plugins.formats.pascal_text import PascalText
from slidebox_plugins.formats.scene_table import SceneTable
from slidebox_plugins.formats.voc_xml import VocXml
from slidebox_plugins.formats.wildtrack import Wildtrack


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [
        BoxLines,
        ComposedFaces,
        Crops,
        GeneratedRoom,
        Negatives,
        PascalText,
        SceneTable,
        VocXml,
        Wildtrack,
    ]
