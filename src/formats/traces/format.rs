//! The formats in which a trace may come.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ns2::{self, Ns2Format};
use super::opnet::{self, OpnetFormat};
use super::table_format::TableFormat;
use super::trace::Trace;
use super::{bonnmotion, doubts, one, table};
use crate::formats::error::{Fault, FileError};
use crate::formats::limits::FILE_BYTES;
use crate::formats::table::sheets;
use crate::formats::text::parse_file;
use crate::validate::Checked;

/// The format of a trace file. docs/formats.md describes each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a scenario holds only one")]
pub enum TraceFormat {
    /// A row for each position: CSV, Markdown, JSON or a folder of them.
    Table(TableFormat),
    /// An ns-2 movement script.
    Ns2(Ns2Format),
    /// BonnMotion's `.movements`, in 2-D or 3-D.
    BonnMotion,
    /// External movement for the ONE simulator.
    One,
    /// An OPNET `.trj` file, or a folder of them.
    Opnet(OpnetFormat),
}

impl Default for TraceFormat {
    fn default() -> Self {
        Self::Table(TableFormat::default())
    }
}

impl TraceFormat {
    pub(crate) fn validate(&self) -> Checked {
        match self {
            Self::Table(table) => table.validate(),
            Self::Opnet(opnet) => opnet.validate(),
            _ => Ok(()),
        }
    }

    /// The file that goes with the trace's own, if there is one.
    pub(crate) fn companion_mut(&mut self) -> Option<&mut PathBuf> {
        match self {
            Self::Ns2(Ns2Format { activity }) if !activity.as_os_str().is_empty() => Some(activity),
            _ => None,
        }
    }
}

/// Reads recorded movement.
pub fn read_trace(path: &Path, format: &TraceFormat) -> Result<Trace, FileError> {
    format.validate().map_err(|invalid| Fault::whole(invalid).in_file(path))?;
    let in_file = |fault: Fault| fault.in_file(path);
    match format {
        TraceFormat::Table(format) => {
            let ((recording, may_be_degrees), places) =
                sheets::read(path, FILE_BYTES, |it| table::parse(it, format))?;
            let trace = recording.into_trace().map_err(|fault| places.blame(fault))?;
            doubts::refuse(&trace, format, may_be_degrees).map(|()| trace).map_err(in_file)
        }
        TraceFormat::Ns2(format) => ns2::read(path, format),
        TraceFormat::BonnMotion => {
            parse_file(path, FILE_BYTES, bonnmotion::parse)?.into_trace().map_err(in_file)
        }
        TraceFormat::One => sheets::read(path, FILE_BYTES, one::parse)?.0.into_trace().map_err(in_file),
        TraceFormat::Opnet(format) => opnet::read(path, format)?.into_trace().map_err(in_file),
    }
}
