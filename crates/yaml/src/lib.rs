//! YAML and JSON as kubectl reads and writes them, with the position of every field.
//!
//! [`read`] turns a file into JSON values. It resolves scalars, keys, aliases and merge keys as kubectl does, but
//! where kubectl drops part of a file without a word, it reads that part or returns an error.
//! [`to_yaml`], [`to_kyaml`], [`to_json`] and [`to_json_indented`] print a value in kubectl's layouts.
//! Helm shares all that, and adds [`read_values_file`], [`read_first`] and [`to_yaml_pretty`].
//! [`skim`] takes a part of a large document. For files of any format, [`Bound`] limits a read, and [`decode_text`]
//! turns the bytes into text. [`read_events`] and [`Plain`] are for a reader that builds a tree of its own.
//!
//! ```
//! use rk_yaml::Segment;
//!
//! let stream = rk_yaml::read(b"ports:\n- port: 0x50\n  open: yes\n")?;
//! let document = &stream.into_documents()[0];
//! assert_eq!(rk_yaml::to_json(document.value()), r#"{"ports":[{"open":true,"port":80}]}"#);
//!
//! let open = document.origins().locate(&["ports".into(), Segment::Index(0), "open".into()]);
//! assert_eq!((open.value().line(), open.value().column()), (3, 9));
//! # Ok::<(), rk_yaml::Error>(())
//! ```
//!
//! # Limits
//!
//! | What | Limit |
//! |---|---|
//! | One input | 128 MiB ([`MAX_INPUT_BYTES`]) |
//! | Memory for the values that are held at one time | 384 MiB ([`MAX_MEMORY_BYTES`]); in Helm's ways of reading 128 MiB |
//! | Nested maps and lists | 100 levels ([`MAX_DEPTH`]) |
//! | Values copied by anchors and aliases, a map counting as ten | 400,000, or one for each byte of a larger input |
//! | Text copied by anchors and aliases | 16 MiB, or eight times the size of a larger input |

mod bounded;
mod document;
mod error;
mod limits;
mod number;
mod origins;
mod read;
mod scalar;
mod source;
mod write;

pub use bounded::Bound;
pub use document::{Document, RepeatedKey, Stream};
pub use error::Error;
pub use limits::estimated_memory;
pub use limits::{MAX_DEPTH, MAX_DOCUMENT_BYTES, MAX_INPUT_BYTES, MAX_MEMORY_BYTES};
pub use origins::{Location, Origins};
pub use read::{Event, normalize, read_events};
pub use read::{decode_text, read, read_each, read_first, read_first_of_file, read_value, read_values_file, skim};
pub use rk_core::Segment;
pub use scalar::{Plain, is_float};
pub use source::Span;
pub use write::{to_json, to_json_indented, to_kyaml, to_yaml, to_yaml_pretty};
