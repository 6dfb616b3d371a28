//! A plot's figures as a LaTeX or a Markdown table.

use super::Plot;
use super::grid::{Entry, Grid};
use crate::report::words::{NONE, Quantity, p_value};
use crate::stats::{rounded, significant};
use crate::text::one_line;

/// The heading, and then the rows.
fn cells(plot: &Plot, grid: &Grid) -> Vec<Vec<String>> {
    let ([x, y], factor) = (plot.axis_labels(), Quantity(&plot.y).unit().1);
    let shown = |entry: &Entry| {
        let (mean, interval) = entry.figure;
        // Three digits may not tell an interval's ends apart.
        let half = interval.map_or(0.0, |(low, high)| factor * (high - low) / 2.0);
        let decimals = (half > 0.0).then(|| (1.0 - libm::log10(half).floor()).clamp(0.0, 9.0) as usize);
        let number = |value: f64| {
            match decimals {
                Some(0) => rounded((value * factor).round()),
                Some(decimals) => format!("{:.decimals$}", value * factor),
                None => rounded(value * factor),
            }
            .replace('-', "−")
        };
        let interval = interval
            .filter(|_| half > 0.0)
            .map(|(low, high)| format!(" [{}; {}]", number(low), number(high)));
        let p = entry.p.map(|p| format!(", {}", p_value(p)));
        format!(
            "{}{}{}{}",
            number(mean),
            if entry.fails_players { "†" } else { "" },
            interval.unwrap_or_default(),
            p.unwrap_or_default()
        )
    };
    let step = |text: &String| match text.parse::<f64>().map(|it| it * Quantity(&plot.x).unit().1) {
        Ok(number) if number.abs() >= 1e3 && number.fract() == 0.0 => rounded(number),
        Ok(number) => significant(number, 13).to_string(),
        Err(_) => text.clone(),
    };
    let titles = grid.groups.iter().map(|group| if group.is_empty() { y.clone() } else { group.clone() });
    let row = |(at, text)| {
        let figures = (0..grid.groups.len())
            .map(|group| grid.entries.get(&(at, group)).map_or_else(|| NONE.into(), shown));
        [step(text)].into_iter().chain(figures).collect()
    };
    [[x].into_iter().chain(titles).collect()]
        .into_iter()
        .chain(grid.steps.iter().enumerate().map(row))
        .collect()
}

fn escaped(text: &str, letter: impl Fn(char) -> String) -> String {
    one_line(text, usize::MAX).chars().map(letter).collect()
}

pub(super) fn latex(plot: &Plot, grid: &Grid) -> String {
    let plain = |text: &String| {
        escaped(text, |letter| match letter {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
            '\\' => "\\textbackslash{}".into(),
            '~' => "\\textasciitilde{}".into(),
            '^' => "\\textasciicircum{}".into(),
            '<' | '>' | '|' => format!("${letter}$"),
            '[' | ']' | '*' => format!("{{{letter}}}"),
            '−' => "$-$".into(),
            '†' => "$^\\dagger$".into(),
            _ => letter.into(),
        })
    };
    let rows: Vec<_> = cells(plot, grid)
        .iter()
        .map(|row| row.iter().map(plain).collect::<Vec<_>>().join(" & ") + " \\\\\n")
        .collect();
    let (groups, caption) =
        (grid.groups.len(), grid.caption.iter().map(|line| format!("% {}\n", one_line(line, usize::MAX))));
    let over = (groups > 1 || !grid.groups[0].is_empty())
        .then(|| format!(" & \\multicolumn{{{groups}}}{{c}}{{{}}} \\\\\n", plain(&plot.axis_labels()[1])));
    format!(
        "{}\\begin{{tabular}}{{l{}}}\n\\toprule\n{}{}\\midrule\n{}\\bottomrule\n\\end{{tabular}}\n",
        caption.collect::<String>(),
        "r".repeat(groups),
        over.unwrap_or_default(),
        rows[0],
        rows[1..].concat()
    )
}

pub(super) fn markdown(plot: &Plot, grid: &Grid) -> String {
    let plain = |text: &String| {
        escaped(
            text,
            |letter| if "\\`*_<>|&$~#!".contains(letter) { format!("\\{letter}") } else { letter.into() },
        )
        .replace("](", "]\\(")
    };
    let rows: Vec<_> = cells(plot, grid)
        .iter()
        .map(|row| format!("| {} |\n", row.iter().map(plain).collect::<Vec<_>>().join(" | ")))
        .collect();
    let caption = grid.caption.iter().map(plain).collect::<Vec<_>>().join("\n");
    let title = plain(plot.title.as_ref().unwrap_or(&plot.axis_labels()[1]));
    format!(
        "{title}\n\n{}|---|{}\n{}\n{caption}\n",
        rows[0],
        "--:|".repeat(grid.groups.len()),
        rows[1..].concat()
    )
}
