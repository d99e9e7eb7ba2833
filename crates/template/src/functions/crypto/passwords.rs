//! bcrypt, and the Master Password algorithm. Sprig returns their failures as text.

use aws_lc_rs::hmac;

use crate::functions::random;
use crate::render::Functions;
use crate::render::function::{Argument, Parameter};
use crate::{Error, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("bcrypt", hash);
    functions.add("htpasswd", htpasswd);
    functions.add("derivePassword", derive);
}

const BCRYPT_COST: u32 = 10;

fn hash(password: &[u8]) -> Result<String> {
    if password.len() > 72 {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".to_owned());
    }
    let parts =
        bcrypt::hash_with_salt(password, BCRYPT_COST, random::bytes()?).map_err(|_| Error::new("bcrypt failed"))?;
    Ok(parts.format_for_version(bcrypt::Version::TwoA))
}

fn htpasswd(user: &[u8], password: &[u8]) -> Result<Vec<u8>> {
    Ok(if user.contains(&b':') {
        [b"invalid username: ", user].concat()
    } else {
        [user, b":", hash(password)?.as_bytes()].concat()
    })
}

struct Counter(u32);

impl Argument for Counter {
    const PARAMETER: Parameter = Parameter::Integer("uint32");
    type Borrowed<'a> = Self;

    fn take(arguments: &[Value]) -> Option<Self> {
        u64::try_from(arguments.first()?.integer()?).ok().map(|number| Self(number as u32))
    }
}

/// The algorithm's shapes of password: each letter names an [`alphabet`].
fn shapes(kind: &[u8]) -> Option<&'static str> {
    Some(match kind {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv \
             CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv \
             CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return None,
    })
}

fn alphabet(letter: u8) -> &'static [u8] {
    match letter {
        b'C' => b"BCDFGHJKLMNPQRSTVWXYZ",
        b'c' => b"bcdfghjklmnpqrstvwxyz",
        b'v' => b"aeiou",
        b'n' => b"0123456789",
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        b'a' => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        _ => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    }
}

fn derive(Counter(counter): Counter, kind: &[u8], password: &[u8], user: &[u8], site: &[u8]) -> Result<Vec<u8>> {
    fn choose<T: Copy>(choices: &[T], byte: u8) -> T {
        choices[usize::from(byte) % choices.len()]
    }
    let Some(shapes) = shapes(kind) else { return Ok([b"cannot find password template ", kind].concat()) };
    let scoped = |name: &[u8]| [b"com.lyndir.masterpassword", &(name.len() as u32).to_be_bytes()[..], name].concat();

    let mut key = [0; 64];
    let derived = scrypt::Params::new(15, 8, 2)
        .ok()
        .and_then(|cost| scrypt::scrypt(password, &scoped(user), &cost, &mut key).ok());
    derived.ok_or_else(|| Error::new("scrypt failed"))?;
    let seed =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &[&scoped(site)[..], &counter.to_be_bytes()].concat());

    let shape = choose(&shapes.split(' ').collect::<Vec<_>>(), seed.as_ref()[0]);
    Ok(shape.bytes().zip(&seed.as_ref()[1..]).map(|(letter, &byte)| choose(alphabet(letter), byte)).collect())
}
