# The tools for the jobs on Prefect. Nothing here is fitted to a job: no fields are picked or hidden.
name: prefect
mode: list
env:
  PREFECT_URL: {description: "The server, as in http://127.0.0.1:4200/api"}
api:
  url: ${PREFECT_URL}
  spec: ${PREFECT_URL}/openapi.json
tools:
  - {name: list_flows, operation: POST /flows/filter, hints: {read_only: true}}
  - {name: list_flow_runs, operation: POST /flow_runs/filter, hints: {read_only: true}}
  - {name: get_flow_run, operation: "GET /flow_runs/{id}"}
