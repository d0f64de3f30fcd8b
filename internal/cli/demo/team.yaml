# The demo as a team runs it: the agent has one key, and a person with another approves what it deletes.
extends: toolgate.yaml
tools:
  - name: delete_task
    approve: true
    ask: '"Delete task \(.path.id)"'
server:
  keys:
    - {name: agent, key: "${DEMO_AGENT_KEY}"}
    - {name: gardener, key: "${DEMO_APPROVER_KEY}", approves: true}
  approvals: {wait: 0s}
