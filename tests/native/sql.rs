//! The suite that also runs on workerd, so that the fake database behaves as the real one does.

#[path = "../sql/suite.rs"]
mod suite;

use crate::world::run;
use hooksill_worker::host::{Cell, Fault, MAX_SQL_INTEGER, Result, Sql};

#[test]
fn the_sql_suite_passes_on_rusqlite() {
    for (name, case) in suite::cases() {
        run(1, serde_json::Value::Null, async |host| {
            host.allows_bad_sql.set(true);
            case(&host).expect(name);
        });
    }
}
