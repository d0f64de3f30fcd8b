# An agent that triages issues and reviews pull requests on GitHub: 10 tools of over 1,200 operations.
#   GITHUB_TOKEN=... toolgate serve examples/github.yaml
name: github
description: Issues and pull requests on GitHub, without merging or approving.
instructions: Triage issues and review pull requests. People approve and merge on GitHub.
env:
  GITHUB_TOKEN: {description: "A fine-grained token with access to issues and pull requests"}
api:
  url: ${GITHUB_API_URL:-https://api.github.com}
  spec: ${GITHUB_SPEC:-https://raw.githubusercontent.com/github/rest-api-description/main/descriptions/api.github.com/api.github.com.json}
  headers:
    Authorization: Bearer ${GITHUB_TOKEN}
    X-GitHub-Api-Version: "2022-11-28"
tools:
  - name: search_issues
    operation: GET /search/issues
    description: Searches issues and pull requests. q takes qualifiers, as in "repo:owner/name is:issue is:open crash".
    only: [q, sort, page, per_page]
  - name: list_issues
    operation: GET /repos/{owner}/{repo}/issues
    description: Lists a repository's issues and pull requests, newest first.
    only: [state, labels, page, per_page]
    fields: [number, title, state, user.login, labels.name, updated_at]  # read_result has the rest
  - name: get_issue
    operation: GET /repos/{owner}/{repo}/issues/{issue_number}
    description: Returns one issue with its text. list_comments has the discussion.
  - name: list_comments
    operation: GET /repos/{owner}/{repo}/issues/{issue_number}/comments
    description: Lists the comments on an issue or a pull request.
    fields: [id, user.login, body, created_at]
  - name: create_issue
    operation: POST /repos/{owner}/{repo}/issues
    description: Files an issue. Look for a duplicate with search_issues first.
    only: [title, body, labels]
  - name: add_comment
    operation: POST /repos/{owner}/{repo}/issues/{issue_number}/comments
    description: Comments on an issue or a pull request.
  - name: close_issue  # one narrow tool, cut from an operation that can edit anything
    operation: PATCH /repos/{owner}/{repo}/issues/{issue_number}
    description: Closes an issue, or a pull request without merging it.
    only: [state_reason]
    fixed: {state: closed}
    arguments:
      state_reason: {enum: [completed, not_planned]}
    confirm: true
  - name: get_pull_request
    operation: GET /repos/{owner}/{repo}/pulls/{pull_number}
    description: Returns one pull request with its branches and state.
    fields: [number, title, body, state, draft, user.login, head.ref, head.sha, base.ref]
  - name: list_changed_files
    operation: GET /repos/{owner}/{repo}/pulls/{pull_number}/files
    description: Lists the files that a pull request changes, each with its patch.
    fields: [filename, status, patch]
  - name: review_pull_request
    operation: POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews
    description: Comments on a pull request's changes, or asks for changes. It cannot approve.
    arguments:
      event: {enum: [COMMENT, REQUEST_CHANGES]}
never:
  - PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge
  - PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge-async
  - POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}/events
  - DELETE /repos/{owner}/{repo}
