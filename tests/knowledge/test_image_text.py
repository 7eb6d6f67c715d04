"""The real libraries, on tiny models with random weights, and on SigLIP itself."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from stepnote.errors import InputError, ModelError
from stepnote.knowledge.image_text import load_image_text_encoder

OPEN_CLIP = {
    "embed_dim": 16,
    "vision_cfg": {"image_size": 32, "patch_size": 8, "width": 16, "head_width": 8, "layers": 1},
    "text_cfg": {"width": 16, "heads": 2, "layers": 1},
}


@pytest.fixture(scope="module")
def open_clip_folder(tmp_path_factory):
    import open_clip
    import torch
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("open_clip")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": OPEN_CLIP}))
    torch.manual_seed(0)
    save_file(open_clip.CLIP(**OPEN_CLIP).state_dict(), folder / "open_clip_model.safetensors")
    return folder


@pytest.fixture
def clip_folder(tmp_path):
    import transformers

    letters = "abcdefghijklmnopqrstuvwxyz"
    tokens = [*letters, *(f"{x}</w>" for x in letters), "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    small = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1}
    config = transformers.CLIPConfig(
        text_config=small | {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53},
        vision_config=small | {"image_size": 224, "patch_size": 32},
        projection_dim=16,
    )
    transformers.set_seed(0)
    transformers.CLIPModel(config).save_pretrained(tmp_path)
    transformers.CLIPTokenizer(vocab=vocabulary, merges=[]).save_pretrained(tmp_path)
    transformers.CLIPImageProcessor().save_pretrained(tmp_path)
    return tmp_path


@pytest.fixture(params=["open_clip", "clip"])
def tiny(request):
    prefix = "open_clip:local-dir:" if request.param == "open_clip" else ""
    return load_image_text_encoder(f"{prefix}{request.getfixturevalue(f'{request.param}_folder')}")


def test_a_text_has_one_unit_vector_whatever_is_beside_it(tiny):
    texts = ["acid", "ice " * 500, "", *["flame"] * 200]
    together = tiny.texts(texts)
    with ThreadPoolExecutor(3) as pool:
        alone = np.concatenate(list(pool.map(lambda text: tiny.texts([text]), texts[:3])))
    assert (together.shape, together.dtype) == ((203, 16), np.float32)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)
    assert alone == pytest.approx(together[:3], abs=1e-5)
    assert together[0] @ together[1] < 0.999


def test_the_side_of_a_wide_frame_is_seen(tiny):
    plain = Image.new("RGB", (320, 180), "white")
    marked = plain.copy()
    marked.paste("red", (0, 0, 50, 180))
    white, grey_scale, with_mark = tiny.images([plain, plain.convert("L"), marked])
    assert white @ grey_scale == pytest.approx(1, abs=1e-5)
    assert white @ with_mark < 0.999


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("EVA02-E-14-plus", "open_clip:EVA02-E-14-plus/laion2b_s9b_b144k"),
        ("EVA02-E-14-plus/typo", "open_clip:EVA02-E-14-plus/laion2b_s9b_b144k"),
        ("EVA-CLIP-8B/any", "ARCH/TAG"),
    ],
)
def test_an_open_clip_name_without_weights_is_refused_on_first_use(name, remedy):
    encoder = load_image_text_encoder(f"open_clip:{name}")
    with pytest.raises(InputError, match=remedy):
        encoder.texts(["acid"])


def test_an_open_clip_folder_without_weights_is_refused(tmp_path):
    (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": OPEN_CLIP}))
    with pytest.raises(ModelError, match="weights"):
        load_image_text_encoder(f"open_clip:local-dir:{tmp_path}").texts(["acid"])


def test_a_model_with_half_its_weights_is_refused(clip_folder):
    from safetensors.numpy import load, save_file

    weights = load((clip_folder / "model.safetensors").read_bytes())
    half = {name: weight for name, weight in weights.items() if name.startswith("vis")}
    save_file(half, clip_folder / "model.safetensors")
    with pytest.raises(ModelError, match="lacks weights"):
        load_image_text_encoder(str(clip_folder)).texts(["acid"])


def test_a_model_of_text_alone_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ModelError, match="is a bert model"):
        load_image_text_encoder(str(tmp_path)).texts(["acid"])


def test_a_models_own_code_is_not_run(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match="custom code"):
        load_image_text_encoder(str(tmp_path)).texts(["acid"])
    assert not (tmp_path / "ran").exists()


@pytest.mark.models
def test_siglip_matches_colours_to_their_names():
    siglip = load_image_text_encoder("google/siglip-base-patch16-224")
    colours = ["red", "green", "blue"]
    images = siglip.images([Image.new("RGB", (320, 180), colour) for colour in colours])
    texts = siglip.texts([f"A plain {colour} background." for colour in colours])
    assert (images @ texts.T).argmax(axis=1).tolist() == [0, 1, 2]
