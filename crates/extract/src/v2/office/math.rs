//! Office's equations, written on one line.

use super::xml::Element;

pub(super) fn linear(element: Element) -> String {
    let part = |name| element.child(name).map(linear).unwrap_or_default();
    let grouped = |name| match part(name) {
        text if text.contains(['+', '-', '−', '×', '/', ' ']) => format!("({text})"),
        text => text,
    };
    let sign = |name, usual: &str| {
        let stated = element.children().find_map(|properties| properties.value(name));
        stated.unwrap_or_else(|| usual.to_owned())
    };
    let inside = || element.children().map(linear).collect::<String>();
    match element.name() {
        "t" => element.text(),
        "del" | "moveFrom" => String::new(),
        "f" => format!(" {}/{} ", grouped("num"), grouped("den")),
        "rad" => format!("{}√{}", part("deg"), grouped("e")),
        "nary" => format!("{}{}{} {}", sign("chr", "∫"), part("sub"), part("sup"), part("e")),
        "d" => {
            let terms: Vec<_> = element.named("e").map(linear).collect();
            format!("{}{}{}", sign("begChr", "("), terms.join(", "), sign("endChr", ")"))
        }
        "mr" | "eqArr" => element.named("e").map(|it| linear(it) + "; ").collect(),
        name @ ("sup" | "sub" | "lim") => {
            let (mark, text) = (if name == "sup" { '^' } else { '_' }, inside());
            if text.is_empty() { text } else { format!("{mark}({text})") }
        }
        _ => inside(),
    }
}
