# An agent may scale Deployments between 1 and 5, in the namespace dev only.
name: scaling
api:
  url: ${KUBE_URL}
  spec_path: /openapi/v2
  headers: {Authorization: "Bearer ${KUBE_TOKEN}"}
  tls: {ca: "${KUBE_CA}"}
x-bounded: &bounded
  arguments:
    spec.replicas: {minimum: 1, maximum: 5, description: From 1 to 5 replicas.}
x-routes:
  - &patch-scale PATCH /apis/apps/v1/namespaces/{namespace}/deployments/{name}/scale
  - &patch PATCH /apis/apps/v1/namespaces/{namespace}/deployments/{name}
tools:
  - match:
      routes: ["* /apis/apps/v1/namespaces/{namespace}/deployments/**", "PATCH /api/v1/namespaces/{namespace}"]
      except: ["DELETE /apis/apps/v1/namespaces/*/deployments/**", "* /apis/apps/v1/namespaces/*/deployments/*/status"]
    arguments:
      namespace: {enum: [dev]}
  - {<<: *bounded, name: merge_scale, operation: *patch-scale, body_type: application/merge-patch+json}
  - {<<: *bounded, name: patch_scale, operation: *patch-scale, body_type: application/strategic-merge-patch+json}
  - {<<: *bounded, name: merge_deployment, operation: *patch, body_type: application/merge-patch+json}
  - {<<: *bounded, name: patch_deployment, operation: *patch, body_type: application/strategic-merge-patch+json}
  - {<<: *bounded, name: replace_scale, operation: replaceAppsV1NamespacedDeploymentScale}
  - {<<: *bounded, name: replace_deployment, operation: replaceAppsV1NamespacedDeployment}
  - {<<: *bounded, name: create_deployment, operation: createAppsV1NamespacedDeployment}
  # A guard cannot see into these two bodies, so the tools are withheld.
  - {<<: *bounded, name: json_patch_scale, operation: *patch-scale, body_type: application/json-patch+json}
  - {<<: *bounded, name: apply_scale, operation: *patch-scale, body_type: application/apply-patch+yaml}
  # This operation calls its placeholder name, not namespace.
  - {name: label_namespace, operation: patchCoreV1Namespace, body_type: application/merge-patch+json}
