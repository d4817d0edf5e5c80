//! One statement means the same on both.

use openverdict_database::{Error, params};
use openverdict_postgres_server::databases;

use crate::{NUMBERS, insert, numbers};

#[test]
fn every_kind_of_value_comes_back_as_it_went_in() {
    type Row = (Option<i64>, bool, Option<String>, Option<Vec<u8>>, [u8; 2]);
    let rows: [Row; 3] = [
        (None, false, None, None, [0, 0]),
        (Some(i64::MIN), true, Some("a\0b\u{1}\u{1}\u{2}\0'?1".into()), Some(vec![0, 255]), [1, 2]),
        (Some(i64::MAX), true, Some(String::new()), Some(Vec::new()), [3, 4]),
    ];
    let table = "CREATE TABLE t
        (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER, c TEXT, d BLOB, e BLOB)";
    for database in databases() {
        database.migrate("t", &[table]).unwrap();
        for (id, (a, b, c, d, e)) in rows.iter().enumerate() {
            let insert = "INSERT INTO t VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
            assert_eq!(database.write(|tx| tx.execute(insert, params![id, a, b, c, d, e])), Ok(1));
        }
        let read = database.read(|tx| tx.all("SELECT a, b, c, d, e FROM t ORDER BY id", params![]));
        assert_eq!(read, Ok(rows.to_vec()));
        let misfit = database.read(|tx| tx.all::<([u8; 3],)>("SELECT e FROM t", params![]));
        assert!(matches!(misfit, Err(Error::Failed(_))), "{misfit:?}");
    }
}

#[test]
fn text_sorts_by_its_bytes_and_quoted_text_is_not_translated() {
    let sorted = ["", "\0", "\0\u{2}", "\u{1}", "\u{2}", "B", "a", "~", "é"];
    for database in databases() {
        database.migrate("t", &["CREATE TABLE t (word TEXT PRIMARY KEY)"]).unwrap();
        for word in sorted.iter().rev() {
            database.write(|tx| tx.execute("INSERT INTO t VALUES (?1)", params![word])).unwrap();
        }
        let words = database.read(|tx| tx.all("SELECT word FROM t ORDER BY word", params![]));
        assert_eq!(words, Ok(sorted.map(|word| (word.to_string(),)).to_vec()));
        let query = "SELECT 'it''s ?1 BLOB' || CAST(?1 AS TEXT) -- it's\n, ?2";
        let row = database.read(|tx| tx.one(query, params![7, u64::MAX]));
        assert_eq!(row, Ok(("it's ?1 BLOB7".to_string(), i64::MAX)));
    }
}

#[test]
fn a_sum_is_an_integer() {
    for database in databases() {
        for n in [0, 7, 10_000, -123_400_000_001, i64::MAX, i64::MIN] {
            let sum = "SELECT sum(n) FROM (SELECT ?1 AS n) AS one";
            assert_eq!(database.read(|tx| tx.one(sum, params![n])), Ok((n,)));
        }
    }
}

#[test]
fn a_migration_runs_once_and_whole_or_not_at_all() {
    let steps = [NUMBERS[0], "INSERT INTO numbers VALUES (1)", "not SQL"];
    for database in databases() {
        database.migrate("part", &steps[..1]).unwrap();
        assert!(!database.migrate("part", &steps).unwrap_err().may_pass());
        assert!(numbers(&database).is_empty());
        database.migrate("part", &steps[..2]).unwrap();
        database.migrate("part", &steps[..2]).unwrap();
        assert_eq!(numbers(&database), [1]);
        assert_eq!(database.migrate("part", &steps[..1]), Err(Error::Newer("part")));
    }
}

#[test]
fn a_failed_statement_fails_its_write_even_if_it_is_overlooked() {
    for database in databases() {
        database.migrate("numbers", NUMBERS).unwrap();
        let twice = database.write(|tx| {
            tx.execute("INSERT INTO numbers VALUES (1)", params![])?;
            _ = tx.execute("INSERT INTO numbers VALUES (1)", params![]);
            Ok::<_, Error>(())
        });
        assert!(twice.is_err());
        assert!(
            database.read(|tx| tx.execute("INSERT INTO numbers VALUES (2)", params![])).is_err()
        );
        assert!(numbers(&database).is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn it_works_on_one_thread_whose_clock_is_paused_and_whose_budget_is_spent() {
    let start = tokio::time::Instant::now();
    for database in databases() {
        database.migrate("numbers", NUMBERS).unwrap();
        (0..100).for_each(|n| assert_eq!(insert(&database, n), Ok(1)));
        assert_eq!(numbers(&database).len(), 100);
    }
    assert!(start.elapsed().is_zero());
}
