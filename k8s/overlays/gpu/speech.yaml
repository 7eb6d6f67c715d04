apiVersion: apps/v1
kind: Deployment
metadata:
  name: speech
  labels: {stepnote/user: ours}
spec:
  selector: {matchLabels: {app: speech}}
  template:
    metadata:
      labels: {app: speech}
      annotations: {prometheus.io/port: "8004"}
    spec:
      containers:
        - name: main
          command: [vllm, serve, --config, /etc/vllm/speech.yaml, --host=0.0.0.0, --gpu-memory-utilization=0.95, --shutdown-timeout=60]
          ports: [{name: http, containerPort: 8004}]
---
apiVersion: v1
kind: Service
metadata: {name: speech}
spec:
  selector: {app: speech}
  ports: [{name: http, port: 8004, targetPort: http}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: speech}
spec:
  scaleTargetRef: {name: speech}
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.stepnote.svc:9090
        query: sum(avg_over_time(vllm:num_requests_waiting{job="speech"}[2m]))
        threshold: "8"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.stepnote.svc:9090
        query: sum(avg_over_time(vllm:num_requests_running{job="speech"}[2m]))
        threshold: "24"
