//! Turns the hosts of an outage log into the simulation's numbers.

use crate::formats::cells::is_total;
use crate::formats::cells::numbers::Decimal;
use crate::formats::cells::units::is_among;
use crate::formats::error::{Fault, Parsed, shown};
use crate::formats::table::label::words_of;

/// The number of each of `names`, which are all different and come with their first lines. Numbers stand for
/// themselves. Other names are numbered from 0 in their natural order, and are then returned in it.
pub fn numbers(names: &[(&str, u32)]) -> Parsed<(Vec<u32>, Vec<String>)> {
    let number = |name: &str| Decimal::Point.parse(name).or_else(|| Decimal::Comma.parse(name));
    let is_numbered = names.iter().any(|(name, _)| number(name).is_some());
    for &(name, line) in names {
        let cause = match number(name) {
            Some(host) if !(0.0..=u32::MAX.into()).contains(&host) => format!("; allowed: 0 to {}", u32::MAX),
            Some(host) if host.fract() != 0.0 => ", which is not a whole number".into(),
            Some(_) => continue,
            None if name.is_empty() => return Err(Fault::at(line, "the host is blank")),
            None if is_among(name, "all *") || name.contains([',', ';', '&']) => {
                "; give each host a row of its own".into()
            }
            None if is_total(name) => ", which is a row of totals; remove it".into(),
            None if is_numbered => ", but other hosts are numbers".into(),
            None => continue,
        };
        return Err(Fault::at(line, format!("the host is {}{cause}", shown(name))));
    }
    if is_numbered {
        return Ok((names.iter().map(|(name, _)| number(name).unwrap_or(0.0) as u32).collect(), Vec::new()));
    }
    let natural = |name: &str| {
        words_of(name).into_iter().map(|word| (word.parse::<u128>().ok(), word)).collect::<Vec<_>>()
    };
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by_cached_key(|&at| (natural(names[at].0), names[at].0));
    let mut hosts = vec![0; names.len()];
    (0..).zip(&order).for_each(|(host, &at)| hosts[at] = host);
    Ok((hosts, order.iter().map(|&at| names[at].0.to_owned()).collect()))
}
