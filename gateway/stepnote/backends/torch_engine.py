"""Any text or vision model on plain transformers. It remembers the last prompt."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stepnote.backends.engine import shared_length
from stepnote.backends.worker import Checkpoint
from stepnote.devices import best_device, number_type
from stepnote.pipeline.ports import Floats


def load_model(folder: Path, *, vision: bool, dtype: Any) -> Any:
    from transformers import AutoModelForCausalLM, AutoModelForImageTextToText

    kind: Any = AutoModelForImageTextToText if vision else AutoModelForCausalLM
    return kind.from_pretrained(folder, dtype=dtype)


def picture_inputs(config: Any, input_ids: Any, pictures: Mapping[str, Any]) -> dict[str, Any]:
    """What a model needs beside `input_ids` to read the pictures among them."""
    if "image_grid_thw" not in pictures:
        return dict(pictures)
    # Qwen places a picture's tokens by row and column, and must be told which those are.
    return {**pictures, "mm_token_type_ids": (input_ids == config.image_token_id).long()}


class TorchEngine:
    def __init__(
        self, folder: Path, *, vision: bool, dtype: Any = None, adapter: Path | None = None
    ) -> None:
        device = best_device()
        model = load_model(folder, vision=vision, dtype=dtype or number_type(device)).to(device)
        if adapter:
            from peft import PeftModel

            model = PeftModel.from_pretrained(model, adapter)
            # Merged into 16-bit weights, the small changes of DPO would be rounded away.
            if model.dtype.itemsize >= 4:
                model = model.merge_and_unload()
        self._model = model.eval()
        self._image_token = getattr(self._model.config, "image_token_id", None)
        self._cache: Any = None
        self._tokens: list[int] = []
        self._pixels: Any = None

    def next_logits(
        self, tokens: Sequence[int], pictures: Mapping[str, Any], checkpoint: Checkpoint
    ) -> Floats:
        import torch
        from transformers import DynamicCache

        checkpoint()
        kept = self._reusable(tokens, pictures.get("pixel_values"))
        if not kept:
            self._cache = DynamicCache()
        elif kept < len(self._tokens):
            self._cache.crop(kept - len(self._tokens))
        self._tokens = []  # if the model raises, the cache is not to be trusted
        inputs = {"input_ids": torch.tensor([tokens[kept:]])}
        inputs |= picture_inputs(self._model.config, inputs["input_ids"], {} if kept else pictures)
        with torch.inference_mode():
            output = self._model(
                **{name: self._placed(tensor) for name, tensor in inputs.items()},
                cache=self._cache,
                use_cache=True,
                logits_to_keep=1,
            )
        self._tokens, self._pixels = list(tokens), pictures.get("pixel_values")
        logits: Floats = output.logits[0, -1].float().cpu().numpy()
        return logits

    def _reusable(self, tokens: Sequence[int], pixels: Any) -> int:
        """Images are read whole or not at all, and different images have the same tokens."""
        same_images = pixels is self._pixels or (
            pixels is not None and self._pixels is not None and pixels.equal(self._pixels)
        )
        kept = shared_length(self._tokens, tokens[:-1])
        unread_images = pixels is not None and self._image_token in tokens[kept:]
        return kept if same_images and not unread_images else 0

    def _placed(self, tensor: Any) -> Any:
        dtype = self._model.dtype if tensor.is_floating_point() else None
        return tensor.to(self._model.device, dtype)
