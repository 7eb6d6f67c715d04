# The text model that writes instructions: vllm serve --config services/vllm/aggregator.yaml
model: Qwen/Qwen3-4B-Instruct-2507
host: 127.0.0.1 # --host 0.0.0.0 in a container
port: 8002

max-model-len: 16384 # the checkpoint's own 262,144 would not fit on most GPUs

generation-config: vllm # or the checkpoint's top_k and top_p would apply to every retry
structured-outputs-config: {backend: xgrammar}
max-logprobs: 20
logprobs-mode: raw_logprobs # choices are made at temperature 0, and their odds read from before it
enable-prefix-caching: true
enable-prompt-tokens-details: true # for the count of cached tokens

max-num-seqs: 64
max-num-queued-reqs: 256 # more get a 503, which stepnote tries again
