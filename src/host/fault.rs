/// A failure of the host, in words for the log.
#[derive(Debug, Clone)]
pub struct Fault(pub String);

pub type Result<T, E = Fault> = std::result::Result<T, E>;

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        // The error's own text can quote the data.
        Self(format!("unreadable JSON at column {}", error.column()))
    }
}
