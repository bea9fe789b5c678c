//! What a server does that parses an entry and writes it out anew: the bytes change, and the
//! meaning does not.

/// Spells each duration in its shortest form, and sorts each run of properties by name. Folded
/// lines stay folded.
pub(super) fn respell(entry: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in entry.lines() {
        match lines.last_mut() {
            Some(last) if line.starts_with([' ', '\t']) => last.extend(["\r\n", line]),
            _ => lines.push(with_shortest_duration(line).unwrap_or_else(|| line.to_owned())),
        }
    }
    for properties in lines.split_mut(|line| matches!(name_of(line).as_str(), "BEGIN" | "END")) {
        properties.sort_by_cached_key(|line| name_of(line));
    }
    lines.into_iter().map(|line| line + "\r\n").collect()
}

fn name_of(line: &str) -> String {
    line.split([':', ';'])
        .next()
        .unwrap_or_default()
        .to_ascii_uppercase()
}

/// Returns the line with its duration respelled, or `None` if it holds no duration.
fn with_shortest_duration(line: &str) -> Option<String> {
    if !matches!(name_of(line).as_str(), "DURATION" | "TRIGGER") {
        return None;
    }
    let (head, value) = line.rsplit_once(':')?;
    let sign = if value.starts_with('-') { "-" } else { "" };
    let (mut days, mut seconds) = (0_u64, 0_u64);
    let fields = value
        .trim_start_matches(['+', '-'])
        .strip_prefix('P')?
        .replace('T', "");
    for field in fields.split_inclusive(char::is_alphabetic) {
        let (digits, unit) = field.split_at_checked(field.len() - 1)?;
        let count = u64::from(digits.parse::<u32>().ok()?);
        match unit {
            "W" => days += count * 7,
            "D" => days += count,
            "H" => seconds += count * 3600,
            "M" => seconds += count * 60,
            "S" => seconds += count,
            _ => return None,
        }
    }
    // Hours are not turned into days, since a day need not have 24 of them (RFC 5545 §3.3.6).
    let field = |count: u64, unit: char| {
        if count == 0 {
            String::new()
        } else {
            format!("{count}{unit}")
        }
    };
    let time = [
        field(seconds / 3600, 'H'),
        field(seconds / 60 % 60, 'M'),
        field(seconds % 60, 'S'),
    ]
    .concat();
    Some(match (days, seconds) {
        (0, 0) => format!("{head}:PT0S"),
        (_, 0) => format!("{head}:{sign}P{days}D"),
        _ => format!("{head}:{sign}P{}T{time}", field(days, 'D')),
    })
}
