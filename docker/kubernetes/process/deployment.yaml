apiVersion: apps/v1
kind: Deployment
metadata:
  name: cutline
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before the stop, and the 25 seconds that the service gives its work in hand.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cutline
          image: cutline
          env:
            - name: CUTLINE_ROLE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['app.kubernetes.io/component']
          envFrom:
            - configMapRef: {name: cutline}
            - secretRef: {name: cutline}
          ports:
            - {name: http, containerPort: 8080}
          # It does not query the database, since a restart would not end a database outage.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 12
          lifecycle:
            # Calls keep coming until the load balancer has heard of the stop.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: "1", memory: 2Gi, ephemeral-storage: 1Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: models, mountPath: /models}
            - {name: tmp, mountPath: /tmp}
      # A pod holds nothing that would be missed.
      volumes:
        - {name: data, emptyDir: {}}
        - {name: models, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
