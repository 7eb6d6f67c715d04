apiVersion: apps/v1
kind: Deployment
metadata:
  name: aggregator
  labels: {stepnote/user: ours}
spec:
  selector: {matchLabels: {app: aggregator}}
  template:
    metadata:
      labels: {app: aggregator}
      annotations: {prometheus.io/port: "8002"}
    spec:
      containers:
        - name: main
          command: [vllm, serve, --config, /etc/vllm/aggregator.yaml, --host=0.0.0.0, --gpu-memory-utilization=0.95, --shutdown-timeout=60]
          ports: [{name: http, containerPort: 8002}]
---
apiVersion: v1
kind: Service
metadata: {name: aggregator}
spec:
  selector: {app: aggregator}
  ports: [{name: http, port: 8002, targetPort: http}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: aggregator}
spec:
  scaleTargetRef: {name: aggregator}
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.stepnote.svc:9090
        query: sum(avg_over_time(vllm:num_requests_waiting{job="aggregator"}[2m]))
        threshold: "8"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.stepnote.svc:9090
        query: sum(avg_over_time(vllm:num_requests_running{job="aggregator"}[2m]))
        threshold: "48"
