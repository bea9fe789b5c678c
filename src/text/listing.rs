//! Lists in a sentence.

/// Joins items as in "a, b and c". After `max_items`, it only says how many more there are.
pub fn listed(items: impl IntoIterator<Item = String>, max_items: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<_> = items.by_ref().take(max_items).collect();
    let more = items.count();
    if more > 0 {
        shown.push(format!("{more} more"));
    }
    let last = shown.pop().unwrap_or_default();
    if shown.is_empty() {
        last
    } else {
        format!("{} and {last}", shown.join(", "))
    }
}
