use serde_json::Value;

/// The Worker's variables, secrets and bindings.
pub trait Env {
    /// A variable or a secret.
    fn var(&self, name: &str) -> Option<Value>;

    fn has_binding(&self, name: &str) -> bool;

    /// A blank secret counts as unset.
    fn secret(&self, name: &str) -> Option<String> {
        self.var(name)?.as_str().filter(|text| !text.trim().is_empty()).map(String::from)
    }
}
