# API and worker processes on your own Postgres and S3-compatible store. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [api, worker]

images:
  - name: cutline
    newName: registry.example.com/cutline
    newTag: 0.1.0

# A change here restarts the pods.
configMapGenerator:
  - name: cutline
    literals:
      - CUTLINE_PHOTO_STORE=s3://newsroom/cutline
      - AWS_ENDPOINT_URL=https://s3.example.com
      # The default is the node's number of cores, and each worker needs memory of its own.
      - CUTLINE_WORKERS=2
