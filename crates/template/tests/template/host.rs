//! An engine with `include` and `tpl`, as a host would set it up.

use bstr::ByteSlice;
use rk_template::{Engine, Error, ErrorKind, Function, Renderer, Str, Value};

pub(crate) fn engine() -> Engine {
    let mut engine = Engine::new();
    engine.function("include", Function::new(include).forwarding());
    engine.function("tpl", Function::new(tpl).forwarding());
    engine
}

fn include(renderer: &mut Renderer, name: &[u8], data: &Value) -> Result<Str, Error> {
    renderer.render(name, data)
}

fn tpl(renderer: &mut Renderer, text: &Str, data: &Value) -> Result<Vec<u8>, Error> {
    renderer.render_text(text, data).map(|output| output.replace("<no value>", "")).map_err(|error| {
        let unparsed = error.kind() == ErrorKind::Syntax && error.frames().len() == 1;
        let what = if unparsed { "cannot parse template" } else { "error during tpl function execution for" };
        error.context(format!("{what} {}", text.quoted()))
    })
}

/// Renders `text` as the cases were recorded: through `tpl`, on a fresh copy of `data.json`.
pub(crate) fn render(text: &str) -> Result<Str, Error> {
    let data = Value::decode_json(include_bytes!("../cases/data.json"))?;
    Ok(engine().renderer().render_text(&text.into(), &data)?.replace("<no value>", "").into())
}
