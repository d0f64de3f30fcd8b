openapi: 3.1.0
info: {title: Orchard, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
  schemas:
    Tree:
      type: object
      required: [name]
      discriminator: {propertyName: kind}
      properties:
        id: {type: string, readOnly: true}
        name: {type: string, description: What the <b>keeper</b> calls it., pattern: '^\S+$'}
        kind: {type: string, enum: [apple, pear], default: apple}
        height: {type: [number, "null"], maximum: 30}
        port: {type: string, format: int-or-string}
        gate: {x-kubernetes-int-or-string: true}
        force: {type: boolean}
        grafts: {type: array, items: {$ref: "#/components/schemas/Tree"}}
    Pear:
      allOf:
        - {$ref: "#/components/schemas/Tree"}
        - {properties: {stone: {type: boolean}}}
    Row:
      type: object
      required: [name]
      properties:
        name: {type: string}
        force: {type: boolean}
        watered: {type: boolean, default: true}
        options: {type: object, properties: {dry: {type: boolean}, force: {type: boolean}}}
paths:
  /orchards/{name}:
    get:
      operationId: getOrchard
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses: {"200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Row"}}}}}
  /orchards/{orchard}/trees:
    parameters: [{name: orchard, in: path, required: true, schema: {type: string}}]
    get:
      operationId: listTrees
      summary: List trees
      tags: [trees]
      parameters:
        - {name: kind, in: query, schema: {type: string}}
        - {name: sort, in: query, required: true, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, default: 500}}
        - {name: force, in: query, schema: {type: boolean}}
        - {name: "filter[force]", in: query, deprecated: true, schema: {type: boolean}}
        - {name: where, in: query, style: deepObject, schema: {type: object}}
        - {name: tags, in: query, explode: false, allowReserved: true, schema: {type: array, items: {type: string}}}
        - {name: сорт, in: query, allowEmptyValue: true, schema: {type: string}}
        - {name: X-Trace, in: header, schema: {type: string}}
    post:
      operationId: plantTree
      description: Plants a tree.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Tree"}}}}
  /trees/{id}/delete:
    get:
      operationId: deleteTree
      summary: Delete a tree
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
  /scopes/{scope}/yield:
    get:
      operationId: getYield
      servers: [{url: "http://127.0.0.1:9/v2"}]
      parameters: [{name: scope, in: path, required: true, x-ms-skip-url-encoding: true, schema: {type: string}}]
  /rows:
    post:
      operationId: addRow
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Row"}}}}
    put:
      operationId: replaceRow
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Row"}}}}
    patch:
      operationId: mergeRow
      requestBody: {required: true, content: {application/merge-patch+json: {schema: {$ref: "#/components/schemas/Row"}}}}
  /rows/steps:
    patch:
      operationId: patchRow
      requestBody: {required: true, content: {application/json-patch+json: {schema: {type: object}}}}
  /rows/any:
    patch:
      operationId: changeRow
      requestBody:
        required: true
        content:
          application/apply-patch+yaml: {schema: {type: object}}
          application/json-patch+json: {schema: {type: object}}
          application/merge-patch+json: {schema: {type: object}}
          application/strategic-merge-patch+json: {schema: {type: object}}
  /rows/lines:
    post:
      operationId: importRows
      requestBody: {content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/Row"}}}}}
  /photos:
    post:
      operationId: addPhotos
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              properties:
                photo: {type: string, format: binary}
                scan: {type: string, contentEncoding: binary}
                notes: {type: array, items: {type: object}}
    put:
      operationId: replacePhoto
      requestBody: {content: {image/png: {}}}
  /notes:
    post:
      operationId: addNote
      requestBody: {description: Any text., content: {text/plain: {schema: {type: string}}}}
    put:
      operationId: replaceNotes
      requestBody: {content: {application/json: {schema: {type: object, properties: {a: {}}, additionalProperties: {type: string}}}}}
  /harvests/{id}/approve:
    post:
      operationId: approveHarvest
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
  /harvests:
    get: {operationId: list_harvests_harvests_get, deprecated: true}
    delete: {}
