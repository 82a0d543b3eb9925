apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../process, service.yaml]
nameSuffix: -api
labels:
  # It is also the process's role.
  - pairs: {app.kubernetes.io/component: api}
    includeSelectors: true
patches:
  # Without a key of yours, the first pod would make one and take it along when it goes. So none starts without.
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: CUTLINE_API_KEY
          valueFrom:
            secretKeyRef: {name: cutline-key, key: key}
