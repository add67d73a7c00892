//! The part of wasm-bindgen's command that the build uses. The whole takes three times as long to
//! compile.

use std::{env, error::Error};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, host, wasm, folder, name] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: hooksill-bindgen <worker|web> <wasm> <folder> <name>".into());
    };
    let mut bindgen = Bindgen::new();
    if host == "worker" {
        bindgen.module(true)?.reset_state_function(true).omit_default_module_path(false);
    } else {
        bindgen.web(true)?;
    }
    bindgen.remove_name_section(host == "worker").remove_producers_section(true).typescript(true);
    Ok(bindgen.input_path(wasm).out_name(name).generate(folder)?)
}
