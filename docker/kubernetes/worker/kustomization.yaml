apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../process]
nameSuffix: -worker
labels:
  # It is also the process's role.
  - pairs: {app.kubernetes.io/component: worker}
    includeSelectors: true
