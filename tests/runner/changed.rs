//! `--changed`, held against the files that the gates of a sample repo really open.

use std::collections::BTreeSet;

use super::*;

/// Preloaded into Node: notes each path that is loaded, read or listed.
const RECORDER: &str = "
    const fs = require('fs'), { resolve } = require('path'), { fileURLToPath } = require('url');
    const log = fs.openSync(process.env.OPENED, 'a');
    const note = (path) => fs.writeSync(log, resolve(`${path}`.startsWith('file:') ? fileURLToPath(path) : `${path}`) + '\\n');
    const watch = (api, name) => { const real = api[name]; api[name] = (path, ...rest) => (note(path), real(path, ...rest)) };
    for (const name of ['readFileSync', 'readdirSync', 'existsSync', 'createReadStream']) watch(fs, name);
    watch(fs.promises, 'readFile');
    require('module').syncBuiltinESMExports();";

const SAMPLE: &[(&str, &str)] = &[
    ("gates/imports.mjs", "import '../lib/a.mjs'"),
    ("lib/a.mjs", "export * from './b.mjs'"),
    ("lib/b.mjs", "export const b = 1"),
    ("gates/requires.cjs", "require('../lib/c'); require('../data/required.json')"),
    ("lib/c.js", ""),
    ("lib/c/index.js", ""),
    ("data/required.json", "{}"),
    ("gates/reads.mjs", "import { text } from '../lib/read.mjs'\nawait text('one.txt')"),
    (
        "lib/read.mjs",
        "import { readFile } from 'node:fs/promises'\nexport const text = (name) => readFile(new URL(`../data/${name}`, import.meta.url))",
    ),
    ("data/one.txt", "1"),
    ("data/two.txt", "2"),
    ("data/three.txt", "3"),
    ("gates/given.mjs", "import fs from 'node:fs'\nfs.createReadStream(process.argv[2].slice(0)).resume()"),
    (
        "gates/lists.mjs",
        "import { readdirSync } from 'node:fs'\nfor (const name of readdirSync('rules')) await import(`../rules/${name}`)",
    ),
    ("rules/first.mjs", "import '../lib/d.mjs'"),
    ("rules/second.mjs", ""),
    ("lib/d.mjs", ""),
    ("gates/spawns.mjs", "import { execFileSync } from 'node:child_process'\nexecFileSync('sh', ['gates/inner.sh'])"),
    ("gates/inner.sh", ". gates/vars.sh\nnode gates/given.mjs \"data/$NAME.txt\""),
    ("gates/vars.sh", "NAME=three"),
    ("gates/package.mjs", "import open from 'opener-of-files'\nopen('assets', 'logo.svg')"),
    ("assets/logo.svg", "<svg/>"),
    (
        "node_modules/opener-of-files/index.js",
        "module.exports = (...parts) => require('fs').readFileSync(parts.join('/'))",
    ),
    (
        "packages/ui/package.json",
        r#"{"name": "ui", "main": "index.js", "scripts": {"test": "node --test"}, "dependencies": {"core": "*"}}"#,
    ),
    ("packages/ui/index.js", "require('../../lib/e.js')"),
    ("packages/ui/a.test.js", "require('./index.js')"),
    ("packages/core/package.json", r#"{"name": "core"}"#),
    ("packages/core/index.js", ""),
    ("packages/other/package.json", r#"{"name": "other"}"#),
    ("packages/other/index.js", ""),
    ("lib/e.js", ""),
    ("README.md", "words"),
    (".gitignore", "node_modules\n"),
];

fn commit(repo: &Repo) {
    repo.sh("git init -qb main . && git add -A && git -c user.name=t -c user.email=t@localhost commit -qm start")
        .exits(0);
}

fn sample() -> Repo {
    let repo = Repo::new();
    SAMPLE.iter().for_each(|(file, text)| _ = repo.write(file, text));
    let scripts = json!({
        "imports": "node gates/imports.mjs", "requires": "node gates/requires.cjs", "reads": "node gates/reads.mjs",
        "given": "node gates/given.mjs data/two.txt", "lists": "node gates/lists.mjs", "spawns": "node gates/spawns.mjs",
        "package": "node gates/package.mjs",
    });
    repo.write("package.json", json!({ "workspaces": ["packages/*"], "scripts": scripts }).to_string());
    commit(&repo);
    repo
}

/// The affected scripts once a line of shell has changed the repo. The change is undone.
fn affected(repo: &Repo, change: &str) -> Vec<String> {
    repo.sh(change).exits(0);
    let listed = repo.guardlint(&["list", "--changed", "main", "--format", "json"]).exits(0).json();
    repo.sh("git reset -q --hard && git clean -qfd").exits(0);
    let scripts = listed["scripts"].as_array().unwrap().iter().filter(|script| script["affected"].as_bool().unwrap());
    scripts.map(|script| script["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_gate_is_affected_by_every_file_that_it_really_opens() {
    let repo = sample();
    std::fs::write(repo.outside("record.cjs"), RECORDER).unwrap();
    let scripts = repo.guardlint(&["list", "--format", "json"]).json();
    let mut opened: BTreeSet<(String, String)> = BTreeSet::new();
    for script in scripts["scripts"].as_array().unwrap() {
        let (id, log) = (script["id"].as_str().unwrap(), repo.outside("opened"));
        let mut gate = repo.command("sh");
        gate.args(["-c", script["command"].as_str().unwrap()])
            .current_dir(repo.path(id.split_once('#').map_or("", |(dir, _)| dir)));
        gate.env("OPENED", &log)
            .env("NODE_OPTIONS", format!("--require {}", repo.outside("record.cjs").display()))
            .ran()
            .exits(0);
        let paths = std::fs::read_to_string(&log).unwrap();
        let own = paths.lines().filter_map(|path| path.strip_prefix(&format!("{}/", repo.root().display())));
        opened.extend(
            own.filter(|file| repo.path(file).is_file() && !file.starts_with("node_modules"))
                .map(|file| (file.to_owned(), id.to_owned())),
        );
        std::fs::remove_file(log).unwrap();
    }
    assert!(opened.len() >= 20, "only these were recorded: {opened:?}");
    for (file, id) in opened {
        for change in [format!("echo >> {file}"), format!("rm {file}"), format!("git mv {file} moved")] {
            assert!(affected(&repo, &change).contains(&id), "`{change}` does not affect {id}");
        }
    }
}

#[test]
fn a_gate_is_not_affected_by_what_it_cannot_open() {
    let repo = sample();
    for (change, expected) in [
        ("true", ""),
        // `package` and the tests are open. All others are closed.
        ("echo >> README.md; touch data/new.txt", "package packages/ui#test"),
        ("touch packages/other/new.js", "package"),
        ("echo >> lib/b.mjs", "imports package packages/ui#test"),
        ("echo >> data/one.txt", "package packages/ui#test reads"),
        ("echo >> gates/vars.sh", "package packages/ui#test spawns"),
        ("touch rules/third.mjs", "lists package packages/ui#test"),
        ("echo >> packages/core/index.js", "package packages/ui#test"),
        ("touch package-lock.json", "given imports lists package packages/ui#test reads requires spawns"),
    ] {
        assert_eq!(affected(&repo, change).join(" "), expected, "{change}");
    }
}

const NODE: &str = "import fs from 'node:fs'; import path from 'node:path'; import assert from 'node:assert'\n";
const SPOIL: &str = "echo bad > data/a.txt";

/// A repo whose script `g` passes while data/a.txt is good. `code` is in g.mjs.
fn with_gate(script: &str, code: &str, config: &str) -> Repo {
    let repo = repo(&[("g", script)], config);
    repo.write("g.mjs", format!("{NODE}{code}")).write("data/a.txt", "good\n").write("data/(b c)/b.txt", "good\n");
    repo.write("docs/deep/a.md", "[a](../../data/a.txt)").write("other/notes.txt", "");
    repo.write(".gitignore", "dist\nnode_modules\n").write("dist/a.js", "");
    repo.sh("mkdir public && ln -s ../data/a.txt public/a.txt && cksum data/a.txt > sums").exits(0);
    commit(&repo);
    repo
}

#[test]
fn a_closed_gate_is_affected_by_the_change_that_breaks_it_and_by_no_other() {
    let read = "const good = (file) => assert.equal(fs.readFileSync(file, 'utf8'), 'good\\n')\n";
    let links = r"for (const link of fs.readFileSync('docs/deep/a.md', 'utf8').matchAll(/\((.*?)\)/g))
        assert(fs.existsSync(path.join('docs/deep', link[1])))";
    let walk = "function walk(dir) { for (const entry of fs.readdirSync(dir, { withFileTypes: true }))
        if (entry.isDirectory()) walk(path.join(dir, entry.name)); else good(path.join(dir, entry.name)) }
        walk(path.join(import.meta.dirname, 'data'))";
    for (script, code, change) in [
        ("while read -r line; do [ $line = good ] || exit 1; done < data/a.txt", "", SPOIL),
        ("cd data && { grep -q good; } < a.txt", "", SPOIL),
        ("F=data/a.txt; [ -f $F ]", "", "rm data/a.txt"),
        ("for f in data/*.txt; do [ $f = data/a.txt ] || exit 1; done", "", "touch data/b.txt"),
        ("grep -q good 'data/(b c)'/*.txt", "", "echo bad > 'data/(b c)/b.txt'"),
        ("echo good | grep -q -fdata/a.txt", "", SPOIL),
        ("grep -q '[g]ood' public/a.txt", "", SPOIL),
        ("node g.mjs", "for (const name of fs.readdirSync('public')) good(`public/${name}`)", "rm data/a.txt"),
        ("node g.mjs", "const how = 'statSync'; fs[how]('data/a.txt')", "rm data/a.txt"),
        ("node g.mjs", links, "rm data/a.txt"),
        ("node g.mjs", walk, "echo bad > 'data/(b c)/b.txt'"),
        ("node g.mjs", "good(new URL('data/(b%20c)/b.txt?raw', import.meta.url))", "rm -r 'data/(b c)'"),
        ("node g.mjs", "good(path.join('docs/deep', path.relative('docs/deep', '.'), 'data/a.txt'))", SPOIL),
        ("cut -d/ -f1 data/a.txt | grep -v dist | grep . | sed -n '1s/o/0/gp' | grep -q g00d", "", SPOIL),
        ("echo good | grep -qif data/a.txt", "", SPOIL),
        ("check() { grep -q good; } < $F; F=data/a.txt; check", "", SPOIL),
        ("cat docs/../data/a.txt", "", "rm -r docs"),
        ("CDPATH=docs; cd deep && cat a.md", "", "echo > docs/deep/b.md; rm docs/deep/a.md"),
        ("cd public", "", "rm -r public"),
        ("[ $(xargs -a data/a.txt echo) = good ]", "", SPOIL),
        ("test ! -f -b.txt", "", "touch ./-b.txt"),
        ("PATH=docs:$PATH; uname", "", "echo 'exit 1' > docs/uname; chmod +x docs/uname"),
        ("echo good | tee docs/deep/log", "", "rm -r docs"),
        ("node g.mjs", "fs.openSync('docs/deep/log', 'w')", "rm -r docs"),
        ("IFS=,; all=sums,data/a.txt; for f in $all; do test -f $f || exit 1; done", "", "rm data/a.txt"),
        ("mkdir public/new && rmdir public/new", "", "rm -r public"),
        ("echo > docs/deep/dist", "", "rm -r docs"),
        ("node g.mjs", "fs.chmodSync('data/a.txt', 0o644)", "rm data/a.txt"),
        ("node g.mjs", "fs.writeFileSync('docs/deep/dist', '')", "rm -r docs"),
        ("node g.mjs", "fs.mkdirSync('public/dist'); fs.rmdirSync('public/dist')", "rm -r public"),
        ("node g.mjs", ";(await import('node:child_process')).execSync('true', { cwd: 'public' })", "rm -r public"),
    ] {
        let repo = with_gate(script, &format!("{read}{code}"), "");
        assert!(affected(&repo, "echo >> other/notes.txt").is_empty(), "{script} {code} is open");
        repo.sh(script).exits(0);
        repo.sh(&format!("{change}; ! ({script})")).exits(0);
        assert_eq!(affected(&repo, "true"), ["g"], "{script} {code}");
    }
}

#[test]
fn a_glob_starts_in_the_folder_that_its_options_name() {
    let code =
        "import glob from 'fast-glob'; for (const file of glob.sync('*.txt', { cwd: 'data' })) console.log(file)";
    let repo = with_gate("node g.mjs", code, "");
    assert_eq!(affected(&repo, "touch data/b.txt"), ["g"]);
    assert!(affected(&repo, "touch b.txt data/b.md").is_empty());
}

#[test]
fn any_doubt_makes_a_gate_open() {
    for (script, code) in [
        ("tsc", ""),
        ("git log -1", ""),
        ("curl localhost:3000", ""),
        ("sha256sum -c sums", ""),
        ("cat $FILE", ""),
        ("grep -r good --exclude-dir docs", ""),
        ("sed -f sums sums", ""),
        ("sed '/a/rdata/a.txt' sums", ""),
        ("file -f sums", ""),
        ("find docs -files0-from sums", ""),
        ("grep -d recurse good", ""),
        ("PAGER=tools/show cat sums", ""),
        ("cat $INIT_CWD/sums", ""),
        ("RIPGREP_CONFIG_PATH=sums rg -q good data", ""),
        ("node g.mjs", "fs.statSync(path.join('docs/deep', ...Array(2).fill('..'), 'sums'))"),
        ("node g.mjs", "fs.statSync('docs/deep' + '/..'.repeat(2) + '/sums')"),
        ("node g.mjs", "const url = new URL(import.meta.url); url.pathname = path.resolve('sums'); fs.statSync(url)"),
        ("node g.mjs", "fs.statSync(path.join(fs.realpathSync('public/a.txt'), '../b.txt'))"),
        ("node -e \"const { statSync } = fs; statSync('sums')\"", ""),
        ("node g.mjs", "import glob from 'fast-glob'; glob.sync('a.txt', { baseNameMatch: true })"),
        ("node g.mjs", "import { createRequire } from 'node:module'; createRequire(import.meta.url).resolve('./sums')"),
        ("sed '1r data/a.txt' sums", ""),
        ("node -r some-loader g.mjs", ""),
        ("node dist/a.js", ""),
        ("node -e \"fs.readFileSync('data/a.txt')\"", ""),
        ("node g.mjs", "process.chdir('data'); fs.readFileSync('a.txt')"),
        ("node g.mjs", "fs.readFileSync(process.env.FILE)"),
        ("node g.mjs", "fs.readFileSync('dist/a.js')"),
        ("node g.mjs", "fs.readFileSync('docs/dist/not-built-yet.html')"),
        ("jq 'include \"lib\"; check' sums", ""),
        ("node g.mjs", "fs.readFileSync('.git/HEAD')"),
        ("node g.mjs", "await fetch('http://localhost:3000')"),
        ("node g.mjs", "import 'cosmiconfig'"),
        ("node g.mjs", "await import('ts-' + 'morph')"),
        ("node g.mjs", "import { chromium } from 'playwright'; await chromium.launch()"),
    ] {
        assert_eq!(affected(&with_gate(script, code, ""), "echo >> other/notes.txt"), ["g"], "{script} {code}");
    }
}

#[test]
fn a_path_may_leave_its_folder_by_a_symlink_or_by_a_name_with_a_sign() {
    let links =
        "for (const link of fs.readFileSync('docs/links', 'utf8').split(' ')) fs.statSync(path.join('docs', link))";
    for script in ["node g.mjs", "cd linked && cat ../../+page.md"] {
        let repo = repo(&[("g", script)], "");
        repo.write("g.mjs", format!("{NODE}{links}")).write("docs/links", "../+page.md").write("+page.md", "");
        repo.write("docs/deep/a.md", "").sh(&format!("ln -s docs/deep linked && {script}")).exits(0);
        commit(&repo);
        assert_eq!(affected(&repo, "rm +page.md"), ["g"], "{script}");
    }
}

#[test]
fn a_path_with_no_known_start_may_lead_into_any_package() {
    for (code, is_affected) in [
        ("fs.readdirSync(process.env.ROOT)", true),
        ("process.chdir(process.env.ROOT); fs.readdirSync('.')", true),
        ("fs.readdirSync('node_modules/@org')", true),
        ("fs.readFileSync(path.join(import.meta.dirname, process.env.FILE))", false),
    ] {
        let repo = Repo::new();
        repo.write("package.json", r#"{"workspaces": ["apps/*"]}"#).write("apps/far/package.json", "{}");
        repo.write("apps/own/package.json", r#"{"scripts": {"g": "tsc && node g.mjs"}}"#);
        commit(repo.write("apps/own/g.mjs", format!("{NODE}{code}")));
        assert_eq!(!affected(&repo, "touch apps/far/a.txt").is_empty(), is_affected, "{code}");
    }
}

#[test]
fn settings_narrow_an_open_gate_but_never_drop_what_it_reads() {
    let page = "import { chromium } from 'playwright'; fs.readFileSync('data/a.txt')
        await (await (await chromium.launch()).newPage()).goto('http://localhost:3000')";
    let changes = ["echo >> data/a.txt", "touch docs/b.css", "touch docs/b.md", "echo >> other/notes.txt"];
    for (setting, expected) in [
        ("optional = false", [true, true, true, true]),
        ("affected-by = ['docs/**', '!**/*.md']", [true, true, false, false]),
        ("affected-by = ['!**/*.md', '!data/**']", [true, true, false, true]),
        ("inputs = ['docs/**']", [true, true, true, false]),
        ("inputs = ['dist/**']", [true, true, true, true]),
        ("inputs = ['dist/**']\nmade-from = ['docs/*.css']", [true, true, false, false]),
    ] {
        let repo = with_gate("node g.mjs", page, &format!("[gates.g]\n{setting}"));
        assert_eq!(changes.map(|change| !affected(&repo, change).is_empty()), expected, "{setting}");
    }
}

#[test]
fn a_file_that_is_gone_counts_as_it_did_whatever_the_settings_say() {
    let repo = repo(&[("g", "tsx g.ts && eslint src")], "gates.g.affected-by = ['src/**']");
    repo.write("g.ts", "import './lib/a'").write("lib/a.ts", "").write("lib/b.ts", "").write("src/c.ts", "");
    commit(repo.write("eslint.config.js", ""));
    assert_eq!(affected(&repo, "rm lib/a.ts"), ["g"]);
    assert_eq!(affected(&repo, "rm eslint.config.js"), ["g"]);
    assert!(affected(&repo, "rm lib/b.ts").is_empty());
}

#[test]
fn a_file_that_decides_where_a_specifier_leads_counts() {
    let repo = repo(&[("g", "node g.cjs")], "");
    repo.write("g.cjs", "require('./folder'); require('./data')").write("data.js", "").write("data.json", "{}");
    commit(repo.write("folder/package.json", r#"{"main": "../lib/a.js"}"#).write("lib/a.js", "").write("lib/b.js", ""));
    assert_eq!(affected(&repo, "sed -i.old s/a.js/b.js/ folder/package.json"), ["g"]);
    assert_eq!(affected(&repo, "rm data.js"), ["g"]);
    assert!(affected(&repo, "rm lib/b.js").is_empty());
}

#[test]
fn a_file_that_a_tsconfig_extends_is_a_setting() {
    let repo = repo(&[("g", "tsx g.ts")], "");
    repo.write("g.ts", "").write("tsconfig.json", r#"{"extends": "./config/near"}"#).write("config/other.json", "{}");
    commit(repo.write("config/near.json", r#"{"extends": ["./far.json"]}"#).write("config/far.json", "{}"));
    assert_eq!(affected(&repo, "echo >> config/far.json"), ["g"]);
    assert!(affected(&repo, "echo >> config/other.json").is_empty());
}

#[test]
fn an_open_gate_is_affected_by_the_packages_that_its_own_name() {
    let aliases = json!({ "@lib": ["apps/far/index.ts"], "~/*": ["apps/*"], "@idle": ["apps/idle/index.ts"] });
    let edit = "echo >> apps/far/index.ts";
    for (set_up, change) in [
        ("echo \"import type { T } from '@org/distant'\" > apps/own/a.ts", edit),
        ("echo \"import type { T } from '@lib'\" > apps/own/a.ts", edit),
        ("echo \"import '~/far/index'\" > apps/own/a.ts", edit),
        ("echo '<img src=../far/logo.png>' > apps/own/a.html", edit),
        ("echo \"join(dir, '..', '..', name)\" > apps/own/a.js", edit),
        ("echo 'pnpm --filter distant dev' > apps/own/start.sh", edit),
        ("echo \"test('idle'); join(apps, 'far')\" > apps/own/a.js", edit),
        ("echo 'npx nx serve far' > apps/own/start.sh", edit),
        ("echo 'pnpm --filter @org/* dev' > apps/own/start.sh", edit),
        ("echo 'cat $ROOT/apps/far/*.ts' > apps/own/start.sh", edit),
        ("echo \"@use '../../theme/b';\" > apps/own/a.scss; mkdir theme; echo ../apps/far/c > theme/b.scss", edit),
        ("echo \"import '@org/distant'\" > eslint.config.js", edit),
        ("ln -s ../far apps/own/linked", edit),
        ("echo \"read(apps + '/far/index.ts')\" > apps/own/a.js", edit),
        ("echo 'readdirSync(path.dirname(__dirname))' > apps/own/a.js", edit),
        ("echo 'Path(__file__).resolve().parent.parent.glob(name)' > apps/own/a.py", edit),
        ("echo \"open(here.parent / 'far' / 'index.ts')\" > apps/own/a.py", edit),
        (
            "echo 'extends: house' > apps/own/.eslintrc; echo '{\"name\": \"eslint-config-house\"}' > apps/far/package.json",
            edit,
        ),
        (
            "echo 'implicitDependencies: shop' > apps/own/a.yml; echo '{\"name\": \"shop\"}' > apps/far/project.json",
            edit,
        ),
        ("echo @org/distant > apps/own/a.txt", "git mv apps/far/index.ts apps/far/moved.ts"),
        ("echo @org/distant > apps/own/a.txt", "sed -i.old s/distant/renamed/ apps/far/package.json"),
        ("echo @org/distant > apps/own/a.txt", "rm -r apps/far"),
    ] {
        let repo = Repo::new();
        repo.write("package.json", r#"{"workspaces": ["apps/*"]}"#);
        repo.write("tsconfig.base.json", json!({ "compilerOptions": { "paths": aliases } }).to_string());
        repo.write("apps/own/package.json", r#"{"name": "own", "scripts": {"g": "tsc"}}"#);
        repo.write("apps/own/tsconfig.json", r#"{"extends": "../../tsconfig.base.json"}"#);
        repo.write("apps/far/package.json", r#"{"name": "@org/distant"}"#).write("apps/far/index.ts", "");
        repo.write("apps/idle/package.json", r#"{"name": "@else/idle"}"#).write("apps/idle/index.ts", "");
        repo.sh(set_up).exits(0);
        commit(&repo);
        assert_eq!(affected(&repo, change), ["apps/own#g"], "{set_up}; {change}");
        // A path that leads to the folder of all packages names each of them.
        let names_all = set_up.contains("name)");
        assert_eq!(!affected(&repo, "echo >> apps/idle/index.ts").is_empty(), names_all, "{set_up}");
    }
}

#[test]
fn a_file_that_was_only_touched_is_no_change_and_the_index_is_not_written() {
    let repo = sample();
    repo.sh("touch -t 200101010000 lib/b.mjs && cp .git/index ../index").exits(0);
    repo.runner("imports --changed main").ran().exits(0).stdout_has("no gate is affected");
    repo.sh("cmp .git/index ../index").exits(0);
}

#[test]
fn a_commit_hook_of_a_worktree_sees_the_changes_of_a_root_below_the_top() {
    let repo = Repo::new();
    repo.write("web/package.json", r#"{"scripts": {"a": "node a.mjs", "b": "node b.mjs"}}"#);
    commit(repo.write("web/guardlint.toml", "").write("web/a.mjs", "").write("web/b.mjs", ""));
    repo.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\nguardlint list --root web --changed HEAD --format json > ../seen\n",
    );
    repo.sh("chmod +x .git/hooks/pre-commit && git worktree add -q ../other && cd ../other && echo // > web/a.mjs && \
             git -c user.name=t -c user.email=t@localhost commit -qam edit")
        .exits(0);
    let scripts = &repo.sh("cat ../seen").json()["scripts"];
    assert_eq!((&scripts[0]["affected"], &scripts[1]["affected"]), (&json!(true), &json!(false)));
}

#[test]
fn settings_count_and_so_does_any_change_for_an_unknown_script() {
    let config = "gates.grade = { inputs = ['out/**'], made-from = ['art/**'] }\ngates.late.after = ['make']";
    let repo = repo(&[("grade", "true"), ("make", "cat src.txt"), ("late", "true"), ("php", "php x.php")], config);
    commit(repo.write("src.txt", ""));
    assert_eq!(affected(&repo, "mkdir art; touch art/a.svg"), ["grade", "php"]);
    assert_eq!(affected(&repo, "echo >> src.txt"), ["late", "make", "php"]);
}

#[test]
fn run_names_what_it_left_out_and_why_shows_the_chain() {
    let repo = sample();
    repo.runner("imports reads --changed main").ran().exits(0).stdout_has("no gate is affected").stdout_has("COMPLETE");
    repo.sh(
        "git checkout -qb work && echo >> lib/b.mjs && git -c user.name=t -c user.email=t@localhost commit -qam edit",
    )
    .exits(0);
    let report = repo.report("imports reads --changed main", 0);
    assert_gates(&report, &["imports pass 1"]);
    assert_eq!(report["unaffected"], json!(["reads"]));
    let why = repo.guardlint(&["why", "imports", "--changed", "main"]).exits(0);
    why.stdout_has("imports: affected")
        .stdout_has("lib/a.mjs:1: imports lib/b.mjs")
        .stdout_has("lib/b.mjs has changed")
        .stdout_has("It is closed");
    let why = repo.guardlint(&["why", "package", "--changed", "main"]).exits(0);
    why.stdout_has("It is open, because of gates/package.mjs:1: imports opener-of-files");
    let why = repo.guardlint(&["why", "packages/ui#test", "--changed", "HEAD", "--format", "json"]).exits(0).json();
    assert_eq!((&why["affected"], &why["open"][0]["file"]), (&json!(false), &json!("packages/ui/package.json")));
    repo.guardlint(&["why", "reads", "--changed", "main"]).exits(0).stdout_has("not affected");
}

#[test]
fn a_missing_ref_exits_2_with_the_mend() {
    let repo = sample();
    repo.guardlint(&["list", "--changed", "mian"]).exits(2).stderr_has("git fetch");
    repo.sh("git checkout -qb work && git -c user.name=t -c user.email=t@localhost commit -qm more --allow-empty")
        .exits(0);
    let shallow = repo.sh(
        "git clone -q --depth 1 \"file://$PWD\" ../clone && cd ../clone && guardlint run reads --changed origin/main",
    );
    shallow.exits(2).stderr_has("--unshallow");
    Repo::new().guardlint(&["list", "--changed", "main"]).exits(2).stderr_has("not a git repository");
}

/// Asks the gate's own server for its worktree's page, in a real browser.
const VISIT: &str = "
    import { readFileSync } from 'node:fs'
    import { chromium } from './lib/playwright-guarded.mjs'
    const browser = await chromium.launch({ executablePath: process.env.CHROMIUM })
    const page = await browser.newPage()
    await page.goto(process.env.GUARDLINT_URL ?? 'data:text/html,' + readFileSync('page.html'))
    const text = await page.textContent('body')
    await browser.close()
    process.exit(text === readFileSync('page.html', 'utf8') ? 0 : 1)";
const SERVE: &str = "require('http').createServer((_, reply) => reply.end(require('fs').readFileSync('page.html'))).listen(process.argv[2], '127.0.0.1')";

#[test]
fn two_worktrees_share_one_slot_from_a_denial_to_a_resumed_run() {
    let repo = repo(
        &[("check:page", "node visit.mjs"), ("check:words", "cat page.html"), ("check:other", "cat other.txt")],
        "",
    );
    repo.write("visit.mjs", VISIT).write("serve.cjs", SERVE).write("page.html", "start").write("other.txt", "");
    repo.guardlint(&["init", "--agent", "claude"]).exits(0);
    let server =
        "\n[gates.'check:page']\nserver = { command = 'node serve.cjs {port}', url = 'http://127.0.0.1:{port}' }";
    commit(repo.write("guardlint.toml", repo.read("guardlint.toml") + server));
    let in_tree = |tree: &str, line: &str| {
        let mut shell = repo.command("sh");
        shell
            .args(["-c", line])
            .current_dir(repo.outside(tree))
            .env("CHROMIUM", support::chromium())
            .env("BROWSER_SLOTS", "1");
        shell.ran()
    };
    let agent = |tree: &str| {
        std::fs::write(repo.outside(tree).join("page.html"), tree).unwrap();
        let event = json!({ "cwd": repo.outside(tree), "tool_name": "Bash", "tool_input": { "command": "npm run check:page" } });
        let denial = in_tree(tree, &format!("echo '{event}' | guardlint hook claude")).exits(0).json();
        let reason = denial["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap();
        in_tree(tree, reason.split_once("\n\n  ").unwrap().1).exits(0);

        let blocked =
            in_tree(tree, "guardlint run 'check:*' --changed main --headless --report run.json").exits(75).stdout;
        let hand_over = blocked.split_once("To run the browser gates:\n").unwrap().1.lines().next().unwrap();
        in_tree("repo", hand_over).exits(0).stdout_has("COMPLETE");
        let report = in_tree(tree, "cat run.json").json();
        assert_gates(&report, &["check:browser-gates-guarded pass 1", "check:page pass 1", "check:words pass 1"]);
        assert_eq!(
            (&report["unaffected"], &gate(&report, "check:words")["resumed"]),
            (&json!(["check:other"]), &json!(true))
        );
    };
    repo.sh("git worktree add -q ../one && git worktree add -q ../two").exits(0);
    std::thread::scope(|scope| {
        ["one", "two"].map(|tree| scope.spawn(move || agent(tree))).map(|agent| agent.join().unwrap())
    });
}
