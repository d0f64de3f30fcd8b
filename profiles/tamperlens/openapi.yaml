openapi: 3.1.0
info:
  title: Tamperlens
  version: "1"
  description: The two routes that the tamperlens profile calls. This is not the service's own document.
paths:
  /api/v1/inspect:
    post:
      operationId: inspect
      parameters:
        - name: redact
          in: query
          description: Asks the service to leave planted text out of the report.
          schema: {type: string, enum: [payload]}
        - name: mode
          in: query
          description: Skips the checks that read page content.
          schema: {type: string, enum: [triage]}
        - name: x-tamperlens-issuer
          in: header
          description: Who the document claims to come from, as a slug such as chase. PDF only.
          schema: {type: string}
        - name: x-tamperlens-policy
          in: header
          description: Your own rules. The report then has policy.verdict, which is accept, review or reject by those rules.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                properties:
                  review: {type: number, minimum: 0, maximum: 100, description: Risk score threshold for review.}
                  reject: {type: number, minimum: 0, maximum: 100, description: Risk score threshold for reject.}
                  reviewOn: {type: array, items: {type: string}, description: Signal ids that mean review.}
                  rejectOn: {type: array, items: {type: string}, description: Signal ids that mean reject.}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200": {description: A risk score and the signals behind it.}
  /api/v1/compare:
    post:
      operationId: compare
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [original, candidate]
              properties:
                original: {type: string, format: binary, description: The PDF that you trust.}
                candidate: {type: string, format: binary, description: The PDF to check against it.}
      responses:
        "200": {description: How the two files are related and what differs.}
