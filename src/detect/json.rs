//! JSON as a table of `key=value` fields, a record to a line, which is then weighed like any other.

use std::slice;

use serde_json::{Map, Value};

use super::codes::names_codes;
use crate::error::{Error, Result};
use crate::format;
use crate::input::Text;
use crate::job::Job;

/// A parsed document takes about ten times its length in memory.
const MAX_LEN: usize = 256 << 20;

pub(super) fn as_table(text: &Text, job: &Job) -> Result<Text> {
    let name = text.name();
    if text.range.len() > MAX_LEN {
        let limit = format::bytes(MAX_LEN);
        return Err(Error::invalid(format!("{name} is more than {limit} of JSON; save it as CSV")));
    }
    let mut values = serde_json::Deserializer::from_slice(text.bytes())
        .into_iter::<Value>()
        .map(|value| value.map_err(|cause| Error::invalid(format!("{name}: {cause}"))))
        .peekable();
    let mut table = Table::default();
    match values.next().transpose()? {
        Some(document) if values.peek().is_none() => table.add_document(document, job)?,
        first => {
            for record in first.map(Ok).into_iter().chain(values) {
                job.check()?;
                table.add(None, &record?);
            }
        }
    }
    Ok(text.with_records(table.into_lines()))
}

fn has_codes(record: &Value) -> bool {
    record.as_object().is_some_and(|record| record.keys().any(|key| names_codes(key.as_bytes())))
}

fn as_records(value: &Value) -> Option<&Vec<Value>> {
    value.as_array().filter(|items| items.first().is_some_and(Value::is_object))
}

/// The one list of records beside some facts about it, as in `{"count": 2, "results": [...]}`.
fn wrapped_records(document: &Value) -> Option<&Vec<Value>> {
    let members = document.as_object()?.values();
    let mut lists = members.clone().filter_map(as_records);
    let records = lists.next().filter(|_| lists.next().is_none())?;
    let has_codes_elsewhere = members.clone().any(has_codes);
    let is_a_record_itself = has_codes(document) && !has_codes(&records[0]);
    (!has_codes_elsewhere && !is_a_record_itself).then_some(records)
}

#[derive(Default)]
struct Table {
    /// In the order in which they were first seen; the values are of no account.
    keys: Map<String, Value>,
    records: Vec<Map<String, Value>>,
}

impl Table {
    fn add_document(&mut self, document: Value, job: &Job) -> Result<()> {
        let is_collection = |value: &Value| value.is_array() || value.is_object();
        match document {
            Value::Array(records) => self.add_all(None, &records, job),
            Value::Object(table) if table.get("data").is_some_and(Value::is_array) => {
                self.add_rows(&table);
                Ok(())
            }
            // As pandas writes it, or one list beside some facts about it: {"hash": [...], ...}.
            Value::Object(columns)
                if columns
                    .iter()
                    .any(|(key, it)| names_codes(key.as_bytes()) && is_collection(it)) =>
            {
                self.add_columns(&columns);
                Ok(())
            }
            _ if let Some(records) = wrapped_records(&document) => self.add_all(None, records, job),
            Value::Object(ref named) if !has_codes(&document) => {
                named.iter().try_for_each(|(name, value)| {
                    let records = as_records(value).map_or(slice::from_ref(value), Vec::as_slice);
                    self.add_all(Some(name), records, job)
                })
            }
            record => self.add_all(None, &[record], job),
        }
    }

    fn add_all(&mut self, name: Option<&str>, records: &[Value], job: &Job) -> Result<()> {
        records.iter().try_for_each(|record| job.check().map(|()| self.add(name, record)))
    }

    /// The rows under `data`, which are lists if their names stand under `columns`.
    fn add_rows(&mut self, table: &Map<String, Value>) {
        let items = |key: &str| table.get(key).and_then(Value::as_array).into_iter().flatten();
        let name =
            |name: &Value| name.as_str().map_or_else(|| format!("value_{name}"), str::to_owned);
        let names = Vec::from_iter(items("columns").map(name));
        for row in items("data") {
            match row.as_array().filter(|cells| cells.len() == names.len()) {
                Some(cells) => self.add(None, &Value::from_iter(names.iter().zip(cells.clone()))),
                None => self.add(None, row),
            }
        }
    }

    fn add_columns(&mut self, columns: &Map<String, Value>) {
        let is_only_one =
            columns.values().filter(|it| it.is_array() || it.is_object()).count() == 1;
        for (key, column) in columns {
            let cells: Vec<(Option<&String>, &Value)> = match column {
                Value::Array(cells) => cells.iter().map(|cell| (None, cell)).collect(),
                Value::Object(cells) => {
                    cells.iter().map(|(name, cell)| (Some(name), cell)).collect()
                }
                _ => Vec::new(),
            };
            for (row, (name, cell)) in cells.into_iter().enumerate() {
                self.records.resize_with(self.records.len().max(row + 1), Map::new);
                if let Some(name) = name.filter(|_| is_only_one) {
                    self.put(row, "name", &name.as_str().into());
                }
                self.put(row, key, cell);
            }
        }
    }

    fn add(&mut self, name: Option<&str>, record: &Value) {
        let row = self.records.len();
        self.records.push(Map::new());
        name.into_iter().for_each(|name| self.put(row, "name", &name.into()));
        self.put(row, "value", record);
    }

    /// An object gives a column for each of its keys, and an array one for each item.
    fn put(&mut self, row: usize, key: &str, value: &Value) {
        match value {
            Value::Object(members) => members.iter().for_each(|(key, it)| self.put(row, key, it)),
            Value::Array(items) => {
                (0..).zip(items).for_each(|(at, item)| self.put(row, &format!("{key}_{at}"), item))
            }
            scalar => {
                let mut key = key.replace(|c: char| !c.is_alphanumeric(), "_");
                // Two inner objects may have one key. The second is then a rival of the first.
                if self.records[row].contains_key(&key) {
                    key += "_2";
                }
                self.keys.entry(&key).or_insert(Value::Null);
                self.records[row].entry(key).or_insert_with(|| scalar.clone());
            }
        }
    }

    fn into_lines(self) -> Vec<u8> {
        /// Records that share no keys would make a table of their number squared.
        const MAX_RARE_KEYS: usize = 64;
        let keys = self.keys.keys().take(self.records.first().map_or(0, Map::len) + MAX_RARE_KEYS);
        let keys: Vec<&String> = keys.collect();
        let mut lines = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
        for record in &self.records {
            let field = |key: &&String| match record.get(*key) {
                None | Some(Value::Null) => format!("{key}="),
                Some(Value::String(text)) => format!("{key}={text}"),
                Some(other) => format!("{key}={other}"),
            };
            lines.write_record(keys.iter().map(field)).expect("rows of one width fit in memory");
        }
        lines.into_inner().expect("memory takes any write")
    }
}
