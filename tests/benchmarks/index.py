"""The index of large bases against exact search: recall on real vectors, and speed and memory.

python -m tests.benchmarks.index recall BASE
python -m tests.benchmarks.index scale [--passages N]
"""

import argparse
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

from stepnote import hub
from stepnote.knowledge.encoders import SentenceEncoder
from stepnote.knowledge.image_text import load_image_text_encoder
from stepnote.knowledge.index import Index, write_codes
from stepnote.knowledge.manifest import IMAGE_VECTORS, TEXT_VECTORS, read_manifest
from stepnote.knowledge.vectors import VectorFile, VectorWriter

K = 5
OPTIONAL_DATA = Path(__file__).parents[3] / "shared" / "data"
WIDTHS = {TEXT_VECTORS: 384, IMAGE_VECTORS: 1024}  # MiniLM's and EVA02-E-14-plus's
PAPERS_PASSAGES = 6_000_000
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
ONE_THREAD, TWO_THREADS = (
    NO_GPU | {f"{library}_NUM_THREADS": count for library in ("OMP", "OPENBLAS", "MKL")}
    for count in ("1", "2")
)


def in_own_process(work, *arguments, environment=()):
    """Keeps torch and FAISS apart, and gives each measurement of memory a clean start."""
    with (
        patch.dict(os.environ, environment),
        ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool,
    ):
        return pool.submit(work, *arguments).result()


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def timed(search, queries, clock):
    """Return each query's rows, and the median milliseconds for one query."""
    found, seconds = [], []
    for query in queries:
        began = clock()
        found.append(search(query))
        seconds.append(clock() - began)
    return found, 1000 * statistics.median(seconds)


def search_exactly(path, queries, clock=time.perf_counter):
    """The quicker of NumPy and FAISS, with every vector in memory as float32."""
    import faiss

    matrix, metric = VectorFile(path).read_all(), faiss.METRIC_INNER_PRODUCT
    return min(
        timed(lambda query: np.argpartition(matrix @ query, -K)[-K:], queries, clock),
        timed(lambda query: faiss.knn(query[np.newaxis], matrix, K, metric)[1][0], queries, clock),
        key=lambda result: result[1],
    )


def search_index(path, queries, clock=time.perf_counter):
    index = Index(path, "ivf")
    index.load()
    return timed(lambda query: index.nearest(query, K), queries, clock)


def share_found(truths, found):
    return statistics.mean(len({*a} & {*b}) / K for a, b in zip(truths, found, strict=True))


def compare(path, queries, clock=time.perf_counter, threads=TWO_THREADS):
    """Return recall@K, and the milliseconds of exact search and of the index."""
    truths, exact_ms = in_own_process(search_exactly, path, queries, clock, environment=threads)
    found, index_ms = in_own_process(search_index, path, queries, clock, environment=threads)
    return share_found(truths, found), exact_ms, index_ms


def print_speed(path, width, count):
    """The clock is true only on an idle computer; one thread's processor time, on any."""
    for label, *how in [
        ("one thread, processor time", time.process_time, ONE_THREAD),
        ("two threads, by the clock", time.perf_counter, TWO_THREADS),
    ]:
        found, exact_ms, index_ms = compare(path, synthetic_queries(width, 100), *how)
        print(
            f"{count:,} SYNTHETIC vectors, {width} wide, {label}: recall@{K} {found:.3f}, "
            f"{index_ms:.1f} ms, {exact_ms / index_ms:.1f} times sooner than exact search",
            flush=True,
        )


def real_queries(manifest):
    """Return the queries' vectors, by the file that they search and what they are."""
    lines = Path(__file__).with_name("steps.jsonl").read_text(encoding="utf-8").splitlines()
    steps = [f"{row['title']}. {row['step']}" for row in map(json.loads, lines)]
    encoder = SentenceEncoder(manifest.text.encoder, hub.fetch)
    queries = {(TEXT_VECTORS, "experiment steps (model-written)"): encoder.encode(steps)}
    if not OPTIONAL_DATA.is_dir():
        print("The optional third-party data is missing: no YouCook2 steps and no frames.")
        return queries
    annotations = OPTIONAL_DATA / "youcook2" / "youcookii_annotations_trainval.json"
    videos = json.loads(annotations.read_bytes())["database"].values()
    cooking = sorted({step["sentence"] for video in videos for step in video["annotations"]})
    queries[TEXT_VECTORS, "YouCook2 steps"] = encoder.encode(random.Random(0).sample(cooking, 500))
    if manifest.image:
        titles, frames = zip(*titled_frames(), strict=True)
        image_text = load_image_text_encoder(manifest.image.encoder)
        seen = image_text.images(frames)
        queries[IMAGE_VECTORS, "frames (V)"] = seen
        queries[IMAGE_VECTORS, "frames and titles (V+T)"] = 0.7 * seen + 0.3 * image_text.texts(
            titles
        )
    return queries


def titled_frames():
    for path in sorted(OPTIONAL_DATA.glob("*/*.mp4")):
        import av  # a retriever's install lacks it

        reference = path.with_suffix(".reference.json")
        if not reference.exists():
            continue
        title = json.loads(reference.read_bytes())["title"] or ""
        with av.open(path) as video:
            stride = max(1, video.streams.video[0].frames // 6)
            for frame in islice(video.decode(video=0), stride // 2, None, stride):
                yield title, frame.to_image()


def recall(base):
    manifest = read_manifest(base)
    print(f"{manifest.passages:,} real passages, with the large index forced onto them")
    with tempfile.TemporaryDirectory() as scratch:
        for (name, label), queries in in_own_process(real_queries, manifest).items():
            path = Path(shutil.copy(base / manifest.data / name, scratch))
            write_codes(path, lambda _: None)
            found, *_ = compare(path, queries)
            print(f"{path.stem} index, {len(queries)} {label}: recall@{K} {found:.3f}")


def synthetic(width, count, seed):
    """Yield blocks of vectors around 10,000 topics, as far from their topic as it is from 0."""
    shape, draws = np.random.default_rng(0), np.random.default_rng(seed)
    topics = shape.standard_normal((10_000, 96), np.float32)
    # As in real embeddings, a few directions carry most of the variance.
    spread = np.arange(1, 97, dtype=np.float32)[:, np.newaxis] ** -0.3
    directions = shape.standard_normal((96, width), np.float32) * spread
    for first in range(0, count, 10_000):
        size = min(10_000, count - first)
        points = draws.choice(topics, size) + draws.standard_normal((size, 96), np.float32)
        noise = draws.standard_normal((size, width), np.float32) * 0.3 / width**0.5
        yield unit(unit(points @ directions) + noise)


def synthetic_queries(width, count):
    return next(synthetic(width, count, seed=2))


def build_both(folder, count):
    """Return the peak resident bytes of the process that built them."""
    for name, width in WIDTHS.items():
        writer = VectorWriter(folder / name, count)
        for block in synthetic(width, count, seed=1):
            writer.append(block)
        write_codes(folder / name, lambda _: None)
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def serve_both(folder):
    """Return the resident bytes of a process that has searched both indexes."""
    indexes = [Index(folder / name, "ivf") for name in WIDTHS]
    for index in indexes:
        for query in synthetic_queries(index.vectors.dimensions, 300):
            index.nearest(query, K)
    return psutil.Process().memory_info().rss


def scale(passages):
    sizes = passages // 4, passages
    measures = {"memory to search": [], "memory to build": [], "vectors on disk": []}
    for count in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            measures["memory to build"].append(in_own_process(build_both, folder, count))
            serving = in_own_process(serve_both, folder, environment=NO_GPU)
            measures["memory to search"].append(serving)
            measures["vectors on disk"].append(sum((folder / n).stat().st_size for n in WIDTHS))
            for name, width in WIDTHS.items():
                print_speed(folder / name, width, count)
    for label, (small, large) in measures.items():
        line = large + (large - small) / (sizes[1] - sizes[0]) * (PAPERS_PASSAGES - sizes[1])
        print(
            f"Both indexes, {label}: {small / 1e9:.2f} GB at {sizes[0]:,}, {large / 1e9:.2f} GB "
            f"at {sizes[1]:,}; extrapolated, {line / 1e9:.1f} GB at {PAPERS_PASSAGES:,}"
        )
    print("No file is memory-mapped. The system's cache of the files, and models, are not counted.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("recall").add_argument("base", type=Path)
    commands.add_parser("scale").add_argument("--passages", type=int, default=1_000_000)
    arguments = parser.parse_args()
    if arguments.command == "recall":
        recall(arguments.base)
    else:
        scale(arguments.passages)


if __name__ == "__main__":
    main()
