# An agent that looks after the workloads of one namespace. It can scale between 1 and 5, and cannot read Secrets.
#   export KUBE_URL=https://cluster:6443 KUBE_CA=$PWD/ca.crt KUBE_TOKEN=... KUBE_NAMESPACE=shop
#   toolgate serve examples/kubernetes.yaml
name: kubernetes
description: Pods, Deployments and events in one namespace, with bounded scaling.
instructions: Find out why a workload is unwell, and scale it or restart a pod. People change everything else.
env:
  KUBE_URL: {description: "The API server, as in https://cluster:6443"}
  KUBE_CA: {description: The file with the cluster's CA certificate}
  KUBE_TOKEN: {description: "A token, as from kubectl create token"}
  KUBE_NAMESPACE: {description: The one namespace that the agent works in, required: true}
api:
  url: ${KUBE_URL}
  spec_path: /openapi/v2
  tls: {ca: "${KUBE_CA}"}
  headers:
    Authorization: Bearer ${KUBE_TOKEN}
noise: [managedFields]
tools:
  - name: list_pods
    operation: GET /api/v1/namespaces/{namespace}/pods
    description: Lists the pods, with the state of their containers.
    fixed: &namespace {namespace: "${KUBE_NAMESPACE}"}
    only: &filters [labelSelector, fieldSelector, limit, continue]
    fields: [metadata.name, status.phase, status.containerStatuses]
  - name: get_pod_log
    operation: GET /api/v1/namespaces/{namespace}/pods/{name}/log
    description: Returns a container's log. Give tailLines, and previous for one that has crashed.
    fixed: *namespace
    only: [container, previous, tailLines, sinceSeconds]
  - name: list_events
    operation: GET /api/v1/namespaces/{namespace}/events
    description: Lists recent events. fieldSelector involvedObject.name=NAME gives those of one object.
    fixed: *namespace
    only: *filters
    fields: [type, reason, message, involvedObject.name, lastTimestamp]
  - name: list_deployments
    operation: GET /apis/apps/v1/namespaces/{namespace}/deployments
    description: Lists the Deployments, with how many replicas are wanted and ready.
    fixed: *namespace
    only: *filters
    fields: [metadata.name, spec.replicas, status.readyReplicas]
  - name: get_deployment
    operation: GET /apis/apps/v1/namespaces/{namespace}/deployments/{name}
    description: Returns one Deployment, with its pod template.
    fixed: *namespace
    only: []
  - name: scale_deployment
    operation: PATCH /apis/apps/v1/namespaces/{namespace}/deployments/{name}/scale
    description: 'Sets the number of replicas, from 1 to 5. spec is {"replicas": N}.'
    body_type: application/merge-patch+json
    parameters: {spec: {in: body, type: object, required: true}}  # the document gives a patch no fields
    fixed: *namespace
    only: [spec.replicas]
    arguments:
      spec.replicas: {type: integer, minimum: 1, maximum: 5}
  - name: restart_pod
    operation: DELETE /api/v1/namespaces/{namespace}/pods/{name}
    description: Deletes a pod, so that its Deployment starts another.
    fixed: *namespace
    only: []
    lookup:
      pod: {operation: "GET /api/v1/namespaces/{namespace}/pods/{name}"}
    rules:
      - {require: '$pod.metadata.ownerReferences != null', reason: Nothing would start this pod again.}
    confirm: true
budgets:
  - {tools: [writes], max: 10, per: 1h, else: approve}
never:
  - "* /api/v1/namespaces/{namespace}/secrets/**"
  - "* /api/v1/namespaces/{namespace}/pods/{name}/exec"
