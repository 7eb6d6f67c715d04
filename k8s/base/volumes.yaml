# Pods on several nodes share these, so their storage class must offer ReadWriteMany.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: models} # downloads and conversions, so that a new pod fetches nothing
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 100Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: library} # knowledge bases, adapters, and what they are made from
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 100Gi}}
