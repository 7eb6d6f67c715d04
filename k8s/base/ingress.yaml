apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  # Uploads and event streams pass unbuffered and unhurried. The API limits a body's size itself.
  # No access log: a link's address is its secret.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
    nginx.ingress.kubernetes.io/enable-access-log: "false"
    # Traefik buffers nothing, and its time limit is set on its entry point; see docs/operations.md.
    traefik.ingress.kubernetes.io/router.observability.accesslogs: "false"
spec:
  tls: [{hosts: [stepnote.example.edu], secretName: stepnote-tls}]
  rules:
    - host: stepnote.example.edu
      http:
        paths: # all but the probes and /metrics
          - {path: /, pathType: Exact, backend: {service: {name: api, port: {name: http}}}}
          - {path: /v1, pathType: Prefix, backend: {service: {name: api, port: {name: http}}}}
          - {path: /ui, pathType: Prefix, backend: {service: {name: api, port: {name: http}}}}
          - {path: /docs, pathType: Exact, backend: {service: {name: api, port: {name: http}}}}
          - {path: /openapi.json, pathType: ImplementationSpecific, backend: {service: {name: api, port: {name: http}}}}
