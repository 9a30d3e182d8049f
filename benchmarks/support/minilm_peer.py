"""all-MiniLM-L6-v2 in int8, in its own environment: names and phrases in, nearest names out, as JSON."""

import json
import sys

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH = 128


def main() -> None:
    job = json.load(sys.stdin)
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"), options)

    def encode(texts: list[str]) -> np.ndarray:
        vectors = np.zeros((len(texts), 384), np.float32)
        # Texts of one length go together, so that none is padded.
        pieces = [tokenizer.encode(text, padding=None).ids for text in texts]
        lengths = np.array(list(map(len, pieces)))
        for length in np.unique(lengths):
            same = np.flatnonzero(lengths == length)
            for rows in np.array_split(same, -(-len(same) // BATCH)):
                ids = np.array([pieces[row] for row in rows], np.int64)
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
                vectors[rows] = session.run(None, inputs)[0].mean(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    names = encode(job["names"])
    print(
        json.dumps(
            [
                int(row)
                for part in np.array_split(encode(job["phrases"]), 16)
                for row in (part @ names.T).argmax(axis=1)
            ]
        )
    )


if __name__ == "__main__":
    main()
