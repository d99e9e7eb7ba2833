//! Parses a template, and then renders, traces and explores it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rk_template::{Engine, Function, Renderer, Str, Value};

const DATA: &[u8] = include_bytes!("../../crates/template/tests/cases/data.json");

/// One call of these takes as long as thousands of other inputs.
const SLOW: [&str; 7] =
    ["bcrypt", "derivePassword", "genCA", "genPrivateKey", "genSelfSignedCert", "genSignedCert", "htpasswd"];

fuzz_target!(|text: &[u8]| {
    let include = |renderer: &mut Renderer, name: &[u8], data: &Value| renderer.render(name, data);
    let tpl = |renderer: &mut Renderer, text: &Str, data: &Value| renderer.render_text(text, data);
    let mut engine = Engine::new();
    engine.function("include", Function::new(include).forwarding()).function("tpl", Function::new(tpl).forwarding());
    for name in SLOW {
        engine.function(name, |_: &[Value]| "");
    }
    if engine.parse("page", text).map_err(|error| error.to_string()).is_err() {
        return;
    }

    let (data, mut renderer) = (Value::decode_json(DATA).unwrap(), engine.renderer());
    renderer.watch(data.as_map().unwrap()).unwrap();
    match renderer.trace("page", &data) {
        Ok(trace) if trace.output().is_empty() => {}
        Ok(trace) => assert!(!trace.locate(trace.output().len() / 2).is_empty(), "a byte came from nowhere"),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
    renderer.explore("page", &data, &[]).ok();
    assert!(renderer.reads().iter().all(|read| read.location().span().end <= text.len()));
});
