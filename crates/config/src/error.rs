use hooksill_core::{Error, fields::Mistake};

/// What keeps a source, or the whole Worker, from working. Each names the key and the fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("`{0}` is not set; run `npx wrangler secret put {0}`")]
    UnsetSecret(String),
    #[error(transparent)]
    Mistake(#[from] Mistake),
}

impl SetupError {
    pub(crate) fn mistake(key: &str, problem: impl Into<String>) -> Self {
        Mistake::new(key, problem).into()
    }

    pub(crate) fn in_sender(error: Error) -> Self {
        match error {
            Error::InvalidScheme(mistake) => mistake.into(),
            other => Self::mistake("sender", format!("is wrong: {other}")),
        }
    }
}
