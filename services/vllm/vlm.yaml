# DynaStride's vision model: vllm serve --config services/vllm/vlm.yaml
model: Qwen/Qwen2.5-VL-7B-Instruct
host: 127.0.0.1 # --host 0.0.0.0 in a container
port: 8001

max-model-len: 8192
limit-mm-per-prompt: {image: 32, video: 0}
# 2,048 tokens of 28 x 28 pixels, which leaves the paper's strip of ten frames whole.
mm-processor-kwargs: {max_pixels: 1605632}

generation-config: vllm # or the checkpoint's repetition penalty would apply to every request
structured-outputs-config: {backend: xgrammar}
enable-prefix-caching: true
enable-prompt-tokens-details: true # for the count of cached tokens

max-num-seqs: 64
max-num-queued-reqs: 256 # more get a 503, which stepnote tries again
