# Reached by `kubectl port-forward`. It keeps nothing: the dashboard comes from monitoring/.
apiVersion: apps/v1
kind: Deployment
metadata: {name: grafana}
spec:
  selector: {matchLabels: {app: grafana}}
  template:
    metadata: {labels: {app: grafana}}
    spec:
      securityContext: {runAsUser: 472, runAsGroup: 0}
      containers:
        - name: main
          image: grafana/grafana:13.2.3
          envFrom: [{configMapRef: {name: grafana-variables}}]
          env:
            - {name: GF_SECURITY_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: stepnote, key: GRAFANA_PASSWORD}}}
          ports: [{name: http, containerPort: 3000}]
          readinessProbe: {httpGet: {port: http, path: /api/health}}
          resources: {requests: {cpu: 50m, memory: 256Mi}, limits: {memory: 1Gi}}
          volumeMounts:
            - {name: datasource, mountPath: /etc/grafana/provisioning/datasources}
            - {name: provider, mountPath: /etc/grafana/provisioning/dashboards}
            - {name: dashboard, mountPath: /etc/grafana/dashboards}
            - {name: data, mountPath: /var/lib/grafana}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: datasource, configMap: {name: grafana-datasource}}
        - {name: provider, configMap: {name: grafana-provider}}
        - {name: dashboard, configMap: {name: grafana-dashboard}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
