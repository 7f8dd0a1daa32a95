; Load forms that only TypeScript's grammars know.

(import_require_clause source: (string) @source)
