//! Metrics of regions and their hosts.

metrics! {
    after super::network::END;
    HOSTS_MEAN "hosts_mean" Mean, Higher, "Hosts in use, mean over ticks";
    REGIONS_FINAL "regions_final" Last, Either, "Regions at the last tick";
    UNSERVED_SHARE "unserved_share" Mean, Higher, "Share of player-ticks with no working host, or still without their record from a database";
    HANDOFFS_WALKED "handoffs_walked" Count, Higher, "Players that changed region by crossing a border";
    HANDOFFS_MOVED "handoffs_moved" Count, Higher, "Players moved to another region by a balancer, a split, a merge, a failure or a return to a nearer fleet";
    HANDOFFS_FORCED "handoffs_forced" Count, Higher, "Of handoffs_moved, those off a server that failed or was retired";
    HANDOFFS_CHOSEN "handoffs_chosen" Count, Higher, "Of handoffs_moved, those that the balancer ordered: not those forced, given back to a repaired server, or moved by a split or a merge";
    SPLITS "splits" Count, Higher, "Regions split in two";
    MERGES "merges" Count, Higher, "Regions merged into a neighbour";
    FAILOVERS "failovers" Count, Higher, "Times that another machine took over from a host that had left or failed";
}
