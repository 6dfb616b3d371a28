//! docs/reference.md is made from the doc comments and defaults of the settings, and from the list of metrics.
//! To rewrite it: `UPDATE_DOCS=1 cargo test --test suite reference`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Write;
use std::fs;

use hexpeer::Scenario;
use hexpeer::architecture::Architecture;
use hexpeer::balance::Policy;
use hexpeer::metrics::{Metric, Worse};
use serde_json::Value;
use syn::{Attribute, Expr, GenericArgument, Item, Lit, Meta, PathArguments, Type};

use super::{files, root};

const INTRODUCTION: &str = "# Reference

Every scenario field and every metric. [scenarios.md](scenarios.md) describes the text and `--set`; `hexpeer show`
prints the values in force. This page is generated from the code, by `UPDATE_DOCS=1 cargo test --test suite reference`.
";

/// A field or a variant.
struct Member {
    name: String,
    about: String,
    /// Its type's name, inside any lists and options.
    kind: String,
    lists: usize,
}

#[derive(Default)]
struct Shape {
    is_choice: bool,
    members: Vec<Member>,
}

fn first_paragraph(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(doc) => match &doc.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    };
    let lines: Vec<_> = attributes.iter().filter_map(line).take_while(|line| !line.is_empty()).collect();
    lines.join(" ").replace("[`", "`").replace("`]", "`").replace("Self::", "").replace('|', "\\|")
}

fn member(name: &syn::Ident, attributes: &[Attribute], mut kind: Option<&Type>) -> Member {
    let mut member =
        Member { name: name.to_string(), about: first_paragraph(attributes), kind: String::new(), lists: 0 };
    while let Some(Type::Path(path)) = kind.take() {
        let last = path.path.segments.last().unwrap();
        member.kind = last.ident.to_string();
        member.lists += usize::from(last.ident == "Vec");
        if let PathArguments::AngleBracketed(inner) = &last.arguments
            && let Some(GenericArgument::Type(inner)) = inner.args.first()
        {
            kind = Some(inner);
        }
    }
    member
}

/// Every public type that can be read from a scenario, by name.
fn shapes() -> BTreeMap<String, Shape> {
    let is_read = |attributes: &[Attribute]| {
        let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
        lists.any(|list| list.tokens.to_string().contains("Deserialize"))
    };
    let mut shapes = BTreeMap::new();
    let folders =
        ["scenario", "world", "interest", "architecture", "balance", "hosting", "platform", "formats"];
    for file in folders.iter().flat_map(|folder| files(&root().join("src").join(folder), "rs")) {
        for item in syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap().items {
            let (name, is_choice, members) = match &item {
                Item::Struct(it) if is_read(&it.attrs) && matches!(it.vis, syn::Visibility::Public(_)) => {
                    let field = |it: &syn::Field| Some(member(it.ident.as_ref()?, &it.attrs, Some(&it.ty)));
                    (
                        &it.ident,
                        false,
                        it.fields
                            .iter()
                            .filter(|it| matches!(it.vis, syn::Visibility::Public(_)))
                            .filter_map(field)
                            .collect(),
                    )
                }
                Item::Enum(it) if is_read(&it.attrs) => {
                    let variant = |it: &syn::Variant| {
                        member(&it.ident, &it.attrs, it.fields.iter().next().map(|it| &it.ty))
                    };
                    (&it.ident, true, it.variants.iter().map(variant).collect())
                }
                _ => continue,
            };
            assert!(
                shapes.insert(name.to_string(), Shape { is_choice, members }).is_none(),
                "two types are named {name}"
            );
        }
    }
    // Macros declare these two.
    for (name, kinds) in [("Architecture", Architecture::KINDS), ("Policy", Policy::KINDS)] {
        let variant = |&(name, about): &(&str, &str)| Member {
            name: name.into(),
            about: about.into(),
            kind: name.into(),
            lists: 0,
        };
        shapes.insert(name.into(), Shape { is_choice: true, members: kinds.iter().map(variant).collect() });
    }
    shapes
}

/// A default as a scenario would give it, without the insides of structures.
fn written(value: &Value, shape: Option<&Shape>, is_list: bool) -> String {
    let is_choice = shape.is_some_and(|shape| shape.is_choice);
    match value {
        Value::Null => "None".into(),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| written(item, shape, false)).collect();
            if is_list { format!("[{}]", items.join(", ")) } else { format!("({})", items.join(", ")) }
        }
        Value::Object(fields) => match fields.iter().next() {
            Some((name, Value::Object(_))) if is_choice => name.clone(),
            Some((name, inner)) if is_choice => format!("{name}({})", written(inner, None, false)),
            _ => "(…)".into(),
        },
        Value::String(name) if is_choice => name.clone(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").into(),
        other => other.to_string(),
    }
}

/// The value at a key, which passes through variants as `--set` does.
fn value_at(scenario: &Scenario, key: &str) -> Value {
    let inside = |mut value: Value| {
        while let Some((_, inner)) =
            value.as_object().and_then(|it| it.iter().find(|(name, _)| name.starts_with(char::is_uppercase)))
        {
            value = inner.clone();
        }
        value
    };
    let step = |value: Value, part: &str| {
        inside(value.pointer(&format!("/{part}")).unwrap_or_else(|| panic!("{key}")).clone())
    };
    key.split_terminator('.').fold(serde_json::to_value(scenario).unwrap(), step)
}

fn settings(page: &mut String) {
    let (shapes, mut seen) = (shapes(), BTreeSet::new());
    // Each type, with a scenario that has one at the key.
    let mut queue = VecDeque::from([("Scenario", Scenario::default(), String::new())]);
    while let Some((name, scenario, key)) = queue.pop_front() {
        if !seen.insert(name) {
            continue;
        }
        let (shape, mut below) = (&shapes[name], Vec::new());
        let head = if shape.is_choice {
            "| Variant | Meaning |\n|---|---|"
        } else {
            "| Field | Default | Meaning |\n|---|---|---|"
        };
        let place = if key.is_empty() { String::new() } else { format!("At `{key}`.\n\n") };
        write!(page, "\n### {name}\n\n{place}{head}\n").unwrap();
        let values = (!shape.is_choice).then(|| value_at(&scenario, &key));
        assert!(values.iter().all(|it| it.as_object().unwrap().len() == shape.members.len()), "{name}");
        for Member { name: member, about, kind, lists } in &shape.members {
            assert!(!about.is_empty(), "{name}.{member} has no doc comment");
            let inner = shapes.get(kind).filter(|inner| !inner.members.is_empty());
            let label = if inner.is_some() {
                format!("[`{member}`](#{})", kind.to_lowercase())
            } else {
                format!("`{member}`")
            };
            let (mut scenario, mut key) = (scenario.clone(), key.clone());
            if let Some(values) = &values {
                let value = &values[member];
                writeln!(page, "| {label} | `{}` | {about} |", written(value, inner, *lists > 0)).unwrap();
                key = format!("{key}.{member}{}", ".0".repeat(*lists)).trim_start_matches('.').into();
                // An entry of a list, or an absent structure, is shown as an empty one reads.
                if inner.is_some_and(|inner| !inner.is_choice) && (*lists > 0 || value.is_null()) {
                    scenario.set(&key, "()").unwrap();
                }
            } else {
                writeln!(page, "| {label} | {about} |").unwrap();
                inner.iter().for_each(|_| scenario.set(&key, member).unwrap());
            }
            below.extend(inner.map(|_| (kind.as_str(), scenario, key)));
        }
        below.into_iter().rev().for_each(|each| queue.push_front(each));
    }
}

fn metrics(page: &mut String) {
    page.push_str("| Metric | Worse if | Meaning |\n|---|---|---|\n");
    for metric in Metric::all() {
        let worse = match metric.worse() {
            Worse::Higher => "higher",
            Worse::Lower => "lower",
            _ => "",
        };
        writeln!(page, "| `{}` | {worse} | {} |", metric.name(), metric.meaning()).unwrap();
    }
}

#[test]
fn the_reference_is_up_to_date() {
    let mut page = format!("{INTRODUCTION}\n## Metrics\n\n");
    metrics(&mut page);
    page.push_str("\n## Fields\n");
    settings(&mut page);
    let path = root().join("docs/reference.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "run: UPDATE_DOCS=1 cargo test --test suite reference"
    );
}
