# These files as ConfigMaps, since k8s/ may not read outside its own folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - {name: alerts, files: [alerts.yml]}
  - {name: grafana-variables, envs: [grafana/grafana.conf]}
  - {name: grafana-datasource, files: [grafana/datasource.yml]}
  - {name: grafana-provider, files: [grafana/provider.yml]}
  - {name: grafana-dashboard, files: [grafana/stepnote.json]}
