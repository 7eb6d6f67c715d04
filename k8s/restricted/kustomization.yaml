# The restricted Pod Security level, for every workload of an overlay.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: workload.yaml
    target: {kind: Deployment|StatefulSet|Job}
  - path: job-template.yaml
    target: {kind: CronJob}
  - target: {labelSelector: stepnote/user=ours}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: any}
      spec: {template: {spec: {securityContext: {runAsUser: 2000, runAsGroup: 0, fsGroup: 0}}}}
  - target: {kind: StatefulSet, name: prometheus}
    patch: |
      - {op: replace, path: /spec/template/spec/automountServiceAccountToken, value: true}
  # The container that waits is set up as the main one is.
  - target: {labelSelector: stepnote/waits}
    patch: |
      - {op: copy, from: /spec/template/spec/containers/0/env, path: /spec/template/spec/initContainers/0/env}
      - {op: copy, from: /spec/template/spec/containers/0/envFrom, path: /spec/template/spec/initContainers/0/envFrom}
      - {op: copy, from: /spec/template/spec/containers/0/resources, path: /spec/template/spec/initContainers/0/resources}
      - {op: copy, from: /spec/template/spec/containers/0/securityContext, path: /spec/template/spec/initContainers/0/securityContext}
      - {op: copy, from: /spec/template/spec/containers/0/volumeMounts, path: /spec/template/spec/initContainers/0/volumeMounts}
