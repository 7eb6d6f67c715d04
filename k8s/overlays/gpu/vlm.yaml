apiVersion: apps/v1
kind: Deployment
metadata:
  name: vlm
  labels: {stepnote/user: ours}
spec:
  selector: {matchLabels: {app: vlm}}
  template:
    metadata:
      labels: {app: vlm}
      annotations: {prometheus.io/port: "8001"}
    spec:
      containers:
        - name: main
          command: [vllm, serve, --config, /etc/vllm/vlm.yaml, --host=0.0.0.0, --gpu-memory-utilization=0.95, --shutdown-timeout=60]
          ports: [{name: http, containerPort: 8001}]
---
apiVersion: v1
kind: Service
metadata: {name: vlm}
spec:
  selector: {app: vlm}
  ports: [{name: http, port: 8001, targetPort: http}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: vlm}
spec:
  scaleTargetRef: {name: vlm}
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.stepnote.svc:9090
        query: sum(avg_over_time(vllm:num_requests_waiting{job="vlm"}[2m]))
        threshold: "8"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.stepnote.svc:9090
        query: sum(avg_over_time(vllm:num_requests_running{job="vlm"}[2m]))
        threshold: "48"
