//! Combining what two windows have made of the same settings.

use serde_json::Value;

/// `theirs`, with the changes that lead from `base` to `ours`. Where both changed one value, ours
/// wins. Null stands for what is not there.
pub fn merge(base: &Value, ours: &Value, theirs: &Value) -> Value {
    match (ours, theirs) {
        (Value::Object(our_fields), Value::Object(their_fields)) => {
            let is_theirs_alone = |name: &&String| ours.get(name).or(base.get(name)).is_none();
            let names = our_fields.keys().chain(their_fields.keys().filter(is_theirs_alone));
            names.map(|name| (name, merge(&base[name], &ours[name], &theirs[name]))).collect()
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            merge_lists(base.as_array().map_or(&[], Vec::as_slice), ours, theirs)
        }
        _ if ours == base && !theirs.is_null() => theirs.clone(),
        _ => ours.clone(),
    }
}

/// All of our entries, since this window still uses them, and then those that only they added.
fn merge_lists(base: &[Value], ours: &[Value], theirs: &[Value]) -> Value {
    fn find<'a>(list: &'a [Value], entry: &Value) -> Option<&'a Value> {
        let identity = entry.get("id").unwrap_or(entry);
        list.iter().find(|other| other.get("id").unwrap_or(other) == identity)
    }
    // An entry is taken whole: half of one query with half of another is nobody's.
    let newest = |entry| match find(theirs, entry) {
        Some(their_entry) if find(base, entry) == Some(entry) => their_entry,
        _ => entry,
    };
    let added = theirs.iter().filter(|entry| find(base, entry).or(find(ours, entry)).is_none());
    ours.iter().map(newest).chain(added).cloned().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_window_keeps_its_changes() {
        let base = json!({ "theme": "Dark", "key": 1, "both": 1, "gone": 1 });
        let ours = json!({ "theme": "Light", "key": 1, "both": 2 });
        let theirs = json!({ "theme": "Dark", "key": 5, "both": 3, "gone": 1, "future": true });
        let merged = json!({ "theme": "Light", "key": 5, "both": 2, "future": true });
        assert_eq!(merge(&base, &ours, &theirs), merged);
        assert_eq!(merge(&base, &ours, &Value::Null), ours);
    }

    #[test]
    fn lists_keep_what_either_added_and_lose_what_we_removed() {
        let entry = |id: u32, query: &str| json!({ "id": id, "query": query });
        let base = json!([entry(1, "old"), entry(2, "closed")]);
        let ours = json!([entry(3, "ours"), entry(1, "old")]);
        let theirs = json!([entry(1, "edited"), entry(2, "closed"), entry(4, "theirs")]);
        let merged = json!([entry(3, "ours"), entry(1, "edited"), entry(4, "theirs")]);
        assert_eq!(merge(&base, &ours, &theirs), merged);
    }
}
