"""The Python side of the embedding and pipeline benchmarks.

The arguments name an encoder and, optionally, a model. Each line of input is a request in JSON, and gets a line
in reply.
"""

import json
import os
import sqlite3
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pypdfium2
from huggingface_hub import cached_assets_path, hf_hub_download
from tokenizers import Tokenizer

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MODEL = sys.argv[2] if len(sys.argv) > 2 else DEFAULT_MODEL
CHUNK_TOKENS = 254
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.no_padding()
tokenizer.no_truncation()


def onnx_file() -> str:
    """The model's float32 weights in ONNX: a published copy of the default, and any other exported once."""
    if MODEL == DEFAULT_MODEL:
        return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    path = cached_assets_path("bide-bench", MODEL) / "model.onnx"
    if not path.exists():
        partial = path.with_suffix(f".{os.getpid()}")
        export(str(partial))
        partial.replace(path)
    return str(path)


def export(path: str) -> None:
    import torch
    from transformers import AutoModel

    warnings.simplefilter("ignore")  # the exporter has many, and the benchmark compares the vectors anyway

    class Encoder(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.bert = AutoModel.from_pretrained(MODEL, attn_implementation="eager")

        def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
            return self.bert(input_ids=ids, attention_mask=mask, token_type_ids=types).last_hidden_state

    names = ["input_ids", "attention_mask", "token_type_ids"]
    padded = torch.tensor([[1, 1, 1], [1, 1, 0]])
    torch.onnx.export(
        Encoder().eval(),
        (padded, padded.clone(), padded * 0),
        path,
        input_names=names,
        dynamic_axes={name: {0: "texts", 1: "tokens"} for name in names},
        dynamo=False,
    )


def onnx_runner(threads):
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(onnx_file(), options, providers=["CPUExecutionProvider"])

    def run(texts):
        rows = [tokenizer.encode(text).ids for text in texts]
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask = np.zeros_like(ids)
        for i, row in enumerate(rows):
            ids[i, : len(row)], mask[i, : len(row)] = row, 1
        (states,) = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})
        sums = (mask[:, None, :].astype(np.float32) @ states)[:, 0]
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    return run


def onnx():
    """A chunk to a core, with no padding. Chunks are embedded while later ones are still being extracted."""
    run, pool = onnx_runner(1), ThreadPoolExecutor(CORES)
    return lambda texts: list(pool.map(lambda text: run([text])[0], texts))


def onnx_batched():
    """Batches of chunks of like length, on ONNX Runtime's own threads."""
    run = onnx_runner(CORES)

    def encode(texts):
        order = np.argsort([len(text) for text in texts])
        batches = [run([texts[i] for i in order[start : start + 8]]) for start in range(0, len(texts), 8)]
        return np.concatenate(batches)[np.argsort(order)]

    return encode


def sentence_transformers():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MODEL, device="cpu")
    return lambda texts: model.encode(list(texts))


def split(path):
    """Yields each page's text in pieces that fill the model, with no overlap."""
    with pypdfium2.PdfDocument(path) as pdf:
        for number, page in enumerate(pdf, 1):
            text = page.get_textpage().get_text_range()
            page.close()
            offsets = tokenizer.encode(text, add_special_tokens=False).offsets
            for start in range(0, len(offsets), CHUNK_TOKENS):
                window = offsets[start : start + CHUNK_TOKENS]
                yield number, text[window[0][0] : window[-1][1]]


def ingest(path, encode, database):
    """Makes a PDF searchable by keyword and by vector, and returns its number of chunks."""
    rows = []

    def indexed():
        for page, text in split(path):
            rows.append(database.execute("INSERT INTO keywords VALUES (?, ?)", (text, page)).lastrowid)
            yield text

    with database:
        vectors = [vector.tobytes() for vector in encode(indexed())]
        database.executemany("INSERT INTO vectors VALUES (?, ?)", zip(rows, vectors))
    return len(rows)


def main():
    encoders = {"onnx": onnx, "onnx-batched": onnx_batched, "sentence-transformers": sentence_transformers}
    encode = encoders[sys.argv[1]]()
    with tempfile.TemporaryDirectory() as folder:
        database = sqlite3.connect(os.path.join(folder, "index.db"))
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE VIRTUAL TABLE keywords USING fts5(content, page UNINDEXED, tokenize = 'porter unicode61');
            CREATE TABLE vectors (id INTEGER PRIMARY KEY, vector BLOB);
        """)
        for line in sys.stdin:
            request = json.loads(line)
            if "pdf" in request:
                reply = ingest(request["pdf"], encode, database)
            else:
                reply = encode(request["texts"])[0].tolist()
            print(json.dumps(reply), flush=True)


main()
