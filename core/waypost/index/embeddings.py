"""The local embedding models. They are optional: whatever uses one also works without."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from hashlib import file_digest
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from waypost.errors import ModelError
from waypost.files import read_json, write_json
from waypost.home import Home, make_private_folder
from waypost.text import one_line

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

_LONGEST_CHARACTERS = 2000
_END_OF_LATIN, _START_OF_CJK = "\u0250", "\u2e80"
_OFF = ("off", "0", "false", "no")
_LIBRARIES = ("onnxruntime", "numpy", "tokenizers", "huggingface_hub")
_CHECKED = "checked.json"


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    revision: str
    megabytes: int
    files: Mapping[str, str]
    """Its tokenizer and its weights, each with its SHA-256: stored vectors fit no others."""
    longest_tokens: int
    chance: float = 0.0
    """How much nearer than the English model it puts texts that have nothing in common."""


ENGLISH = Model(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    23,
    {
        "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        "onnx/model_quantized.onnx": (
            "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
        ),
    },
    longest_tokens=256,
)
MULTILINGUAL = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    480,
    {
        "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    },
    longest_tokens=128,
    chance=0.05,
)


class Embedder:
    def __init__(self, model: Model, folder: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        self.model, self.name = model, model.name
        tokenizer, weights = (folder / name for name in model.files)
        editable = Tokenizer.from_file(str(tokenizer))
        editable.truncation, editable.padding = Truncation(max_length=model.longest_tokens), None
        self._tokenizer = editable.compile()
        self._states = _on_onnx(weights) if weights.suffix == ".onnx" else _on_numpy(weights)

    def can_read(self, text: str) -> bool:
        """To a model, any two texts in a script that it does not know mean much the same."""
        return is_latin(text) if self.model is ENGLISH else any(map(str.isalpha, text))

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """One row of length 1 for each text, so that a dot product is their cosine."""
        import numpy as np

        # One at a time: the model scales its integers by the batch, which would make a text's
        # vector depend on its neighbours.
        return np.array([self._vector(text) for text in texts], dtype=np.float32)

    def _vector(self, text: str) -> "Vectors":
        import numpy as np

        valid = text[:_LONGEST_CHARACTERS].encode("utf-8", "replace").decode()
        mean: Vectors = self._states(list(self._tokenizer.encode(valid).ids)).mean(axis=0)
        return mean / np.linalg.norm(mean)


def _on_onnx(weights: Path) -> Callable[[list[int]], "Vectors"]:
    # Read as the library loads. Without it, it keeps a device id and reports to its maker.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import numpy as np
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])

    def states(tokens: list[int]) -> "Vectors":
        ids = np.array([tokens], dtype=np.int64)
        masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        last: Vectors = session.run(None, {"input_ids": ids, **masks})[0][0]
        return last

    return states


def _on_numpy(weights: Path) -> Callable[[list[int]], "Vectors"]:
    from waypost.index.bert import Bert

    return Bert(weights).states


def is_latin(text: str) -> bool:
    """Mostly. A Chinese character says as much as three letters."""
    letters = [character for character in text[:_LONGEST_CHARACTERS] if character.isalpha()]
    return sum(1 if c < _END_OF_LATIN else -3 if c >= _START_OF_CJK else -1 for c in letters) > 0


def why_off() -> str:
    """Empty if the model can be used here."""
    if os.environ.get("WAYPOST_EMBEDDINGS", "").strip().lower() in _OFF:
        return "WAYPOST_EMBEDDINGS is off"
    missing = next((name for name in _LIBRARIES if not find_spec(name)), "")
    return missing and f"{missing} is not installed for this Python"


def folder(home: Home, model: Model = ENGLISH) -> Path:
    models = os.environ.get("WAYPOST_MODELS")
    return (Path(models).expanduser() if models else home.data / "models") / model.name


def is_ready(home: Home, model: Model = ENGLISH) -> bool:
    return not why_off() and all((folder(home, model) / name).is_file() for name in model.files)


def load(home: Home, model: Model = ENGLISH) -> Embedder | None:
    """The model, if it is on and has been downloaded. This never downloads."""
    return _loaded(model, folder(home, model)) if is_ready(home, model) else None


def download(home: Home, model: Model = ENGLISH) -> None:
    """Fetch the model from the Hugging Face hub, unless it is off or here already."""
    if why_off() or is_ready(home, model):
        return
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    place = folder(home, model)
    try:
        make_private_folder(place)
        for name in model.files:
            hf_hub_download(model.name, name, revision=model.revision, local_dir=place)
    except Exception as error:
        raise ModelError(
            f"Cannot download {model.name}: {one_line(str(error), 200)} Search goes by words until "
            f"`waypost sync` succeeds. Or put {' and '.join(model.files)} in {place} yourself, "
            "or set WAYPOST_EMBEDDINGS=off."
        ) from error


@lru_cache(maxsize=2)
def _loaded(model: Model, place: Path) -> Embedder:
    try:
        _check(model, place)
        return Embedder(model, place)
    except Exception as error:
        raise ModelError(
            f"Cannot load the model in {place}: {one_line(str(error), 200)} Delete that folder "
            "and run `waypost sync`, or set WAYPOST_EMBEDDINGS=off."
        ) from error


def _check(model: Model, place: Path) -> None:
    """Once for as long as the files stay as they are: the larger takes a second to read."""
    stats = ((place / name).stat() for name in model.files)
    state = [model.revision, *([stat.st_size, stat.st_mtime_ns] for stat in stats)]
    if read_json(str(place / _CHECKED)) == state:
        return
    for name, expected in model.files.items():
        with (place / name).open("rb") as stream:
            if file_digest(stream, "sha256").hexdigest() != expected:
                raise ValueError(f"{name} is not that of revision {model.revision[:7]}.")
    with suppress(OSError):
        write_json(str(place / _CHECKED), state)
