# As gpu-patch.yaml, for the templates of jobs.
apiVersion: batch/v1
kind: CronJob
metadata: {name: any}
spec:
  jobTemplate:
    spec:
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
              resources:
                requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
                limits: {memory: 48Gi, nvidia.com/gpu: 1}
