use serde_json::json;

use crate::input::Selector;

#[test]
fn every_operator_matches_as_in_kubectl() {
    let labels = json!({"tier": "front", "size": "10", "empty": "", "null": null, "in": "notin"});
    let matching = "|tier|!zone|tier=front|tier==front|tier!=back|zone!=a|empty=|null=|tier in (back,front)|\
                    empty in ()|empty in (a,)|zone notin (a)|size>9|size<11|tier,size>9|in in (notin)";
    let failing = "zone|!tier|tier=back|tier=|zone=|tier!=front|zone in ()|tier notin (front)|size>10|size<10|tier>1|\
                   zone<1|tier,zone";
    for (selectors, expected) in [(matching, true), (failing, false)] {
        for text in selectors.split('|') {
            assert_eq!(text.parse::<Selector>().unwrap().matches(Some(&labels)), expected, "{text}");
        }
    }
    assert!("!a,b!=c".parse::<Selector>().unwrap().matches(None));
}

#[test]
fn the_canonical_text_is_sorted_and_reads_back() {
    let selector: Selector = " z notin(b , a,,b),example.com/y == 1,x>07,! w, v!=".parse().unwrap();
    assert_eq!(selector.to_string(), "example.com/y=1,v!=,!w,x>7,z notin (,a,b)");
    assert_eq!(selector.to_string().parse::<Selector>().unwrap(), selector);
}

#[test]
fn malformed_selectors_are_refused() {
    let texts = ",|a,|,a|a b|a=b c|a===b|a=b=c|!a=b|!|!!a|=a|a in b|a in (b|a in (b))|a in (b c)|a in ((b))|(a)|a>b|\
                 a>|a>-1|a>=1|-a|a/b/c|A.b/c|/a|a=b&c|a=é|a=-";
    for text in texts.split('|').chain([format!("a={}", "b".repeat(64)).as_str()]) {
        assert!(text.parse::<Selector>().expect_err(text).to_string().starts_with("invalid label selector"));
    }
}
