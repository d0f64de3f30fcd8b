# Three replicas of toolgate. The tests apply this file to a kube-apiserver and run its profile,
# but start no pod. Bring your own image, Redis or Valkey, and ingress with TLS.
#
#   kubectl create secret generic toolgate \
#     --from-literal=API_URL=https://api.example.com --from-literal=API_TOKEN=... \
#     --from-literal=STORE_URL=redis://redis:6379 --from-literal=STATE_KEY="$(openssl rand -hex 32)" \
#     --from-literal=AGENT_KEY="$(openssl rand -hex 32)" --from-literal=METRICS_KEY="$(openssl rand -hex 32)"
#   kubectl apply -f kubernetes.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: toolgate
data:
  toolgate.yaml: |
    name: example
    api:
      url: ${API_URL}
      spec_path: /openapi.yaml
      headers:
        Authorization: Bearer ${API_TOKEN}
    tools:
      - match: {methods: [GET]}
    server:
      keys:
        - {name: agent, key: "${AGENT_KEY}"}
        - {name: prometheus, key: "${METRICS_KEY}", metrics: true, groups: []}
      store: ${STORE_URL}
      state_key: ${STATE_KEY}
      audit: /dev/stdout  # for the log collector; use a volume if a write's line must be on disk first
      log_format: json
      reload: 1m          # picks up edits to this ConfigMap
      drain_delay: 10s    # time for the pod to leave the Service's endpoints
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: toolgate
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: toolgate}
  template:
    metadata:
      labels: {app: toolgate}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 150  # above drain_delay, api.timeout and 12 seconds
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: toolgate
          image: toolgate:local  # built from the Dockerfile
          args: [serve, /config/toolgate.yaml, --http, "0.0.0.0:8080"]
          envFrom:
            - secretRef: {name: toolgate}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /health, port: http}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1280Mi}  # above server.held_bytes, server.kept_bytes and the document
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: toolgate}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: toolgate
spec:
  selector: {app: toolgate}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: toolgate
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: toolgate}
