apiVersion: apps/v1
kind: StatefulSet
metadata: {name: s3}
spec:
  serviceName: s3
  selector: {matchLabels: {app: s3}}
  template:
    metadata: {labels: {app: s3}}
    spec:
      securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
      terminationGracePeriodSeconds: 60
      containers:
        - name: main
          image: chrislusf/seaweedfs:4.18
          args:
            - server
            - -dir=/data
            - -ip=127.0.0.1 # its other parts ask for no key
            - -volume.max=0
            - -master.volumeSizeLimitMB=1024
            - -master.volumePreallocate=false
            - -master.telemetry=false
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port=8333
            - -s3.port.iceberg=0
            - -s3.iam=false
          env:
            - {name: AWS_ACCESS_KEY_ID, valueFrom: {secretKeyRef: {name: stepnote, key: S3_ACCESS_KEY}}}
            - {name: AWS_SECRET_ACCESS_KEY, valueFrom: {secretKeyRef: {name: stepnote, key: S3_SECRET_KEY}}}
          ports: [{name: s3, containerPort: 8333}]
          readinessProbe: {httpGet: {port: s3, path: /healthz}, timeoutSeconds: 5}
          resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 4Gi}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes: [{name: tmp, emptyDir: {}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 500Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: s3}
spec:
  selector: {app: s3}
  ports: [{port: 8333, targetPort: s3}]
