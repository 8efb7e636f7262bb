"""Records what sentence-transformers makes of some texts, for the tests to compare with.

Run it in this folder, with the packages of bench/requirements.txt and sentencepiece. It writes:

    minilm.json, multilingual.json, e5.json   token ids and vectors from three models on the hub
    tiny/                a small cased model with random weights and CLS pooling, so that tests need no download
    tiny.json            token ids and vectors from that
    tiny-unigram.json    the same, with the tokenizer in ../unigram/testdata, which it also makes
"""

import io
import json
import pathlib
import shutil
import string
import tempfile

import sentencepiece
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, BertTokenizer, PreTrainedTokenizerFast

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
UNIGRAM_TEXTS = TEXTS + [
    "Wann müssen die Fähren warten? ¿Cuándo esperan los ferris? Когда паромы ждут? 渡轮什么时候要等？",
    "  ＴＩＤＥ\u3000ｔａｂｌｅ ① ㍿ ｶﾞｲﾄﾞ …\u2581the\u2581\u2581tide\u0085 \r\n",
    # Clusters that are replaced as a whole, by the first of their characters, and a character at a time.
    "e\u0301 e\u0323\u0302 \ufb01\u0301 \ufb01\u0301\u0301 \u00a0\u0301 \u1112\u1161\u11ab 👩\u200d👩\u200d👧",
    "unknown\U00013000\U00013001runs \U00013000 \U00013001",
]
UNIGRAM = pathlib.Path("../unigram/testdata/tokenizer.json")


def record(model: SentenceTransformer, path: str, texts: list[str], values: int = 384, e5: bool = False) -> None:
    """Keeps so many of each vector's values."""

    def vector(text: str) -> list[float]:
        return [round(float(x), 6) for x in model.encode(text, normalize_embeddings=True)[:values]]

    cases = [
        {
            "text": text,
            "ids": model.tokenizer(text, truncation=True, max_length=model.max_seq_length)["input_ids"],
            "vector": vector("passage: " + text if e5 else text),
        }
        | ({"query": vector("query: " + text)} if e5 else {})
        for text in texts
    ]
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    pathlib.Path(path).write_text(f"[\n{lines}\n]\n")


def save_tiny(folder: str) -> None:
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


def save_unigram() -> None:
    """Trains a tokenizer whose table has a few of NFKC's rules, and whose ids fit the tiny model."""
    rules = {"\t": " ", "\n": " ", "\u00a0": " ", "\u2581": " ", "\u200b": "", "\ufb01": "fi", "…": "...", "Ｔ": "T"}
    rules |= {"e\u0301": "é", "e\u0323": "ẹ", "e\u0323\u0302": "ệ"}
    trained = io.BytesIO()
    with tempfile.NamedTemporaryFile("w") as table:
        for rule in rules.items():
            print(*(" ".join(f"{ord(c):X}" for c in side) for side in rule), sep="\t", file=table, flush=True)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([HARBOUR, TEXTS[2], TEXTS[8], "ẹ ệ \u0301 " + UNIGRAM_TEXTS[len(TEXTS)]]),
            model_writer=trained,
            vocab_size=160,
            hard_vocab_limit=False,
            normalization_rule_tsv=table.name,
            minloglevel=2,
        )
    proto = ModelProto.FromString(trained.getvalue())
    tokenizer = Tokenizer(models.Unigram([(piece.piece, piece.score) for piece in proto.pieces], unk_id=0))
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    tokenizer.normalizer = normalizers.Precompiled(proto.normalizer_spec.precompiled_charsmap)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)])
    UNIGRAM.parent.mkdir(exist_ok=True)
    tokenizer.save(str(UNIGRAM), pretty=False)


record(SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"), "minilm.json", TEXTS)
multilingual = SentenceTransformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
record(multilingual, "multilingual.json", UNIGRAM_TEXTS, values=24)
record(SentenceTransformer("intfloat/e5-small-v2"), "e5.json", TEXTS, values=12, e5=True)
save_tiny("tiny")
record(SentenceTransformer("tiny"), "tiny.json", TEXTS)
save_unigram()
with tempfile.TemporaryDirectory() as copy:
    shutil.copytree("tiny", copy, dirs_exist_ok=True)
    PreTrainedTokenizerFast(tokenizer_file=str(UNIGRAM), pad_token="<unk>", model_max_length=48).save_pretrained(copy)
    record(SentenceTransformer(copy), "tiny-unigram.json", UNIGRAM_TEXTS, values=8)
