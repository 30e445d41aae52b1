//! What a driver answered to queries. This is all that an entry holds: a binary is an answer too.

use clstub_api::types::*;
use clstub_cache_folder::Folder;
use clstub_store::Digest;
use std::collections::BTreeMap;
use std::io;

/// The name of a property, and the index of the device or the kernel argument that has it.
pub type Question = (cl_uint, cl_uint);

/// Not a query: it is present if the driver called the build's callback on a thread of its own.
pub const CALLED_BACK_ELSEWHERE: Question = (0, 0);

#[derive(Clone, PartialEq)]
pub struct Answer {
    code: cl_int,
    pub bytes: Vec<u8>,
}

impl Answer {
    pub fn new(bytes: Vec<u8>) -> Self {
        let code = CL_SUCCESS;
        Self { code, bytes }
    }

    /// Keeps a refusal too, unless the driver might answer the next time.
    pub fn of(result: clstub_opencl::Result<Vec<u8>>) -> Result<Self, String> {
        result.map(Self::new).or_else(|error| match error.code {
            None | Some(CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY) => Err(error.message),
            Some(code) => Ok(Self {
                code,
                bytes: Vec::new(),
            }),
        })
    }

    /// # Safety
    /// The arguments are the last three of a `clGet…Info` call.
    pub unsafe fn give(&self, room: usize, value: *mut c_void, size: *mut usize) -> cl_int {
        match self.code {
            // SAFETY: the caller's promise.
            CL_SUCCESS => unsafe { clstub_api::answer(&self.bytes, room, value, size) },
            code => code,
        }
    }
}

/// Each answer is stored as two fields: its question and its code, and then its bytes.
#[derive(Clone, Default)]
pub struct Answers(pub BTreeMap<Question, Answer>);

impl Answers {
    pub fn read(folder: &Folder, key: Digest) -> io::Result<Self> {
        let (mut fields, mut answers) = (folder.read(key)?.into_iter(), Self::default());
        while let Some(heading) = fields.next() {
            let (&[name, index, code], Some(bytes)) = (heading.as_chunks().0, fields.next()) else {
                return Err(io::ErrorKind::InvalidData.into());
            };
            let question = (u32::from_le_bytes(name), u32::from_le_bytes(index));
            let code = i32::from_le_bytes(code);
            answers.0.insert(question, Answer { code, bytes });
        }
        Ok(answers)
    }

    pub fn write(&self, folder: &Folder, key: Digest) -> io::Result<()> {
        let headings = self.0.iter().map(|(&(name, index), answer)| {
            [name, index, answer.code as u32].map(u32::to_le_bytes)
        });
        let headings: Vec<_> = headings.collect();
        let pairs = headings.iter().zip(self.0.values());
        let fields = pairs.flat_map(|(heading, answer)| [heading.as_flattened(), &answer.bytes]);
        folder.write(key, &fields.collect::<Vec<_>>())
    }
}
