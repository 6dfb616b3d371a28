//! Metrics of the peer-to-peer architectures.

metrics! {
    after super::servers::END;
    OVERLAY_HOPS_MEAN "overlay_hops_mean" Mean, Higher, "Links between peers that a delivery crosses, mean over sampled deliveries that have a route";
    OVERLAY_HOPS_PEAK "overlay_hops_peak" Peak, Higher, "The most links that any sampled delivery crossed";
    OVERLAY_MISSED_SHARE "overlay_missed_share" Mean, Higher, "Share of deliveries for which the overlay has no route; it is part of loss_share";
    OVERLAY_DUPLICATES_MEAN "overlay_duplicates_mean" Mean, Higher, "Copies of an update that its receiver gets beyond the first, mean over sampled deliveries";
    OVERLAY_COPIES_MEAN "overlay_copies_mean" Mean, Higher, "Copies of updates that peers are to send, for each delivery";
    OVERLAY_UPKEEP_BYTES_PER_S "overlay_upkeep_bytes_per_s" Rate, Higher, "Payload that peers offer beside updates: joins, repairs, keep-alives, state and synchronisation";
    OVERLAY_LINKS_MEAN "overlay_links_mean" Mean, Higher, "The peers that one exchanges updates with directly, mean over sampled peers; not for SimMud or AOI-cast";
    OVERLAY_LINKS_PEAK "overlay_links_peak" Peak, Higher, "The most of those that any sampled peer had";
    AOI_RADIUS_MEAN_M "aoi_radius_mean_m" Mean, Lower, "Under a limit on links: how far a Voronoi peer's area of interest reaches, mean over sampled peers";
    NEIGHBOURS_KNOWN_SHARE "neighbours_known_share" Mean, Lower, "With Gossip: share of its true neighbours that a peer knows, over sampled peers";
    REFUSED_SHARE "refused_share" Mean, Higher, "Share of player-ticks of players that were refused for their latency; they neither send nor hear";
    OBJECT_ACTION_MEAN_MS "object_action_mean_ms" Mean, Higher, "From a player's action on a shared object to its coordinator's answer";
    OBJECT_ACTIONS_BUSIEST_HZ "object_actions_busiest_hz" Mean, Higher, "The actions a second that the busiest coordinator of shared objects gets, mean over ticks";
    LOOKUP_HOPS_MEAN "lookup_hops_mean" Mean, Higher, "Hops of a Pastry route to a coordinator, or of a Voronoi newcomer's route to its place";
    STATES_LOST "states_lost" Count, Higher, "Times that every peer that held the state of a region, a shared object or a sector was gone";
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
    OUT_OF_ORDER_SHARE "out_of_order_share" Mean, Higher, "With clocks: share of deliveries that are stamped later than their receiver's next update";
    EFFECT_BEFORE_CAUSE_SHARE "effect_before_cause_share" Mean, Higher, "With clocks: share of deliveries that are stamped later than an answer which is made on their arrival";
    CHEAT_SUCCESS_SHARE "cheat_success_share" Mean, Higher, "Share of a cheat's tries that gain it anything: time, sight, or a false update that is not caught";
    CHEAT_ADVANTAGE_MS "cheat_advantage_ms" Mean, Higher, "The time that a cheat gains on an honest receiver by delay, false timestamps or suppression, mean over its tries";
    CHEAT_SIGHT_RATIO "cheat_sight_ratio" Mean, Higher, "The players that a colluding cheat knows of, over those that it should";
    CHEATS_CAUGHT_SHARE "cheats_caught_share" Mean, Lower, "Share of cheats that their judges accuse within one window of updates";
    HONEST_ACCUSED_SHARE "honest_accused_share" Mean, Higher, "Share of honest players that their judges accuse within one window of updates";
    CHEAT_CHECK_MS "cheat_check_ms" Mean, Higher, "From an update to a judge's word on it";
    CHEAT_CHECK_BYTES_PER_S "cheat_check_bytes_per_s" Rate, Higher, "Payload sent to judges: updates, audits and players' states";
    FETCH_MEAN_S "fetch_mean_s" Mean, Higher, "With file sharing: from a player's first search for the file to its having all of it, over those that get it";
    FILE_HELD_SHARE "file_held_share" Mean, Lower, "With file sharing: share of player-ticks with the whole file, from its release on";
    FILE_FROM_PEERS_SHARE "file_from_peers_share" Mean, Either, "With file sharing: share of the file's bytes that came from players, and not from the central server";
    CLOUD_SERVERS_MEAN "cloud_servers_mean" Mean, Higher, "Rented servers that host a region or are starting, mean over ticks";
    CLOUD_PLAYER_SHARE "cloud_player_share" Mean, Either, "Share of player-ticks on a rented server";
    CLOUD_TAKEOVERS "cloud_takeovers" Count, Higher, "Regions that a rented server took from a peer";
    CLOUD_RETURNS "cloud_returns" Count, Either, "Times that a rented server gave its players back to the peers";
}
