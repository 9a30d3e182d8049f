description: The default linker, with a pretrained encoder's opinion on the phrases that are not matched.
extends: default
hybrid:
  encoder:
    model: Xenova/all-MiniLM-L6-v2
    file: onnx/model_quantized.onnx
