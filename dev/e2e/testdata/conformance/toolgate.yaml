# The tools, resources and prompts that the conformance suite asks for by name.
name: fixtures
api: {spec: openapi.yaml, url: "${FIXTURES_URL}"}
tools:
  - {name: test_simple_text, operation: text}
  - {name: test_logging_tool, operation: text}
  - {name: test_image_content, operation: image}
  - {name: test_error_handling, operation: failure}
  - {name: test_missing_capability, operation: state, confirm: true}
  - {name: test_streaming_elicitation, operation: state, confirm: true}
  - {name: test_input_required_result_elicitation, operation: state, confirm: true}
  - {name: test_input_required_result_request_state, operation: state, confirm: true}
  - {name: test_input_required_result_tampered_state, operation: state, confirm: true}
resources:
  - {name: text, uri: "test://static-text", operation: text}
  - {name: image, uri: "test://static-binary", operation: image}
  - {name: item, uri: "test://template/{id}/data", operation: item}
prompts:
  - {name: test_simple_prompt, description: Has no arguments., text: Say hello.}
  - name: test_prompt_with_arguments
    description: Has two arguments.
    arguments: [{name: arg1, required: true}, {name: arg2, required: true}]
    text: Compare {{arg1}} with {{arg2}}.
