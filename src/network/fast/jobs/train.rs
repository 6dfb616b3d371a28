//! What a drop-tail link does with packets that come at equal intervals, in a few steps however many they are.

/// Packets are counted from 0. The first may find the buffer full; then some pass; and once they have filled it
/// themselves, only as many are kept as the link sends meanwhile.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::network::fast) struct Train {
    pub packets: f32,
    pub kept: f32,
    pub gap_s: f32,
    pub packet_s: f32,
    turned_away: f32,
    clear: f32,
    /// The wait of the first that is kept, and the longest that any can have.
    first_wait_s: f32,
    most_wait_s: f32,
}

impl Train {
    /// `free_s` is when the link will have sent all that it has.
    pub(super) fn offer(
        free_s: &mut f64,
        first_s: f64,
        [packets, gap_s, packet_s]: [f64; 3],
        most_wait_s: f64,
    ) -> Self {
        let found_s = (*free_s - first_s).max(0.0);
        let turned_away =
            if found_s > most_wait_s { ((found_s - most_wait_s) / gap_s).ceil().min(packets) } else { 0.0 };
        let (left, first_wait_s) = (packets - turned_away, (found_s - turned_away * gap_s).max(0.0));
        let (mut clear, mut kept) = (left, left);
        if left > 0.0 {
            let room_s = most_wait_s - first_wait_s;
            if packet_s > gap_s {
                clear = ((room_s / (packet_s - gap_s)).floor() + 1.0).min(left);
                kept = (((room_s + (left - 1.0) * gap_s) / packet_s).floor() + 1.0).clamp(clear, left);
            }
            let last_s = if clear == left { first_s + (packets - 1.0) * gap_s + packet_s } else { 0.0 };
            *free_s = last_s.max(first_s + turned_away * gap_s + first_wait_s + kept * packet_s);
        }
        let [packets, kept, gap_s, packet_s, turned_away, clear, first_wait_s, most_wait_s] =
            [packets, kept, gap_s, packet_s, turned_away, clear, first_wait_s, most_wait_s]
                .map(|it| it as f32);
        Self { packets, kept, gap_s, packet_s, turned_away, clear, first_wait_s, most_wait_s }
    }

    /// The packet at a place from 0 to 1.
    pub(in crate::network::fast) fn nth(&self, place: f64) -> f32 {
        (place as f32 * self.packets).floor().min(self.packets - 1.0).max(0.0)
    }

    /// A packet's wait if it is kept, and the chance of that.
    pub(in crate::network::fast) fn fate(&self, nth: f32) -> (f64, f64) {
        let (after, late) = (nth - self.turned_away, self.packets - self.turned_away - self.clear);
        let (wait_s, chance) = match after {
            ..0.0 => (0.0, 0.0),
            _ if after < self.clear || late <= 0.0 => {
                (self.first_wait_s + after * (self.packet_s - self.gap_s), 1.0)
            }
            _ => (self.most_wait_s - self.gap_s / 2.0, (self.kept - self.clear) / late),
        };
        (wait_s.max(0.0).into(), chance.into())
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::Purpose;

    #[test]
    fn a_train_fares_as_its_packets_would_one_by_one() {
        let random = &mut Purpose::named("train").stream(1, 0, 0);
        for _ in 0..5000 {
            let (packets, most_wait_s) = (random.random_range(1..60), random.random_range(1.0..30.0));
            let gap_s = [0.0, random.random_range(0.0..2.0)][random.random_range(0..2)];
            let mut free_s = [random.random_range(-5.0..35.0); 2];
            let train = Train::offer(&mut free_s[0], 0.0, [packets.into(), gap_s, 1.0], most_wait_s);
            let (mut kept, mut waited_s, mut foreseen) = (0.0, 0.0, [0.0; 2]);
            for nth in 0..packets {
                let at_s = f64::from(nth) * gap_s;
                if free_s[1] - at_s <= most_wait_s {
                    (kept, waited_s) = (kept + 1.0, waited_s + (free_s[1] - at_s).max(0.0));
                    free_s[1] = free_s[1].max(at_s) + 1.0;
                }
                let (wait_s, chance) = train.fate(nth as f32);
                foreseen = [foreseen[0] + chance, foreseen[1] + chance * wait_s];
            }
            assert!((free_s[0] - free_s[1]).abs() < 1e-9 && (foreseen[0] - kept).abs() < 1e-4, "{train:?}");
            assert!(
                (foreseen[1] - waited_s).abs() <= 0.5 * (kept - f64::from(train.clear)) + 1e-2,
                "{train:?}"
            );
        }
    }
}
