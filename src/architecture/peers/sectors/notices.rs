//! Notices to every node, and to all a sector's controllers. They go to those who are there at the end of the tick.

use super::Sectors;
use crate::architecture::peers::hosts::{Node, PeerHosts};
use crate::hex::Cell;
use crate::hosting::{MessageCounts, Outbox};

pub(super) struct Notices {
    /// Each one's sender, and its sector unless it is for everyone.
    sent: Vec<(Node, Option<Cell>)>,
    by_sector: Vec<u64>,
}

impl Notices {
    pub(super) fn new(cells: usize) -> Self {
        Self { sent: Vec::new(), by_sector: vec![0; cells] }
    }

    pub(super) fn tell_everyone(&mut self, from: Node) {
        self.sent.push((from, None));
    }

    pub(super) fn tell_controllers(&mut self, from: Node, sector: Cell) {
        self.sent.push((from, Some(sector)));
        self.by_sector[sector as usize] += 1;
    }
}

impl Sectors {
    pub(super) fn send_notices(&mut self, peers: &PeerHosts, outbox: &mut Outbox) {
        let (Notices { sent, by_sector }, everyone) = (&self.notices, &peers.assignment.host);
        if sent.is_empty() {
            return;
        }
        let short_cut = |counts: &mut MessageCounts| {
            let to_everyone = sent.iter().filter(|notice| notice.1.is_none()).count() as u64;
            let told = |cell| {
                let near: u64 = self.sectoring.around(cell).map(|sector| by_sector[sector as usize]).sum();
                peers.notices(to_everyone + near)
            };
            self.share_by_cell(&mut counts.hosts, told, |_, messages, told| messages.from_hosts += told);
            for &(from, sector) in sent {
                let (receivers, is_one) = match sector {
                    Some(sector) => (
                        self.interested(sector),
                        self.sectoring.is_beside(self.seats[from as usize].0, sector),
                    ),
                    None => (everyone.len(), peers.slot(from).is_some()),
                };
                let sender = &mut counts.hosts[from as usize];
                sender.to_hosts += peers.notices(receivers as u64 - u64::from(is_one));
                sender.from_hosts = sender.from_hosts.without(peers.notices(is_one.into()));
            }
        };
        outbox.send_in_bulk(short_cut, |send| {
            for &(from, sector) in sent {
                let tell = |to: Node| send(from, to, peers.control_bytes);
                match sector {
                    Some(sector) => self.controllers(sector).for_each(tell),
                    None => everyone.iter().copied().for_each(tell),
                }
            }
        });
        let Notices { sent, by_sector } = &mut self.notices;
        sent.drain(..).filter_map(|notice| notice.1).for_each(|sector| by_sector[sector as usize] = 0);
    }
}
