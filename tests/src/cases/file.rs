//! Reading a `.case` file.

pub(super) struct Case {
    pub(super) alone: bool,
    pub(super) steps: Vec<Step>,
    pub(super) files: Vec<(String, String)>,
}

pub(super) struct Step {
    pub(super) command: String,
    pub(super) status: i32,
    pub(super) compared: bool,
    pub(super) checks: Vec<(Check, String)>,
}

#[derive(Clone, Copy)]
pub(super) enum Check {
    Stdout,
    Stderr,
    NoStdout,
    NoStderr,
}

impl Case {
    pub(super) fn parse(text: &str) -> Self {
        let mut case = Self { alone: false, steps: Vec::new(), files: Vec::new() };
        for line in text.split_inclusive('\n') {
            let file_name = line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n"));
            match (file_name.filter(|name| !name.contains(' ')), case.files.last_mut()) {
                (Some(name), _) => case.files.push((name.to_owned(), String::new())),
                (None, Some((_, content))) => content.push_str(line),
                (None, None) => case.read_directive(line.trim_end_matches('\n')),
            }
        }
        assert!(!case.steps.is_empty(), "the case has no command");
        case
    }

    fn read_directive(&mut self, line: &str) {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        match (word, self.steps.last_mut()) {
            _ if line.is_empty() || line.starts_with('#') => {}
            ("alone", _) => self.alone = true,
            ("$", _) => {
                self.steps.push(Step { command: rest.to_owned(), status: 0, compared: true, checks: Vec::new() })
            }
            ("exit", Some(step)) => step.status = rest.parse().expect("`exit` takes a number"),
            ("free", Some(step)) => step.compared = false,
            ("stdout", Some(step)) => step.checks.push((Check::Stdout, rest.to_owned())),
            ("stderr", Some(step)) => step.checks.push((Check::Stderr, rest.to_owned())),
            ("no-stdout", Some(step)) => step.checks.push((Check::NoStdout, rest.to_owned())),
            ("no-stderr", Some(step)) => step.checks.push((Check::NoStderr, rest.to_owned())),
            _ => panic!("unknown or misplaced line: {line}"),
        }
    }
}
