//! Generates source files in which the loads of Playwright are known.

use proptest::prelude::*;
use proptest::sample::select;

/// Stands on each line that must be reported, and on no other.
pub const MARK: &str = "/*!*/";

/// What the generated files import.
pub const LIBRARY: [(&str, &str); 5] = [
    (
        "lib/load.mjs",
        "export const load = (name) => import(name)\nexport const tools = { get(name) { return load(name) } }\n",
    ),
    ("lib/load.cjs", "module.exports = function (name) { return require(name) }\n"),
    ("lib/index.mjs", "export * from './load.mjs'\nexport { load as fetchModule } from './load.mjs'\n"),
    ("lib/require.mjs", "import { createRequire } from 'node:module'\nexport default createRequire(import.meta.url)\n"),
    ("lib/names.mjs", "export const PREFIX = ''\nexport const same = (name) => name\n"),
];

// In the tables, `#` is a number that makes names unique, `§` the package and `¤` an expression for its name.

/// Ways to spell a name: a declaration, and the expression.
const NAMES: [(&str, &str); 13] = [
    ("", "'§'"),
    ("", "`§`"),
    ("", "/* ) */ \"\" + '§'"),
    ("", "'\\\n§'"),
    ("const n# = '§'", "n#"),
    ("let n#\nn# = '§'", "`${n#}`"),
    ("var o# = { a: { b: '§' } }", "o#.a.b"),
    ("const o# = {}\no#.name = '§'", "o#['name']"),
    ("const [, n#] = ['a', '§']", "flag ? 'b' : n#"),
    ("function n#() {\n  work()\n  return '§'\n}", "n#()"),
    ("const l# = []\nl#.push('§')", "l#[0]"),
    ("import { PREFIX as p# } from '../lib/names.mjs'", "p# + '§'"),
    ("import * as m# from '../lib/names.mjs'", "m#.same('§')"),
];

/// Ways to load: a declaration, and the statement.
const CALLS: [(&str, &str); 20] = [
    ("", "import(¤)"),
    ("", "const v# = require // why\n  (¤)"),
    ("", "x = module.require(¤).chromium"),
    ("", "x = `${require(¤)}`"),
    ("", "require?.(¤)"),
    ("const r# = require", "r#(¤)"),
    ("const q# = require\nconst r# = q#", "x = { a: r#(¤) }"),
    ("import { createRequire as c# } from 'module'\nconst r# = c#(import.meta.url)", "r#(¤)"),
    ("const w# = (name) => import(name)", "w#(¤)"),
    ("function w#(a, name) {\n  work()\n  const copy = name\n  return require(copy)\n}", "w#(1, ¤)"),
    ("const u# = (name) => import(name)\nconst w# = async (name) => { await u#(name) }", "w#(¤)"),
    ("const t# = { get(name) { return require(name) } }", "t#.get(¤)"),
    ("class K# {\n  static get(name) { return import(name) }\n}", "K#.get(¤)"),
    ("import { load as w# } from '../lib/load.mjs'", "w#(¤)"),
    ("import { tools as t# } from '../lib/load.mjs'", "t#.get(¤)"),
    ("import * as t# from '../lib/index.mjs'", "t#.load(¤)"),
    ("import { fetchModule as w# } from '../lib/index.mjs'", "w#(¤)"),
    ("const w# = require('../lib/load.cjs')", "w#(¤)"),
    ("import r# from '../lib/require.mjs'", "r#(¤)"),
    ("", "for (const each of ['a']) require(¤)"),
];

const STATIC_LOADS: [&str; 6] = [
    "import /*!*/'§'",
    "import * as s# from/*!*/\"§\"; use(s#)",
    "import {\n  chromium as s#, // from 'a'\n} from\n  /*!*/'§'\nuse(s#)",
    "export * from /*!*/'§'",
    "export { chromium as s# } from /*!*/'§'",
    "import s#, { firefox as f# } from /*!*/'§/lib/a.js'; use(s#, f#)",
];

/// Places for the statement `@`.
const CONTEXTS: [&str; 10] = [
    "@",
    "function f#() {\n  before()\n  @\n  after()\n}\nf#()",
    "if (a) b()\nelse { @ }",
    "try { a() } catch { b(); @ } finally { c() }",
    "switch (a) {\n  case 1: b()\n  default: @\n}",
    "do { a()\n@ } while (b)",
    "class C# extends (a ? B : D) {\n  x = 1\n  m() { a(); @ }\n}",
    "list.forEach(async ({ a = {} }) => {\n  b()\n  @\n})",
    "outer#: for (;;) { if (a) continue outer#\n@ }",
    "x = `a${(() => { b(); @ })()}c`",
];

/// Code that loads nothing, and is apt to mislead a scanner.
const NOISE: [&str; 22] = [
    "// import 'playwright'",
    "/* require('playwright')\n   import(x) */",
    "/** @type {import('playwright').Page} */",
    "s = \"require('playwright')\"",
    "s = 'it\\'s from \"playwright\" /*'",
    "s = `\nimport 'playwright'\n${a + `}`} \\` // `",
    "s = '\\\\'; t = '*/'",
    "r = /import('playwright')[/'\"`{]/g",
    "if (a) /'/.test(b)",
    "n = a / b / c; m = (a) / 2 /* ' */",
    "n = a++ / 2 + b[0] / 3",
    "a\n  .require('playwright')\n  .from('playwright')",
    "o = { import: 1, require() {}, class: 2, from: 'playwright' }",
    "p = require.resolve('playwright')",
    "function g#(require) { require('playwright') }",
    "function h#() {\n  work()\n  const require = (a) => a\n  work()\n  require('playwright')\n}",
    "import(process.argv[#])",
    "x = a\n  ? b\n  : function () {}\nwhile (c) d()",
    "const é# = '日本語\u{2028}'",
    "x = a\u{A0}+ 1",
    "for (let i = 0; i < n; i++) { if (i > 1) break }",
    "/* a long comment, which makes the file worth cutting into statements ....................................... */",
];

const JSX: [&str; 2] =
    ["e = <p title=\"it's\">import 'playwright' isn't {a} `here`</p>", "e = <>\n  require('playwright') // {b}\n</>"];

const TYPES: [&str; 5] = [
    "import type { Page as P# } from 'playwright'",
    "type T# = typeof import('playwright')",
    "let y#: import('playwright').Page | Array<{ a: 1 }>",
    "interface I# {\n  require(a: 'playwright'): void\n  b: string\n}",
    "function k#<T extends { a: 1 }>(a: T): { b: T } { return a! as any }",
];

/// Mistakes, and newer syntax than the grammars know.
const ERRORS: [&str; 7] = [
    "const = ;",
    "x = (1 + );",
    "call(a b);",
    "x = a |> f(%);",
    "let z#: = 1;",
    "export v# from './v.js';",
    "x = { a: 1 b: 2 };",
];

/// Statements in order, with their `#` still open.
fn load() -> impl Strategy<Value = Vec<String>> {
    let call = (select(&NAMES[..]), select(&CALLS[..]), select(&CONTEXTS[..])).prop_map(|(name, call, context)| {
        let statement = context.replace('@', &call.1.replace('¤', &format!("{MARK}{}", name.1)));
        vec![name.0.to_owned(), call.0.to_owned(), statement]
    });
    let statements = prop_oneof![4 => call, 1 => select(&STATIC_LOADS[..]).prop_map(|load| vec![load.to_owned()])];
    let packages = select(&["playwright", "playwright-core", "p\\x6caywrigh\\u{74}", "left-pad"][..]);
    (statements, packages).prop_map(|(statements, package)| {
        let mark = if package == "left-pad" { "" } else { MARK };
        statements.iter().map(|statement| statement.replace('§', package).replace(MARK, mark)).collect()
    })
}

/// A file's extension and text.
pub fn source(has_errors: bool) -> impl Strategy<Value = (&'static str, String)> {
    select(&["mjs", "jsx", "ts", "tsx", "vue"][..]).prop_flat_map(move |extension| {
        let mut noise = NOISE.to_vec();
        noise.extend(JSX.iter().filter(|_| extension.ends_with('x')));
        noise.extend(TYPES.iter().filter(|_| extension.starts_with("ts")));
        noise.extend(ERRORS.iter().filter(|_| has_errors));
        let gaps = prop::collection::vec(prop::collection::vec(select(noise), 0..4), 4);
        let parts = prop::collection::vec((load(), gaps), 1..4);
        (parts, select(&["\n", ";\n", "\r\n"][..])).prop_map(move |(parts, line_end)| {
            let mut statements = Vec::new();
            for (number, (load, gaps)) in parts.iter().enumerate() {
                for (at, gap) in gaps.iter().enumerate() {
                    let unique = |(n, noise): (usize, &&str)| noise.replace('#', &format!("1{number}{at}{n}"));
                    statements.extend(gap.iter().enumerate().map(unique));
                    statements.extend(load.get(at).map(|statement| statement.replace('#', &number.to_string())));
                }
            }
            let code = statements.join(line_end);
            (extension, if extension == "vue" { format!("<p>it's</p>\n<script>\n{code}\n</script>") } else { code })
        })
    })
}

/// Text made of these space-separated words in any order, most of it nonsense. `_` in a word is a space.
pub fn soup(words: &'static str) -> impl Strategy<Value = String> {
    let words: Vec<String> = words.split(' ').map(|word| word.replace('_', " ")).collect();
    let word = prop_oneof![20 => select(words), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(word, 0..24).prop_map(|words| words.concat())
}

/// Expressions that parse, over what the evaluator knows.
pub fn expression() -> impl Strategy<Value = String> {
    const LEAVES: &str = "'' 'é日' '../a/' '%' '$&' 'file://' `\\u{10FFFD}` 0 -1 2 1e99 0.5 NaN null /(é)?/g a f unknown \
                          [] {} __dirname import.meta.url process.argv process.env";
    const FORMS: &str = "(@+¤) `${@}/${¤}` (@||¤) (@??¤) (x?@:¤) [@,...¤] ({a:@,...¤}) (@)[¤] (@).a f(@,¤) (()=>@)(¤) \
                         (@).slice(¤) (@).substring(1,¤) (@).at(¤) (@).replace(¤,'$1') (@).replaceAll(¤,a) (@).split(¤) \
                         (@).join(¤) (@).repeat(¤) (@).padStart(¤) (@).concat(¤) (@).map((a)=>¤) (@).toUpperCase() \
                         path.join(@,¤) path.resolve(@,¤) path.relative(@,¤) path.basename(@,¤) path.dirname(@) \
                         (new\tURL(@,¤)) require.resolve(@) Object.entries(@) JSON.parse(@) String(@)";
    let table = |text: &'static str| select(text.split(' ').collect::<Vec<_>>());
    table(LEAVES).prop_map(str::to_owned).prop_recursive(4, 24, 2, move |inner| {
        (table(FORMS), inner.clone(), inner).prop_map(|(form, a, b)| form.replace('@', &a).replace('¤', &b))
    })
}
