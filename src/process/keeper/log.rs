//! A log of bounded size: the head is written as it comes, and the tail at the end.

use std::collections::VecDeque;
use std::io::{self, Write};

/// The most bytes that can follow the first one of a UTF-8 character.
const MAX_CONTINUATION: usize = 3;

pub struct Log<W> {
    file: W,
    /// The bytes kept at each end.
    limit: usize,
    written: usize,
    /// Holds whatever the head did not take, be it full or the disk.
    tail: VecDeque<u8>,
    dropped: u64,
}

impl<W: Write> Log<W> {
    pub fn new(file: W, limit: usize) -> Self {
        Self { file, limit, written: 0, tail: VecDeque::new(), dropped: 0 }
    }

    pub fn append(&mut self, mut bytes: &[u8]) {
        if self.tail.is_empty() {
            let taken = self.file.write(&bytes[..self.room_in_head(bytes)]).unwrap_or(0);
            self.written += taken;
            bytes = &bytes[taken..];
        }
        self.tail.extend(bytes);
        self.drop_from_tail(self.tail.len().saturating_sub(self.limit));
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.dropped > 0 {
            self.drop_from_tail(continuation(self.tail.iter()));
            write!(self.file, "\n[audit-code left out {} bytes here]\n", self.dropped)?;
        }
        self.file.write_all(self.tail.make_contiguous())
    }

    /// The head ends with a whole character: half of one would be read as U+FFFD.
    fn room_in_head(&self, bytes: &[u8]) -> usize {
        let room = self.limit.saturating_sub(self.written).min(bytes.len());
        let most = (self.limit + MAX_CONTINUATION).saturating_sub(self.written);
        most.min(room + continuation(bytes[room..].iter()))
    }

    fn drop_from_tail(&mut self, count: usize) {
        self.tail.drain(..count);
        self.dropped += count as u64;
    }
}

/// How many leading bytes belong to a character that began before them.
fn continuation<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take(MAX_CONTINUATION).take_while(|byte| **byte & 0xc0 == 0x80).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The log with four bytes at each end, which must not depend on how the text arrives.
    fn logged(text: &str) -> String {
        let in_chunks_of = |size| {
            let mut file = Vec::new();
            let mut log = Log::new(&mut file, 4);
            text.as_bytes().chunks(size).for_each(|chunk| log.append(chunk));
            log.finish().unwrap();
            String::from_utf8(file).unwrap()
        };
        let whole = in_chunks_of(text.len());
        (1..text.len()).for_each(|size| assert_eq!(in_chunks_of(size), whole));
        whole
    }

    #[test]
    fn drops_only_the_middle() {
        assert_eq!(logged("12345678"), "12345678");
        assert_eq!(logged("1234--5678"), "1234\n[audit-code left out 2 bytes here]\n5678");
    }

    #[test]
    fn cuts_between_characters() {
        assert_eq!(logged("€€€€€"), "€€\n[audit-code left out 6 bytes here]\n€");
    }

    #[test]
    fn loses_nothing_to_a_disk_that_was_full_for_a_while() {
        let (mut full, mut freed) = ([0; 2], [0; 4]);
        let mut log = Log::new(&mut full[..], 8);
        log.append(b"abcd");
        log.append(b"ef");
        log.file = &mut freed[..];
        log.finish().unwrap();
        assert_eq!((&full, &freed), (b"ab", b"cdef"));
    }
}
