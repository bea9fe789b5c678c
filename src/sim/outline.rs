//! The server's own shallow reading of an entry. It shares no code with the engine's, whose writes
//! it checks.

/// An unfolded content line.
#[derive(Clone, Debug)]
pub(super) struct OutlineLine {
    /// The property's name, in upper case.
    pub name: String,
    pub value: String,
}

/// An event, task or journal, without what is nested in it.
#[derive(Clone, Debug)]
pub(super) struct OutlinePart {
    /// The component's name, such as `VEVENT`.
    pub kind: String,
    pub lines: Vec<OutlineLine>,
}

impl OutlinePart {
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.lines
            .iter()
            .filter(move |line| line.name == name)
            .map(|line| line.value.as_str())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }
}

/// The events, tasks or journals in one stored entry.
#[derive(Clone, Debug)]
pub(super) struct Outline {
    pub parts: Vec<OutlinePart>,
    /// It is one VCALENDAR, and every BEGIN has its END.
    is_balanced: bool,
}

impl Outline {
    pub fn of(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes)
            .replace("\r\n", "\n")
            .replace("\n ", "")
            .replace("\n\t", "");
        let mut parts: Vec<OutlinePart> = Vec::new();
        let mut open: Vec<String> = Vec::new();
        let mut calendars = 0;
        let mut is_balanced = true;
        for line in text
            .trim_start_matches('\u{feff}')
            .lines()
            .filter_map(split)
        {
            match (line.name.as_str(), open.as_slice()) {
                ("BEGIN", _) => {
                    let kind = line.value.trim().to_ascii_uppercase();
                    if open.is_empty() {
                        calendars += 1;
                        is_balanced &= kind == "VCALENDAR";
                    } else if open.len() == 1 && is_entry(&kind) {
                        parts.push(OutlinePart {
                            kind: kind.clone(),
                            lines: Vec::new(),
                        });
                    }
                    open.push(kind);
                }
                ("END", _) => {
                    is_balanced &= open
                        .pop()
                        .is_some_and(|kind| kind.eq_ignore_ascii_case(line.value.trim()))
                }
                (_, [_, kind]) if is_entry(kind) => {
                    if let Some(part) = parts.last_mut() {
                        part.lines.push(line);
                    }
                }
                _ => {}
            }
        }
        Self {
            parts,
            is_balanced: is_balanced && open.is_empty() && calendars == 1,
        }
    }

    pub fn kind(&self) -> Option<&str> {
        self.parts.first().map(|part| part.kind.as_str())
    }

    pub fn uid(&self) -> Option<&str> {
        self.parts.first()?.value("UID")
    }

    /// Returns the part that overrides no occurrence: the series, or the only part.
    pub fn master(&self) -> Option<&OutlinePart> {
        self.parts.iter().find(|part| !part.has("RECURRENCE-ID"))
    }

    /// Whether a server would store the entry. It must have one kind, one UID and at most one
    /// master (RFC 4791 §4.1), and each part at most one kind of end (RFC 5545 §3.6.1).
    pub fn is_valid(&self) -> bool {
        let belongs = |part: &OutlinePart| {
            Some(part.kind.as_str()) == self.kind() && part.value("UID") == self.uid()
        };
        let has_two_ends =
            |part: &OutlinePart| part.has("DURATION") && (part.has("DTEND") || part.has("DUE"));
        self.is_balanced
            && self.uid().is_some()
            && self
                .parts
                .iter()
                .all(|part| belongs(part) && !has_two_ends(part))
            && self
                .parts
                .iter()
                .filter(|part| !part.has("RECURRENCE-ID"))
                .count()
                <= 1
    }
}

fn is_entry(kind: &str) -> bool {
    matches!(kind, "VEVENT" | "VTODO" | "VJOURNAL")
}

/// Splits a line at the first colon outside quotes, and drops its parameters.
fn split(line: &str) -> Option<OutlineLine> {
    let mut is_quoted = false;
    let (head, value) = line.split_once(|character| {
        is_quoted ^= character == '"';
        character == ':' && !is_quoted
    })?;
    Some(OutlineLine {
        name: head.split(';').next()?.to_ascii_uppercase(),
        value: value.to_owned(),
    })
}
