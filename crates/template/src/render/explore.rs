//! Runs every branch of a template, to learn what it would read with other switches on.

use super::call::Arguments;
use super::function::Parameter;
use super::{Call, Operand, Renderer};
use crate::syntax::{Branch, Callee, Choice, Command, Expression, Ids, Node, Pipeline, Span, Term};
use crate::{ErrorKind, Function, Map, Result, Str, Value, format, limits};

/// Branches multiply, so an exploration gives up long before a rendering would.
const STEPS: usize = 200_000;

/// How often a template may be running at once within a branch that was not taken, where its recursion has no end.
const REENTRIES: usize = 2;

/// The functions that are branches in disguise.
const CHOOSERS: [&[u8]; 3] = [b"coalesce", b"default", b"ternary"];

pub(super) struct Exploration {
    inert: &'static [&'static str],
    data: Option<Map>,
    last_step: usize,
    running: Vec<Str>,
    /// How many of the branches in progress a rendering would not have taken.
    forced: usize,
}

impl Renderer<'_> {
    /// Runs the template `name` for its [`reads`](Self::reads) alone: it takes every branch, and goes on after errors.
    ///
    /// The functions in `inert` are not called, and give nil. This may change `data` in ways that no rendering would.
    /// It fails only on reaching a limit.
    ///
    /// ```
    /// use rk_template::{Engine, Map};
    ///
    /// let mut engine = Engine::new();
    /// engine.parse("page", r#"{{ if .debug }}{{ fail "no" }}{{ .level }}{{ end }}"#)?;
    /// let values = Map::from_iter([("debug", false), ("level", true)]);
    ///
    /// let mut renderer = engine.renderer();
    /// renderer.watch(&values)?;
    /// renderer.explore("page", &values.into(), &[])?;
    /// assert!(renderer.reads().iter().any(|read| read.path() == [rk_template::Step::Key("level".into())]));
    /// # Ok::<(), rk_template::Error>(())
    /// ```
    pub fn explore(&mut self, name: impl AsRef<[u8]>, data: &Value, inert: &'static [&'static str]) -> Result<()> {
        let exploration = Exploration {
            inert,
            data: data.as_map().cloned(),
            last_step: self.steps + STEPS,
            running: Vec::new(),
            forced: 0,
        };
        let outer = self.exploration.replace(exploration);
        let outcome = self.render(name, data).map(Value::from);
        self.exploration = outer;
        or_nil(outcome).map(drop)
    }
}

impl Call<'_, '_> {
    pub(super) fn explore(&mut self, dot: &Operand) -> Result<()> {
        let template = self.template;
        let Some(exploration) = &mut self.renderer.exploration else { return Ok(()) };
        let entries = exploration.running.iter().filter(|name| **name == template.name).count();
        if exploration.forced > 0 && entries >= REENTRIES {
            return Ok(());
        }
        exploration.running.push(template.name.clone());
        let outcome = self.explore_nodes(template.body.nodes, dot);
        self.renderer.exploration.iter_mut().for_each(|exploration| drop(exploration.running.pop()));
        outcome
    }

    fn explore_nodes(&mut self, nodes: Ids<Node>, dot: &Operand) -> Result<()> {
        if self.renderer.exploration.as_ref().is_some_and(|exploration| self.renderer.steps > exploration.last_step) {
            return Err(limits::exceeded(format!("exploring exceeds the limit of {STEPS} steps")));
        }
        limits::with_stack(|| self.tree[nodes].iter().try_for_each(|node| self.explore_node(node, dot)))
    }

    fn explore_node(&mut self, node: &Node, dot: &Operand) -> Result<()> {
        match node {
            Node::Text(span) => self.renderer.output.extend_from_slice(self.template.source.slice(*span)),
            Node::Action(pipeline) => match self.explore_pipeline(pipeline, dot)? {
                // Printing a map is for when the value is not one, and must not count as reading its keys.
                Value::Nil | Value::Map(_) | Value::List(_) | Value::Object(_) => {}
                value if pipeline.targets.is_empty() => format::write_pointee(&mut self.renderer.output, &value),
                _ => {}
            },
            Node::If(choice) => self.explore_choice(choice, dot, false)?,
            Node::With(choice) => self.explore_choice(choice, dot, true)?,
            Node::Range(branch, otherwise) => self.explore_range(&self.tree[*branch], *otherwise, dot)?,
            Node::Template(invocation) => {
                let invocation = &self.tree[*invocation];
                let data = invocation.data.as_ref().map_or(Ok(Value::Nil), |data| self.explore_pipeline(data, dot))?;
                if let Some(template) = self.renderer.find(&invocation.name) {
                    self.renderer.enter()?;
                    self.renderer.run(&template, data)?;
                }
            }
            Node::Break | Node::Continue => {}
        }
        limits::check_bytes(self.renderer.output.len())
    }

    fn explore_choice(&mut self, choice: &Choice, dot: &Operand, moves_dot: bool) -> Result<()> {
        let mut decided = false;
        for branch in &self.tree[choice.branches] {
            let subject = Operand::from(self.explore_pipeline(&branch.subject, dot)?);
            let taken = !decided && subject.value.is_true();
            self.explore_branch(branch.body, if moves_dot { &subject } else { dot }, taken)?;
            decided |= taken;
        }
        self.explore_branch(choice.otherwise, dot, !decided)
    }

    fn explore_range(&mut self, branch: &Branch, otherwise: Ids<Node>, dot: &Operand) -> Result<()> {
        let mut items: Vec<(Value, Value)> = match &self.explore_pipeline(&branch.subject, dot)? {
            Value::List(list) => (0..).map(Value::Int).zip(list.iter()).collect(),
            Value::Map(map) => {
                self.reading_at(branch.subject.span);
                self.renderer.read_every_key(map);
                map.iter().map(|(key, value)| (key.into(), value)).collect()
            }
            _ => Vec::new(),
        };
        let taken = !items.is_empty();
        items.extend((!taken).then(Default::default));
        for (key, item) in items {
            self.renderer.step()?;
            for (&target, value) in self.tree[branch.subject.targets].iter().rev().zip([item.clone(), key]) {
                self.assign(target, value);
            }
            self.explore_branch(branch.body, &item.into(), taken)?;
        }
        self.explore_branch(otherwise, dot, !taken)
    }

    /// A branch that is not taken writes nothing, and changes only the variables that were empty.
    fn explore_branch(&mut self, nodes: Ids<Node>, dot: &Operand, taken: bool) -> Result<()> {
        if taken || nodes.is_empty() {
            return self.explore_nodes(nodes, dot);
        }
        let (written, variables) = (self.renderer.output.len(), self.renderer.variables[self.first_slot..].to_vec());
        self.renderer.exploration.iter_mut().for_each(|exploration| exploration.forced += 1);
        let outcome = self.explore_nodes(nodes, dot);
        self.renderer.exploration.iter_mut().for_each(|exploration| exploration.forced -= 1);
        self.renderer.output.truncate(written);
        let slots = self.renderer.variables[self.first_slot..].iter_mut().zip(variables);
        slots.filter(|(_, before)| before.value.is_true()).for_each(|(slot, before)| *slot = before);
        outcome
    }

    fn explore_pipeline(&mut self, pipeline: &Pipeline, dot: &Operand) -> Result<Value> {
        let mut piped = None;
        for Command { head, arguments, span } in &self.tree[pipeline.commands] {
            piped =
                Some(self.explore_command(head, *span, Arguments { written: &self.tree[*arguments], piped, dot })?);
        }
        let value = piped.unwrap_or_default();
        self.tree[pipeline.targets].iter().for_each(|&target| self.assign(target, value.clone()));
        Ok(value)
    }

    fn assign(&mut self, target: crate::syntax::Variable, value: Value) {
        if let Ok(slot) = self.variable(target) {
            *slot = value.into();
        }
    }

    fn explore_command(&mut self, head: &Expression, span: Span, arguments: Arguments<'_>) -> Result<Value> {
        let dot = arguments.dot;
        let (callee, name) = match head.term {
            Term::Group(pipeline) if head.has_fields() => {
                let receiver = limits::with_stack(|| self.explore_pipeline(&self.tree[pipeline], dot))?;
                return or_nil(self.fields_of(receiver.into(), head, arguments).map(|found| found.value));
            }
            _ if head.has_fields() => return or_nil(self.fields(head, arguments).map(|found| found.value)),
            Term::Group(pipeline) => return limits::with_stack(|| self.explore_pipeline(&self.tree[pipeline], dot)),
            Term::Function(callee) => (callee, self.text(head.name())),
            _ => return or_nil(self.operand(head, dot).map(|found| found.value)),
        };
        let each = |argument: &Expression| self.explore_command(argument, argument.span, Arguments::none(dot));
        let mut values = arguments.written.iter().map(each).collect::<Result<Vec<_>>>()?;
        values.extend(arguments.piped);
        let Callee::Registered(index) = callee else {
            let decisive = values.iter().find(|value| value.is_true() == matches!(callee, Callee::Or));
            return Ok(decisive.or(values.last()).cloned().unwrap_or_default());
        };
        let function = self.renderer.environment.functions.get(index);
        let inert = self.renderer.exploration.as_ref().map_or(&[][..], |exploration| exploration.inert);
        if (function.access.is_some() || name == b"printf") && values.iter().any(|value| self.is_stray_dot(value)) {
            return Ok(Value::Nil);
        }
        self.reading_at(span);
        if CHOOSERS.contains(&name) {
            return self.explore_chooser(function, &values);
        }
        let is_inert = inert.iter().any(|inert| inert.as_bytes() == name);
        match fitted(function, &values) {
            Some(values) if !is_inert => or_nil(self.run_function(function, &values, 0)),
            _ if function.access.is_none() => Ok(Value::Nil),
            _ => self.renderer.read_whole(&values.into()).map(|()| Value::Nil),
        }
    }

    /// A branch that nobody takes may print all of the data by mistake, which would make every key count as read.
    fn is_stray_dot(&self, value: &Value) -> bool {
        let Some(Exploration { data: Some(data), forced: 1.., .. }) = &self.renderer.exploration else { return false };
        value.as_map().is_some_and(|map| map.is(data))
    }

    /// Only one map can go on from here, so any key of the others might have been read.
    fn explore_chooser(&mut self, function: &Function, values: &[Value]) -> Result<Value> {
        let Some(arguments) = fitted(function, values) else { return Ok(Value::Nil) };
        let chosen = or_nil(self.run_function(function, &arguments, 0))?;
        for map in arguments.iter().filter_map(Value::as_map) {
            if !chosen.as_map().is_some_and(|chosen| chosen.is(map)) {
                self.renderer.read_every_key(map);
            }
        }
        Ok(chosen)
    }
}

/// The arguments as the function takes them, if it does.
fn fitted(function: &Function, values: &[Value]) -> Option<Vec<Value>> {
    let (parameters, variadic) = (function.parameters, function.variadic);
    let fits = if variadic { values.len() + 1 >= parameters.len() } else { values.len() == parameters.len() };
    let fit = |(index, value): (usize, &Value)| match (*parameters.get(index).or(parameters.last())?, value) {
        (parameter, _) if parameter.accepts(value) => Some(value.clone()),
        (Parameter::Bool, _) => Some(value.is_true().into()),
        (parameter, Value::Nil) => parameter.nil(),
        _ => None,
    };
    fits.then(|| values.iter().enumerate().map(fit).collect())?
}

fn or_nil(outcome: Result<Value>) -> Result<Value> {
    outcome.or_else(|error| if error.kind() == ErrorKind::Limit { Err(error) } else { Ok(Value::Nil) })
}
