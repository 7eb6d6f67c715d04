# ExpStar's model: vllm serve --config services/vllm/expstar.yaml [--lora-modules NAME=FOLDER]
model: Qwen/Qwen2.5-VL-7B-Instruct
host: 127.0.0.1 # --host 0.0.0.0 in a container
port: 8003

enable-lora: true
max-lora-rank: 16 # the paper's is 8
max-loras: 4 # in one batch

max-model-len: 32768
limit-mm-per-prompt: {image: 32, video: 0}
mm-processor-kwargs: {max_pixels: 1605632} # 2,048 tokens of 28 x 28 pixels

generation-config: vllm # or the checkpoint's repetition penalty would apply to every request
structured-outputs-config: {backend: xgrammar}
max-logprobs: 20
logprobs-mode: raw_logprobs # RET and REL are chosen at temperature 0, and read from before it
enable-prefix-caching: true # a step's calls share their frames
enable-prompt-tokens-details: true # for the count of cached tokens

max-num-seqs: 64
max-num-queued-reqs: 256 # more get a 503, which stepnote tries again
