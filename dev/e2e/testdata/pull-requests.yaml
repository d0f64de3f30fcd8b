# An agent may open pull requests and comment on them. People approve and merge.
name: pull-requests
api:
  spec: ${GITEA_URL}/swagger.v1.json
  headers:
    Authorization: token ${GITEA_TOKEN}
tools:
  - {name: open_pull, operation: "POST /repos/{owner}/{repo}/pulls"}
  - {name: get_pull, operation: "GET /repos/{owner}/{repo}/pulls/{index}"}
  - {name: comment, operation: "POST /repos/{owner}/{repo}/issues/{index}/comments"}
  # The same route approves, if its event says so.
  - {name: review, operation: "POST /repos/{owner}/{repo}/pulls/{index}/reviews", fixed: {event: COMMENT}}
never:
  - POST /repos/{owner}/{repo}/pulls/{index}/merge
  - POST /repos/{owner}/{repo}/pulls/{index}/reviews/{id}
