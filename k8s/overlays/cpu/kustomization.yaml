# No GPU and no vLLM: each worker holds the cpu profile's chat and speech models.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: stepnote
resources: [../../base]
components: [../../restricted]
images: [{name: stepnote-services, newName: stepnote-full}]
configMapGenerator:
  - {name: settings, behavior: merge, literals: [STEPNOTE_PROFILE=cpu]}
patches:
  - path: worker.yaml
  - target: {kind: ScaledObject, name: worker}
    patch: |
      - {op: replace, path: /spec/triggers/0/metadata/targetQueryValue, value: "1"}
