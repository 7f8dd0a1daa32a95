//! `guardlint layout`: a browser measures, and pure functions judge.
//!
//! `driver` is the only part that talks to the browser. `snapshot` is what it brings back, `tree`, `clip_chain`,
//! `items` and `lines` work out what that means, and `rules` decide.

mod clip_chain;
mod clip_shape;
mod css;
mod driver;
mod geometry;
mod items;
mod lines;
mod outcome;
mod picture;
mod request;
mod rules;
mod screenshot;
mod snapshot;
mod style;
mod tree;

use driver::{Driver, Message, Stop};
pub use geometry::PerAxis;
pub use outcome::{Bounded, Check, Findings, Outcome, Verdict};
pub use request::{Limits, Page, Query, Request, Rule, Viewport};
use rules::Scene;
use screenshot::Screenshot;
use snapshot::Snapshot;

use crate::model::UsageError;

pub struct Run {
    /// One for each page, viewport, rule and selector, in that order.
    pub checks: Vec<Check>,
    /// Why the picture that was asked for was not written.
    pub screenshot_error: Option<String>,
}

/// Measures every page at every viewport, in one browser.
pub fn run(request: &Request) -> Result<Run, UsageError> {
    let screenshot = request.screenshot.as_deref().map(Screenshot::prepare).transpose()?;
    let mut driver = Driver::start(request);
    let mut checks = Vec::new();
    for (page, viewport) in request.visits() {
        let answer = match driver.as_mut().map(Driver::receive) {
            Ok(Ok(Message::Measured(snapshot))) => Ok(snapshot),
            Ok(Ok(Message::InvalidSelector(index))) => return Err(invalid_selector(request, index)),
            Ok(Ok(Message::NotMeasured(reason))) => Err(reason),
            Ok(Ok(other)) => Err(format!("the browser's driver answered out of turn: {other:?}")),
            Ok(Err(Stop::BadSlotSetting)) | Err(Stop::BadSlotSetting) => {
                return Err(UsageError::new("no browser slot can be taken with these settings"));
            }
            Ok(Err(Stop::NotMeasured(reason))) => {
                driver = Err(Stop::NotMeasured(reason.clone()));
                Err(reason)
            }
            Err(Stop::NotMeasured(reason)) => Err(reason.clone()),
        };
        checks.extend(judge(request, page, viewport, answer.as_deref().map_err(String::as_str)));
    }
    let screenshot_error = screenshot.and_then(|screenshot| match &mut driver {
        Ok(driver) => screenshot.draw(driver, checks.chunks(request.queries.len())).err(),
        Err(_) => Some("there is no browser to draw it".into()),
    });
    Ok(Run { checks, screenshot_error })
}

/// The run in which no browser may be started.
pub fn refuse(request: &Request, reason: &str) -> Run {
    let checks = request.visits().flat_map(|(page, viewport)| judge(request, page, viewport, Err(reason))).collect();
    Run { checks, screenshot_error: None }
}

fn judge(request: &Request, page: &Page, viewport: Viewport, answer: Result<&Snapshot, &str>) -> Vec<Check> {
    let scene = answer.map(Scene::new);
    let check = |(index, query): (usize, &Query)| {
        let findings = scene.as_ref().ok().map(|scene| scene.judge(index, query.rule, &request.limits));
        Check {
            page: page.name.clone(),
            viewport: viewport.to_string(),
            rule: query.rule,
            selector: query.selector.clone(),
            outcome: findings.as_ref().map_or(Outcome::NotMeasured, Findings::outcome),
            reason: answer.err().map(str::to_owned),
            findings: findings.unwrap_or_default(),
        }
    };
    request.queries.iter().enumerate().map(check).collect()
}

fn invalid_selector(request: &Request, index: usize) -> UsageError {
    let queries = request.queries.iter().map(|query| (query.rule.name(), &query.selector));
    let mut flags = queries.chain(request.wait_for.iter().map(|selector| ("wait-for", selector)));
    let (flag, selector) = flags.nth(index).map_or(("layout", ""), |(flag, selector)| (flag, selector));
    UsageError::new(format!("--{flag} `{selector}` is not a valid selector"))
        .with_help("write CSS that document.querySelector accepts, as in \".toolbar\" or \"nav > ul\"")
}
