//! Words, marks and strings, with comments left out. It knows just enough to tell code from the rest.

use memchr::{memchr, memchr2, memchr3, memmem};

use crate::source::Language::{self, C, CSharp, Go, Java, JavaScript, Kotlin, Php, Python};
use crate::source::Language::{Ruby, Rust};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a str),
    /// A literal with its quotes. See [`Lexer::string`].
    Literal(&'a str),
    Mark(u8),
}

/// The classes are ordered, so that the lexer can skip all bytes up to a given class.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
enum Class {
    Space,
    Mark,
    Bracket,
    Word,
    /// The byte may open a comment or a literal.
    Opener,
}

type Classes = [Class; 256];

const fn classes(openers: &[u8]) -> Classes {
    let mut table = [Class::Mark; 256];
    let mut index = 0;
    while index < table.len() {
        table[index] = match index as u8 {
            0..=b' ' => Class::Space,
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' | b'$' | 0x80.. => Class::Word,
            b'(' | b')' | b'[' | b']' | b'{' | b'}' => Class::Bracket,
            _ => Class::Mark,
        };
        index += 1;
    }
    index = 0;
    while index < openers.len() {
        table[openers[index] as usize] = Class::Opener;
        index += 1;
    }
    table
}

/// How far a literal is followed when only a guess says that it is one.
const MAX_GUESS_BYTES: usize = 400;
const MAX_TEMPLATE_DEPTH: u8 = 16;

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    language: Language,
    classes: &'static Classes,
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.next_above(Class::Space)
    }
}

impl<'a> Lexer<'a> {
    /// `C` stands for C++ too, and `JavaScript` for TypeScript.
    pub fn new(text: &'a str, language: Language) -> Self {
        let classes = match language {
            Python => const { &classes(b"#\"'") },
            Ruby => const { &classes(b"#\"'/<=%") },
            Php => const { &classes(b"#\"'/<?") },
            Go | JavaScript | Kotlin => const { &classes(b"/\"'`") },
            _ => const { &classes(b"/\"'") },
        };
        let at = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        let mut lexer = Self { text, at, language, classes };
        if language == Php {
            lexer.at = lexer.past(0, b"<?");
        }
        lexer
    }

    /// Returns the next token, skipping most marks that are not brackets.
    pub fn next_in_outline(&mut self) -> Option<Token<'a>> {
        self.next_above(Class::Mark)
    }

    fn next_above(&mut self, skipped: Class) -> Option<Token<'a>> {
        loop {
            let mut start = self.at;
            while self.byte(start).is_some_and(|byte| self.class(byte) <= skipped) {
                start += 1;
            }
            self.at = start;
            let byte = self.byte(start)?;
            if self.class(byte) == Class::Word {
                self.at = self.end_of(Class::Word, start + 1);
                return Some(Token::Word(self.since(start)));
            }
            if self.class(byte) == Class::Opener {
                if let Some(end) = self.comment_end(start) {
                    self.at = end;
                    continue;
                }
                if let Some(end) = self.literal_end(start, 0) {
                    self.at = end.min(self.text.len());
                    return Some(Token::Literal(self.since(start)));
                }
            }
            self.at = start + 1;
            return Some(Token::Mark(byte));
        }
    }

    /// Moves past the `length` bytes at `offset`, if they lie ahead and are a whole word of code.
    /// This is much quicker than reading the tokens on the way.
    pub fn seek_word(&mut self, offset: usize, length: usize) -> bool {
        let in_word = |at: usize| self.byte(at).is_some_and(|byte| self.class(byte) == Class::Word);
        if offset.checked_sub(1).is_some_and(in_word) || in_word(offset + length) {
            return false;
        }
        while let Some(ahead) = self.text.as_bytes().get(self.at..offset) {
            let Some(found) = ahead.iter().position(|&it| self.class(it) == Class::Opener) else {
                self.at = offset + length;
                return true;
            };
            let start = self.at + found;
            let end = self.comment_end(start).or_else(|| self.literal_end(start, 0));
            self.at = end.unwrap_or(start + 1);
        }
        false
    }

    /// The text not yet read, from its first byte that is not a blank or a tab.
    pub fn ahead(&self) -> &'a [u8] {
        let mut rest = self.rest(self.at);
        while let [b' ' | b'\t', tail @ ..] = rest {
            rest = tail;
        }
        rest
    }

    /// The text before `word`, which was just read.
    pub fn before(&self, word: &str) -> &'a [u8] {
        self.text.as_bytes().get(..self.at.saturating_sub(word.len())).unwrap_or_default()
    }

    /// Whether only blanks precede `word`, which was just read, on its line.
    pub fn starts_line(&self, word: &str) -> bool {
        let mut before = self.before(word).iter().rev();
        matches!(before.find(|byte| !matches!(byte, b' ' | b'\t')), None | Some(b'\n'))
    }

    /// Takes the next token if `choose` wants it.
    fn take_if<T>(&mut self, choose: impl FnOnce(Token<'a>) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let chosen = choose(ahead.next()?)?;
        *self = ahead;
        Some(chosen)
    }

    pub fn eat(&mut self, mark: u8) -> bool {
        self.take_if(|token| (token == Token::Mark(mark)).then_some(())).is_some()
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.take_if(|token| (token == Token::Word(word)).then_some(())).is_some()
    }

    pub fn word(&mut self) -> Option<&'a str> {
        self.take_if(|token| if let Token::Word(word) = token { Some(word) } else { None })
    }

    /// What is between the quotes of a string, with escapes as written.
    pub fn string(&mut self) -> Option<&'a str> {
        self.take_if(|token| {
            let Token::Literal(literal) = token else { return None };
            let quotes = ['"', '\'', '`'];
            literal.strip_prefix(quotes)?.strip_suffix(quotes)
        })
    }

    /// Extends `word`, which was just read, over any `separator` and word that follow with no gap.
    pub fn extend(&mut self, word: &str, separator: &str) -> &'a str {
        let start = self.at.saturating_sub(word.len());
        while self.rest(self.at).starts_with(separator.as_bytes()) {
            let next = self.at + separator.len();
            match self.end_of(Class::Word, next) {
                end if end > next => self.at = end,
                _ => break,
            }
        }
        self.since(start)
    }

    /// Words with `separator` between them.
    pub fn path(&mut self, separator: &str) -> Option<&'a str> {
        let first = self.word()?;
        Some(self.extend(first, separator))
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.text.as_bytes().get(at).copied()
    }

    fn class(&self, byte: u8) -> Class {
        self.classes[usize::from(byte)]
    }

    fn rest(&self, at: usize) -> &'a [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.at).unwrap_or_default()
    }

    fn end_of(&self, class: Class, mut at: usize) -> usize {
        while self.byte(at).is_some_and(|byte| self.class(byte) == class) {
            at += 1;
        }
        at
    }

    fn past(&self, at: usize, needle: &[u8]) -> usize {
        let rest = self.rest(at);
        let mut firsts = memchr::memchr_iter(needle.first().copied().unwrap_or_default(), rest);
        let found = firsts.find(|&found| self.rest(at + found).starts_with(needle));
        found.map_or(self.text.len(), |found| at + found + needle.len())
    }

    fn line_end(&self, at: usize) -> usize {
        memchr(b'\n', self.rest(at)).map_or(self.text.len(), |found| at + found)
    }

    fn comment_end(&self, at: usize) -> Option<usize> {
        Some(match (self.language, self.rest(at)) {
            (Php, [b'#', b'[', ..]) => return None,
            (_, [b'#', ..]) => self.line_end(at),
            (Ruby, rest) if rest.starts_with(b"=begin") && self.previous(at) == b'\n' => {
                self.past(at, b"\n=end")
            }
            (Ruby, _) => return None,
            (Php, [b'?', b'>', ..]) => self.past(at, b"<?"),
            (Php, [b'/', b'/', ..]) => self.php_comment_end(at),
            (_, [b'/', b'/', ..]) => self.line_end(at),
            (_, [b'/', b'*', ..]) => self.block_comment_end(at),
            _ => return None,
        })
    }

    /// `?>` ends a line comment too.
    fn php_comment_end(&self, at: usize) -> usize {
        let mut stops = memchr::memchr2_iter(b'\n', b'?', self.rest(at)).map(|found| at + found);
        stops
            .find(|&stop| matches!(self.rest(stop), [b'\n', ..] | [b'?', b'>', ..]))
            .unwrap_or(self.text.len())
    }

    fn block_comment_end(&self, start: usize) -> usize {
        let nests = matches!(self.language, Rust | Kotlin);
        let (mut at, mut depth) = (start + 2, 1_usize);
        while let Some(found) = memchr(b'/', self.rest(at)) {
            at += found + 1;
            if found > 0 && self.previous(at - 1) == b'*' {
                depth -= 1;
                if depth == 0 {
                    return at;
                }
            } else if nests && self.byte(at) == Some(b'*') {
                (at, depth) = (at + 1, depth + 1);
            }
        }
        self.text.len()
    }

    fn previous(&self, at: usize) -> u8 {
        at.checked_sub(1).and_then(|at| self.byte(at)).unwrap_or(b'\n')
    }

    fn literal_end(&self, at: usize, depth: u8) -> Option<usize> {
        let before = self.text.as_bytes().get(..at)?;
        Some(match (self.language, self.rest(at)) {
            (Rust, [b'\'', b'\\', ..]) => self.quoted_end(at),
            (Rust, [b'\'', ..]) => {
                // A quote starts a lifetime unless it encloses exactly one character.
                let end = at + 1 + self.text.get(at + 1..)?.chars().next()?.len_utf8();
                (self.byte(end)? == b'\'').then_some(end + 1)?
            }
            (Rust, [b'"', ..]) if matches!(self.previous(at), b'r' | b'#') => {
                let hashes =
                    before.iter().rev().take_while(|&&byte| byte == b'#').take(255).count();
                self.past(at + 1, format!("\"{}", "#".repeat(hashes)).as_bytes())
            }
            (C, [b'"', rest @ ..]) if self.previous(at) == b'R' => {
                let tag = rest.get(..rest.iter().take(17).position(|&byte| byte == b'(')?)?;
                self.past(at, &[b")", tag, b"\""].concat())
            }
            (CSharp, [b'"', ..]) if before.ends_with(b"@") || before.ends_with(b"@$") => {
                let mut end = self.past(at + 1, b"\"");
                while self.byte(end) == Some(b'"') {
                    end = self.past(end + 1, b"\"");
                }
                end
            }
            (CSharp | Kotlin, [b'"', b'"', b'"', ..]) => self.past(at + 3, b"\"\"\""),
            (Python | Java, [b'"', b'"', b'"', ..]) | (Python, [b'\'', b'\'', b'\'', ..]) => {
                self.triple_quoted_end(at)
            }
            (Ruby, _) if matches!(self.previous(at), b'$' | b'?') => return None,
            (_, [b'"' | b'\'', ..]) => self.quoted_end(at),
            (JavaScript, [b'`', ..]) => self.template_end(at, depth),
            (_, [b'`', ..]) => self.past(at + 1, b"`"),
            (JavaScript | Ruby, [b'/', ..]) => self.pattern_end(at, before)?,
            (Php, [b'<', b'<', b'<', ..]) => self.here_document_end(at + 3)?,
            (Ruby, [b'<', b'<', b'~' | b'-', ..]) => self.here_document_end(at + 3)?,
            (Ruby, [b'<', b'<', b'A'..=b'Z', ..]) => self.here_document_end(at + 2)?,
            (Ruby, [b'%', b'a'..=b'z' | b'Q' | b'W', open, ..] | [b'%', open, ..]) => {
                let (_, close) = [(b'(', b")"), (b'[', b"]"), (b'{', b"}")]
                    .into_iter()
                    .find(|(bracket, _)| bracket == open)?;
                self.past(at, close)
            }
            _ => return None,
        })
    }

    /// Where strings cannot span lines, a stray quote costs only its line.
    fn quoted_end(&self, start: usize) -> usize {
        let quote = self.byte(start).unwrap_or_default();
        let stop = if matches!(self.language, Rust | Php | Ruby) { quote } else { b'\n' };
        let mut at = start + 1;
        while let Some(found) = memchr3(quote, b'\\', stop, self.rest(at)) {
            at += found + 1;
            if self.previous(at) != b'\\' {
                return at;
            }
            at += 1;
        }
        self.text.len()
    }

    fn triple_quoted_end(&self, start: usize) -> usize {
        let quote = self.byte(start).unwrap_or_default();
        let mut at = start + 3;
        while let Some(found) = memchr2(quote, b'\\', self.rest(at)) {
            at += found;
            match self.rest(at) {
                [b'\\', ..] => at += 2,
                rest if rest.starts_with(&[quote; 3]) => return at + 3,
                _ => at += 1,
            }
        }
        self.text.len()
    }

    fn template_end(&self, start: usize, depth: u8) -> usize {
        let mut at = start + 1;
        while let Some(found) = memchr3(b'`', b'\\', b'$', self.rest(at)) {
            at += found;
            at = match self.rest(at) {
                [b'`', ..] => return at + 1,
                [b'\\', ..] => at + 2,
                [b'$', b'{', ..] if depth < MAX_TEMPLATE_DEPTH => self.hole_end(at + 2, depth + 1),
                _ => at + 1,
            };
        }
        self.text.len()
    }

    /// The end of the code in a template's `${…}`.
    fn hole_end(&self, mut at: usize, depth: u8) -> usize {
        let mut braces = 1_usize;
        while braces > 0
            && let Some(byte) = self.byte(at)
        {
            braces = braces + usize::from(byte == b'{') - usize::from(byte == b'}');
            let skip = || self.comment_end(at).or_else(|| self.literal_end(at, depth));
            at = (self.class(byte) == Class::Opener).then(skip).flatten().unwrap_or(at + 1);
        }
        at
    }

    /// A slash opens a regular expression where no value precedes it.
    fn pattern_end(&self, start: usize, before: &[u8]) -> Option<usize> {
        let before = before.trim_ascii_end();
        let keywords: [&[u8]; 3] = [b"return", b"when", b"=>"];
        if !before.last().is_none_or(|byte| b"(,=:[!&|?{;~".contains(byte))
            && !keywords.iter().any(|keyword| before.ends_with(keyword))
        {
            return None;
        }
        let mut bytes = self.rest(start).iter().enumerate().take(MAX_GUESS_BYTES).skip(1);
        let mut in_class = false;
        loop {
            match bytes.next()? {
                (_, b'\n') => return None,
                (_, b'\\') => _ = bytes.next(),
                (_, b'[') => in_class = true,
                (_, b']') => in_class = false,
                (index, b'/') if !in_class => return Some(start + index + 1),
                _ => {}
            }
        }
    }

    fn here_document_end(&self, at: usize) -> Option<usize> {
        let start = at + self.rest(at).iter().take(2).take_while(|it| b" '\"".contains(it)).count();
        let end = self.end_of(Class::Word, start);
        let tag = self.text.as_bytes().get(start..end).filter(|tag| !tag.is_empty())?;
        let closes = |&found: &usize| {
            let probe = Self { at: found, ..*self };
            probe.starts_line("") && self.end_of(Class::Word, found) == found + tag.len()
        };
        let found = memmem::find_iter(self.rest(end), tag).map(|found| end + found).find(closes);
        Some(found.map_or(self.text.len(), |found| found + tag.len()))
    }
}
