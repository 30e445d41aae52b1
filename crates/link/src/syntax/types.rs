//! The types of a program's declarations, with typedefs resolved.

use std::ops::{BitAnd, BitOr, Index, IndexMut, Range};
use std::rc::Rc;

use crate::preprocess::{Spellings, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(usize);

/// A struct, union or enum of one source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TagId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Qualifiers(u16);

impl Qualifiers {
    pub const NONE: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const LOCAL: Self = Self(1 << 1);
    pub const CONSTANT: Self = Self(1 << 2);
    pub const PRIVATE: Self = Self(1 << 3);
    pub const GENERIC: Self = Self(1 << 4);
    pub const WRITE_ONLY: Self = Self(1 << 5);
    pub const READ_WRITE: Self = Self(1 << 6);
    pub const PIPE: Self = Self(1 << 7);
    pub const CONST: Self = Self(1 << 8);
    pub const VOLATILE: Self = Self(1 << 9);
    const NAMES: [&str; 10] = [
        "global",
        "local",
        "constant",
        "private",
        "generic",
        "write_only",
        "read_write",
        "pipe",
        "const",
        "volatile",
    ];

    /// The address spaces that a pointer never has unless it says so.
    pub const NAMED_SPACES: Self = Self(0b111);
    pub const SPACES: Self = Self(0b1_1111);
    /// Those that are part of a parameter's type.
    pub const ACCESS: Self = Self(0b1110_0000);
}

impl BitOr for Qualifiers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Qualifiers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Part of an array size or an attribute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Piece {
    Word(Word),
    Value(i64),
    Type(TypeId),
    /// A name of the file's own whose value is not known.
    Unknown,
}

#[derive(Clone)]
pub(crate) enum Form {
    /// A type of the language or the driver.
    Named(Word),
    Tagged(TagId),
    Pointer(TypeId),
    /// An array has the qualifiers of its elements, which have none.
    Array(TypeId, Rc<[Piece]>),
    Function {
        result: TypeId,
        parameters: Rc<[TypeId]>,
        /// The size of each parameter that is written as an array.
        bounds: Rc<[Option<i64>]>,
        variadic: bool,
    },
    /// A typedef or member with attributes.
    Attributed(TypeId, Rc<[Piece]>),
}

#[derive(Clone)]
pub(crate) struct Type {
    pub form: Form,
    pub qualifiers: Qualifiers,
}

pub(crate) struct Tag {
    pub ty: TypeId,
    pub keyword: Word,
    pub name: Option<Word>,
    /// The first typedef of it.
    pub alias: Option<Word>,
    pub definition: Option<Definition>,
}

pub(crate) struct Definition {
    /// From the keyword to the last attribute after the body.
    pub tokens: Range<usize>,
    /// The token that opens the body.
    pub open: usize,
    pub members: Vec<(Option<Word>, TypeId)>,
    /// What else decides the layout: attributes and packing, or the range of an enum's values.
    pub layout: Vec<Piece>,
    pub is_enum: bool,
    /// It is a member without a name, which a tag would turn into no member at all.
    pub anonymous_member: bool,
}

#[derive(Default)]
pub(crate) struct Types {
    types: Vec<Type>,
    tags: Vec<Tag>,
}

impl Types {
    pub fn add(&mut self, form: Form, qualifiers: Qualifiers) -> TypeId {
        self.types.push(Type { form, qualifiers });
        TypeId(self.types.len() - 1)
    }

    pub fn add_tag(&mut self, keyword: Word, name: Option<Word>) -> TagId {
        let tag = TagId(self.tags.len());
        let ty = self.add(Form::Tagged(tag), Qualifiers::NONE);
        self.tags.push(Tag {
            ty,
            keyword,
            name,
            alias: None,
            definition: None,
        });
        tag
    }

    /// `ty` with exactly these qualifiers.
    pub fn with(&mut self, ty: TypeId, qualifiers: Qualifiers) -> TypeId {
        if self[ty].qualifiers == qualifiers {
            ty
        } else {
            self.add(self[ty].form.clone(), qualifiers)
        }
    }

    /// The type as a message shows it, such as `float(global const int *, uint)`.
    pub fn describe(&self, ty: TypeId, spellings: &Spellings) -> String {
        self.describe_within(ty, spellings, &mut 1000)
    }

    /// Typedefs can nest without end, so only `parts` of the type are shown.
    fn describe_within(&self, ty: TypeId, spellings: &Spellings, parts: &mut usize) -> String {
        let Some(left) = parts.checked_sub(4) else {
            return "...".into();
        };
        *parts = left;
        let Type { form, qualifiers } = &self[ty];
        let named = Qualifiers::NAMES
            .iter()
            .enumerate()
            .filter(|(bit, _)| qualifiers.0 & (1 << bit) != 0);
        let qualifiers: String = named.map(|(_, name)| format!("{name} ")).collect();
        let mut inner = |ty: &TypeId| self.describe_within(*ty, spellings, parts);
        match form {
            Form::Named(word) => qualifiers + &spellings.text(*word),
            Form::Tagged(tag) => qualifiers + &self.describe_tag(*tag, spellings),
            Form::Pointer(target) => format!("{} *{}", inner(target), qualifiers.trim_end()),
            Form::Array(element, size) => match size[..] {
                [Piece::Value(size)] => format!("{qualifiers}{}[{size}]", inner(element)),
                _ => format!("{qualifiers}{}[]", inner(element)),
            },
            Form::Function {
                result,
                parameters,
                variadic,
                ..
            } => {
                let result = inner(result);
                let parameters: Vec<_> = parameters
                    .iter()
                    .map(inner)
                    .chain(variadic.then(|| "...".into()))
                    .collect();
                format!("{result}({})", parameters.join(", "))
            }
            Form::Attributed(plain, attributes) => {
                let values = attributes.iter().filter_map(|piece| {
                    if let Piece::Value(value) = piece {
                        Some(format!("({value})"))
                    } else {
                        None
                    }
                });
                format!(
                    "{qualifiers}{} with attributes{}",
                    inner(plain),
                    values.collect::<String>()
                )
            }
        }
    }

    pub fn describe_tag(&self, tag: TagId, spellings: &Spellings) -> String {
        match self[tag] {
            Tag {
                name: Some(name),
                keyword,
                ..
            } => format!("{} {}", spellings.text(keyword), spellings.text(name)),
            Tag { alias, keyword, .. } => spellings.text(alias.unwrap_or(keyword)).into_owned(),
        }
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0]
    }
}

impl Index<TagId> for Types {
    type Output = Tag;

    fn index(&self, id: TagId) -> &Tag {
        &self.tags[id.0]
    }
}

impl IndexMut<TagId> for Types {
    fn index_mut(&mut self, id: TagId) -> &mut Tag {
        &mut self.tags[id.0]
    }
}
