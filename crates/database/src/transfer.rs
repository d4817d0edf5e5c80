//! Copies all of an SQLite database into an empty PostgreSQL one.

use crate::{
    Database, Error, Param, Tx, params,
    value::{Bound, Cell},
};

/// A row may be a document of many megabytes.
const ROWS_READ_TOGETHER: u32 = 32;

/// A cell with its column's type, which an absent value needs.
struct Typed<'a>(&'a Cell, &'a str);

impl Database {
    /// Whether it has no table of OpenVerdict's, or of anyone else's.
    pub fn is_blank(&self) -> Result<bool, Error> {
        let any = match self.is_postgres() {
            true => "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() LIMIT 1",
            false => "SELECT 1 FROM sqlite_schema LIMIT 1",
        };
        Ok(self.read(|tx| tx.optional::<(u8,)>(any, params![]))?.is_none())
    }

    /// Makes each table and index of this SQLite database in `target`, with every row, all or none.
    pub fn transfer_to(&self, target: &Self) -> Result<(), Error> {
        self.sqlite()?;
        self.read(|from| {
            // Tables sort after indexes, and must come first.
            let schema = "SELECT type, name, sql FROM sqlite_schema
                WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%' ORDER BY type DESC";
            let schema: Vec<(String, String, String)> = from.all(schema, params![])?;
            target.write(|to| {
                to.lock("schema")?;
                schema.iter().try_for_each(|(kind, name, definition)| {
                    to.script(definition)?;
                    if kind == "table" { copy_rows(from, to, name) } else { Ok(()) }
                })
            })
        })
    }
}

fn copy_rows(from: &Tx, to: &Tx, table: &str) -> Result<(), Error> {
    let types: Vec<(String,)> =
        from.all("SELECT type FROM pragma_table_info(?1) ORDER BY cid", params![table])?;
    let table = format!("\"{}\"", table.replace('"', "\"\""));
    let list: Vec<_> = (1..=types.len()).map(|at| format!("?{at}")).collect();
    let insert = format!("INSERT INTO {table} VALUES ({})", list.join(", "));
    let select = format!("SELECT rowid, * FROM {table} WHERE rowid > ?1 ORDER BY rowid LIMIT ?2");
    let mut after = i64::MIN;
    loop {
        let rows = from.cells(&select, params![after, ROWS_READ_TOGETHER])?;
        for row in &rows {
            let typed = row[1..].iter().zip(&types).map(|(cell, (kind,))| Typed(cell, kind));
            let typed: Vec<_> = typed.collect();
            to.execute(&insert, &Vec::from_iter(typed.iter().map(|it| it as &dyn Param)))?;
        }
        match rows.last().map(|row| &row[0]) {
            Some(Cell::Integer(rowid)) => after = *rowid,
            _ => return Ok(()),
        }
    }
}

impl Param for Typed<'_> {
    fn bound(&self) -> Bound<'_> {
        match *self {
            Self(Cell::Integer(integer), _) => Bound::Integer(Some(*integer)),
            Self(Cell::Text(text), _) => Bound::Text(Some(text)),
            Self(Cell::Blob(bytes), _) => Bound::Blob(Some(bytes)),
            Self(Cell::Null, "INTEGER") => Bound::Integer(None),
            Self(Cell::Null, "TEXT") => Bound::Text(None),
            Self(Cell::Null, _) => Bound::Blob(None),
        }
    }
}
