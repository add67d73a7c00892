//! The host traits on the `worker` crate, and the entry points. Cloudflare calls those through the
//! two classes in `shell/index.ts`.

mod bindings;
mod body;
mod entry;
mod environment;
mod errors;
mod fetch;
mod host;
mod ledgers;
mod object;
mod services;
mod shell;
mod sql;
mod tenants;
