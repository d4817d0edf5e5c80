//! A PostgreSQL that restarts, is down, or is misnamed.

use openverdict_database::{Database, params};
use openverdict_needs::needs;
use openverdict_postgres_server::Postgres;

use crate::{NUMBERS, at_once, insert, numbers};

#[needs(postgres)]
#[test]
fn an_outage_may_pass_and_a_restart_between_calls_goes_unnoticed() {
    let server = Postgres::alone().unwrap();
    let database = server.database();
    database.migrate("numbers", NUMBERS).unwrap();
    at_once(4, |n| insert(&database, n).unwrap());
    server.restart();
    assert_eq!(insert(&database, 4), Ok(1));

    let cut_off = database.write(|tx| {
        tx.execute("INSERT INTO numbers VALUES (5)", params![])?;
        server.stop();
        Ok::<_, openverdict_database::Error>(())
    });
    for error in [cut_off.unwrap_err(), database.ping().unwrap_err()] {
        assert!(error.may_pass(), "{error}");
    }
    server.start();
    assert_eq!(numbers(&database), [0, 1, 2, 3, 4]);
}

#[needs(postgres)]
#[test]
fn no_error_shows_the_password() {
    let url = Postgres::find().map(|server| server.url()).unwrap();
    let (_, place) = url.split_once('@').unwrap();
    let (host, _) = place.split_once('/').unwrap();
    for (url, cause) in [
        (format!("postgres://openverdict:hunter2@{place}"), "password authentication failed"),
        (format!("postgres://{host}/hunter2@{place}"), "percent-encoded"),
        (format!("postgres://openverdict:hunter2@{place}?sslmode=hunter2"), "URL must be"),
        (format!("mysql://openverdict:hunter2@{place}"), "URL must be"),
        (format!("{url}_absent"), "does not exist"),
    ] {
        let error = Database::postgres(&url).err().unwrap();
        assert!(error.to_string().contains(cause) && !error.may_pass(), "{error}");
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
}
