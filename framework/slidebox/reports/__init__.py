"""The HTML report and drawn detections."""
