name: orchard
api: {spec: openapi.yaml, url: "http://127.0.0.1:9/v1"}
tools:
  - match: {routes: ["* /orchards/{orchard}/**"]}
    fixed: {orchard: north}
  - name: trees
    operation: listTrees
    omit: [force, X-Trace]
    only: [kind, sort, limit, where, tags, сорт, "filter[force]"]
    arguments:
      kind: {enum: [apple], description: Only apples.}
      sort: {required: false}
      limit: {maximum: 50}
  - {name: orchard, operation: getOrchard, output_schema: true, result: {jq: .name, screen: true}}
  - {name: add_row, operation: addRow, omit: [force], arguments: {name: {required: true}}, confirm: true}
  - {name: replace_row, operation: replaceRow, rename: {name: title}, fixed: {options.dry: true}, hints: {open_world: false}}
  - {name: add_photos, operation: addPhotos, files: {photo: {path: photo_path, url: photo_url}}}
  - match: {}
never: ["POST /harvests/{id}/approve"]
resources:
  - {uri: "orchard://yield/{scope}", operation: getYield}
