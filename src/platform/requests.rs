//! Request and response traffic beside the updates.

use serde::{Deserialize, Serialize};

use crate::metrics::Metric;
use crate::metrics::catalogue::network::*;
use crate::validate::{Checked, require, under, within};

/// The four kinds of request. Each is off unless given, and has its own metrics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Requests {
    /// Logins.
    pub login: Option<Request>,
    /// Database queries.
    pub database: Option<Request>,
    /// Web pages.
    pub http: Option<Request>,
    /// File transfers.
    pub file: Option<Request>,
}

/// One kind of request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    /// The mean time between one player's requests. `None`: only on joining.
    pub every_s: Option<f64>,
    /// Whether a player also makes one on joining a game that is under way.
    pub on_join: bool,
    /// The request's payload.
    pub request_bytes: u64,
    /// The response's payload.
    pub response_bytes: u64,
    /// What serving one costs the reference core.
    pub cpu_us: f64,
    /// Who answers.
    pub served_by: ServedBy,
}

/// Who answers a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ServedBy {
    /// The architecture's central server or, if it has none, the player's host.
    Server,
    /// The player's host: its super-peer, or its region's server.
    SuperPeer,
}

impl Default for Request {
    fn default() -> Self {
        let (every_s, served_by) = (Some(60.0), ServedBy::Server);
        Self { every_s, on_join: false, request_bytes: 512, response_bytes: 1024, cpu_us: 100.0, served_by }
    }
}

impl Request {
    /// A failed exchange is tried again this many times, under any transport.
    pub(crate) const MOST_RETRIES: u32 = 6;

    /// One player's requests a second, apart from that on joining.
    pub(crate) fn each_hz(&self) -> f64 {
        self.every_s.map_or(0.0, |every_s| 1.0 / every_s)
    }

    fn validate(&self) -> Checked {
        self.every_s.map_or(Ok(()), |every_s| within("every_s", every_s, 1e-3, 1e9))?;
        require(self.every_s.is_some() || self.on_join, "every_s", || {
            "is None and on_join is false, so there would be no requests; set one of them".into()
        })?;
        within("request_bytes", self.request_bytes, 1, 1 << 40)?;
        within("response_bytes", self.response_bytes, 1, 1 << 40)?;
        within("cpu_us", self.cpu_us, 0.0, 1e9)
    }
}

impl Requests {
    /// Those that are on.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = RequestKind<'_>> {
        [
            ("login", &self.login, LOGIN_DELAY_MEAN_MS, LOGIN_BYTES_PER_S),
            ("database", &self.database, DATABASE_DELAY_MEAN_MS, DATABASE_BYTES_PER_S),
            ("http", &self.http, HTTP_DELAY_MEAN_MS, HTTP_BYTES_PER_S),
            ("file", &self.file, FILE_DELAY_MEAN_MS, FILE_BYTES_PER_S),
        ]
        .into_iter()
        .filter_map(|(name, request, delay, bytes)| {
            Some(RequestKind { name, request: request.as_ref()?, delay, bytes })
        })
    }

    pub(super) fn validate(&self) -> Checked {
        self.kinds().try_for_each(|kind| under(kind.name, kind.request.validate()))
    }
}

/// A kind of request that is on: its field's name, its settings, and its metrics of delay and of traffic.
pub(crate) struct RequestKind<'a> {
    name: &'static str,
    pub request: &'a Request,
    pub delay: Metric,
    pub bytes: Metric,
}

impl RequestKind<'_> {
    pub(crate) fn is_central(&self) -> bool {
        self.request.served_by == ServedBy::Server
    }
}
