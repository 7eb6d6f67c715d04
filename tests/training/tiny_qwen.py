"""A Qwen2.5-VL of two narrow layers with random weights, and a tokenizer of single bytes."""

SPECIAL = [
    *("<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>"),
    *("<|image_pad|>", "<|video_pad|>", "<|endoftext|>"),
]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% for part in message.content %}"
    "{% if part.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>"
    "{% else %}{{ part.text }}{% endif %}"
    "{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def write_tiny_qwen(folder):
    import torch
    import transformers as hf
    from tokenizers.pre_tokenizers import ByteLevel

    vocabulary = {token: n for n, token in enumerate([*sorted(ByteLevel.alphabet()), *SPECIAL])}
    tokenizer = hf.Qwen2Tokenizer(
        vocab=vocabulary, merges=[], eos_token="<|im_end|>", extra_special_tokens=SPECIAL
    )
    hf.Qwen2_5_VLProcessor(
        image_processor=hf.Qwen2VLImageProcessor(min_pixels=28 * 28, max_pixels=6 * 28 * 28),
        video_processor=hf.Qwen2VLVideoProcessor(),
        tokenizer=tokenizer,
        chat_template=TEMPLATE,
    ).save_pretrained(folder)
    size = {"hidden_size": 32, "intermediate_size": 32}
    config = hf.Qwen2_5_VLConfig(
        text_config=size
        | {
            "vocab_size": len(vocabulary),
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "initializer_range": 0.2,
            "bos_token_id": None,
            "eos_token_id": vocabulary["<|im_end|>"],
            "rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3]},
        },
        vision_config=size
        | {"depth": 1, "num_heads": 2, "out_hidden_size": 32, "fullatt_block_indexes": [0]},
        image_token_id=vocabulary["<|image_pad|>"],
        video_token_id=vocabulary["<|video_pad|>"],
        vision_start_token_id=vocabulary["<|vision_start|>"],
        vision_end_token_id=vocabulary["<|vision_end|>"],
    )
    torch.manual_seed(0)
    hf.Qwen2_5_VLForConditionalGeneration(config).save_pretrained(folder)
    return folder
