"""The formats of labelling tools."""

from slidebox import Component, hookimpl
from slidebox_plugins.formats.class_lines import ClassLines
from slidebox_plugins.formats.coco_json import CocoJson
from slidebox_plugins.formats.crop_folders import CropFolders
from slidebox_plugins.formats.csv_table import CsvTable
from slidebox_plugins.formats.cvat_xml import CvatXml
from slidebox_plugins.formats.imglab_xml import ImglabXml
from slidebox_plugins.formats.label_studio import LabelStudio
from slidebox_plugins.formats.labelme import LabelMe
from slidebox_plugins.formats.one_shape import OneShape
from slidebox_plugins.formats.yolo import Yolo


@hookimpl
def slidebox_components() -> list[type[Component]]:
    return [
        ClassLines,
        CocoJson,
        CropFolders,
        CsvTable,
        CvatXml,
        ImglabXml,
        LabelMe,
        LabelStudio,
        OneShape,
        Yolo,
    ]
