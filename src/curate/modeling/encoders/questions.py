"""The states of a frozen T5 model as it reads a text and then a question about it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from curate.modeling.encoders.sources import locate, pin
from curate.modeling.encoders.store import stored_vectors
from curate.modeling.progress import steps
from curate.schemas import CurateError

if TYPE_CHECKING:
    import torch

_WINDOW = 400  # With the question, this stays within the 512 tokens on which T5 was trained.
_BATCH_TOKENS = 2000


def read_with_question(texts: Sequence[str], question: str, reader: str, *, decode: bool) -> list[np.ndarray]:
    """Blocks of features, each with a row a text.

    The first two are the encoder's mean state over the text and over the question. With `decode`, two more
    are the decoder's state as it is about to answer, five sixths of the way up and at the top. A long text
    is read a window at a time, and the windows are averaged.
    """
    recipe = f"questions 1 {pin(reader)} {decode} {question}"
    vectors = stored_vectors(texts, recipe, lambda new: _compute(new, question, locate(reader), decode))
    return np.hsplit(vectors, 4 if decode else 2)


def _compute(
    texts: list[str], question: str, folder: Path, decode: bool
) -> Iterator[tuple[list[int], np.ndarray]]:
    from curate.modeling.encoders.hardware import like_lengths

    tokenizer, network = _load(folder, decode)
    asked = tokenizer.encode(question).ids
    pieces = [
        (number, piece.tolist())
        for number, encoding in enumerate(tokenizer.encode_batch(texts, add_special_tokens=False))
        for piece in np.array_split(np.array(encoding.ids, dtype=int), -(-len(encoding) // _WINDOW) or 1)
    ]
    windows = Counter(number for number, _ in pieces)
    read: dict[int, list[np.ndarray]] = {}
    for batch in steps(like_lengths([len(ids) + len(asked) for _, ids in pieces], _BATCH_TOKENS), "Reading"):
        for at, state in zip(
            batch, _states(network, [pieces[at][1] for at in batch], asked, decode), strict=True
        ):
            read.setdefault(pieces[at][0], []).append(state)
        done = [number for number, states in read.items() if len(states) == windows[number]]
        yield done, np.array([np.mean(read.pop(number), axis=0) for number in done])


def _states(network: Any, texts: list[list[int]], asked: list[int], decode: bool) -> np.ndarray:
    import torch

    def unit(states: "torch.Tensor") -> "torch.Tensor":
        return torch.nn.functional.rms_norm(states.float(), states.shape[-1:])

    rows = [torch.tensor(text + asked) for text in texts]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(network.device)
    place = torch.arange(ids.shape[1], device=ids.device)
    lengths = torch.tensor([[len(text)] for text in texts], device=ids.device)
    in_text, real = place < lengths, place < lengths + len(asked)
    with torch.inference_mode():
        encoded = network.encoder(input_ids=ids, attention_mask=real.long()).last_hidden_state
        blocks = [
            (unit(encoded) * part[..., None]).sum(1) / part.sum(1, keepdim=True).clamp(min=1)
            for part in (in_text, real & ~in_text)
        ]
        if decode:
            layers = network.decoder(
                input_ids=torch.full_like(ids[:, :1], network.config.pad_token_id),
                encoder_hidden_states=encoded,
                encoder_attention_mask=real.long(),
                output_hidden_states=True,
                use_cache=False,
            ).hidden_states
            blocks += [unit(layers[at][:, 0]) for at in ((len(layers) - 1) * 5 // 6, -1)]
        return torch.cat(blocks, dim=1).cpu().numpy()


@lru_cache(maxsize=1)
def _load(folder: Path, decode: bool) -> tuple[Any, Any]:
    """Load a tensor at a time, in bfloat16. `from_pretrained` would also keep the 3 GB file in memory."""
    import torch
    from safetensors import safe_open
    from tokenizers import Tokenizer
    from transformers import T5Config, T5EncoderModel, T5Model

    from curate.modeling.encoders.hardware import for_inference

    needed = [folder / "config.json", folder / "tokenizer.json"]
    if not all(map(Path.is_file, needed)) or json.loads(needed[0].read_bytes()).get("model_type") != "t5":
        raise CurateError(f"The reader must be a T5 model with a tokenizer.json, and {folder} is not one.")
    with torch.device("meta"):
        network: Any = (T5Model if decode else T5EncoderModel)(T5Config.from_json_file(needed[0]))
    wanted, weights = network.state_dict().keys(), {}
    for file in sorted(folder.glob("*.safetensors")):
        with safe_open(file, "pt") as opened:
            names = [name for name in opened.keys() if name in wanted and "embed_tokens" not in name]  # noqa: SIM118
        for name in names:
            with safe_open(file, "pt") as opened:
                weights[name] = opened.get_tensor(name).to(torch.bfloat16, copy=True)
    weights |= {name: weights["shared.weight"] for name in wanted if "embed_tokens" in name}
    network.load_state_dict(weights, assign=True)
    for module in list(network.modules()):
        if type(getattr(module, "act", None)).__name__ == "NewGELUActivation":
            module.act = torch.nn.GELU("tanh")  # The same function in one pass, where that one takes eight.
    for_inference(network)
    tokenizer = Tokenizer.from_file(str(needed[1]))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer, network
