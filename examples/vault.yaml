# An agent that audits a key-value engine in Vault: which secrets there are, how old, and whose. It never sees a value.
#   VAULT_ADDR=https://vault.example.com:8200 VAULT_TOKEN=... toolgate serve examples/vault.yaml
name: vault
description: The names, ages and owners of the secrets under secret/, without their values.
instructions: Find secrets that are old or have no owner, and label them. People read and rotate the values.
env:
  VAULT_ADDR: {description: "The Vault server, as in https://vault.example.com:8200"}
  VAULT_TOKEN: {description: "A token whose policy allows list, read and patch on secret/metadata/*"}
api:
  url: ${VAULT_ADDR}/v1
  spec_path: /sys/internal/specs/openapi  # it describes the engines that the token can see
  headers:
    X-Vault-Token: ${VAULT_TOKEN}
tools:
  - name: list_secrets
    operation: GET /secret/metadata/{path}/
    description: Lists the names in a folder, such as team. A name that ends in / is a folder.
    fixed: {list: "true"}
    empty_last_segment: true
  - name: get_secret_metadata
    operation: GET /secret/metadata/{path}
    description: Returns when a secret such as team/db was written, its versions and its labels.
  - name: label_secret
    operation: PATCH /secret/metadata/{path}
    description: Sets labels on a secret, such as its owner. Its other labels stay.
    body_type: application/merge-patch+json  # the document says plain JSON, which Vault refuses
    only: [custom_metadata]  # max_versions and delete_version_after could destroy values
never:
  - "* /secret/data/**"
  - "* /secret/destroy/**"
  - "* /sys/raw/**"
