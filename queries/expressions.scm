; Loaders and spawners that take a whole expression to identify. They stand apart from names.scm since they take longer to
; compile, and few repos have one. Captures that start with `_` only serve a predicate.

; The `require` of another module.
(member_expression
  object: (_) @_module
  property: (property_identifier) @require
  (#any-of? @_module "module.parent" "require.main" "process.mainModule")
  (#eq? @require "require"))

; Two ways to hide a load from a bundler.
((call_expression) @require (#any-of? @require "eval('require')" "eval(\"require\")" "eval(`require`)"))
([(new_expression) (call_expression)] @import
  (#match? @import "^(new +)?Function[(].[a-zA-Z_]+., *.return import[(][a-zA-Z_]+[)];?.[)]$"))

; execa and zx pipe one process into the next.
(call_expression
  function: (member_expression property: (property_identifier) @spawn.argv)
  arguments: [(template_string) (arguments . (string) . (array))]
  (#eq? @spawn.argv "pipe"))
