"""Records what sentence-transformers makes of some texts, for the tests to compare with.

Run it in this folder, with the packages of bench/requirements.txt. It writes:

    minilm.json   token ids and vectors from all-MiniLM-L6-v2
    tiny/         a small cased model with random weights and CLS pooling, so that tests need no download
    tiny.json     token ids and vectors from that
"""

import json
import pathlib
import string
import tempfile

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from transformers import BertConfig, BertModel, BertTokenizer

HARBOUR = (
    "The harbour master logs each tide twice a day, and compares the height with the printed table. "
    "When the two differ by more than 20 cm, ferries are told to wait outside the breakwater. "
)
TEXTS = [
    "",
    "tide",
    "When do the ferries have to wait?",
    HARBOUR,
    HARBOUR * 5,
    HARBOUR * 9,  # past the limit
    "Invoice #20-1187 | qty: 3 | €1,249.50 (incl. 19% VAT) — due 2031/04/09; see §4.2 & <terms>",
    "func main() {\n\tfmt.Println(`a^b` + \"~/x_y\") // $HOME\r\n}",
    "Café naïve, cafe\u0301 ÅNGSTRÖM, Straße, İstanbul, ΟΔΟΣ, Привет, ﬁne ½",
    "soft\u00adhyphen zero\u200bwidth \ufeffmark no\u00a0break line\u2028end nul\x00l bad\ufffdbyte",
    "港口每天记录两次潮汐。フェリーは待つ。항구의 조수 مرحبا नमस्ते ไทย",
    "emoji 🌊⛴️ and “curly” ‘quotes’… a≠b",
    "pneumonoultramicroscopicsilicovolcanoconiosis " + "x" * 100 + " " + "y" * 101,
]


def record(model, path):
    cases = [
        {
            "text": text,
            "ids": model.tokenizer(text, truncation=True, max_length=model.max_seq_length)["input_ids"],
            "vector": [round(float(x), 6) for x in model.encode(text, normalize_embeddings=True)],
        }
        for text in TEXTS
    ]
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    pathlib.Path(path).write_text(f"[\n{lines}\n]\n")


def save_tiny(folder):
    pieces = list(string.ascii_letters + string.digits + "éÅ") + ["the", "tide", "fer", "ries", "wait"]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, "港"]
    vocabulary += pieces + ["##" + piece for piece in pieces]
    torch.manual_seed(1)
    bert = BertModel(
        BertConfig(
            vocab_size=len(vocabulary),
            hidden_size=64,
            num_attention_heads=2,
            num_hidden_layers=2,
            intermediate_size=32,
            max_position_embeddings=64,
        )
    )
    for name, values in bert.named_parameters():  # biases and gains too, so that each of them matters
        torch.nn.init.normal_(values, mean=float(name.endswith("LayerNorm.weight")), std=0.2)
    with tempfile.TemporaryDirectory() as bare:
        bert.save_pretrained(bare)
        BertTokenizer({piece: i for i, piece in enumerate(vocabulary)}, do_lower_case=False).save_pretrained(bare)
        model = SentenceTransformer(modules=[Transformer(bare, max_seq_length=48), Pooling(64, "cls")])
        model.save(folder, create_model_card=False)


record(SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"), "minilm.json")
save_tiny("tiny")
record(SentenceTransformer("tiny"), "tiny.json")
