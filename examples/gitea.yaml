# An agent that triages issues and proposes changes in Gitea. People merge.
#   GITEA_URL=https://git.example.com GITEA_TOKEN=... toolgate serve examples/gitea.yaml
name: gitea
description: Issues and pull requests in Gitea, without merging or approving.
instructions: Work on issues and propose changes as pull requests. People review and merge them in Gitea.
env:
  GITEA_URL: {description: "The Gitea server, as in https://git.example.com"}
  GITEA_TOKEN: {description: "An access token with the issue and repository scopes"}
api:
  url: ${GITEA_URL}/api/v1
  spec: ${GITEA_URL}/swagger.v1.json  # the server's own, so the tools fit its version
  headers:
    Authorization: token ${GITEA_TOKEN}
tools:
  - name: search_repos
    operation: GET /repos/search
    description: Finds repositories by a word of their name. Start here to learn an owner and repo.
    only: [q, page, limit]
  - name: read_file
    operation: GET /repos/{owner}/{repo}/raw/{filepath}
    description: Returns a file's content, from the default branch unless ref names another.
  - name: list_issues
    operation: GET /repos/{owner}/{repo}/issues
    description: Lists a repository's issues, newest first. It leaves out pull requests.
    only: [state, labels, q, page, limit]
    fixed: {type: issues}
    fields: [number, title, state, user.login, labels.name, updated_at]  # read_result has the rest
  - name: get_issue
    operation: GET /repos/{owner}/{repo}/issues/{index}
    description: Returns one issue with its text. list_comments has the discussion.
  - name: list_comments
    operation: GET /repos/{owner}/{repo}/issues/{index}/comments
    description: Lists the comments on an issue or a pull request.
    fields: [id, user.login, body, created_at]
  - name: create_issue
    operation: POST /repos/{owner}/{repo}/issues
    description: Files an issue. Look for a duplicate with list_issues first.
    only: [title, body]
  - name: add_comment
    operation: POST /repos/{owner}/{repo}/issues/{index}/comments
    description: Comments on an issue or a pull request.
  - name: close_issue  # one narrow tool, cut from an operation that can edit anything
    operation: PATCH /repos/{owner}/{repo}/issues/{index}
    description: Closes an issue, or a pull request without merging it.
    only: []
    fixed: {state: closed}
    confirm: true
  - name: list_pull_requests
    operation: GET /repos/{owner}/{repo}/pulls
    description: Lists a repository's pull requests.
    only: [state, page, limit]
    fields: [number, title, state, user.login, head.ref, base.ref]
  - name: create_pull_request
    operation: POST /repos/{owner}/{repo}/pulls
    description: Proposes merging the branch head into base. It does not merge.
    only: [title, body, head, base]
  - name: review_pull_request
    operation: POST /repos/{owner}/{repo}/pulls/{index}/reviews
    description: Comments on a pull request's changes, or asks for changes. It cannot approve.
    arguments:
      event: {enum: [COMMENT, REQUEST_CHANGES]}
never:
  - POST /repos/{owner}/{repo}/pulls/{index}/merge
  - DELETE /repos/{owner}/{repo}
  - "* /admin/**"
