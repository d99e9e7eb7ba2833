//! Rewrites Go's syntax as that of the `regex` crate, which is stricter about braces and classes and has Unicode `\w`.

/// Why a pattern is wrong, in Go's words, and the part of it that is.
pub(super) type Fault<'a> = (&'static str, &'a str);

const MOST_REPETITIONS: u32 = 1000;

/// Returns the new pattern and the names of the groups.
pub(super) fn translate(source: &str) -> Result<(String, Vec<String>), Fault<'_>> {
    let mut translator =
        Translator { rest: source, out: String::new(), names: Vec::new(), pending_flags: String::new() };
    let mut open_groups = 0usize;
    let mut has_operand = false;
    let mut last_repetition = None;
    while let Some(rune) = translator.rest.chars().next() {
        let start = translator.rest;
        if translator.repetition()? {
            match last_repetition.replace(start) {
                Some(first) => return Err(("invalid nested repetition operator", translator.since(first))),
                None if !has_operand => {
                    return Err(("missing argument to repetition operator", translator.since(start)));
                }
                None => continue,
            }
        }
        last_repetition = None;
        translator.out += &std::mem::take(&mut translator.pending_flags);
        let had_operand = std::mem::replace(&mut has_operand, !matches!(rune, '(' | '|'));
        match rune {
            '(' if translator.group()? => open_groups += 1,
            '(' => has_operand = had_operand,
            '[' => translator.class()?,
            '\\' => translator.escape()?,
            _ => {
                translator.take();
                if rune == ')' {
                    open_groups = open_groups.checked_sub(1).ok_or(("unexpected )", source))?;
                }
                if ")|^$.".contains(rune) { translator.out.push(rune) } else { translator.literal(rune) }
            }
        }
    }
    translator.out += &translator.pending_flags;
    if open_groups > 0 { Err(("missing closing )", source)) } else { Ok((translator.out, translator.names)) }
}

pub(super) struct Translator<'a> {
    pub(super) rest: &'a str,
    pub(super) out: String,
    names: Vec<String>,
    /// Held back, because in Go a repetition after `(?i)` applies to what came before it.
    pending_flags: String,
}

impl<'a> Translator<'a> {
    pub(super) fn take(&mut self) -> Option<char> {
        let mut runes = self.rest.chars();
        let rune = runes.next();
        self.rest = runes.as_str();
        rune
    }

    pub(super) fn accept(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    /// What was consumed since `start` was the rest.
    pub(super) fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    pub(super) fn literal(&mut self, rune: char) {
        if rune.is_ascii_alphanumeric() {
            self.out.push(rune)
        } else {
            self.out += &format!("\\x{{{:x}}}", u32::from(rune))
        }
    }

    /// A brace that does not start a well-formed count is no repetition but a literal.
    fn repetition(&mut self) -> Result<bool, Fault<'a>> {
        let start = self.rest;
        let mut valid = true;
        if let Some((least, most, rest)) = counts(self.rest) {
            self.rest = rest;
            valid = least <= most.unwrap_or(least) && most.unwrap_or(least) <= MOST_REPETITIONS;
        } else if !(self.accept("*") || self.accept("+") || self.accept("?")) {
            return Ok(false);
        }
        if !valid {
            return Err(("invalid repeat count", self.since(start)));
        }
        self.accept("?");
        self.out += self.since(start);
        Ok(true)
    }

    /// Returns whether a group was opened, which `(?i)` does not do.
    fn group(&mut self) -> Result<bool, Fault<'a>> {
        let start = self.rest;
        let name = if self.accept("(?P<") || self.accept("(?<") {
            let (name, rest) = self.rest.split_once('>').ok_or(("invalid named capture", start))?;
            self.rest = rest;
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                return Err(("invalid named capture", self.since(start)));
            }
            name
        } else if self.accept("(?") {
            return self.flags(start);
        } else {
            self.take();
            ""
        };
        self.names.push(name.to_owned());
        self.out.push('(');
        Ok(true)
    }

    fn flags(&mut self, start: &'a str) -> Result<bool, Fault<'a>> {
        let (mut on, mut off) = (String::new(), None::<String>);
        loop {
            match self.take() {
                Some(flag @ ('i' | 'm' | 's' | 'U')) => {
                    on.retain(|other| other != flag);
                    let chosen = off.as_mut().unwrap_or(&mut on);
                    chosen.retain(|other| other != flag);
                    chosen.push(flag);
                }
                Some('-') if off.is_none() => off = Some("-".to_owned()),
                Some(end @ (':' | ')')) if off.as_deref() != Some("-") => {
                    // `u` is on already. It is there because the list may not be empty.
                    *(if end == ':' { &mut self.out } else { &mut self.pending_flags }) +=
                        &format!("(?u{on}{}{end}", off.unwrap_or_default());
                    return Ok(end == ':');
                }
                _ => return Err(("invalid or unsupported Perl syntax", self.since(start))),
            }
        }
    }

    fn escape(&mut self) -> Result<(), Fault<'a>> {
        let assertions = [(r"\A", r"\A"), (r"\z", r"\z"), (r"\b", r"(?-u:\b)"), (r"\B", r"(?-u:\B)")];
        if let Some((_, translated)) = assertions.iter().find(|(written, _)| self.accept(written)) {
            self.out += translated;
        } else if self.accept(r"\Q") {
            let text;
            (text, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            text.chars().for_each(|rune| self.literal(rune));
        } else if !self.named_class()? {
            let rune = self.escaped_character()?;
            self.literal(rune);
        }
        Ok(())
    }

    pub(super) fn escaped_character(&mut self) -> Result<char, Fault<'a>> {
        let start = self.rest;
        self.take();
        let is_octal = |rune: char| rune.is_digit(8);
        let code = match self.take().ok_or(("trailing backslash at end of expression", ""))? {
            // A single digit other than 0 would be a back reference.
            first @ '0'..='7' if first == '0' || self.rest.starts_with(is_octal) => {
                self.rest = &self.rest[self.rest.chars().take(2).take_while(|rune| is_octal(*rune)).count()..];
                u32::from_str_radix(&self.since(start)[1..], 8).ok()
            }
            'x' if self.accept("{") => self.braced_code(),
            'x' => {
                self.take().zip(self.take()).and_then(|(high, low)| Some(high.to_digit(16)? * 16 + low.to_digit(16)?))
            }
            rune if rune.is_ascii() && !rune.is_ascii_alphanumeric() => Some(rune.into()),
            rune => "a_tnvfr".find(rune).map(|index| 7 + index as u32),
        };
        code.and_then(char::from_u32).ok_or(("invalid escape sequence", self.since(start)))
    }

    fn braced_code(&mut self) -> Option<u32> {
        let mut code = self.take()?.to_digit(16)?;
        while !self.accept("}") {
            code = Some(code * 16 + self.take()?.to_digit(16)?).filter(|code| *code <= char::MAX.into())?;
        }
        Some(code)
    }
}

/// The bounds in `{n}`, `{n,}` or `{n,m}`, and what follows.
fn counts(text: &str) -> Option<(u32, Option<u32>, &str)> {
    let number = |digits: &str| {
        let well_formed = !digits.is_empty() && (digits == "0" || !digits.starts_with('0')) && !digits.contains(',');
        well_formed.then(|| digits.parse().unwrap_or(u32::MAX))
    };
    let text = text.strip_prefix('{')?;
    let (inside, rest) = text.split_at(text.find(|rune: char| !rune.is_ascii_digit() && rune != ',')?);
    let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
    Some((number(least)?, if most.is_empty() { None } else { Some(number(most)?) }, rest.strip_prefix('}')?))
}
