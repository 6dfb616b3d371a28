//! Metrics of the peer-to-peer architectures.

metrics! {
    after super::servers::END;
    OVERLAY_HOPS_MEAN "overlay_hops_mean" Mean, Higher, "Links between peers that a delivery crosses, mean over sampled deliveries that have a route";
    OVERLAY_HOPS_PEAK "overlay_hops_peak" Peak, Higher, "The most links that any sampled delivery crossed";
    OVERLAY_MISSED_SHARE "overlay_missed_share" Mean, Higher, "Share of deliveries for which the overlay has no route; it is part of loss_share";
    OVERLAY_DUPLICATES_MEAN "overlay_duplicates_mean" Mean, Higher, "Copies of an update that its receiver gets beyond the first, mean over sampled deliveries";
    OVERLAY_COPIES_MEAN "overlay_copies_mean" Mean, Higher, "Copies of updates that peers are to send, for each delivery";
    OVERLAY_UPKEEP_BYTES_PER_S "overlay_upkeep_bytes_per_s" Rate, Higher, "Payload that peers offer beside updates: joins, repairs, keep-alives, state and synchronisation";
    LOOKUP_HOPS_MEAN "lookup_hops_mean" Mean, Higher, "Hops of a Pastry route to a coordinator, or of a Voronoi newcomer's route to its place";
    STATES_LOST "states_lost" Count, Higher, "Times that every peer that held the state of a region or a sector was gone";
    SECTOR_REQUESTS "sector_requests" Count, Either, "Searches for a sector's controller";
    SECTOR_CHAIN_MEAN "sector_chain_mean" Mean, Higher, "Nodes asked in turn in one search";
    SECTOR_CHAIN_PEAK "sector_chain_peak" Peak, Higher, "The most nodes asked in one search";
    SECTOR_BROADCASTS "sector_broadcasts" Count, Higher, "Searches that met a departed or revisited node, and asked everyone";
    FELT_DELAY_MEAN_MS "felt_delay_mean_ms" Mean, Higher, "From an action to its showing on another player's screen, with the wait for synchronisation";
    FELT_DELAY_P99_MS "felt_delay_p99_ms" Quantile(FELT_DELAY_MEAN_MS, 0.99), Higher, "99th percentile of the felt delay";
    SYNC_LATE_SHARE "sync_late_share" Mean, Higher, "Of the updates that arrive, those that come after the moment at which they were to be shown";
    SYNC_FAIRNESS "sync_fairness" Mean, Lower, "Jain's index of the delays after which an action's sender and receivers see it; 1 if all see it together";
    SYNC_SPREAD_MS "sync_spread_ms" Mean, Higher, "From the first player's seeing an action, its sender included, to the last one's";
    SYNC_TURNS_PER_S "sync_turns_per_s" Mean, Lower, "The turns a second that lockstep or a sliding pipeline allows, at most one each turn_ms";
    CLOUD_SERVERS_MEAN "cloud_servers_mean" Mean, Higher, "Rented servers that host a region or are starting, mean over ticks";
    CLOUD_PLAYER_SHARE "cloud_player_share" Mean, Either, "Share of player-ticks on a rented server";
    CLOUD_TAKEOVERS "cloud_takeovers" Count, Higher, "Regions that a rented server took from a peer";
    CLOUD_RETURNS "cloud_returns" Count, Either, "Times that a rented server gave its players back to the peers";
}
