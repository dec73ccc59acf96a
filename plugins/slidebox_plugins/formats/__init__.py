"""Data formats."""

from slidebox import Component, hookimpl
from slidebox.data import OneShape
from slidebox_plugins.formats.box_lines import BoxLines
from slidebox_plugins.formats.class_lines import ClassLines
from slidebox_plugins.formats.coco_json import CocoJson
from slidebox_plugins.formats.composed_faces import ComposedFaces
from slidebox_plugins.formats.crop_folders import CropFolders
from slidebox_plugins.formats.crops import Crops
from slidebox_plugins.formats.csv_table import CsvTable
from slidebox_plugins.formats.cvat_xml import CvatXml
from slidebox_plugins.formats.dota_text import DotaText
from slidebox_plugins.formats.generated_room import GeneratedRoom
from slidebox_plugins.formats.imglab_xml import ImglabXml
from slidebox_plugins.formats.label_studio import LabelStudio
from slidebox_plugins.formats.labelme import LabelMe
from slidebox_plugins.formats.mot_text import MotText
from slidebox_plugins.formats.negatives import Negatives
from slidebox_plugins.formats.opencv_list import OpencvList
from slidebox_plugins.formats.pascal_text import PascalText
from slidebox_plugins.formats.scene_table import SceneTable
from slidebox_plugins.formats.template import Template
from slidebox_plugins.formats.voc_xml import VocXml
from slidebox_plugins.formats.wider_list import WiderList
from slidebox_plugins.formats.wildtrack import Wildtrack
from slidebox_plugins.formats.yolo.reader import Yolo


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [
        BoxLines,
        ClassLines,
        CocoJson,
        ComposedFaces,
        CropFolders,
        Crops,
        CsvTable,
        CvatXml,
        DotaText,
        GeneratedRoom,
        ImglabXml,
        LabelMe,
        LabelStudio,
        MotText,
        Negatives,
        OneShape,
        OpencvList,
        PascalText,
        SceneTable,
        Template,
        VocXml,
        WiderList,
        Wildtrack,
        Yolo,
    ]
