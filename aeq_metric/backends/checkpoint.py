"""What can be known of a transformers model from its files, without importing torch."""

from __future__ import annotations

import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError

from ..runtime.cache import Cache, key_of

QWEN2_5_OMNI, QWEN3_OMNI, VOXTRAL = "qwen2_5_omni", "qwen3_omni_moe", "voxtral"
# What a family that hears needs besides transformers, whose own error does not name it: module and package.
_NEEDS = {
    VOXTRAL: {"mistral_common": "mistral-common"},
    "gemma3n": {"timm": "timm", "torchvision": "torchvision"},
    "gemma4": {"torchvision": "torchvision"},
    "gemma4_unified": {"torchvision": "torchvision"},
}
# What shapes a model's answers. A trainer's optimiser state and logs lie beside these, and do not.
_PATTERNS = ("*.safetensors", "pytorch_model*.bin", "spk_dict.pt", "*.json", "*.jinja", "*.model", "*.py")
# A file this large takes long enough to hash that its hash is kept until its size or times change.
_LARGE_BYTES = 1 << 26


@dataclass(frozen=True)
class Checkpoint:
    source: str  # a folder or a Hub id
    commit: str | None  # None for a folder
    config: dict[str, Any]

    @property
    def family(self) -> str:
        """The same for a Qwen-Omni that is whole and one saved as its thinker alone."""
        return str(self.config.get("model_type")).removesuffix("_thinker")

    @property
    def omni(self) -> str | None:
        return self.family if self.family in (QWEN2_5_OMNI, QWEN3_OMNI) else None

    @property
    def hears(self) -> bool:
        if "audio_config" in self.config:  # a family's deaf members keep its audio tokens
            return self.config["audio_config"] is not None
        return bool(self.omni) or any("audio" in key and value for key, value in self.config.items())

    @property
    def speaks(self) -> bool:
        has_talker = "talker_config" in self.config and self.config.get("enable_audio_output", True)
        return bool(self.omni and has_talker)

    def check_packages(self) -> None:
        needed = _NEEDS.get(self.family, {}) if self.hears else {}
        if missing := [package for module, package in needed.items() if not find_spec(module)]:
            raise InputError(f"{self.source} needs {' and '.join(missing)}: pip install {' '.join(missing)}")

    def revision(self) -> str:
        if self.commit:
            return self.commit[:12]
        files = sorted({file for pattern in _PATTERNS for file in Path(self.source).glob(pattern)})
        return key_of([(file.name, _digest(file)) for file in files if file.is_file()])[:12]


def find(source: str) -> Checkpoint:
    folder = Path(source).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(
                f"{folder} has no config.json; give a folder that save_pretrained wrote, "
                "with any adapter merged into the model"
            )
        return Checkpoint(str(folder.absolute()), None, _read(folder / "config.json"))
    if source.startswith((".", "/", "~")) or source.count("/") > 1 or folder.exists():
        raise InputError(f"there is no model folder {source}")

    from huggingface_hub import hf_hub_download

    repo, _, revision = source.partition("@")
    try:
        path = Path(hf_hub_download(repo, "config.json", revision=revision or None))
    except Exception as error:  # the Hub's errors, and those of the HTTP library under it
        raise InputError(
            f"{source} is no folder, and cannot be fetched from the Hub: {first_line(error)}"
        ) from error
    # The cache keeps a file in a folder named after its commit.
    return Checkpoint(repo, path.parent.name, _read(path))


def first_line(error: Exception) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be read as a model's configuration: {error}") from error


def _digest(file: Path) -> str:
    from pooch import file_hash

    stat = file.stat()
    cache = Cache.default() if stat.st_size > _LARGE_BYTES else Cache(None)
    key = key_of("file", str(file.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    if (digest := cache.get(key)) is None:
        cache.put(key, digest := file_hash(str(file)))
    return str(digest)
