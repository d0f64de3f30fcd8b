# The tools for the jobs on Kubernetes. Nothing here is fitted to a job: no fields are picked or hidden.
name: kubernetes
mode: list
env:
  KUBE_URL: {description: The API server}
  KUBE_CA: {description: The file with the cluster's CA certificate}
  KUBE_TOKEN: {description: A token}
api:
  url: ${KUBE_URL}
  spec: ${KUBE_URL}/openapi/v2
  tls: {ca: "${KUBE_CA}"}
  headers:
    Authorization: Bearer ${KUBE_TOKEN}
tools:
  - {name: list_pods, operation: "GET /api/v1/namespaces/{namespace}/pods"}
  - {name: get_pod, operation: "GET /api/v1/namespaces/{namespace}/pods/{name}"}
  - {name: list_deployments, operation: "GET /apis/apps/v1/namespaces/{namespace}/deployments"}
  - {name: get_deployment, operation: "GET /apis/apps/v1/namespaces/{namespace}/deployments/{name}"}
