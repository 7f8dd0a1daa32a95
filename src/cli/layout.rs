//! `guardlint layout`.

use std::path::PathBuf;

use super::{Format, Global};
use crate::config::{self, Config};
use crate::layout::{self, Limits, Page, PerAxis, Query, Request, Rule, Run, Verdict, Viewport};
use crate::model::{Exit, UsageError};
use crate::process::events::{self, Event};
use crate::report::{self, output};
use crate::slot;

const AFTER_HELP: &str = "\
Exit codes, of which the first that applies is given:
  2   a selector matches nothing (or the call is wrong)
  1   a gated check failed
  2   a gated target size is unknown
  75  NOT MEASURED: a page did not load, or a tool or a slot is missing

Examples:
  guardlint layout dist/index.html --align .toolbar --gap .toolbar
  guardlint layout http://localhost:4173 --clip .card --viewport 375x667 --viewport 1280x720
  guardlint layout a.html b.html --gap .row --expect-gap 16 --format json
  guardlint layout app.html --target-size nav --target-profile 44 --screenshot layout.png";

const CHECKS: &str = "Checks (each names containers, repeats, and checks every match)";
const LIMITS: &str = "Limits, in CSS pixels";
const PAGES: &str = "Pages";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The pages to check, all in one browser
    #[arg(value_name = "URL|FILE", required = true)]
    pages: Vec<String>,
    /// The rules whose results decide the exit code [default: all]
    #[arg(long, value_name = "RULE,…|none")]
    fail_on: Vec<String>,
    /// Draw all results on one picture, a PNG or JPEG
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
    /// What goes to stdout
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// The items' content is centred on one line, in each row or column
    #[arg(long, value_name = "SEL", help_heading = CHECKS)]
    align: Vec<String>,
    /// Neighbouring items are equally far apart
    #[arg(long, value_name = "SEL", help_heading = CHECKS)]
    gap: Vec<String>,
    /// Nothing painted inside is cut off
    #[arg(long, value_name = "SEL", help_heading = CHECKS)]
    clip: Vec<String>,
    /// No two items share any area
    #[arg(long, value_name = "SEL", help_heading = CHECKS)]
    overlap: Vec<String>,
    /// Targets are large enough, or far enough apart, by axe-core's rule
    #[arg(long, value_name = "SEL", help_heading = CHECKS)]
    target_size: Vec<String>,

    /// The gap to expect on both axes, or ROW,COLUMN as in CSS [default: the median gap on each axis]
    #[arg(long, value_name = "PX", value_parser = expected_gap, allow_hyphen_values = true, help_heading = LIMITS)]
    expect_gap: Option<PerAxis<f64>>,
    /// The least size and spacing of a target
    #[arg(long, value_name = "24|44", value_parser = profile, default_value_t = Limits::DEFAULT.target_size, help_heading = LIMITS)]
    target_profile: u8,
    /// How far a centre may be from its line
    #[arg(long, value_name = "PX", value_parser = tolerance, default_value_t = Limits::DEFAULT.align)]
    #[arg(allow_negative_numbers = true, help_heading = LIMITS)]
    align_tolerance: f64,
    /// How much a gap may differ from the expected one
    #[arg(long, value_name = "PX", value_parser = tolerance, default_value_t = Limits::DEFAULT.gap)]
    #[arg(allow_negative_numbers = true, help_heading = LIMITS)]
    gap_tolerance: f64,
    /// How far content may run past a clip
    #[arg(long, value_name = "PX", value_parser = tolerance, default_value_t = Limits::DEFAULT.clip)]
    #[arg(allow_negative_numbers = true, help_heading = LIMITS)]
    clip_tolerance: f64,
    /// How deep one item may reach into another
    #[arg(long, value_name = "PX", value_parser = tolerance, default_value_t = Limits::DEFAULT.overlap)]
    #[arg(allow_negative_numbers = true, help_heading = LIMITS)]
    overlap_tolerance: f64,

    /// The size of the window; repeats
    #[arg(long, value_name = "WxH", default_value = "1280x720", allow_hyphen_values = true, help_heading = PAGES)]
    viewport: Vec<Viewport>,
    /// Measure only once this is shown; repeats
    #[arg(long, value_name = "SEL", help_heading = PAGES)]
    wait_for: Vec<String>,
    /// Seconds for a page to get ready, and again to be measured; a slower one is not measured
    #[arg(long, value_name = "S", value_parser = seconds, default_value_t = 30.0, help_heading = PAGES)]
    timeout: f64,
    /// The most elements and texts to read in one page; the rest is unknown
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = 100_000, help_heading = PAGES)]
    max_nodes: u32,
    /// The Chromium or Chrome to drive [default: Playwright's own, else one on PATH]
    #[arg(long, value_name = "FILE", help_heading = PAGES)]
    browser_path: Option<String>,
}

fn pixels(text: &str) -> Option<f64> {
    text.trim().trim_end_matches("px").parse().ok().filter(|pixels: &f64| pixels.is_finite())
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    pixels(text).filter(|&pixels| pixels >= 0.0).ok_or("give a number of pixels, 0 or more")
}

fn expected_gap(text: &str) -> Result<PerAxis<f64>, &'static str> {
    let (row, column) = text.split_once(',').unwrap_or((text, text));
    let gaps = pixels(column).zip(pixels(row)).map(|(x, y)| PerAxis { x, y });
    gaps.ok_or("give a number of pixels, as in 16, or the gaps between rows and between columns, as in 24,16")
}

fn profile(text: &str) -> Result<u8, &'static str> {
    text.parse().ok().filter(|size| [24, 44].contains(size)).ok_or("give 24 or 44")
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&seconds| seconds > 0.0 && seconds <= 86_400.0)
        .ok_or("give a number of seconds, above 0 and up to 86400")
}

pub fn run(global: &Global, args: Args) -> Result<Exit, UsageError> {
    let (root, config) = global.root_and_config()?;
    let (format, gated) = (args.format, gated_rules(&args.fail_on)?);
    let request = args.into_request(root)?;
    let Run { checks, screenshot_error } = match missing_seat(&config) {
        Some(reason) => layout::refuse(&request, &reason),
        None => layout::run(&request)?,
    };

    output::print(&match format {
        Format::Text => report::layout::text(&checks, &gated, output::wants_colour(&std::io::stdout())),
        Format::Json => report::layout::json(&checks, &gated),
    });
    let verdict = Verdict::new(&checks, &gated);
    output::eprint(&(report::layout::missing(&checks) + &report::layout::not_measured(&verdict.not_measured)));
    if verdict.only_unknown_targets {
        events::append(&Event::NotMeasured { reason: "a target size could not be judged".into() });
    } else if verdict.exit == Exit::Usage {
        events::append(&Event::Misused);
    }
    if let Some(error) = &screenshot_error {
        output::eprint(&format!("guardlint: the screenshot was not written: {}\n", output::escape(error)));
    }
    Ok(if screenshot_error.is_some() && verdict.exit == Exit::Pass { Exit::NotMeasured } else { verdict.exit })
}

/// The slot would refuse too, but it would name our driver as the command to hand over.
fn missing_seat(config: &Config) -> Option<String> {
    let seat = slot::missing_seat(config).filter(|_| !slot::is_inside(config))?;
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let command = output::command_line(&words.collect::<Vec<_>>());
    Some(format!("{seat} is not 1 here, so hand this command to the browser seat: guardlint {command}"))
}

fn gated_rules(given: &[String]) -> Result<Vec<Rule>, UsageError> {
    let names: Vec<&str> = given.iter().flat_map(|list| list.split(',')).map(str::trim).collect();
    let rule = |name: &str| {
        Rule::ALL.into_iter().find(|rule| rule.name() == name).ok_or_else(|| {
            let known = Rule::ALL.map(Rule::name);
            UsageError::new(format!("--fail-on: `{name}` is not a rule")).with_help(
                match config::nearest(name, known) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("list some of {}, or give `none` alone", known.join(", ")),
                },
            )
        })
    };
    match names[..] {
        [] => Ok(Rule::ALL.into()),
        ["none"] => Ok(Vec::new()),
        _ => names.into_iter().map(rule).collect(),
    }
}

impl Args {
    fn into_request(self, root: PathBuf) -> Result<Request, UsageError> {
        let selectors = [
            (Rule::Align, self.align),
            (Rule::Gap, self.gap),
            (Rule::Clip, self.clip),
            (Rule::Overlap, self.overlap),
            (Rule::TargetSize, self.target_size),
        ];
        let queries: Vec<Query> = selectors
            .into_iter()
            .flat_map(|(rule, all)| all.into_iter().map(move |selector| Query { rule, selector }))
            .collect();
        if queries.is_empty() {
            let help =
                "name containers with --align, --gap, --clip, --overlap or --target-size, as in `--gap .toolbar`";
            return Err(UsageError::new("no check is asked for").with_help(help));
        }
        let cwd = dunce::canonicalize(".").unwrap_or_else(|_| root.clone());
        let request = Request {
            pages: self.pages.iter().map(|page| Page::new(page, &cwd, &root)).collect::<Result<_, _>>()?,
            viewports: self.viewport,
            queries,
            limits: Limits {
                align: self.align_tolerance,
                gap: self.gap_tolerance,
                clip: self.clip_tolerance,
                overlap: self.overlap_tolerance,
                expected_gap: self.expect_gap,
                target_size: self.target_profile,
            },
            wait_for: self.wait_for,
            timeout: self.timeout,
            max_nodes: self.max_nodes,
            screenshot: self.screenshot.map(|file| cwd.join(file)),
            browser_path: self.browser_path,
            cwd,
            root,
        };
        Ok(request.sorted())
    }
}
