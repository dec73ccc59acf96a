"""Data formats."""

from slidebox import hookimpl
from slidebox.components import Deferred, deferred

CLASSES = {
    "box-lines": ".box_lines:BoxLines",
    "class-lines": ".class_lines:ClassLines",
    "coco": ".coco_json:CocoJson",
    "composed-faces": ".composed_faces:ComposedFaces",
    "crop-folders": ".crop_folders:CropFolders",
    "crops": ".crops:Crops",
    "csv": ".csv_table:CsvTable",
    "cvat": ".cvat_xml:CvatXml",
    "dota": ".dota_text:DotaText",
    "generated-room": ".generated_room:GeneratedRoom",
    "imglab": ".imglab_xml:ImglabXml",
    "label-studio": ".label_studio:LabelStudio",
    "labelme": ".labelme:LabelMe",
    "mot": ".mot_text:MotText",
    "negatives": ".negatives:Negatives",
    "opencv": ".opencv_list:OpencvList",
    "one-shape": "slidebox.data:OneShape",
    "pascal-text": ".pascal_text:PascalText",
    "scene-table": ".scene_table:SceneTable",
    "template": ".template:Template",
    "voc": ".voc_xml:VocXml",
    "wider": ".wider_list:WiderList",
    "wildtrack": ".wildtrack:Wildtrack",
    "yolo": ".yolo.reader:Yolo",
}


@hookimpl
def slidebox_components() -> list[Deferred]:
    return deferred("format", __name__, CLASSES)
