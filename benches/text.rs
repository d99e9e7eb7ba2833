//! Reading and writing YAML, and rendering templates.

use criterion::{BenchmarkId, Criterion, Throughput};
use rk_template::{Engine, Numbers, Value};

use crate::deployment;

const ITEM: &str = r#"
- name: {{ .name | lower | replace "_" "-" | trunc 63 }}
  {{- if ne .value "on" }}
  value: {{ printf "%s-%s" .name .value | quote }}
  {{- end }}"#;

pub(crate) fn yaml(criterion: &mut Criterion, size: usize) {
    let object = deployment(size, 1);
    let text = rk_yaml::to_yaml(&object);
    assert_eq!(rk_yaml::read_value(&text).expect("valid YAML"), object);

    let mut group = criterion.benchmark_group("yaml");
    group.throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function(BenchmarkId::new("read", size), |bench| bench.iter(|| rk_yaml::read(text.as_bytes())));
    group.bench_function(BenchmarkId::new("write", size), |bench| bench.iter(|| rk_yaml::to_yaml(&object)));
}

pub(crate) fn templates(criterion: &mut Criterion, size: usize) {
    let mut engine = Engine::new();
    let page = ["{{ range (first .spec.template.spec.containers).env }}", ITEM, "{{ end }}"].concat();
    engine.parse("page", page.as_str()).expect("a valid template");
    let data = Value::from_json(&deployment(size, 1), Numbers::Float64);
    engine.renderer().render("page", &data).expect("a rendering");
    let long = ITEM.repeat(size);

    let mut group = criterion.benchmark_group("template");
    group.bench_function(BenchmarkId::new("render", size), |bench| {
        bench.iter(|| engine.renderer().render("page", &data))
    });
    group.bench_function(BenchmarkId::new("parse", size), |bench| {
        bench.iter(|| Engine::new().parse("long", long.as_str()).expect("a valid template"));
    });
}
