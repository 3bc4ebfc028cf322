//! The host's side of `printf`, `assert` and `malloc` in kernels.
//!
//! A wavefront takes a packet from a stack of free ones, fills eight words for each lane, pushes it
//! on a stack of ready ones, and sleeps until the host has answered. A message spans many packets.

use std::collections::HashMap;
use std::ffi::CString;

use crate::memory::{Memory, Side};
use crate::stop::{Result, unsupported};
use crate::wave::lanes_in;

const PACKETS: u64 = 2048;
const HEADER_SIZE: u64 = 24;
const PAYLOAD_SIZE: u64 = 64 * 64;
const READY_STACK: u64 = 32;
const PRINTF_SERVICE: u32 = 2;
const MEMORY_SERVICE: u32 = 3;

/// The device's allocator finds a block's slab by clearing the low bits of its address.
const SLAB_SIZE: u64 = 2 << 20;

pub(crate) struct Hostcalls {
    pub buffer: u64,
    /// The state of the device's allocator.
    pub heap: u64,
    headers: u64,
    payloads: u64,
    /// The messages that have begun and not ended, by their numbers.
    messages: HashMap<u64, Vec<u8>>,
    begun: u64,
}

impl Hostcalls {
    pub fn new(memory: &mut Memory) -> Result<Self> {
        let mut allocate = |size| memory.allocate(size, Side::Host);
        let (buffer, doorbell) = (allocate(48)?, allocate(64)?);
        let (headers, payloads) =
            (allocate(PACKETS * HEADER_SIZE)?, allocate(PACKETS * PAYLOAD_SIZE)?);
        // A link of zero ends a stack, so the first packet is not used.
        let (free_stack, ready_stack, index_mask) = (PACKETS - 1, 0, PACKETS - 1);
        let fields = [headers, payloads, doorbell, free_stack, ready_stack, index_mask];
        for (index, field) in (0..).zip(fields) {
            memory.write(buffer + 8 * index, field)?;
        }
        for packet in 1..PACKETS {
            memory.write(headers + packet * HEADER_SIZE, packet - 1)?;
        }
        // The allocator starts with no slabs, and with room to record 256 of each of its 16 kinds.
        let heap = memory.allocate(128 << 10, Side::Device)?;
        for kind in 0..16 {
            memory.write(heap + 4096 + 128 * kind, 256)?;
        }
        Ok(Self { buffer, heap, headers, payloads, messages: HashMap::new(), begun: 0 })
    }

    pub fn serve(&mut self, memory: &mut Memory) -> Result<()> {
        let mut link = memory.read(self.buffer + READY_STACK)?;
        memory.write(self.buffer + READY_STACK, 0)?;
        while link != 0 {
            let packet = link % PACKETS;
            let header = self.headers + packet * HEADER_SIZE;
            let service = memory.read(header + 16)? as u32;
            for lane in lanes_in(memory.read(header + 8)?) {
                let words = self.payloads + packet * PAYLOAD_SIZE + 64 * lane as u64;
                match service {
                    PRINTF_SERVICE => self.receive(memory, words)?,
                    MEMORY_SERVICE => allocate(memory, words)?,
                    _ => return Err(unsupported(format_args!("the hostcall service {service}"))),
                }
            }
            link = memory.read(header)?;
            // This clears the flag after the service's number, for which the wavefront waits.
            memory.write(header + 16, service.into())?;
        }
        Ok(())
    }

    /// The first word has flags for a message's beginning and end, a length, and its number.
    fn receive(&mut self, memory: &mut Memory, words: u64) -> Result<()> {
        let descriptor = memory.read(words)?;
        let (begins, ends, length) =
            (descriptor & 1 != 0, descriptor & 2 != 0, descriptor >> 5 & 7);
        self.begun += u64::from(begins);
        let number = if begins { self.begun } else { descriptor >> 8 };
        let mut message = self.messages.remove(&number).unwrap_or_default();
        message.extend_from_slice(memory.bytes(words + 8, 8 * length as usize)?);
        if !ends {
            self.messages.insert(number, message);
            return memory.write(words, number << 8);
        }
        let mut values = Values(&message);
        let is_for_stderr = values.word() & 1 != 0;
        let text = format(values.string(), &mut values)?;
        if is_for_stderr {
            eprint!("{}", String::from_utf8_lossy(&text));
        } else {
            print_with_c_library(&text);
        }
        memory.write(words, text.len() as u64)
    }
}

/// The words are an address to free, or zero and a size. What a kernel frees stays allocated.
fn allocate(memory: &mut Memory, words: u64) -> Result<()> {
    if memory.read(words)? != 0 {
        return Ok(());
    }
    let size = memory.read(words + 8)?.saturating_add(SLAB_SIZE);
    let address = memory.allocate(size, Side::Device)?;
    memory.write(words, address.next_multiple_of(SLAB_SIZE))
}

/// What is left of a message. Each value is padded to eight bytes.
struct Values<'a>(&'a [u8]);

impl<'a> Values<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        let value = &self.0[..length.min(self.0.len())];
        self.0 = self.0.get(length.next_multiple_of(8)..).unwrap_or_default();
        value
    }

    fn word(&mut self) -> u64 {
        crate::memory::little_endian(self.take(8))
    }

    fn string(&mut self) -> &'a [u8] {
        let length = self.0.iter().take_while(|&&byte| byte != 0).count();
        &self.take(length + 1)[..length]
    }
}

#[allow(unsafe_code)]
fn format(mut rest: &[u8], values: &mut Values) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
        text.extend_from_slice(&rest[..start]);
        let is_option = |byte: &&u8| b"0123456789.+-# hlzjt".contains(byte);
        let end = start + 1 + rest[start + 1..].iter().take_while(is_option).count();
        let conversion = CString::new(rest.get(start..=end).unwrap_or(rest)).unwrap_or_default();
        let mut buffer = [0u8; 4096];
        let (out, size, how) = (buffer.as_mut_ptr().cast(), buffer.len(), conversion.as_ptr());
        // SAFETY: The format has one conversion, and gets a value of the type that it names.
        let length = unsafe {
            match rest.get(end).copied().map(char::from) {
                Some('%') => libc::snprintf(out, size, c"%%".as_ptr()),
                Some('d' | 'i' | 'u' | 'o' | 'x' | 'X' | 'c' | 'p') => {
                    libc::snprintf(out, size, how, values.word())
                }
                Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A') => {
                    libc::snprintf(out, size, how, f64::from_bits(values.word()))
                }
                Some('s') if rest[end - 1] != b'l' => {
                    let string = CString::new(values.string()).unwrap_or_default();
                    libc::snprintf(out, size, how, string.as_ptr())
                }
                _ => return Err(unsupported(format_args!("printf's conversion {conversion:?}"))),
            }
        };
        text.extend_from_slice(&buffer[..(length.max(0) as usize).min(size - 1)]);
        rest = &rest[end + 1..];
    }
    text.extend_from_slice(rest);
    Ok(text)
}

/// The text goes through the program's own buffer, so that it keeps its place among the host's.
#[allow(unsafe_code)]
fn print_with_c_library(text: &[u8]) {
    // SAFETY: The precision keeps the call within the text.
    unsafe { libc::printf(c"%.*s".as_ptr(), text.len() as libc::c_int, text.as_ptr()) };
}
