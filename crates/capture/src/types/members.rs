//! Finds the names of a struct's members in source text, where that takes no preprocessing.

#[derive(Debug, PartialEq)]
pub struct Member<'a> {
    pub name: &'a str,
    /// 0 unless it is an array.
    pub dimensions: usize,
}

/// The members of the type `name`, except pointers, which differ in every run. `None` unless the
/// text has exactly one definition of it, without directives or inner definitions.
pub fn members<'a>(source: &'a str, name: &str) -> Option<Vec<Member<'a>>> {
    let tokens = without_attributes(tokens(source));
    let alias = tokens.windows(5).find_map(|window| match *window {
        ["typedef", "struct", tag, alias, ";"] if alias == name => Some(tag),
        _ => None,
    });
    let tag = name.strip_prefix("struct ").or(alias);

    let mut pieces = tokens.split(|&token| token == "struct").skip(1);
    let body_of = |piece: &'_ [&'a str]| -> Option<Vec<&'a str>> {
        let (own_tag, rest) = match piece {
            ["{", rest @ ..] => (None, rest),
            [own_tag, "{", rest @ ..] => (Some(*own_tag), rest),
            _ => return None,
        };
        let (body, after) = rest.split_at(rest.iter().position(|&token| token == "}")?);
        let is_meant = match tag {
            Some(_) => own_tag == tag,
            None => after.get(1) == Some(&name),
        };
        is_meant.then(|| body.into())
    };
    let body = pieces.find_map(body_of)?;
    if pieces.find_map(body_of).is_some() || body.iter().any(|token| "#{(".contains(token)) {
        return None;
    }
    let declarators = body.split(|token| ";,".contains(token));
    let member = |declarator: &[&'a str]| {
        let mut parts = declarator.split(|&token| token == "[");
        let head = parts.next().filter(|head| !head.contains(&"*"))?;
        Some(Member {
            name: head.last()?,
            dimensions: parts.count(),
        })
    };
    Some(declarators.filter_map(member).collect())
}

/// Words and single other characters, without comments and spaces.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    std::iter::from_fn(move || {
        loop {
            text = text.trim_start();
            let end = match text.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => break,
            };
            text = text[2..].split_once(end)?.1;
        }
        let word = text
            .find(|character| !is_word(character))
            .unwrap_or(text.len());
        let token;
        (token, text) = text.split_at(word.max(text.chars().next()?.len_utf8()));
        Some(token)
    })
}

fn without_attributes<'a>(tokens: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut depth: Option<usize> = None;
    let is_outside = |&token: &&str| {
        let was_outside = depth.is_none();
        depth = match (depth, token) {
            (None, "__attribute__") => Some(0),
            (Some(..=1), ")") => None,
            (Some(depth), ")") => Some(depth - 1),
            (Some(depth), "(") => Some(depth + 1),
            _ => depth,
        };
        was_outside && depth.is_none()
    };
    tokens.filter(is_outside).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn found(source: &str, name: &str) -> Option<String> {
        let spell = |member: &Member| member.name.to_owned() + &"[]".repeat(member.dimensions);
        Some(
            members(source, name)?
                .iter()
                .map(spell)
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    #[test]
    fn members_are_found_by_tag_or_by_typedef() {
        let source = "struct a { int x, y[2 * N][3]; /* int no; */ __global int *p; };\r\n\
                      typedef struct __attribute__((packed)) { float3 v; // é }\n } b;\
                      typedef struct a c;";
        assert_eq!(found(source, "struct a").unwrap(), "x y[][]");
        assert_eq!(found(source, "b").unwrap(), "v");
        assert_eq!(found(source, "c").unwrap(), "x y[][]");
        assert_eq!(found(source, "real"), None);
    }

    #[test]
    fn a_definition_that_needs_the_preprocessor_is_not_guessed() {
        for source in [
            "typedef struct { int x;\n#if A\nint y;\n#endif\n} t;",
            "#if A\ntypedef struct { int x, y; } t;\n#else\ntypedef struct { int x; } t;\n#endif",
            "typedef struct { MORE(x) int y; } t;",
            "typedef struct { int x; struct { int y; } inner; } t;",
        ] {
            assert_eq!(found(source, "t"), None, "{source}");
        }
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn what_follows_a_definition_does_not_change_it(
            rest in "( struct |__attribute__|/\\*|\\*/|//|[{}();,*#\\[\né u]){0,40}"
        ) {
            let source = format!("typedef struct {{ int x; }} t; {rest}");
            let members = found(&source, "t");
            prop_assert_eq!(members.as_deref(), Some("x"));
        }
    }
}
