"""The local embedding model. It is optional: whatever uses it also works without."""

import os
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from waypost.errors import ModelError
from waypost.home import Home, make_private_folder
from waypost.text import one_line

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

MODEL = "Xenova/all-MiniLM-L6-v2"
MEGABYTES = 23
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FILES = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
"""With the SHA-256 of each: stored vectors, a teammate's too, fit those of no other revision."""
_LONGEST_TOKENS = 256
_LONGEST_CHARACTERS = 2000
_END_OF_LATIN = "\u0250"
_OFF = ("off", "0", "false", "no")


class Embedder:
    name = MODEL

    def __init__(self, folder: Path) -> None:
        # Read as the library loads. Without it, it keeps a device id and reports to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        tokenizer, weights = (str(folder / name) for name in _FILES)
        editable = Tokenizer.from_file(tokenizer)
        editable.truncation, editable.padding = Truncation(max_length=_LONGEST_TOKENS), None
        self._tokenizer = editable.compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """One row of length 1 for each text, so that a dot product is their cosine."""
        import numpy as np

        # One at a time: the model scales its integers by the batch, which would make a text's
        # vector depend on its neighbours.
        return np.array([self._vector(text) for text in texts], dtype=np.float32)

    def _vector(self, text: str) -> "Vectors":
        import numpy as np

        valid = text[:_LONGEST_CHARACTERS].encode("utf-8", "replace").decode()
        ids = np.array([self._tokenizer.encode(valid).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


def can_read(text: str) -> bool:
    """To the model, any two texts in a script that it does not know mean much the same."""
    letters = [character for character in text[:_LONGEST_CHARACTERS] if character.isalpha()]
    return sum(letter < _END_OF_LATIN for letter in letters) * 2 > len(letters)


def why_off() -> str:
    """Empty if the model can be used here."""
    if os.environ.get("WAYPOST_EMBEDDINGS", "").strip().lower() in _OFF:
        return "WAYPOST_EMBEDDINGS is off"
    return "" if find_spec("onnxruntime") else "onnxruntime is not installed for this Python"


def folder(home: Home) -> Path:
    models = os.environ.get("WAYPOST_MODELS")
    return (Path(models).expanduser() if models else home.data / "models") / MODEL


def is_ready(home: Home) -> bool:
    return not why_off() and all((folder(home) / name).is_file() for name in _FILES)


def load(home: Home) -> Embedder | None:
    """The model, if it is on and has been downloaded. This never downloads."""
    return _loaded(folder(home)) if is_ready(home) else None


def download(home: Home) -> None:
    """Fetch the model from the Hugging Face hub, unless it is off or here already."""
    if why_off() or is_ready(home):
        return
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        make_private_folder(folder(home))
        for name in _FILES:
            hf_hub_download(MODEL, name, revision=REVISION, local_dir=folder(home))
    except Exception as error:
        raise ModelError(
            f"Cannot download {MODEL}: {one_line(str(error), 200)} Search goes by words until "
            f"`waypost sync` succeeds. Or put {' and '.join(_FILES)} in {folder(home)} yourself, "
            "or set WAYPOST_EMBEDDINGS=off."
        ) from error


@lru_cache(maxsize=2)
def _loaded(place: Path) -> Embedder:
    try:
        for name, expected in _FILES.items():
            if sha256((place / name).read_bytes()).hexdigest() != expected:
                raise ValueError(f"{name} is not that of revision {REVISION[:7]}.")
        return Embedder(place)
    except Exception as error:
        raise ModelError(
            f"Cannot load the model in {place}: {one_line(str(error), 200)} Delete that folder "
            "and run `waypost sync`, or set WAYPOST_EMBEDDINGS=off."
        ) from error
