//! Metrics of the server architectures.

metrics! {
    after super::balance::END;
    SERVER_HOURS "server_hours" Total, Higher, "Hours of dedicated servers paid for, with `hardware.server` at 1; booting and failed ones count";
    EGRESS_GB "egress_gb" Total, Higher, "Gigabytes (10^9 bytes of IP packets) that dedicated servers sent to anyone but each other";
    COST_USD "cost_usd" Total, Higher, "Server hours, egress and traffic between servers, at the architecture's prices";
    SERVER_HOURS_BOUND "server_hours_bound" Total, Either, "Server hours of a clairvoyant elastic pool, which always has just enough servers for its players";
    SERVER_HOURS_AT_PEAK "server_hours_at_peak" Total, Either, "Server hours of a fixed pool with just enough servers for the busiest tick";
    UNDER_PROVISIONED_SHARE "under_provisioned_share" Mean, Higher, "Share of the time in which an elastic pool had more players than its working servers are sized for";
    SERVERS_STARTED "servers_started" Count, Higher, "Servers that an elastic pool rented after the first tick";
    SERVERS_STOPPED "servers_stopped" Count, Higher, "Servers that an elastic pool gave back";
    PLAY_TIME_MEAN_MS "play_time_mean_ms" Mean, Higher, "From a client's request to its server's reply, over requests that are answered; for mirrors, fleets, optimistic clients and scaling by response time";
    PLAY_TIME_P99_MS "play_time_p99_ms" Quantile(PLAY_TIME_MEAN_MS, 0.99), Higher, "The 99th percentile of play time";
    PLAY_TIME_VARIANCE_MS2 "play_time_variance_ms2" Mean, Higher, "Variance over clients of the play time of one request each, mean over ticks";
    PLAY_TIME_FAIRNESS "play_time_fairness" Mean, Lower, "Jain's index of the same play times: 1 if all are equal";
    WITHIN_TARGET_SHARE "within_target_share" Mean, Lower, "With Fleets: share of all players' requests that are answered within target_ms; a player that waits or has no server gets no answer";
    SPILLED_SHARE "spilled_share" Mean, Higher, "With Fleets: share of player-ticks played at another fleet than the nearest";
    CORRECTED_SHARE "corrected_share" Mean, Higher, "With optimistic clients: share of actions that the server corrects";
    MIGRATIONS "migrations" Count, Higher, "Clients that moved to another mirror after probing";
    MIGRATIONS_BACK "migrations_back" Count, Higher, "Migrations to the mirror that the client had last left";
    EXTRA_COPIES_MEAN "extra_copies_mean" Mean, Higher, "Instances or layers of cells open beyond each cell's first, mean over ticks";
    PARTY_SEPARATED_SHARE "party_separated_share" Mean, Higher, "Share of party-ticks in which members were in different shards, hard zones, instances or layers";
    WITHHELD_SHARE "withheld_share" Mean, Higher, "Share of updates that overloaded servers did not pass on, or that slowed time put off; they are not in `deliveries`";
    GAME_SPEED_MEAN "game_speed_mean" Mean, Lower, "Game time over real time, mean over player-ticks";
    INSTANCES_MEAN "instances_mean" Mean, Either, "Instances of a dungeon that have players, mean over ticks";
    INSTANCE_SERVERS_MEAN "instance_servers_mean" Mean, Higher, "Servers rented for a dungeon's instances, mean over ticks";
    WAITING_SHARE "waiting_share" Mean, Higher, "Share of player-ticks in a login queue; such players neither send nor hear";
    LOGIN_WAIT_MEAN_S "login_wait_mean_s" Mean, Higher, "Time in the login queue, over players that were let in";
    RECORD_WAIT_MEAN_MS "record_wait_mean_ms" Mean, Higher, "Time that a player waited for its record from the database tier, after a login or a failure";
    UTILISATION_PROXY "utilisation_proxy" Mean, Higher, "Utilisation of the busiest proxy's busiest resource, mean over ticks";
    UTILISATION_DATABASE "utilisation_database" Mean, Higher, "Utilisation of the busiest database's busiest resource, mean over ticks";
    UTILISATION_RENDERING "utilisation_rendering" Mean, Higher, "With video: the frames asked of the fullest server over those that it can render, mean over ticks";
    UTILISATION_ENCODING "utilisation_encoding" Mean, Higher, "With video: the same for encoding";
    UTILISATION_CENTRAL_SERVER "utilisation_central_server" Mean, Higher, "Utilisation of the busiest resource of the server that super-peers register with, mean over ticks";
}
