# The labels are those of NVIDIA's GPU Operator.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}} # there may be no spare GPU
  template:
    spec:
      nodeSelector: {nvidia.com/gpu.present: "true"}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: nvidia.com/gpu.memory, operator: Gt, values: ["22000"]}]}]
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      containers:
        - name: main
          resources: # weights pass through the node's memory, EVA-CLIP's twice and in float32
            requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
            limits: {memory: 48Gi, nvidia.com/gpu: 1}
