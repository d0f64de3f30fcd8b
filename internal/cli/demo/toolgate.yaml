name: demo
instructions: A task tracker. People approve tasks in the app.
api:
  spec_path: /openapi.yaml
  credentials:
    key: ${DEMO_KEY}
tools:
  - operation: listTasks
  - operation: createTask
    omit: [skipReview]
    fixed: {source: agent}
  - operation: actOnTask
    description: Starts or pauses a task. It does not approve one.
  - operation: attachFile
  - operation: getAccount
  - name: delete_task
    operation: deleteTask
    confirm: true
never:
  - POST /tasks/{id}/approve
files:
  dirs: [intake]
  remote_callers: true
