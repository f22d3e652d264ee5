"""The model with no store: sorted batches, one on each core. The mode is a batch's size."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import tokenizers


class Store:
    def __init__(self, mode):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.size = int(mode)
        self.session = onnxruntime.InferenceSession("model/model.onnx", options)
        self.tokenizer = tokenizers.Tokenizer.from_file("model/tokenizer.json")
        self.vectors = []

    def _embed(self, batch):
        ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
        mask = (ids != 0).astype(np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        sums = np.einsum("btd,bt->bd", self.session.run(None, feed)[0], mask.astype(np.float32))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def add(self, record):
        self.add_all([record])

    def add_all(self, records):
        encoded = self.tokenizer.encode_batch([record["text"] for record in records])
        rows = sorted((encoding.ids for encoding in encoded), key=len)
        batches = [rows[at : at + self.size] for at in range(0, len(rows), self.size)]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            self.vectors += pool.map(self._embed, batches)

    def verify(self):
        assert np.isfinite(np.concatenate(self.vectors)).all()
