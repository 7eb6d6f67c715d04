# A drain takes one replica at a time. It may take the only one, since jobs wait and lose nothing.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: api}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: worker}
spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: worker}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: embedder}
spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: embedder}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: retriever}
spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: retriever}}}
