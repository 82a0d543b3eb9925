# What the two roles have in common.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml]
labels:
  - pairs: {app.kubernetes.io/name: cutline}
    includeSelectors: true
