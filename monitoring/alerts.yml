# What each means, and what to do, is in docs/operations.md. The `job` label is the part's name.
# Every API reports the same queue, hence max and never sum.
groups:
  - name: stepnote
    rules:
      - alert: ApiDown
        expr: absent(up{job="api"} == 1)
        for: 3m
        labels: {severity: critical}
        annotations: {summary: No API answers.}

      - alert: ApiErrors
        expr: >-
          sum(rate(stepnote_http_requests_total{status=~"5.."}[10m]))
          / sum(rate(stepnote_http_requests_total[10m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "{{ $value | humanizePercentage }} of requests fail."}

      - alert: StoreDown
        expr: max by (store) (stepnote_store_up) == 0
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "The {{ $labels.store }} does not answer."}

      - alert: WorkersDown
        expr: absent(up{job="worker"} == 1)
        for: 10m
        labels: {severity: critical}
        annotations: {summary: No worker is alive.}

      - alert: ModelServerDown
        # A stopped container leaves no target, so a role that was there today counts too.
        expr: >-
          max by (job) (max_over_time(up{job=~"vlm|aggregator|expstar|speech|embedder|retriever"}[1d]))
          unless max by (job) (up unless on (job, instance) stepnote_service_ready == 0) == 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "No {{ $labels.job }} server is ready."}

      - alert: JobsWaiting
        expr: max by (reason) (stepnote_outage_seconds) > 15 * 60
        labels: {severity: critical}
        annotations:
          summary: "Jobs have waited {{ $value | humanizeDuration }} for the {{ $labels.reason }}."

      - alert: QueueStuck
        expr: >-
          max(stepnote_jobs{status="queued"}) > 0
          and max(max_over_time(stepnote_jobs{status="running"}[10m])) == 0
          and max(stepnote_outage_seconds) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $value }} jobs are queued, and no worker takes one."}

      - alert: QueueOld
        expr: max(stepnote_queue_age_seconds) > 4 * 3600
        labels: {severity: warning}
        annotations: {summary: "A job has been queued for {{ $value | humanizeDuration }}."}

      - alert: ModelQueueLong
        expr: avg by (job) (avg_over_time(vllm:num_requests_waiting[10m])) > 16
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Requests keep waiting on the {{ $labels.job }} server."}

      - alert: JobsFailing
        # Not the failures that a bad video or a dead link causes.
        expr: >-
          max by (code) (stepnote_jobs_failed{code=~"internal_error|worker_crashed|models_failed|.*_unavailable"})
          >= 3
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} jobs failed with {{ $labels.code }} in an hour."}

      - alert: StepsFailing
        expr: >-
          sum(increase(stepnote_flags_total{code="model_failed"}[1h]))
          / (sum(increase(stepnote_steps_total{how="written"}[1h])) >= 20) > 0.1
        labels: {severity: warning}
        annotations: {summary: "{{ $value | humanizePercentage }} of steps got no usable reply."}

      - alert: BaseStale
        expr: max by (base) (stepnote_base_stale) == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The rebuilt base {{ $labels.base }} cannot be loaded."}

      - alert: WebhooksPiling
        expr: max(stepnote_webhooks_pending) > 100
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} webhooks are undelivered."}
