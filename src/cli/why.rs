//! `guardlint why`

use std::io::stdout;
use std::path::Path;

use serde::Serialize;

use super::{Format, Global};
use crate::config::nearest;
use crate::graph::{self, Graph, Purpose};
use crate::model::{Classification, Exit, LineIndex, Step, UsageError, path};
use crate::report::{output, scripts};

/// Show why a script, a file or a command needs a browser, or does not
#[derive(clap::Args)]
#[command(after_help = "Examples:
  guardlint why check:render
  guardlint why packages/site#test
  guardlint why gates/render.mjs
  guardlint why --command \"pnpm -r test\"")]
pub struct Args {
    /// A script id, or a file
    #[arg(value_name = "ID|FILE", required_unless_present = "command", conflicts_with = "command")]
    subject: Option<String>,
    /// A command line, as if run in the current folder
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    command: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(flatten)]
    class: Classification,
}

pub fn run(global: &Global, args: &Args) -> Result<Exit, UsageError> {
    let (graph, answer) = graph::on_workers(|| {
        let graph = global.graph(Purpose::Classify, false)?;
        Ok((graph, answer(graph, args)?))
    })?;
    let source_line = |step: &Step| {
        let text = graph.project.index.read(&step.file).ok()?;
        Some(text[LineIndex::new(&text).line_span(&text, step.line).range()].to_owned())
    };
    let subject = [&answer.id, &answer.file, &answer.command].into_iter().flatten().next().map_or("", String::as_str);
    output::print(&match args.format {
        Format::Text => scripts::explanation(subject, &answer.class, source_line, output::wants_colour(&stdout())),
        Format::Json => output::json(&answer),
    });
    Ok(Exit::Pass)
}

fn answer(graph: &Graph, args: &Args) -> Result<Answer, UsageError> {
    let project = &graph.project;
    let here = Some(project.locate(Path::new("."))).filter(|dir| !path::is_absolute(dir)).unwrap_or_default();
    let Some(subject) = &args.subject else {
        let class = graph.classify_command(args.command.as_deref().unwrap_or_default(), &here);
        return Ok(Answer { id: None, file: None, command: args.command.clone(), class });
    };
    // Inside a package, a bare name that no root script has means that package's.
    let local = project.packages.nearest(&here).map(|package| package.script_id(subject));
    if let Some(script) = graph.script(subject, true).or_else(|| graph.script(&local?, true)) {
        return Ok(Answer { id: Some(script.id), file: None, command: Some(script.command), class: script.class });
    }
    if let Some(file) = project.find(Path::new(subject)).filter(|file| project.index.is_file(file)) {
        return Ok(Answer { class: graph.classify_file(&file), id: None, file: Some(file), command: None });
    }
    let ids = graph.script_ids();
    let help = match nearest(subject, ids.iter().map(String::as_str)) {
        Some(id) => format!("did you mean `{id}`?"),
        None => "`guardlint list --all` shows every script id".to_owned(),
    };
    Err(UsageError::new(format!("`{subject}` is neither a script nor a file")).with_help(help))
}
