"""Neural networks as ONNX graphs: pretrained backbones, and safe loading of a user's own."""
