//! A verdict as JUnit XML, with a test case for each finding.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Finding, Outcome, Verdict};
use crate::text::one_line;

impl Verdict {
    pub(super) fn write_junit(&self, out: impl Write) -> io::Result<()> {
        let name = legal(&self.name);
        let [tests, failures] =
            [self.findings.len(), self.with(Outcome::Failed).count()].map(|count| count.to_string());
        let counts = [("name", &*name), ("tests", &tests), ("failures", &failures), ("errors", "0")];
        // With no indent, the file starts as writing/ownership.rs expects one of ours to.
        let mut xml = Writer::new_with_indent(out, b' ', 0);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites").with_attributes(counts).write_inner_content(|xml| {
            let suite = xml.create_element("testsuite").with_attributes(counts);
            suite.write_inner_content(|xml| self.write_cases(xml, &name)).map(drop)
        })?;
        writeln!(xml.get_mut())
    }

    fn write_cases(&self, xml: &mut Writer<impl Write>, class: &str) -> io::Result<()> {
        for finding in &self.findings {
            let name = legal(&format!("{} at {}", finding.subject, finding.place));
            xml.create_element("testcase")
                .with_attributes([("classname", class), ("name", &name)])
                .write_inner_content(|xml| write_detail(xml, finding))?;
        }
        let notes = legal(&self.notes.join("; "));
        xml.create_element("system-out").write_text_content(BytesText::new(&notes)).map(drop)
    }
}

fn write_detail(xml: &mut Writer<impl Write>, finding: &Finding) -> io::Result<()> {
    let detail = match finding.cause.as_str() {
        "" => legal(&finding.detail),
        cause => legal(&format!("{}, after the change to {cause}", finding.detail)),
    };
    let element = match finding.outcome {
        Outcome::Failed => xml.create_element("failure").with_attribute(("message", &*detail)),
        _ => xml.create_element("system-out"),
    };
    element.write_text_content(BytesText::new(&detail)).map(drop)
}

/// The writer escapes markup, but lets through the characters that XML forbids.
fn legal(text: &str) -> String {
    one_line(text, usize::MAX)
}
