"""What a tracker is: schema, turns, beliefs, artifacts and the step on onnxruntime."""
