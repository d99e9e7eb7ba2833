//! Semantic versions, and their methods.

use crate::render::Functions;
use crate::render::function::{Argument, Parameter};
use crate::text::lossy;
use crate::value::Native;
use crate::{Constraint, Error, Object, Result, Type, Value, Version};

pub(super) fn register(functions: &mut Functions) {
    functions.add("semver", |text: &[u8]| Ok(wrap(&POINTER, lossy(text).parse()?)));
    functions.add("semverCompare", |constraint: &[u8], version: &[u8]| {
        Ok(lossy(constraint).parse::<Constraint>()?.matches(&lossy(version).parse()?))
    });
}

thread_local! {
    static POINTER: Type = with_methods(Type::new("*semver.Version"))
        .method("Original", |version: &Version| version.original().to_owned())
        .method("Compare", |a: &Version, b: &Version| a.cmp(b) as i64)
        .method("Equal", |a: &Version, b: &Version| a == b)
        .method("LessThan", |a: &Version, b: &Version| a < b)
        .method("LessThanEqual", |a: &Version, b: &Version| a <= b)
        .method("GreaterThan", |a: &Version, b: &Version| a > b)
        .method("GreaterThanEqual", |a: &Version, b: &Version| a >= b);
    static STRUCT: Type = with_methods(Type::new("semver.Version"));
}

/// The methods that Go declares on the struct, and so on the pointer too.
fn with_methods(named: Type) -> Type {
    named
        .method("String", |version: &Version| version.to_string())
        .method("Major", |version: &Version| Value::Uint64(version.major()))
        .method("Minor", |version: &Version| Value::Uint64(version.minor()))
        .method("Patch", |version: &Version| Value::Uint64(version.patch()))
        .method("Prerelease", |version: &Version| version.prerelease().to_owned())
        .method("Metadata", |version: &Version| version.metadata().to_owned())
        .method("IncMajor", |version: &Version| release(version, [next(version.major(), "major")?, 0, 0]))
        .method("IncMinor", |version: &Version| release(version, [version.major(), next(version.minor(), "minor")?, 0]))
        .method("IncPatch", |version: &Version| match version.prerelease() {
            "" => release(version, [version.major(), version.minor(), next(version.patch(), "patch")?]),
            _ => release(version, version.numbers),
        })
        .method("SetPrerelease", |version: &Version, text: &[u8]| {
            Ok(wrap(&STRUCT, version.derive(version.numbers, &lossy(text), version.metadata())?))
        })
        .method("SetMetadata", |version: &Version, text: &[u8]| {
            Ok(wrap(&STRUCT, version.derive(version.numbers, version.prerelease(), &lossy(text))?))
        })
}

fn wrap(named: &'static std::thread::LocalKey<Type>, version: Version) -> Object {
    named.with(|named| Object::wrapping(named, version))
}

fn next(number: u64, name: &str) -> Result<u64> {
    number.checked_add(1).ok_or_else(|| Error::new(format!("{name} version increment would overflow uint64")))
}

fn release(version: &Version, numbers: [u64; 3]) -> Result<Object> {
    Ok(wrap(&STRUCT, version.derive(numbers, "", "")?))
}

impl Native for Version {
    fn text(&self) -> String {
        self.to_string()
    }

    fn json(&self) -> Result<Value> {
        Ok(self.text().into())
    }
}

impl Argument for &Version {
    const PARAMETER: Parameter = Parameter::Named("*semver.Version");
    type Borrowed<'a> = &'a Version;

    fn take(arguments: &[Value]) -> Option<&Version> {
        arguments.first()?.downcast()
    }
}
