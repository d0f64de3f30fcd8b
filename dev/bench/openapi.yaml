openapi: 3.1.0
info: {title: The benchmark's loopback API, version: "1"}
paths:
  /repos/{owner}/{repo}/issues/{issue_number}:
    get:
      operationId: issues_get
      summary: Get an issue
      parameters:
        - {name: owner, in: path, required: true, schema: {type: string}}
        - {name: repo, in: path, required: true, schema: {type: string}}
        - {name: issue_number, in: path, required: true, schema: {type: integer}}
      responses: {"200": {description: The reply that repo names}}
  /digests:
    post:
      operationId: send_records
      summary: Send records
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [records]
              properties:
                records:
                  type: array
                  items:
                    type: object
                    required: [code, count]
                    additionalProperties: false
                    properties:
                      code: {type: string, pattern: "^[A-Z]{2}-[0-9]+$"}
                      count: {type: integer, minimum: 0, maximum: 1000}
                      price: {type: number, multipleOf: 0.25}
                      state: {enum: [open, closed]}
                      tags: {type: array, uniqueItems: true, items: {type: string, maxLength: 20}}
                      place:
                        oneOf:
                          - {type: string}
                          - {type: object, required: [shelf], properties: {shelf: {type: integer}, note: {type: string}}}
      responses: {"200": {description: What arrived}}
