//! Metrics of how well load is balanced.

metrics! {
    after super::hosting::END;
    UTILISATION_BOUND "utilisation_bound" Peak, Higher, "A lower bound on the utilisation_peak that any balancer could reach on these servers, unless borders, shards or queues keep players apart";
    RECOVERY_S "recovery_s" Peak, Higher, "The longest spell with over 1% of players overloaded, unserved, queued, slowed or withheld, or with clearly more lost than before; 5 s of calm end a spell";
    UNRECOVERED "unrecovered" Last, Higher, "1 if the run ends within such a spell, so that recovery_s is only a lower bound; otherwise 0";
}
