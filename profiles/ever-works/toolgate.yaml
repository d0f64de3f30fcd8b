name: ever-works
description: Manage Ever Works' Works, Missions, Tasks, Goals and Agents, with approvals left to people.
version: 1.0.0
instructions: >-
  These tools act on the Ever Works platform as the owner of its key. No tool answers an inbox question,
  resolves an escalation, gives an approval, changes what needs one or installs an Agent Plugin.
  When work waits on one of those, tell the user, who answers in the app.
mode: list

env:
  EVER_WORKS_API_KEY:
    description: An API key, which starts with ew_live_.
    required: true
  EVER_WORKS_API_URL:
    description: The API's URL, with or without /api.
    default: http://localhost:3100
  EVER_WORKS_OPENAPI_SPEC_PATH:
    description: A file with the API's OpenAPI document. A production API does not serve its own, so it needs this.
    default: ""
  EVER_WORKS_SCOPE_SLUG:
    description: The Organization to act in, or @personal.
    default: ""
    secret: false
  MCP_TRANSPORT:
    description: stdio or streamable-http.
    default: stdio
  EVER_WORKS_MCP_PORT:
    description: The port for streamable-http, on all interfaces.
    default: "3200"
  EVER_WORKS_MCP_ALLOWED_ORIGINS:
    description: Browser origins that may call over HTTP, separated by commas.
    default: localhost:3000,127.0.0.1:3000
  EVER_WORKS_MCP_AUTH_MODE:
    description: What HTTP callers must send. One of shared-key, sign-in, shared-key-jwt, per-user-jwt and hybrid.
    default: shared-key
  EVER_WORKS_MCP_PUBLIC_URL:
    description: In sign-in mode, the URL that clients are given, with /mcp. It is localhost's unless set.
    default: ""

api:
  spec: ${EVER_WORKS_OPENAPI_SPEC_PATH}
  spec_path: /api/openapi.json
  overlays: [repairs.yaml]
  url: ${EVER_WORKS_API_URL}
  strip_suffix: /api
  timeout: 2m
  headers:
    x-scope-slug: ${EVER_WORKS_SCOPE_SLUG}
  caller_credential: {header: x-ever-works-jwt, prefix: Bearer}

server:
  origins: ["${EVER_WORKS_MCP_ALLOWED_ORIGINS}"]

switch:
  MCP_TRANSPORT:
    stdio: {}
    streamable-http:
      server: {http: "0.0.0.0:${EVER_WORKS_MCP_PORT}"}
  EVER_WORKS_MCP_AUTH_MODE:
    shared-key:
      api: &key-or-jwt
        headers: &key {x-api-key: "${EVER_WORKS_API_KEY}"}
        caller_credential: {optional: true}
      server:
        keys: &keys [{name: api-key, key: "${EVER_WORKS_API_KEY}"}]
    sign-in:
      api: *key-or-jwt
      server:
        keys: *keys
        oauth:
          resource: ${EVER_WORKS_MCP_PUBLIC_URL:-http://localhost:${EVER_WORKS_MCP_PORT}/mcp}
          login: {keys: true}
    shared-key-jwt:
      api: {headers: *key}
      server: {keys: *keys}
    per-user-jwt:
      server: {admit_credential: true}
    hybrid:
      api: *key-or-jwt
      server: {keys: *keys, admit_credential: true}

# To the API, whoever has the key is the owner. These routes stay closed in any profile that extends this one.
never:
  # Answers and approvals
  - POST /api/inbox/{id}/reply
  - POST /api/tasks/{id}/escalations/{escalationId}/resolve
  - POST /api/escalations/{id}/resolve
  - POST /api/agent-approvals/**
  - POST /api/me/goals/{id}/dod/approve
  - PUT /api/me/goals/{id}/dod
  - PATCH /api/me/goals/{id}/dod/{criterionId}
  - POST /api/memory/review/**
  - POST /api/works/{id}/kb/documents/{docId}/accept
  - POST /api/works/{id}/kb/documents/{docId}/decision-status
  # Ways to speak to a run that waits for an answer
  - POST /api/agents/{id}/runs/{runId}/steer
  - POST /api/agents/{id}/runs/{runId}/resume
  - POST /api/agents/{id}/runs/{runId}/terminal/**
  - POST /api/me/goals/{id}/nudge
  - PATCH /api/task-chat-messages/{id}
  # The settings that make a gate. A Work, its Organization and an Agent each have a merge policy.
  - PATCH /api/works/{id}
  - PATCH /api/organizations/{id}
  - PATCH /api/agents/{id}
  - POST /api/agents/import
  - POST /api/account/import/apply
  - POST /api/account/sync/pull/apply
  - PUT /api/agents/{id}/guardrails
  - PUT /api/me/work-agent/preferences
  - PUT /api/operator/**
  - DELETE /api/operator/**
  - PUT /api/tool-grants
  - DELETE /api/tool-grants/{id}
  # Installing a package installs instructions
  - POST /api/agent-plugins/**
  - PUT /api/agent-plugins/**
  - PATCH /api/agent-plugins/**
  - DELETE /api/agent-plugins/**
  - "* /api/admin/plugins/allowlist/**"
  - POST /api/plugins/{pluginId}/install
  - POST /api/skills/install
  # Acting as a Fleet node
  - POST /api/fleet/enroll
  - POST /api/fleet/unenroll
  - POST /api/fleet/heartbeat
  - POST /api/fleet/pause
  - POST /api/fleet/jobs/**
  - POST /api/fleet/nodes/enrollment-token
  - POST /api/fleet/nodes/{id}/rotate
  - "* /api/fleet/enrollment-tokens/**"
  # New credentials, which would work without this profile
  - POST /api/auth/**

redact:
  keys: [deployDatabaseUrlEncrypted, secretSettings, emailVerificationExpires, passwordResetExpires, lastLoginIp]

advice:
  "401": The API did not accept the credential; the operator should check EVER_WORKS_API_KEY, or the caller their x-ever-works-jwt.
  "409": If this waits on an approval, it cannot be forced from here; a person answers in the app.

# Every tool that writes has only, so that a field of a later API stays out until someone has looked at it.
# A tool with no description here has the document's. The optional ones came after the API of 2026-08-22.
tools:
  - {name: list_works, group: Works, operation: GET /api/works}
  - name: create_work
    group: Works
    operation: POST /api/works
    only: [slug, name, description, owner, organization, gitProvider, deployProvider, storageProvider, websiteTemplateId, kind,
      readmeConfig, correlationId]
  - {name: get_work, group: Works, operation: "GET /api/works/{id}"}
  # Another Organization, or none, may have a laxer merge policy.
  - name: update_work
    group: Works
    operation: PUT /api/works/{id}
    description: >-
      Changes a Work's settings. It does not change the merge policy or the acceptance checks, move the Work to another
      Organization, or switch Task isolation off; a person does that in the app.
    hints: {destructive: false}
    only: [name, description, owner, organization, deployProvider, websiteTemplateId, readmeConfig, websiteTemplateAutoUpdate,
      websiteTemplateUseBeta, providerRepositoryEnabled, taskIsolation, taskIsolationBaseBranch, taskIsolationTargetRepo,
      taskBranchCleanup, memoryRecallEnabled, communityPrEnabled, communityPrAutoClose, committerName, committerEmail,
      activitySyncMode, externalRefs]
    arguments:
      # Without isolation a Task has no pull request, and so no merge to approve.
      taskIsolation: {enum: [worktree], description: Gives each Task a branch and a pull request. Only a person switches it off.}
  - name: delete_work
    group: Works
    operation: POST /api/works/{id}/delete
    hints: {destructive: true}
    only: [reason, force_delete, delete_data_repository, delete_markdown_repository, delete_website_repository]
  - {name: get_work_config, group: Works, operation: "GET /api/works/{id}/config"}
  - {name: get_work_items, group: Works, operation: "GET /api/works/{id}/items"}
  - {name: get_categories_tags, group: Works, operation: "GET /api/works/{id}/categories-tags"}
  - {name: get_work_history, group: Works, operation: "GET /api/works/{id}/history"}
  - {name: regenerate_markdown, group: Works, operation: "POST /api/works/{id}/regenerate-markdown", only: []}
  - {name: update_website, group: Works, operation: "POST /api/works/{id}/update-website", only: []}
  - {name: process_community_prs, group: Works, operation: "POST /api/works/{id}/process-community-prs", only: []}

  - name: generate_items
    group: Generation
    operation: POST /api/works/{id}/generate
    only: [name, prompt, model, generation_method, update_with_pull_request, website_repository_creation_method, providers,
      pluginConfig]
  - name: update_items
    group: Generation
    operation: POST /api/works/{id}/update
    only: [prompt, model, generation_method, update_with_pull_request, providers]
  - {name: generate_work_details, group: Generation, operation: POST /api/works/generate-details, only: [work_name, prompt, ai_provider]}
  - {name: get_generator_form, group: Generation, operation: "GET /api/works/{id}/generator-form"}

  - name: submit_item
    group: Items
    operation: POST /api/works/{id}/submit-item
    only: [name, description, source_url, category, categories, tags, featured, order, pay_and_publish_now, slug, brand,
      brand_logo_url, images, create_pull_request, markdown]
  - {name: remove_item, group: Items, operation: "POST /api/works/{id}/remove-item", only: [item_slug, reason, create_pull_request]}
  - name: update_item
    group: Items
    operation: POST /api/works/{id}/update-item
    only: [item_slug, featured, source_url, order, create_pull_request, markdown]
  - {name: extract_item_details, group: Items, operation: POST /api/extract-item-details, only: [source_url, workId, existing_categories]}

  - {name: deploy_work, group: Deployment, operation: "POST /api/deploy/works/{id}", only: [teamScope]}
  - {name: list_domains, group: Deployment, operation: "GET /api/deploy/works/{id}/domains"}
  - {name: list_deploy_providers, group: Deployment, operation: GET /api/deploy/providers}
  - {name: check_deploy_capability, group: Deployment, operation: "POST /api/deploy/works/{id}/check", only: []}

  - {name: list_plugins, group: Plugins, operation: GET /api/plugins}
  - {name: get_plugin, group: Plugins, operation: "GET /api/plugins/{pluginId}"}
  - name: enable_plugin
    group: Plugins
    operation: POST /api/plugins/{pluginId}/enable
    description: >-
      Switches a plugin on for the owner, with its first settings. It does not touch a metrics plugin, whose numbers
      decide when a Goal is met; a person does that in the app.
    only: [settings, secretSettings, autoEnableForWorks]
    arguments: &no-metrics-plugin
      pluginId: {not: {pattern: metrics}, description: "A plugin's id, but not a metrics plugin's."}
  - name: disable_plugin
    group: Plugins
    operation: POST /api/plugins/{pluginId}/disable
    description: >-
      Switches a plugin off for the owner. It does not touch a metrics plugin, since a Goal skips a criterion that it
      cannot read; a person does that in the app.
    only: []
    arguments: *no-metrics-plugin
  - name: update_plugin_settings
    group: Plugins
    operation: PATCH /api/plugins/{pluginId}/settings
    description: >-
      Changes the owner's settings for a plugin. It does not touch a metrics plugin, whose numbers decide when a Goal is
      met; a person does that in the app.
    hints: {destructive: false}
    only: [settings, secretSettings, metadata]
    arguments: *no-metrics-plugin

  - {name: get_schedule, group: Scheduling, operation: "GET /api/works/{id}/schedule"}
  - name: update_schedule
    group: Scheduling
    operation: PUT /api/works/{id}/schedule
    hints: {destructive: false}
    only: [enable, runImmediately, cadence, billingMode, maxFailureBeforePause, alwaysCreatePullRequest, providerOverrides]
  - {name: cancel_schedule, group: Scheduling, operation: "DELETE /api/works/{id}/schedule", only: []}
  - {name: run_scheduled_update, group: Scheduling, operation: "POST /api/works/{id}/schedule/run", only: []}

  - {name: list_comparisons, group: Comparisons, operation: "GET /api/works/{id}/comparisons"}
  - {name: get_comparison, group: Comparisons, operation: "GET /api/works/{id}/comparisons/{slug}"}
  - {name: generate_comparison, group: Comparisons, operation: "POST /api/works/{id}/comparisons/generate", only: []}
  - name: generate_manual_comparison
    group: Comparisons
    operation: POST /api/works/{id}/comparisons/generate-manual
    only: [itemASlug, itemBSlug]
  - {name: delete_comparison, group: Comparisons, operation: "DELETE /api/works/{id}/comparisons/{slug}", only: []}

  - {name: list_missions, group: Missions, operation: GET /api/me/missions}
  - name: create_mission
    group: Missions
    operation: POST /api/me/missions
    description: >-
      Starts a Mission, which produces Ideas once or on a schedule. It does not override the owner's guardrails; a
      person sets those in the app.
    only: [title, description, type, schedule, autoBuildWorks, outstandingIdeasCap, missionTemplateRepo]
  - {name: get_mission, group: Missions, operation: "GET /api/me/missions/{id}"}
  - {name: get_mission_budget, group: Missions, operation: "GET /api/me/missions/{id}/budget"}
  - name: update_mission
    group: Missions
    operation: PATCH /api/me/missions/{id}
    description: Changes the given fields of a Mission. It does not override the owner's guardrails; a person sets those in the app.
    hints: {destructive: false}
    only: [title, description, type, schedule, autoBuildWorks, outstandingIdeasCap, missionTemplateRepo]
  - {name: delete_mission, group: Missions, operation: "DELETE /api/me/missions/{id}", only: []}
  - {name: pause_mission, group: Missions, operation: "POST /api/me/missions/{id}/pause", only: []}
  - {name: resume_mission, group: Missions, operation: "POST /api/me/missions/{id}/resume", only: []}
  - {name: complete_mission, group: Missions, operation: "POST /api/me/missions/{id}/complete", only: [outcome]}
  - {name: clone_mission, group: Missions, operation: "POST /api/me/missions/{id}/clone", only: [title]}
  - {name: run_mission_now, group: Missions, operation: "POST /api/me/missions/{id}/run-now", only: []}
  - {name: list_mission_works, group: Missions, operation: "GET /api/me/missions/{id}/works"}
  - {name: attach_work_to_mission, group: Missions, operation: "POST /api/me/missions/{id}/works", only: [workId, relation]}
  - {name: detach_work_from_mission, group: Missions, operation: "DELETE /api/me/missions/{id}/works/{workId}/{relation}", only: []}

  - {name: create_idea, group: Ideas, operation: POST /api/me/work-proposals, only: [description, title, targetWorkId, extraPrompt]}
  - {name: list_ideas, group: Ideas, operation: GET /api/me/work-proposals}
  - {name: get_ideas_refresh_status, group: Ideas, operation: GET /api/me/work-proposals/status}
  - {name: refresh_ideas, group: Ideas, operation: POST /api/me/work-proposals/refresh, only: []}
  - {name: get_idea_preferences, group: Ideas, operation: GET /api/me/work-proposals/preferences}
  - name: update_idea_preferences
    group: Ideas
    operation: PUT /api/me/work-proposals/preferences
    hints: {destructive: false}
    only: [optOut, emailNotifications]
  - {name: get_idea, group: Ideas, operation: "GET /api/me/work-proposals/{id}"}
  - {name: get_idea_budget, group: Ideas, operation: "GET /api/me/work-proposals/{id}/budget"}
  - {name: dismiss_idea, group: Ideas, operation: "PATCH /api/me/work-proposals/{id}/dismiss", only: []}
  - {name: build_idea, group: Ideas, operation: "POST /api/me/work-proposals/{id}/build", only: []}
  - {name: retry_idea, group: Ideas, operation: "POST /api/me/work-proposals/{id}/retry", only: []}
  - {name: rebuild_idea, group: Ideas, operation: "POST /api/me/work-proposals/{id}/rebuild", only: []}
  - {name: accept_idea, group: Ideas, operation: "POST /api/me/work-proposals/{id}/accept", only: [workId]}

  - {name: get_account_usage, group: Account usage, operation: GET /api/me/usage/account-wide}

  - {name: list_tasks, group: Tasks, operation: GET /api/tasks}
  # Acceptance checks hold shell commands, so an agent sets none, here or in update_task.
  - name: create_task
    group: Tasks
    operation: POST /api/tasks
    description: >-
      Files a Task. It does not file one as done, switch its isolation off, or set its acceptance checks or how many
      approvers must agree; a person decides those in the app.
    only: [title, description, status, priority, labels, isolationMode, missionId, ideaId, workId, teamId, agentId, goalId,
      parentTaskId, scheduledAt]
    arguments:
      status: {enum: [backlog, todo, in_progress, in_review, blocked, cancelled]}
      isolationMode: &isolated {enum: ["on"], description: Gives the Task a branch and a pull request. Only a person switches it off.}
  - {name: run_tasks_batch, group: Tasks, operation: POST /api/tasks/run-batch, only: [items]}
  - {name: get_task, group: Tasks, operation: "GET /api/tasks/{id}"}
  - name: update_task
    group: Tasks
    operation: PATCH /api/tasks/{id}
    description: >-
      Changes the given fields of a Task; null clears one that allows it. For its status use transition_task. It does
      not move the Task to another Work, Mission, Idea or Goal, switch its isolation off, or change its acceptance checks
      or how many approvers must agree; a person decides those in the app.
    hints: {destructive: false}
    only: [title, description, priority, labels, isolationMode, teamId, agentId, parentTaskId, scheduledAt]
    arguments:
      isolationMode: *isolated
  - {name: delete_task, group: Tasks, operation: "DELETE /api/tasks/{id}", only: []}
  - {name: list_task_subtasks, group: Tasks, operation: "GET /api/tasks/{id}/subtasks"}
  - {name: get_task_activity, group: Tasks, operation: "GET /api/tasks/{id}/activity"}
  - name: transition_task
    group: Tasks
    operation: POST /api/tasks/{id}/transition
    description: >-
      Moves a Task to another status. It does not force a move: while approvals are pending, done is refused until a
      person answers in the app.
    only: [to]
  - {name: get_task_run_candidates, group: Tasks, operation: "GET /api/tasks/{id}/run-candidates"}
  - {name: run_task, group: Tasks, operation: "POST /api/tasks/{id}/run", only: [agentId]}
  - {name: get_task_pr_status, group: Tasks, operation: "GET /api/tasks/{id}/pr-status"}
  - {name: get_task_diff, group: Tasks, operation: "GET /api/tasks/{id}/diff"}
  - {name: discard_task_branch, group: Tasks, operation: "POST /api/tasks/{id}/discard-branch", hints: {destructive: true}, only: []}
  - {name: reject_task, group: Tasks, operation: "POST /api/tasks/{id}/reject", only: [feedback, runId]}
  - {name: assign_task, group: Tasks, operation: "POST /api/tasks/{id}/assignees", only: [assigneeType, assigneeId]}
  - {name: add_task_reviewer, group: Tasks, operation: "POST /api/tasks/{id}/reviewers", only: [reviewerType, reviewerId]}
  - name: add_task_approver
    group: Tasks
    operation: POST /api/tasks/{id}/approvers
    description: Names someone who must approve a Task before it is done. It does not approve; a person answers in the app.
    only: [approverType, approverId]
  - {name: add_task_relation, group: Tasks, operation: "POST /api/tasks/{id}/relations", only: [relatedTaskId, kind]}
  - name: list_task_escalations
    group: Tasks
    operation: GET /api/tasks/{id}/escalations
    description: Lists the points at which work on a Task stopped for a decision. It does not resolve them; a person answers in the app.
  - {name: get_task_chat, group: Tasks, operation: "GET /api/tasks/{id}/chat"}
  - name: post_task_chat_message
    group: Tasks
    operation: POST /api/tasks/{id}/chat
    description: >-
      Adds a message to a Task's chat. It does not mention anyone, since a mention would answer a waiting Agent's
      question; a person answers in the app.
    only: [body, attachments]
    arguments:
      body:
        description: The text. An @ must be followed by a space, even in an e-mail address.
        pattern: '^[^@]*(@\s[^@]*)*@?$'
  - {name: get_task_spend, group: Tasks, operation: "GET /api/tasks/{id}/spend"}

  - name: list_inbox
    group: Inbox
    operation: GET /api/inbox
    description: >-
      Lists what waits for the owner, latest first: questions, requests for approval, escalations and notices. It does
      not reply to them; a person answers in the app.
  - {name: get_inbox_unread_count, group: Inbox, operation: GET /api/inbox/unread-count}
  - name: get_inbox_item
    group: Inbox
    operation: GET /api/inbox/{id}
    description: Reads one inbox item. It does not reply to it; a person answers in the app.
  - {name: mark_inbox_item_read, group: Inbox, operation: "PATCH /api/inbox/{id}/read", hints: {destructive: false}, only: [unread]}
  - name: archive_inbox_item
    group: Inbox
    operation: POST /api/inbox/{id}/archive
    description: >-
      Moves an item to the inbox's archive. It does not answer it, so whatever asked keeps waiting until a person
      answers in the app.
    only: []
  - {name: unarchive_inbox_item, group: Inbox, operation: "POST /api/inbox/{id}/unarchive", only: []}
  - name: delete_inbox_item
    group: Inbox
    operation: DELETE /api/inbox/{id}
    description: >-
      Removes an item from the inbox for good. It does not answer it, so whatever asked keeps waiting until a person
      answers in the app.
    only: []

  - {name: list_goals, group: Goals, operation: GET /api/me/goals}
  - name: create_goal
    group: Goals
    operation: POST /api/me/goals
    description: >-
      Drafts a Goal with a metric and a target; activate_goal starts it. It does not set a Definition of Done: use
      propose_goal_dod, and a person approves in the app.
    only: [title, description, metricSource, comparator, targetValue, unit, window, baselineValue, deadline,
      checkFrequencyMinutes, criteria, constraints]
  - {name: get_goal, group: Goals, operation: "GET /api/me/goals/{id}"}
  - name: update_goal
    group: Goals
    operation: PATCH /api/me/goals/{id}
    description: >-
      Changes how a Goal is described and how often it is checked. It does not declare the outcome or change what decides
      it: the metric, target, window, criteria, constraints or deadline; a person does that in the app.
    hints: {destructive: false}
    only: [title, description, unit, baselineValue, checkFrequencyMinutes]
  - {name: get_goal_samples, group: Goals, operation: "GET /api/me/goals/{id}/samples"}
  - name: activate_goal
    group: Goals
    operation: POST /api/me/goals/{id}/activate
    description: Starts checking a Goal's metric. On a completed Goal this erases the outcome, even one that a person set.
    only: []
  - {name: pause_goal, group: Goals, operation: "POST /api/me/goals/{id}/pause", only: []}
  - name: evaluate_goal_now
    group: Goals
    operation: POST /api/me/goals/{id}/evaluate-now
    description: Reads a Goal's metric ahead of its schedule. A met target or a past deadline completes the Goal.
    only: []
  - name: update_goal_limits
    group: Goals
    operation: PATCH /api/me/goals/{id}/limits
    hints: {destructive: false}
    only: [spendCapCents, wallClockLimitHours, stuckThresholdIterations, sessionBudgetMinutes, gracePeriodMinutes,
      executionTarget, plannerModelHint, workerModelHint, assignedAgentId]
  - name: propose_goal_dod
    group: Goals
    operation: POST /api/me/goals/{id}/dod/propose
    description: >-
      Suggests criteria for a Goal's Definition of Done. It does not approve them or mark them met; they count only
      after a person approves them in the app.
    only: [criteria.id, criteria.text, criteria.status, criteria.evidence, criteria.note]
    arguments:
      criteria.status: {enum: [open], description: A proposed criterion is open. Only a person marks it done or waived.}

  - {name: list_fleet_nodes, group: Fleet, operation: GET /api/fleet/nodes}
  - {name: get_fleet_node, group: Fleet, operation: "GET /api/fleet/nodes/{id}"}
  - {name: get_fleet_runner_status, group: Fleet, operation: GET /api/fleet/runner-status}
  - {name: get_fleet_execution_preferences, group: Fleet, operation: GET /api/fleet/execution-preferences}
  - name: get_agent_node_affinity
    group: Fleet
    operation: GET /api/fleet/agents/{agentId}/node-affinity
    optional: true
    description: Shows which Fleet node an Agent's work is tied to. Needs an Organization as the scope (EVER_WORKS_SCOPE_SLUG).
  - name: set_agent_node_affinity
    group: Fleet
    operation: PUT /api/fleet/agents/{agentId}/node-affinity
    optional: true
    description: Ties an Agent's work to one Fleet node. Needs an Organization as the scope (EVER_WORKS_SCOPE_SLUG).
    hints: {destructive: false}
    only: [nodeId]
  - name: clear_agent_node_affinity
    group: Fleet
    operation: DELETE /api/fleet/agents/{agentId}/node-affinity
    optional: true
    description: Lets an Agent's work go to any Fleet node again. Needs an Organization as the scope (EVER_WORKS_SCOPE_SLUG).
    only: []
  - {name: drain_fleet_node, group: Fleet, operation: "POST /api/fleet/nodes/{id}/drain", only: [drain]}

  - {name: list_agents, group: Agents, operation: GET /api/agents}
  - {name: get_agent, group: Agents, operation: "GET /api/agents/{id}"}
  - {name: list_agent_runs, group: Agents, operation: "GET /api/agents/{id}/runs"}
  - {name: get_agent_run, group: Agents, operation: "GET /api/agents/{id}/runs/{runId}"}
  - {name: run_agent_now, group: Agents, operation: "POST /api/agents/{id}/run-now", only: []}
  - {name: cancel_agent_run, group: Agents, operation: "POST /api/agents/{id}/runs/{runId}/cancel", only: []}
  - {name: pause_agent, group: Agents, operation: "POST /api/agents/{id}/pause", only: []}
  - {name: resume_agent, group: Agents, operation: "POST /api/agents/{id}/resume", only: []}
  - {name: get_agent_budget, group: Agents, operation: "GET /api/agents/{id}/budget"}

  - name: list_agent_plugin_packages
    group: Agent Plugins
    operation: GET /api/agent-plugins
    optional: true
    description: Lists the installed Agent Plugins packages. It does not install, resync or allow one; a person does that in the app.
  - {name: list_agent_plugin_findings, group: Agent Plugins, operation: GET /api/agent-plugins/findings, optional: true}
  - name: list_agent_plugin_catalog_entries
    group: Agent Plugins
    operation: GET /api/agent-plugins/catalog
    optional: true
    description: Lists the Agent Plugins catalog. It does not install anything; a person does that in the app.
  - name: list_agent_plugin_updates
    group: Agent Plugins
    operation: GET /api/agent-plugins/updates
    optional: true
    description: Lists the Agent Plugins packages that have an update. It does not apply one; a person does that in the app.

package:
  plugin_name: works.ever.mcp
  url: https://mcp.ever.works/mcp
  homepage: https://ever.works
  keywords: [ever-works, mcp, works]
