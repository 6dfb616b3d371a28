//! Metrics of a game server's loop, and of the entities beside players.

metrics! {
    after super::peers::END;
    SERVER_CPU_SHARE "server_cpu_share" Mean, Higher, "Share of its time that the busiest dedicated server's CPU works, mean over ticks; at most 1";
    SERVER_TICK_MS_MEAN "server_tick_ms_mean" Mean, Higher, "With Loop: the work of one server tick; servers count by their clients";
    SERVER_TICK_MS_P99 "server_tick_ms_p99" Quantile(SERVER_TICK_MS_MEAN, 0.99), Higher, "With Loop: the 99th percentile of that work, over servers and time";
    SERVER_TICK_HZ_MEAN "server_tick_hz_mean" Mean, Lower, "With Loop: the ticks a second achieved; servers count by their clients";
    VIEW_SIZE_MEAN "view_size_mean" Mean, Either, "With Loop: the players and other entities that a client has in view";
    STALENESS_MEAN_MS "staleness_mean_ms" Mean, Higher, "With Loop: the age of the state that a client shows of an entity, mean over views and time";
    STALENESS_NEAR_MS "staleness_near_ms" Mean, Higher, "The same within a third of the distance that players see";
    STALENESS_MIDDLE_MS "staleness_middle_ms" Mean, Higher, "The same from one third to two thirds of it";
    STALENESS_FAR_MS "staleness_far_ms" Mean, Higher, "The same beyond two thirds of it";
    SEEN_ERROR_MEAN_M "seen_error_mean_m" Mean, Higher, "With Loop: from an entity's true position to where a client shows it, after delay, loss and budget";
    ENTITIES_AWAKE_MEAN "entities_awake_mean" Mean, Either, "Entities beside players that servers simulate, mean over ticks";
    ENTITY_HANDOFFS "entity_handoffs" Count, Higher, "Entities beside players that went to another server";
    NPC_HANDOVERS "npc_handovers" Count, Higher, "Entities run by players that got another runner, since theirs had gone";
    NPC_IDLE_SHARE "npc_idle_share" Mean, Higher, "Share of those entities' waking time in which their runner had crashed unnoticed";
    NPC_REACTION_MEAN_MS "npc_reaction_mean_ms" Mean, Higher, "From a server's asking an entity's runner to its having the decision";
    NPC_IN_SIGHT_SHARE "npc_in_sight_share" Mean, Higher, "Share of their waking time within range of their own runner, who could then gain by steering them";
    NPC_RUNNER_LOAD_PEAK "npc_runner_load_peak" Peak, Higher, "The highest share of a player's CPU that running entities asked for";
}
