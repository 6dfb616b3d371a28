//! The messages that keep an overlay going. They go to nodes all over the swarm, so they are added up in a small table.

use super::swarm::Node;
use crate::block::prefetch;
use crate::hosting::Messages;

/// One node's messages in a tick.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Letters {
    pub sent: Messages,
    pub received: Messages,
}

#[derive(Default)]
pub(super) struct Post {
    pub by_node: Vec<Letters>,
}

impl Post {
    #[inline]
    pub(super) fn send(&mut self, from: Node, to: Node, messages: Messages) {
        self.by_node[from as usize].sent += messages;
        self.by_node[to as usize].received += messages;
    }

    /// The same for each of a long list, given its two ends and its messages.
    pub(super) fn send_all<T>(&mut self, list: &[T], read: impl Fn(&T) -> ([Node; 2], Messages)) {
        for (at, item) in list.iter().enumerate() {
            for node in list.get(at + 12).into_iter().flat_map(|later| read(later).0) {
                prefetch(&self.by_node, node as usize, 1);
            }
            let ([from, to], messages) = read(item);
            self.send(from, to, messages);
        }
    }
}
