//! Markdown tables, printed row by row.

use std::fmt::Display;

use crate::measure::Series;

pub fn start(title: impl Display, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}

pub fn row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

pub fn or_dash(cell: Option<impl Display>) -> String {
    cell.map_or("–".into(), |cell| cell.to_string())
}

/// The median, to three digits.
pub fn milliseconds(seconds: &Series) -> String {
    let value = 1e3 * seconds.median();
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize)
}

/// A row that sets the geometric means of our times and another's side by side. Nothing, if there are none.
pub fn means(label: &str, other: &str, ours: &[Series], theirs: &[Series]) {
    let count = ours.len().to_string();
    let (Some(ours), Some(theirs)) = (Series::geometric_mean(ours), Series::geometric_mean(theirs)) else { return };
    row([
        label.into(),
        other.into(),
        count,
        milliseconds(&ours),
        milliseconds(&theirs),
        ours.over(&theirs).to_string(),
    ]);
}
