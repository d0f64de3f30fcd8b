openapi: 3.1.0
info: {title: Fixtures, version: "1"}
paths:
  /text: {get: {operationId: text, summary: Returns text.}}
  /image: {get: {operationId: image, summary: Returns an image.}}
  /failure: {get: {operationId: failure, summary: Fails.}}
  /state: {post: {operationId: state, summary: Returns the word that the suite looks for.}}
  /items/{id}:
    get:
      operationId: item
      summary: Returns an item.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
