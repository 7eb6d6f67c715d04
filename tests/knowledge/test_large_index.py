"""The index of large bases, forced onto small ones. Each test has a process of its own."""

import json
from pathlib import Path

import pytest

PRELUDE = """
import json, logging, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from stepnote.knowledge import index
from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.build import build
from tests.knowledge.fake_encoders import ScatteringEncoder

logging.basicConfig()
folder, encoder = Path(sys.argv[1]), ScatteringEncoder()

def built(name, most_exact, on_progress=lambda *_: None):
    kinds = ["principle"] * 1996 + ["safety", None, "safety", None]
    entries = [{"id": str(at), "title": "Entry", "text": f"Number {at}.", "kind": kind}
               for at, kind in enumerate(kinds)]
    if not (source := folder / "a.jsonl").exists():
        source.write_text("\\n".join(map(json.dumps, entries)))
    index.MAX_EXACT_PASSAGES = most_exact
    build([source], folder / name, encoder, on_progress=on_progress)
    return KnowledgeBase.open(folder / name)

def found(base, number, k=1, kind=None):
    hits = base.search(encoder.encode([f"Entry: Number {number}."])[0], k, kind)
    return [(int(hit.passage.id), round(hit.score, 5)) for hit in hits]

def firsts(base, numbers):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda number: found(base, number)[0][0], numbers))
"""


@pytest.fixture
def printed(run_python, tmp_path):
    def run(code, folder=tmp_path):
        result = run_python(PRELUDE + code, folder)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()], result.stderr

    return run


def test_a_small_base_needs_no_faiss_and_a_large_one_finds_the_same(printed):
    (small, large), errors = printed("""
for most_exact in 2000, 1999:
    base = built(f"kb{most_exact}", most_exact)
    base.load()
    print(json.dumps({
        "faiss": "faiss" in sys.modules,
        "own": firsts(base, range(0, 2000, 40)),
        "rare kind": found(base, 7, 9, "safety"),
        "common kind": len({1996, 1998} & dict(found(base, 1996, 50, "principle")).keys()),
        "everything": sorted(row for row, _ in found(base, 7, 5000)),
    }))
""")
    assert (small.pop("faiss"), large.pop("faiss"), errors) == (False, True, "")
    assert large == small
    assert large["own"] == list(range(0, 2000, 40))
    assert sorted(row for row, _ in large["rare kind"]) == [1996, 1997, 1998, 1999]
    assert (large["common kind"], large["everything"]) == (0, list(range(2000)))


def test_it_is_finished_after_an_interruption_and_outlives_a_rebuild(printed):
    (result,), _ = printed("""
def interrupt(stage, done, total):
    if stage == "Building the text index" and done:
        raise KeyboardInterrupt
try:
    built("kb", 10, interrupt)
except KeyboardInterrupt:
    encoder.encode = None
    never_searched = built("kb", 10)
    del encoder.encode
    built("kb", 5000)
    print(firsts(never_searched, [3, 1999]))
""")
    assert result == [3, 1999]


def test_a_version_1_base_still_opens(printed):
    code = "print(firsts(KnowledgeBase.open(folder), [3, 19]))"
    assert printed(code, Path(__file__).parent / "base-v1-ivf")[0] == [[3, 19]]


# The GPU is simulated: its index is the CPU index that FAISS would have copied there.
SIMULATED_GPU = """
import faiss, time
from unittest.mock import Mock

class OnGpu:
    searches, busy, overlapped = 0, False, False
    def __init__(self, resources, device, empty):
        self._index = faiss.clone_index(empty)
        self.add = self._index.add
    def search(self, query, count):
        assert count <= 2048
        OnGpu.overlapped |= OnGpu.busy
        OnGpu.busy = True
        time.sleep(0.002)
        OnGpu.searches, OnGpu.busy = OnGpu.searches + 1, False
        return self._index.search(query, count)

faiss.get_num_gpus, faiss.StandardGpuResources, faiss.index_cpu_to_gpu = lambda: 1, Mock, OnGpu
{fault}
base = built("kb", 10)
print(firsts(base, range(20)), len(found(base, 7, 1000)), sep="\\n")
print(json.dumps([OnGpu.searches, OnGpu.overlapped]))
"""


@pytest.mark.parametrize(
    ("fault", "searches", "warnings"),
    [
        ("", 20, 0),
        ("faiss.index_cpu_to_gpu = Mock(side_effect=RuntimeError('out of memory'))", 0, 1),
        ("OnGpu.search = Mock(side_effect=RuntimeError('out of memory'))", 0, 1),
    ],
)
def test_a_gpu_gets_one_search_at_a_time_and_may_fail(printed, fault, searches, warnings):
    results, errors = printed(SIMULATED_GPU.format(fault=fault))
    assert results == [list(range(20)), 1000, [searches, False]]
    assert errors.count("(out of memory), so it searches on the CPU") == warnings
