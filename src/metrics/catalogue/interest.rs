//! Metrics of who hears whom.

metrics! {
    after super::world::END;
    DELIVERIES "deliveries" Count, Either, "(Update, receiver) pairs to be delivered, before any loss and without hidden pairs";
    DUPLICATES "duplicates" Count, Higher, "Second copies of an update for players who share two static lists with its sender; they load the network, and are not in `deliveries`";
    HIDDEN_SHARE "hidden_share" Mean, Higher, "Of the pairs that interest selects, those that the architecture keeps apart";
    SUBSCRIPTION_CHANGES_PER_S "subscription_changes_per_s" Rate, Either, "Times a second that one player starts or stops hearing another; exact for lists and Nearest, otherwise a sampled estimate";
    OUT_OF_RANGE_SHARE "out_of_range_share" Mean, Higher, "Share of deliveries to players beyond the scheme's range_m or radius; a sampled estimate";
    NEEDLESS_SHARE "needless_share" Mean, Higher, "On a map: share of deliveries to players who cannot see the sender; a sampled estimate";
    MISSED_SHARE "missed_share" Mean, Higher, "On a map: of the deliveries that exact sight would make, those that the scheme does not; a sampled estimate";
    LISTS_SENT "lists_sent" Count, Higher, "Dynamic lists that players handed to their hosts";
    LIST_BYTES_PER_S "list_bytes_per_s" Rate, Higher, "Payload bytes of dynamic lists on their way to hosts and clones";
}
