//! The words of OpenCL C that declarations are read by.

use super::types::Qualifiers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    Qualifier(Qualifiers),
    /// One of the words of a type such as `unsigned long int`.
    Sized,
    /// `struct`, `union` or `enum`.
    Tag,
    /// Takes parentheses, and annotates the declaration that it is in.
    Attribute,
    Typeof,
    Static,
    Extern,
    Inline,
    Kernel,
    Typedef,
    /// Means nothing for linking.
    Idle,
    /// Starts a statement or an expression.
    Statement,
}

pub(super) fn keyword(name: &[u8]) -> Option<Keyword> {
    let bare = name.strip_prefix(b"__").unwrap_or(name);
    Some(match (name, bare) {
        (b"const" | b"__const", _) => Keyword::Qualifier(Qualifiers::CONST),
        (b"volatile" | b"__volatile__", _) => Keyword::Qualifier(Qualifiers::VOLATILE),
        (b"pipe", _) => Keyword::Qualifier(Qualifiers::PIPE),
        (_, b"global") => Keyword::Qualifier(Qualifiers::GLOBAL),
        (_, b"local") => Keyword::Qualifier(Qualifiers::LOCAL),
        (_, b"constant") => Keyword::Qualifier(Qualifiers::CONSTANT),
        (_, b"private") => Keyword::Qualifier(Qualifiers::PRIVATE),
        (_, b"generic") => Keyword::Qualifier(Qualifiers::GENERIC),
        (_, b"write_only") => Keyword::Qualifier(Qualifiers::WRITE_ONLY),
        (_, b"read_write") => Keyword::Qualifier(Qualifiers::READ_WRITE),
        (_, b"read_only" | b"restrict") | (b"__restrict__", _) => {
            Keyword::Qualifier(Qualifiers::NONE)
        }
        (b"unsigned" | b"signed" | b"long" | b"short" | b"int" | b"char", _) => Keyword::Sized,
        (b"struct" | b"union" | b"enum", _) => Keyword::Tag,
        (b"__attribute__" | b"__attribute" | b"__asm__" | b"_Alignas", _)
        | (_, b"asm" | b"kernel_exec") => Keyword::Attribute,
        (b"__typeof__", _) | (_, b"typeof") => Keyword::Typeof,
        (b"static", _) => Keyword::Static,
        (b"extern", _) => Keyword::Extern,
        (b"__inline__", _) | (_, b"inline") => Keyword::Inline,
        (_, b"kernel") => Keyword::Kernel,
        (b"typedef", _) => Keyword::Typedef,
        (b"register" | b"__extension__" | b"_Noreturn", _) => Keyword::Idle,
        (b"return" | b"else" | b"do" | b"case" | b"goto" | b"sizeof" | b"_Static_assert", _) => {
            Keyword::Statement
        }
        _ => return None,
    })
}
