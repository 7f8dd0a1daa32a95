; The forms that load a module. A capture's name is its meaning (`Form` in src/syntax/forms.rs); names that start
; with `_` only serve a predicate. The evaluator follows a loader through aliases and wrappers from here.
; The byte scan (src/syntax/scan.rs) must hit every form: each holds `import`, `from`, `require` or `createRequire`.

(import_statement source: (string) @source)
(export_statement source: (string) @source)

(import) @import

; An identifier is the form only where no declaration shadows it.
((identifier) @require (#any-of? @require "require" "__non_webpack_require__"))
((shorthand_property_identifier) @require (#eq? @require "require"))

(member_expression
  object: (_) @_module
  property: (property_identifier) @require
  (#any-of? @_module "module" "module.parent" "require.main" "process.mainModule" "import.meta" "globalThis" "global")
  (#eq? @require "require"))

((subscript_expression object: (_) @_module index: (string (string_fragment) @_key)) @require
  (#any-of? @_module "module" "module.parent" "require.main" "process.mainModule" "import.meta" "globalThis" "global")
  (#eq? @_key "require"))

([(identifier) (property_identifier) (shorthand_property_identifier_pattern)] @create-require
  (#eq? @create-require "createRequire"))

; Two ways to hide a load from a bundler.
((call_expression) @require (#any-of? @require "eval('require')" "eval(\"require\")" "eval(`require`)"))
([(new_expression) (call_expression)] @import
  (#match? @import "^(new +)?Function[(].[a-zA-Z_]+., *.return import[(][a-zA-Z_]+[)];?.[)]$"))
