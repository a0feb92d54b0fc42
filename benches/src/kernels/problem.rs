//! A launch of any size with its expected result, on the host and on the device.

use harness::Outcome;
use harness::corpus::{Case, Hex};
use harness::device::{Device, Memory};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};

use super::GROUP;
use crate::Result;

/// The by-value arguments, after GPUCompiler's kernel state.
pub enum Argument {
    /// The module's own value at this place: the neutral element.
    Same,
    Words(Vec<u64>),
    /// An address and these dimensions.
    Input(Vec<u64>),
    /// An address and the number of groups.
    Output,
}

pub struct Problem {
    pub groups: usize,
    pub input: Vec<u8>,
    pub expected: Vec<u8>,
    pub arguments: Vec<Argument>,
}

/// All contenders read the one copy of the input, so none has luckier pages.
pub struct Uploaded<'a> {
    pub device: &'a Device,
    pub problem: Problem,
    pub input: Memory<'a>,
}

pub fn set_arguments(kernel: &Kernel, values: &[Vec<u8>]) -> Result<()> {
    for (index, value) in (0..).zip(values) {
        // SAFETY: the size is that of the value.
        unsafe { set_kernel_arg(kernel.get(), index, value.len(), value.as_ptr().cast()) }.map_err(ClError)?;
    }
    Ok(())
}

pub fn words(words: &[u64]) -> Vec<u8> {
    bytemuck::cast_slice(words).to_vec()
}

impl<'a> Uploaded<'a> {
    pub fn new(device: &'a Device, problem: Problem) -> Result<Self> {
        Ok(Self { device, input: device.allocate(&problem.input, true)?, problem })
    }

    /// Sets the arguments of `kernel`, and gives the new buffer that it will write.
    pub fn bind(&self, kernel: &Kernel, case: &Case) -> Result<Memory<'a>> {
        let output = self.device.allocate(&vec![0xA5; self.problem.expected.len()], true)?;
        let (from, to) = (self.input.address()?, output.address()?);
        let arguments = [&Argument::Same].into_iter().chain(&self.problem.arguments);
        let values = arguments.zip(&case.args).map(|(argument, own)| match argument {
            Argument::Same => own.value.0.clone(),
            Argument::Words(values) => words(values),
            Argument::Input(dimensions) => words(&[&[from], &dimensions[..]].concat()),
            Argument::Output => words(&[to, self.problem.groups as u64]),
        });
        set_arguments(kernel, &values.collect::<Vec<_>>())?;
        self.device.expose(kernel, &[from, to])?;
        Ok(output)
    }

    pub fn launch(&self, kernel: &Kernel) -> Result<f64> {
        Ok(self.device.time(kernel, &[self.problem.groups * GROUP], &[GROUP])?.as_secs_f64())
    }

    /// Compares the fields that `case` compares, with its tolerance.
    pub fn check(&self, output: &Memory, case: &Case) -> Result<()> {
        let result = case.args.iter().find(|argument| argument.expect.is_some()).ok_or("a case with no result")?;
        let args = vec![harness::corpus::Argument {
            value: Hex(Vec::new()),
            buffer: Some(Hex(Vec::new())),
            expect: Some(Hex(self.problem.expected.clone())),
            stride: result.stride,
            fields: result.fields.clone(),
        }];
        let mut outcome = Outcome::default();
        outcome.buffers.push(self.device.read(output)?);
        Ok(Case { entry: String::new(), stdout: String::new(), args, ..*case }.check(&outcome)?)
    }
}
