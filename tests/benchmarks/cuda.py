"""The CUDA paths against the CPU's: encoders, the chat engine and FAISS. Exits 1 if one differs.

python -m tests.benchmarks.cuda encoders BASE
python -m tests.benchmarks.cuda engine
python -m tests.benchmarks.cuda faiss BASE [--passages N]       (needs faiss-gpu)

Each side runs in its own process, the CPU's with the GPU hidden.
"""

import argparse
import json
import logging
import shutil
import sys
import tempfile
import time
from logging.handlers import BufferingHandler
from pathlib import Path

import numpy as np
from PIL import Image

from stepnote import hub
from stepnote.backends.torch_engine import TorchEngine
from stepnote.devices import has_cuda
from stepnote.knowledge.encoders import FrameEncoder, SentenceEncoder
from stepnote.knowledge.image_text import load_image_text_encoder
from stepnote.knowledge.index import write_codes
from stepnote.knowledge.manifest import read_manifest
from stepnote.knowledge.store import PassageStore
from stepnote.knowledge.vectors import VectorWriter
from tests.benchmarks import index
from tests.benchmarks.index import NO_GPU, TWO_THREADS, K, in_own_process

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SIGLIP = "google/siglip-base-patch16-224"
RANDOM_OPEN_CLIP = "EVA02-B-16"
LEAST_COSINE = 0.999
LEAST_RECALL = 0.95


def report(line, passed):
    print(f"{'ok  ' if passed else 'FAIL'} {line}", flush=True)
    return passed


def used_gpu():
    import torch

    return has_cuda() and torch.cuda.max_memory_allocated() > 0


def least_cosine(first, second):
    return float((index.unit(first) * index.unit(second)).sum(axis=-1).min())


def pictures():
    """Frames of real videos where the optional data is there, and else blotches of colour."""
    if frames := [frame for _, frame in index.titled_frames()]:
        return frames
    blotches = np.random.default_rng(0).integers(0, 256, (32, 9, 16, 3), np.uint8)
    return [Image.fromarray(pixels).resize((640, 360)) for pixels in blotches]


def save_random_open_clip(folder):
    import open_clip
    import torch
    from safetensors.torch import save_file

    config = {"model_cfg": open_clip.get_model_config(RANDOM_OPEN_CLIP)}
    (folder / "open_clip_config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    weights = open_clip.create_model(RANDOM_OPEN_CLIP).state_dict()
    save_file(weights, folder / "open_clip_model.safetensors")


def encode(method, name, items):
    """Return the vectors, the seconds that they took once the model is warm, and where it ran."""
    if method in ("texts", "images"):
        encoder = getattr(load_image_text_encoder(name), method)
    else:
        encoder = method(name, hub.fetch).encode
    encoder(items)
    began = time.perf_counter()
    return encoder(items), time.perf_counter() - began, used_gpu()


def encoders(arguments, scratch):
    manifest = read_manifest(arguments.base)
    rows = range(0, manifest.passages, max(1, manifest.passages // 256))
    texts = [passage.text for passage in PassageStore(arguments.base / manifest.data).fetch(rows)]
    frames = pictures()
    in_own_process(save_random_open_clip, scratch)
    eva = f"open_clip:local-dir:{scratch}"
    for label, *task, items in [
        ("MiniLM, passages", SentenceEncoder, MINILM, texts),
        ("SigLIP as the frame encoder", FrameEncoder, SIGLIP, frames),
        ("SigLIP, passages", "texts", SIGLIP, texts),
        ("SigLIP, frames", "images", SIGLIP, frames),
        (f"{RANDOM_OPEN_CLIP} with RANDOM weights, passages", "texts", eva, texts),
        (f"{RANDOM_OPEN_CLIP} with RANDOM weights, frames", "images", eva, frames),
    ]:
        expected, cpu_seconds, _ = in_own_process(encode, *task, items, environment=NO_GPU)
        found, seconds, on_gpu = in_own_process(encode, *task, items)
        cosine = least_cosine(found, expected)
        yield report(
            f"{label}: least cosine of {len(items)} is {cosine:.5f}; {len(items) / seconds:.0f} "
            f"a second, {cpu_seconds / seconds:.0f} times the CPU; on the GPU: {on_gpu}",
            on_gpu and cosine >= LEAST_COSINE,
        )


def save_random_llama(folder):
    import transformers

    transformers.set_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=1000,
        hidden_size=256,
        intermediate_size=512,
        num_hidden_layers=4,
        num_attention_heads=4,
        num_key_value_heads=2,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)


def logits_for(folder, prompts, *, reference):
    """Return each prompt's logits, the tokens that the model read for it, and where it ran.

    The reference is float32, and a new engine for each prompt.
    """
    import torch

    def count(module, inputs):
        if isinstance(module, torch.nn.Embedding):
            read.append(inputs[0].numel())

    read, logits, engine = [], [], None
    torch.nn.modules.module.register_module_forward_pre_hook(count)
    for prompt in prompts:
        if reference or not engine:
            engine = TorchEngine(folder, vision=False, dtype=torch.float32 if reference else None)
        logits.append(engine.next_logits(prompt, {}, lambda: None))
    return np.stack(logits), read, used_gpu()


def reference_logits(folder, prompts):
    return logits_for(folder, prompts, reference=True)


def reusing_logits(folder, prompts):
    return logits_for(folder, prompts, reference=False)


def engine(_, scratch):
    in_own_process(save_random_llama, scratch)
    tokens = list(range(1000))
    start = tokens[:300]
    # A first prompt, one more token, another ending, a repeat, a shorter one, and a new one.
    branch = start + tokens[500:520]
    prompts = [start, tokens[:301], branch, branch, tokens[:100], tokens[600:700]]
    expected, *_ = in_own_process(reference_logits, scratch, prompts, environment=NO_GPU)
    found, read, on_gpu = in_own_process(reusing_logits, scratch, prompts)
    cosine = least_cosine(found, expected)
    yield report(
        f"a small Llama with RANDOM weights: least cosine of logits {cosine:.5f}; "
        f"on the GPU: {on_gpu}",
        on_gpu and cosine >= LEAST_COSINE,
    )
    yield report(
        f"prompts of {[len(prompt) for prompt in prompts]} tokens: read {read}",
        read == [300, 1, 20, 1, 1, 100],
    )


def search_beside_torch(path, queries):
    """As in the retriever, torch holds the GPU too. FAISS warns if it falls back to the CPU."""
    import faiss
    import torch

    torch.ones(8, 8, device="cuda").matrix_power(2).cpu()
    logging.getLogger("stepnote").addHandler(warnings := BufferingHandler(100))
    found, milliseconds = index.search_index(path, queries)
    for record in warnings.buffer:
        print(record.getMessage())
    return found, milliseconds, faiss.get_num_gpus() > 0 and not warnings.buffer


def searches(arguments, scratch):
    """Yield a label, a file of vectors and queries for it."""
    manifest = read_manifest(arguments.base)
    for (name, label), queries in in_own_process(index.real_queries, manifest).items():
        path = Path(shutil.copy(arguments.base / manifest.data / name, scratch))
        yield f"{manifest.passages:,} real passages, {label}", path, queries
    for width in index.WIDTHS.values():
        writer = VectorWriter(path := scratch / f"{width}.npy", arguments.passages)
        for block in index.synthetic(width, arguments.passages, seed=1):
            writer.append(block)
        label = f"{arguments.passages:,} SYNTHETIC vectors, {width} wide"
        yield label, path, index.synthetic_queries(width, 100)


def faiss_search(arguments, scratch):
    for label, path, queries in searches(arguments, scratch):
        write_codes(path, lambda _: None)
        truths, _ = in_own_process(index.search_exactly, path, queries, environment=NO_GPU)
        by_cpu, cpu_ms = in_own_process(index.search_index, path, queries, environment=TWO_THREADS)
        by_gpu, gpu_ms, on_gpu = in_own_process(search_beside_torch, path, queries)
        recall = index.share_found(truths, by_gpu)
        yield report(
            f"{label}: recall@{K} {recall:.3f} in {gpu_ms:.1f} ms; on two threads of the CPU "
            f"{index.share_found(truths, by_cpu):.3f} in {cpu_ms:.1f} ms; on the GPU: {on_gpu}",
            on_gpu and recall >= LEAST_RECALL,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("encoders").add_argument("base", type=Path)
    commands.add_parser("engine")
    searching = commands.add_parser("faiss")
    searching.add_argument("base", type=Path)
    searching.add_argument("--passages", type=int, default=1_000_000)
    arguments = parser.parse_args()
    if not in_own_process(has_cuda):
        parser.error("torch finds no CUDA device; run this on a computer with an NVIDIA GPU.")
    check = {"encoders": encoders, "engine": engine, "faiss": faiss_search}[arguments.command]
    with tempfile.TemporaryDirectory() as scratch:
        passed = list(check(arguments, Path(scratch)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
