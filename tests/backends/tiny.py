"""Text models with random weights, small enough to make in a moment."""

SIZES = {
    "vocab_size": 96,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "initializer_range": 0.1,
    "pad_token_id": None,
    "bos_token_id": None,
    "eos_token_id": 0,
}


def tiny_config(family, **options):
    from transformers import AutoConfig

    return AutoConfig.for_model(family, **SIZES | options)


def tiny_model(family, **options):
    import torch
    from transformers import AutoModelForCausalLM

    torch.manual_seed(0)
    config = tiny_config(family, **options)
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    # Biases and norms start out doing nothing, which would hide one that is left out.
    for weights in model.parameters():
        if weights.ndim == 1:
            weights.data += 0.3 * torch.randn_like(weights)
    return model
