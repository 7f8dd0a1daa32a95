//! What holds for all generated input. The seed is fixed; `PROPTEST_CASES=500` runs further along it.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Map, Value, json};

use crate::generated::{LIBRARY, MARK, expression, soup, source};
use crate::support::Repo;
use crate::{LOAD, scripts};

/// Tests batches of inputs, since one run of the binary reads many as fast as one. A failure shrinks to one input.
fn for_batches<S: Strategy>(input: S, test: impl Fn(&[S::Value])) {
    let cases = std::env::var("PROPTEST_CASES").map_or(8, |cases| cases.parse().unwrap());
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&vec(input, 1..80), |batch| {
        test(&batch);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn repo_of<'a>(files: impl Iterator<Item = (&'a str, &'a str)>) -> Repo {
    let repo = Repo::new();
    for (file, text) in LIBRARY {
        repo.write(file, text);
    }
    let mut commands = Map::new();
    for (number, (extension, text)) in files.enumerate() {
        let file = format!("src/{number}.{extension}");
        repo.write(&file, text);
        commands.insert(file.clone(), format!("tsx {file}").into());
    }
    repo.write("package.json", json!({ "scripts": commands }).to_string());
    repo
}

/// The diagnostics of a check that came to a verdict.
fn diagnostics(repo: &Repo, flags: &[&str]) -> Vec<Value> {
    let ran = repo.guardlint(&[&["check", "--format", "json"], flags].concat());
    assert!(matches!(ran.code, Some(0 | 1 | 75)) && ran.stderr.is_empty(), "{ran:?}");
    ran.json()["diagnostics"].as_array().unwrap().clone()
}

fn finds_what_was_planted(sources: &[(&str, String)]) {
    let repo = repo_of(sources.iter().map(|(extension, text)| (*extension, text.as_str())));
    let (fast, full) = (diagnostics(&repo, &[]), diagnostics(&repo, &["--exhaustive"]));
    for (number, (extension, text)) in sources.iter().enumerate() {
        let file = format!("src/{number}.{extension}");
        let [fast, full] = [&fast, &full].map(|all| Vec::from_iter(all.iter().filter(|found| found["file"] == file)));
        assert_eq!(fast, full, "the fast path differs from --exhaustive in {file}:\n{text}");

        let bypasses = fast.iter().filter(|found| found["rule"] == "bypass");
        let found: Vec<u64> = bypasses.map(|found| found["range"]["start"]["line"].as_u64().unwrap()).collect();
        let planted = (1..).zip(text.lines()).filter(|(_, line)| line.contains(MARK)).map(|(number, _)| number);
        assert_eq!(found, planted.collect::<Vec<u64>>(), "the lines with a bypass in {file}:\n{text}");
    }
}

#[test]
fn both_paths_find_the_planted_loads_and_no_others() {
    for_batches(source(false), finds_what_was_planted);
}

#[test]
fn syntax_errors_elsewhere_change_nothing() {
    for_batches(source(true), finds_what_was_planted);
}

#[test]
fn any_expression_is_evaluated_alike_by_both_paths() {
    let program = (expression(), expression(), expression()).prop_map(|(a, f, target)| {
        format!(
            "import path from 'node:path'\nimport {{ execSync }} from 'node:child_process'\n\
             const a = {a}\nfunction f(a, b) {{ return {f} }}\nimport({target})\nexecSync({target})\n//{:256}",
            ""
        )
    });
    for_batches(program, |programs| {
        let repo = repo_of(programs.iter().map(|text| ("mjs", text.as_str())));
        assert_eq!(diagnostics(&repo, &[]), diagnostics(&repo, &["--exhaustive"]));
        assert_eq!(scripts(&repo).len(), programs.len());
    });
}

#[test]
fn any_command_line_gets_a_class_and_a_reason() {
    const WORDS: &str = "node_ npm_run_ npx_ pnpm_ yarn_ bun_ sh_-c_ cd_ eval_ env_ xargs_ shift_ set_--_ ._ run-p_ vitest_ \
                         a.mjs_ 0_ -e_ --filter_ -- -w_ A= A+=( $A ${A ${# ${A:- %/* $@ $0 $1 $( $(( ` ' \" \\ ( ) { } [[_ \
                         _&&_ _||_ | ; & \n < > <<E\n \nE\n <<< * ~ é _ if_ then_ fi for_A_in_ do_ done f()_{_ f_ case_";
    for_batches(soup(WORDS), |lines| {
        let repo = Repo::new();
        let commands: Map<_, _> = lines.iter().enumerate().map(|(n, line)| (n.to_string(), json!(line))).collect();
        repo.write("a.mjs", LOAD).write("package.json", json!({ "scripts": commands }).to_string());
        let listed = scripts(&repo);
        assert_eq!(listed.len(), lines.len());
        assert!(listed.iter().all(|script| script["needs"] == "headless" || script["chain"][0].is_object()));
    });
}

#[test]
fn no_markup_after_a_script_block_hides_it() {
    const WORDS: &str = "<script <script> </script> </SCRIPT <!-- --> --- \n \r > /> < _lang= _type= ts tsx module \" ' ` \
                         İ é { } ( import_'a' import( require _ <p>";
    for_batches((prop::sample::select(&["vue", "svelte", "astro"][..]), soup(WORDS)), |pages| {
        let with_load = |(extension, rest): &(_, String)| (*extension, format!("<script>{LOAD}</script>{rest}"));
        let all: Vec<(&str, String)> = pages.iter().map(with_load).chain(pages.iter().cloned()).collect();
        let found = diagnostics(&repo_of(all.iter().map(|(extension, text)| (*extension, text.as_str()))), &[]);
        for (number, (extension, _)) in pages.iter().enumerate() {
            let file = format!("src/{number}.{extension}");
            assert!(found.iter().any(|found| found["file"] == file && found["rule"] == "bypass"), "{file}");
        }
    });
}
