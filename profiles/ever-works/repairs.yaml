# Makes the API's document say what its validators accept. Every action is optional,
# and those that add something apply only while it is missing, so a later document keeps its own.
overlay: 1.1.0
info: {title: Repairs to the Ever Works document, version: 1.0.0}
actions:
  - description: Filters are optional.
    target: >-
      $.paths['/api/plugins', '/api/me/missions', '/api/me/goals', '/api/me/goals/{id}/samples', '/api/tasks',
      '/api/tasks/{id}/activity', '/api/tasks/{id}/pr-status', '/api/tasks/{id}/diff', '/api/tasks/{id}/chat',
      '/api/tasks/{id}/spend'].get.parameters[?@.in == 'query']
    x-optional: true
    update: {required: false}

  # The inbox's filters
  - target: $.paths['/api/inbox'][?@.responses && !@.parameters[?@.name == 'status']]
    x-optional: true
    update:
      parameters: [{name: status, in: query, schema: {type: string, enum: [open, answered, archived]}}]
  - target: $.paths['/api/inbox'][?@.responses && !@.parameters[?@.name == 'limit']]
    x-optional: true
    update:
      parameters: [{name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100}}]
  - target: $.paths['/api/inbox'][?@.responses && !@.parameters[?@.name == 'offset']]
    x-optional: true
    update:
      parameters: [{name: offset, in: query, schema: {type: integer, minimum: 0}}]

  # Scalars that the document calls objects
  - target: $.components.schemas.UpdateWorkDto.properties['committerName', 'committerEmail']
    x-optional: true
    update: &text {type: string, nullable: true}
  - target: $.components.schemas.UpdateWorkDto.properties.organizationId
    x-optional: true
    update: &link {type: string, format: uuid, nullable: true}
  - target: $.components.schemas['CreateMissionDto', 'UpdateMissionDto'].properties['schedule', 'missionTemplateRepo']
    x-optional: true
    update: *text
  - target: $.components.schemas['CreateMissionDto', 'UpdateMissionDto'].properties.outstandingIdeasCap
    x-optional: true
    update: {type: integer, minimum: -1}
  - target: $.components.schemas['CreateGoalDto', 'UpdateGoalDto'].properties.description
    x-optional: true
    update: *text
  - target: $.components.schemas['CreateGoalDto', 'UpdateGoalDto'].properties.baselineValue
    x-optional: true
    update: {type: number}
  - target: $.components.schemas['CreateGoalDto', 'UpdateGoalDto'].properties.deadline
    x-optional: true
    update: {type: string, format: date-time}
  - target: >-
      $.components.schemas.UpdateGoalLimitsDto.properties['spendCapCents', 'wallClockLimitHours',
      'stuckThresholdIterations', 'sessionBudgetMinutes', 'gracePeriodMinutes']
    x-optional: true
    update: {type: integer}
  - target: $.components.schemas.UpdateGoalLimitsDto.properties['plannerModelHint', 'workerModelHint', 'assignedAgentId']
    x-optional: true
    update: *text
  - target: $.components.schemas.GoalDoDCriterionDto.properties['evidence', 'note']
    x-optional: true
    update: *text

  # Body fields that the document leaves out. The filter selects components.schemas while one is missing.
  - target: $.components[?@.UpdateWorkDto && count(@.UpdateWorkDto.properties['taskIsolation', 'taskIsolationBaseBranch', 'taskIsolationTargetRepo', 'taskBranchCleanup']) < 4]
    x-optional: true
    update:
      UpdateWorkDto:
        properties:
          taskIsolation: {type: string, enum: ["off", worktree]}
          taskIsolationBaseBranch: {type: string, maxLength: 128, nullable: true}
          taskIsolationTargetRepo: {type: string, enum: [work-output, data, provider]}
          taskBranchCleanup: {type: string, enum: [on-merge, manual]}
  - target: >-
      $.components[?@.DeleteWorkDto && count(@.DeleteWorkDto.properties['reason', 'force_delete', 'delete_data_repository',
      'delete_markdown_repository', 'delete_website_repository']) < 5]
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
  - target: >-
      $.components[?@.CreateTaskDto && count(@.CreateTaskDto.properties['title', 'description', 'status', 'priority',
      'labels', 'isolationMode', 'missionId', 'ideaId', 'workId', 'teamId', 'agentId', 'goalId', 'parentTaskId',
      'scheduledAt']) < 14]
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
  - target: >-
      $.components[?@.UpdateTaskDto && count(@.UpdateTaskDto.properties['title', 'description', 'priority', 'labels',
      'isolationMode', 'missionId', 'ideaId', 'workId', 'teamId', 'agentId', 'goalId', 'parentTaskId', 'scheduledAt']) < 13]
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
  - target: $.components[?@.RejectTaskDto && count(@.RejectTaskDto.properties['feedback', 'runId']) < 2]
    x-optional: true
    update:
      RejectTaskDto:
        required: [feedback]
        properties:
          feedback: {type: string, maxLength: 8000}
          runId: *id
  - target: $.components[?@.AddAssigneeDto && count(@.AddAssigneeDto.properties['assigneeType', 'assigneeId']) < 2]
    x-optional: true
    update:
      AddAssigneeDto:
        required: [assigneeType, assigneeId]
        properties:
          assigneeType: &actor {type: string, enum: [user, agent]}
          assigneeId: &actor-id {type: string, maxLength: 128}
  - target: $.components[?@.AddReviewerDto && count(@.AddReviewerDto.properties['reviewerType', 'reviewerId']) < 2]
    x-optional: true
    update:
      AddReviewerDto:
        required: [reviewerType, reviewerId]
        properties:
          reviewerType: *actor
          reviewerId: *actor-id
  - target: $.components[?@.AddApproverDto && count(@.AddApproverDto.properties['approverType', 'approverId']) < 2]
    x-optional: true
    update:
      AddApproverDto:
        required: [approverType, approverId]
        properties:
          approverType: *actor
          approverId: *actor-id
  - target: $.components[?@.AddRelationDto && count(@.AddRelationDto.properties['relatedTaskId', 'kind']) < 2]
    x-optional: true
    update:
      AddRelationDto:
        required: [relatedTaskId, kind]
        properties:
          relatedTaskId: *id
          kind: {type: string, enum: [related, duplicates, follow-up]}
  - target: $.components[?@.PostTaskChatDto && count(@.PostTaskChatDto.properties['body', 'attachments']) < 2]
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
