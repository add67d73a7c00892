use hooksill_core::{Error, fields::ConfigError};

/// What keeps a source, or the whole Worker, from working. Each names the key and the fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("`{0}` is not set; run `npx wrangler secret put {0}`")]
    UnsetSecret(String),
    #[error(transparent)]
    WrongSecret(ConfigError),
    #[error(transparent)]
    Config(#[from] ConfigError),
}

impl SetupError {
    pub(crate) fn config(key: &str, problem: impl Into<String>) -> Self {
        ConfigError::new(key, problem).into()
    }

    pub(crate) fn secret(name: &str, problem: &str) -> Self {
        Self::WrongSecret(ConfigError::new(name, problem))
    }

    /// The same error, seen from the table that holds `parent`. A secret is in no table.
    pub(crate) fn within(self, parent: &str) -> Self {
        match self {
            Self::Config(error) => error.within(parent).into(),
            other => other,
        }
    }

    pub(crate) fn in_sender(error: Error) -> Self {
        match error {
            Error::InvalidScheme(error) => error.into(),
            other => Self::config("sender", format!("is wrong: {other}")),
        }
    }
}
