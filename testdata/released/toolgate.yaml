# Written for the first release, which wrote audit.jsonl from it against the sample API. Neither is to be changed.
name: tracker
description: Tasks and their approvals.
version: 1.0.0
instructions: People approve tasks in the app.
mode: list
dialect: standard
x-short: &short [id, title]
env:
  DEMO_KEY: {description: The API's key, required: true, pattern: '[\w-]+'}
  STAGE: {default: test}
switch:
  STAGE:
    test: {prefix: test_}
    live: {}
api:
  url: ${API_URL}/v1
  strip_suffix: /v1
  spec_path: /openapi.yaml
  timeout: 30s
  headers: {X-Team: "${TEAM:-garden}"}
  credentials: {key: "${DEMO_KEY}"}
tools:
  - {name: list_tasks, operation: listTasks, group: tasks, fields: *short, rename: {status: state}, pinned: true}
  - name: create_task
    operation: POST /tasks
    title: File a task
    keywords: [ticket]
    omit: [skipReview]
    fixed: {source: agent}
    arguments: {title: {maxLength: 20}}
    hints: {destructive: false}
    result: {jq: "{id, source}", summary: '"Task \(.id)."', screen: true}
  - {name: act_on_task, operation: actOnTask, only: []}
  - {name: delete_task, operation: "DELETE /tasks/{id}", confirm: true}
  - {name: attach_file, operation: attachFile, files: {file: {path: path}}}
  - match: {methods: [GET]}
never: ["POST /tasks/{id}/approve"]
redact: {keys: [account], keep: [nextToken]}
files: {dirs: [.], max_bytes: 100000, refuse_empty: true}
advice: {"404": List the tasks first.}
resources: [{uri: "tracker://tasks", name: tasks, operation: listTasks}]
prompts: [{name: triage, arguments: [{name: tone, default: brief}], text: "Sort the tasks. Be {{tone}}."}]
limits: {result_chars: 10000, redirects: 2}
server:
  keys: [{name: bot, key: "${BOT_KEY}", groups: [tasks], read_only: true}]
  rate: 50
  in_flight: 8
  kept_for: 5m
  log_level: error
  audit: audit.jsonl
package: {plugin_name: tracker, license: MIT}
