//! The directives that make a file start in the state that it has alone, and leave none of its own behind.

use std::fmt::Write;

use super::program::Program;
use crate::error::Result;
use crate::options::{DriverOptions, MacroOption};
use crate::translation::own_macros;

pub(super) struct Frame<'a> {
    pub program: &'a Program<'a>,
    pub unit: usize,
    /// Those that the source is built with.
    pub options: &'a DriverOptions,
    /// The `-D` options that the driver is given.
    pub shared_macros: &'a [MacroOption],
    pub repeats_typedef: bool,
}

impl Frame<'_> {
    /// The directives before and after the file. The `last` file has nothing to undo.
    pub fn directives(&self, last: bool) -> Result<[String; 2]> {
        let (program, unit) = (self.program, self.unit);
        let (text, sources) = (&program.texts[unit], program.sources(unit));
        if let Some(pragma) = text.aftermath.permanent.filter(|_| !last) {
            return Err(program.unsure(unit, &pragma, "this pragma cannot be undone at the end of its file, and another file has such a pragma too"));
        }
        let own = own_macros(sources, self.shared_macros);
        if let Some((option, doubt)) = program.contested[program.library(unit)]
            .iter()
            .find(|option| own.contains(option))
            .zip(program.blind_spot(unit))
        {
            return Err(program.unsure(unit, &doubt.place, format_args!("the option {option} names a macro of the driver's, and cannot go to the driver as an option")));
        }
        let redefined = if sources.options.significant() == self.options.significant() {
            &[][..]
        } else {
            &text.transcript.option_macros
        };
        let (mut opening, mut closing) = (String::new(), String::new());
        if !last {
            closing += &text.aftermath.undo;
            for &name in text
                .transcript
                .macros
                .iter()
                .chain(redefined.iter().map(|(name, _)| name))
            {
                let name = program.spellings.text(name);
                let _ = writeln!(opening, "#pragma push_macro(\"{name}\")");
                // Where a compiler ignores the pragmas, the macro still does not reach the next file.
                let _ = writeln!(closing, "#undef {name}\n#pragma pop_macro(\"{name}\")");
            }
        }
        let muted = self.options.has("-Werror")
            && (sources.options.has("-w") || !sources.options.has("-Werror"));
        let ignored = [
            (muted, "-Weverything"),
            (self.repeats_typedef, "-Wtypedef-redefinition"),
        ];
        if muted || self.repeats_typedef || text.aftermath.diagnostics {
            opening += "#pragma clang diagnostic push\n";
            for (_, warning) in ignored.iter().filter(|(applies, _)| *applies) {
                let _ = writeln!(opening, "#pragma clang diagnostic ignored \"{warning}\"");
            }
            closing.extend((!last).then_some("#pragma clang diagnostic pop\n"));
        }
        for &(name, value) in redefined {
            let name = program.spellings.text(name);
            let _ = writeln!(opening, "#undef {name}");
            opening.extend(value.map(|value| format!("#define {name} {value}\n")));
        }
        // The blank line ends a definition whose value ends with a backslash.
        opening.extend(own.iter().map(|option| option.directive() + "\n\n"));
        Ok([opening, closing])
    }
}
