# toolgate.lock was written by the first release from these files. Neither is to be changed.
extends: base.yaml
lock: toolgate.lock
tools:
  - {name: add_row, description: Adds a row., omit: [watered]}
