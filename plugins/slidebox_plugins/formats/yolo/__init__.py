"""YOLO's text files, as Darknet, Ultralytics and Roboflow lay them out."""
