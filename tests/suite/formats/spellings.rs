//! A table as people save it gives the same result as a clean one.

use super::*;

pub const TRACE: &str = "time,id,x,y\n0,a,1.5,-2\n0.5,b,3,4.25\n1,a,5,6\n";
pub const CURVE: &str = "time,players\n0,10\n0.5,25\n1,20\n";
pub const MATRIX: &str = "from,1a,2b,3c\n1a,0,10.5,20\n2b,11,0,30\n3c,21,31.25,0\n";
pub const OUTAGES: &str = "host,fail_s,recover_s\n0,1.5,9\n3,2,4.25\n";

/// Every combination of separator, decimal mark, dressing of cells and surroundings.
fn spellings(clean: &str) -> Vec<Vec<u8>> {
    let mut all = Vec::new();
    for separator in [",", ";", "\t", " ", "|"] {
        for (mark, left, right) in [(".", "", ""), (".", "  ", " "), (",", "", ""), (",", " \"", "\" ")] {
            if separator == mark && left.is_empty() {
                continue;
            }
            let dress = |cell: &str| format!("{left}{}{right}", cell.replace('.', mark));
            let row = |line: &str| line.split(',').map(dress).collect::<Vec<_>>().join(separator) + "\n";
            let text: String = clean.lines().map(row).collect();
            let (first, rest) = text.split_once('\n').unwrap();
            let texts = [
                format!("\u{feff}{text}"),
                text.replace('\n', "\r\n"),
                text.replace('\n', "\r"),
                text.replace('\n', &format!("{separator}\n")),
                text.replace('\n', &format!("\n\n{separator}{separator}\n")),
                format!("{}\n{}", first.to_uppercase(), rest.trim_end()),
                format!("\"Launch\" day, as measured in 2024 (UTC)\n\n{text}# the end\n"),
            ];
            if separator == "|" {
                let rule = first.split('|').map(|_| "---").collect::<Vec<_>>().join("|");
                let rows: String = rest.lines().map(|row| format!("|{row}|\n")).collect();
                // Markdown has no table without a header.
                if first.contains(char::is_lowercase) {
                    all.push(
                        format!("# Results\n\n|{first}|\n|{rule}|\n{rows}\nMeasured in 2024.\n").into_bytes(),
                    );
                }
            }
            all.extend(texts.map(String::into_bytes));
            all.push(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect());
            all.push(gzipped(text));
        }
    }
    all
}

fn assert_same<T: PartialEq + Debug>(clean: &str, read: impl Fn(&[u8]) -> Result<T, FileError>) {
    let expected = Ok(read(clean.as_bytes()).unwrap());
    for bytes in spellings(clean) {
        assert_eq!(read(&bytes), expected, "{:?}", String::from_utf8_lossy(&bytes));
    }
}

fn without_header(text: &str) -> &str {
    text.split_once('\n').unwrap().1
}

#[test]
fn of_a_trace() {
    let trace = |bytes: &[u8], format| {
        trace(bytes, format).map(|it| (it.names, it.tracks, it.samples, it.origin_m, it.warnings))
    };
    assert_same(TRACE, |bytes| trace(bytes, "Table()"));
    let named = r#"Table(header: ["time", "id", "x", "y"])"#;
    assert_same(&without_header(TRACE).to_uppercase(), |bytes| trace(bytes, named));
}

#[test]
fn of_a_curve() {
    let curve = |bytes: &[u8], format| curve(bytes, format).map(|it| (it.points, it.warnings));
    assert_same(CURVE, |bytes| curve(bytes, "()"));
    assert_same(without_header(CURVE), |bytes| curve(bytes, "()"));
}

#[test]
fn of_a_matrix() {
    let latency =
        |bytes: &[u8], format| latency(bytes, format).map(|it| (it.names, it.one_way_ms, it.facts.warnings));
    assert_same(MATRIX, |bytes| latency(bytes, "()"));
    assert_same("0,10.5,20\n11,0,30\n21,31.25,0\n", |bytes| latency(bytes, "()"));
}

#[test]
fn of_outages() {
    assert_same(OUTAGES, |bytes| outages(bytes));
}
