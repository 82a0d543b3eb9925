apiVersion: v1
kind: Service
metadata:
  name: cutline
spec:
  selector: {app.kubernetes.io/name: cutline}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cutline
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: cutline}
