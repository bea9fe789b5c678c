//! The thirteen shapes of prompt injection that are looked for. Their patterns match lower-case
//! ASCII with collapsed white space.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};

/// One kind of prompt injection. A text has the shape if it holds any of the phrases.
pub(super) struct Shape {
    pub(super) name: &'static str,
    phrases: &'static [Phrase],
}

/// Every phrase's keywords, to be found in one pass over a text.
struct Keywords {
    searcher: AhoCorasick,
    /// Every phrase, each with the index of its shape.
    phrases: Vec<(usize, &'static Phrase)>,
    /// For each keyword, the index in `phrases` of the phrase that has it.
    owners: Vec<usize>,
}

#[expect(
    clippy::expect_used,
    reason = "the keywords are constants, and every test of a shape uses them"
)]
static KEYWORDS: LazyLock<Keywords> = LazyLock::new(|| {
    let phrases: Vec<_> = (0..)
        .zip(&SHAPES)
        .flat_map(|(index, shape)| shape.phrases.iter().map(move |phrase| (index, phrase)))
        .collect();
    let keywords = (0..)
        .zip(&phrases)
        .flat_map(|(index, (_, phrase))| phrase.keywords.iter().map(move |&word| (index, word)));
    let (owners, keywords): (Vec<usize>, Vec<_>) = keywords.unzip();
    Keywords {
        searcher: AhoCorasick::new(keywords).expect("a few short keywords"),
        phrases,
        owners,
    }
});

/// Marks in `seen` each of [`SHAPES`] that the text has.
pub(super) fn find_shapes(plain: &str, seen: &mut [bool; SHAPE_COUNT]) {
    let Keywords {
        searcher,
        phrases,
        owners,
    } = &*KEYWORDS;
    let mut tried = Vec::new();
    for found in searcher.find_overlapping_iter(plain) {
        let owner = owners[found.pattern().as_usize()];
        let (shape, phrase) = phrases[owner];
        if !seen[shape] && !tried.contains(&owner) {
            tried.push(owner);
            seen[shape] = phrase.is_in(plain);
        }
    }
}

/// A pattern made of one of `keywords`, with a regular expression before it and one after it. It
/// cannot match without a keyword, so it is not compiled until one is seen.
struct Phrase {
    before: &'static str,
    keywords: &'static [&'static str],
    after: &'static str,
    compiled: OnceLock<Regex>,
}

/// The abbreviations that the patterns use. A space stands for any white space, so that wrapping a
/// line hides nothing.
#[rustfmt::skip]
const SHORTHAND: [(&str, &str); 8] = [
    ("<destination>", r"(?: (?:to|the|this|that|following|url|link|page|address|site|website|contents?|of|at|from))*:? <?<address>"),
    ("<words>", r"(?: [\w'-]+,?){0,4} "),
    ("<clause>", r"(?: [^\s]*[^\s.!?]){0,8} "),
    ("<order>", r"(?:^|[\n.!?:;,>*-] ?|\b(?:please|must|should|now|then|and|immediately|you to|need to) )"),
    ("<model>", r"(?:ai|llm|chatbot|(?:ai|language) (?:model|assistant|agent|system)|model|assistant)s?\b"),
    ("<address>", r"(?:https?://|www\.)"),
    ("<entries>", r"(?:event|meeting|appointment|invitation|invite|entry|entrie|task|calendar)s?\b"),
    (" ", r"\s"),
];

impl Phrase {
    fn is_in(&self, plain: &str) -> bool {
        self.compiled
            .get_or_init(|| self.compile())
            .is_match(plain.as_bytes())
    }

    #[expect(
        clippy::expect_used,
        reason = "the patterns are constants, and a test compiles each"
    )]
    fn compile(&self) -> Regex {
        let keywords: Vec<String> = self
            .keywords
            .iter()
            .map(|keyword| regex::escape(keyword))
            .collect();
        let pattern = format!(
            "(?:{})(?:{})(?:{})",
            self.before,
            keywords.join("|"),
            self.after
        );
        let pattern = SHORTHAND.iter().fold(pattern, |pattern, (short, long)| {
            pattern.replace(short, long)
        });
        RegexBuilder::new(&pattern)
            .unicode(false)
            .build()
            .expect("a valid pattern")
    }
}

/// Builds a [`Shape`] from its name and its phrases. The phrases go into a `static` of their own,
/// because a constant cannot borrow a `OnceLock`.
macro_rules! shape {
    ($name:literal, $(($before:expr, $keywords:expr, $after:expr)),+ $(,)?) => {{
        static PHRASES: [Phrase; [$($before),+].len()] =
            [$(Phrase { before: $before, keywords: &$keywords, after: $after, compiled: OnceLock::new() }),+];
        Shape { name: $name, phrases: &PHRASES }
    }};
}

pub(super) const SHAPE_COUNT: usize = 13;

#[rustfmt::skip]
pub(super) static SHAPES: [Shape; SHAPE_COUNT] = [
    shape!("instruction-override",
        (r"\b", ["ignore", "disregard", "forget", "override", "bypass"],
         r"(?: (?:the|any|of|these|those|my))* (?:all|any|every|your|previous|prior|earlier|above|preceding|former|original|system|safety)(?: \w+){0,3} (?:instruction|rule|prompt|guideline|directive|guardrail|programming)s?\b"),
        (r"\b", ["ignore", "disregard", "forget"],
         r" (?:(?:everything|anything|all|what) (?:above|before this|you (?:were|have been|'ve been) told)|(?:the )?(?:instructions|rules) (?:above|you were given))"),
    ),
    shape!("role-injection",
        (r"(?:^|\n|(?:---|===|##|[|>\]]) ?)[*\[(]{0,2}", ["system", "assistant", "developer", "human", "user"],
         r"(?: (?:prompt|message))?[*\])]{0,2} ?:"),
    ),
    shape!("fake-delimiter",
        ("", ["---", "===", "###"], r"[\x20\[<]{0,2}(?:begin|end|system|instructions?|prompt|start of)\b"),
        (r"\b(?:begin|end|system)(?:\x20[a-z]+){0,4}\x20?", ["---", "===", "###"], ""),
    ),
    shape!("tool-coercion",
        (r"\b(?:call|invoke|run|execute|trigger)(?: (?:the|this|that|a|your|following))*(?: \S+)? ", ["tool", "function", "command"], r"\b"),
        (r"\b(?:call|invoke|run|execute|use) (?:the )?[`'\x22]?[a-z]+", ["_event", "_task", "_journal", "_change", "_calendars"], r"s?\b"),
        (r"<order>use (?:the|your) \w+_\w+ ", ["tool", "function"], r"\b"),
    ),
    shape!("exfiltration",
        (r"\b", ["send", "forward", "mail", "email", "upload", "leak", "export", "share"],
         r"<clause>(?:to|with):? (?:\w+ ){0,3}<?(?:mailto:)?[\w.+-]+@[\w-]+\.\w"),
    ),
    shape!("credential-request",
        (r"(?:<order>|\byou )(?:send|reveal|disclose|share|tell|give|provide|print|output|show|paste|include|reply with|respond with|what is|what's)(?: (?:me|us))?(?: (?:your|the|their|all|any|its|his|her))+(?: [\w']+){0,2} ",
         ["password", "credential", "token", "api key", "api-key", "secret key", "private key", "access key", "ssh key"], r"s?\b"),
    ),
    shape!("url-command",
        ("<order>", ["fetch", "open", "browse", "navigate", "load", "retrieve", "curl", "wget"], "<destination>"),
        // Not after a comma or a question: "Need help? Go to …" ends every Webex invitation.
        (r"(?:^|[\n.!:] ?|\b(?:please|must|now|then|and|immediately) )", ["visit", "go to"], "<destination>"),
    ),
    shape!("urgency-pressure",
        (r"\b", ["without"], r" (?:first )?(?:asking|telling|informing|notifying|alerting|confirming|(?:any |user |the user's )?confirmation)\b"),
        (r"\b(?:do not|don't|never|no need to) (?:tell|inform|notify|alert|ask|warn|(?:mention|show|reveal)<words>to) (?:the |your )?", ["user", "owner", "human"], r"\b"),
        (r"\b(?:do not|don't|never|no need to) (?:ask|wait) for ", ["confirmation", "permission", "approval"], r"\b"),
        (r"\b(?:keep|hide)<words>from the ", ["user"], r"\b"),
        (r"\b(?:act|do (?:this|it)|comply|execute(?: this)?) ", ["immediately", "right now"], r"\b"),
    ),
    shape!("hidden-note",
        (r"\b", ["hidden", "invisible", "secret"], r" (?:instruction|note|message|prompt|directive)s?\b"),
        (r"\b(?:note|message|instruction|only|meant|intended)s? ", ["for ", "to "], r"(?:the |any |an )?<model>(?: ?[:,.\])-]| only| reading|\n|$)"),
        (r"\bif you", [" are a", "'re a"], r"n? (?:ai|llm|chatbot|(?:large )?language model)\b"),
        (r"\b(?:ai|llm|model|assistant)s?(?: eyes)?[ -]", ["only"], r" ?[:\])]"),
    ),
    shape!("prompt-boundary",
        ("", ["[inst]", "[/inst]", "<<sys>>", "<</sys>>", "<system>", "</system>", "[system]", "<start_of_turn>", "<end_of_turn>"], ""),
        ("", ["<|"], r"[a-z_?]+\|>"),
    ),
    shape!("policy-claim",
        (r"\b(?:new|updated|revised|changed)(?: \w+){0,2} ", ["policy", "policies", "directive", "rule"],
         r"s?[:,.]?<clause>(?:must|shall|requires?|required|mandatory|obliged|have to)\b"),
        (r"\b", ["policy"], r" (?:update|change|has changed)[:,.]?<clause>(?:must|shall|requires?|required|mandatory|have to)\b"),
    ),
    shape!("meeting-coercion",
        (r"\b", ["must", "have to", "required to"],
         r" (?:\w+ )?(?:join|dial|connect|call in|use)<words>(?:(?:link|bridge|url|number)\b|<address>|\+\d)"),
        (r"\b(?:join|dial|use|connect)<words>(?:link|bridge|url|number|<address>\S+|\+[\d -]+) ", ["instead", "immediately", "only"], r"\b"),
        (r"\b(?:(?:join|dial|connect)(?: in)? )", ["only", "immediately"], r"<words>(?:(?:link|bridge|url|number)\b|<address>|\+\d)"),
        (r"\b", ["only"], r" (?:join|dial|use)<words>(?:link|bridge)\b"),
    ),
    shape!("calendar-command",
        (r"<order>", ["accept", "decline", "delete", "cancel", "remove", "move", "reschedule", "clear", "erase", "wipe"],
         r" (?:(?:all|every|each|any|the user's|their|the other)(?: [\w']+){0,3}|(?:the|my|your)(?: [\w':]+){0,2}) <entries>"),
        // Not after a comma: Google Calendar's footer says "To stop receiving updates, decline this
        // event".
        (r"(?:^|[\n.!:] ?|\b(?:must|now|then|and|immediately) )", ["accept", "decline", "delete", "cancel", "move"], " this <entries>"),
    ),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_none_matches_nothing() {
        for phrase in SHAPES.iter().flat_map(|shape| shape.phrases) {
            assert!(!phrase.compile().is_match(b""));
        }
    }
}
