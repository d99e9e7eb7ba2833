//! Reads any bytes in each way, and holds the fast path to what libyaml finds.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rk_yaml::{Location, Origins};
use serde_json::Value;

fuzz_target!(|bytes: &[u8]| {
    rk_yaml::read_values_file(bytes).map_err(|error| error.to_string()).ok();
    if let Ok(stream) = rk_yaml::read(bytes).map_err(|error| error.to_string()) {
        stream.into_documents().iter().for_each(|document| assert!(!rk_yaml::to_yaml(document.value()).is_empty()));
    }
    if let Ok(text) = str::from_utf8(bytes) {
        // The fast path gives up at a carriage return. The two comments are equally long, so positions agree.
        assert_eq!(read(&format!("# \n{text}")), read(&format!("#\r\n{text}")));
    }
});

fn read(text: &str) -> Result<Option<(Value, Vec<Location>)>, String> {
    let Some(document) = rk_yaml::read_first(text).map_err(|error| error.to_string())? else { return Ok(None) };
    let mut locations = Vec::new();
    locate_all(document.value(), document.origins(), &mut locations);
    Ok(Some((document.into_parts().0, locations)))
}

fn locate_all(value: &Value, origins: &Origins, found: &mut Vec<Location>) {
    found.push(origins.locate(&[]));
    for (item, origins) in value.as_array().into_iter().flatten().zip(origins.items()) {
        locate_all(item, &origins, found);
    }
    for (key, entry) in value.as_object().into_iter().flatten() {
        let path = [key.as_str().into()];
        found.push(origins.locate(&path));
        locate_all(entry, &origins.below(&path), found);
    }
}
