apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres}
spec:
  serviceName: postgres
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      containers:
        - name: main
          image: postgres:17.11-bookworm
          args: [postgres, -c, max_connections=300]
          env:
            - {name: POSTGRES_USER, value: stepnote}
            - {name: POSTGRES_DB, value: stepnote}
            - {name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: stepnote, key: POSTGRES_PASSWORD}}}
            - {name: PGDATA, value: /var/lib/postgresql/data/17} # initdb refuses a volume's root
          ports: [{name: postgres, containerPort: 5432}]
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1, --username=stepnote]}
            timeoutSeconds: 5
          resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 4Gi}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: run, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: run, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec:
  selector: {app: postgres}
  ports: [{port: 5432, targetPort: postgres}]
