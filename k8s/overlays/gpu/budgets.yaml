apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: vlm}
spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: vlm}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: aggregator}
spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: aggregator}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: expstar}
spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: expstar}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: speech}
spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: speech}}}
