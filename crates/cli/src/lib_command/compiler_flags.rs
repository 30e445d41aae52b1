//! The flags that `build` takes as a C compiler does. Their order counts, as in `-DA -UA`, and a
//! derived parser would lose it.

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use cllib::Options;

/// Each flag, what its value is called, and its help. Flags with `attached` values, such as
/// `-cl-std=CL2.0`, are a letter whose value is the rest of the word.
#[rustfmt::skip]
const FLAGS: [(&str, Value, &str); 7] = [
    ("-I", Value::Separate("DIR"), "Look here for headers"),
    ("-D", Value::Separate("NAME[=VALUE]"), "Define a macro"),
    ("-U", Value::Separate("NAME"), "Undefine a macro"),
    ("-w", Value::None, "Give no warnings"),
    ("-g", Value::None, "Generate debugging information"),
    ("-W", Value::Attached, ""),
    ("-c", Value::Attached, ""),
];
const OPTIONS: &str = "options";

#[derive(Clone, Copy)]
enum Value {
    None,
    Separate(&'static str),
    Attached,
}

/// Each flag with its value, in the order of the command line.
pub struct CompilerFlags(Vec<(&'static str, String)>);

impl CompilerFlags {
    pub fn options(&self) -> Result<Options> {
        let mut words = Vec::new();
        for (flag, value) in &self.0 {
            match *flag {
                OPTIONS => words.extend(Options::split(value)?),
                "-I" | "-D" | "-U" => words.extend([flag.to_string(), value.clone()]),
                _ => words.push(format!("{flag}{value}")),
            }
        }
        Ok(Options::from_words(words)?)
    }
}

impl Args for CompilerFlags {
    fn augment_args(command: Command) -> Command {
        let flags = FLAGS.map(|(flag, value, help)| {
            let argument = Arg::new(flag).short(flag.chars().last()).help(help);
            match value {
                Value::None => argument.num_args(0).default_missing_value(""),
                Value::Separate(name) => argument.value_name(name),
                Value::Attached => argument.hide(true),
            }
            .action(ArgAction::Append)
        });
        let options = Arg::new(OPTIONS)
            .long(OPTIONS)
            .value_name("OPTIONS")
            .allow_hyphen_values(true)
            .action(ArgAction::Append)
            .help("Options as clBuildProgram takes them. -Werror and -cl-… can be given directly");
        command.args(flags).arg(options)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for CompilerFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for flag in FLAGS.iter().map(|(flag, ..)| *flag).chain([OPTIONS]) {
            let places = matches.indices_of(flag).into_iter().flatten();
            let values = matches.get_many::<String>(flag).into_iter().flatten();
            given.extend(places.zip(values.map(|value| (flag, value.clone()))));
        }
        given.sort();
        Ok(Self(given.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
