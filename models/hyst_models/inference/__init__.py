"""The tracker interface, and its execution on onnxruntime."""
