//! Names beside points, each in the nearest place that is free.

use std::f64::consts::TAU;

use super::text::{Pixel, SMALL_TEXT, text_width};

/// Half the side of the square that a marker keeps clear.
const CLEAR: i32 = 12;
const DIRECTIONS: i32 = 16;

/// A box, by its top left and bottom right corners.
#[derive(Clone, Copy, Debug)]
pub(super) struct Area(pub Pixel, pub Pixel);

impl Area {
    fn around((x, y): Pixel, (right, down): Pixel) -> Self {
        Self((x - right, y - down), (x + right, y + down))
    }

    fn overlaps(self, other: Self) -> bool {
        self.0.0 < other.1.0 && other.0.0 < self.1.0 && self.0.1 < other.1.1 && other.0.1 < self.1.1
    }

    pub fn nearest_to(self, (x, y): Pixel) -> Pixel {
        (x.clamp(self.0.0, self.1.0), y.clamp(self.0.1, self.1.1))
    }

    pub fn middle(self) -> Pixel {
        ((self.0.0 + self.1.0) / 2, (self.0.1 + self.1.1) / 2)
    }
}

/// Points that lie on top of each other get one name, which says how many they are.
pub(super) fn merged(names: impl Iterator<Item = (Pixel, String)>) -> Vec<(Pixel, String)> {
    let mut groups: Vec<(Pixel, Vec<String>)> = Vec::new();
    for (at, name) in names {
        match groups.iter_mut().find(|(it, _)| (it.0 - at.0).abs().max((it.1 - at.1).abs()) <= CLEAR / 2) {
            Some((_, group)) => group.push(name),
            None => groups.push((at, vec![name])),
        }
    }
    let name = |group: &[String]| match group.len() {
        1 | 2 => group.join(", "),
        all => format!("{} and {} more", group[0], all - 1),
    };
    groups.iter().map(|(at, group)| (*at, name(group))).collect()
}

/// A box for each name, inside `plot` and clear of the points and the other names; `None` if there is no room.
pub(super) fn lay_out(names: &[(Pixel, String)], plot: Area) -> Vec<Option<Area>> {
    let mut taken: Vec<_> = names.iter().map(|(at, _)| Area::around(*at, (CLEAR, CLEAR))).collect();
    let place = |((x, y), name): &(Pixel, String)| {
        let half = (text_width(name, SMALL_TEXT) / 2 + 2, SMALL_TEXT / 2 + 1);
        let candidate = |nth: i32| {
            let gap = f64::from(CLEAR + 2 + 16 * (nth / DIRECTIONS));
            // Right, left, above and below come before the slants.
            let turn = [0, 8, 12, 4, 14, 2, 10, 6, 15, 1, 9, 7, 13, 3, 11, 5][(nth % DIRECTIONS) as usize];
            let (down, right) = libm::sincos(TAU * f64::from(turn) / f64::from(DIRECTIONS));
            let away = |along: f64, half: i32| {
                (along * gap + (along * 2.0).clamp(-1.0, 1.0) * f64::from(half)) as i32
            };
            Area::around((x + away(right, half.0), y + away(down, half.1)), half)
        };
        let is_free = |area: &Area| {
            [area.0, area.1].iter().all(|&corner| plot.nearest_to(corner) == corner)
                && !taken.iter().any(|other| other.overlaps(*area))
        };
        let area = (0..20 * DIRECTIONS).map(candidate).find(is_free);
        taken.extend(area);
        area
    };
    names.iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_one_point_in_a_corner_stay_apart_and_inside() {
        let names = vec![((5, 595), "Adaptive".to_owned()); 8];
        let areas: Vec<_> = lay_out(&names, Area((0, 0), (800, 600))).into_iter().flatten().collect();
        assert_eq!(areas.len(), 8);
        assert_eq!(merged(names.into_iter()), [((5, 595), "Adaptive and 7 more".into())]);
        for (at, area) in areas.iter().enumerate() {
            assert!(area.0.0 >= 0 && area.1.1 <= 600 && !areas[..at].iter().any(|it| it.overlaps(*area)));
        }
    }
}
