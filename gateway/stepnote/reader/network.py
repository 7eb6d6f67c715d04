"""A multilingual encoder with a low-rank adapter, and one layer that answers for each word."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from safetensors.torch import load_file, save_file

from stepnote import hub
from stepnote.devices import best_device, number_type
from stepnote.reader.card import WEIGHTS_FILE, Card
from stepnote.reader.tags import WIDTH

# Of one word. Even 120 words of noise then fit the encoder's 512 places.
_MOST_PIECES = 4


class Network(torch.nn.Module):
    def __init__(self, card: Card) -> None:
        super().__init__()
        library: Any = transformers
        folder, self.device = hub.fetch(card.base_model), best_device()
        self._tokenizer = library.AutoTokenizer.from_pretrained(folder)
        encoder = library.AutoModel.from_pretrained(
            folder,
            dtype=number_type(self.device),
            add_pooling_layer=False,
            attn_implementation="eager",  # on a CPU it trains half as fast again
            attention_probs_dropout_prob=0,
            hidden_dropout_prob=0,
        )
        adapter = peft.LoraConfig(
            r=card.rank,
            lora_alpha=2 * card.rank,
            target_modules=["query", "key", "value", "dense"],
            layers_to_transform=list(range(card.first_layer, encoder.config.num_hidden_layers)),
        )
        self.encoder = peft.get_peft_model(encoder, adapter, autocast_adapter_dtype=False)
        self.head = torch.nn.Linear(encoder.config.hidden_size, WIDTH)
        self.to(self.device)

    def forward(self, windows: Sequence[Sequence[str]]) -> torch.Tensor:
        """The logits of every word of every window, one after another."""
        tokenizer = self._tokenizer
        rows, owners, count = [], [], 0
        for words in windows:
            row, owner = [tokenizer.cls_token_id], [-1]
            spelt = tokenizer(list(words), add_special_tokens=False, split_special_tokens=True)
            for pieces in spelt["input_ids"]:
                if len(pieces) > _MOST_PIECES:  # the last may be its punctuation
                    pieces = [*pieces[: _MOST_PIECES - 1], pieces[-1]]
                row += pieces or [tokenizer.unk_token_id]
                owner += [count] * (len(row) - len(owner))
                count += 1
            rows.append(torch.tensor([*row, tokenizer.sep_token_id]))
            owners.append(torch.tensor([*owner, -1]))
        pad = torch.nn.utils.rnn.pad_sequence
        tokens = pad(rows, True, tokenizer.pad_token_id).to(self.device)
        word_of = pad(owners, True, -1).to(self.device)
        states = self.encoder(input_ids=tokens, attention_mask=tokens != tokenizer.pad_token_id)[0]
        logits, word_of = self.head(states[word_of >= 0].float()), word_of[word_of >= 0]
        sums = logits.new_zeros(count, WIDTH).index_add(0, word_of, logits)
        return torch.div(sums, word_of.bincount()[:, None])

    def trained(self) -> dict[str, torch.nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def save(self, folder: Path) -> None:
        halved = {name: weight.detach().half().cpu() for name, weight in self.trained().items()}
        save_file(halved, folder / WEIGHTS_FILE)

    def load(self, folder: Path) -> None:
        stored = load_file(folder / WEIGHTS_FILE)
        with torch.no_grad():
            for name, weight in self.trained().items():
                weight.copy_(stored[name])
