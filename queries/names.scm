; Loaders and spawners that their name identifies on any object, even one that cannot be traced. A capture's name is its
; meaning (`Form` in src/detect/syntax/forms.rs), and `scan::forms` must find each of them. What an import, a keyword or a
; global identifies is traced by the flow (src/detect/values/library).

([(property_identifier) (shorthand_property_identifier_pattern)] @create-require
  (#eq? @create-require "createRequire"))

; A test runner loads these for the file.
((property_identifier) @tool-load (#any-of? @tool-load "importActual" "requireActual"))

([(property_identifier) (shorthand_property_identifier_pattern)] @spawn.argv
  (#any-of? @spawn.argv "spawnSync" "execFileSync" "execFile"))
([(property_identifier) (shorthand_property_identifier_pattern)] @spawn.line
  (#eq? @spawn.line "execSync"))
([(property_identifier) (shorthand_property_identifier_pattern)] @spawn.unread
  (#eq? @spawn.unread "execve"))

; `module._compile(code, file)` runs its text, as `eval` does.
((property_identifier) @spawn.code (#eq? @spawn.code "_compile"))
