//! Runs each row of a table of ns-3 relay experiments as an ordinary scenario, and prints the results as CSV.
//!
//!     cargo run --release --example ns3_relay -- scripts/ns3/relay.csv

mod relay;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use hexpeer::network::NetworkModel;
use relay::{Figures, Outcome, Row};

/// For each row, over all its seeds.
const DELIVERIES: f64 = 3e6;

/// Runs each row of a table of ns-3 relay experiments as an ordinary scenario, and prints the results as CSV.
#[derive(Parser)]
struct Args {
    /// A CSV file with the parameter columns of scripts/ns3/relay.csv.
    table: PathBuf,
    /// Follow every packet, in place of the fast network.
    #[arg(long)]
    packets: bool,
}

fn print_results(table: &Path, model: NetworkModel) -> Outcome<()> {
    let rows: Vec<Row> = relay::read(table)?;
    if rows.is_empty() {
        return Err("it has no rows".into());
    }
    let mut out = csv::Writer::from_writer(std::io::stdout());
    out.write_record(["row", "mean_ms", "p99_ms", "loss_share", "host_tx_bytes_per_s"])?;
    for (number, row) in (1_u64..).zip(&rows) {
        let name = row.row.clone().unwrap_or_else(|| number.to_string());
        let Figures { mean_ms, p99_ms, loss_share, host_tx_bytes_per_s } =
            row.simulate(model, DELIVERIES).map_err(|error| format!("row {name}: {error}"))?;
        out.serialize((name, mean_ms, p99_ms, loss_share, host_tx_bytes_per_s))?;
        out.flush()?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let Args { table, packets } = Args::parse();
    match print_results(&table, if packets { NetworkModel::Packets } else { NetworkModel::Fast }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}: {error}", table.display());
            ExitCode::from(2)
        }
    }
}
