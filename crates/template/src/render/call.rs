//! Calls of functions and methods, with Go's checks on their arguments.

use smallvec::SmallVec;

use super::function::Parameter;
use super::{Call, Operand};
use crate::syntax::{Callee, Expression, Span, Term};
use crate::text::lossy;
use crate::{Error, Function, Result, Value};

pub(super) struct Arguments<'a> {
    pub(super) written: &'a [Expression],
    /// The result of the command before, which becomes the last argument.
    pub(super) piped: Option<Value>,
    pub(super) dot: &'a Operand,
}

impl<'a> Arguments<'a> {
    pub(super) fn none(dot: &'a Operand) -> Self {
        Self { written: &[], piped: None, dot }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn len(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }
}

impl Call<'_, '_> {
    pub(super) fn call(&mut self, callee: Callee, name: Span, span: Span, arguments: Arguments<'_>) -> Result<Value> {
        self.at = name;
        let (environment, name) = (self.renderer.environment, self.text(name));
        match callee {
            Callee::And => self.first_that_is(false, name, arguments),
            Callee::Or => self.first_that_is(true, name, arguments),
            Callee::Len => self.length(span, arguments),
            Callee::Registered(index) => self.apply(environment.functions.get(index), name, span, None, arguments),
        }
    }

    /// `and` and `or`, which evaluate no further than they must.
    fn first_that_is(&mut self, truth: bool, name: &[u8], arguments: Arguments<'_>) -> Result<Value> {
        self.check_count(name, 1, true, &arguments)?;
        let mut last = Value::Nil;
        for expression in arguments.written {
            last = self.operand(expression, arguments.dot)?.value;
            if last.is_true() == truth {
                return Ok(last);
            }
        }
        Ok(arguments.piped.unwrap_or(last))
    }

    /// `len`, the one function that tells a boxed nil from a bare one.
    fn length(&mut self, span: Span, arguments: Arguments<'_>) -> Result<Value> {
        self.check_count(b"len", 1, false, &arguments)?;
        let operand = match arguments.written.first() {
            Some(expression) => self.operand(expression, arguments.dot)?,
            None => arguments.piped.unwrap_or_default().into(),
        };
        let problem = match &operand.value {
            Value::String(text) | Value::Bytes(text) => return Ok(Value::Int(text.len() as i64)),
            Value::List(list) => return Ok(Value::Int(list.len() as i64)),
            Value::Map(map) => return Ok(Value::Int(map.len() as i64)),
            Value::Nil if operand.boxed => "len of nil pointer".to_owned(),
            Value::Nil => "reflect: call of reflect.Value.Type on zero Value".to_owned(),
            other => format!("len of type {}", other.type_name().trim_start_matches('*')),
        };
        Err(self.failed_call(Error::new(problem), b"len", span))
    }

    #[cold]
    fn failed_call(&mut self, error: Error, name: &[u8], span: Span) -> Error {
        self.at = span;
        self.locate(error.context(format!("error calling {}", lossy(name))))
    }

    fn check_count(&self, name: &[u8], wanted: usize, or_more: bool, arguments: &Arguments<'_>) -> Result<()> {
        let problem = match arguments.len() {
            given if or_more && given < wanted => format!("want at least {wanted} got {}", arguments.written.len()),
            given if !or_more && given != wanted => format!("want {wanted} got {given}"),
            _ => return Ok(()),
        };
        Err(self.error(format!("wrong number of args for {}: {problem}", lossy(name))))
    }

    pub(super) fn apply(
        &mut self,
        function: &Function,
        name: &[u8],
        span: Span,
        receiver: Option<&Value>,
        arguments: Arguments<'_>,
    ) -> Result<Value> {
        let mut values = SmallVec::<[Value; 4]>::new();
        values.extend(receiver.cloned());
        let first_argument = values.len();
        let parameters = function.parameters.get(first_argument..).unwrap_or_default();
        let required = parameters.len().saturating_sub(usize::from(function.variadic));
        self.check_count(name, required, function.variadic, &arguments)?;

        let parameter = |index: usize| parameters.get(index).or(parameters.last()).copied().unwrap_or(Parameter::Any);
        for (index, expression) in arguments.written.iter().enumerate() {
            values.push(self.argument(expression, parameter(index), arguments.dot)?);
        }
        if let Some(piped) = arguments.piped {
            values.push(self.check_type(piped.into(), parameter(arguments.written.len()))?);
        }

        self.reading_at(span);
        self.run_function(function, &values, first_argument).map_err(|error| self.failed_call(error, name, span))
    }

    pub(super) fn run_function(
        &mut self,
        function: &Function,
        values: &[Value],
        first_argument: usize,
    ) -> Result<Value> {
        if let Some(access) = function.access {
            for value in values.iter().skip(first_argument).filter(|value| !matches!(value, Value::String(_))) {
                self.renderer.tracker.read_all(value, access)?;
            }
        }
        let result = (function.body)(self.renderer, values)?;
        self.renderer.count_result(&result)?;
        Ok(result)
    }

    fn argument(&mut self, expression: &Expression, parameter: Parameter, dot: &Operand) -> Result<Value> {
        match expression.term {
            Term::Nil => {
                self.at = expression.span;
                parameter.nil().ok_or_else(|| self.error(format!("cannot assign nil to {}", parameter.name())))
            }
            Term::Constant(constant) if parameter != Parameter::Any => {
                self.at = expression.span;
                self.convert_constant(self.tree[constant].value(self.text(expression.span)), parameter)
            }
            _ => {
                let operand = self.operand(expression, dot)?;
                self.check_type(operand, parameter)
            }
        }
    }

    /// A number that is written out takes the type of the parameter, if it loses nothing by that.
    fn convert_constant(&self, constant: &Value, parameter: Parameter) -> Result<Value> {
        let expected = match (parameter, constant) {
            _ if parameter.accepts(constant) => return Ok(constant.clone()),
            (Parameter::Float, Value::Int(number)) => return Ok((*number as f64).into()),
            (Parameter::Integer(_), Value::Int(_)) => return Ok(constant.clone()),
            (Parameter::Int | Parameter::Integer(_), Value::Float(float))
                if float.get() as i64 as f64 == float.get() =>
            {
                return Ok(Value::Int(float.get() as i64));
            }
            (Parameter::Int | Parameter::Integer(_), _) => "integer",
            (Parameter::Float, _) => "float",
            (Parameter::String | Parameter::Bool, _) => parameter.name(),
            _ => {
                return Err(self.error(format!(
                    "can't handle {} for arg of type {}",
                    self.shown(self.at),
                    parameter.name()
                )));
            }
        };
        Err(self.error(format!("expected {expected}; found {}", self.shown(self.at))))
    }

    fn check_type(&self, operand: Operand, parameter: Parameter) -> Result<Value> {
        let given = match &operand.value {
            value if parameter.accepts(value) => return Ok(operand.value),
            Value::Nil if operand.boxed => "interface {}".into(),
            Value::Nil => {
                return parameter
                    .nil()
                    .ok_or_else(|| self.error(format!("invalid value; expected {}", parameter.name())));
            }
            value => value.type_name(),
        };
        Err(self.error(format!("wrong type for value; expected {}; got {given}", parameter.name())))
    }
}
