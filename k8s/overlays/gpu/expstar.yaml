apiVersion: apps/v1
kind: Deployment
metadata:
  name: expstar
  labels: {stepnote/user: ours}
spec:
  selector: {matchLabels: {app: expstar}}
  template:
    metadata:
      labels: {app: expstar}
      annotations: {prometheus.io/port: "8003"}
    spec:
      containers:
        - name: main
          command: [vllm, serve, --config, /etc/vllm/expstar.yaml, --host=0.0.0.0, --gpu-memory-utilization=0.95, --shutdown-timeout=60]
          ports: [{name: http, containerPort: 8003}]
---
apiVersion: v1
kind: Service
metadata: {name: expstar}
spec:
  selector: {app: expstar}
  ports: [{name: http, port: 8003, targetPort: http}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: expstar}
spec:
  scaleTargetRef: {name: expstar}
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.stepnote.svc:9090
        query: sum(avg_over_time(vllm:num_requests_waiting{job="expstar"}[2m]))
        threshold: "8"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.stepnote.svc:9090
        query: sum(avg_over_time(vllm:num_requests_running{job="expstar"}[2m]))
        threshold: "48"
