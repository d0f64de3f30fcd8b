# Makes the API's document say what its validators accept. Each target selects something only while
# the fault is there, so a later document that has been put right stays as it is.
overlay: 1.1.0
info: {title: Repairs to the Ever Works document, version: 1.1.0}
actions:
  # Filters that the document calls required
  - target: >-
      $.paths['/api/plugins', '/api/me/missions', '/api/me/goals', '/api/me/goals/{id}/samples', '/api/tasks',
      '/api/tasks/{id}/activity', '/api/tasks/{id}/pr-status', '/api/tasks/{id}/diff', '/api/tasks/{id}/chat',
      '/api/tasks/{id}/spend'].get.parameters[?@.in == 'query' && @.required == true && (
      match(@.name, 'category|status|priority|label|search|archived|limit|offset|includeRun|includeHidden') ||
      match(@.name, '(mission|idea|work|team|agent|goal|parentTask)Id|refresh|maxFiles|maxBytes|since|until|currency'))]
    x-optional: true
    update: {required: false}

  # The inbox's filters, while the document has none
  - target: $[?@['/api/inbox'].get && !@['/api/inbox'].get.parameters[?@.in == 'query']]['/api/inbox'].get
    x-optional: true
    update:
      parameters:
        - {name: status, in: query, schema: {type: string, enum: [open, answered, archived]}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}}

  # Scalars that the document calls objects
  - target: $.components.schemas.UpdateWorkDto[?@.committerName.type == 'object'].committerName
    x-optional: true
    update: &text {type: string, nullable: true}
  - target: $.components.schemas.UpdateWorkDto[?@.committerEmail.type == 'object'].committerEmail
    x-optional: true
    update: *text
  - target: $.components.schemas.UpdateWorkDto[?@.organizationId.type == 'object'].organizationId
    x-optional: true
    update: &link {type: string, format: uuid, nullable: true}
  - target: $.components.schemas['CreateMissionDto', 'UpdateMissionDto'][?@.schedule.type == 'object'].schedule
    x-optional: true
    update: *text
  - target: $.components.schemas['CreateMissionDto', 'UpdateMissionDto'][?@.missionTemplateRepo.type == 'object'].missionTemplateRepo
    x-optional: true
    update: *text
  - target: $.components.schemas['CreateMissionDto', 'UpdateMissionDto'][?@.outstandingIdeasCap.type == 'object'].outstandingIdeasCap
    x-optional: true
    update: {type: integer, minimum: -1}
  - target: $.components.schemas['CreateGoalDto', 'UpdateGoalDto'][?@.description.type == 'object'].description
    x-optional: true
    update: *text
  - target: $.components.schemas['CreateGoalDto', 'UpdateGoalDto'][?@.baselineValue.type == 'object'].baselineValue
    x-optional: true
    update: {type: number}
  - target: $.components.schemas['CreateGoalDto', 'UpdateGoalDto'][?@.deadline.type == 'object'].deadline
    x-optional: true
    update: {type: string, format: date-time}
  - target: $.components.schemas.UpdateGoalLimitsDto[?@.spendCapCents.type == 'object'].spendCapCents
    x-optional: true
    update: {type: integer}
  - target: $.components.schemas.UpdateGoalLimitsDto[?@.wallClockLimitHours.type == 'object'].wallClockLimitHours
    x-optional: true
    update: {type: integer}
  - target: $.components.schemas.UpdateGoalLimitsDto[?@.stuckThresholdIterations.type == 'object'].stuckThresholdIterations
    x-optional: true
    update: {type: integer}
  - target: $.components.schemas.UpdateGoalLimitsDto[?@.sessionBudgetMinutes.type == 'object'].sessionBudgetMinutes
    x-optional: true
    update: {type: integer}
  - target: $.components.schemas.UpdateGoalLimitsDto[?@.gracePeriodMinutes.type == 'object'].gracePeriodMinutes
    x-optional: true
    update: {type: integer}
  - target: $.components.schemas.UpdateGoalLimitsDto[?@.plannerModelHint.type == 'object'].plannerModelHint
    x-optional: true
    update: *text
  - target: $.components.schemas.UpdateGoalLimitsDto[?@.workerModelHint.type == 'object'].workerModelHint
    x-optional: true
    update: *text
  - target: $.components.schemas.UpdateGoalLimitsDto[?@.assignedAgentId.type == 'object'].assignedAgentId
    x-optional: true
    update: *text
  - target: $.components.schemas.GoalDoDCriterionDto[?@.evidence.type == 'object'].evidence
    x-optional: true
    update: *text
  - target: $.components.schemas.GoalDoDCriterionDto[?@.note.type == 'object'].note
    x-optional: true
    update: *text

  # Body fields that the document leaves out. The filter selects components.schemas while a body's main
  # field is missing. A document that has it has been described by its authors, and may have dropped the others.
  - target: $.components[?@.UpdateWorkDto && !@.UpdateWorkDto.properties.taskIsolation]
    x-optional: true
    update:
      UpdateWorkDto:
        properties:
          taskIsolation: {type: string, enum: ["off", worktree]}
          taskIsolationBaseBranch: {type: string, maxLength: 128, nullable: true}
          taskIsolationTargetRepo: {type: string, enum: [work-output, data, provider]}
          taskBranchCleanup: {type: string, enum: [on-merge, manual]}
  - target: $.components[?@.DeleteWorkDto && !@.DeleteWorkDto.properties.delete_data_repository]
    x-optional: true
    update:
      DeleteWorkDto:
        properties:
          reason: {type: string}
          force_delete: {type: boolean}
          delete_data_repository: {type: boolean}
          delete_markdown_repository: {type: boolean}
          delete_website_repository: {type: boolean}
  - target: $.components[?@.CompleteMissionDto && !@.CompleteMissionDto.properties.outcome]
    x-optional: true
    update:
      CompleteMissionDto:
        properties:
          outcome: {type: string, enum: [succeeded, partially_succeeded, failed, cancelled, superseded]}
  - target: $.components[?@.CreateTaskDto && !@.CreateTaskDto.properties.title]
    x-optional: true
    update:
      CreateTaskDto:
        required: [title]
        properties:
          title: &title {type: string, maxLength: 200}
          description: {type: string}
          status: &status {type: string, enum: [backlog, todo, in_progress, in_review, blocked, done, cancelled]}
          priority: &priority {type: string, enum: [p0, p1, p2, p3, p4]}
          labels: {type: array, items: {type: string, maxLength: 80}}
          isolationMode: {type: string, enum: ["on", "off"]}
          missionId: &id {type: string, format: uuid}
          ideaId: *id
          workId: *id
          teamId: *id
          agentId: *id
          goalId: *id
          parentTaskId: *id
          scheduledAt: {type: string, format: date-time}
          requireAllApprovers: {type: boolean}
          acceptanceChecks: &checks {type: array, items: {type: object}}
          maxGateAttempts: {type: integer}
  - target: $.components[?@.UpdateTaskDto && !@.UpdateTaskDto.properties.title]
    x-optional: true
    update:
      UpdateTaskDto:
        properties:
          title: *title
          description: *text
          priority: *priority
          labels: {type: array, items: {type: string, maxLength: 80}, nullable: true}
          isolationMode: {type: string, enum: ["on", "off", null], nullable: true}
          missionId: *link
          ideaId: *link
          workId: *link
          teamId: *link
          agentId: *link
          goalId: *link
          parentTaskId: *link
          scheduledAt: {type: string, format: date-time, nullable: true}
          requireAllApprovers: {type: boolean}
          acceptanceChecks: *checks
          maxGateAttempts: {type: integer}
  - target: $.components[?@.TransitionTaskDto && !@.TransitionTaskDto.properties.to]
    x-optional: true
    update:
      TransitionTaskDto:
        required: [to]
        properties:
          to: *status
          force: {type: boolean}
  - target: $.components[?@.RunTaskDto && !@.RunTaskDto.properties.agentId]
    x-optional: true
    update:
      RunTaskDto:
        properties:
          agentId: *id
  - target: $.components[?@.RunTasksBatchDto && !@.RunTasksBatchDto.properties.items]
    x-optional: true
    update:
      RunTasksBatchDto:
        required: [items]
        properties:
          items:
            type: array
            minItems: 1
            maxItems: 20
            items: {type: object, required: [taskId], properties: {taskId: *id, agentId: *id}}
  - target: $.components[?@.RejectTaskDto && !@.RejectTaskDto.properties.feedback]
    x-optional: true
    update:
      RejectTaskDto:
        required: [feedback]
        properties:
          feedback: {type: string, maxLength: 8000}
          runId: *id
  - target: $.components[?@.AddAssigneeDto && !@.AddAssigneeDto.properties.assigneeId]
    x-optional: true
    update:
      AddAssigneeDto:
        required: [assigneeType, assigneeId]
        properties:
          assigneeType: &actor {type: string, enum: [user, agent]}
          assigneeId: &actor-id {type: string, maxLength: 128}
  - target: $.components[?@.AddReviewerDto && !@.AddReviewerDto.properties.reviewerId]
    x-optional: true
    update:
      AddReviewerDto:
        required: [reviewerType, reviewerId]
        properties:
          reviewerType: *actor
          reviewerId: *actor-id
  - target: $.components[?@.AddApproverDto && !@.AddApproverDto.properties.approverId]
    x-optional: true
    update:
      AddApproverDto:
        required: [approverType, approverId]
        properties:
          approverType: *actor
          approverId: *actor-id
  - target: $.components[?@.AddRelationDto && !@.AddRelationDto.properties.relatedTaskId]
    x-optional: true
    update:
      AddRelationDto:
        required: [relatedTaskId, kind]
        properties:
          relatedTaskId: *id
          kind: {type: string, enum: [related, duplicates, follow-up]}
  - target: $.components[?@.PostTaskChatDto && !@.PostTaskChatDto.properties.body]
    x-optional: true
    update:
      PostTaskChatDto:
        required: [body]
        properties:
          body: {type: string, maxLength: 16384}
          attachments: {type: array, items: {type: object, required: [uploadId], properties: {uploadId: *id}}}
  - target: $.components[?@.SetInboxReadStateDto && !@.SetInboxReadStateDto.properties.unread]
    x-optional: true
    update:
      SetInboxReadStateDto:
        properties:
          unread: {type: boolean, description: Mark it as unread instead.}
