; The forms that start a process or a thread, or that have a tool run a module. A capture's name is the calling
; convention (`Form` in src/syntax/forms.rs). Spawners that only their import identifies, such as `exec` from
; node:child_process or `x` from tinyexec, are rows of src/graph/eval/spawners.rs.
; Each form must hold one of the words in `SPAWN_WORDS` (src/syntax/scan.rs).

; These names mean the same on any object, so they count even where that object cannot be traced.
([(identifier) (property_identifier) (shorthand_property_identifier_pattern)] @spawn.argv
  (#any-of? @spawn.argv "spawnSync" "execFileSync" "execFile"))
([(identifier) (property_identifier) (shorthand_property_identifier_pattern)] @spawn.line
  (#eq? @spawn.line "execSync"))

; execa and zx pipe one process into the next.
(call_expression
  function: (member_expression property: (property_identifier) @spawn.argv)
  arguments: [(template_string) (arguments . (string) . (array))]
  (#eq? @spawn.argv "pipe"))

; Globals. zx gives its scripts `$`; Bun and Deno have Worker without an import.
(call_expression function: (identifier) @spawn.template arguments: (template_string) (#eq? @spawn.template "$"))
(call_expression
  function: (call_expression function: (identifier) @spawn.template)
  arguments: (template_string)
  (#eq? @spawn.template "$"))
(new_expression constructor: (identifier) @spawn.worker (#eq? @spawn.worker "Worker"))

; A test runner or a bundler loads these for the file.
((property_identifier) @tool-load (#any-of? @tool-load "importActual" "requireActual"))
(member_expression
  object: (meta_property)
  property: (property_identifier) @tool-glob
  (#eq? @tool-glob "glob"))
