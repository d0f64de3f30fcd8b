openapi: 3.1.0
info: {title: Task tracker, version: "1"}
security: [{key: []}]
paths:
  /tasks:
    get:
      operationId: listTasks
      summary: Lists tasks, oldest first
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
    post:
      operationId: createTask
      summary: Files a task
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: {type: string, minLength: 1}
                skipReview: {type: boolean, description: Files the task as approved.}
                source: {type: string, description: Who filed it.}
  /tasks/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    delete:
      operationId: deleteTask
      summary: Deletes a task for good
  /tasks/{id}/{action}:
    parameters:
      - $ref: "#/components/parameters/id"
      - {name: action, in: path, required: true, description: "start, pause or approve", schema: {type: string}}
    post:
      operationId: actOnTask
      summary: Moves a task on
  /attachments/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    put:
      operationId: attachFile
      summary: Attaches a file to a task
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties:
                file: {type: string, format: binary}
  /me:
    get:
      operationId: getAccount
      summary: Shows the account that the key belongs to
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Api-Key}
  parameters:
    id: {name: id, in: path, required: true, description: The task's number., schema: {type: integer}}
  schemas:
    Status: {type: string, enum: [todo, started, paused, approved]}
