apiVersion: 1
providers:
  - {name: stepnote, type: file, options: {path: /etc/grafana/dashboards}}
