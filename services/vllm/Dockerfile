# vLLM's own image, with the audio libraries that it leaves out, the roles' configs, and no root.
FROM vllm/vllm-openai:v0.32.0
RUN uv pip install --system --no-cache "vllm[audio]==0.32.0" av==18.1.1 soundfile==0.14.0 soxr==1.2.0 \
 && install -d -o 2000 -g 0 -m 775 /cache /library /home/vllm
COPY *.yaml /etc/vllm/
ENV HOME=/home/vllm \
    HF_HOME=/cache/huggingface \
    VLLM_CACHE_ROOT=/cache/vllm \
    HF_HUB_DISABLE_TELEMETRY=1 \
    VLLM_NO_USAGE_STATS=1
WORKDIR /home/vllm
USER 2000:0
ENTRYPOINT []
CMD ["vllm", "serve", "--config", "/etc/vllm/vlm.yaml", "--host=0.0.0.0"]
