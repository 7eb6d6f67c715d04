"""Runs TRL's trainers on our own tensors, on whatever devices accelerate was launched with."""

import gc
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import torch
from accelerate import PartialState
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl.trainer.dpo_config import DPOConfig
from trl.trainer.dpo_trainer import DPOTrainer
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from stepnote import hub
from stepnote.backends.chat_format import ChatFormat
from stepnote.backends.torch_engine import load_model
from stepnote.devices import has_cuda, number_type
from stepnote.errors import ModelError
from stepnote.pipeline.ports import OnProgress
from stepnote.training.curve import write_curve
from stepnote.training.encoding import Encoder
from stepnote.training.recipe import Recipe
from stepnote.training.workshop import Workshop

log = logging.getLogger(__name__)

T = TypeVar("T")

# The language model's layers alone: vLLM ignores an adapter's changes to a vision tower.
_ADAPTED = (
    r"(?!.*\b(?:visual|vision_model|vision_tower|connector)\b).*\.(?:[qkvo]|gate|up|down)_proj"
)
_CHECKPOINTS = 10  # in a run, unless that would put them over _FURTHEST updates apart
_FURTHEST = 200
# Clipping makes all updates the same size, which undoes the weights of a rare answer. Adam then
# needs a shorter memory, or the large first gradients would damp all the others.
_UNCLIPPED: dict[str, Any] = {"max_grad_norm": 0, "adam_beta2": 0.95}


def processes() -> Any:
    return PartialState(cpu=not has_cuda())


class Learner:
    """A base model with a LoRA adapter that can be trained."""

    def __init__(self, base_model: str, recipe: Recipe, adapter: Path | None = None) -> None:
        self.chat = ChatFormat(base_model)
        self.recipe = recipe
        self._adapter = adapter
        self._is_halved = number_type("cuda" if has_cuda() else "cpu") == torch.bfloat16

    @cached_property
    def model(self) -> Any:
        name, recipe = self.chat.model, self.recipe
        dtype = torch.bfloat16 if self._is_halved else torch.float32
        with hub.reporting_failure(name):
            base = load_model(hub.fetch(name), vision=self.chat.sees, dtype=dtype)
            base = base.to(processes().device)
            if self._adapter:
                return PeftModel.from_pretrained(base, self._adapter, is_trainable=True).eval()
            set_seed(recipe.seed)
            lora = LoraConfig(
                task_type="CAUSAL_LM",
                r=recipe.rank,
                lora_alpha=4 * recipe.rank,
                target_modules=_ADAPTED,
            )
            return get_peft_model(base, lora)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.chat, self.model.config)

    def release(self) -> None:
        """Makes room for the next model. This one loads again if it is asked for."""
        vars(self).pop("model", None)
        gc.collect()
        torch.cuda.empty_cache()

    def placed(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        return {name: tensor.to(self.model.device) for name, tensor in batch.items()}

    def fit(
        self,
        items: Sequence[T],
        encode: Callable[[T], dict[str, Any]],
        workshop: Workshop,
        on_progress: OnProgress,
        *,
        is_weighed: bool = False,
    ) -> None:
        """Goes on from the last checkpoint, and leaves the weights and the curve in the folder."""
        arguments = self._arguments(len(items), workshop) | (_UNCLIPPED if is_weighed else {})
        parts: dict[str, Any] = {
            "model": self.model,
            "processing_class": self.chat.tokenizer,
            "train_dataset": Dataset.from_dict({"place": range(len(items))}),
            "data_collator": lambda rows: encode(items[rows[0]["place"]]),
            "callbacks": [_Watcher(on_progress)],
        }
        trainer: Any
        if self.recipe.stage == "dpo":
            trainer = _DPOTrainer(args=DPOConfig(beta=self.recipe.beta, **arguments), **parts)
        else:
            as_they_are = {"skip_prepare_dataset": True}
            trainer = _SFTTrainer(args=SFTConfig(dataset_kwargs=as_they_are, **arguments), **parts)
        trainer.remove_callback(PrinterCallback)
        if checkpoint := workshop.last_checkpoint():
            log.info("Resuming from %s.", Path(checkpoint).name)
        trainer.train(resume_from_checkpoint=checkpoint)
        processes().wait_for_everyone()
        if processes().is_main_process:
            write_curve(trainer.state.log_history, workshop)
            workshop.keep_weights(self.model, self.chat.model)
        self.model.eval()

    def _arguments(self, count: int, workshop: Workshop) -> dict[str, Any]:
        recipe = self.recipe
        updates = math.ceil(count * recipe.epochs / recipe.batch)
        return {
            "output_dir": str(workshop.checkpoints),
            "num_train_epochs": recipe.epochs,
            "learning_rate": recipe.rate,
            "warmup_steps": updates // 20,
            "seed": recipe.seed,
            # Steps differ in their frames, so each is a batch of its own and none is padded.
            "per_device_train_batch_size": 1,
            "gradient_accumulation_steps": max(1, recipe.batch // processes().num_processes),
            "max_length": None,
            "remove_unused_columns": False,
            "use_cpu": not has_cuda(),
            "bf16": self._is_halved,
            "activation_checkpointing": has_cuda(),
            "dataloader_pin_memory": False,
            "ddp_find_unused_parameters": False,
            "save_steps": min(math.ceil(updates / _CHECKPOINTS), _FURTHEST),
            "save_total_limit": 2,
            "logging_steps": 1,
            "logging_nan_inf_filter": False,
            "disable_tqdm": True,
            "report_to": "none",
        }


class _SFTTrainer(SFTTrainer):
    def compute_loss(self, model: Any, inputs: Any, *rest: Any, **more: Any) -> Any:
        """TRL's loss is even over tokens. Ours differs only for a sequence that has weights."""
        if "weights" not in inputs:
            return super().compute_loss(model, inputs, *rest, **more)  # type: ignore[no-untyped-call]
        weights, labels = inputs.pop("weights")[0], inputs.pop("labels")[0]
        places = weights.nonzero()[:, 0]
        logits = model(**inputs, logits_to_keep=places - 1, use_cache=False).logits[0]
        losses = torch.nn.functional.cross_entropy(logits.float(), labels[places], reduction="none")
        return (losses * weights[places]).sum() / self.current_gradient_accumulation_steps


class _DPOTrainer(DPOTrainer):
    def _prepare_dataset(self, dataset: Any, *rest: Any, **more: Any) -> Any:
        """Our collator makes the tokens. Unlike SFT's, this trainer has no setting for that."""
        return dataset


class _Watcher(TrainerCallback):
    def __init__(self, on_progress: OnProgress) -> None:
        self._on_progress = on_progress

    def on_step_begin(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        self._on_progress("Training", state.global_step, state.max_steps)

    def on_log(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        if not all(math.isfinite(more["logs"].get(name, 0)) for name in ("loss", "grad_norm")):
            raise ModelError("Training diverged; start again in another folder, at a lower --rate.")
