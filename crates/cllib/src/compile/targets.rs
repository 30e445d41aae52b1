//! The kinds of device in a context, and what their preprocessors say.

use clstub_link::oracle::{self, Answers, Oracle, PROBE_KERNEL};
use clstub_link::{DriverOptions, Translation};
use clstub_opencl::{Context, Device};
use clstub_store::Digest;

use crate::driver::{DeviceFacts, RawProgram};
use crate::error::Result;
use crate::limits;

pub(super) struct Targets<'a> {
    context: &'a Context,
    all: Vec<(&'a Device, Oracle)>,
    rounds: usize,
}

impl<'a> Targets<'a> {
    pub fn new(context: &'a Context) -> Self {
        let all = Device::distinct(context.devices())
            .map(|device| (device, Oracle::new(device.traits())))
            .collect();
        Self {
            context,
            all,
            rounds: 0,
        }
    }

    /// The oracle, if the context has one kind of device.
    pub fn only(&mut self) -> Option<&mut Oracle> {
        match &mut self.all[..] {
            [(_, oracle)] => Some(oracle),
            _ => None,
        }
    }

    pub fn learn(&mut self, device: Digest, options: &DriverOptions, facts: &Answers) {
        for (_, oracle) in self
            .all
            .iter_mut()
            .filter(|(own, _)| own.identity() == device)
        {
            oracle.learn(options, facts.clone());
        }
    }

    /// Runs `work` for each kind of device, until the driver has confirmed all that it guessed.
    /// Results that are all `usable_unconfirmed` are given at once, with their guesses.
    pub fn settle<T>(
        &mut self,
        work: impl Fn(&mut Oracle) -> T,
        usable_unconfirmed: impl Fn(&T) -> bool,
    ) -> Result<(Vec<T>, Answers)> {
        loop {
            self.rounds += 1;
            limits::CONDITION_ROUNDS.check(self.rounds)?;
            let results: Vec<T> = self
                .all
                .iter_mut()
                .map(|(_, oracle)| work(oracle))
                .collect();
            if results.iter().all(&usable_unconfirmed) {
                let guesses = self
                    .all
                    .iter_mut()
                    .flat_map(|(_, oracle)| oracle.take_guesses().into_values());
                return Ok((results, guesses.flatten().collect()));
            }
            let mut right = true;
            for (device, oracle) in &mut self.all {
                for (options, guesses) in oracle.take_guesses() {
                    let probe = Translation::new(oracle::probe(&guesses), options.clone());
                    let probe = RawProgram::build_source(
                        self.context,
                        std::slice::from_ref(device),
                        probe,
                    )?;
                    right &= read_answers(oracle, &options, guesses, &probe);
                }
            }
            if right {
                return Ok((results, Answers::new()));
            }
        }
    }

    /// One source for the whole context, from one for each kind of device, with a branch for each if they differ.
    pub fn merge(&self, mut each: Vec<Translation>) -> Translation {
        if each.iter().any(|other| other.source != each[0].source) {
            let oracles: Vec<&Oracle> = self.all.iter().map(|(_, oracle)| oracle).collect();
            let mut text = b"#if 0\n".to_vec();
            for (oracle, own) in oracles.iter().zip(&each) {
                text.extend(
                    format!("#elif {}\n", oracle.distinguishing_condition(&oracles)).bytes(),
                );
                text.extend(&own.source);
            }
            text.extend(b"#else\n#error cllib cannot tell this context's devices apart\n#endif\n");
            each[0].source = text;
        }
        each.swap_remove(0)
    }
}

/// Reads the facts from a program that tested `guesses`, and says whether all were right.
pub(super) fn read_answers(
    oracle: &mut Oracle,
    options: &DriverOptions,
    mut guesses: Answers,
    program: &RawProgram,
) -> bool {
    let right = guesses.is_empty() || !program.has_kernel(PROBE_KERNEL);
    for (index, answer) in guesses.values_mut().enumerate().filter(|_| !right) {
        *answer ^= program.has_kernel(&oracle::probe_kernel(index));
    }
    oracle.learn(options, guesses);
    right
}
